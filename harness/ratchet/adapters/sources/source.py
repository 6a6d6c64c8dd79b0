"""A partner's data as an adapter reads it. Nothing is read until it is needed, and results are cached by content."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.config import adapter_path
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, Result
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.sampling import thin_together
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.tally import Tally, add_up, in_file, tally_chunk, with_reasons
from ratchet.adapters.sources.variety import varied_values
from ratchet.readers import ROW, Column, find_columns, merge_duplicates, with_decimal_commas
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256


class Binding:
    """A field's rule, tied to the columns of one table."""

    def __init__(self, converter: Converter, inputs: list[list[str]], columns: Sequence[Column]) -> None:
        """`inputs` has, for each column that the rule reads, the headers that it may have."""
        self.converter = converter
        self.matches = [find_columns(columns, names) for names in inputs]
        """For each input, the columns that match it."""
        self.missing = [names[0] for names, matching in zip(inputs, self.matches, strict=True) if not matching]
        """The inputs that the table lacks."""
        self.keys = tuple(dict.fromkeys(column.key for matching in self.matches for column in matching))

    def cells(self, batch: pl.DataFrame) -> pl.Series:
        """Return what the rule reads in each row. That is null if the table lacks an input."""
        if self.missing:
            return pl.Series([None] * batch.height, dtype=pl.String)
        return self.converter.cells([self._input(batch, matching) for matching in self.matches], batch.height)

    def _input(self, batch: pl.DataFrame, matching: list[Column]) -> pl.Series:
        cells = merge_duplicates(batch, matching)
        rule = self.converter.rule
        if rule.decimal == ",":
            return with_decimal_commas(cells, matching[0], [*rule.nulls, *rule.lookup])
        return cells


