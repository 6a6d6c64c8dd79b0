"""The files that Ratchet ships for agents.

In a checkout the folders here are links to the repository's own, which a build follows. An sdist keeps a link to a
single file as a link, so settings.json and mcp.json are copies.
"""

import re
from pathlib import Path

from ratchet.workspace.files import Files, Folder, read_text

FILES = Folder(Path(__file__).parent)


def instructions(agent: str, workspace: Files | None = None) -> str:
    """Return an agent's definition, the workspace's if it has one, without Claude Code's frontmatter."""
    path = f"agents/{agent}.md"
    text = (workspace and read_text(workspace, path)) or (FILES.root / path).read_text(encoding="utf-8")
    return re.sub(r"\A---\s.*?\n---\s", "", text, flags=re.DOTALL).strip()
