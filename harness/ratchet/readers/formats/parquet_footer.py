"""Reads from a Parquet file's footer how each column is stored, which polars does not tell.

The footer is in Thrift's compact encoding. Only its start is decoded, which is the schema.
"""

import io
from typing import IO, Any, Literal

from ratchet.readers.formats.signatures import PARQUET_SIGNATURE

Storage = Literal["int96", "uuid", "other"]

TAIL_BYTES = 8
TRUE, FALSE, BYTE, BINARY, LIST, STRUCT = 1, 2, 3, 8, 9, 12
INTEGERS = (4, 5, 6)
"""These are Thrift's codes for types. The next are Parquet's numbers for fields and for physical types."""
SCHEMA, PHYSICAL_TYPE, CHILDREN, LOGICAL_TYPE, UUID, INT96 = 2, 1, 5, 10, 14, 3


def read_storage(file: IO[bytes]) -> list[Storage]:
    """Return the storage of each column that has no fields of its own, depth first. Raise ValueError for damage."""
    end = file.seek(0, io.SEEK_END) - TAIL_BYTES
    file.seek(max(end, 0))
    length = int.from_bytes(file.read(4), "little")
    if file.read() != PARQUET_SIGNATURE or length > end:
        raise ValueError("its footer is missing")
    file.seek(end - length)
    try:
        elements = _read_struct(file, last_field=SCHEMA)[SCHEMA]
        return [_storage(element) for element in elements[1:] if not element.get(CHILDREN)]
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ValueError("its footer cannot be decoded") from None


def _storage(element: dict[int, Any]) -> Storage:
    if element.get(PHYSICAL_TYPE) == INT96:
        return "int96"
    return "uuid" if UUID in element.get(LOGICAL_TYPE, {}) else "other"


def _read_struct(file: IO[bytes], last_field: int | None = None) -> dict[int, Any]:
    fields = {}
    number = 0
    while number != last_field and (head := file.read(1)[0]):
        step, kind = divmod(head, 16)
        number = number + step if step else _read_varint(file) // 2
        fields[number] = kind == TRUE if kind in (TRUE, FALSE) else _read_value(file, kind)
    return fields


def _read_value(file: IO[bytes], kind: int) -> Any:
    if kind in INTEGERS:
        return _read_varint(file) // 2  # The lowest bit is the sign, and none that is needed here is negative.
    if kind == BYTE:
        return file.read(1)[0]
    if kind == BINARY:
        return file.seek(_read_varint(file), io.SEEK_CUR)
    if kind == STRUCT:
        return _read_struct(file)
    if kind == LIST:
        size, inner = divmod(file.read(1)[0], 16)
        return [_read_value(file, inner) for _ in range(size if size < 15 else _read_varint(file))]
    raise LookupError(kind)


def _read_varint(file: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 64, 7):
        has_more, bits = divmod(file.read(1)[0], 128)
        number += bits << shift
        if not has_more:
            break
    return number
