"""One version of a workspace's files: on disk, in a commit, or either of those with edits laid over it."""

import hashlib
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ratchet.workspace.errors import InputError
from ratchet.workspace.scratch import scratch_folder

LFS_POINTER = b"version https://git-lfs"
"""The start of the stub that git keeps in place of a file that is in Git LFS."""


class Files(Protocol):
    """Paths are relative to the workspace, with forward slashes."""

    def read(self, path: str) -> bytes | None:
        """Return the content, or None if there is no such file."""

    def under(self, folder: str) -> list[str]:
        """Return the path of every file below `folder`, sorted."""


@dataclass(frozen=True)
class Folder:
    root: Path

    def read(self, path: str) -> bytes | None:
        file = self.root / path
        return file.read_bytes() if file.is_file() else None

    def under(self, folder: str) -> list[str]:
        found = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return sorted(path.relative_to(self.root).as_posix() for path in found if "__pycache__" not in path.parts)


@dataclass(frozen=True)
class InMemory:
    content: Mapping[str, bytes]

    def read(self, path: str) -> bytes | None:
        return self.content.get(path)

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.content if path.startswith(f"{folder}/"))


@dataclass(frozen=True)
class Overlay:
    """The files of `base` with some replaced or added. None removes a file."""

    base: Files
    changed: Mapping[str, bytes | None]

    def read(self, path: str) -> bytes | None:
        return self.changed[path] if path in self.changed else self.base.read(path)

    def under(self, folder: str) -> list[str]:
        paths = {*self.base.under(folder), *(path for path in self.changed if path.startswith(f"{folder}/"))}
        return sorted(path for path in paths if self.changed.get(path, b"") is not None)


class Recording:
    """Records the digest of each file that is read, so that a receipt can name all that its figures came from."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._content: dict[str, bytes | None] = {}
        self._folders: set[str] = set()

    def read(self, path: str) -> bytes | None:
        if path not in self._content:
            self._content[path] = self._files.read(path)
        return self._content[path]

    def under(self, folder: str) -> list[str]:
        self._folders.add(f"{folder}/")
        return self._files.under(folder)

    def has_looked_at(self, path: str) -> bool:
        """Tell whether a change to this file, or its coming or going, could alter what has been read."""
        return path in self._content or path.startswith(tuple(self._folders))

    @property
    def contents(self) -> dict[str, bytes]:
        return {path: data for path, data in sorted(self._content.items()) if data is not None}

    @property
    def digests(self) -> dict[str, str]:
        return {path: sha256(data) for path, data in self.contents.items()}


def encoded(texts: Mapping[str, str | None]) -> dict[str, bytes | None]:
    return {path: None if text is None else text.encode() for path, text in texts.items()}


def read_text(files: Files, path: str) -> str | None:
    data = files.read(path)
    return None if data is None else decode(data, path)


def exact_text(files: Files, path: str) -> str | None:
    """Like `read_text`, but any byte order mark stays, so that writing the text gives the very same file."""
    data = files.read(path)
    if data is None:
        return None
    return ("\ufeff" if data.startswith(BOM_UTF8) else "") + decode(data, path)


def decode(data: bytes, name: str) -> str:
    """Return the text of one of the workspace's own files, which are UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text (byte {error.start:,}).", "save it as UTF-8") from None


def refuse_lfs_pointer(data: bytes, name: str) -> None:
    if data.startswith(LFS_POINTER):
        raise InputError(f"{name} is a Git LFS pointer, and not the file itself.", "git lfs pull")


def has_half_character(text: str) -> bool:
    """Tell whether a text has half of a surrogate pair, which JSON and Python can spell and no file can hold."""
    return not text.isascii() and bool(re.search(r"[\ud800-\udfff]", text))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of(files: Files, path: str) -> str | None:
    """Return the file's SHA-256, or None if there is no such file."""
    data = files.read(path)
    return None if data is None else sha256(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose content takes the place of `path` only if the block finishes.

    Its folder is private, and may hold further temporary files. After a kill, the next write beside `path` removes it.
    """
    with scratch_folder(path.parent) as folder:
        # If a kill leaves the folder behind, git must not list it as the user's work.
        (folder / ".gitignore").write_text("*\n")
        scratch = folder / f"new-{path.name}"[-200:]
        yield scratch
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    """Fill a new folder with plain copies, which have no link back to where they came from."""
    for path, content in files.items():
        file = Path(os.path.normpath(folder / path))
        if not file.is_relative_to(folder):
            raise InputError(f"{path} lies outside the workspace.", "move it inside")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
