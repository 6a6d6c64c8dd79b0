"""What Claude Code needs in a workspace: the implementer, its hook and server, the skill, and settings for them."""

import json
import os
import re
from pathlib import Path
from typing import Any

from ratchet.agents.bundled import FILES
from ratchet.agents.guard import OTHER_NAME, SERVER, USUAL_NAME, implementer_name, subagent_file
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, sha256
from ratchet.workspace.models import load_json

SETTINGS = ".claude/settings.json"
SERVERS = ".mcp.json"
MERGED = {SETTINGS: "settings.json", SERVERS: "mcp.json"}
"""The files that Ratchet shares with the user, and the bundled file that holds its part of each."""
IMPLEMENTER = "agents/implementer.md"
SKILL = ".claude/skills/ratchet/SKILL.md"
OWN_WORDS = ("You are Ratchet's implementer", "only through the /ratchet skill", f"mcp__{SERVER}__")
"""A subagent that has any of these is Ratchet's, however it has been edited."""
RETIRED_RULES = ("Bash(*ratchet* approve*)", "Bash(*ratchet* adopt*)")
"""Version 0.1.0 wrote these deny rules, which also deny `ratchet fix acme --field approved_at`."""
RELEASED = {
    "c8f8f2d8445a4e7ea4ed8a370579848292e65c863503c8c0370e63023f41f9c5",  # 0.1.0, implementer.md
    "e05889ff6e9bddbbdf7f051a8a7e3314619e30c2fb1fa37e89bc05f0c5573fce",  # 0.1.0, prompt-mutator.md
    "02a3868d837af3a2dd8977fc319aabacb6b8e032774716519f03e7eaf7e4368f",  # 0.1.0, guard.sh
    "911075296771c3bc95fcf5969c638307b7c9b95615c8759bdbbc64d65d6fcf1f",  # 0.1.0, SKILL.md
}
"""The SHA-256 of each file that an earlier release wrote. Each release adds its own."""


def files(name: str = USUAL_NAME) -> dict[str, bytes]:
    """Return the files by their paths in a workspace whose subagent has this name."""
    origins = {path: path for folder in ("agents", "hooks") for path in FILES.under(folder)}
    origins |= {f".claude/{path}": path for path in FILES.under("skills")} | MERGED
    contents = {path: (FILES.root / origin).read_bytes() for path, origin in origins.items()}
    # Claude Code looks for agents only under .claude/.
    subagent = contents[IMPLEMENTER].replace(f"name: {USUAL_NAME}".encode(), f"name: {name}".encode(), 1)
    return contents | {subagent_file(name): subagent}


def free_name(root: Path) -> str:
    """Return the name that Ratchet's subagent has, or should get. It takes none from an agent of the user's."""
    usual = root / subagent_file(USUAL_NAME)
    for path in usual.parent.rglob("*.md"):
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        has_the_name = path == usual or frontmatter(text).get("name") == [USUAL_NAME]
        if has_the_name and not any(words in text for words in OWN_WORDS):
            return OTHER_NAME
    return implementer_name(root)


def frontmatter(text: str) -> dict[str, list[str]]:
    """Return the words of each key at the top of an agent's definition."""
    keys = re.findall(r"^(\w+):(.*)", text.partition("\n---")[0], re.MULTILINE)
    return {key: re.findall(r"""[^\s,"'\[\]]+""", value) for key, value in keys}


def is_as_released(content: bytes) -> bool:
    return sha256(content) in RELEASED


def required_settings(path: str = SETTINGS) -> dict[str, Any]:
    return parse_settings((FILES.root / MERGED[path]).read_bytes(), path)


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def read_settings(path: Path) -> dict[str, Any]:
    return parse_settings(path.read_bytes(), str(path)) if path.is_file() else {}


def parse_settings(content: bytes, name: str) -> dict[str, Any]:
    parsed = load_json(decode(content, name).strip() or "{}", name)
    if not isinstance(parsed, dict):
        raise InputError(f"{name} does not hold a JSON object.", f"correct {name}")
    return parsed


def with_required_settings(content: bytes, path: str) -> bytes:
    """Add our settings after the user's. If theirs have all of ours already, return the very same bytes."""
    existing = parse_settings(content, path)
    merged = _merge(existing, required_settings(path), "", path)
    return content if merged == existing else f"{json.dumps(merged, indent=2, ensure_ascii=False)}\n".encode()


def _merge(existing: object, required: object, key: str, path: str) -> object:
    if key == SERVER and existing is not None:
        return existing  # The user has their own way to start the server.
    if isinstance(existing, dict) and isinstance(required, dict):
        return existing | {name: _merge(existing.get(name), part, name, path) for name, part in required.items()}
    if isinstance(existing, list) and isinstance(required, list):
        kept = [entry for entry in existing if not (key == "deny" and entry in RETIRED_RULES)]
        return kept + [entry for entry in required if entry not in existing]
    if existing is not None:
        raise InputError(f"{path}: {key} is not of the type that Claude Code expects.", f"correct {path}")
    return required
