"""Reads what a person has typed as a field's values, and tells when two values are the same."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import polars as pl

from ratchet.adapters.records.column_types import unfilled_type
from ratchet.adapters.records.columns import items_of, lists_of, where
from ratchet.adapters.records.json_text import as_text
from ratchet.adapters.rules.converter import FAILED, Converter
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints, to_json
from ratchet.adapters.values.cells import BLANKS
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory, has_half_character

ITEM_SEPARATOR = "\x1f"
_NUMBERS = ("integer", "year", "number", "decimal")
_FLOAT_DIGITS = 14  # Two programs that do the same sum in floats may differ in the digits beyond these.
_NUMBER = r"^-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$"
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"
_WHOLE_SECOND = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$"
_PLAIN_FORMS = {
    **dict.fromkeys(_NUMBERS, _NUMBER),
    "boolean": "^(?:true|false)$",
    "date": r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
    "datetime": r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[-+][0-9:]+)$",
}
"""How `run` writes each kind of value. A column that is all in this form needs no fitting, and has one reading."""
_NO_FILES = InMemory({})
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
_HOW_TO_WRITE = {"date": "write dates as 2024-01-31", "datetime": "write times as 2024-01-31T09:30:00Z"}


class InvalidValueError(InputError):
    """A text is not a value of its field."""

    def __init__(self, cause: str, next_step: str = "", position: int = 0) -> None:
        super().__init__(cause, next_step)
        self.position = position


def typed_value(text: str, spec: FieldSpec) -> Any:
    """Return a person's text as the field's value in JSON, or None for a blank. Raise `InputError` if it is neither."""
    return typed_values([text], spec)[0]


def typed_values(given: list[Any], spec: FieldSpec) -> list[Any]:
    """Do the same for a column, whose cells settle each other's format. Each is a text, a list of them, or None."""
    _require_whole_characters(given)
    if spec.kind == "list":
        return _typed_lists(given, spec)
    kinds = set(map(type, given))
    if kinds & {list, dict}:
        position = next(position for position, value in enumerate(given) if isinstance(value, list | dict))
        raise InvalidValueError(f"{spec.name} takes one plain value.", "give it one", position)
    if bool in kinds:
        given = [json.dumps(value) if isinstance(value, bool) else value for value in given]
    texts = pl.Series(given, dtype=pl.String).str.strip_chars(BLANKS).replace("", None)
    if spec.kind in _PLAIN_FORMS:
        return _converted(texts, spec)
    # Text that the schema allows is meant as it stands, whatever a normalizer would make of it.
    constraints = Constraints(spec.spec, pl.String(), "text")
    values = texts.to_list()
    if not constraints.is_empty:
        invalid = [text for text in texts.drop_nulls().unique() if constraints.violation(text)]
        if invalid:
            converted = _converted(texts.set(~texts.is_in(invalid).fill_null(False), None), spec)
            is_invalid = set(invalid).__contains__
            values = [new if is_invalid(old) else old for old, new in zip(values, converted, strict=True)]
    return values


def _require_whole_characters(given: list[Any]) -> None:
    for position, text in enumerate(given):
        if isinstance(text, str) and has_half_character(text):
            raise InvalidValueError(f"{text[:80]!a} has half of a character.", "correct it", position)


def _typed_lists(given: list[Any], spec: FieldSpec) -> list[Any]:
    """A list is given as one, as the JSON of one, or as items with a separator."""
    lists = [json_in(value) if isinstance(value, str) else value for value in given]
    if {} in lists:
        raise InvalidValueError(f"{spec.name} takes a list of plain values.", "give it one", lists.index({}))
    owners = [position for position, value in enumerate(lists) if isinstance(value, list) for _ in value]
    try:
        items = iter(typed_values([item for value in lists if isinstance(value, list) for item in value], spec.items))
    except InvalidValueError as error:
        raise InvalidValueError(error.cause, error.next_step, owners[error.position]) from None
    texts = pl.Series([None if value is None or isinstance(value, list) else str(value) for value in lists])
    separated = _converted(texts, spec) if texts.count() else [None] * len(lists)
    for position, value in enumerate(lists):
        if isinstance(value, list):
            typed = [next(items) for _ in value]
            separated[position] = [item for item in typed if item is not None]
    return separated


def json_in(cell: str) -> Any:
    """Return the list or the object that a cell holds as JSON, with its numbers as text, or else the cell."""
    if cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(cell)
    return cell


