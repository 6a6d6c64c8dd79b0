"""Parses JSON for both of the formats that hold it."""

import json
from typing import Any

from ratchet.readers import limits
from ratchet.readers.typed_numbers import TypedNumber
from ratchet.workspace.errors import InputError

DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=TypedNumber, parse_float=TypedNumber, parse_constant=TypedNumber, strict=False
)
CHECKER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len, strict=False)
"""This keeps no value, so it finds a fault in a large document quickly."""


def parse_json(name: str, document: str, first_line: int = 1, decoder: json.JSONDecoder = DECODER) -> Any:
    """Parse JSON without losing anything: an object becomes `Pairs`, and a number a `TypedNumber`."""
    try:
        return decoder.decode(document)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(
            f"Line {line} of {name} is not valid JSON: {error.msg}, column {error.colno}{_hint(error)}.",
            "correct that line, or ask the partner to send the file again",
        ) from None
    except RecursionError:
        raise limits.nesting_error(name) from None


def _hint(error: json.JSONDecodeError) -> str:
    character = error.doc[error.pos : error.pos + 1]
    if character in ("]", "}") and error.doc[: error.pos].rstrip().endswith(","):
        return " (JSON allows no trailing comma)"
    if character in ("/", "`"):
        return " (JSON allows no comment or code fence)"
    return ""
