"""The read guard: decides whether an implementer's tool call may go ahead.

Claude Code starts `ratchet guard` for each call, so this module loads nothing slow: no pydantic, typer or git.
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

from ratchet.workspace.protection import (
    CONFIG,
    Document,
    Patterns,
    Protection,
    answer_files,
    fold_path,
    validate_policy,
)

TOOLS = ("Read", "Grep", "Glob")
SERVER = "ratchet"
MCP_TOOLS = tuple(f"mcp__{SERVER}__{name}" for name in ("brief", "try", "values", "submit"))
"""The tools of `ratchet mcp`, as Claude Code names them."""
USUAL_NAME = "implementer"
OTHER_NAME = "ratchet-implementer"
"""The subagent's name in a workspace where the usual one is taken by an agent of the user's."""
PLUGIN_NAME = "ratchet:implementer"
BRIEFING_FOLDER = ".ratchet/briefing"
"""Where an implementer that Claude Code dispatches finds its brief, in a folder for each subject."""
ALLOW = 0
DENY = 2
WILDCARD = re.compile(r"[*?\[\]{}()!\\]")
LEAVES_ITS_FOLDER = re.compile(r"\.\.|[{,]\s*[/~]")
MAX_SUGGESTIONS = 12


class Guard:
    """Lets an agent read under `root`, except what `hidden` matches and the real paths in `hidden_targets`."""

    def __init__(self, root: Path, hidden: Patterns, hidden_targets: Iterable[Path] = ()) -> None:
        self._root = root.resolve()
        self._hidden = hidden
        self._hidden_targets = tuple(f"{fold_path(str(path))}/" for path in hidden_targets)

    def denial(self, event: Mapping[str, Any]) -> str | None:
        """Say why the call may not go ahead, and where to look instead. Return None if it may."""
        problem = self._call_problem(event["tool_name"], event["tool_input"], Path(event.get("cwd") or self._root))
        if problem is None:
            return None
        visible = [path for path in sorted(self._root.iterdir()) if not path.name.startswith(".")]
        names = [_with_slash(path.name, path) for path in visible if not self._path_problem(path)]
        return f"{problem} You may Read, Grep and Glob in {self._root}: try {', '.join(names[:MAX_SUGGESTIONS])}."

    def _call_problem(self, tool: str, arguments: Mapping[str, Any], cwd: Path) -> str | None:
        if tool not in TOOLS:
            return f"You may not use {tool}."
        path = arguments["file_path"] if tool == "Read" else arguments.get("path", "")
        pattern = {"Glob": arguments.get("pattern"), "Grep": arguments.get("glob", "")}.get(tool, "")
        if not isinstance(path, str) or not isinstance(pattern, str):
            return "A path or a pattern must be text."
        if LEAVES_ITS_FOLDER.search(pattern):
            return "A pattern may not leave the folder that it searches."
        # The tools trim a path as JavaScript does. A path that Python would trim differently could fool the guard.
        path = path.strip(" \t\r\n")
        if path != path.strip().strip("\ufeff"):
            return "A path may not start or end with an invisible character."
        target = cwd / os.path.expanduser(path)  # noqa: PTH111 - Path.expanduser raises for a name such as ~$book.xlsx
        if tool == "Glob":
            target /= _literal_prefix(pattern)
        return self._target_problem(target)

    def _target_problem(self, target: Path) -> str | None:
        # A tool may drop `link/..` before the system follows the link, or after.
        for path in dict.fromkeys((Path(os.path.normpath(target)), target)):
            if problem := self._path_problem(path):
                return f"{target} {problem}."
            if any(map(self._path_problem, _walk(path.resolve()))):
                return f"{target} holds protected files, so it cannot be searched as a whole."
        return None

    def _path_problem(self, path: Path) -> str | None:
        real = path.resolve()
        if not real.is_relative_to(self._root):
            return "is outside the folder that you work in"
        for spelling in (Path(os.path.normpath(path)), real):
            is_inside = self._root in spelling.parents
            if is_inside and self._hidden.match(_with_slash(spelling.relative_to(self._root).as_posix(), real)):
                return "is protected"
        if f"{fold_path(str(real))}/".startswith(self._hidden_targets):
            return "is protected"
        # Only a search of the whole disk could find a hard link's other names, so none is trusted.
        if real.is_file() and real.stat().st_nlink > 1:
            return "is a hard link, and may be a protected file"
        return None


def for_workspace(start: Path) -> Guard:
    """Return the guard of the workspace around `start`. While a briefing is open, it allows only that folder."""
    root, config = _read_policy(start)
    briefing = root / BRIEFING_FOLDER
    if briefing.is_dir() and briefing.resolve() == briefing:
        return for_folder(briefing)
    hidden = Protection.of(config).read
    targets = []
    for named in answer_files(config):
        pattern = os.path.expanduser(os.path.expandvars(named))  # noqa: PTH111
        targets += [root / path for path in (pattern, *glob.glob(pattern, root_dir=root, recursive=True))]  # noqa: PTH207
    # If `gold` is a link, the answers go by another name too.
    targets += [link for link in _links(root) if hidden.match(_with_slash(link.relative_to(root).as_posix(), link))]
    return Guard(root, hidden, (path.resolve() for path in targets))


def for_folder(folder: Path) -> Guard:
    """Return the guard of a folder that Ratchet has filled for an agent."""
    return Guard(folder, Protection.of({}).read)


def subagent_file(name: str) -> str:
    return f".claude/agents/{name}.md"


def implementer_name(root: Path) -> str:
    """Return the name under which this workspace has Ratchet's subagent."""
    return OTHER_NAME if (root / subagent_file(OTHER_NAME)).is_file() else USUAL_NAME


