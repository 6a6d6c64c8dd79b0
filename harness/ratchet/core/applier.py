"""The one applier: turns edits into new files, all of them or none."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ratchet.core.change import FileScope
from ratchet.core.proposal import Edit, Reason
from ratchet.workspace.files import Files, has_half_character, read_text
from ratchet.workspace.protection import Protection, fold_path

MAX_CHARACTERS = 2_000_000
PLAIN_PATH = re.compile(r"[^\\:\x00-\x1f\x7f\ud800-\udfff]{1,240}")


@dataclass(frozen=True)
class Applied:
    files: dict[str, str]
    """The new text of each file that changes. This is empty if there is any reason."""
    reasons: list[Reason]


def apply(
    edits: Sequence[Edit],
    base: Files,
    scope: FileScope,
    protection: Protection,
    is_link: Callable[[str], bool],
    policy: Collection[str] = (),
) -> Applied:
    """Apply each edit to the result of those before it. `is_link` tells whether a path or its parent is a symlink.

    `policy` has the protected files that a person is changing, such as a schema. It is empty for every proposer.
    """
    texts: dict[str, str] = {}
    reasons = []
    for number, edit in enumerate(edits, 1):
        path = edit.file.removeprefix("./")
        is_protected = protection.write.match(path) and path not in policy
        if problem := _scope_problem(path, base, scope, is_protected, is_link) or _name_clash(path, base, texts):
            reasons.append(Reason(code="out-of-scope", message=f"Edit {number}: {edit.file!r} {problem}."))
            continue
        text = texts[path] if path in texts else read_text(base, path)
        if problem := _edit_problem(edit, text, is_policy=path in policy):
            reasons.append(Reason(code="bad-edit", message=f"Edit {number}: {path} {problem}."))
            continue
        texts[path] = edit.new_string if text is None else text.replace(edit.old_string, edit.new_string)
    changed = {path: text for path, text in texts.items() if text != read_text(base, path)}
    return Applied({} if reasons else changed, reasons)


def rewrite(path: str, base: Files, text: str) -> Edit:
    """Return the edit that gives a file this text."""
    return Edit(file=path, old_string=read_text(base, path) or "", new_string=text)


def diff(base: Files, changed: Mapping[str, str | None]) -> str:
    lines: list[str] = []
    for path, new in sorted(changed.items()):
        old = read_text(base, path)
        old_name = "/dev/null" if old is None else f"a/{path}"
        new_name = "/dev/null" if new is None else f"b/{path}"
        lines += difflib.unified_diff(_lines(old), _lines(new), old_name, new_name, lineterm="")
    return "\n".join(lines)


def matches_any(path: str, patterns: Sequence[str]) -> bool:
    # The leading slash anchors a pattern at the root.
    return path in patterns or any(PurePosixPath("/", path).match(f"/{glob}") for glob in patterns if "*" in glob)


def _lines(text: str | None) -> list[str]:
    return text.removeprefix("\ufeff").removesuffix("\n").split("\n") if text else []


def _scope_problem(
    path: str, base: Files, scope: FileScope, is_protected: bool, is_link: Callable[[str], bool]
) -> str | None:
    if not PLAIN_PATH.fullmatch(path) or {"", ".", "..", "~"} & set(path.split("/")):
        return "is not a plain path inside the workspace"
    if is_protected:
        return "is protected"
    if not matches_any(path, scope.change):
        if not matches_any(path, scope.create):
            return f"was not granted at the scope gate, which covers {', '.join(scope.change + scope.create)}"
        if base.read(path) is not None:
            return "exists, and only new files may be added there"
    if is_link(path):
        return "is a symbolic link, or lies behind one"
    return None


def _name_clash(path: str, base: Files, written: Mapping[str, str]) -> str | None:
    """Find a file that this one would overwrite on macOS or Windows, where names that differ in case are the same."""
    top_folder = path.partition("/")[0]
    for other in (*base.under(top_folder), *written):
        if other != path and f"{fold_path(other)}/".startswith(f"{fold_path(path)}/"):
            return f"would take the place of {other}"
    return None


def _edit_problem(edit: Edit, text: str | None, *, is_policy: bool) -> str | None:
    is_too_long = len(edit.new_string) > MAX_CHARACTERS and not is_policy
    if is_too_long or "\x00" in edit.new_string or has_half_character(edit.new_string):
        return f"would not be text of at most {MAX_CHARACTERS:,} characters"
    if text is None:
        return "does not exist; an empty old_string creates it" if edit.old_string else None
    if not edit.old_string:
        return "exists already, so old_string must quote the text to replace" if text else None
    first = text.find(edit.old_string)
    if first < 0:
        return "does not contain old_string"
    # str.count would miss occurrences that overlap.
    if text.find(edit.old_string, first + 1) > 0:
        return "contains old_string more than once; quote more of it"
    return None
