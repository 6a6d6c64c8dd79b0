"""Converts amounts whose unit another column states."""

import shlex

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.neighbours import all_codes, by_distance, cells_of, code_columns, is_adjacent, words_of
from ratchet.adapters.matcher.new_cases import CaseOptions, cases_by_code, with_cases
from ratchet.adapters.normalizers.number_spellings import units_setting
from ratchet.adapters.values.currencies import (
    is_money,
)
from ratchet.adapters.values.measures import possible_unit, stated_unit, unit_in, unit_rounding
from ratchet.adapters.values.units import common_unit, comparable, conversion, meanings_of
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading, leaving_out

UNIT_WORDS = {"unit", "units", "uom", "um", "measure", "einheit", "unité", "unidad", "unità", "eenheid"}


def unit_by_column(draft: AdapterDraft, field: str, key: str) -> None:
    """Convert each row from the unit that another column gives it."""
    source = draft.source
    spec = draft.schema.fields[field]
    rule = draft.rules[field]
    to_unit = rule.to_unit or stated_unit(spec) or possible_unit(spec.name, "")
    if rule.unit or rule.notation or unit_in(key) or (not to_unit and is_money(spec)):
        return
    others = by_distance(source, key, draft.kept_columns)
    others = [
        other for other in others if UNIT_WORDS & words_of(other) or (to_unit and is_adjacent(source, key, other))
    ]
    for other, codes in code_columns(source, key, others):
        units = {
            code: unit
            for code in codes
            if (unit := rule.units.get(code) or common_unit(code) or common_unit(f"°{code}"))
        }
        if not to_unit:
            _ask_for_unit(
                draft, field, key, other, list(dict.fromkeys(units.values())) if len(units) == len(codes) else []
            )
            continue
        fitting = [code for code in codes if meanings_of(code, to_unit) or comparable(units.get(code, ""), to_unit)]
        is_named = bool(UNIT_WORDS & words_of(other))
        # Without such a header, a letter may well be a size or a sex.
        if not fitting or not (is_named or (fitting == codes and max(map(len, codes)) > 1)):
            continue
        if cells_of(source, key).str.contains(r"\d ?\p{L}").any():
            return
        options = _options_of_units(draft, field, other, all_codes(source, other, codes), to_unit)
        used = {case["unit"] for case in options.values()}
        if used == {to_unit}:
            options[""] = {"unit": to_unit}
        places = {} if used == {to_unit} or rule.decimals is not None else unit_rounding(spec, used, to_unit)
        cases = cases_by_code(draft.column_name(source, other), options, "unit")
        draft.rules[field] = with_cases(rule.changed(to_unit=to_unit, **places), cases)
        draft.notes.append(f"{field} is converted to {to_unit} from the unit in {other}. Any other unit fails.")
        return


def _options_of_units(
    draft: AdapterDraft, field: str, key: str, codes: list[str], to_unit: str
) -> dict[str, CaseOptions]:
    options = {}
    for code in codes:
        unit = draft.rules[field].units.get(code)
        if not unit and (meanings := meanings_of(code, to_unit)):
            known = draft.rules[field].units
            tables = {meaning: units_setting(known | {code: meaning}) for meaning in meanings}
            ways = [f"--set {shlex.quote(f'{field}.units={table}')} for {name}" for name, table in tables.items()]
            raise AmbiguityError(
                f"Column {key!r} is ambiguous: the unit {code!r} has several meanings.",
                f"add {', or '.join(ways)}",
                [Reading(meaning, settings={field: {"units": table}}) for meaning, table in tables.items()],
            )
        spellings = filter(None, (unit, common_unit(code), code, common_unit(f"°{code}")))
        if unit := next((unit for unit in spellings if conversion(unit, to_unit)), None):
            options[code] = {"unit": unit}
    return options


def _ask_for_unit(draft: AdapterDraft, field: str, key: str, other: str, units: list[str]) -> None:
    """Amounts in several units mean nothing in a field that states none, unless the units fill a field too."""
    if len(units) < 2 or not all(comparable(units[0], unit) for unit in units):
        return
    if other in draft.unused_columns(draft.source) and is_adjacent(draft.source, key, other):
        ways = ", or ".join(f"--set {shlex.quote(f'{field}.to_unit={unit}')}" for unit in units[:3])
        raise AmbiguityError(
            f"Column {other!r} gives {key!r} several units, and the schema does not say which one {field} is in.",
            f"add {ways}, or --map {shlex.quote(f'{other}=')} if that column says nothing about {field}",
            [*(Reading(unit, settings={field: {"to_unit": unit}}) for unit in units), leaving_out(other)],
        )
