"""Where a field states a unit, a currency or a code system, checks that something shows its column to use it."""

import re

from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import currency_codes
from ratchet.adapters.values.measures import stated_unit, unit_in
from ratchet.adapters.values.units import common_unit
from ratchet.adapters.values.words import words
from ratchet.adapters.warnings.advice import can_set, how_to_set, set_option

MIN_DISTINCT_CODES = 40
CURRENCY_PATTERNS = {
    "dollars": r"USD|(US ?)?\$|(US )?dollars?",
    "euros": r"EUR|€|euros?",
    "pounds": r"GBP|£|pounds sterling",
}


def why_unconfirmed(sampled: SampledSource, field: str) -> str | None:
    """Return what the source alone leaves unconfirmed and how to confirm it, or None if nothing is in doubt."""
    spec = sampled.source.schema.fields[field]
    if not any(rule.inputs for rule in rules_in_use(sampled, field)):
        return None
    if is_amount(spec):
        return _why_amounts_unconfirmed(sampled, spec)
    system = code_system(spec)
    if not system or _codes_are_confirmed(sampled, spec, system):
        return None
    return (
        f"{field} asks for {system} codes, and nothing confirms that column {sampled.header(field)} uses that system. "
        f"{code_advice(sampled, field)}"
    )


def states_unit(sampled: SampledSource, field: str) -> bool:
    """Return whether the field's rule or the header of its column gives a unit or a scale."""
    return rule_states_scale(sampled, field) or bool(unit_in(sampled.header(field)))


def rule_states_scale(sampled: SampledSource, field: str) -> bool:
    return any(rule.unit or rule.scale for rule in rules_in_use(sampled, field))


def rules_in_use(sampled: SampledSource, field: str) -> list[Rule]:
    """Return the rule of each case that the files' headers do not rule out."""
    rules = []
    for case in sampled.source.adapter.fields[field].all_cases:
        bound = [case.when.bind(part.header.columns) for part in sampled.source.parts] if case.when else []
        if not bound or not all(condition.never_holds for condition in bound):
            rules.append(case.rule)
        if all(condition.always_holds for condition in bound):
            break
    return rules


def code_system(field: FieldSpec) -> str | None:
    """Return the name of the system of codes that the field asks for, such as ISO or IATA, or None."""
    if field.kind in {"country", "language"}:
        return "ISO"
    match = re.search(r"\b([A-Z]{3,})\b(?: [\w-]+){0,3} (?:code|indicator)\b", field.description)
    return match[1] if match and field.kind == "text" else None


def code_advice(sampled: SampledSource, field: str) -> str:
    lookup = how_to_set(field, sampled.source.adapter.fields[field], "lookup.CODE=MEANING")
    return (
        f"If its codes are from another system, translate each with {lookup}, or leave the "
        "column out. If they are right, you can ignore this warning."
    )


def _why_amounts_unconfirmed(sampled: SampledSource, field: FieldSpec) -> str | None:
    rules = rules_in_use(sampled, field.name)
    header = sampled.header(field.name)
    if any(rule.unit or rule.scale or rule.currency for rule in rules):
        return None
    if not any(can_set(rule, "scale") for rule in rules):
        return None  # A function's author has settled the unit, and no option could confirm it.
    if unit := stated_unit(field):
        converts = any(rule.to_unit for rule in rules)
        cells_have_units = converts and sampled.source.cells(field.name).str.contains(r"\d\s*[^\d\s.,)]").any()
        if cells_have_units or unit_in(header) == unit or unit in map(common_unit, words(header)):
            return None
        return (
            f"{field.name} is in {unit}, and nothing confirms that column {header} is too. "
            f"State the column's unit with {set_option(field.name, 'unit=UNIT')}."
        )
    currency = _stated_currency(field)
    if not currency or re.search(CURRENCY_PATTERNS[currency], header, re.IGNORECASE):
        return None
    return (
        f"{field.name} is in {currency}, and nothing confirms the currency or the scale of column {header}. "
        f"If both are right, confirm them with {set_option(field.name, 'scale=1')}."
    )


def _stated_currency(field: FieldSpec) -> str | None:
    for currency, pattern in CURRENCY_PATTERNS.items():
        if re.search(rf"\bin ({pattern})", field.description):
            return currency
    return None


def _reads_code_list(sampled: SampledSource, field: str) -> bool:
    """A code list is the team's own translation, as a `lookup` is."""
    adapter = sampled.source.adapter
    prefixes = tuple(f"{name}." for name, table in adapter.tables.items() if table.file)
    return all(names[0].startswith(prefixes) for names in adapter.fields[field].inputs)


def _codes_are_confirmed(sampled: SampledSource, field: FieldSpec, system: str) -> bool:
    header_words = words(sampled.header(field.name))
    if system.lower() in "".join(header_words) or _reads_code_list(sampled, field.name):
        return True
    rules = rules_in_use(sampled, field.name)
    has_lookup = any(rule.lookup for rule in rules)
    nulls = [token for rule in rules for token in rule.nulls]
    cells = sampled.source.cells(field.name).str.strip_chars()
    examples = [str(example) for example in field.examples]
    if field.kind == "text":
        codes = sampled.fields[field.name].text.drop_nulls()
        if "ISO 4217" in field.description and codes.is_in(currency_codes()).all():
            return True  # Currencies have no rival system of three letters.
        shared_words = set(header_words) & (set(words(field.name)) - {"code"})
        return bool(shared_words or has_lookup or cells.is_in(examples).any())
    values = sampled.fields[field.name].series
    is_code = cells.str.contains(r"^[A-Za-z]{2,3}$").fill_null(False) & ~cells.is_in(nulls)
    valid_codes = cells.filter(is_code & values.is_not_null())
    is_mostly_names = 2 * len(valid_codes) < values.count()  # Unlike a code, a name has only one meaning.
    if is_mostly_names or valid_codes.is_in(examples).all():
        return True
    # Other systems share many codes with ISO's but far from all, so many codes with hardly a failure must be ISO's.
    distinct_codes = cells.filter(is_code).n_unique()
    nearly_all_valid = valid_codes.n_unique() >= 0.95 * distinct_codes
    return nearly_all_valid and (distinct_codes >= MIN_DISTINCT_CODES or has_lookup)
