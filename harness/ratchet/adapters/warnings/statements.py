"""A field may state a unit, a currency or a code system. Does anything show that the column uses it?"""

import re

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words
from ratchet.adapters.values.measures import stated_unit, unit_in
from ratchet.adapters.values.units import common_unit
from ratchet.adapters.warnings.rivals import label

FEWEST_CODES = 40
MONEY = (("dollars", r"USD|(US ?)?\$|(US )?dollars?"), ("euros", r"EUR|€|euros?"), ("pounds", r"GBP|£|pounds sterling"))


def doubt(side: Side, field: str) -> str | None:
    """Why the source alone leaves the field unconfirmed, and how to settle it."""
    spec, header = side.source.schema.fields[field], label(side, field)
    if spec.kind in {"integer", "number"}:
        return _of_amounts(side, spec, header)
    if (system := code_system(spec)) and not _codes_confirmed(side, spec, header, system):
        said = f"{field} asks for {system} codes, and nothing confirms that {header} does not hold look-alikes."
        return f"{said} {about_codes(field)}"
    return None


def states_unit(side: Side, field: str) -> bool:
    rule = side.source.adapter.fields[field]
    return bool(rule.unit or rule.scale or unit_in(label(side, field)))


def code_system(field: FieldSpec) -> str | None:
    if field.kind in {"country", "language"}:
        return "ISO"
    named = re.search(r"\b([A-Z]{3,})\b(?: [\w-]+){0,3} (?:code|indicator)\b", field.description)
    return named[1] if named and field.kind == "text" else None


def about_codes(field: str) -> str:
    return (
        f"If they are of another system, give each its meaning with --set {field}.lookup.CODE=MEANING, or leave the "
        "column out. If they are right, approve over this."
    )


def _of_amounts(side: Side, field: FieldSpec, header: str) -> str | None:
    rule = side.source.adapter.fields[field.name]
    if rule.unit or rule.scale or rule.currency:
        return None
    if unit := stated_unit(field):
        in_cells = rule.to_unit and side.source.cells(field.name).str.contains(r"\d\s*[^\d\s.,)]").any()
        if in_cells or unit_in(header) == unit or unit in map(common_unit, words(header)):
            return None
        said = f"{field.name} is in {unit}, and nothing confirms that {header} is."
        return f"{said} --set {field.name}.unit=UNIT says what it is in."
    if money := next((found for found in MONEY if re.search(rf"\bin ({found[1]})", field.description)), None):
        code, written = money
        if not re.search(written, header, re.IGNORECASE):
            said = f"{field.name} is in {code}, and nothing confirms the currency or the scale of {header}."
            return f"{said} If they are right, --set {field.name}.scale=1 says so."
    return None


def _codes_confirmed(side: Side, field: FieldSpec, header: str, system: str) -> bool:
    if system.lower() in "".join(words(header)):
        return True
    rule, made = side.source.adapter.fields[field.name], side.fields[field.name].series
    cells = side.source.cells(field.name).str.strip_chars()
    examples = [str(example) for example in field.examples]
    if field.kind == "text":
        named = {*words(header)} & {*words(field.name)} - {"code"}
        return bool(named or rule.lookup or cells.is_in(examples).any())
    short = cells.str.contains(r"^[A-Za-z]{2,3}$").fill_null(False) & ~cells.is_in(rule.nulls)
    read = cells.filter(short & made.is_not_null())
    if 2 * len(read) < made.count() or read.is_in(examples).all():
        return True  # Mostly names, which mean one thing.
    # Other systems share many codes with ISO's but far from all, so a long run without a failure is telling.
    codes = cells.filter(short).n_unique()
    return read.n_unique() >= 0.95 * codes and (codes >= FEWEST_CODES or bool(rule.lookup))
