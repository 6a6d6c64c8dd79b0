"""Works out, from what a rule gives and what the examples ask for, the options that might close the gap."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from ratchet.adapters.agreement.compare import LinearMap
from ratchet.adapters.agreement.conversions import conversion_options
from ratchet.adapters.matcher.by_example.goal import Goal
from ratchet.adapters.matcher.by_example.table import Table, trimmed
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.magnitudes import ten_to
from ratchet.adapters.values.measures import AMOUNT_KINDS, MAX_DECIMALS
from ratchet.adapters.values.zones import zones_with_offsets

Options = dict[str, Any]
MAX_PLACES = 12
"""So many misses are studied."""
MIN_FOR_ANY_SCALE = 3
_ANY_NUMBER = FieldSpec("number", {"type": "number"})
_WITHOUT_CONVERSION = dict.fromkeys(("scale", "unit", "decimals", "sign"))
_SEPARATORS = (",", ";", "|", "/", "\n", " ", "")


def likely_options(table: Table, goal: Goal, rule: Rule, places: list[int]) -> Iterator[Options]:
    """Yield sets of options for a rule that misses at these places."""
    places = [place for place in places if goal.texts[place] is not None][:MAX_PLACES]
    if not places:
        return
    rows = goal.rows[places]
    wanted: list[str] = goal.texts.gather(places).to_list()
    if rule.normalizer in AMOUNT_KINDS:
        plain = rule.changed(normalizer="number", **_WITHOUT_CONVERSION)
        numbers = table.bind(plain, _ANY_NUMBER).convert(rows)["value"].to_list()
        pairs = [(number, Decimal(text)) for number, text in zip(numbers, wanted, strict=True) if number is not None]
        yield from _amount_options(goal.field, pairs)
        return
    binding = table.bind(rule, goal.field)
    cells = trimmed(binding.cells(rows).text).to_list()
    if rule.normalizer in ("date", "datetime"):
        yield from _date_options(table, goal, rule, places)
    elif rule.normalizer == "list":
        yield from ({"separator": separator} for separator in _SEPARATORS if separator in "".join(cells))
        yield from ({"case": case} for case in ("lower", "upper", "title"))
    elif rule.normalizer == "url":
        yield {"scheme": wanted[0].partition(":")[0]}
    elif rule.normalizer == "text":
        for cell, text in zip(cells, wanted, strict=True):
            yield from _text_options(cell, text)


def _amount_options(field: FieldSpec, pairs: list[tuple[float, Decimal]]) -> Iterator[Options]:
    if any(number * float(value) < 0 for number, value in pairs):
        yield from ({"sign": sign} for sign in ("flip", "negative", "positive"))
    differing = [(number, value) for number, value in pairs if number and abs(number) != abs(float(value))]
    if not differing:
        return
    places = max(-int(value.normalize().as_tuple().exponent) for _, value in differing)
    rounding = {"decimals": min(max(0, places), MAX_DECIMALS)}
    yield rounding
    for options in _conversions(field, [(number, float(value)) for number, value in differing]):
        yield options
        yield rounding | options


def _conversions(field: FieldSpec, pairs: list[tuple[float, float]]) -> Iterator[Options]:
    """Yield the units and scales that might turn each number into its value."""
    ratios = [abs(value / number) for number, value in pairs if value]
    usual = Counter(float(f"{ratio:.2g}") for ratio in ratios).most_common(2)
    for rough, count in usual:
        # One pair of numbers always has a ratio, which must not lead to Pint being loaded for every column.
        if rough == 1 or (count == 1 and len(ratios) > 2):
            continue
        ratio = next(ratio for ratio in ratios if float(f"{ratio:.2g}") == rough)
        if options := conversion_options(LinearMap(ratio), field):
            yield options
        power = round(math.log10(ratio))
        if math.isclose(ratio, 10.0**power, rel_tol=0.03):
            yield {"scale": ten_to(power)}
        elif count >= MIN_FOR_ANY_SCALE:
            yield from ({"scale": _short(ratio, digits)} for digits in (2, 3, 4))
    (low, low_value), (high, high_value) = min(pairs), max(pairs)
    if high > low and round(slope := (high_value - low_value) / (high - low), 1) in (0.6, 1.8):
        yield conversion_options(LinearMap(slope, low_value - slope * low), field)  # Only temperatures have offsets.


def _short(number: float, digits: int) -> int | float:
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded


def _date_options(table: Table, goal: Goal, rule: Rule, places: list[int]) -> Iterator[Options]:
    as_written = rule.changed(timezone=None)
    given = table.bind(as_written, goal.field).convert(goal.rows[places])["value"].to_list()
    wanted = [datetime.fromisoformat(goal.texts[place]) for place in places]
    pairs = [(old, new) for old, new in zip(given, wanted, strict=True) if old]
    if other_century := [new.year for old, new in pairs if abs(old.year - new.year) == 100]:
        yield {"pivot": min(other_century) // 10 * 10}
    if rule.normalizer == "datetime" and pairs:
        offsets = {new: old - new for old, new in pairs}
        if all(abs(offset) <= timedelta(hours=14) and offset.seconds % 900 == 0 for offset in offsets.values()):
            yield from ({"timezone": zone} for zone in zones_with_offsets(offsets))


def _text_options(cell: str, text: str) -> Iterator[Options]:
    yield from ({"case": case} for case in ("lower", "upper", "title") if getattr(cell, case)() == text)
    if cell and text.isdigit() and text.lstrip("0") == cell.lstrip("0"):
        yield {"pad": len(text)}
    elif cell and text.endswith(cell.lstrip("0")):
        prefix, digits = re.split(r"(?=[0-9]*$)", text, maxsplit=1)
        yield {"prefix": text.removesuffix(cell)}
        if cell.isdigit():
            yield {"prefix": prefix, "pad": len(digits)}
    unwanted = "".join(sorted({mark for mark in set(cell) - set(text) if not mark.isalnum()}))
    rest = "".join(mark for mark in cell if mark not in unwanted)
    if unwanted and rest.lower() == text.lower():
        yield {"remove": unwanted}
        yield from ({"remove": unwanted} | options for options in _text_options(rest, text) if rest != text)
