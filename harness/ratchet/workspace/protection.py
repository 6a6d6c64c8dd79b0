"""Which files a proposer may not read, and which it may not write.

The guard imports this on every tool call, so it takes the config as plain TOML data and loads no slow library.
"""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pathspec import GitIgnoreSpec

from ratchet.tracks import TRACKS, import_part

if TYPE_CHECKING:
    from ratchet.workspace.files import Files

CONFIG = "ratchet.toml"
SHARED_KEYS = ("protect", "agent")
"""The top-level keys of the config that belong to no track."""
ENVIRONMENT_FILES = (".env", ".env[._-]*", "*.env", "*.envrc", ".envrc[._-]*", ".direnv", ".envs", ".flaskenv")
CREDENTIAL_FILES = (".netrc", "_netrc", ".pgpass", ".pypirc", ".npmrc", ".git-credentials", ".aws", ".ssh")
UNREADABLE = ("gold/", "receipts/", ".git", *ENVIRONMENT_FILES, *CREDENTIAL_FILES)
READABLE_BY_TESTS_ONLY = ("**/tests/fixtures/",)
UNWRITABLE = ("/ratchet.toml", "/agents/", "/hooks/", ".claude/", "/.mcp.json")

Document = Mapping[str, Any]
"""The config as `tomllib` reads it."""


def no_paths(config: Document) -> list[str]:
    return []


@dataclass(frozen=True)
class TrackPolicy:
    """What the guard and the applier must know of one track's part of the config."""

    keys: tuple[str, ...] = ()
    """The top-level keys that belong to the track."""
    table: str | None = None
    """The table that has an entry for each of its subjects, if it has one."""
    required_key: str = ""
    """The key that each of those entries must have."""
    answer_files: Callable[[Document], list[str]] = no_paths
    """Returns the paths of the files that hold right answers, which no proposer may read or write."""
    unwritable: Callable[[Document], list[str]] = no_paths
    """Returns gitignore patterns for the files that a proposer may read but not write."""


def track_policies() -> list[TrackPolicy]:
    return [import_part(track, "policy").POLICY for track in TRACKS]


def answer_files(config: Document) -> list[str]:
    return [path for policy in track_policies() for path in policy.answer_files(config)]


def fold_path(path: str) -> str:
    """Return one spelling for all the names that a file system may treat as the same."""
    return unicodedata.normalize("NFC", path).casefold()


def exact_pattern(path: str) -> str:
    """Return the gitignore pattern that matches this path and no other."""
    return "/" + re.sub(r"([\[\]*?\\])", r"\\\1", posixpath.normpath(path))


class Patterns:
    """Lists of gitignore patterns. Any list can protect a path, and a `!` in one lifts nothing in another."""

    def __init__(self, *lists: Iterable[str]) -> None:
        self._specs = [GitIgnoreSpec.from_lines(map(fold_path, lines), backend="simple") for lines in lists]

    def match(self, path: str) -> bool:
        """Take a path relative to the workspace. A folder's path ends in a slash."""
        return any(spec.match_file(fold_path(path)) for spec in self._specs)


@dataclass(frozen=True)
class Protection:
    read: Patterns
    write: Patterns
    from_tests: Patterns
    """What even the tests that a person wrote may not see."""

    @classmethod
    def of(cls, config: Document) -> "Protection":
        protect = config.get("protect", {})
        built_in_read = [*UNREADABLE, *map(exact_pattern, answer_files(config))]
        built_in_write = list(UNWRITABLE)
        for policy in track_policies():
            built_in_write += policy.unwritable(config)
        unreadable = [built_in_read, protect.get("read", [])]
        return cls(
            read=Patterns(*unreadable, READABLE_BY_TESTS_ONLY),
            write=Patterns(*unreadable, READABLE_BY_TESTS_ONLY, built_in_write, protect.get("write", [])),
            from_tests=Patterns(*unreadable),
        )


def validate_policy(config: Document) -> None:
    """Raise `ValueError` if a typo in the config could leave a file unprotected that its author meant to protect."""
    policies = track_policies()
    protect = config.get("protect", {})
    known_keys = {*SHARED_KEYS, *(key for policy in policies for key in policy.keys)}
    unknown = [key for key in config if key not in known_keys]
    unknown += [f"protect.{key}" for key in protect.keys() - {"read", "write"}]
    if unknown:
        raise ValueError(f"{CONFIG} has the unknown key {unknown[0]}")
    for patterns in protect.values():
        if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
            raise ValueError(f"[protect] in {CONFIG} takes lists of patterns")
    for policy in policies:
        _validate_entries(config, policy)


def _validate_entries(config: Document, policy: TrackPolicy) -> None:
    for name, entry in config.get(policy.table, {}).items() if policy.table else ():
        if not isinstance(entry.get(policy.required_key), str):
            raise ValueError(f"[{policy.table}.{name}] in {CONFIG} has no {policy.required_key}")
        # A line such as `protect.read = [...]` at the end of the file falls into the last table.
        if stray := entry.keys() & {"protect", "read", "write"}:
            raise ValueError(f"[{policy.table}.{name}] in {CONFIG} has the unknown key {min(stray)}")


@dataclass(frozen=True)
class VisibleFiles:
    """Files without the hidden ones. A candidate that could name gold as one of its inputs would read the answers."""

    files: "Files"
    hidden: Patterns

    def read(self, path: str) -> bytes | None:
        normalized = posixpath.normpath(path)
        if normalized.startswith(("/", "../")) or self.hidden.match(normalized):
            return None
        return self.files.read(normalized)

    def under(self, folder: str) -> list[str]:
        return [path for path in self.files.under(folder) if not self.hidden.match(path)]
