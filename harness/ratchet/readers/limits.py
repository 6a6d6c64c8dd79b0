"""Bounds far above what partners send, so that a broken file is refused before it exhausts the machine."""

from ratchet.workspace.errors import InputError

CELL_CHARACTERS = 10_000_000
LINE_BYTES = 64_000_000
COLUMNS = 20_000
NESTING = 64
WHOLE_BYTES = 1_000_000_000
"""Of a format that is loaded whole, once decompressed."""


def exceeded(name: str, what: str) -> InputError:
    return InputError(f"{name} {what}, which is the limit.", "ask the partner for a plainer or smaller export")


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise exceeded(name, f"has more than {COLUMNS:,} columns")


def check_nesting(name: str, depth: int) -> None:
    if depth > NESTING:
        raise exceeded(name, f"is nested more than {NESTING} levels deep")


def check_cell(name: str, characters: int) -> None:
    if characters > CELL_CHARACTERS:
        raise exceeded(name, f"has a cell of more than {CELL_CHARACTERS:,} characters")


def check_whole(name: str, size: int) -> None:
    if size > WHOLE_BYTES:
        raise InputError(
            f"{name} unpacks to more than {WHOLE_BYTES:,} bytes, the limit for a format that is loaded whole.",
            "ask the partner for CSV, JSON Lines or Parquet, which have no such limit",
        )
