"""Finds the currency, the unit and the scale of a column of numbers."""

import math
import re
from collections import Counter
from dataclasses import replace
from statistics import median
from typing import Any

from ratchet.adapters.normalizers.number_marks import fit_decimal_mark, fit_grouping
from ratchet.adapters.normalizers.number_options import NumberColumn, NumberOptions, OddCells
from ratchet.adapters.normalizers.number_spellings import fit_spellings
from ratchet.adapters.normalizers.text import guard_long_ids
from ratchet.adapters.rules.normalizer import Suggestion, either
from ratchet.adapters.values.currencies import (
    counts_subunits,
    currencies_in_name,
    currency_codes,
    group_by_currency,
    is_currency,
    is_in_whole_currency,
    is_money,
    names_subunit,
    names_whole_currency,
    stated_currencies,
)
from ratchet.adapters.values.magnitudes import power_in_name, power_of, stated_power, ten_to
from ratchet.adapters.values.measures import (
    numbers_among,
    possible_unit,
    rounding,
    stated_bound,
    stated_unit,
    unclear_unit_in,
    unit_in,
    unit_rounding,
)
from ratchet.adapters.values.numbers import UNAMBIGUOUS, NumberParts, digit_readings, rough_sizes, split_number
from ratchet.adapters.values.units import common_unit, comparable, meanings_of
from ratchet.adapters.values.words import words
from ratchet.workspace.errors import InputError

_ID_WORDS = {"id", "identifier", "code", "barcode", "key", "sku", "ean", "gtin", "upc", "isbn", "account", "phone"}
_PERCENT_WORDS = {"percent", "percentage", "pct"}


def fit(column: NumberColumn) -> Suggestion:
    spellings, ordinary = fit_spellings(column)
    suggestion = _fit_ordinary(ordinary)
    return replace(spellings.merge(suggestion), all_fail=suggestion.all_fail and not spellings.options)


def _fit_ordinary(column: NumberColumn) -> Suggestion:
    plain = []
    odd: OddCells = {}
    for cell in column.counts:
        if UNAMBIGUOUS.fullmatch(cell):
            plain.append(cell)
        elif (parts := split_number(cell)) and _has_known_affixes(parts, column.rule):
            odd[cell] = parts
    if not odd and not plain:
        return Suggestion(all_fail=True)
    # In a column that is mostly something else, "01MI" is a code and not a mile.
    with_affixes = odd if column.share([*odd, *plain]) >= 0.3 else {}
    suggestion = _fit_currency(column, with_affixes)
    suggestion = suggestion.merge(_fit_percent(column, with_affixes)).merge(_fit_units(column, with_affixes))
    # A rule in use keeps its unit and its scale, whatever a later header says.
    if not column.approved and column.rule.scale is None:
        suggestion = suggestion.merge(_fit_unclear_unit(column))
        suggestion = suggestion.merge(_fit_scale(column, with_affixes, suggestion.options))
    if not column.rule.decimal:
        suggestion = suggestion.merge(fit_decimal_mark(column, odd, plain, suggestion.options))
    suggestion = suggestion.merge(fit_grouping(column, odd, plain, suggestion.options))
    if column.field.kind == "integer" and _ID_WORDS & set(words(f"{column.field.name} {column.header}")):
        suggestion = suggestion.merge(guard_long_ids(column))
    return suggestion


def _has_known_affixes(parts: NumberParts, rule: NumberOptions) -> bool:
    """Return False for a cell such as "Room 1.5", which will fail under any options and so says nothing."""
    if f"{parts.prefix}{' '.join(parts.suffixes)}" in (*rule.subunits, *rule.currency, *rule.units):
        return True
    if parts.prefix and not is_currency(parts.prefix):
        return False
    rest = [suffix for suffix in parts.suffixes if power_of(suffix) is None and not is_currency(suffix)]
    return rest in ([], ["%"]) or bool(common_unit(" ".join(rest)))


def _bare_sizes(column: NumberColumn) -> list[float]:
    """Return the rough size of each cell that has at most a currency after its digits, zeros aside."""
    bare = [parts for parts in map(split_number, column.counts) if parts and all(map(is_currency, parts.suffixes))]
    sizes = rough_sizes([with_point or with_comma for with_point, with_comma in digit_readings(bare)])
    return [size for size in sizes if 0 < size < math.inf]


def _fit_currency(column: NumberColumn, cells: OddCells) -> Suggestion:
    seen: Counter[str] = Counter()
    for parts in cells.values():
        for affix in filter(is_currency, (parts.prefix, *parts.suffixes[-1:])):
            if affix not in column.rule.subunits:
                seen[affix] += 1
    groups = group_by_currency([*column.rule.currency, *(spelling for spelling, _ in seen.most_common())])
    options = {"currency": next(iter(groups.values()))} if groups else {}
    if column.rule.currency:
        return Suggestion(options)
    if len(groups) > 1:
        readings = {f"taking {code} amounts only": spellings for code, spellings in list(groups.items())[:3]}
        return Suggestion(options, column.ambiguity(f"mixes currencies ({', '.join(seen)})", "currency", readings))
    if not groups and not column.approved and not names_subunit(column.header):
        groups = {code: [code] for code in currencies_in_name(column.header)}
    return Suggestion(options, _currency_conflict(column, groups))


