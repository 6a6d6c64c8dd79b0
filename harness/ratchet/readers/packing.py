"""A file's bytes, unpacked if it is compressed, and the format that they are in."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from ratchet.readers import limits
from ratchet.readers.options import Format
from ratchet.workspace.errors import InputError

PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")
TEXT_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".xml": "xml"}
TEXT_FORMATS |= {".csv": "csv", ".tsv": "csv"}
NOT_TABLES = re.compile(r"(^|/)(__MACOSX/|\.|(readme|licen[cs]e)[^/]*$)|/$|\.(pdf|md|docx?|html?)$", re.IGNORECASE)
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def _zstd(file: IO[bytes]) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.open(file)


UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": _zstd,
}


@dataclass(frozen=True)
class Unpacked:
    stream: IO[bytes]
    file: IO[bytes]
    size: int
    suffix: str
    """The extension of what is inside, in lower case."""

    @property
    def progress(self) -> float:
        return min(self.file.tell() / max(self.size, 1), 1.0)


@contextmanager
def unpack(path: Path) -> Iterator[Unpacked]:
    try:
        with path.open("rb") as file, ExitStack() as stack:
            magic = file.read(10)
            file.seek(0)
            name = PurePath(path.stem if path.suffix.lower() in PACKED_SUFFIXES else path.name)
            stream: IO[bytes] = file
            if unpacker := next((opens for start, opens in UNPACKERS.items() if re.match(start, magic)), None):
                stream = stack.enter_context(unpacker(file))
            elif magic.startswith(b"PK\3\4"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                    member = _only_table(path, archive)
                    stream, name = stack.enter_context(archive.open(member)), PurePath(member.filename)
                file.seek(0)
            yield Unpacked(stream, file, path.stat().st_size, name.suffix.lower())
    except Exception as error:
        damage = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
        # Importing zstd only to name its error would slow every command.
        if not isinstance(error, damage) and type(error).__name__ != "ZstdError":
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.", "check the path") from None
        raise damaged(path.name, "archive", error) from None


def damaged(name: str, kind: str, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"{name} is a damaged or cut-off {kind}: {reason}.", "ask the partner to send it again")


def _only_table(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [member for member in archive.infolist() if not NOT_TABLES.search(member.filename)]
    if len(members) != 1:
        raise InputError(
            f"{path.name} holds {len(members)} data files, not one.", "unpack it and name the file to read"
        )
    if members[0].flag_bits & 1:
        raise InputError(f"{path.name} is protected by a password.", "unpack it and name the file to read")
    return members[0]


def whole(path: Path) -> bytes:
    blocks, size = [], 0
    with unpack(path) as source:
        while block := source.stream.read(1 << 24):
            blocks.append(block)
            limits.check_whole(path.name, size := size + len(block))
    return b"".join(blocks)


def format_of(path: Path) -> Format:
    """By content where that is certain, because extensions lie: many an `.xls` is tab-separated text."""
    with unpack(path) as source:
        start, suffix = source.stream.read(1 << 20), source.suffix
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "excel"
    if start.startswith(b"PAR1") or suffix == ".parquet":
        return "parquet"
    # Without its byte-order mark and NULs, the punctuation of any encoding is ASCII.
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not text:
        raise InputError(f"{path.name} is empty.", "ask the partner to send it again")
    if re.match(rb"%PDF-|\x89PNG|\xd8\xff|SQLite format|(?i:<!doctype html|<html)", text) or start[257:262] == b"ustar":
        raise InputError(
            f"{path.name} is a web page, document or other file that is not a table.",
            "ask the partner for CSV, xlsx, JSON, XML or Parquet",
        )
    looks: Format = "json" if re.match(rb'\{\s*"|\[\s*[{\[]', text) else "xml" if text.startswith(b"<?xml") else "csv"
    found = TEXT_FORMATS.get(suffix, looks) if looks == "csv" else looks
    if found == "json" and text.startswith(b"{"):
        several = re.match(rb"[^\r\n]*\}[ \t]*[\r\n]\s*\{", text)
        return "jsonl" if several or suffix in (".jsonl", ".ndjson") else "json"
    return found
