"""Keeps the other sources from one cycle to the next, so that `work` does not open every source for each of them."""

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.baseline import other_source
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.files import Files


class KnownPeers:
    def __init__(self) -> None:
        self._sources: dict[str, tuple[list[bytes | None], Source]] = {}
        """Each source, with the content of the files that it was built from."""

    def open(self, catalog: Catalog, name: str, files: Files) -> Source:
        """Return the source as `other_source` does. It is the earlier object if nothing that decides it has changed."""
        # These are read in any case, because a receipt names the files that were read for it.
        contents = [files.read(path) for path in (adapter_path(name), *catalog.schema(name).files)]
        if name in self._sources:
            earlier_contents, earlier = self._sources.pop(name)
            if earlier_contents == contents and _is_same_data(earlier.data, catalog.data_of(name)):
                self._sources[name] = contents, earlier
                return earlier
        source = other_source(catalog, name, files)
        if stands_alone(source, files):
            self._sources[name] = contents, source
        return source


def stands_alone(source: Source, files: Files) -> bool:
    """Tell whether a source's adapter works and loads no other file, so that no other file can change it."""
    return not source.is_partial and not source.adapter.loads(files)


def _is_same_data(earlier: SourceData, now: SourceData) -> bool:
    """A file that has changed, or has changed lately, has no known digest."""
    before, after = ([(file.location, file.state, file.known_digest) for file in data.files] for data in (earlier, now))
    return before == after and all(digest for *_, digest in after)
