"""Which of a column's cells mean that there is no value. Only the usual tokens are candidates: junk stays failed."""

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from ratchet.adapters.normalizers.date import DateOptions, reading_of
from ratchet.adapters.normalizers.enum import has_vocabulary
from ratchet.adapters.rules.converter import PRODUCED, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.date_placeholders import placeholder_dates
from ratchet.adapters.values.dates import parse_dates
from ratchet.workspace.files import Files

# What programs write, and people do not give as a name, a code or a category.
_FROM_PROGRAMS = {"null", "NULL", "(null)", "<null>", "[null]", "[NULL]", "\\N", "NaN", "nan", "NaT", "<NA>"}
_FROM_PROGRAMS |= {"undefined", "N/A", "n/a", "N/a", "#N/A", "n.a.", "N.A.", "(blank)", "(empty)"}
# Among categories these are answers. If the schema lacks one, its owner should hear of it.
_ANSWERS = {"none", "unknown", "missing", "not applicable", "not known"}


def null_tokens(
    counts: Mapping[str, int], rule: Rule, field: FieldSpec, files: Files, suggested: Mapping[str, Any] = {}
) -> list[str]:
    """Return the cells to declare null. `suggested` has the options that the rule is about to get."""
    tokens = _usual_tokens(counts, rule, field, files)
    if rule.normalizer in ("date", "datetime"):
        options = cast("DateOptions", rule.model_copy(update=suggested))
        parse = partial(parse_dates, formats=options.formats or ["iso"], reading=reading_of(options))
        tokens += sorted(placeholder_dates(counts, field, parse))
    return tokens


def _usual_tokens(counts: Mapping[str, int], rule: Rule, field: FieldSpec, files: Files) -> list[str]:
    tokens = sorted(cell for cell in counts if cell.lower() in USUAL_NULLS)
    if not tokens:
        return []
    others = {cell: count for cell, count in counts.items() if cell not in tokens}
    outcomes = Converter(rule, field, files).outcomes(tokens)
    known_values = [*field.spec.get("enum", []), *field.items.spec.get("enum", []), *field.examples, *rule.lookup]
    has_members = "enum" in field.spec or "enum" in field.items.spec or has_vocabulary(rule)
    may_hold_codes = rule.normalizer in ("text", "enum", "list")

    def is_null(token: str, state: int) -> bool:
        if token in known_values:
            return False
        if state == PRODUCED:
            return not has_members and (token in _FROM_PROGRAMS or not _may_be_value(token, others))
        if has_members and token.lower() in _ANSWERS:
            return False
        return not (may_hold_codes and _looks_like_code(token, others))

    return [token for token, outcome in zip(tokens, outcomes, strict=True) if is_null(token, outcome.state)]


def _looks_like_code(token: str, others: Mapping[str, int]) -> bool:
    """Return whether the token looks like the column's own codes, as "NA" does beside "EU" and "APAC"."""
    if not token.isalpha() or len(token) > 3 or token in _FROM_PROGRAMS:
        return False
    alike = [cell for cell in others if len(cell) <= 5 and cell.isalpha() and cell.isupper() == token.isupper()]
    return len(alike) * 4 >= len(others)


def _may_be_value(token: str, others: Mapping[str, int]) -> bool:
    """Return whether a token that would pass as a value may well be one."""
    if token in ("NA", "na"):
        return not others or _looks_like_code(token, others)
    if token == "None":
        # It is Python's null among names and ids, but an answer among a few categories.
        return len(others) <= 20 or len(others) * 2 < sum(others.values())
    if not any(character.isalnum() for character in token):
        return bool(others) and all(len(cell) <= 2 for cell in others)  # "-" beside "+"
    return True
