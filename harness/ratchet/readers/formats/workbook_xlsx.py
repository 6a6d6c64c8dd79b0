"""Reads the markup of an xlsx sheet. Patterns search its XML, since parsing all of it would triple the time."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import BUILT_IN_FORMATS, NumberFormat, formats_that_matter
from ratchet.readers.formats.workbook_size import column_number

BOOK = "xl/workbook.xml"
STYLES = "xl/styles.xml"
FORMULA = rb"<f(?: [^>]*/>|(?: [^>]*)?>[^<]*</f>)\s*"
MIN_DUMMIES = 2
PREFIX = re.compile(rb"<(\w+:|)worksheet\b")
REFERENCE = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"')
MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,9}):([A-Z]{1,3})(\d{1,9})"')


def read_xlsx_markup(archive: zipfile.ZipFile, sheet: str, *, by_column: bool) -> Markup:
    """Return the markup of a sheet. `by_column` takes a column of zeros for dummies although others have results."""
    book = _parse(archive, BOOK)
    content = archive.read(_member_of(archive, book, sheet))
    if (root := PREFIX.search(content)) and root[1]:
        content = content.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</")
    awaits_results = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr"))
    merges = MERGE.findall(content, max(0, content.rfind(b"</sheetData>")))
    return Markup(
        uncomputed=sorted([*_without_result(content), *_with_dummies(content, awaits_results, by_column)]),
        merged={_place(*corners[:2]): _place(*corners[2:]) for corners in merges},
        formats=dict(_formatted(content, _formats_by_style(archive))),
    )


def _parse(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(member))


def _member_of(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    entry = {item.get("name"): item for item in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    return linked_member(archive, BOOK, {key.rpartition("}")[2]: value for key, value in entry.items()}["id"])


def linked_member(archive: zipfile.ZipFile, book: str, link: str) -> str:
    """Return the member of the archive to which a workbook links under this id."""
    links = _parse(archive, f"{book.replace('/', '/_rels/')}.rels")
    target = {item.get("Id"): item.attrib["Target"] for item in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _formats_by_style(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    if STYLES not in archive.namelist():
        return {}
    styles = _parse(archive, STYLES)
    spelled = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    codes = [spelled.get(number) or BUILT_IN_FORMATS.get(number, "") for number in numbers]
    return formats_that_matter({b"%d" % style: code for style, code in enumerate(codes)})


def _without_result(content: bytes) -> Iterator[Place]:
    for match in re.finditer(FORMULA + rb"(?:<v ?/>|<v></v>)?\s*</c>", content):
        tag = _cell_tag(content, match.start())
        is_empty_text = b't="str"' in tag and b"<v" in match[0]
        if not is_empty_text and (reference := REFERENCE.search(tag)):
            yield _place(*reference.groups())


def _with_dummies(content: bytes, awaits_results: bool, by_column: bool) -> list[Place]:
    """Some programs store 0 for every result, and ask whoever opens the workbook to compute them."""
    if not awaits_results:
        return []
    zeros = defaultdict(list)
    computed = set()
    for match in re.finditer(FORMULA + rb"<v>([^<]+)", content):
        if reference := REFERENCE.search(_cell_tag(content, match.start())):
            if match[1] in (b"0", b"0.0"):
                zeros[reference[1]].append(_place(*reference.groups()))
            else:
                computed.add(reference[1])
    if computed:
        suspects = [places for column, places in zeros.items() if by_column and column not in computed]
        return [place for places in suspects if len(places) >= MIN_DUMMIES for place in places]
    return [place for places in zeros.values() for place in places]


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
