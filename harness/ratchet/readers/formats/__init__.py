"""The formats that Ratchet reads. To add one, write a module here that defines FORMAT, and enter it in FORMATS."""

import re
from importlib import import_module
from pathlib import Path

from ratchet.readers.compression import decompress
from ratchet.readers.file_format import FileFormat, FileStart, FormatEntry
from ratchet.readers.formats import signatures
from ratchet.readers.formats.refusals import check_signature, check_text
from ratchet.workspace.errors import InputError

FORMATS = {
    "excel": FormatEntry(".workbook", signatures.is_workbook),
    "parquet": FormatEntry(".parquet", signatures.is_parquet),
    "jsonl": FormatEntry(".json_lines", signatures.is_json_lines),
    # A file that is named as JSON Lines and does not begin with an object can only be a document.
    "json": FormatEntry(".json", signatures.is_json, (".json", *signatures.JSON_LINES_EXTENSIONS)),
    "html": FormatEntry(".html", signatures.is_html),
    "xml": FormatEntry(".xml", signatures.is_xml, (".xml",)),
    "csv": FormatEntry(".delimited", extensions=(".csv", ".tsv")),
    "fixed": FormatEntry(".fixed_width"),
}
"""The formats by name. The first that recognizes a file reads it, so JSON Lines comes before JSON."""

START_BYTES = 1 << 20
XML_WITHOUT_DECLARATION = re.compile(rb"<([\w:.-]+)[^<>]*>\s*<(?!/)[^<>]+>[^<]*<")


def format_named(name: str) -> FileFormat:
    """Return the format that `[read]` calls `name`. Raise ValueError if there is none."""
    if name not in FORMATS:
        raise ValueError(f"{name!r} is not a format that Ratchet reads; use one of {', '.join(sorted(FORMATS))}")
    file_format: FileFormat = import_module(FORMATS[name].module, __name__).FORMAT
    return file_format


def format_of(path: Path, expected: str | None = None) -> FileFormat:
    """Return a file's format. Content decides before the extension, because many an `.xls` is tab-separated text.

    Delimited and fixed-width text have no signature, so the `expected` format decides between them.
    """
    start = _read_start(path)
    check_signature(path.name, start)
    if expected == "xml" and start.text.startswith(b"<?xml"):
        return format_named(expected)  # A workbook or a web page may be read as the XML that it also is.
    for name, entry in FORMATS.items():
        if entry.recognizes and entry.recognizes(start):
            return format_named(name)
    if not start.text:
        raise InputError(f"{path.name} is empty.", "ask the partner to send it again")
    check_text(path.name, start, is_expected=expected in ("csv", "fixed"))
    if expected == "fixed":
        return format_named(expected)
    for name, entry in FORMATS.items():
        if start.extension in entry.extensions:
            return format_named(name)
    return format_named("xml" if expected != "csv" and XML_WITHOUT_DECLARATION.match(start.text) else "csv")


def _read_start(path: Path) -> FileStart:
    with decompress(path) as content:
        data = content.stream.read(START_BYTES)
    text = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return FileStart(data, text, content.extension)
