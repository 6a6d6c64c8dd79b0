"""A partner's bytes: where they are, and their digest."""

import glob
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blake3 import blake3

from ratchet.cache import Cache, fingerprint
from ratchet.errors import InputError

# A file system's clock is coarse: a file this young could change again and keep its change time.
SETTLED_NS = 2_000_000_000
BLOCK_BYTES = 1 << 20


class File:
    """One file, as it was when Ratchet first looked at it."""

    def __init__(self, path: Path, cache: Cache) -> None:
        self.path = path
        self._cache = cache
        self._stamp = _stamp(path)

    @cached_property
    def digest(self) -> str:
        """BLAKE3, as `b3sum` prints it. It is remembered by change time, which no program can set."""
        key = fingerprint("digest", self._stamp)
        if known := self._cache.get(key):
            return known.decode()
        settled = time.time_ns() - self._stamp[-1] > SETTLED_NS
        digest = blake3()
        with self.path.open("rb", buffering=0) as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
        self.require_unchanged()
        if settled:
            self._cache.put(key, digest.hexdigest().encode())
        return digest.hexdigest()

    def require_unchanged(self) -> None:
        """Figures must belong to the digest that they are filed under."""
        if _stamp(self.path) != self._stamp:
            raise InputError(f"{self.path} changed while it was being read.", "run this again once it is complete")


@dataclass(frozen=True)
class Data:
    """One file, or the files of a glob in the order of their names."""

    files: tuple[File, ...]

    @classmethod
    def at(cls, location: Path, cache: Cache) -> "Data":
        if location.is_dir():
            raise InputError(f"{location} is a folder.", f"name a file, or a glob such as '{location}/*.csv'")
        matches = [location] if location.exists() else map(Path, glob.glob(str(location), recursive=True))  # noqa: PTH207
        paths = sorted(path for path in matches if path.is_file())
        if not paths:
            raise InputError(f"There is no file {location}.", "check the path")
        return cls(tuple(File(path, cache) for path in paths))

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.files)

    @property
    def digests(self) -> list[str]:
        return [file.digest for file in self.files]


def _stamp(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
