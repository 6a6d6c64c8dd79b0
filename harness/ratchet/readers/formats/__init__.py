"""The formats that Ratchet reads. To add one, write a module here that defines FORMAT, and name it in MODULES.

Every module here is imported for every file, so a slow library is imported by the function that uses it.
"""

import re
from importlib import import_module
from pathlib import Path

from ratchet.readers.compression import decompress
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.formats.refusals import check_signature, check_text
from ratchet.workspace.errors import InputError

MODULES = ["workbook", "parquet", "json_lines", "json", "html", "xml", "delimited", "fixed_width"]
"""The first format that recognizes a file reads it, so JSON Lines comes before JSON."""
FORMATS: list[FileFormat] = [import_module(f"{__name__}.{module}").FORMAT for module in MODULES]

START_BYTES = 1 << 20
XML_WITHOUT_DECLARATION = re.compile(rb"<([\w:.-]+)[^<>]*>\s*<(?!/)[^<>]+>[^<]*<")


def format_named(name: str) -> FileFormat:
    """Return the format that `[read]` calls `name`. Raise ValueError if there is none."""
    for file_format in FORMATS:
        if file_format.name == name:
            return file_format
    names = ", ".join(sorted(file_format.name for file_format in FORMATS))
    raise ValueError(f"{name!r} is not a format that Ratchet reads; use one of {names}")


def format_of(path: Path, expected: str | None = None) -> FileFormat:
    """Return a file's format. Content decides before the extension, because many an `.xls` is tab-separated text.

    Delimited and fixed-width text have no signature, so the `expected` format decides between them.
    """
    start = _read_start(path)
    check_signature(path.name, start)
    if expected == "xml" and start.text.startswith(b"<?xml"):
        return format_named(expected)  # A workbook or a web page may be read as the XML that it also is.
    for file_format in FORMATS:
        if file_format.recognizes and file_format.recognizes(start):
            return file_format
    if not start.text:
        raise InputError(f"{path.name} is empty.", "ask the partner to send it again")
    check_text(path.name, start, is_expected=expected in ("csv", "fixed"))
    if expected == "fixed":
        return format_named(expected)
    for file_format in FORMATS:
        if start.extension in file_format.extensions:
            return file_format
    return format_named("xml" if expected != "csv" and XML_WITHOUT_DECLARATION.match(start.text) else "csv")


def _read_start(path: Path) -> FileStart:
    with decompress(path) as content:
        data = content.stream.read(START_BYTES)
    text = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return FileStart(data, text, content.extension)
