"""Reads the markup of an xlsx sheet. Patterns search its XML, since parsing all of it would triple the time."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import NumberFormat, formats_that_matter
from ratchet.readers.formats.workbook_size import column_number

BOOK = "xl/workbook.xml"
LINKS = "xl/_rels/workbook.xml.rels"
STYLES = "xl/styles.xml"
PREFIX = re.compile(rb"<(\w+:|)worksheet\b")
REFERENCE = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"')
MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):([A-Z]{1,3})(\d{1,9})"')
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
"""A workbook does not spell out its built-in formats. The others do not change what a number means."""


def read_xlsx_markup(archive: zipfile.ZipFile, sheet: str) -> Markup:
    try:
        book = _parse(archive, BOOK)
        content = archive.read(_member_of(archive, book, sheet))
        formats = _formats_by_style(archive)
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return Markup()
    if (root := PREFIX.search(content)) and root[1]:
        content = content.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</")
    awaits_results = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr"))
    merges = MERGE.findall(content, max(0, content.rfind(b"</sheetData>")))
    return Markup(
        uncomputed=list(_uncomputed(content, awaits_results=awaits_results)),
        merged={_place(*corners[:2]): _place(*corners[2:]) for corners in merges},
        formats=dict(_formatted(content, formats)),
    )


def _parse(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(member))


def _member_of(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    targets = {link.get("Id"): link.attrib["Target"] for link in _parse(archive, LINKS)}
    entry = {item.get("name"): item for item in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    target = targets[{key.rpartition("}")[2]: value for key, value in entry.items()}["id"]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _formats_by_style(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    if STYLES not in archive.namelist():
        return {}
    styles = _parse(archive, STYLES)
    spelled = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    codes = [spelled.get(number) or BUILT_IN_FORMATS.get(number, "") for number in numbers]
    return formats_that_matter({b"%d" % style: code for style, code in enumerate(codes)})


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


def _formatted(content: bytes, formats: dict[bytes, NumberFormat]) -> Iterator[tuple[Place, NumberFormat]]:
    if formats:
        for match in re.finditer(rb' s="(%b)"[^>/]*>\s*<[vf]' % b"|".join(formats), content):
            if reference := REFERENCE.search(_cell_tag(content, match.end())):
                yield _place(*reference.groups()), formats[match[1]]


def _cell_tag(content: bytes, offset: int) -> bytes:
    """Return the opening tag of the cell that an offset is in."""
    return content[content.rfind(b"<", 0, content.rfind(b">", 0, offset)) : offset]


def _place(column: bytes, row: bytes) -> Place:
    return Place(int(row), column_number(column) - 1)
