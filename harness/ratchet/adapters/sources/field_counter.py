"""Counts the fields of flat records, each on its own, so that a changed rule costs only its own column."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import polars as pl

from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.chunks import ChunkJob, Result
from ratchet.adapters.sources.counting import FileCounts
from ratchet.adapters.sources.small_files import SmallFiles, in_groups
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.tally import Tally, add_up, tally_chunk
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.models import Frozen

MAX_OTHER_RULES = 50
"""A file's entry keeps the tallies of so many earlier rules besides the current ones."""


class FileTallies(Frozen):
    """The cache has one of these for each file, because an entry for each field would cost more than the counting."""

    by_rule: dict[str, Tally] = {}
    """The tallies by the digest of their rule, with the oldest first."""


class FieldCounter:
    def __init__(self, pipeline: Pipeline, rule_keys: Mapping[str, str], cache: Cache) -> None:
        self._pipeline = pipeline
        self._rule_keys = {field: rule_keys[field] for field in pipeline.converters}
        self._cache = cache
        self._known: dict[SourceFile, dict[str, Tally]] = {}

    def has_counted(self, part: SourceFile) -> bool:
        return not self._uncounted(part)

    def count(self, parts: Sequence[SourceFile]) -> list[FileCounts]:
        """Return the counts of each file. Only what the cache lacks is read."""
        for files in in_groups([part for part in parts if self._uncounted(part)]):
            if isinstance(files, SmallFiles):
                self._count_small_files(files)
            else:
                self._count_file(files)
        counts = []
        for part in parts:
            tallies = {field: self._tallies(part)[key] for field, key in self._rule_keys.items()}
            counts.append(FileCounts(records=part.summarize().rows, tallies=tallies))
        return counts

    def _count_file(self, part: SourceFile) -> None:
        bindings = self._pipeline.bind(part.header.columns, self._uncounted(part))
        jobs = {
            field: field_job(binding, partial(tally_chunk, binding.converter))
            for field, binding in bindings.items()
            if not binding.missing
        }
        tallies = dict(zip(jobs, map(add_up, part.run_jobs(list(jobs.values()))), strict=True))
        self._save(part, {field: tallies.get(field) or Tally(empty=part.summarize().rows) for field in bindings})

    def _count_small_files(self, files: SmallFiles) -> None:
        fields = dict.fromkeys(field for part in files.parts for field in self._uncounted(part))
        tallies: list[dict[str, Tally]] = [{} for _ in files.parts]
        for field, binding in self._pipeline.bind(files.columns, fields).items():
            cells = binding.cells(files.rows)
            states = binding.converter.states(cells)
            for by_field, table, span in zip(tallies, files.tables, files.spans, strict=True):
                by_field[field] = tally_chunk(binding.converter, cells.within(span), table, states[span])
        for part, by_field in zip(files.parts, tallies, strict=True):
            self._save(part, by_field)

    def _uncounted(self, part: SourceFile) -> list[str]:
        known = self._tallies(part)
        return [field for field, key in self._rule_keys.items() if key not in known]

    def _tallies(self, part: SourceFile) -> dict[str, Tally]:
        if part not in self._known:
            self._known[part] = (self._cache.load(_key(part), FileTallies) or FileTallies()).by_rule
        return self._known[part]

    def _save(self, part: SourceFile, counted: Mapping[str, Tally]) -> None:
        known = self._tallies(part) | {self._rule_keys[field]: tally for field, tally in counted.items()}
        current = {key: known.pop(key) for key in self._rule_keys.values()}
        others = dict(list(known.items())[-MAX_OTHER_RULES:])
        self._known[part] = self._cache.save(_key(part), FileTallies(by_rule=others | current)).by_rule


def field_job(binding: Binding, work: Callable[[Cells, pl.DataFrame], Result]) -> ChunkJob[Result]:
    """Return a job that calls `work` with what a field reads in each chunk, and the chunk."""
    return ChunkJob(binding.keys, lambda chunk: work(binding.cells(chunk), chunk), binding.converter.cheap)


def _key(part: SourceFile) -> str:
    return fingerprint("tallies", part.key)