def main() -> int:
    """Run the PreToolUse hook. Claude Code lets a call through on any status but 2, so every failure ends in 2."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        agent = event.get("agent_type") or ""
        if not isinstance(event["tool_name"], str) or not isinstance(agent, str):
            raise ValueError("this is not a tool call")
        start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".").absolute()
        root, _ = _read_policy(start)
        if agent not in (implementer_name(root), PLUGIN_NAME) or event["tool_name"] in MCP_TOOLS:
            return ALLOW
        denial = for_workspace(start).denial({**event, "cwd": event.get("cwd") or Path.cwd()})
    except BaseException as error:
        denial = f"The guard cannot judge this call, so it is denied ({type(error).__name__}: {error})."
    if denial is None:
        return ALLOW
    print(denial, file=sys.stderr)
    return DENY


def _read_policy(start: Path) -> tuple[Path, Document]:
    """Return the workspace's root and its config. Raise if there is no valid one."""
    root = next((folder for folder in (start, *start.parents) if (folder / CONFIG).is_file()), None)
    if root is None:
        raise FileNotFoundError(f"there is no {CONFIG} in {start} or above it")
    root = root.resolve()
    config = tomllib.loads((root / CONFIG).read_text(encoding="utf-8-sig"))
    validate_policy(config)
    return root, config


def _with_slash(name: str, path: Path) -> str:
    return f"{name}/" if path.is_dir() else name


def _literal_prefix(pattern: str) -> str:
    """Return the folder that a Glob pattern cannot leave. An absolute one takes the place of the call's path."""
    prefix = ""
    for name in os.path.expanduser(pattern.strip()).rstrip("/").split("/")[:-1]:  # noqa: PTH111
        if WILDCARD.search(name):
            break
        prefix += f"{name}/"
    return prefix


def _walk(top: Path) -> Iterator[Path]:
    """Yield all that lies under a folder, the shallowest first, following each link once."""
    folders = [top] if top.is_dir() else []
    seen = {top}
    for folder in folders:
        for path in folder.iterdir():
            yield path
            if path.is_dir() and (real := path.resolve()) not in seen:
                seen.add(real)
                folders.append(real)


def _links(root: Path) -> Iterator[Path]:
    """Yield the workspace's symlinks, except those in environments and in git's own folder."""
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
