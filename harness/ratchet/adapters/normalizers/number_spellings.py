"""Finds the sign marks, notations, pence and doubtful units in a column of numbers, before its other options."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ratchet.adapters.rules.normalizer import ColumnSample, Suggestion, either
from ratchet.adapters.values.currencies import (
    SUBUNITS,
    counts_subunits,
    is_currency,
    is_in_whole_currency,
    is_money,
    stated_currencies,
)
from ratchet.adapters.values.measures import endless_rounding, possible_unit, stated_unit, unit_in, unit_rounding
from ratchet.adapters.values.notations import FRACTION, Notation, read_notation, with_slash
from ratchet.adapters.values.numbers import NumberParts, split_number
from ratchet.adapters.values.signs import (
    COMPASS,
    is_said_to_be_signed,
    may_be_negative,
    stated_sign_of_credits,
    take_mark,
)
from ratchet.adapters.values.units import common_unit, comparable, meanings_of
from ratchet.adapters.values.words import words

Column = ColumnSample[Any]

_MAX_CELL_LENGTH = 60
_WITHOUT_NUMBER = str.maketrans("", "", "0123456789.,+-()% ")
_MIN_NUMERIC_SHARE = 0.5
_LEDGER_MARKS = (("DR", "CR"), ("DB", "CR"), ("D", "C"), ("S", "H"))
"""The mark of a debit and that of a credit."""
_EVERYDAY_DENOMINATORS = {2, 3, 4, 8, 16, 32, 64}
_NOT_FRACTIONS = {"score", "rating", "stars", "grade", "rank", "date", "day", "month", "odds", "page"}


def fit_spellings(column: Column) -> tuple[Suggestion, Column]:
    """Return the options for these spellings, and the column as it would be if it were written without them."""
    suggestion = Suggestion()
    steps = (_fit_ledger_marks, _fit_compass, _fit_duration, _fit_compound, _fit_fraction, _fit_subunits, _fit_meanings)
    odd = _odd_cells(column)
    if odd:
        column = _respelt(column)
        odd = _odd_cells(column)
    for step in steps if odd else ():
        found = step(column, odd)
        suggestion = suggestion.merge(found)
        if found.options:
            column = _respelt(replace(column, rule=column.rule.changed(**found.options)))
            odd = _odd_cells(column)
    return suggestion, column


def _odd_cells(column: Column) -> list[str]:
    """Return the cells that have a number and more around it than a currency or a clear unit."""
    short = [cell for cell in column.counts if len(cell) <= _MAX_CELL_LENGTH]
    odd = [cell for cell in short if not _is_usual_affix(cell.translate(_WITHOUT_NUMBER))]
    return [cell for cell in odd if any(map(str.isnumeric, cell))]


@lru_cache(maxsize=1024)
def _is_usual_affix(text: str) -> bool:
    if not text or is_currency(text):
        return text not in SUBUNITS
    unit = common_unit(text)
    return bool(unit and len(text) > 1 and not comparable(unit, "s") and not meanings_of(text, "litre"))


def _respelt(column: Column) -> Column:
    rule = column.rule
    if not (rule.minus or rule.plus or rule.notation):
        return column
    counts: Counter[str] = Counter()
    for cell, count in column.counts.items():
        _, rest = take_mark(cell, [*rule.minus, *rule.plus])
        notated = read_notation(rest, rule.notation)
        counts[notated.cell if notated else rest] += count
    return replace(column, counts=counts)


def _is_mostly_numbers(column: Column, cells: Iterable[str]) -> bool:
    """Tell whether there are such cells, and whether with the ordinary numbers they make most of the column."""
    cells = set(cells)
    if not cells:
        return False
    return column.share(cells.union(filter(_is_ordinary, column.counts))) >= _MIN_NUMERIC_SHARE


def _is_ordinary(cell: str) -> bool:
    parts = split_number(cell)
    return bool(parts and all(is_currency(affix) or common_unit(affix) for affix in _affixes(parts)))


def _affixes(parts: NumberParts) -> list[str]:
    return [affix for affix in (parts.prefix, *parts.suffixes) if affix]


def _is_named_for_field(column: Column) -> bool:
    """A question makes a column a candidate for the field, so some are asked only where the names agree."""
    return not set(words(column.header)).isdisjoint(words(column.field.name))


def _marked(cells: list[str], marks: Iterable[str], is_number: Callable[[str], object]) -> dict[str, str]:
    """Return the mark of each cell that is a number with one of the marks."""
    taken = {cell: take_mark(cell, marks) for cell in cells}
    return {cell: mark for cell, (mark, rest) in taken.items() if mark and is_number(rest)}


def _with_notation(column: Column, *notations: Notation) -> dict[str, Any]:
    return {"notation": list(dict.fromkeys([*column.rule.notation, *notations]))}


def _in_notation(cells: Iterable[str], notation: Notation) -> list[str]:
    return [cell for cell in cells if read_notation(cell, [notation])]


def _fit_ledger_marks(column: Column, odd: list[str]) -> Suggestion:
    field = column.field
    if column.rule.minus or column.rule.plus or not may_be_negative(field) or stated_unit(field):
        return Suggestion()
    marked = _marked(odd, ("DR", "DB", "CR", "D", "C", "S", "H"), _is_ordinary)
    seen = set(marked.values())
    pair = next((pair for pair in _LEDGER_MARKS if seen <= set(pair)), None)
    if not pair or not _is_mostly_numbers(column, marked):
        return Suggestion()
    if len(pair[0]) == 1 and not (len(seen) == 2 and (is_money(field) or is_said_to_be_signed(field))):
        return Suggestion()  # `12C` is a seat, and `5 h` is a time.
    debit, credit = pair
    credits_sign = stated_sign_of_credits(field)
    bare = [parts for cell in column.counts.keys() - marked if (parts := split_number(cell)) and _is_ordinary(cell)]
    bare = [parts for parts in bare if parts.digits.strip("0.,")]
    # Where only one side is marked, an amount without a mark is on the other.
    debits = [debit, ""] if bare and seen == {credit} else [debit]
    credits = [credit, ""] if bare and debit in seen else [credit]
    minus, plus = (credits, debits) if credits_sign == -1 else (debits, credits)
    suggestion = Suggestion({"minus": minus, "plus": plus})
    example = next(iter(marked))
    if bare and (len(seen) == 2 or any(parts.negative for parts in bare)):
        cause = f"is ambiguous: beside {example!r}, some amounts have no {debit} or {credit} to give their sign"
    elif seen == {credit} and credits_sign is None and not is_said_to_be_signed(field):
        cause = f"marks credits only, as in {example!r}, and the schema does not say which sign a credit has"
    else:
        return suggestion
    readings = {
        f"{debit} and no mark are negative": (f'["{debit}", ""]', credit),
        f"only {debit} is negative": (debit, f'["{credit}", ""]'),
        f"only {credit} is negative": (credit, f'["{debit}", ""]'),
    }
    ways = [
        f"--set {shlex.quote(f'{field.name}.minus={a}')} --set {shlex.quote(f'{field.name}.plus={b}')}"
        for a, b in readings.values()
    ]
    suggestion.problem = column.ambiguity(cause, "minus", {})
    suggestion.problem.choices = [column.reading(label, minus=a, plus=b) for label, (a, b) in readings.items()]
    suggestion.problem.next_step = f'add {", or ".join(ways)}, where "" stands for an amount with no mark'
    return suggestion


def _fit_compass(column: Column, odd: list[str]) -> Suggestion:
    """Read `33.9 S` and `33°54'S`. Unless the field is a coordinate, the cells must show that `W` is no watt."""
    if column.rule.minus or column.rule.plus:
        return Suggestion()
    field_words = column.field_words
    is_coordinate = any(names & field_words for names in COMPASS.values())
    options: dict[str, Any] = {}
    for marks, names in COMPASS.items():
        marked = _marked(odd, marks, lambda rest: read_notation(rest, ["degrees"]))
        shows_it = len(set(marked.values())) == 2 or any("°" in cell for cell in marked)
        is_meant = names & field_words or (shows_it and not is_coordinate and _is_named_for_field(column))
        if is_meant and _is_mostly_numbers(column, marked):
            is_spelt_out = any(len(mark) > 1 for mark in marked.values())
            minus, plus = (list(marks[:2]), marks[2:]) if is_spelt_out else ([marks[0]], marks[2:3])
            options = {"minus": minus, "plus": [*plus, ""]}
            odd = [take_mark(cell, marks)[1] for cell in odd]
            break
    in_parts = [cell for cell in _in_notation(odd, "degrees") if cell.lstrip("+-").strip("0123456789.,")]
    if in_parts and (options or (is_coordinate and any("°" in cell or "º" in cell for cell in in_parts))):
        options |= _with_notation(column, "degrees") | endless_rounding(column.field)
    return Suggestion(options)


def _unit_of_field(column: Column) -> str | None:
    field = column.field
    return column.rule.to_unit or stated_unit(field) or possible_unit(field.name, "")


def _conversion_to(column: Column, unit: str, units_in_cells: list[str]) -> dict[str, Any]:
    """Return the options that convert to the field's unit. A bare number is in the header's unit, if it has one."""
    options: dict[str, Any] = {"to_unit": unit}
    stated = unit_in(column.header)
    if stated and stated != unit and comparable(stated, unit) and not (column.rule.unit or column.approved):
        options["unit"] = stated
    return options | unit_rounding(column.field, [*units_in_cells, stated or unit], unit)


def _fit_duration(column: Column, odd: list[str]) -> Suggestion:
    field = column.field
    unit = _unit_of_field(column)
    named = [word for word in words(f"{field.name} {field.description}") if len(word) > 4 and word.endswith("s")]
    unit = unit or next((unit for word in named if (unit := common_unit(word)) and comparable(unit, "s")), None)
    if unit and not comparable(unit, "s"):
        return Suggestion()
    long = [cell for cell in _in_notation(odd, "duration") if not _is_lone_letter(cell, unit)]
    short = _in_notation(odd, "h:mm")
    if not _is_mostly_numbers(column, [*long, *short]) or (not short and not unit and all(map(split_number, long))):
        return Suggestion()
    if not unit:
        cause = f"holds durations, such as {[*long, *short][0]!r}, and the schema does not give {field.name} a unit"
        problem = column.ambiguity(cause, "to_unit", {"seconds": "s", "minutes": "minute", "hours": "hour"})
        return Suggestion({}, problem if _is_named_for_field(column) else None)
    if not short and all(map(_is_ordinary, long)) and unit == stated_unit(field) and "m" not in [c[-1] for c in long]:
        return Suggestion()  # `90 min` is a number with a unit.
    options = _conversion_to(column, unit, ["s"])
    if not short:
        return Suggestion(options | _with_notation(column, "duration"))
    if clock := _stated_clock(column, short):
        return Suggestion(options | _with_notation(column, "duration", clock))
    cause = f"is ambiguous: {short[0]!r} is hours and minutes, or minutes and seconds"
    problem = column.ambiguity(cause, "notation", {"hours and minutes": "h:mm", "minutes and seconds": "m:ss"})
    return Suggestion(options | _with_notation(column, "duration", "h:mm"), problem)


def _is_lone_letter(cell: str, unit: str | None) -> bool:
    """In a field of days or weeks, `3m` is more likely months than minutes."""
    return unit in ("day", "week") and cell.lower().strip("0123456789., ") == "m"


def _stated_clock(column: Column, short: list[str]) -> Notation | None:
    """Return what `1:30` counts, if the rule, the header or a decimal part shows it."""
    pinned: list[Notation] = [notation for notation in column.rule.notation if ":" in notation]
    if pinned:
        return pinned[0]
    header = column.header.lower()
    if ("h:m" in header and "m:s" not in header) or unit_in(column.header) == "hour":
        return "h:mm"
    if ("m:s" in header and "h:m" not in header) or any("." in cell for cell in short):
        return "m:ss"
    return None


def _fit_compound(column: Column, odd: list[str]) -> Suggestion:
    read = {cell: notated for cell in odd if (notated := read_notation(cell, ["compound"]))}
    if not _is_mostly_numbers(column, read):
        return Suggestion()
    units = {notated.cell.removeprefix("1 ") for notated in read.values()}
    unit = _unit_of_field(column)
    if unit and any(comparable(unit, other) for other in units):
        return Suggestion(_with_notation(column, "compound"))
    if unit or not _is_named_for_field(column):
        return Suggestion()
    cause = f"mixes units in {next(iter(read))!r}, and the schema does not say which one {column.field.name} is in"
    return Suggestion({}, column.ambiguity(cause, "to_unit", {unit: unit for unit in sorted(units)}))


def _fit_fraction(column: Column, odd: list[str]) -> Suggestion:
    """Take `3/4` for a fraction only where no cell looks more like a date or a score."""
    if "fraction" in column.rule.notation or _NOT_FRACTIONS & set(words(f"{column.field.name} {column.header}")):
        return Suggestion()
    fractions = _in_notation(odd, "fraction")
    if not _is_mostly_numbers(column, fractions):
        return Suggestion()
    matches = [match for cell in fractions if (match := FRACTION.fullmatch(with_slash(cell)))]
    terms = [(int(match["top"]), int(match["bottom"])) for match in matches]
    is_certain = any("/" not in cell for cell in fractions) or any(match["whole"] for match in matches)
    is_everyday = all(bottom in _EVERYDAY_DENOMINATORS and math.gcd(top, bottom) == 1 for top, bottom in terms)
    has_others = any("/" in cell for cell in set(odd).difference(fractions))
    if is_certain or (is_everyday and not has_others):
        places = endless_rounding(column.field) if any(10**9 % bottom for _, bottom in terms) else {}
        return Suggestion(_with_notation(column, "fraction") | places)
    cause = f"is ambiguous: {fractions[0]!r} may be a fraction, a date or a score"
    problem = column.ambiguity(cause, "notation", {"a fraction": "fraction"})
    problem.next_step += f", or --set {shlex.quote(f'{column.field.name}.notation=[]')} to have such cells fail"
    problem.choices.append(column.reading("no fraction, so that such cells fail", notation="[]"))
    is_settled = "notation" in column.rule.model_fields_set
    return Suggestion({}, problem if _is_named_for_field(column) and not is_settled else None)


def _fit_subunits(column: Column, odd: list[str]) -> Suggestion:
    """Read `412.5p` beside `£4.20`."""
    field, rule = column.field, column.rule
    affixes = {cell: _affixes(parts) for cell in odd if (parts := split_number(cell))}
    small = {cell: found[0] for cell, found in affixes.items() if len(found) == 1 and found[0] in SUBUNITS}
    spellings = sorted(set(small.values()).difference(rule.currency, rule.subunits))
    if not spellings or not is_money(field) or not _is_mostly_numbers(column, small):
        return Suggestion()
    others = [cell for cell in column.counts.keys() - small if _is_ordinary(cell)]
    named = [cell for cell in others if cell.translate(_WITHOUT_NUMBER)]
    options: dict[str, Any] = {"subunits": [*rule.subunits, *spellings]}
    stated = stated_currencies(field)
    if counts_subunits(field):
        if not named:
            return Suggestion({"currency": spellings})
        if named == others:
            return Suggestion(options | {"scale": 100})
    elif named or is_in_whole_currency(field):
        owners = {SUBUNITS[spelling] for spelling in spellings} - {None}
        if not stated or owners <= set(stated):
            return Suggestion(options)
    cause = f"has amounts in pence or cents, such as {next(iter(small))!r}, and {field.name} may be in another currency"
    dividing = column.ambiguity(cause, "subunits", {"dividing them by 100": spellings})
    return Suggestion(
        options, either(dividing, column.ambiguity(cause, "currency", {"taking them as they are": spellings}))
    )


def _fit_meanings(column: Column, odd: list[str]) -> Suggestion:
    """Ask about a unit such as `gr` or `ton`, if one of its meanings suits the field."""
    rule = column.rule
    unit = _unit_of_field(column)
    if not unit:
        return Suggestion()
    examples = {" ".join(parts.suffixes): cell for cell in odd if (parts := split_number(cell)) and not parts.prefix}
    for spelling, cell in examples.items():
        if spelling not in (*rule.units, rule.unit, unit) and (meanings := meanings_of(spelling, unit)):
            readings = {meaning: units_setting(rule.units | {spelling: meaning}) for meaning in meanings}
            problem = column.ambiguity(f"is ambiguous: the unit of {cell!r} has several meanings", "units", readings)
            return Suggestion({"to_unit": unit, "units": rule.units | {spelling: meanings[0]}}, problem)
    # In a field of weights, `5 t` is not five trillion.
    settled = [*rule.units.values(), *(["tonne"] if "t" in examples and comparable(unit, "kg") else [])]
    return Suggestion(_conversion_to(column, unit, settled) if settled else {})


def units_setting(units: dict[str, str]) -> str:
    """Return the `units` option as `--set` takes it."""
    return json.dumps(units, ensure_ascii=False, separators=(", ", " = "))
