"""The `enum` normalizer: a member of the schema's `enum` or of a vocabulary file, never guessed by likeness."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    BLANKS,
    USUAL_NULLS,
    CellError,
)
from ratchet.adapters.values.iso_codes import fold
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import load_json

_MAX_SPELLINGS = 200  # A person has to read them all.
_DTYPES: dict[type, pl.DataType] = {str: pl.String(), bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64()}


class EnumOptions(BaseRule):
    vocabulary: str | None = option("A workspace file of members: one a line, a JSON list, or CSV with a header")
    vocabulary_column: str | None = option("The column of a CSV vocabulary that holds the members")


def check(rule: EnumOptions) -> None:
    if rule.vocabulary_column and not rule.vocabulary:
        raise ValueError("vocabulary_column needs vocabulary")


def has_vocabulary(rule: BaseRule) -> bool:
    return isinstance(rule, EnumOptions) and bool(rule.vocabulary)


def build(rule: EnumOptions, field: FieldSpec, files: Files) -> CellParser:
    members = members_of(rule, field, files)
    if not members:
        raise InputError(
            f"{field.name} has no values to choose from.", 'give it an "enum" in the schema, or the rule a vocabulary'
        )
    error = CellError("is not in the vocabulary" if rule.vocabulary else "is not one of the schema's values")
    exact = {(member if isinstance(member, str) else str(member).lower()): member for member in members}
    any_case: dict[str, Any] = {}
    for spelling, member in exact.items():
        # Of members that differ only in case, a cell must name one exactly.
        any_case[spelling.casefold()] = error if spelling.casefold() in any_case else member

    def parse(cells: list[str]) -> list[Any]:
        return [exact[cell] if cell in exact else any_case.get(cell.casefold(), error) for cell in cells]

    return CellParser(_DTYPES[type(members[0])], parse)


def members_of(rule: BaseRule, field: FieldSpec, files: Files) -> list[Any]:
    """Return the values to choose from. A column holds one type, so a mixed enum gives only its texts, or numbers."""
    if isinstance(rule, EnumOptions) and rule.vocabulary:
        return _read_vocabulary(rule.vocabulary, rule.vocabulary_column, files)
    members = field.spec.get("enum", [])
    texts = [member for member in members if type(member) is str]
    numbers = [member for member in members if type(member) in (int, float)]
    if any(type(member) is float or abs(member) >= 2**63 for member in numbers):
        numbers = [float(member) for member in numbers]
    return texts or numbers or [member for member in members if type(member) is bool]


def _read_vocabulary(path: str, column: str | None, files: Files) -> list[str]:
    location = PurePosixPath(path)
    if location.is_absolute() or ".." in location.parts or "\\" in path or ":" in path:
        raise InputError(f"The vocabulary {path} is outside the workspace.", "give a path relative to its root")
    text = read_text(files, path)
    if text is None:
        raise InputError(f"The vocabulary {path} does not exist.", "add it to the workspace, or correct the path")
    members = text.splitlines()
    if location.suffix.lower() == ".json":
        members = load_json(text, path)
        if not isinstance(members, list) or not all(isinstance(member, str) for member in members):
            raise InputError(f"The vocabulary {path} is not a list of strings.", f"correct {path}")
    elif location.suffix.lower() in (".csv", ".tsv"):
        members = _read_csv_column(text, path, column)
    return list(dict.fromkeys(name for member in members if (name := member.strip(BLANKS))))


def _read_csv_column(text: str, path: str, column: str | None) -> list[str]:
    dialect = "excel-tab" if path.lower().endswith(".tsv") else "excel"
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), dialect, strict=True))
    except csv.Error as error:
        raise InputError(f"The vocabulary {path} is not valid CSV: {error}.", f"correct {path}") from None
    headers = rows[0] if rows else []
    if column not in headers and (column or len(headers) != 1):
        raise InputError(
            f"The vocabulary {path} has the columns {', '.join(headers)}.", "name one of them in vocabulary_column"
        )
    position = headers.index(column) if column else 0
    return [row[position] for row in rows[1:] if len(row) > position]


def fit(column: ColumnSample[EnumOptions]) -> Suggestion:
    spellings = member_spellings(column.counts, column.rule, column.field, column.files, abbreviations=False)
    return Suggestion({"lookup": column.rule.lookup | spellings} if spellings else {})


def member_spellings(
    cells: Iterable[str], rule: BaseRule, field: FieldSpec, files: Files, *, abbreviations: bool
) -> dict[str, str]:
    """Return a lookup for the cells that differ from exactly one member only in spacing, accents or punctuation."""
    members = members_of(rule, field.items if rule.normalizer == "list" else field, files)
    keyed = [(_match_key(member), member) for member in members if isinstance(member, str)]
    if not keyed:
        return {}
    known = {member.casefold() for _, member in keyed}
    keys = {key for key, _ in keyed}
    lookup = {}
    for cell in cells:
        key = _match_key(cell)
        if cell.casefold() in known or cell in rule.lookup or not (abbreviations or key in keys):
            continue
        matches = [member for member_key, member in keyed if member_key == key]
        if not matches and cell.lower() not in USUAL_NULLS:
            matches = [member for member_key, member in keyed if _abbreviates(key, member_key, member)]
        if len(matches) == 1:
            lookup[cell] = matches[0]
    return dict(sorted(lookup.items())[:_MAX_SPELLINGS])


def _match_key(text: str) -> str:
    """Return the letters and digits, and the signs that tell A- from A, C# from C and 1.5 from 15."""
    if text.isalpha():
        return fold(text) or text.lower()
    signs = re.findall(r"[+#<>=%]|-$|^-|(?<=\d)[-.,/](?=\d)", text)
    return (fold(text.replace("_", " ")).replace(" ", "") or text.lower()) + "".join(signs)


def _abbreviates(key: str, member_key: str, member: str) -> bool:
    """Return whether a cell is the start of a member, its initials, or the member in the plural."""
    if not key.isalpha():
        return False
    initials = "".join(word[0] for word in fold(member.replace("_", " ")).split())
    return member_key.startswith(key) or (len(initials) > 1 and key == initials) or key == f"{member_key}s"


ENUM = Normalizer(
    description="A member of the schema's `enum` or of a vocabulary, in any case",
    options=EnumOptions,
    build=build,
    fit=fit,
    check=check,
    files=lambda rule: [rule.vocabulary] if rule.vocabulary else [],
)
