"""Writes a workbook's number as its format shows it, where that changes its meaning. Nothing is rounded."""

import operator
import re
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeVar

from ratchet.readers.typed_numbers import TypedNumber

Key = TypeVar("Key")

TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|.', re.DOTALL)
CONDITION = re.compile(r"\[([<>]=?|=)(\d{1,20})\]")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
PLACEHOLDERS = {"0", "#", "?"}
NOT_A_NUMBER = re.compile(r"[ymdhs]|\[(h+|m+|s+)\]", re.IGNORECASE)
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
"""A workbook does not spell out its built-in formats. The others do not change what a number means."""
MAGNITUDES = ("", "thousand", "million", "billion")
UNIT = re.compile(r"[mk]?g|t|lbs?|oz|[mck]m|mi|ft|in|m?[lL]|[kMG]?Wh?|h|hrs?|min|sec|ms|°[CF]|km/h|mph|m[²³23]|ha")
"""These are always shown. Any other word, such as `pcs`, would only make the number fail."""


class NumberFormat(NamedTuple):
    """What one format adds to a number."""

    prefix: str = ""
    suffix: str = ""
    power: int = 0
    """The power of ten by which the number is multiplied: 2 in a percentage, and -3 in `#,##0,`."""
    masks: tuple[tuple[str, ...], ...] = ()
    """The tokens of each section of a code, such as `000-00-0000` or `[<=9999999]###-####;(###) ###-####`."""
    zeros: int = 0
    """The length of a format that is nothing but zeros."""

    @property
    def label(self) -> str:
        """A currency or word, which is shown only if it tells the cell apart from others in its column."""
        return "" if self.is_always_shown else self.prefix + self.suffix

    @property
    def adds_words(self) -> bool:
        return not self.masks and self.suffix != "%"

    @property
    def is_always_shown(self) -> bool:
        return bool(self.masks or self.power or self.suffix == "%" or UNIT.fullmatch(self.suffix))

    def show(self, number: str) -> str:
        if self.masks:
            mask = next((mask for mask in self.masks if number.isdigit() and _is_for(mask, int(number))), None)
            shown = _fill_mask(mask, number) if mask else number
            return number if shown == number else shown
        digits = f"{Decimal(number).scaleb(self.power).normalize():f}"
        if self.suffix == "%":
            return TypedNumber(f"{digits}%")
        if len(digits.partition(".")[2]) == 3:
            digits += "0"  # This is text from here on, in which 1.125 could be taken for over a thousand.
        return f"{self.prefix} {digits} {self.suffix}".strip()


def as_clock(duration: timedelta) -> str:
    """Return a duration such as 26:30:00. It has three parts whatever its format, since 26:30 could be minutes."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    minutes, seconds = divmod(rest.seconds, 60)
    fraction = f".{rest.microseconds:06}".rstrip("0.")
    return f"{'-' if duration.days < 0 else ''}{hours}:{minutes:02}:{seconds:02}{fraction}"


def formats_that_matter(codes: Mapping[Key, str]) -> dict[Key, NumberFormat]:
    """Parse a workbook's format codes, and leave out those under which every number is read as it is stored."""
    formats = {key: parse_format(code) for key, code in codes.items()}
    has_several_labels = len({parsed.label for parsed in formats.values()} - {""}) > 1
    return {
        key: parsed
        for key, parsed in formats.items()
        if parsed.is_always_shown or (has_several_labels and parsed.label)
    }


@lru_cache(maxsize=1024)
def parse_format(code: str) -> NumberFormat:
    """Parse a format by its first section. The others show the sign, which the stored number has already."""
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append("#" if token.lower() == "general" else token)
    tokens = sections[0]
    places = [index for index, token in enumerate(tokens) if token in PLACEHOLDERS]
    if not places or any(map(NOT_A_NUMBER.fullmatch, tokens)):
        return NumberFormat()
    before, digits, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    prefix, suffix = _text(before).strip(" +-()"), _text(after).strip(" +-(),.")
    if "%" in prefix + suffix:
        return NumberFormat(suffix="%", power=2 if "%" in tokens else 0)
    if commas := min(after.count(","), len(MAGNITUDES) - 1):
        # The magnitude is spelled out, so that a header such as "Sales (000)" does not scale the number again.
        return NumberFormat(suffix=MAGNITUDES[commas], power=-3 * commas)
    if _is_code(digits) and not UNIT.fullmatch(suffix):
        zeros = len(digits) if re.fullmatch("0+(;@)?", code) else 0
        return NumberFormat(masks=tuple(map(tuple, sections)), zeros=zeros)
    return NumberFormat(prefix, suffix)


def _is_code(digits: list[str]) -> bool:
    """Tell whether the digits of a format are padded with zeros or broken up, as those of a quantity are not."""
    if {".", ",", "?", "E", "e"}.intersection(digits):
        return False
    shape = _text(digits)
    is_grouped_by_thousands = re.fullmatch(r"#{1,3}([\s'.’]##[#0])+", shape)
    return len(shape) > 1 and not is_grouped_by_thousands and not re.fullmatch("#+0?", shape)


def _is_for(mask: tuple[str, ...], number: int) -> bool:
    conditions = filter(None, map(CONDITION.fullmatch, mask))
    return all(COMPARISONS[condition[1]](number, int(condition[2])) for condition in conditions)


def _fill_mask(mask: tuple[str, ...], number: str) -> str:
    """Put the digits into the mask from the right. Its first placeholder takes all that are left."""
    digits = list(number)
    places = sum(token in PLACEHOLDERS for token in mask)
    parts = []
    for token in reversed(mask):
        if token not in PLACEHOLDERS:
            parts.append(_text([token]))
            continue
        places -= 1
        if digits:
            parts.append(digits.pop() if places else "".join(digits))
        elif token == "0":
            parts.append("0")
    return "".join(reversed(parts)).strip()


def _text(tokens: list[str]) -> str:
    """Return what the tokens print. Colours, conditions and padding print nothing."""
    parts = []
    for token in tokens:
        if token.startswith("[$"):
            parts.append(token[2:-1].partition("-")[0])
        elif token.startswith(('"', "\\")):
            parts.append(token[1:].removesuffix('"'))
        elif len(token) == 1:
            parts.append(token)
    return "".join(parts).replace("\xa0", " ")