def _converted(texts: pl.Series, spec: FieldSpec) -> list[Any]:
    converter = Converter(_rule_for(texts, spec), spec, _NO_FILES)
    converted = converter.convert(texts)
    failed = (converted["state"] == FAILED).arg_true()
    if len(failed):
        text = texts[failed[0]]
        others = f", and {len(failed) - 1:,} more of its values are not valid" if len(failed) > 1 else ""
        cause = f"{text[:80]!r} is not a value of {spec.name}: it {converter.explain(text)}{others}."
        members = spec.spec.get("enum", [])
        advice = f"use one of {', '.join(map(str, members))}" if 0 < len(members) <= 12 else "correct it"
        if spec.kind in _NUMBERS and not members:
            advice = "correct it, and write numbers with no mark between thousands"
        raise InvalidValueError(cause, _HOW_TO_WRITE.get(spec.kind, advice), failed[0])
    values = as_text(converted["value"])
    if values.dtype in (pl.Date, pl.List(pl.Date)):
        values = values.cast(pl.String if values.dtype == pl.Date else pl.List(pl.String))
    return values.to_list()


def _rule_for(texts: pl.Series, spec: FieldSpec) -> Rule:
    if spec.kind in _PLAIN_FORMS and texts.str.contains(_PLAIN_FORMS[spec.kind]).all():
        return Rule(column=spec.name, normalizer="integer" if spec.kind == "year" else spec.kind)
    fitted = fit(spec.name, texts, spec, _NO_FILES)
    if fitted is None:
        raise InputError(f"No example can give {spec.name} a value.", "leave it out")
    if fitted.problem:
        # The problem's own next step is an option for the partner's file.
        is_number = unfilled_type(spec).is_numeric()
        advice = "write numbers as 1234.5" if is_number else "write the values as ratchet run does"
        raise InputError(fitted.problem.cause, _HOW_TO_WRITE.get(spec.kind, advice))
    return fitted.rule


def comparable(value: Any, spec: FieldSpec) -> str | None:
    """Return a text that is equal exactly where two values of the field are the same, or None for no value.

    The value is an example's or a converter's. An empty list and an empty text are no value.
    """
    if isinstance(value, list | pl.Series):
        item = spec.items if spec.kind == "list" else spec
        texts = [comparable(one, item) or "" for one in value]
        return "[" + ITEM_SEPARATOR.join(texts) + "]" if texts else None
    if value is None or isinstance(value, bool):
        return None if value is None else json.dumps(value)
    if isinstance(value, float) and not value.is_integer():
        value = Decimal(f"{value:.{_FLOAT_DIGITS}g}")
    if isinstance(value, str):
        value = _parsed(value.strip(BLANKS), spec.kind)
    if isinstance(value, date):
        return str(to_json(value))
    if isinstance(value, str):
        return value or None
    digits = f"{Decimal(str(value)):f}" if value else "0"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _parsed(text: str, kind: str) -> str | Decimal | datetime:
    with suppress(InvalidOperation, ValueError, OverflowError):
        if kind in _NUMBERS and abs(Decimal(text).adjusted()) < 400:
            return Decimal(text)
        if kind == "datetime":
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return text


def comparable_column(values: pl.Series, spec: FieldSpec) -> pl.Series:
    """Return what `comparable` gives for each of a converter's values."""
    name = values.name
    values = values.alias("")
    dtype = values.dtype
    if isinstance(dtype, pl.List):
        items, positions = items_of(values)
        items = comparable_column(items, spec.items if spec.kind == "list" else spec).fill_null("")
        texts = "[" + lists_of(items, positions, len(values)).list.join(ITEM_SEPARATOR) + "]"
    elif dtype.is_integer() or dtype in (pl.Boolean, pl.Date, pl.Null):
        texts = values.cast(pl.String)
    elif dtype.is_decimal():
        texts = _without_trailing_zeros(values.cast(pl.String))
    elif dtype == pl.String and spec.kind not in (*_NUMBERS, "datetime"):
        texts = values.str.strip_chars(BLANKS).replace("", None)
    else:
        texts = _where_plain(values, spec)
        distinct = values.filter(texts.is_null()).drop_nulls().unique()
        if len(distinct):
            known = pl.Series([comparable(value, spec) for value in distinct.to_list()], dtype=pl.String)
            texts = texts.fill_null(values.replace_strict(distinct, known, default=None, return_dtype=pl.String))
    return texts.alias(name)


def _where_plain(values: pl.Series, spec: FieldSpec) -> pl.Series:
    """Return the texts of the numbers and times that need no parsing or rounding, and null for the others."""
    if values.dtype == pl.Datetime or spec.kind == "datetime":
        texts = as_text(values).cast(pl.String)
        return where(texts.str.contains(_WHOLE_SECOND).fill_null(False), texts)
    texts = values.cast(pl.String)
    is_plain = texts.str.contains(_PLAIN_NUMBER) & (texts.str.len_bytes() <= _FLOAT_DIGITS)
    return where(is_plain.fill_null(False), _without_trailing_zeros(texts).replace("-0", "0"))


def _without_trailing_zeros(texts: pl.Series) -> pl.Series:
    trimmed = texts.str.strip_chars_end("0").str.strip_suffix(".")
    return trimmed.zip_with(texts.str.contains(".", literal=True).fill_null(False), texts)
