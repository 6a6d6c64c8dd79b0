"""A partner's bytes: where they are, and their digest."""

import glob
import time
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.config import is_url
from ratchet.workspace.errors import InputError

# A file system's clock is coarse: a file this young could change again and keep its change time.
SETTLED_NS = 2_000_000_000
LFS_POINTER, LFS_POINTER_BYTES = b"version https://git-lfs", range(100, 300)
BLOCK_BYTES = 1 << 18


class File:
    """One file, as it was when Ratchet first looked at it."""

    def __init__(self, location: Path | str, cache: Cache) -> None:
        self.location = str(location)
        self.name = self.location.rpartition("/")[2]
        self._cache = cache
        self._stamp = self._look()
        self.size = self._stamp[0]
        self.known_digest = (cache.get(fingerprint("digest", self._stamp)) or b"").decode()
        """Empty until the file has been read."""

    @property
    def path(self) -> Path:
        """Where this machine can read it."""
        return Path(self.location)

    @property
    def digest(self) -> str:
        """BLAKE3, as `b3sum` prints it. It is remembered by change time, which no program can set."""
        if not self.known_digest:
            settled, digest = self.settled, blake3()
            with self.path.open("rb", buffering=0) as file:
                while block := file.read(BLOCK_BYTES):
                    digest.update(block)
            self.take_digest(digest.hexdigest())
            if settled:
                self._cache.put(fingerprint("digest", self._stamp), self.known_digest.encode())
        return self.known_digest

    def take_digest(self, digest: str) -> None:
        self.require_unchanged()
        self.known_digest = digest

    def require_unchanged(self) -> None:
        """Figures must belong to the digest that they are filed under."""
        if self._look() != self._stamp:
            raise InputError(f"{self.location} changed while it was being read.", "run this again once it is complete")

    def _look(self) -> tuple[object, ...]:
        """Its size, then whatever changes when its content does."""
        stat = self.path.stat()
        return stat.st_size, stat.st_dev, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns

    @property
    def settled(self) -> bool:
        """Whether its digest can be remembered."""
        return time.time_ns() - self.path.stat().st_ctime_ns > SETTLED_NS


@dataclass(frozen=True)
class Data:
    """One file, or the files of a glob in the order of their names."""

    files: tuple[File, ...]

    @classmethod
    def at(cls, location: Path | str, cache: Cache) -> "Data":
        if is_url(str(location)):
            from ratchet.adapters.sources.stores import stored_files

            files = stored_files(str(location), cache)
        elif Path(location).is_dir():
            raise InputError(f"{location} is a folder.", f"name a file, or a glob such as '{location}/*.csv'")
        else:
            matches = [location] if Path(location).exists() else glob.glob(str(location), recursive=True)  # noqa: PTH207
            files = [File(path, cache) for path in sorted(matches) if Path(path).is_file()]
        if not files:
            raise InputError(f"There is no file {location}.", "check the path")
        for file in files:
            if file.size in LFS_POINTER_BYTES and file.path.read_bytes().startswith(LFS_POINTER):
                raise InputError(f"{file.location} is a Git LFS pointer, and not the file itself.", "git lfs pull")
        return cls(tuple(files))

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.files)
