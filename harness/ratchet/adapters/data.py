"""A partner's bytes: where they are, and their digest."""

import glob
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from blake3 import blake3

from ratchet.cache import Cache, fingerprint
from ratchet.errors import InputError

# A file system's clock is coarse: a file this young could change again and keep its change time.
SETTLED_NS = 2_000_000_000
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Data:
    """One file, or the files of a glob in the order of their names."""

    paths: tuple[Path, ...]
    cache: Cache = field(default=Cache(), compare=False)

    @classmethod
    def at(cls, location: Path, cache: Cache) -> "Data":
        matches = [location] if location.exists() else map(Path, glob.glob(str(location), recursive=True))  # noqa: PTH207
        paths = tuple(sorted(path for path in matches if path.is_file()))
        if location.is_dir():
            raise InputError(f"{location} is a folder.", f"name a file, or a glob such as '{location}/*.csv'")
        if not paths:
            raise InputError(f"There is no file {location}.", "check the path")
        return cls(paths, cache)

    @cached_property
    def digests(self) -> list[str]:
        return [file_digest(path, self.cache) for path in self.paths]


def file_digest(path: Path, cache: Cache) -> str:
    """BLAKE3, as `b3sum` prints it. It is remembered by change time, which unlike modification time cannot be set."""
    stat = path.stat()
    key = fingerprint("digest", stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if known := cache.get(key):
        return known.decode()
    settled = time.time_ns() - stat.st_ctime_ns > SETTLED_NS
    digest = blake3()
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    if settled:
        cache.put(key, digest.hexdigest().encode())
    return digest.hexdigest()
