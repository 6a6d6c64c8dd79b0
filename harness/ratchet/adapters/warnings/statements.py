"""A field may state a unit, a currency or a code system. Does anything show that the column uses it?"""

import re

from ratchet.adapters.agreement.expectations import shown_by
from ratchet.adapters.agreement.measures import stated_unit, unit_in
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.kinds import words
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.warnings.rivals import label

FEWEST_CODES = 15


def doubt(side: Side, field: str) -> str | None:
    """Why the source alone leaves the field unconfirmed, and how to settle it."""
    spec, header = side.source.schema.fields[field], label(side, field)
    if spec.kind in {"integer", "number"}:
        return _of_amounts(side, spec, header)
    if (system := code_system(spec)) and not _codes_confirmed(side, spec, header, system):
        return f"{field} asks for {system} codes, and nothing confirms that {header} does not hold look-alikes."
    return None


def code_system(field: FieldSpec) -> str | None:
    if field.kind in {"country", "language"}:
        return "ISO"
    named = re.search(r"\b([A-Z]{3,})\b(?: [\w-]+){0,3} (?:code|indicator)\b", field.description)
    return named[1] if named and field.kind == "text" else None


def _of_amounts(side: Side, field: FieldSpec, header: str) -> str | None:
    rule = side.source.adapter.fields[field.name]
    if rule.unit or rule.scale or rule.currency:
        return None
    if unit := stated_unit(field):
        if unit_in(header) == unit or (
            words(header) == words(field.name) != words(field.name)[:1] and unit_in(field.name)
        ):
            return None
        if rule.to_unit and side.source.cells(field.name).str.contains(r"\d\s*[^\d\s.,)]").any():
            return None
        said = f"{field.name} is in {unit}, and nothing confirms that {header} is."
        return f"{said} Say what it is in: --set {field.name}.unit=UNIT"
    money = re.search(r"\bin (US\$|US dollars|[$€£]|dollars|euros?\b|[A-Z]{3}\b)", field.description)
    if money and not {money[1].lower(), *(["usd"] if re.match(r"US|\$|d", money[1]) else [])} & {
        *words(header),
        *header,
    }:
        said = f"{field.name} is in {money[1]}, and nothing confirms the currency or the scale of {header}."
        return f"{said} If they are right: --set {field.name}.scale=1"
    return None


def _codes_confirmed(side: Side, field: FieldSpec, header: str, system: str) -> bool:
    if system.lower() in "".join(words(header)):
        return True
    cells = side.source.cells(field.name).str.strip_chars()
    if field.kind == "text":
        examples = shown_by(field)
        held = examples is not None and cells.is_in(examples.text.to_list()).any()
        return held or bool({*words(header)} & {*words(field.name)} - {"code"})
    short = cells.str.contains(r"^[A-Za-z]{2,3}$").fill_null(False)
    read = cells.filter(short & side.fields[field.name].series.is_not_null())
    if 2 * len(read) < side.fields[field.name].series.count():
        return True  # Mostly names, which mean one thing.
    # Other systems share many codes with ISO's but far from all, so a long run without a failure is telling.
    rule = side.source.adapter.fields[field.name]
    codes = cells.filter(short & ~cells.is_in(rule.nulls)).n_unique()
    return bool(rule.lookup) or (read.n_unique() >= 0.95 * codes and (codes >= FEWEST_CODES or codes == 1))
