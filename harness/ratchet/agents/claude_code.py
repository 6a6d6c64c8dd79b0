"""What Claude Code needs in a workspace: the implementer, its hook, the skill, and settings that call for them."""

import json
import os
from pathlib import Path
from typing import Any

from ratchet.agents.bundled import FILES
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode
from ratchet.workspace.models import load_json

SETTINGS = ".claude/settings.json"
IMPLEMENTER = "agents/implementer.md"
SUBAGENT = f".claude/{IMPLEMENTER}"


def files() -> dict[str, bytes]:
    """Return the files by their paths in a workspace. Claude Code looks for agents only under .claude/."""
    origins = {path: path for folder in ("agents", "hooks") for path in FILES.under(folder)}
    origins |= {f".claude/{path}": path for path in (IMPLEMENTER, "settings.json", *FILES.under("skills"))}
    return {path: (FILES.root / origin).read_bytes() for path, origin in origins.items()}


def required_settings() -> dict[str, Any]:
    return parse_settings(files()[SETTINGS], SETTINGS)


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def read_settings(path: Path) -> dict[str, Any]:
    return parse_settings(path.read_bytes(), str(path)) if path.is_file() else {}


def parse_settings(content: bytes, name: str) -> dict[str, Any]:
    parsed = load_json(decode(content, name).strip() or "{}", name)
    if not isinstance(parsed, dict):
        raise InputError(f"{name} does not hold a JSON object.", f"correct {name}")
    return parsed


def with_required_settings(content: bytes) -> bytes:
    """Add our settings after the user's. If theirs have all of ours already, return the very same bytes."""
    existing = parse_settings(content, SETTINGS)
    merged = _merge(existing, required_settings(), "")
    return content if merged == existing else f"{json.dumps(merged, indent=2, ensure_ascii=False)}\n".encode()


def _merge(existing: object, required: object, key: str) -> object:
    if isinstance(existing, dict) and isinstance(required, dict):
        return existing | {name: _merge(existing.get(name), part, name) for name, part in required.items()}
    if isinstance(existing, list) and isinstance(required, list):
        return existing + [entry for entry in required if entry not in existing]
    if existing is not None:
        raise InputError(f"{SETTINGS}: {key} is not of the type that Claude Code expects.", f"correct {SETTINGS}")
    return required