def compile_rules(adapter: Adapter, schema: Schema, files: Files, path: str) -> dict[str, Converter]:
    """Return a converter for each field that the adapter fills, in the schema's order. Errors name its `path`."""
    rules = adapter.fields
    try:
        return {field: Converter(rules[field], spec, files) for field, spec in schema.fields.items() if field in rules}
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.next_step) from None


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
        self.schema = schema
        self.files = files
        self.cache = cache
        self.parts = [SourceFile(file, adapter.read, adapter.inputs, cache) for file in data.files]
        self._converters: dict[str, Converter] | None = None
        self._tallies: dict[str, Tally] | None = None

    def with_adapter(self, adapter: Adapter) -> "Source":
        other = Source(self.name, self.data, adapter, self.schema, self.files, self.cache)
        if adapter.read == self.adapter.read:
            for old_part, new_part in zip(self.parts, other.parts, strict=True):
                new_part.reuse(old_part)
        return other

    def with_data(self, data: SourceData) -> "Source":
        return Source(self.name, data, self.adapter, self.schema, self.files, self.cache)

    def compile(self) -> dict[str, Converter]:
        """Build each field's converter, once. Raise `InputError` if a rule cannot fill its field."""
        if self._converters is None:
            self._converters = compile_rules(self.adapter, self.schema, self.files, adapter_path(self.name))
        return self._converters

    def count(self) -> dict[str, Tally]:
        """Count each field over every record, once. Raise a `RatchetError` if the files cannot be read."""
        if self._tallies is None:
            # Counting comes first, so that the offsets need no pass of their own.
            by_part = [self._count_part(part) for part in self.parts]
            by_field: dict[str, list[Tally]] = {field: [] for field in self.converters}
            for part, tallies, offset in zip(self.parts, by_part, self.offsets, strict=True):
                for field, tally in tallies.items():
                    by_field[field].append(in_file(tally, part.file.name, offset))
            self._tallies = {field: add_up(tallies) for field, tallies in by_field.items()}
        return self._tallies

    def load(self) -> None:
        """Read the files as far as the cache lacks them. Raise a `RatchetError` if they cannot be read."""
        self.count()
        for part in self.parts:
            part.summarize()

    @property
    def converters(self) -> dict[str, Converter]:
        return self.compile()

    @property
    def tallies(self) -> dict[str, Tally]:
        return self.count()

    @property
    def governed(self) -> list[str]:
        """The paths of the adapter and of every file that it loads."""
        loaded = {path for rule in self.adapter.fields.values() for path in rule.loads(self.files)}
        return [adapter_path(self.name), *sorted(loaded)]

    @cached_property
    def rule_keys(self) -> dict[str, str]:
        """For each field, a digest of all that decides what a cell becomes."""
        keys = {}
        for field, rule in self.adapter.fields.items():
            loaded = [sha256(self.files.read(path) or b"") for path in rule.loads(self.files)]
            keys[field] = fingerprint(rule.model_dump(mode="json"), self.schema.fields[field].spec, field, loaded)
        return keys

    @cached_property
    def key(self) -> str:
        """A digest of all that decides the source's records."""
        specs = [(field.name, field.spec, field.required) for field in self.schema.fields.values()]
        return fingerprint(self.name, [part.key for part in self.parts], self.rule_keys, specs)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that any of the files has."""
        by_key = {column.key: column for part in self.parts for column in part.header.columns}
        return list(by_key.values())

    @property
    def typed(self) -> bool:
        """Whether every file keeps its numbers in typed cells."""
        return all(part.header.typed for part in self.parts)

    @cached_property
    def records(self) -> int:
        return sum(part.summarize().records for part in self.parts)

    @property
    def offsets(self) -> list[int]:
        """For each part, how many records come before it."""
        return [0, *accumulate(part.summarize().records for part in self.parts[:-1])]

    def bind(self, field: str, columns: Sequence[Column]) -> Binding:
        return Binding(self.converters[field], self.adapter.fields[field].inputs, columns)

    def keys(self, field: str) -> list[str]:
        """Return the keys of the columns that a field reads in the first file, or none if that lacks any of them."""
        binding = self.bind(field, self.parts[0].header.columns)
        return [] if binding.missing else [matching[0].key for matching in binding.matches]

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
                mapping[field] = binding.matches[0][0].header
        return mapping

    def is_scored(self, part: SourceFile) -> bool:
        """Tell whether the cache holds all that counting this part would find."""
        return part.is_cached and all(self.cache.get(self._tally_key(part, field)) for field in self.converters)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """A bounded sample of the records of all the files, with the partner's columns only."""
        return pl.concat(self._samples, how="diagonal").drop(RECORD, ROW)

    def cells(self, field: str) -> pl.Series:
        """Return what a field reads in each record of the sample."""
        cells = []
        for part, sample in zip(self.parts, self._samples, strict=True):
            cells.append(self.bind(field, part.header.columns).cells(sample))
        return pl.concat(cells).alias(field)

    @cached_property
    def values(self) -> pl.DataFrame:
        """The canonical records of the sample."""
        values = {field: converter.convert(self.cells(field))["value"] for field, converter in self.converters.items()}
        return pl.DataFrame(values)

    def varied_cells(self, keys: Sequence[str]) -> dict[str, pl.Series]:
        """Return for each column its cells in the sample, and then values of every shape from the other records."""
        if self.sample.height == self.records:
            return {key: self.sample[key] for key in keys}
        varied: dict[str, list[pl.Series]] = {key: [] for key in keys}
        for part in self.parts:
            present = [column.key for column in part.header.columns if column.key in varied]
            jobs = [ChunkJob((key,), partial(_varied_in_chunk, key)) for key in present]
            for key, results in zip(present, part.run_jobs(jobs), strict=True):
                varied[key] += results
        return {key: pl.concat([self.sample[key], varied_values(pl.concat(varied[key]))]) for key in keys}

    def scan(self, field: str, work: Callable[[pl.Series, pl.DataFrame], Result]) -> list[Result]:
        """Call `work(cells, chunk)` on chunks that cover every record of a field, and return the results."""
        results = []
        for part in self.parts:
            job = _field_job(self.bind(field, part.header.columns), work)
            results += part.run_jobs([job])[0]
        return results

    def _tally_key(self, part: SourceFile, field: str) -> str:
        return fingerprint("tally", part.key, self.rule_keys[field])

    def _count_part(self, part: SourceFile) -> dict[str, Tally]:
        tallies = {}
        jobs = {}
        unbound = []
        for field, converter in self.converters.items():
            if cached := self.cache.load(self._tally_key(part, field), Tally):
                tallies[field] = cached
            elif (binding := self.bind(field, part.header.columns)).missing:
                unbound.append(field)
            else:
                jobs[field] = _field_job(binding, partial(tally_chunk, converter))
        for field, results in zip(jobs, part.run_jobs(list(jobs.values())), strict=True):
            tally = with_reasons(add_up(results), self.converters[field])
            tallies[field] = self.cache.save(self._tally_key(part, field), tally)
        for field in unbound:
            tallies[field] = Tally(failed=part.summarize().records)
        return tallies

    @cached_property
    def _samples(self) -> list[pl.DataFrame]:
        return thin_together([part.sample for part in self.parts])


def _field_job(binding: Binding, work: Callable[[pl.Series, pl.DataFrame], Result]) -> ChunkJob[Result]:
    return ChunkJob(binding.keys, lambda chunk: work(binding.cells(chunk), chunk), binding.converter.cheap)


def _varied_in_chunk(key: str, chunk: pl.DataFrame) -> pl.Series:
    return varied_values(chunk[key])
