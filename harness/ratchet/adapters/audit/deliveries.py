"""Finds the deliveries that a receipt names. It goes by digest, so it does not matter where they turn up."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.evidence import Delivery
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.data import DataFile, SourceData
from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.workspace.config import CONFIG, load_config, locate, parse_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.files import Overlay, sha256
from ratchet.workspace.workspace import Workspace


def note_location(workspace: Workspace, location: str, data: SourceData) -> None:
    """Keep in mind where a sample is. A receipt names no path of this machine, so the note lies under .git."""
    for file in data.files:
        note = _note_path(workspace, file.digest())
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(location))


def _note_path(workspace: Workspace, digest: str) -> Path:
    # The digest may come from a receipt, which anyone can write, so it is not trusted as a file's name.
    return workspace.repo.state_dir / "samples" / sha256(digest.encode())


class DeliveryFinder:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._workspace = archive.workspace
        self._files: dict[Path, DataFile] = {}
        self._configured: dict[str, SourceData] = {}
        self._found: dict[Delivery, DataFile] = {}

    def catalog(self, receipt: AdapterReceipt) -> Catalog:
        """Return the policy as the receipt had it. Its sources are known by digest, so their paths do not matter."""
        sources = {name: {"path": name, "schema": path} for name, path in receipt.regime.schemas.items()}
        config = parse_config({"sources": sources})
        policy = self.archive.files_before(receipt)
        return Catalog(self._workspace.root, policy, config, self.archive.cache, with_stops=receipt.format_version > 1)

    def data(self, source: str, deliveries: Sequence[Delivery]) -> SourceData:
        for delivery in deliveries:
            if delivery not in self._found:
                self._found[delivery] = self._find(source, delivery)
        return SourceData(tuple(self._found[delivery] for delivery in deliveries))

    def _find(self, source: str, delivery: Delivery) -> DataFile:
        name = Path(delivery.name).name
        for path in self._places(source, name, delivery.blake3):
            if not path.is_file() or self._file(path).digest() != delivery.blake3:
                continue
            if path.name == name:
                return self._file(path)
            # The name says the format, so a copy that was renamed gets its name back.
            link = self._scratch / f"link-{len(self._found)}" / name
            link.parent.mkdir()
            link.symlink_to(path.absolute())
            return self._file(link)
        raise MissingInputError(
            f"The delivery {name} of {source} (BLAKE3 {delivery.blake3[:12]}) is missing or has changed.",
            "name a folder that has it with --data DIR",
        )

    def _places(self, source: str, name: str, digest: str) -> Iterator[Path]:
        """Yield the paths at which the file could be, the likeliest first."""
        for location in self._locations(source, digest):
            with suppress(RatchetError):
                yield Path(location).with_name(name)
                if location not in self._configured:
                    self._configured[location] = SourceData.at(location, self.archive.cache)
                yield from (file.path for file in self._configured[location].files)
        yield self._workspace.root / name
        if folder := self.archive.data_folder:
            yield from sorted(folder.rglob("*"), key=lambda path: path.name != name)
        for path, oids in self.archive.blobs.items():
            if Path(path).name == name:
                for oid in oids:
                    yield from self._copies_of_blob(oid, path)

    def _locations(self, source: str, digest: str) -> Iterator[str]:
        """Yield where a sample was last seen, the source's path in the config, and its path in each earlier config."""
        workspace = self._workspace
        with suppress(RatchetError, OSError):
            yield locate(os.fsdecode(_note_path(workspace, digest).read_bytes()), workspace.root)
        with suppress(RatchetError):
            yield locate(load_config(workspace.disk).section(AdapterConfig).source(source).path, workspace.root)
        for oid in self.archive.blobs.get(CONFIG, ()):
            with suppress(RatchetError):
                earlier = load_config(Overlay(workspace.disk, {CONFIG: workspace.repo.read(oid, CONFIG)}))
                yield locate(earlier.section(AdapterConfig).source(source).path, workspace.root)

    def _copies_of_blob(self, oid: str, path: str) -> Iterator[Path]:
        stored = self._workspace.repo.read(oid, path)
        # git may have taken the carriage returns out of a file as it was committed.
        for line_ends, content in {"lf": stored, "crlf": stored.replace(b"\n", b"\r\n")}.items():
            copy = self._scratch / f"{oid}-{line_ends}" / Path(path).name
            if not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                copy.write_bytes(content)
            yield copy

    def _file(self, path: Path) -> DataFile:
        if path not in self._files:
            self._files[path] = DataFile(path, self.archive.cache)
        return self._files[path]

    @cached_property
    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="ratchet-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
