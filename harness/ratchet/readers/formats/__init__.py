"""The formats that Ratchet reads. To add one, write a module here that defines FORMAT, and name it in MODULES.

Every module here is imported for every file, so a slow library is imported by the function that uses it.
"""

import re
from importlib import import_module
from pathlib import Path

from ratchet.readers.compression import decompress
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.workspace.errors import InputError

MODULES = ["workbook", "parquet", "json_lines", "json", "xml", "delimited"]
"""The first format that recognizes a file reads it, so JSON Lines comes before JSON."""
FORMATS: list[FileFormat] = [import_module(f"{__name__}.{module}").FORMAT for module in MODULES]

START_BYTES = 1 << 20
NOT_A_TABLE = re.compile(rb"%PDF-|\x89PNG|\xd8\xff|SQLite format|(?i:<!doctype html|<html)")
TAR_SIGNATURES = (b"ustar\0", b"ustar  \0")
TAR_SIGNATURE_OFFSET = 257


def format_named(name: str) -> FileFormat:
    """Return the format that `[read]` calls `name`. Raise ValueError if there is none."""
    for file_format in FORMATS:
        if file_format.name == name:
            return file_format
    names = ", ".join(sorted(file_format.name for file_format in FORMATS))
    raise ValueError(f"{name!r} is not a format that Ratchet reads; use one of {names}")


def format_of(path: Path) -> FileFormat:
    """Return a file's format. Content decides before the extension, because many an `.xls` is tab-separated text."""
    start = _read_start(path)
    for file_format in FORMATS:
        if file_format.recognizes and file_format.recognizes(start):
            return file_format
    _check_may_be_table(path.name, start)
    for file_format in FORMATS:
        if start.extension in file_format.extensions:
            return file_format
    return format_named("csv")


def _read_start(path: Path) -> FileStart:
    with decompress(path) as content:
        data = content.stream.read(START_BYTES)
    text = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return FileStart(data, text, content.extension)


def _check_may_be_table(name: str, start: FileStart) -> None:
    if not start.text:
        raise InputError(f"{name} is empty.", "ask the partner to send it again")
    if NOT_A_TABLE.match(start.text) or start.data.startswith(TAR_SIGNATURES, TAR_SIGNATURE_OFFSET):
        raise InputError(
            f"{name} is a web page, document or other file that is not a table.",
            "ask the partner for CSV, xlsx, JSON, XML or Parquet",
        )
