"""The files that Ratchet ships for agents. In a checkout they are links to the repository's own; a build follows them."""

from pathlib import Path

FOLDER = Path(__file__).parent


def instructions(agent: str) -> str:
    """An agent's definition less its frontmatter, which only Claude Code reads."""
    return (FOLDER / "agents" / f"{agent}.md").read_text(encoding="utf-8").split("---\n", 2)[2].strip()
