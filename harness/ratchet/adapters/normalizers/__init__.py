"""The ways to read a cell. Each module holds a normalizer with its options, its fitting and its description."""

from pkgutil import resolve_name
from typing import Any

from ratchet.adapters.rules.normalizer import Normalizer

# Each normalizer's name, and where it is defined. The reference, and the options in an adapter, follow this order.
_TABLE = {
    "text": "text:TEXT",
    "integer": "number:INTEGER",
    "number": "number:NUMBER",
    "decimal": "number:DECIMAL",
    "boolean": "boolean:BOOLEAN",
    "date": "date:DATE",
    "datetime": "date:DATETIME",
    "time": "time:TIME",
    "year": "year:YEAR",
    "country": "country:COUNTRY",
    "language": "language:LANGUAGE",
    "enum": "enum:ENUM",
    "url": "url:URL",
    "email": "email:EMAIL",
    "list": "list:LIST",
    "python": "python:PYTHON",
}
NORMALIZERS: dict[str, Normalizer[Any]] = {name: resolve_name(f"{__name__}.{place}") for name, place in _TABLE.items()}
