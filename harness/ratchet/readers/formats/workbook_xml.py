"""Reads the sheets of Excel 2003 XML, which many programs still export under the name `.xls`."""

import re
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ratchet.readers import limits
from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import NumberFormat, formats_that_matter
from ratchet.readers.formats.xml.outline import read_whole_tree
from ratchet.readers.layout import Layout
from ratchet.workspace.errors import InputError

NAMED_FORMATS = {"Percent": "0.00%"}
"""Excel has names for a few formats. No other of them changes what a number means."""
DAY_ZERO = datetime(1899, 12, 31)

Value = str | bool | float | date | time | timedelta


class XmlSheet(NamedTuple):
    values: list[list[Value]]
    markup: Markup
    is_visible: bool


def read_xml_sheets(path: Path, layout: Layout) -> dict[str, XmlSheet]:
    root = read_whole_tree(path, layout).root
    codes = {
        _attributes(style).get("ID", ""): _attributes(number_format).get("Format", "")
        for style in root.iterfind("Styles/Style")
        for number_format in style.iterfind("NumberFormat")
    }
    formats = formats_that_matter(
        {key: NAMED_FORMATS.get(code, code) for key, code in codes.items() if not _is_name(code)}
    )
    durations = {key for key, code in codes.items() if "[h" in code.lower()}
    sheets = {}
    for number, sheet in enumerate(root.iterfind("Worksheet"), 1):
        name = _attributes(sheet).get("Name", f"Sheet{number}")
        try:
            sheets[name] = _read_sheet(path, sheet, formats, durations)
        except ValueError as error:
            raise InputError(
                f"The sheet {name!r} of {path.name} is damaged: {error}.", "ask the partner to send it again"
            ) from None
    return sheets


def _is_name(code: str) -> bool:
    return code not in NAMED_FORMATS and bool(re.fullmatch("[A-Z][A-Za-z/ ]+", code))


def _attributes(element: Element) -> dict[str, str]:
    return {key.rpartition(":")[2]: value for key, value in element.items()}


def _read_sheet(path: Path, sheet: Element, formats: dict[str, NumberFormat], durations: set[str]) -> XmlSheet:
    values: dict[Place, Value] = {}
    markup = Markup()
    column_styles = _column_styles(sheet)
    row = 0
    for row_element in sheet.iterfind("Table/Row"):
        row_attributes = _attributes(row_element)
        row = _next_index(row_attributes, row)
        column = 0
        for cell in row_element.iterfind("Cell"):
            attributes = _attributes(cell)
            place = Place(row, _next_index(attributes, column) - 1)
            column = place.column + 1 + _count(attributes, "MergeAcross")
            if (last := Place(row + _count(attributes, "MergeDown"), column - 1)) != place:
                markup.merged[place] = last
            style = attributes.get("StyleID") or row_attributes.get("StyleID") or column_styles.get(place.column, "")
            if style in formats:
                markup.formats[place] = formats[style]
            values[place] = _value(cell.find("Data"), is_duration=style in durations)
            if "Formula" in attributes and values[place] == "" and not _is_text(cell):
                markup.uncomputed.append(place)
        row += _count(row_attributes, "Span")
    is_visible = sheet.findtext("WorksheetOptions/Visible", "SheetVisible") == "SheetVisible"
    return XmlSheet(_as_rows(path, values, markup), markup, is_visible)


def _is_text(cell: Element) -> bool:
    return any(_attributes(data).get("Type") == "String" for data in cell.iterfind("Data"))


def _column_styles(sheet: Element) -> dict[int, str]:
    styles: dict[int, str] = {}
    last = 0
    for attributes in map(_attributes, sheet.iterfind("Table/Column")):
        first = _next_index(attributes, last)
        last = first + _count(attributes, "Span")
        styles |= dict.fromkeys(range(first - 1, min(last, limits.MAX_COLUMNS)), attributes.get("StyleID", ""))
    return styles


def _next_index(attributes: dict[str, str], previous: int) -> int:
    """Return the number of a row, a column or a cell. One that follows blanks states it."""
    index = int(attributes.get("Index", previous + 1))
    if index <= previous:
        raise ValueError(f"the index {index} comes after {previous}")
    return index


def _count(attributes: dict[str, str], key: str) -> int:
    return max(0, int(attributes.get(key) or 0))


def _value(data: Element | None, *, is_duration: bool) -> Value:
    if data is None:
        return ""
    text = "".join(data.itertext())
    kind = _attributes(data).get("Type")
    try:
        if kind == "Number" and re.fullmatch(r"\s*-?(?!0\d)\d{0,15}(\.\d+)?([eE][-+]?\d{1,2})?\s*", text):
            return timedelta(days=float(text)) if is_duration else float(text)
        if kind == "DateTime":
            return _moment(datetime.fromisoformat(text.strip()), is_duration=is_duration)
    except (ValueError, OverflowError):
        return text  # The field's rule will say what is wrong with it.
    return text == "1" if kind == "Boolean" and text in ("0", "1") else text


def _moment(moment: datetime, *, is_duration: bool) -> Value:
    if moment.tzinfo:
        return moment
    if is_duration:
        return moment - DAY_ZERO
    if moment.date() == DAY_ZERO.date():
        return moment.time()
    return moment.date() if moment.time() == time() else moment


def _as_rows(path: Path, values: dict[Place, Value], markup: Markup) -> list[list[Value]]:
    used = [place for place, value in values.items() if value != ""] + markup.uncomputed
    height = max((place.row for place in used), default=0)
    width = max((place.column + 1 for place in used), default=0)
    if limits.is_too_sparse(height * width, len(values)):
        raise InputError(f"{path.name} has a cell far from its table.", "remove that cell and save the file again")
    rows: list[list[Value]] = [[""] * width for _ in range(height)]
    for place in used:
        rows[place.row - 1][place.column] = values[place]
    return rows
