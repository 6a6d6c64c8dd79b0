"""The way back from a file to its earlier version, which a receipt keeps if that quotes none of the user's data."""

import difflib
from collections.abc import Callable, Sequence

from ratchet.core.receipts.receipt import Hunks


def restore_hunks(before: str, after: str, may_keep: Callable[[Sequence[str]], bool]) -> Hunks | None:
    """Return the hunks that turn `after` into `before`, or None if they need lines that `may_keep` refuses."""
    old_lines = before.splitlines(keepends=True)
    new_lines = after.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, new_lines, old_lines, autojunk=False)
    hunks = []
    for tag, start, end, old_start, old_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        lines = old_lines[old_start:old_end]
        if lines and not may_keep(lines):
            return None
        hunks.append((start, end, "".join(lines)))
    return hunks


def restore(after: bytes, hunks: Hunks) -> bytes:
    """Apply the hunks. The caller checks the result against the digest that it expects."""
    lines = after.decode(errors="replace").splitlines(keepends=True)
    for start, end, text in reversed(hunks):
        lines[start:end] = [text]
    return "".join(lines).encode(errors="replace")
