"""Tells by a file's start whether it is certainly in a format, so that only that format's module need be loaded."""

import re

from ratchet.readers.compression import ZIP_SIGNATURE
from ratchet.readers.file_format import FileStart

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
PARQUET_SIGNATURE = b"PAR1"
XML_WORKBOOK_START = rb"(?:<[?!][^>]*>\s*)*+<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet"
JSON_START = re.compile(rb'\{\s*"|\[\s*[{\[]')
JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson")
TWO_OBJECTS = re.compile(rb"[^\r\n]*\}[ \t]*[\r\n]\s*\{")
PAGE_START = (
    rb"(?is)(?:<\?.*?>\s*|<!--.*?-->\s*)*+"
    rb"<(?:!doctype html|html|head|meta|body|style|link|script|title|table|div|center|form|span|font|p|b|br|h\d)[\s>/]"
)
MHTML_START = rb"(?is)(?:MIME-Version|From|Subject|Content-Type|Date): .{0,2000}?multipart/related"


def is_workbook(start: FileStart) -> bool:
    return start.data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)) or is_xml_workbook(start.text)


def is_xml_workbook(text: bytes) -> bool:
    return text.startswith(b"<") and bool(re.match(XML_WORKBOOK_START, text))


def is_parquet(start: FileStart) -> bool:
    # No other format is saved under this extension, so such a file without the signature is a damaged one.
    return start.data.startswith(PARQUET_SIGNATURE) or start.extension == ".parquet"


def is_json_lines(start: FileStart) -> bool:
    if not start.text.startswith(b"{"):
        return False
    if start.extension in JSON_LINES_EXTENSIONS:
        return True
    return (is_json(start) or start.extension == ".json") and bool(TWO_OBJECTS.match(start.text))


def is_json(start: FileStart) -> bool:
    return bool(JSON_START.match(start.text))


def is_html(start: FileStart) -> bool:
    if start.text.startswith(b"<"):
        # An XML document may have the root `table` too, but it has no `td`.
        return bool(re.match(PAGE_START, start.text) and re.search(rb"(?i)<t[dh][\s>]", start.text))
    # A title may come first. A cell of delimited text may hold a table too, but then a delimiter is before it.
    first = start.text[:1000].lower()
    is_under_title = b"<table" in first and re.match(rb'[^,;|\t"{\[]*<table[^>]*>\s*<t', first)
    return bool(is_under_title) or is_mhtml(start.text)


def is_mhtml(data: bytes) -> bool:
    return b"multipart/related" in data[:2500].lower() and bool(re.match(MHTML_START, data.lstrip()))


def is_xml(start: FileStart) -> bool:
    return start.text.startswith(b"<?xml")
