"""From the JSON that a workspace's function returned to a value of the field's type."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints
from ratchet.adapters.values.cells import BLANKS, CellError
from ratchet.adapters.values.decimals import decimal_type, exact_decimal
from ratchet.sandbox.calling import DECIMAL_KEY
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import has_half_character

MAX_EXPONENT = 400  # No field holds more, and writing out the digits of 1E+999999999 would never end.
_NUMERIC_TEXT = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")

# Makes a value of the field's type out of the JSON that the function returned, or raises CellError.
FromJson = Callable[[Any], Any]


def field_type(field: FieldSpec) -> tuple[pl.DataType, FromJson]:
    """Return the type of the field's values, and what makes one of them."""
    if field.kind == "list":
        return _list_type(field.items)
    if field.kind == "decimal":
        dtype = decimal_type(field)
        return dtype, lambda value: exact_decimal(_decimal(value), dtype)
    if field.kind in _TYPES:
        return _TYPES[field.kind]
    for name in ("integer" if field.kind == "year" else "string", *field.types):
        if name in _TYPES and name in field.types:
            return _TYPES[name]
    raise InputError(f"No normalizer can fill {field.name}.", "leave the field out")


def _list_type(items: FieldSpec) -> tuple[pl.DataType, FromJson]:
    dtype, item_from_json = field_type(items)
    constraints = Constraints(items.spec, dtype, "python")

    def from_json(value: Any) -> list[Any]:
        if type(value) is not list:
            raise _wrong_type("a list")
        values = [item_from_json(item) for item in value]
        for item in values:
            if why := constraints.violation(item):
                raise CellError(f"has an item that {why}")
        return values

    return pl.List(dtype), from_json


def _decimal_or_same(value: Any) -> Any:
    """Return the Decimal that the sandbox sent as its digits, and any other value as it is."""
    if type(value) is dict and type(digits := value.get(DECIMAL_KEY)) is str:
        with suppress(InvalidOperation):
            if (number := Decimal(digits)).is_finite() and abs(number.adjusted()) <= MAX_EXPONENT:
                return number
    return value


def _as_json_number(value: Any) -> Any:
    value = _decimal_or_same(value)
    if type(value) is not Decimal:
        return value
    return int(value) if value == value.to_integral_value() else float(value)


def _text(value: Any) -> str:
    if type(value) is dict and type(number := _decimal_or_same(value)) is Decimal:
        return format(number, "f")
    if type(value) is not str or has_half_character(value):
        raise _wrong_type("text")
    return value


def _integer(value: Any) -> int:
    if type(value) is dict:
        value = _as_json_number(value)
    whole = type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53)
    if not whole or abs(value) >= 2**63:
        raise _wrong_type("a whole number of 64 bits")
    return int(value)


def _number(value: Any) -> float:
    if type(value) is dict:
        value = _as_json_number(value)
    with suppress(OverflowError):
        if type(value) in (int, float) and math.isfinite(value):
            return float(value)
    raise _wrong_type("a finite number")


def _decimal(value: Any) -> Decimal:
    """A float is taken at its shortest digits, so 0.1 is a tenth."""
    value = _decimal_or_same(value)
    if type(value) in (Decimal, int):
        return Decimal(value)
    if type(value) in (float, str) and _NUMERIC_TEXT.fullmatch(text := str(value).strip(BLANKS)):
        return Decimal(text)
    raise _wrong_type("a finite number")


def _boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise _wrong_type("True or False")
    return value


def _date(value: Any) -> date:
    with suppress(TypeError, ValueError):
        if (day := date.fromisoformat(value)).isoformat() == value:
            return day
    raise _wrong_type("a date")


def _datetime(value: Any) -> datetime:
    with suppress(TypeError, ValueError, OverflowError):
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise _wrong_type("a date and time")


def _wrong_type(wanted: str) -> CellError:
    return CellError(f"makes the function return something that is not {wanted}")


_TYPES: dict[str, tuple[pl.DataType, FromJson]] = {
    "string": (pl.String(), _text),
    "integer": (pl.Int64(), _integer),
    "number": (pl.Float64(), _number),
    "boolean": (pl.Boolean(), _boolean),
    "date": (pl.Date(), _date),
    "datetime": (pl.Datetime("us", "UTC"), _datetime),
}
