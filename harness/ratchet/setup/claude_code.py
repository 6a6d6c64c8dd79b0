"""What Claude Code needs in a workspace: the implementer, its hook, the skill, and settings that call for them."""

import json
from typing import Any

from ratchet.bundled import FILES
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode
from ratchet.workspace.models import load_json

SETTINGS = ".claude/settings.json"
IMPLEMENTER = "agents/implementer.md"
SUBAGENT = f".claude/{IMPLEMENTER}"


def files() -> dict[str, bytes]:
    """By their paths in a workspace. Claude Code looks for agents only under .claude/."""
    origins = {path: path for folder in ("agents", "hooks") for path in FILES.under(folder)}
    origins |= {f".claude/{path}": path for path in (IMPLEMENTER, "settings.json", *FILES.under("skills"))}
    return {path: (FILES.root / origin).read_bytes() for path, origin in origins.items()}


def wanted() -> dict[str, Any]:
    return settings(files()[SETTINGS], SETTINGS)


def settings(content: bytes, name: str) -> dict[str, Any]:
    found = load_json(decode(content, name).strip() or "{}", name)
    if not isinstance(found, dict):
        raise InputError(f"{name} does not hold a JSON object.", f"correct {name}")
    return found


def with_guard(content: bytes) -> bytes:
    """A user's settings with ours added after theirs. Where they have ours already, the very same bytes."""
    theirs = settings(content, SETTINGS)
    merged = _merged(theirs, wanted(), "")
    return content if merged == theirs else f"{json.dumps(merged, indent=2, ensure_ascii=False)}\n".encode()


def _merged(theirs: object, ours: object, key: str) -> object:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {name: _merged(theirs.get(name), part, name) for name, part in ours.items()}
    if isinstance(theirs, list) and isinstance(ours, list):
        return theirs + [entry for entry in ours if entry not in theirs]
    if theirs is not None:
        raise InputError(f"{SETTINGS}: {key} is not of the type that Claude Code expects.", f"correct {SETTINGS}")
    return ours
