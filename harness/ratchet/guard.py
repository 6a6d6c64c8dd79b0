"""The read guard: decides whether an implementer's tool call may go ahead.

Claude Code starts `ratchet guard` for each call, so this module loads nothing heavy: no pydantic, typer or git.
"""

import glob
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ratchet.workspace.protection import BRIEFING, CONFIG, Patterns, Protection, check_policy, fold

TOOLS = ("Read", "Grep", "Glob")
IMPLEMENTERS = ("implementer", "ratchet:implementer")
ALLOW, DENY = 0, 2
WILDCARD = re.compile(r"[*?\[\]{}()!\\]")
LEAVES_ITS_FOLDER = re.compile(r"\.\.|[{,]\s*[/~]")
MAX_SUGGESTIONS = 12


class Guard:
    """`root` is all that may be read, less what `hidden` matches and the real paths in `elsewhere`."""

    def __init__(self, root: Path, hidden: Patterns, elsewhere: Iterable[Path] = ()) -> None:
        self._root, self._hidden = root.resolve(), hidden
        self._elsewhere = tuple(f"{fold(str(path))}/" for path in elsewhere)

    def denial(self, event: Mapping[str, Any]) -> str | None:
        """Why the call may not go ahead, and where to look instead. None if it may."""
        fault = self._fault(event["tool_name"], event["tool_input"], Path(event.get("cwd") or self._root))
        if fault is None:
            return None
        places = (path for path in sorted(self._root.iterdir()) if not path.name.startswith("."))
        names = [f"{path.name}{'/' * path.is_dir()}" for path in places if not self._barred(path)]
        return f"{fault} You may Read, Grep and Glob in {self._root}: try {', '.join(names[:MAX_SUGGESTIONS])}."

    def _fault(self, tool: str, given: Mapping[str, Any], cwd: Path) -> str | None:
        if tool not in TOOLS:
            return f"You may not use {tool}."
        typed = given["file_path"] if tool == "Read" else given.get("path", "")
        pattern = {"Glob": given.get("pattern"), "Grep": given.get("glob", "")}.get(tool, "")
        if not isinstance(typed, str) or not isinstance(pattern, str):
            return "A path or a pattern must be text."
        if LEAVES_ITS_FOLDER.search(pattern):
            return "A pattern may not leave the folder that it searches."
        # The tools trim a path, by JavaScript's idea of a blank. One that Python would trim otherwise is no real name.
        typed = typed.strip(" \t\r\n")
        if typed != typed.strip().strip("\ufeff"):
            return "A path may not start or end with an invisible character."
        aim = cwd / os.path.expanduser(typed)  # noqa: PTH111 - Path.expanduser raises for a name such as ~$book.xlsx
        if tool == "Glob":
            aim /= _fixed_part(pattern)
        # A tool may fold `link/..` away before the system follows the link, or after.
        for path in dict.fromkeys((Path(os.path.normpath(aim)), aim)):
            if why := self._barred(path):
                return f"{aim} {why}."
            if any(map(self._barred, _walk(path.resolve()))):
                return f"{aim} holds protected files, so it cannot be searched as a whole."
        return None

    def _barred(self, path: Path) -> str | None:
        real = path.resolve()
        if not real.is_relative_to(self._root):
            return "is outside the folder that you work in"
        spellings = {Path(os.path.normpath(path)), real}
        names = (one.relative_to(self._root).as_posix() for one in spellings if self._root in one.parents)
        if any(self._hidden.match(f"{name}/" if real.is_dir() else name) for name in names):
            return "is protected"
        if f"{fold(str(real))}/".startswith(self._elsewhere):
            return "is protected"
        # Only a search of the whole disk could find a hard link's other names, so none is trusted.
        return "is a hard link, and may be a protected file" if real.is_file() and real.stat().st_nlink > 1 else None


def _fixed_part(pattern: str) -> str:
    """The folder that a Glob pattern cannot leave. An absolute one takes the place of the call's path."""
    folders = os.path.expanduser(pattern.strip()).rstrip("/").split("/")[:-1]  # noqa: PTH111
    wild = next((index for index, name in enumerate(folders) if WILDCARD.search(name)), len(folders))
    return "".join(f"{name}/" for name in folders[:wild])


def _walk(top: Path) -> Iterator[Path]:
    """All that lies under a folder, shallowest first, following each link once."""
    folders, seen = [top] if top.is_dir() else [], {top}
    for folder in folders:
        for path in folder.iterdir():
            yield path
            if path.is_dir() and (real := path.resolve()) not in seen:
                seen.add(real)
                folders.append(real)


def _policy(start: Path) -> tuple[Path, dict[str, Any]]:
    """The workspace's root and its config. Raises where there is no sound one."""
    root = next((folder for folder in (start, *start.parents) if (folder / CONFIG).is_file()), None)
    if root is None:
        raise FileNotFoundError(f"there is no {CONFIG} in {start} or above it")
    root = root.resolve()
    config = tomllib.loads((root / CONFIG).read_text(encoding="utf-8-sig"))
    check_policy(config)
    return root, config


def for_workspace(start: Path) -> Guard:
    """While a briefing is open, the implementer is held to its folder."""
    root, config = _policy(start)
    if (root / BRIEFING).is_dir() and (root / BRIEFING).resolve() == root / BRIEFING:
        return for_export(root / BRIEFING)
    hidden = Protection.of(config).read
    named = (os.path.expanduser(os.path.expandvars(one["data"])) for one in config.get("prompts", {}).values())  # noqa: PTH111
    data = [root / found for name in named for found in (name, *glob.glob(name, root_dir=root, recursive=True))]  # noqa: PTH207
    links = [link for link in _links(root) if hidden.match(f"{link.relative_to(root).as_posix()}{'/' * link.is_dir()}")]
    return Guard(root, hidden, (path.resolve() for path in (*data, *links)))


def for_export(folder: Path) -> Guard:
    return Guard(folder, Protection.of({}).read)


def _links(root: Path) -> Iterator[Path]:
    """The workspace's symlinks: where `gold` is one, the answers go by another name too."""
    folders = [str(root)]
    for folder in folders:
        if not os.access(folder, os.R_OK | os.X_OK):
            continue
        entries = list(os.scandir(folder))
        if folder != folders[0] and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry.path)
            elif entry.is_dir() and entry.name not in (".git", "node_modules"):
                folders.append(entry.path)


def main() -> int:
    """The PreToolUse hook. Claude Code lets a call through on any status but 2, so every failure must end in 2."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        agent = event.get("agent_type") or ""
        if not isinstance(event["tool_name"], str) or not isinstance(agent, str):
            raise ValueError("this is not a tool call")
        start = os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."
        if agent not in IMPLEMENTERS:
            _policy(Path(start).absolute())
            return ALLOW
        denial = for_workspace(Path(start).absolute()).denial({**event, "cwd": event.get("cwd") or Path.cwd()})
    except BaseException as error:
        denial = f"The guard cannot judge this call, so it is denied ({type(error).__name__}: {error})."
    if denial is None:
        return ALLOW
    print(denial, file=sys.stderr)
    return DENY
