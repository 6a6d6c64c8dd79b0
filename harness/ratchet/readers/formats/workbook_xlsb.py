"""Reads the number formats of an xlsb sheet, which is the parts of an xlsx file as binary records."""

import struct
import zipfile
from collections.abc import Iterator

from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import BUILT_IN_FORMATS, formats_that_matter
from ratchet.readers.formats.workbook_xlsx import linked_member

BOOK = "xl/workbook.bin"
STYLES = "xl/styles.bin"
ROW, FORMAT, STYLE, PROPERTIES, SHEET, CELL_STYLES = 0, 44, 47, 153, 156, 617
NUMBERS = (2, 5, 9)
"""These are kinds of record, as [MS-XLSB] numbers them."""


def read_xlsb_markup(archive: zipfile.ZipFile, sheet: str, merged: dict[Place, Place]) -> Markup:
    markup = Markup(merged=merged)
    if STYLES not in archive.namelist() or not (formats := formats_that_matter(_codes_by_style(archive))):
        return markup
    row = 0
    for kind, record in _records(archive.read(_member_of(archive, sheet))):
        if kind == ROW:
            row = int.from_bytes(record[:4], "little") + 1
        elif kind in NUMBERS and (style := int.from_bytes(record[4:7], "little")) in formats:
            markup.formats[Place(row, int.from_bytes(record[:4], "little"))] = formats[style]
    return markup


def counts_from_1904(archive: zipfile.ZipFile) -> bool:
    flags = next((record[:1] for kind, record in _records(archive.read(BOOK)) if kind == PROPERTIES), b"")
    return bool(int.from_bytes(flags) & 1)


def _codes_by_style(archive: zipfile.ZipFile) -> dict[int, str]:
    spelled = dict(BUILT_IN_FORMATS)
    codes: list[str] = []
    for kind, record in _records(archive.read(STYLES)):
        if kind == FORMAT:
            spelled[str(int.from_bytes(record[:2], "little"))] = _text(record, 2)
        elif kind == CELL_STYLES:
            codes.clear()  # Those so far were named styles, to which no cell refers.
        elif kind == STYLE:
            codes.append(spelled.get(str(int.from_bytes(record[2:4], "little")), ""))
    return dict(enumerate(codes))


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    links = {}
    for kind, record in _records(archive.read(BOOK)):
        if kind == SHEET:
            link = _text(record, 8)
            links[_text(record, 12 + 2 * len(link))] = link
    return linked_member(archive, BOOK, links[sheet])


def _text(record: bytes, start: int) -> str:
    (length,) = struct.unpack_from("<I", record, start)
    return record[start + 4 : start + 4 + 2 * length].decode("utf-16-le", "replace")


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(data):
        kind, offset = _varint(data, offset)
        size, offset = _varint(data, offset)
        yield kind, data[offset : offset + size]
        offset += size


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return a number of up to four bytes, and the offset after it."""
    number = length = 0
    for length, byte in enumerate(data[start : start + 4], 1):
        number += (byte & 127) << 7 * (length - 1)
        if byte < 128:
            break
    return number, start + length
