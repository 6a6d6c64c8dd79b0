"""The way back from a file to its version before, kept in a receipt where that quotes no partner."""

import difflib
import re

Hunks = list[tuple[int, int, str]]

# Adapter lines that name only columns, formats and settings. Lookups, null tokens, patterns and comments are not here.
WITHOUT_VALUES = re.compile(
    r"\s*(\[(read|fields\.[\w\"-]+)\]"
    r"|(column|normalizer|formats|decimal|scale|unit|to_unit|separator|timezone|function|delimiter|encoding)"
    r"\s*=[^#]*)?\s*"
)


def restore_hunks(path: str, before: str, after: str) -> Hunks | None:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    opcodes = difflib.SequenceMatcher(None, new, old, autojunk=False).get_opcodes()
    hunks = [(start, end, old[low:high]) for tag, start, end, low, high in opcodes if tag != "equal"]
    quoted = [line for _, _, lines in hunks for line in lines]
    if quoted and not (path.endswith(".toml") and all(map(WITHOUT_VALUES.fullmatch, quoted))):
        return None
    return [(start, end, "".join(lines)) for start, end, lines in hunks]


def restored(after: bytes, hunks: Hunks) -> bytes:
    """The caller checks the result against the digest that it expects."""
    lines = after.decode(errors="replace").splitlines(keepends=True)
    for start, end, text in reversed(hunks):
        lines[start:end] = [text]
    return "".join(lines).encode(errors="replace")
