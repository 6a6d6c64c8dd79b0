"""What a candidate is compared with, where the schema or the file has moved on and the base no longer works whole.

The rules that still work are scored all the same. Otherwise a base that fails would have no counts to fall.
"""

from collections.abc import Callable
from typing import Any

from ratchet.adapters.adapter import Adapter, adapter_path
from ratchet.adapters.catalog import Catalog, if_readable
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.sources.data import Data
from ratchet.adapters.sources.source import Source
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import load_toml, parse
from ratchet.workspace.protection import VisibleFiles

Score = Callable[[list[Source]], None]


def if_whole(
    catalog: Catalog, name: str, files: Files, data: Data | None = None, score: Score | None = None
) -> Source | None:
    """The source, if these files have an adapter for it that works as it is."""
    return if_readable(lambda: catalog.source(name, files, data), score)


def baseline(catalog: Catalog, base: Files, after: SourceSet, score: Score | None = None) -> SourceSet:
    """The base's adapters on the candidate's data."""

    def of(new: Source) -> Source | None:
        return if_whole(catalog, new.name, base, new.data, score) or salvage(catalog, new.name, base, new.data, new)

    return SourceSet(
        *({name: old for name, new in group.items() if (old := of(new))} for group in (after.sources, after.samples))
    )


def bystander(catalog: Catalog, name: str, files: Files, data: Data | None = None) -> Source:
    """A source that the change is not about. After a change of schema each is mended in its turn, and none may wait."""
    try:
        source = catalog.source(name, files, data)
        source.compile()
    except InputError:
        if (saved := salvage(catalog, name, files, data or catalog.data_of(name))) is None:
            raise
        return saved
    return source


def salvage(catalog: Catalog, name: str, files: Files, data: Data, candidate: Source | None = None) -> Source | None:
    """The rules that work by themselves, read their own way or the candidate's, whichever gives more."""
    path, schema = adapter_path(name), catalog.schema(name)

    def load(read: object, rules: dict[str, Any]) -> Source:
        adapter = parse(Adapter, {"read": read, "fields": rules}, path)
        source = Source(name, data, adapter, schema, VisibleFiles(files, catalog.protection.read), catalog.cache)
        source.is_partial = True
        return source

    def scored(read: object, rules: dict[str, Any]) -> Source | None:
        return if_readable(lambda: load(read, rules))

    try:
        table = load_toml(read_text(files, path) or "", path)
    except InputError:
        return None
    if not isinstance(rules := table.get("fields"), dict):
        return None
    found: list[Source] = []
    for read in [table.get("read", {}), *([candidate.adapter.read] if candidate else [])]:
        working = {
            field: rule for field, rule in rules.items() if field in schema.fields and scored(read, {field: rule})
        }
        found += filter(None, [scored(read, working)])
    return max(found, key=lambda source: sum(tally.produced for tally in source.tallies.values()), default=None)
