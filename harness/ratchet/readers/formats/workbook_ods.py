"""Reads the markup of an ods sheet. Each cell has the text that it shows, so its format is told from that."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from xml.etree.ElementTree import Element, iterparse

from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import as_clock, formats_that_matter

CONTENT = "content.xml"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
SIGNS_OF_MARKUP = (b"data-style-name", b"-spanned=", b"formula=", b'"percentage"', b'"currency"', b"time-value=")
SHOWN_NUMBER = re.compile(r"(\D*)(\d(?:.*\d)?)(\D*)")
SHOWN_CODE = re.compile(r"\D*0\d.*|.*\w\W*[-/)]\W*\d.*")
DURATION = re.compile(r"(-?)PT(\d{1,7})H(\d\d?)M(\d\d?(?:\.\d+)?)S")


def read_ods_markup(archive: zipfile.ZipFile, sheet: str) -> Markup:
    content = archive.read(CONTENT)
    markup = Markup()
    if not any(sign in content for sign in SIGNS_OF_MARKUP):
        return markup
    codes = {}
    for place, cell in _cells(content, sheet):
        rows, columns = (int(cell.get(f"{TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if rows * columns > 1:
            markup.merged[place] = Place(place.row + rows - 1, place.column + columns - 1)
        if _is_uncomputed(cell):
            markup.uncomputed.append(place)
        elif duration := DURATION.fullmatch(cell.get(f"{OFFICE}time-value", "")):
            length = timedelta(hours=int(duration[2]), minutes=int(duration[3]), seconds=float(duration[4]))
            if duration[1] or length.days:  # python-calamine reads the others as times of day.
                markup.durations[place] = as_clock(-length if duration[1] else length)
        elif code := _format_code(cell):
            codes[place] = code
    markup.formats.update(formats_that_matter(codes))
    return markup


def _cells(content: bytes, sheet: str) -> Iterator[tuple[Place, Element]]:
    """Yield the cells of a sheet that have a value or a formula. One element may stand for many rows or columns."""
    row = 1
    is_in_sheet = False
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{TABLE}table":
            is_in_sheet = element.get(f"{TABLE}name") == sheet
        elif event == "end" and element.tag == f"{TABLE}table-row":
            if is_in_sheet:
                repeats = int(element.get(f"{TABLE}number-rows-repeated", 1))
                for column, cell in _cells_of_row(element):
                    yield from ((Place(row + offset, column), cell) for offset in range(_if_stored(cell, repeats)))
                row += repeats
            element.clear()


def _cells_of_row(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{TABLE}number-columns-repeated", 1))
        if f"{OFFICE}value-type" in cell.attrib or f"{TABLE}formula" in cell.attrib:
            yield from ((column + offset, cell) for offset in range(_if_stored(cell, repeats)))
        column += repeats


def _if_stored(cell: Element, repeats: int) -> int:
    """Count a cell's repeats only if it has a value, since only those were held to the limits when they were loaded."""
    return repeats if f"{OFFICE}value" in cell.attrib or f"{OFFICE}time-value" in cell.attrib else 1


def _is_uncomputed(cell: Element) -> bool:
    """Tell whether a formula shows nothing, and stores nothing or 0. One whose result is blank has a paragraph."""
    if f"{TABLE}formula" not in cell.attrib or cell.find(PARAGRAPH) is not None:
        return False
    return all(value in ("0", "0.0") for key, value in cell.items() if key.endswith("value"))


def _format_code(cell: Element) -> str:
    """Return a format code that shows the cell's number as the file does, in all that may change its meaning."""
    if cell.get(f"{OFFICE}value-type") == "percentage":
        return "0%"
    if currency := cell.get(f"{OFFICE}currency"):
        return f'0"{currency}"'
    value = cell.get(f"{OFFICE}value")
    paragraph = cell.find(PARAGRAPH)
    text = "" if value is None or paragraph is None else "".join(paragraph.itertext()).replace('"', "")
    if text == value or not (shown := SHOWN_NUMBER.fullmatch(text)):
        return ""
    is_padded = text.isdigit() or (SHOWN_CODE.match(text) and not re.search(r"\d[.,]\d+\D*$", text))
    if is_padded and re.sub(r"\D", "", text).lstrip("0") == str(value).lstrip("0"):
        return "".join("0" if character.isdigit() else f"\\{character}" for character in text)
    return f'"{shown[1]}"0"{shown[3]}"'
