"""Builds a workspace's sources from one version of its files."""

from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.schema import Schema, load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.config import CONFIG, Config, locate
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.protection import VisibleFiles

Precount = Callable[[list[Source]], None]
"""Counts sources ahead of the evaluator, such as on a cluster."""


class Catalog:
    """The config and the schemas are fixed, and adapters come from whichever files are asked about.

    A source whose adapter is the same in two versions is the same object, so it is scored once.
    """

    def __init__(self, root: Path, policy: Files, config: Config, cache: Cache, *, with_stops: bool = True) -> None:
        """Without `with_stops`, files are spared the checks that version 0.1.0 did not make."""
        self._with_stops = with_stops
        self.root = root
        self.policy = policy
        self.config = config.section(AdapterConfig)
        self.protection = config.protection
        self.cache = cache
        self._schemas: dict[str, Schema] = {}
        self._data: dict[str, SourceData] = {}
        self._sources: dict[str, Source] = {}

    def schema(self, name: str) -> Schema:
        path = self.config.schema_of(name)
        if path not in self._schemas:
            self._schemas[path] = load_schema(self.policy, path)
        return self._schemas[path]

    def has_schema_among(self, paths: Iterable[str]) -> bool:
        """Tell whether any of these files is a source's schema, or a part of one."""
        return not {path for name in self.config.sources for path in self.schema(name).files}.isdisjoint(paths)

    def after(self, candidate: Files, changed: Iterable[str]) -> "Catalog":
        """Return the catalog for a candidate. It is this one, unless a schema is among the files that changed."""
        return self.with_policy(candidate) if self.has_schema_among(changed) else self

    def with_policy(self, policy: Files) -> "Catalog":
        """Return a catalog of the same sources and data, whose schemas come from other files."""
        other = copy(self)
        other.policy = policy
        other._schemas = {}
        other._sources = {}
        return other

    def data(self, location: str) -> SourceData:
        if location not in self._data:
            self._data[location] = SourceData.at(locate(location, self.root), self.cache)
        return self._data[location]

    def data_of(self, name: str) -> SourceData:
        location = self.config.source(name).path
        try:
            return self.data(location)
        except InputError as error:
            raise InputError(f"Source {name}: {error.cause}", f"{error.next_step} (it is set in {CONFIG})") from None

    def adapter(self, name: str, files: Files) -> Adapter:
        path = adapter_path(name)
        text = read_text(files, path)
        if text is None:
            raise InputError(f"{name} has no adapter {path}.", f"ratchet onboard FILE --name {name}")
        return parse_adapter(text, path, self.schema(name))

    def source(self, name: str, files: Files, data: SourceData | None = None) -> Source:
        """Return the source under its adapter in `files`, on `data` or else on its configured files."""
        data = data or self.data_of(name)
        source = self.build(name, self.adapter(name, files), files, data)
        written = source.adapter.model_dump(mode="json", exclude={"fields"})
        key = fingerprint(name, list(map(id, data.files)), written, source.pipeline.table_key, source.rule_keys)
        return self._sources.setdefault(key, source)

    def build(self, name: str, adapter: Adapter, files: Files, data: SourceData) -> Source:
        """Return a new source under any adapter. It can load none of the protected files."""
        if not self._with_stops:
            adapter = adapter.model_copy(update={"read": adapter.read.without_stops()})
        return Source(name, data, adapter, self.schema(name), VisibleFiles(files, self.protection.read), self.cache)

    def names(self, files: Files) -> list[str]:
        """Return the sources that have an adapter in `files`."""
        return [name for name in self.config.sources if files.read(adapter_path(name)) is not None]


def load_if_readable(build: Callable[[], Source], precount: Precount | None = None) -> Source | None:
    """Build a source and read it. Return None if it has no adapter, or one that cannot read its files."""
    try:
        source = build()
        if precount:
            precount([source])
        source.load()
    except (InputError, DriftError):
        return None
    return source
