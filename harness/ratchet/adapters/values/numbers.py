"""The grammar of numbers. polars parses a plain number, such as `-1234.5e3`; any other is first taken apart."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from ratchet.adapters.values.cells import keep_matching, without_blanks

# What a spreadsheet makes of an id of twelve digits or more.
SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[Ee]\+[0-9][0-9]")
LOST_DIGITS = "is in scientific notation, so digits may be lost"

PROBE_CELLS = 1000
# A run of digits, with the marks inside it.
DIGITS = r"[0-9](?:[0-9.,' ]*[0-9])?"
# Characters that stand for an ASCII one in a number.
LOOKALIKES = {
    **dict.fromkeys("\xa0\u202f\u2009", " "),
    **dict.fromkeys("−–‐‑", "-"),
    "’": "'",
    **dict(zip("０１２３４５６７８９．，＋－％（）", "0123456789.,+-%()", strict=True)),
}
_TO_ASCII = str.maketrans(LOOKALIKES)
_PARTS = re.compile(
    rf"(?P<prefix>[^0-9]{{0,12}}?)(?P<digits>[.,]?{DIGITS}(?:[.,](?![-0-9]))?)"
    r"(?:[eE](?P<exponent>[+-]?0{0,9}[0-9]{1,3}))?(?P<suffix>(?:[^0-9]{1,24}(?:(?<=[a-z])[23])?)?)"
)
# The dash of `7,-` stands for no cents, and is no minus.
_NO_CENTS = re.compile(r"(?<=[0-9]),--?(?![-0-9])")
# A plain number whose point, if it has one, cannot be a mark that groups thousands.
UNAMBIGUOUS = re.compile(r"-?(?:[0-9]+|[0-9]*\.(?:[0-9]{1,2}|[0-9]{4,}))")


class NumberParts(NamedTuple):
    """A cell taken apart, before anything is decided about its decimal mark or what stands around its digits."""

    negative: bool
    digits: str
    exponent: int
    prefix: str
    suffixes: list[str]


class DigitReadings(NamedTuple):
    """Plain digits under each decimal mark; None where the digits are not well formed under it."""

    with_point: str | None
    with_comma: str | None


def split_number(cell: str) -> NumberParts | None:
    """Return the parts of a cell, or None if it does not hold exactly one number with at most one sign."""
    text = cell if cell.isascii() else cell.translate(_TO_ASCII)
    match = _PARTS.fullmatch(_NO_CENTS.sub(",00", text) if ",-" in text else text)
    if not match:
        return None
    prefix, digits, exponent, suffix = match.groups()
    signs = ""
    if prefix or suffix:
        signs, prefix, suffix = _take_signs(prefix, suffix)
    if len(signs) > 1:
        return None
    return NumberParts(signs == "-", digits, int(exponent or 0), prefix.strip(), suffix.split())


def _take_signs(prefix: str, suffix: str) -> tuple[str, str, str]:
    """Return the signs around the digits, and the prefix and suffix without them. Brackets count as a minus."""
    signs = ""
    if "(" in prefix and ")" in suffix:
        signs += "-"
        prefix = prefix.replace("(", "", 1)
        suffix = suffix.replace(")", "", 1)
    prefix = prefix.strip()
    suffix = suffix.strip()
    if prefix.startswith(("-", "+")):
        signs += prefix[0]
        prefix = prefix[1:]
    if prefix.endswith(("-", "+")):
        signs += prefix[-1]
        prefix = prefix[:-1]
    if suffix.startswith("-") or suffix.endswith("-"):
        signs += "-"
        suffix = suffix.replace("-", "", 1)
    return signs, prefix, suffix


def ungroup(digits: pl.Series, decimal: str) -> pl.Series:
    """Rewrite digits without grouping and with a decimal point. Those that are not well formed become null."""
    group = "," if decimal == "." else "."
    if _are_all_ungrouped(digits, decimal):
        filled = without_blanks(digits)
        return filled if decimal == "." else filled.str.replace(decimal, ".", literal=True)
    whole = [rf"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+" for mark in (group, " ", "'")]
    if group == ",":
        whole.append(r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # India: 12,34,567
    grammar = rf"^-?(?:(?:[0-9]+|{'|'.join(whole)})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)$"
    replacements = {group: "", " ": "", "'": ""}
    if decimal == ",":
        replacements[","] = "."
    return keep_matching(digits, grammar).str.replace_many(replacements)


def _are_all_ungrouped(digits: pl.Series, decimal: str) -> bool:
    """Such a column takes half the time. Its first cells mostly show when it is not one."""
    pattern = rf"^(?:-?[0-9]+(?:[{decimal}][0-9]*)?)?$"
    parts = [digits.head(PROBE_CELLS), digits[PROBE_CELLS:]]
    return all(part.str.contains(pattern).all() for part in parts if len(part))


def plain_digits(numbers: Sequence[NumberParts], decimal: str) -> list[str | None]:
    """Return the digits of each number as `ungroup` rewrites them."""
    digits: list[str | None] = [number.digits for number in numbers]
    if all(number.digits.isdigit() for number in numbers):
        return digits
    return ungroup(pl.Series(digits, dtype=pl.String), decimal).to_list()


def digit_readings(numbers: Iterable[NumberParts]) -> list[DigitReadings]:
    numbers = list(numbers)
    return list(map(DigitReadings, plain_digits(numbers, "."), plain_digits(numbers, ",")))


def parse_integers(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Int64, strict=False)


def parse_floats(cells: pl.Series) -> pl.Series:
    """Parse plain numbers. "nan", "inf", minus zero and those at the limits of a float become null."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == len(values):
        return values
    size = values.abs()
    doubtful = ~(size < 1e307)
    tiny = size < 1e-307
    if tiny.any():
        tiny &= cells != "0"
    if tiny.any():
        doubtful |= tiny & ~cells.str.contains(r"^[0.,]+$")
    return values.set(doubtful, None) if doubtful.any() else values


def rough_sizes(plain_numbers: Sequence[str | None]) -> list[float]:
    """Return plain numbers as floats, to judge their size by. None gives 0."""
    if not plain_numbers:
        return []
    return pl.Series(plain_numbers, dtype=pl.String).cast(pl.Float64, strict=False).fill_null(0).to_list()
