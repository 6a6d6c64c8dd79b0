"""Builds a workspace's sources from one version of its files."""

from collections.abc import Callable
from pathlib import Path

from ratchet.adapters.adapter import Adapter, adapter_path, parse_adapter
from ratchet.adapters.schema import Schema, load_schema
from ratchet.adapters.sources.data import Data
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.config import CONFIG, Config, locate
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.protection import VisibleFiles


class Catalog:
    """Policy (the config and the schemas) is fixed; adapters come from whichever files are asked about.

    A source whose adapter is the same in two versions is the same object, so it is scored once.
    """

    def __init__(self, root: Path, policy: Files, config: Config, cache: Cache) -> None:
        self.root, self.policy, self.config, self.cache = root, policy, config, cache
        self.protection = config.protection
        self._schemas: dict[str, Schema] = {}
        self._data: dict[str, Data] = {}
        self._sources: dict[str, Source] = {}

    def schema(self, name: str) -> Schema:
        path = self.config.schema_of(name)
        if path not in self._schemas:
            self._schemas[path] = load_schema(self.policy, path)
        return self._schemas[path]

    def data(self, location: str) -> Data:
        if location not in self._data:
            self._data[location] = Data.at(locate(location, self.root), self.cache)
        return self._data[location]

    def data_of(self, name: str) -> Data:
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

    def source(self, name: str, files: Files, data: Data | None = None) -> Source:
        data = data or self.data_of(name)
        visible = VisibleFiles(files, self.protection.read)
        source = Source(name, data, self.adapter(name, files), self.schema(name), visible, self.cache)
        reading = source.adapter.read.model_dump(mode="json")
        return self._sources.setdefault(
            fingerprint(name, [id(file) for file in data.files], reading, source.rule_keys), source
        )

    def names(self, files: Files) -> list[str]:
        """The sources that have an adapter."""
        return [name for name in self.config.sources if files.read(adapter_path(name)) is not None]


def if_readable(load: Callable[[], Source], score: Callable[[list[Source]], None] | None = None) -> Source | None:
    """A base may have no adapter yet, or one that cannot read today's file. That is what a change is for."""
    try:
        source = load()
        if score:
            score([source])
        source.load()
    except (InputError, DriftError):
        return None
    return source
