"""Compares a value that Ratchet writes with one that a person or an agent has typed."""

from decimal import Decimal, InvalidOperation


def same_decimal(typed: object, written: object) -> bool:
    """Tell whether both are the same number, or both null. `12.5`, `"12.5"` and `"12.50"` are the same."""
    try:
        return typed == written or Decimal(str(typed)) == Decimal(str(written))
    except InvalidOperation:
        return False
