"""Finds the files and the deliveries that a receipt names, by digest. So it does not matter where they turn up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.sources.data import Data, File
from ratchet.models.change import Delivery
from ratchet.receipts import store
from ratchet.receipts.restoring import restored
from ratchet.receipts.statement import Receipt
from ratchet.workspace.cache import Cache
from ratchet.workspace.config import Config, SourceConfig, load_config, locate
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.files import sha256
from ratchet.workspace.git import Tree, diffs
from ratchet.workspace.workspace import Workspace


class GoneError(RatchetError):
    """Something that a receipt names is nowhere to be found."""


class Past:
    def __init__(
        self, workspace: Workspace, receipts: Sequence[Receipt], cache: Cache, scratch: Path, folder: Path | None
    ) -> None:
        self.workspace, self.cache = workspace, cache
        self._receipts, self._scratch, self._folder = receipts, scratch, folder
        self._versions: dict[str, dict[str, bytes]] = {}
        self._seen: dict[Path, File] = {}
        self._configured: dict[str, Data] = {}
        self._found: dict[Delivery, File] = {}

    @classmethod
    @contextmanager
    def of(
        cls, workspace: Workspace, receipts: Sequence[Receipt], cache: Cache, folder: Path | None = None
    ) -> Iterator["Past"]:
        """`folder` is one more place to look for deliveries."""
        with TemporaryDirectory(prefix="ratchet-") as scratch:
            yield cls(workspace, receipts, cache, Path(scratch), folder)

    def content(self, path: str, digest: str) -> bytes:
        entry = self._head.entries.get(path)
        if entry and sha256(current := self.workspace.repo.read(entry.oid)) == digest:
            return current
        if path not in self._versions:
            self._versions[path] = self._every_version(path)
        if digest not in self._versions[path]:
            self.workspace.repo.require_history()
            raise GoneError(f"No commit has {path} at SHA-256 {digest[:12]}.", "fetch the branch that it was made on")
        return self._versions[path][digest]

    def files(self, receipt: Receipt, *, after: bool) -> "Version":
        digests = {**receipt.regime.files, **({step.path: step.after for step in receipt.steps} if after else {})}
        return Version(self, {path: digest for path, digest in digests.items() if digest})

    def catalog(self, receipt: Receipt) -> Catalog:
        """The policy as the receipt had it. Its sources are known by digest, so their paths do not matter."""
        sources = {name: SourceConfig(path=name, schema=path) for name, path in receipt.regime.schemas.items()}
        return Catalog(self.workspace.root, self.files(receipt, after=False), Config(sources=sources), self.cache)

    def data(self, source: str, deliveries: Sequence[Delivery]) -> Data:
        for delivery in deliveries:
            if delivery not in self._found:
                self._found[delivery] = self._find(source, delivery)
        return Data(tuple(self._found[delivery] for delivery in deliveries))

    @cached_property
    def _head(self) -> Tree:
        return self.workspace.repo.head()

    @cached_property
    def _blobs(self) -> dict[str, dict[str, None]]:
        """By path, every blob that it has had on any ref, the newest first."""
        blobs: dict[str, dict[str, None]] = defaultdict(dict)
        for diff in diffs(self.workspace.repo, ["--all"]):
            for touch in diff.touches:
                if touch.new:
                    blobs[touch.path][touch.new] = None
        return blobs

    def _every_version(self, path: str) -> dict[str, bytes]:
        versions = {sha256(data): data for data in map(self.workspace.repo.read, self._blobs[path])}
        for receipt in reversed(store.landed(self._receipts)):
            for step in receipt.steps:
                if step.path == path and step.restore is not None and step.after in versions:
                    earlier = restored(versions[step.after], step.restore)
                    versions[sha256(earlier)] = earlier
        return versions

    def _find(self, source: str, delivery: Delivery) -> File:
        name = Path(delivery.name).name
        for path in self._places(source, name):
            if path.is_file() and (file := self._file(path)).digest == delivery.blake3:
                if path.name == name:
                    return file
                # The name says the format, so a copy that was renamed gets its name back.
                link = self._scratch / f"link-{len(self._found)}" / name
                link.parent.mkdir()
                link.symlink_to(path.absolute())
                return File(link, self.cache)
        raise GoneError(
            f"The delivery {name} of {source} (BLAKE3 {delivery.blake3[:12]}) is missing or has changed.",
            "name a folder that has it with --data DIR",
        )

    def _places(self, source: str, name: str) -> Iterator[Path]:
        """The likeliest first."""
        with suppress(RatchetError):
            configured = locate(load_config(self.workspace.disk).source(source).path, self.workspace.root)
            yield Path(configured).with_name(name)
            if configured not in self._configured:
                self._configured[configured] = Data.at(configured, self.cache)
            yield from (file.path for file in self._configured[configured].files)
        yield self.workspace.root / name
        if self._folder:
            yield from sorted(self._folder.rglob("*"), key=lambda path: path.name != name)
        for oid in [oid for path, oids in self._blobs.items() if path.rpartition("/")[2] == name for oid in oids]:
            stored = self.workspace.repo.read(oid)
            # git may have taken the carriage returns out of a file as it was committed.
            for form, content in enumerate((stored, stored.replace(b"\n", b"\r\n"))):
                (copy := self._scratch / f"{oid}-{form}" / name).parent.mkdir(exist_ok=True)
                if not copy.exists():
                    copy.write_bytes(content)
                yield copy

    def _file(self, path: Path) -> File:
        return self._seen.setdefault(path, File(path, self.cache))


@dataclass(frozen=True)
class Version:
    """The workspace's files as a receipt names them."""

    past: Past
    digests: Mapping[str, str]

    def read(self, path: str) -> bytes | None:
        return self.past.content(path, self.digests[path]) if path in self.digests else None

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.digests if path.startswith(f"{folder}/"))