def _currency_conflict(column: NumberColumn, groups: dict[str, list[str]]) -> InputError | None:
    stated = stated_currencies(column.field) if groups else []
    if not stated or not groups.keys().isdisjoint(stated):
        return None
    for code, spellings in groups.items():
        # "$", "kr" and "¥" each serve several currencies, so they contradict none.
        if code in currency_codes() and spellings != ["$"]:
            cause = f"holds amounts in the currency {code}, but {column.field.name} is in {stated[0]}"
            return column.ambiguity(cause, "currency", {"taking them as they are": spellings})
    return None


def _fit_percent(column: NumberColumn, cells: OddCells) -> Suggestion:
    example = next((cell for cell, parts in cells.items() if parts.suffixes == ["%"]), None)
    if not example or column.rule.percent:
        return Suggestion()
    percent = _percent_in_schema(column)
    # A spreadsheet shows 0.12 as 12% only in the cells that have that format, and people leave the sign off.
    largest = max(_bare_sizes(column), default=None)
    if percent is None:
        cause = f"the schema does not say whether a percentage such as {example!r} is in points or a fraction"
    elif largest and (largest > 1 if percent == "fraction" else largest < 1):
        cause = f"beside {example!r}, a bare {largest:g} may be on the other scale, and would stay as it is"
    else:
        return Suggestion({"percent": percent})
    problem = column.ambiguity(f"is ambiguous: {cause}", "percent", {"12% as 12": "points", "12% as 0.12": "fraction"})
    return Suggestion({"percent": percent or "points"}, problem)


def _percent_in_schema(column: NumberColumn) -> str | None:
    if _field_is_fraction(column):
        return "fraction"
    field = column.field
    sizes = [abs(value) for value in numbers_among([*field.examples, stated_bound(field, "maximum")], field)]
    says_percent = column.field_words & _PERCENT_WORDS or "%" in field.title + field.description
    if field.kind == "integer" or max(sizes, default=0) > 1 or (says_percent and not sizes):
        return "points"
    return "fraction" if sizes and not says_percent else None


def _field_is_fraction(column: NumberColumn) -> bool:
    return stated_bound(column.field, "maximum") == 1 or bool(column.field_words & {"fraction", "proportion"})


def _fit_units(column: NumberColumn, cells: OddCells) -> Suggestion:
    """Decide whether what follows the digits is a unit or a magnitude. The `m` of `5m` can be either."""
    if column.rule.to_unit or column.rule.magnitudes:
        return Suggestion()
    suffixes = {cell: parts.suffixes for cell, parts in cells.items() if parts.suffixes}
    units = {cell: unit for cell in suffixes if (unit := common_unit(" ".join(suffixes[cell])))}
    if options := _conversion_to_field_unit(column, set(units.values())):
        return Suggestion(options)

    with_magnitude = [cell for cell in suffixes if power_of(suffixes[cell][0])]
    cannot_be_unit = any(cell not in units or cells[cell].prefix for cell in with_magnitude)
    if cannot_be_unit or (with_magnitude and stated_currencies(column.field)):
        return Suggestion({} if _is_lone_label(with_magnitude) else {"magnitudes": True})

    if stated_unit(column.field) or column.share(units) < 0.5:
        return Suggestion()
    return _keep_unit_of_cells(column, units, with_magnitude)


def _conversion_to_field_unit(column: NumberColumn, cell_units: set[str]) -> dict[str, Any]:
    """Return the options that convert from the header's or the cells' unit, if the field has a comparable one."""
    field = column.field
    field_unit = stated_unit(field) or possible_unit(field.name, column.header)
    if not field_unit:
        return {}
    header_unit = unit_in(column.header) or possible_unit(column.header, field.name)
    if header_unit and header_unit != field_unit and comparable(header_unit, field_unit) and column.rule.scale is None:
        places = unit_rounding(field, {header_unit, *cell_units}, field_unit)
        return {"unit": header_unit, "to_unit": field_unit, **places}
    convertible = {unit for unit in cell_units if comparable(unit, field_unit)}
    if convertible == {field_unit}:
        return {"to_unit": field_unit}
    return {"to_unit": field_unit, **unit_rounding(field, convertible, field_unit)} if convertible else {}


