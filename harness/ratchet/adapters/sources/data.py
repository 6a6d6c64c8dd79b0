"""A partner's files, on this machine or in an object store, and their digests."""

import glob
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from blake3 import blake3

from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.config import is_url
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import refuse_lfs_pointer

SETTLED_NS = 2_000_000_000
"""A file system's clock is coarse, so a file younger than this could change again and keep its change time."""
LFS_POINTER_SIZES = range(100, 300)
BLOCK_BYTES = 1 << 18
VERSION_TAGS = ("ETag", "etag", "generation")
"""These are what S3, Azure and Google Cloud Storage call the tag that changes with an object's content."""


class FileState(NamedTuple):
    size: int | None
    identity: tuple[object, ...]
    version: tuple[object, ...]
    """Whatever changes when the content does."""


class DataFile:
    """One file, as it was when Ratchet first looked at it."""

    is_local = True

    def __init__(self, location: Path | str, cache: Cache) -> None:
        self.location = str(location)
        self.name = self.location.rpartition("/")[2]
        self._cache = cache
        self.state = self._current_state()
        self._digest_key = fingerprint("digest", self.state)
        self.size = self.state.size
        self.known_digest = (cache.get(self._digest_key) or b"").decode()
        """This is empty until the file has been read."""
        self.is_read_often = False
        """Whether its tables should stay in memory if they fit, for as long as this object lives."""

    @property
    def path(self) -> Path:
        """Where this machine can read the file."""
        return Path(self.location)

    @property
    def is_settled(self) -> bool:
        """Whether any further change to the file would show, so that its digest can be cached."""
        return time.time_ns() - self.path.stat().st_ctime_ns > SETTLED_NS

    def digest(self) -> str:
        """Return the BLAKE3 digest, as `b3sum` prints it. It is cached by change time, which no program can set."""
        if not self.known_digest:
            was_settled = self.is_settled
            self.take_digest(_hash_file(self.path))
            if was_settled:
                self._cache.put(self._digest_key, self.known_digest.encode())
        return self.known_digest

    def take_digest(self, digest: str) -> None:
        """Accept a digest that has just been computed, here or on another machine."""
        self.require_unchanged()
        self.known_digest = digest

    def require_unchanged(self) -> None:
        """Raise InputError if the file has changed, because figures must belong to the digest that names them."""
        if self._current_state() != self.state:
            raise InputError(f"{self.location} changed while it was being read.", "run this again once it is complete")

    def _current_state(self) -> FileState:
        stat = self.path.stat()
        return FileState(stat.st_size, (stat.st_dev, stat.st_ino), (stat.st_mtime_ns, stat.st_ctime_ns))


class StoredFile(DataFile):
    """A file in an fsspec store. It is copied to a temporary folder when its bytes are first needed."""

    is_local = False

    def __init__(self, store: Any, key: str, cache: Cache) -> None:
        self._store = store
        self._key = key
        super().__init__(store.unstrip_protocol(key), cache)

    @cached_property
    def path(self) -> Path:
        folder = tempfile.mkdtemp(prefix="ratchet-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        copy = Path(folder, self.name)
        with _reporting_store_errors(self.location):
            self._store.get_file(self._key, str(copy))
        return copy

    @property
    def is_settled(self) -> bool:
        # Without a version tag, nothing says that the object is still the same.
        return bool(self.state.version)

    def _current_state(self) -> FileState:
        with _reporting_store_errors(self.location):
            self._store.invalidate_cache()
            info = self._store.info(self._key)
        version = tuple(str(info[tag]) for tag in VERSION_TAGS if info.get(tag))
        return FileState(info.get("size"), (self.location,), version)


@dataclass(frozen=True)
class SourceData:
    """One file, or the files of a glob in the order of their names."""

    files: tuple[DataFile, ...]

    @classmethod
    def at(cls, location: Path | str, cache: Cache) -> Self:
        """Find the files at a path, a glob or a URL. Raise InputError if there are none."""
        files = _stored_files(str(location), cache) if is_url(str(location)) else _local_files(location, cache)
        if not files:
            raise InputError(f"There is no file {location}.", "check the path")
        for file in files:
            if file.size in LFS_POINTER_SIZES:
                refuse_lfs_pointer(file.path.read_bytes(), file.location)
        return cls(tuple(files))

    def expect_many_reads(self) -> None:
        """Say that rules are about to be chosen for these files, and then applied to them."""
        for file in self.files:
            file.is_read_often = True

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.files)


def _hash_file(path: Path) -> str:
    digest = blake3()
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def _local_files(location: Path | str, cache: Cache) -> list[DataFile]:
    if Path(location).is_dir():
        raise InputError(f"{location} is a folder.", f"name a file, or a glob such as '{location}/*.csv'")
    paths = [location] if Path(location).exists() else _matching_paths(Path(location))
    return [DataFile(path, cache) for path in sorted(paths) if Path(path).is_file()]


def _matching_paths(pattern: Path) -> list[str]:
    """Return what a glob matches. A folder that exists is meant as it is written, even if it is named `ws.[prod]`."""
    folder = next((parent for parent in pattern.parents if parent.is_dir()), Path())
    escaped = Path(glob.escape(str(folder)), pattern.relative_to(folder))
    # Path.glob does not take an absolute pattern.
    return glob.glob(str(escaped), recursive=True)  # noqa: PTH207


def _stored_files(url: str, cache: Cache) -> list[DataFile]:
    with _reporting_store_errors(url):
        from fsspec.core import url_to_fs  # noqa: PLC0415 - optional, and only URLs need it

        store, pattern = url_to_fs(url)
        keys = [pattern] if store.isfile(pattern) else store.glob(pattern)
        return [StoredFile(store, key, cache) for key in sorted(keys) if store.isfile(key)]


@contextmanager
def _reporting_store_errors(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"{url} needs a package that is missing: {error}.", "install Ratchet's [cluster] extra"
        ) from None
    except InputError:
        raise
    except Exception as error:
        # Each store's client has exceptions of its own.
        raise SetupError(f"{url} cannot be read: {error}.", "check the address and your credentials") from None
