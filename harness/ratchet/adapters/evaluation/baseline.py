"""What a candidate is compared with, even if the schema or the file has changed and broken the current adapter.

The rules that still work are scored all the same. Otherwise a broken adapter would have no counts that could fall.
"""

from functools import partial
from typing import Any

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.catalog import Catalog, Precount, load_if_readable
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.models import parse, toml_or_empty


def working_source(
    catalog: Catalog, name: str, files: Files, data: SourceData | None = None, precount: Precount | None = None
) -> Source | None:
    """Return the source if `files` has an adapter for it that works as it is written."""
    return load_if_readable(lambda: catalog.source(name, files, data), precount)


def baseline(catalog: Catalog, base: Files, after: SourceSet, precount: Precount | None = None) -> SourceSet:
    """Return the base's adapters on the candidate's data."""
    sources = {}
    samples = {}
    for candidate, in_sample in after.all():
        old = working_source(catalog, candidate.name, base, candidate.data, precount)
        old = old or partial_source(catalog, candidate.name, base, candidate.data, candidate)
        if old and in_sample:
            samples[old.name] = old
        elif old:
            sources[old.name] = old
    return SourceSet(sources, samples)


def other_source(catalog: Catalog, name: str, files: Files, data: SourceData | None = None) -> Source:
    """Return a source that the change is not about, or as much of it as works.

    After a change of schema the sources are fixed one at a time, so a broken one must not block the others.
    """
    try:
        source = catalog.source(name, files, data)
        source.compile()
    except InputError:
        working_part = partial_source(catalog, name, files, data or catalog.data_of(name))
        if working_part is None:
            raise
        return working_part
    return source


def partial_source(
    catalog: Catalog, name: str, files: Files, data: SourceData, candidate: Source | None = None
) -> Source | None:
    """Return the source with only the rules that work, read its own way or the candidate's, whichever gives more."""
    path = adapter_path(name)
    document = toml_or_empty(files.read(path))
    all_rules = document.get("fields")
    if not isinstance(all_rules, dict):
        return None
    known_fields = catalog.schema(name).for_paths(all_rules).fields

    def build(parts: dict[str, Any]) -> Source:
        source = catalog.build(name, parse(Adapter, parts, path), files, data)
        source.is_partial = True
        return source

    def with_working_rules(table: dict[str, Any]) -> Source | None:
        rules = {
            field: rule
            for field, rule in all_rules.items()
            if field in known_fields and load_if_readable(partial(build, {**table, "fields": {field: rule}}))
        }
        with_key = load_if_readable(partial(build, {**table, "fields": rules, "record": document.get("record")}))
        return with_key or load_if_readable(partial(build, {**table, "fields": rules}))

    readings = [document.get("read", {}), *([candidate.adapter.read] if candidate else [])]
    for steps in _steps_to_try(document, candidate):
        versions = [version for reading in readings if (version := with_working_rules({"read": reading, **steps}))]
        if versions:
            return max(versions, key=lambda source: sum(map(source.score.ground_of, source.converters)))
    return None


def _steps_to_try(document: dict[str, Any], candidate: Source | None) -> list[dict[str, Any]]:
    """The adapter's own steps come first. If they no longer fit the file, the candidate's stand in, or none."""
    own: dict[str, Any] = {key: document[key] for key in ("tables", "steps") if key in document}
    if not own:
        return [own]
    if candidate is None:
        return [own, {}]
    return [own, {"tables": candidate.adapter.tables, "steps": candidate.adapter.steps}, {}]
