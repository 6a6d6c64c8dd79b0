"""Which files a proposer may not read, and which it may not write.

The hook imports this on every tool call, so it takes the config as plain TOML data and loads nothing heavy.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pathspec import GitIgnoreSpec

if TYPE_CHECKING:
    from ratchet.workspace.files import Files

CONFIG = "ratchet.toml"
BRIEFING = ".ratchet/briefing"
"""Where an implementer that Claude Code dispatches finds its brief."""
# The keys of `Config`, which the hook cannot afford to import. A test holds the two together.
POLICY_KEYS = ("schema", "proposer", "sources", "protect", "drift", "agent", "prompts")
UNREADABLE = ("gold/", "receipts/", ".git", ".env", ".env.*", "*.env")
FOR_TESTS_ALONE = ("**/tests/fixtures/",)
UNWRITABLE = ("/ratchet.toml", "/sources/", "/agents/", "/hooks/", ".claude/")


def fold(path: str) -> str:
    """One spelling for all the names that a file system may take for the same."""
    return unicodedata.normalize("NFC", path).casefold()


class Patterns:
    """Lists of gitignore patterns, any of which can protect a path: a `!` in one lifts nothing in another."""

    def __init__(self, *lists: Iterable[str]) -> None:
        self._specs = [GitIgnoreSpec.from_lines(map(fold, lines), backend="simple") for lines in lists]

    def match(self, path: str) -> bool:
        """`path` is relative to the workspace. A folder's ends in a slash."""
        return any(spec.match_file(fold(path)) for spec in self._specs)


@dataclass(frozen=True)
class Protection:
    read: Patterns
    write: Patterns
    from_tests: Patterns
    """What even the tests that a person wrote may not see."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Protection":
        protect, sources = config.get("protect", {}), config.get("sources", {}).values()
        prompt_data = [_literal(prompt["data"]) for prompt in config.get("prompts", {}).values() if "data" in prompt]
        schemas = [_literal(entry["schema"]) for entry in (config, *sources) if entry.get("schema")]
        partner_files = [f"/{posixpath.normpath(source['path'])}" for source in sources]
        unreadable = [*UNREADABLE, *prompt_data], protect.get("read", [])
        unwritable = [*UNWRITABLE, *schemas, *partner_files], protect.get("write", [])
        return cls(
            read=Patterns(*unreadable, FOR_TESTS_ALONE),
            write=Patterns(*unreadable, FOR_TESTS_ALONE, *unwritable),
            from_tests=Patterns(*unreadable),
        )


def check_policy(config: Mapping[str, Any]) -> None:
    """Raises where a slip in the config could leave a file unprotected that its author meant to protect."""
    protect = config.get("protect", {})
    if unknown := [*(config.keys() - POLICY_KEYS), *(f"protect.{key}" for key in protect.keys() - {"read", "write"})]:
        raise ValueError(f"{CONFIG} has the unknown key {unknown[0]}")
    if not all(isinstance(lines, list) and all(isinstance(line, str) for line in lines) for lines in protect.values()):
        raise ValueError(f"[protect] in {CONFIG} takes lists of patterns")
    for table, key in (("sources", "path"), ("prompts", "data")):
        for name, entry in config.get(table, {}).items():
            if not isinstance(entry.get(key), str):
                raise ValueError(f"[{table}.{name}] in {CONFIG} has no {key}")
            # `protect.read = [...]` typed at the end of the file falls into the last table.
            if stray := entry.keys() & {"protect", "read", "write"}:
                raise ValueError(f"[{table}.{name}] in {CONFIG} has the unknown key {min(stray)}")


@dataclass(frozen=True)
class VisibleFiles:
    """Files as an adapter may see them: one that named gold as its vocabulary would be reading the answers."""

    files: "Files"
    hidden: Patterns

    def read(self, path: str) -> bytes | None:
        plain = posixpath.normpath(path)
        return None if plain.startswith(("/", "../")) or self.hidden.match(plain) else self.files.read(plain)

    def under(self, folder: str) -> list[str]:
        return [path for path in self.files.under(folder) if not self.hidden.match(path)]


def _literal(path: str) -> str:
    return "/" + re.sub(r"([\[\]*?\\])", r"\\\1", posixpath.normpath(path))
