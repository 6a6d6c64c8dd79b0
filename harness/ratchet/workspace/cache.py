"""Results by content. An entry is named after all that it depends on, and is used only if its checksum holds."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from blake3 import blake3

from ratchet import __version__
from ratchet.workspace.models import Model

EVALUATOR_VERSION = 4
"""Raise this when the same files and data can get other figures, warnings, traces or verdicts than in a release."""
CHECKSUM_BYTES = 32
MAX_AGE_DAYS = 30
DAY_SECONDS = 86_400
LIBRARIES = ("polars", "babel", "pycountry", "pint", "python-calamine", "jsonschema", "rapidfuzz")


def evaluator_version() -> str:
    """Return the version that a receipt names. `verify` holds a receipt of the same version to every detail."""
    return str(EVALUATOR_VERSION)


@cache
def code_version() -> str:
    """Return a version that changes with any of Ratchet's code, or with a library under it. The cache goes by this."""
    package = Path(__file__).parent.parent
    code = blake3(" ".join(version(library) for library in LIBRARIES).encode())
    # Every command pays for this, and pathlib would take twice as long.
    paths = [f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names if name.endswith(".py")]
    for path in sorted(paths):
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            code.update(file.read())
    return f"{__version__}+{code.hexdigest()[:12]}"


def fingerprint(*parts: object) -> str:
    """Return one digest for any JSON values."""
    return blake3(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Without a folder it keeps nothing."""

    folder: Path | None = None

    @classmethod
    @contextmanager
    def fresh(cls) -> Iterator["Cache"]:
        """Yield an empty cache, for a command that trusts nothing that it has not computed itself."""
        with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
            yield cls(Path(folder))

    def get(self, key: str) -> bytes | None:
        if self.folder is None:
            return None
        try:
            entry = (self.folder / self._name(key)).read_bytes()
        except OSError:
            return None
        checksum, data = entry[:CHECKSUM_BYTES], entry[CHECKSUM_BYTES:]
        return data if checksum == self._checksum(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        if self.folder:
            self._write(self._name(key), self._checksum(key, data) + data)

    def load(self, key: str, model: type[Model]) -> Model | None:
        data = self.get(key)
        return None if data is None else model.model_validate_json(data)

    def save(self, key: str, value: Model) -> Model:
        self.put(key, value.model_dump_json().encode())
        return value

    def value(self, key: str, model: type[Model], compute: Callable[[], Model]) -> Model:
        known = self.load(key, model)
        return self.save(key, compute()) if known is None else known

    def entries(self) -> dict[str, bytes]:
        """Return every entry, for another machine's cache to absorb."""
        return {path.name: path.read_bytes() for path in self.folder.iterdir()} if self.folder else {}

    def absorb(self, entries: Mapping[str, bytes]) -> None:
        for name, entry in entries.items():
            self._write(Path(name).name, entry)

    def clear(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)

    def prune(self) -> None:
        """Delete old entries, at most once a day. Entries hold samples of users' data, so none is kept for long."""
        today = time.time() // DAY_SECONDS
        if self.folder is None or not self.folder.is_dir() or (self.folder / f"pruned-{today:.0f}").exists():
            return
        with suppress(OSError):
            for path in self.folder.iterdir():
                if today - path.stat().st_mtime // DAY_SECONDS > MAX_AGE_DAYS:
                    path.unlink()
            (self.folder / f"pruned-{today:.0f}").touch()

    def _write(self, name: str, entry: bytes) -> None:
        if self.folder is None:
            return
        scratch = self.folder / f"{uuid4().hex}.part"
        # A full or read-only disk costs time, never an answer.
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                scratch.write_bytes(entry)
                scratch.replace(self.folder / name)
            finally:
                scratch.unlink(missing_ok=True)

    @staticmethod
    def _name(key: str) -> str:
        return fingerprint(code_version(), key)

    def _checksum(self, key: str, data: bytes) -> bytes:
        return blake3(self._name(key).encode()).update(data).digest()