def _fit_unclear_unit(column: NumberColumn) -> Suggestion:
    """Ask about a unit with several meanings in the header, unless the rule's `units` say which is meant."""
    rule = column.rule
    to_unit = rule.to_unit or stated_unit(column.field)
    if rule.unit or not to_unit or not (spelling := unclear_unit_in(column.header, to_unit)):
        return Suggestion()
    meanings = meanings_of(spelling, to_unit)
    unit = rule.units.get(spelling, meanings[0])
    suggestion = Suggestion({"unit": unit, "to_unit": to_unit, **unit_rounding(column.field, [unit], to_unit)})
    if spelling not in rule.units:
        cause = f"is ambiguous: the unit {spelling!r} has several meanings"
        suggestion.problem = column.ambiguity(cause, "unit", {meaning: meaning for meaning in meanings})
    return suggestion


def _is_lone_label(cells: list[str]) -> bool:
    """One "12B" among plain numbers is more likely a label than twelve billion. "12k" is not."""
    return len(cells) == 1 and bool(re.fullmatch(r"[0-9]+(?![kK])[A-Za-z]", cells[0]))


def _keep_unit_of_cells(column: NumberColumn, units: dict[str, str], with_magnitude: list[str]) -> Suggestion:
    """Take the cells' own unit for a field that states none."""
    name = column.field.name
    by_frequency = [unit for unit, _ in Counter(units.values()).most_common()]
    suggestion = Suggestion({"to_unit": by_frequency[0]})
    if len(by_frequency) > 1:
        cause = f"mixes units ({', '.join(by_frequency)}), and the schema does not say which one {name} is in"
        suggestion.problem = column.ambiguity(cause, "to_unit", {unit: unit for unit in by_frequency[:3]})
    elif with_magnitude and by_frequency == ["m"]:
        cause = f"is ambiguous: {with_magnitude[0]!r} is metres or millions"
        millions = column.ambiguity(cause, "magnitudes", {"millions": "true"})
        suggestion.problem = either(millions, column.ambiguity(cause, "to_unit", {"metres": "m"}))
    return suggestion


def _fit_scale(column: NumberColumn, cells: OddCells, chosen: dict[str, Any]) -> Suggestion:
    """Find the power of ten between what the column counts in and what the field does: `Sales ($000)` to `sales`."""
    if chosen.get("magnitudes") or column.rule.magnitudes:
        return _scale_beside_magnitudes(column)
    if "%" in column.header or _PERCENT_WORDS & set(words(column.header)):
        has_signs = any(parts.suffixes == ["%"] for parts in cells.values())
        in_points = not has_signs and _field_is_fraction(column) and max(_bare_sizes(column), default=0) > 1
        return Suggestion({"scale": 0.01} if in_points else {})
    if names_subunit(column.header) and _may_be_money(column) and not counts_subunits(column.field):
        return _scale_of_subunits(column)
    shift = _shift_from_header(column)
    if counts_subunits(column.field) and not names_subunit(column.header) and not column.rule.currency:
        shift += 2 if names_whole_currency(column.header) or any(map(is_currency, chosen.get("currency", []))) else 0
    if shift < 0:
        return Suggestion({"scale": ten_to(shift), **rounding(column.field)})
    return Suggestion({"scale": ten_to(shift)} if shift else {})


def _may_be_money(column: NumberColumn) -> bool:
    """A word such as pence shows it. The letter of `Temp (c)` does not."""
    return is_money(column.field) or is_in_whole_currency(column.field) or names_subunit(" ".join(words(column.header)))


def _scale_of_subunits(column: NumberColumn) -> Suggestion:
    """The header says pence or cents, and the field does not."""
    suggestion = Suggestion({"scale": 0.01})
    if not is_in_whole_currency(column.field):
        cause = f"is in pence or cents, and the schema does not say which currency {column.field.name} is in"
        suggestion.problem = column.ambiguity(cause, "scale", {"whole units": "0.01", "taking them as they are": "1"})
    return suggestion


def _scale_beside_magnitudes(column: NumberColumn) -> Suggestion:
    field_power = stated_power(column.field) or 0
    scale = ten_to(-field_power)
    suggestion = Suggestion({"scale": scale} if field_power else {})
    if (field_power or power_in_name(column.header)) and (sizes := _bare_sizes(column)):
        cause = f"is ambiguous: some cells name their magnitude, and others, such as {max(sizes):g}, do not"
        suggestion.problem = column.ambiguity(cause, "scale", {"taking those as units": str(scale)})
    return suggestion


def _shift_from_header(column: NumberColumn) -> int:
    """Return the header's power of ten less the field's, or 0 if the header states none."""
    field = column.field
    header_power = power_in_name(column.header)
    name_words = words(field.name)
    if not header_power or words(column.header) == name_words:
        return 0
    if field_power := stated_power(field):
        return header_power - field_power
    # Beside a header in millions, the ending of `sales_m` is no metre.
    ending_power = power_of(name_words[-1]) if len(name_words) > 1 else None
    shift = header_power - (ending_power or 0)
    # The examples may show that the field counts in millions too, though nothing says so.
    examples = [abs(example) for example in numbers_among(field.examples, field) if example]
    if shift and examples and (sizes := _bare_sizes(column)):
        distance = math.log10(median(sizes) / median(examples))
        if abs(distance) < abs(distance + shift):
            return 0
    return shift
