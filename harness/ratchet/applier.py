"""The one applier: turns edits into new files, all of them or none."""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ratchet.core.proposal import Edit, Reason
from ratchet.models.change import Grant
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.protection import Protection, fold

MAX_CHARACTERS = 2_000_000
PLAIN_PATH = re.compile(r"[^\\:\x00-\x1f\x7f\ud800-\udfff]{1,240}")


@dataclass(frozen=True)
class Applied:
    files: dict[str, str]
    """The new text of each file that changes. Empty where there is any reason."""
    reasons: list[Reason]


def apply(
    edits: Sequence[Edit], base: Files, grant: Grant, protection: Protection, is_link: Callable[[str], bool]
) -> Applied:
    """Each edit sees the result of those before it. `is_link` says whether a path or its parent is a symlink."""
    texts: dict[str, str] = {}
    reasons = []
    for number, edit in enumerate(edits, 1):
        path = edit.file.removeprefix("./")
        if fault := _outside(path, base, grant, protection, is_link) or _clash(path, base, texts):
            reasons.append(Reason(code="out-of-scope", message=f"Edit {number}: {edit.file!r} {fault}."))
            continue
        text = texts[path] if path in texts else read_text(base, path)
        if fault := _misfit(edit, text):
            reasons.append(Reason(code="bad-edit", message=f"Edit {number}: {path} {fault}."))
            continue
        texts[path] = edit.new_string if text is None else text.replace(edit.old_string, edit.new_string)
    changed = {path: text for path, text in texts.items() if text != read_text(base, path)}
    return Applied({} if reasons else changed, reasons)


def rewrite(path: str, base: Files, text: str) -> Edit:
    """The edit that gives a file this text."""
    return Edit(file=path, old_string=read_text(base, path) or "", new_string=text)


def diff(base: Files, changed: Mapping[str, str | None]) -> str:
    lines: list[str] = []
    for path, text in sorted(changed.items()):
        old = read_text(base, path)
        names = "/dev/null" if old is None else f"a/{path}", "/dev/null" if text is None else f"b/{path}"
        lines += difflib.unified_diff(_lines(old), _lines(text), *names, lineterm="")
    return "\n".join(lines)


def _lines(text: str | None) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _outside(path: str, base: Files, grant: Grant, protection: Protection, is_link: Callable[[str], bool]) -> str:
    if not PLAIN_PATH.fullmatch(path) or {"", ".", "..", "~"} & set(path.split("/")):
        return "is not a plain path inside the workspace"
    if protection.write.match(path):
        return "is protected"
    if not granted(path, grant.change):
        if not granted(path, grant.create):
            return f"was not granted at the scope gate, which covers {', '.join(grant.change + grant.create)}"
        if base.read(path) is not None:
            return "exists, and only new files may be added there"
    return "is a symbolic link, or lies behind one" if is_link(path) else ""


def granted(path: str, patterns: Sequence[str]) -> bool:
    # The leading slash anchors a pattern at the root.
    return path in patterns or any(PurePosixPath("/", path).match(f"/{glob}") for glob in patterns if "*" in glob)


def _clash(path: str, base: Files, written: Mapping[str, str]) -> str:
    """On macOS and Windows, a name that differs only in case would overwrite its twin."""
    for other in (*base.under(path.partition("/")[0]), *written):
        if other != path and f"{fold(other)}/".startswith(f"{fold(path)}/"):
            return f"would take the place of {other}"
    return ""


def _misfit(edit: Edit, text: str | None) -> str:
    if len(edit.new_string) > MAX_CHARACTERS or re.search(r"[\x00\ud800-\udfff]", edit.new_string):
        return f"would not be text of at most {MAX_CHARACTERS:,} characters"
    if text is None:
        return "does not exist; an empty old_string creates it" if edit.old_string else ""
    if not edit.old_string:
        return "exists already, so old_string must quote the text to replace" if text else ""
    first = text.find(edit.old_string)
    if first < 0:
        return "does not contain old_string"
    # str.count misses occurrences that overlap.
    return "contains old_string more than once; quote more of it" if text.find(edit.old_string, first + 1) > 0 else ""
