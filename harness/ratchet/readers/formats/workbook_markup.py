"""Finds what the markup of an xlsx sheet says of its cells, and their values do not show."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from ratchet.readers.formats.workbook_size import column_number

BOOK = "xl/workbook.xml"
LINKS = "xl/_rels/workbook.xml.rels"
STYLES = "xl/styles.xml"
PREFIX = re.compile(rb"<(\w+:|)worksheet\b")
REFERENCE = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"')
MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})"')
ZEROS = re.compile(r"(0{2,30})(;@)?")


class Place(NamedTuple):
    """A cell's row as the spreadsheet numbers it, and its column counted from 0."""

    row: int
    column: int


class Markup(NamedTuple):
    uncomputed: list[Place]
    """The formulas that were saved without a result."""
    merged: dict[Place, int]
    """The last row of each cell that is merged with those below it."""
    padded: dict[Place, int]
    """For each cell with a format such as 00000, the digits that it shows."""


def read_markup(data: bytes, sheet: str) -> Markup:
    """Return the markup of a sheet. There is none for a workbook that is not xlsx."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        book = _parse(archive, BOOK)
        content = archive.read(_member_of(archive, book, sheet))
        digits = _digits_by_style(archive)
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return Markup([], {}, {})
    if (root := PREFIX.search(content)) and root[1]:
        content = content.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</")
    awaits_results = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr"))
    merges = MERGE.findall(content, max(0, content.rfind(b"</sheetData>")))
    return Markup(
        uncomputed=list(_uncomputed(content, awaits_results=awaits_results)),
        merged={_place(column, top): int(bottom) for column, top, bottom in merges if top != bottom},
        padded=dict(_padded(content, digits)),
    )


def _parse(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(member))


def _member_of(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    targets = {link.get("Id"): link.attrib["Target"] for link in _parse(archive, LINKS)}
    entry = {item.get("name"): item for item in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    target = targets[{key.rpartition("}")[2]: value for key, value in entry.items()}["id"]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _digits_by_style(archive: zipfile.ZipFile) -> dict[bytes, int]:
    if STYLES not in archive.namelist():
        return {}
    styles = _parse(archive, STYLES)
    digits = {
        item.get("numFmtId"): len(zeros[1])
        for item in styles.iterfind("{*}numFmts/{*}numFmt")
        if (zeros := ZEROS.fullmatch(item.get("formatCode", "")))
    }
    formats = [style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {b"%d" % index: digits[number] for index, number in enumerate(formats) if number in digits}


def _uncomputed(content: bytes, *, awaits_results: bool) -> Iterator[Place]:
    formula = rb"<f(?: [^>]*/>|(?: [^>]*)?>[^<]*</f>)\s*"
    # Some programs store 0 for every result, and ask whoever opens the workbook to compute them.
    is_all_zero = awaits_results and not re.search(formula + rb"<v>(?!0?<)", content)
    no_result = rb"(?:<v ?/>|<v></v>|<v>0</v>)?" if is_all_zero else rb"(?:<v ?/>|<v></v>)?"
    for match in re.finditer(formula + no_result + rb"\s*</c>", content):
        tag = _cell_tag(content, match.start())
        is_empty_text = b't="str"' in tag and b"<v" in match[0]
        if not is_empty_text and (reference := REFERENCE.search(tag)):
            yield _place(*reference.groups())


def _padded(content: bytes, digits: dict[bytes, int]) -> Iterator[tuple[Place, int]]:
    if digits:
        for match in re.finditer(rb' s="(%b)"[^>/]*>\s*<[vf]' % b"|".join(digits), content):
            if reference := REFERENCE.search(_cell_tag(content, match.end())):
                yield _place(*reference.groups()), digits[match[1]]


def _cell_tag(content: bytes, offset: int) -> bytes:
    """Return the opening tag of the cell that an offset is in."""
    return content[content.rfind(b"<", 0, content.rfind(b">", 0, offset)) : offset]


def _place(column: bytes, row: bytes) -> Place:
    return Place(int(row), column_number(column) - 1)
