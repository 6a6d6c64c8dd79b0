"""Values from a closed set: countries, languages, enums and vocabularies. None is ever a guess by likeness."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from ratchet.adapters.normalizers import BLANKS, Normalizer, Unreadable
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import form_of
from ratchet.adapters.values.registers import COUNTRIES, LANGUAGES, Register, locale
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import load_json

_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|[0-9]{3}))?")


def country(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    locales = _locales(rule)

    def find(cell: str) -> str | None:
        return COUNTRIES.by_number(cell) if cell.isdigit() and rule.numeric else COUNTRIES.find(cell, locales)

    return _registered("country", COUNTRIES, find, field)


def language(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    locales = _locales(rule)

    def find(cell: str) -> str | None:
        tag = _TAG.fullmatch(cell)
        return LANGUAGES.find(tag[1] if tag else cell, locales)

    return _registered("language", LANGUAGES, find, field)


def _locales(rule: Rule) -> tuple[str, ...]:
    for code in rule.locales:
        locale(code)  # An unknown one is refused now, not at the first cell that needs it.
    return tuple(rule.locales)


def _registered(kind: str, register: Register, find: Callable[[str], str | None], field: FieldSpec) -> Normalizer:
    form = form_of(kind, field.name, field.spec) or "name"
    members = [member for member in field.spec.get("enum", []) if isinstance(member, str)]
    # Where the schema lists its values, it decides their spelling.
    listed = {find(member): member for member in reversed(members)}
    shown = [str(example) for example in field.examples]
    lower = bool(shown) and all(example.islower() for example in shown)
    upper = bool(shown) and all(example.isupper() for example in shown)

    def read(cell: str) -> str:
        if cell in members:
            return cell
        if (key := find(cell)) is None:
            raise Unreadable(f"is not a {kind}")
        if (value := listed.get(key) or register.write(key, form)) is None:
            raise Unreadable(f"is a {kind} with no code of the form that the schema asks for")
        if key in listed or form == "name" or "format" in field.spec:
            return value
        return value.lower() if lower else value.upper() if upper else value

    return Normalizer(pl.String(), read)


def enum(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    members = members_of(rule, field, files)
    if not members:
        raise InputError(
            f"{field.name} has no values to choose from.", 'give it an "enum" in the schema, or the rule a vocabulary'
        )
    exact = {(member if isinstance(member, str) else str(member).lower()): member for member in members}
    anycase: dict[str, Any] = {}
    for spelling, member in exact.items():
        anycase[spelling.casefold()] = None if spelling.casefold() in anycase else member
    why = "is not in the vocabulary" if rule.vocabulary else "is not one of the schema's values"

    def read(cell: str) -> Any:
        member = exact[cell] if cell in exact else anycase.get(cell.casefold())
        if member is None:
            raise Unreadable(why)
        return member

    dtypes: dict[type, pl.DataType] = {str: pl.String(), bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64()}
    return Normalizer(dtypes[type(members[0])], read)


def members_of(rule: Rule, field: FieldSpec, files: Files) -> list[Any]:
    """The values to choose from. A column holds one type, so of a mixed enum only the texts, or numbers, are taken."""
    if rule.vocabulary:
        return _vocabulary(rule.vocabulary, rule.vocabulary_column, files)
    members = field.spec.get("enum", [])
    numbers = [member for member in members if type(member) in (int, float)]
    if any(type(member) is float or abs(member) >= 2**63 for member in numbers):
        numbers = [float(member) for member in numbers]
    return [one for one in members if type(one) is str] or numbers or [one for one in members if type(one) is bool]


def _vocabulary(path: str, column: str | None, files: Files) -> list[str]:
    location = PurePosixPath(path)
    if location.is_absolute() or ".." in location.parts or "\\" in path or ":" in path:
        raise InputError(f"The vocabulary {path} is outside the workspace.", "give a path relative to its root")
    if (text := read_text(files, path)) is None:
        raise InputError(f"The vocabulary {path} does not exist.", "add it to the workspace, or correct the path")
    members = text.splitlines()
    if location.suffix.lower() == ".json":
        members = load_json(text, path)
        if not isinstance(members, list) or not all(isinstance(member, str) for member in members):
            raise InputError(f"The vocabulary {path} is not a list of strings.", f"correct {path}")
    elif location.suffix.lower() in (".csv", ".tsv"):
        members = _column(text, path, column)
    return list(dict.fromkeys(name for member in members if (name := member.strip(BLANKS))))


def _column(text: str, path: str, column: str | None) -> list[str]:
    try:
        dialect = "excel-tab" if path.lower().endswith(".tsv") else "excel"
        headers, *rows = list(csv.reader(io.StringIO(text, newline=""), dialect, strict=True)) or [[]]
    except csv.Error as error:
        raise InputError(f"The vocabulary {path} is not valid CSV: {error}.", f"correct {path}") from None
    if column not in headers and (column or len(headers) != 1):
        raise InputError(
            f"The vocabulary {path} has the columns {', '.join(headers)}.", "name one of them in vocabulary_column"
        )
    at = headers.index(column) if column else 0
    return [row[at] for row in rows if len(row) > at]
