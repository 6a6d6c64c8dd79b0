"""A partner's data as an adapter reads it. Nothing is read until it is needed, and results are cached by content."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.scores import ListCounts, SourceScore
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.rules.cases import Cells, FieldConverter
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, Result
from ratchet.adapters.sources.counting import FileCounts, count_batches
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.field_counter import FieldCounter, field_job
from ratchet.adapters.sources.records import Batch, convert
from ratchet.adapters.sources.sampling import is_in_spread, thinned, thinning_step
from ratchet.adapters.sources.small_files import SmallFiles, for_each_file, in_groups
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.tally import Tally, add_up, in_file
from ratchet.adapters.sources.variety import varied_columns
from ratchet.adapters.steps.counts import add_counts
from ratchet.readers import ROW, Column
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.files import Files, sha256


class Source:
    """The files of one partner, with the adapter that reads them and the schema that it fills."""

    is_partial = False
    """Whether the adapter as written cannot read the files, so that this has only the rules of it that can."""

    def __init__(
        self, name: str, data: SourceData, adapter: Adapter, schema: Schema, files: Files, cache: Cache
    ) -> None:
        self.name = name
        self.data = data
        self.adapter = adapter
        self.pipeline = Pipeline(adapter, schema, files, adapter_path(name))
        self.schema = self.pipeline.schema
        self.files = files
        self.cache = cache
        self.parts = [SourceFile(file, self.pipeline, cache) for file in data.files]
        self._tallies: dict[str, Tally] | None = None

    def with_adapter(self, adapter: Adapter) -> "Source":
        other = Source(self.name, self.data, adapter, self.schema, self.files, self.cache)
        other.reuse(self)
        return other

    def reuse(self, other: "Source") -> None:
        """Take over what another source has read, if it makes the same tables of the same files."""
        if other.data is self.data and other.pipeline.table_key == self.pipeline.table_key:
            for old_part, new_part in zip(other.parts, self.parts, strict=True):
                new_part.reuse(old_part)

    def with_data(self, data: SourceData) -> "Source":
        return Source(self.name, data, self.adapter, self.schema, self.files, self.cache)

    def without_cache(self) -> "Source":
        return Source(self.name, self.data, self.adapter, self.schema, self.files, Cache())

    def compile(self) -> dict[str, FieldConverter]:
        """Build each field's converter, once. Raise `InputError` if a rule cannot fill its field."""
        return self.pipeline.converters

    def count(self) -> dict[str, Tally]:
        """Count each field over every record, once. Raise a `RatchetError` if the files cannot be read."""
        if self._tallies is None:
            by_field: dict[str, list[Tally]] = {field: [] for field in self.converters}
            # Counting comes first, so that the offsets need no pass of their own.
            for counts, part, offset in zip(self._counts, self.parts, self.offsets, strict=True):
                for field, tally in counts.tallies.items():
                    by_field[field].append(in_file(tally, part.file.name, offset))
            self._tallies = {field: add_up(tallies) for field, tallies in by_field.items()}
        return self._tallies

    @cached_property
    def score(self) -> SourceScore:
        """The yield, and what became of the source rows. It has no warnings and no gold score."""
        return self._score(self.tallies, self.parts, self._counts)

    def file_scores(self) -> list[SourceScore]:
        """Return the score of each file on its own."""
        return [
            self._score(counts.tallies, [part], [counts]) for part, counts in zip(self.parts, self._counts, strict=True)
        ]

    def _score(self, tallies: dict[str, Tally], parts: list[SourceFile], counted: list[FileCounts]) -> SourceScore:
        rules = self.adapter.fields
        fields = {field: tally.as_yield(constant=rules[field].is_constant) for field, tally in tallies.items()}
        summaries = [part.summarize() for part in parts]
        records = sum(counts.records for counts in counted)
        skipped: Counter[str] = Counter()
        for summary in summaries:
            skipped.update({rows.what: rows.rows for rows in summary.skipped})
        score = SourceScore(records=records, mapping=self.mapping, fields=fields, skipped=skipped)
        if self.pipeline.is_flat:
            return score
        shape = {
            "rows": add_counts([summary.counts for summary in summaries]),
            "ground": {field: sum(counts.ground[field] for counts in counted) for field in fields},
            "lists": {
                path: sum((counts.lists[path] for counts in counted), ListCounts()) for path in self.pipeline.lists
            },
        }
        return score.model_copy(update=shape)

    def load(self) -> None:
        """Read the files as far as the cache lacks them. Raise a `RatchetError` if they cannot be read."""
        self.count()
        for part in self.parts:
            part.summarize()

    @property
    def converters(self) -> dict[str, FieldConverter]:
        return self.compile()

    @property
    def tallies(self) -> dict[str, Tally]:
        return self.count()

    @property
    def governed(self) -> list[str]:
        """The paths of the adapter and of every file that it loads."""
        return [adapter_path(self.name), *self.adapter.loads(self.files)]

    @cached_property
    def rule_keys(self) -> dict[str, str]:
        """For each field, a digest of all that decides what a cell becomes."""
        keys = {}
        for field, rule in self.adapter.fields.items():
            loaded = [sha256(self.files.read(path) or b"") for path in rule.loads(self.files)]
            keys[field] = fingerprint(rule.model_dump(mode="json"), self.schema.fields[field].spec, field, loaded)
        return keys

    def deciding_keys(self, field: str) -> list[str]:
        """Return the digests of the rules that decide what each row gives a field."""
        pipeline = self.pipeline
        in_list = pipeline.lists.get(self.schema.fields[field].list_path or "", [])
        if in_list and field in pipeline.column_fields and not pipeline.has_list_limits:
            return [self.rule_keys[field]]
        keepers = pipeline.keepers[field].fields if field in pipeline.keepers else []
        return [self.rule_keys[deciding] for deciding in (field, *self.adapter.key, *in_list, *keepers)]

    @cached_property
    def key(self) -> str:
        """A digest of all that decides the source's records."""
        specs = [(field.name, field.spec, field.required) for field in self.schema.fields.values()]
        return fingerprint(
            self.name, [part.key for part in self.parts], self.rule_keys, self.adapter.key, specs, self.schema.outline
        )

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that any of the files has."""
        by_key = {column.key: column for part in self.parts for column in part.header.columns}
        return list(by_key.values())

    @cached_property
    def named_by_cells(self) -> set[str]:
        """The keys of the columns whose headers are the partner's values, which no message may quote."""
        return {column.key for column in self.columns if column.from_cells}

    @property
    def typed(self) -> bool:
        """Whether every file keeps its numbers in typed cells."""
        return all(part.header.typed for part in self.parts)

    @cached_property
    def rows(self) -> int:
        """How many rows the tables have, after any steps."""
        return sum(part.summarize().rows for part in self.parts)

    @cached_property
    def records(self) -> int:
        return sum(self._records_by_part)

    @property
    def offsets(self) -> list[int]:
        """For each part, how many records come before it."""
        return [0, *accumulate(self._records_by_part[:-1])]

    def bind(self, field: str, columns: Sequence[Column]) -> Binding:
        return Binding(self.converters[field], columns)

    def keys(self, field: str) -> list[str]:
        """Return the keys of the columns that give a field its values in the first file, or none if it lacks any."""
        binding = self.bind(field, self.parts[0].header.columns)
        return [] if binding.missing else [matching[0].key for matching in binding.matches]

    def batches(self, part: SourceFile, first: int = 1) -> Iterator[Batch]:
        """Yield every record of one of the files. `first` is the number of its first record."""
        bindings = self.pipeline.bind(part.header.columns)
        keys = list(dict.fromkeys(key for binding in bindings.values() for key in binding.keys))
        return convert(self.pipeline, bindings, part.batches(keys), first)

    @cached_property
    def missing(self) -> dict[str, str]:
        """From a field to a column that it reads and that some file lacks."""
        missing = {}
        for field in self.converters:
            for part in self.parts:
                if absent := self.bind(field, part.header.columns).missing:
                    missing[field] = absent[0]
        return missing

    @cached_property
    def mapping(self) -> dict[str, str]:
        """From a field to the header of the first column that it reads, in the first file."""
        mapping = {}
        for field in self.converters:
            binding = self.bind(field, self.parts[0].header.columns)
            if binding.keys and not binding.missing:
                headers = {column.key: column.header for column in self.parts[0].header.columns}
                mapping[field] = headers[binding.keys[0]]
        return mapping

    def is_scored(self, part: SourceFile) -> bool:
        """Tell whether the cache holds all that counting this part would find."""
        if not part.is_cached:
            return False
        if self.pipeline.is_flat:
            return self._field_counter.has_counted(part)
        return self.cache.get(self._counts_key(part)) is not None

    @cached_property
    def sample(self) -> pl.DataFrame:
        """A bounded sample of the rows of all the files, after any steps, with the partner's columns only."""
        return pl.concat(self.samples, how="diagonal").drop(RECORD, ROW)

    @property
    def sample_places(self) -> list[tuple[int, int]]:
        """For each row of the sample, the position of its file and its source row."""
        return [(position, row) for position, sample in enumerate(self.samples) for row in sample[ROW]]

    @property
    def sample_spread(self) -> pl.Series:
        """Which rows of the sample are spread evenly. The others are there because they come first in a large file."""
        parts = zip(self.parts, self.samples, strict=True)
        return pl.concat([is_in_spread(sample, part.summarize().ticket_limit) for part, sample in parts])

    def sampled_cells(self, field: str) -> Cells:
        """Return what a field reads in each row of the sample."""
        parts = zip(self.parts, self.samples, strict=True)
        return Cells.concat([self.bind(field, part.header.columns).cells(sample) for part, sample in parts])

    def cells(self, field: str) -> pl.Series:
        """Return the text that a field reads in each row of the sample."""
        return self.sampled_cells(field).text.alias(field)

    def converted(self, field: str) -> pl.DataFrame:
        """Return the `value` and the `state` that a field's rule gives each row of the sample."""
        return self.converters[field].convert(self.sampled_cells(field))

    @cached_property
    def values(self) -> pl.DataFrame:
        """The value of each field in each row of the sample."""
        return pl.DataFrame({field: self.converted(field)["value"] for field in self.converters})

    def varied_cells(self, keys: Sequence[str]) -> dict[str, pl.Series]:
        """Return for each column its cells in the sample, and then values of every shape from the other records."""
        if self.sample.height == self.rows:
            return {key: self.sample[key] for key in keys}
        varied: dict[str, list[pl.Series]] = {key: [] for key in keys}
        for files in in_groups(self.parts):
            columns = files.columns if isinstance(files, SmallFiles) else files.header.columns
            present = tuple(column.key for column in columns if column.key in varied)
            job = ChunkJob(present, partial(_varied_in_chunk, present), cheap=True)
            for by_key in [job.work(files.rows)] if isinstance(files, SmallFiles) else files.run_jobs([job])[0]:
                for key, values in by_key.items():
                    varied[key].append(values)
        others = varied_columns({key: pl.concat(varied[key]) for key in keys if varied[key]})
        return {key: pl.concat([self.sample[key], *([others[key]] if key in others else [])]) for key in keys}

    def scan(self, field: str, work: Callable[[Cells, pl.DataFrame], Result]) -> list[Result]:
        """Call `work(cells, chunk)` on chunks that cover every row of a field, and return the results."""
        results = []
        for part in self.parts:
            job = field_job(self.bind(field, part.header.columns), work)
            results += part.run_jobs([job])[0]
        return results

    def _counts_key(self, part: SourceFile) -> str:
        return fingerprint("counts", part.key, self.rule_keys, self.adapter.key, self.schema.outline)

    @cached_property
    def _counts(self) -> list[FileCounts]:
        if self.pipeline.is_flat:
            counts = self._field_counter.count(self.parts)
        else:
            counts = [self._count_records(part) for part in self.parts]
        return list(map(self._with_missing_as_failed, self.parts, counts))

    @cached_property
    def _field_counter(self) -> FieldCounter:
        return FieldCounter(self.pipeline, self.rule_keys, self.cache)

    @property
    def _records_by_part(self) -> list[int]:
        if self.adapter.key:
            return [counts.records for counts in self._counts]
        return [part.summarize().rows for part in self.parts]

    def _count_records(self, part: SourceFile) -> FileCounts:
        def compute() -> FileCounts:
            return count_batches(self.batches(part), self.converters, self.pipeline.lists)

        return self.cache.value(self._counts_key(part), FileCounts, compute)

    def _with_missing_as_failed(self, part: SourceFile, counts: FileCounts) -> FileCounts:
        """A field whose column is gone reads nothing, and that is no honest blank."""
        gone = [field for field in self.missing if self.bind(field, part.header.columns).missing]
        failures = {field: Tally(failed=counts.tallies[field].empty) for field in gone}
        return counts.model_copy(update={"tallies": counts.tallies | failures})

    @cached_property
    def samples(self) -> list[pl.DataFrame]:
        """Each file's share of the sample, with RECORD and ROW."""
        if len(self.parts) == 1:
            return [self.parts[0].sample]
        step = thinning_step(sum(for_each_file(_count_sampled, self.parts)))
        samples = []
        for part in self.parts:
            samples.append(thinned(part.sample, step))
            part.release()
        return samples


def _count_sampled(part: SourceFile) -> int:
    sampled = part.summarize().sampled
    part.release()
    return sampled


def _varied_in_chunk(keys: Sequence[str], chunk: pl.DataFrame) -> dict[str, pl.Series]:
    return varied_columns({key: chunk.get_column(key) for key in keys})
