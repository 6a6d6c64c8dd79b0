"""The `country` normalizer, and what `language` shares with it. A name is never guessed by likeness."""

from collections.abc import Callable
from typing import Any

import polars as pl

from ratchet.adapters.rules.base import BaseRule, Locales, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.field_kinds import code_form
from ratchet.adapters.values.cells import CellError, cell_by_cell
from ratchet.adapters.values.iso_codes import COUNTRIES, LOCALES, CodeList, locale
from ratchet.workspace.files import Files


class CountryOptions(BaseRule):
    locales: Locales = []
    numeric: bool = option("Also reads ISO 3166-1 numeric codes", False)


def build(rule: CountryOptions, field: FieldSpec, files: Files) -> CellParser:
    locales = known_locales(rule.locales)

    def find(cell: str) -> str | None:
        return COUNTRIES.by_number(cell) if cell.isdigit() and rule.numeric else COUNTRIES.find(cell, locales)

    return code_parser("country", COUNTRIES, find, field)


def known_locales(codes: list[str]) -> tuple[str, ...]:
    """Return the codes. An unknown one is refused now, not at the first cell that needs it."""
    for code in codes:
        locale(code)
    return tuple(codes)


def code_parser(kind: str, code_list: CodeList, find: Callable[[str], str | None], field: FieldSpec) -> CellParser:
    """Return a parser that finds each cell in the code list, and writes it in the form that the schema shows."""
    form = code_form(kind, field.name, field.spec) or "name"
    members = [member for member in field.spec.get("enum", []) if isinstance(member, str)]
    # Where the schema lists its values, it decides their spelling.
    member_by_key = {find(member): member for member in reversed(members)}
    in_schema_case = str if form == "name" or "format" in field.spec else _case_of_examples(field)

    def parse(cell: str) -> str:
        if cell in members:
            return cell
        key = find(cell)
        if key is None:
            raise CellError(f"is not a {kind}")
        if key in member_by_key:
            return member_by_key[key]
        value = code_list.write(key, form)
        if value is None:
            raise CellError(f"is a {kind} with no code of the form that the schema asks for")
        return in_schema_case(value)

    return CellParser(pl.String(), cell_by_cell(parse))


def _case_of_examples(field: FieldSpec) -> Callable[[str], str]:
    examples = [str(example) for example in field.examples]
    if examples and all(example.islower() for example in examples):
        return str.lower
    if examples and all(example.isupper() for example in examples):
        return str.upper
    return str


def fit(column: ColumnSample[CountryOptions]) -> Suggestion:
    numbers = [cell for cell in column.counts if cell.isdigit()]
    # A quarter of the numbers under 1,000 are some country's, so only a column of nearly nothing else is of codes.
    if len(numbers) > 2 and column.share(filter(COUNTRIES.by_number, numbers)) >= 0.95:
        return Suggestion({"numeric": True})
    return fit_locale(column, COUNTRIES)


def fit_locale(column: ColumnSample[Any], code_list: CodeList) -> Suggestion:
    """Add the language that most of the column is written in, if it knows further cells. Locales load slowly."""
    unknown = [cell for cell in column.counts if not code_list.find(cell)]
    if len(unknown) == len(column.counts):
        return Suggestion(all_fail=True)
    if not unknown or column.share(unknown) >= 0.5:
        return Suggestion()
    code = code_list.language_of(column.counts)
    if code in LOCALES and code not in column.rule.locales and any(code_list.find(cell, (code,)) for cell in unknown):
        return Suggestion({"locales": [*column.rule.locales, code]})
    return Suggestion()


COUNTRY = Normalizer(
    description="A name or an ISO 3166-1 code, written in the form that the schema shows",
    options=CountryOptions,
    build=build,
    fit=fit,
)
