"""Gives the content of a file that may be compressed, or be the one data file in a zip archive."""

import bz2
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
from ratchet.workspace.errors import InputError

COMPRESSED_EXTENSIONS = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")
ZIP_SIGNATURE = b"PK\3\4"
DOCUMENT_MEMBERS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}
"""A zip file with one of these members is an Office, OpenDocument or Apple document, and is passed on as it is."""
IGNORED_MEMBERS = re.compile(r"(^|/)(__MACOSX/|\.|(readme|licen[cs]e)[^/]*$)|/$|\.(pdf|md|docx?|html?)$", re.IGNORECASE)
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
BLOCK_BYTES = 1 << 24


def _open_gzip(file: IO[bytes]) -> Any:
    from zlib_ng import gzip_ng  # noqa: PLC0415 - few files need it

    return gzip_ng.GzipNGFile(fileobj=file)  # type: ignore[no-untyped-call]


def _open_zstd(file: IO[bytes]) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd  # noqa: PLC0415 - slow to import, and few files need it
    else:
        from backports import zstd  # noqa: PLC0415 - slow to import, and few files need it

    return zstd.open(file)


DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": _open_gzip,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}
"""The keys are patterns for a file's first bytes."""


@dataclass(frozen=True)
class FileContent:
    stream: IO[bytes]
    """The bytes, decompressed."""
    file: IO[bytes]
    """The bytes as they are on the disk."""
    file_size: int
    extension: str
    """The extension of what is inside, in lower case."""

    @property
    def is_compressed(self) -> bool:
        return self.stream is not self.file

    @property
    def progress(self) -> float:
        return min(self.file.tell() / max(self.file_size, 1), 1.0)


@contextmanager
def decompress(path: Path) -> Iterator[FileContent]:
    """Open a file's content. An error in reading it, here or in the caller's block, becomes an InputError."""
    try:
        with path.open("rb") as file, ExitStack() as stack:
            stream, name = _open_content(path, file, stack)
            yield FileContent(stream, file, path.stat().st_size, PurePath(name).suffix.lower())
    except Exception as error:
        # Importing these libraries only to name their errors would slow every command.
        is_of_library = type(error).__name__ == "ZstdError" or type(error).__module__.startswith("zlib_ng")
        if not isinstance(error, READ_ERRORS) and not is_of_library:
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.", "check the path") from None
        raise damage_error(path.name, "archive", error) from None


def read_all(path: Path) -> bytes:
    """Return a file's whole content, decompressed, unless it is over the limit."""
    blocks = []
    size = 0
    with decompress(path) as content:
        if not content.is_compressed:
            limits.check_loaded(path.name, content.file_size)
            return content.stream.read()
        while block := content.stream.read(BLOCK_BYTES):
            blocks.append(block)
            size += len(block)
            limits.check_loaded(path.name, size)
    return b"".join(blocks)


def damage_error(name: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that a library could not read. `kind` is what the file should have been."""
    reason = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"{name} is a damaged or cut-off {kind}: {reason}.", "ask the partner to send it again")


def _open_content(path: Path, file: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], str]:
    """Return a stream of what is inside the file, and its name."""
    signature = file.read(10)
    file.seek(0)
    name = path.stem if path.suffix.lower() in COMPRESSED_EXTENSIONS else path.name
    for pattern, decompressor in DECOMPRESSORS.items():
        if re.match(pattern, signature):
            return stack.enter_context(decompressor(file)), name
    if signature.startswith(ZIP_SIGNATURE):
        archive = stack.enter_context(zipfile.ZipFile(file))
        if DOCUMENT_MEMBERS.isdisjoint(archive.namelist()):
            member = _only_data_file(path.name, archive)
            return stack.enter_context(archive.open(member)), member.filename
        file.seek(0)
    return file, name


def _only_data_file(name: str, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [member for member in archive.infolist() if not IGNORED_MEMBERS.search(member.filename)]
    if len(members) != 1:
        raise InputError(f"{name} holds {len(members)} data files, not one.", "unpack it and name the file to read")
    is_encrypted = members[0].flag_bits & 1
    if is_encrypted:
        raise InputError(f"{name} is protected by a password.", "unpack it and name the file to read")
    return members[0]
