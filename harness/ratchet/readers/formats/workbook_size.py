"""Measures a zipped workbook before it is loaded, which takes memory for every cell up to its last row and column."""

import io
import re
import zipfile

from ratchet.readers import limits
from ratchet.workspace.errors import InputError

BLOCK_BYTES = 1 << 20
TAIL_BYTES = 1 << 15
FREE_ROWS = 100_000
MIN_ROW_BYTES = 20
"""A sheet may have FREE_ROWS, and one more for every so many bytes that it holds."""
SHEET_MEMBER = re.compile(r"worksheets/[^/]+\.xml$")
HAS_VALUE = rb'"[^>/]*>\s*<(?!/)'
"""A cell that has only a format takes no memory."""
CELL = re.compile(rb'r="([A-Z]{1,3})(\d{1,9})' + HAS_VALUE)
FAR_COLUMN = re.compile(rb'r="([A-Z]{2,3})\d+' + HAS_VALUE)


def check_unpacked_size(name: str, data: bytes) -> None:
    """Raise InputError if a workbook unpacks to too much."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        limits.check_loaded(name, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))


def check_sheet_sizes(name: str, data: bytes) -> None:
    """Raise InputError if a stray cell makes a sheet vast and nearly empty."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        for member in archive.infolist():
            if SHEET_MEMBER.search(member.filename):
                _check_sheet(name, archive, member)


def _check_sheet(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    columns = {b"A"}
    rows = 0
    with archive.open(member) as sheet:
        while block := sheet.read(BLOCK_BYTES):
            columns.update(FAR_COLUMN.findall(block))
            # Rows are in order, so the end of a block shows how far they go.
            for column, row in CELL.findall(block[-TAIL_BYTES:]):
                columns.add(column)
                rows = max(rows, int(row))
    last_column = max(columns, key=column_number)
    is_too_long = rows > FREE_ROWS + member.file_size / MIN_ROW_BYTES
    if is_too_long or limits.is_too_sparse(rows * column_number(last_column), member.file_size):
        raise InputError(
            f"{name} has a sheet that is nearly empty, yet reaches to column {last_column.decode()} and row {rows:,}.",
            "delete the stray cells far from its table, and save it again",
        )


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number
