"""A partner's data seen through an adapter. Everything here is lazy, and cached by content."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate

import polars as pl

from ratchet.adapters.adapter import Adapter, adapter_path
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.chunks import RECORD, Job, Result
from ratchet.adapters.sources.data import Data
from ratchet.adapters.sources.part import SAMPLE_HEAD, SAMPLE_SPREAD, Part
from ratchet.adapters.sources.tally import Tally, has_shape, in_file, shape_of, tally, total
from ratchet.readers import ROW, Column, agreed, find, with_decimal_commas
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256

VALUES_PER_SHAPE, MAX_EVIDENCE = 500, 50_000


class Binding:
    """A field's rule, tied to the columns of one table."""

    def __init__(self, converter: Converter, inputs: list[list[str]], columns: Sequence[Column]) -> None:
        self.converter = converter
        self.found = [find(columns, names) for names in inputs]
        self.gone = [names[0] for names, found in zip(inputs, self.found, strict=True) if not found]
        self.keys = tuple(dict.fromkeys(column.key for found in self.found for column in found))

    def cells(self, batch: pl.DataFrame) -> pl.Series:
        if self.gone:
            return pl.Series([None] * batch.height, dtype=pl.String)
        return self.converter.cells([self._input(batch, found) for found in self.found], batch.height)

    def _input(self, batch: pl.DataFrame, found: list[Column]) -> pl.Series:
        cells, rule = agreed(batch, found), self.converter.rule
        return with_decimal_commas(cells, found[0], [*rule.nulls, *rule.lookup]) if rule.decimal == "," else cells


def compile_rules(adapter: Adapter, schema: Schema, files: Files, path: str) -> dict[str, Converter]:
    """In the schema's order."""
    rules = adapter.fields
    try:
        return {field: Converter(rules[field], spec, files) for field, spec in schema.fields.items() if field in rules}
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.next_step) from None


class Source:
    is_partial = False
    """Its adapter does not work as it is written, and this is what does."""

    def __init__(self, name: str, data: Data, adapter: Adapter, schema: Schema, files: Files, cache: Cache) -> None:
        self.name, self.data, self.adapter = name, data, adapter
        self.schema, self.files, self.cache = schema, files, cache
        self.parts = [Part(file, adapter.read, adapter.inputs, cache) for file in data.files]
        self._converters: dict[str, Converter] | None = None
        self._tallies: dict[str, Tally] | None = None

    def with_adapter(self, adapter: Adapter) -> "Source":
        other = Source(self.name, self.data, adapter, self.schema, self.files, self.cache)
        if adapter.read == self.adapter.read:
            for mine, theirs in zip(self.parts, other.parts, strict=True):
                theirs.learn_from(mine)
        return other

    def with_data(self, data: Data) -> "Source":
        return Source(self.name, data, self.adapter, self.schema, self.files, self.cache)

    def compile(self) -> dict[str, Converter]:
        """Build each field's converter, once. Raise `InputError` if a rule cannot fill its field."""
        if self._converters is None:
            self._converters = compile_rules(self.adapter, self.schema, self.files, adapter_path(self.name))
        return self._converters

    @property
    def converters(self) -> dict[str, Converter]:
        return self.compile()

    def load(self) -> None:
        """Read the files as far as the cache lacks them. Raise a `RatchetError` if they cannot be read."""
        self.count()
        for part in self.parts:
            part.survey()

    @property
    def governed(self) -> list[str]:
        """The adapter and every file that it loads."""
        loaded = {path for rule in self.adapter.fields.values() for path in rule.loads(self.files)}
        return [adapter_path(self.name), *sorted(loaded)]

    @cached_property
    def rule_keys(self) -> dict[str, str]:
        """By field, a digest of all that decides what a cell becomes."""
        return {
            field: fingerprint(
                rule.model_dump(mode="json"),
                self.schema.fields[field].spec,
                field,
                [sha256(self.files.read(path) or b"") for path in rule.loads(self.files)],
            )
            for field, rule in self.adapter.fields.items()
        }

    @cached_property
    def key(self) -> str:
        specs = [(field.name, field.spec, field.required) for field in self.schema.fields.values()]
        return fingerprint(self.name, [part.key for part in self.parts], self.rule_keys, specs)

    @cached_property
    def columns(self) -> list[Column]:
        return list({column.key: column for part in self.parts for column in part.header.columns}.values())

    @property
    def typed(self) -> bool:
        return all(part.header.typed for part in self.parts)

    @cached_property
    def records(self) -> int:
        return sum(part.outline.records for part in self.parts)

    @property
    def offsets(self) -> list[int]:
        """For each part, how many records come before it."""
        return [0, *accumulate(part.outline.records for part in self.parts[:-1])]

    def bind(self, field: str, columns: Sequence[Column]) -> Binding:
        return Binding(self.converters[field], self.adapter.fields[field].inputs, columns)

    def keys(self, field: str) -> list[str]:
        binding = self.bind(field, self.parts[0].header.columns)
        return [] if binding.gone else [found[0].key for found in binding.found]

    @cached_property
    def missing(self) -> dict[str, str]:
        """From field to a column that it reads and that some file lacks."""
        bindings = ((field, self.bind(field, part.header.columns)) for field in self.converters for part in self.parts)
        return {field: binding.gone[0] for field, binding in bindings if binding.gone}

    @cached_property
    def mapping(self) -> dict[str, str]:
        bindings = {field: self.bind(field, self.parts[0].header.columns) for field in self.converters}
        return {field: bound.found[0][0].header for field, bound in bindings.items() if bound.keys and not bound.gone}

    def count(self) -> dict[str, Tally]:
        """Count each field over every record, once. Raise a `RatchetError` if the files cannot be read."""
        if self._tallies is None:
            by_part = [self._tally(part) for part in self.parts]
            placed: dict[str, list[Tally]] = {field: [] for field in self.converters}
            for part, tallies, offset in zip(self.parts, by_part, self.offsets, strict=True):
                for field, counted in tallies.items():
                    placed[field].append(in_file(counted, part.file.name, offset))
            self._tallies = {field: total(tallies) for field, tallies in placed.items()}
        return self._tallies

    @property
    def tallies(self) -> dict[str, Tally]:
        return self.count()

    def is_scored(self, part: Part) -> bool:
        return part.is_known and all(self.cache.get(self._tally_key(part, field)) for field in self.converters)

    @cached_property
    def sample(self) -> pl.DataFrame:
        return pl.concat(self._samples, how="diagonal").drop(RECORD, ROW)

    def cells(self, field: str) -> pl.Series:
        samples = zip(self.parts, self._samples, strict=True)
        return pl.concat([self.bind(field, part.header.columns).cells(sample) for part, sample in samples]).alias(field)

    @cached_property
    def values(self) -> pl.DataFrame:
        return pl.DataFrame(
            {field: made.convert(self.cells(field))["value"] for field, made in self.converters.items()}
        )

    def whole(self, keys: Sequence[str]) -> dict[str, pl.Series]:
        """Evidence of whole columns: the sample's cells, then values of every shape from the rest."""
        if self.sample.height == self.records:
            return {key: self.sample[key] for key in keys}
        found: dict[str, list[pl.Series]] = {key: [] for key in keys}
        for part in self.parts:
            present = [column.key for column in part.header.columns if column.key in found]
            jobs = [Job((key,), partial(_varied_in, key)) for key in present]
            for key, chunks in zip(present, part.sweep(jobs), strict=True):
                found[key] += chunks
        return {key: pl.concat([self.sample[key], _varied(pl.concat(found[key]))]) for key in keys}

    def scan(self, field: str, work: Callable[[pl.Series, pl.DataFrame], Result]) -> list[Result]:
        """The results of `work(cells, chunk)` over every record of a field."""
        return [result for part in self.parts for result in part.sweep([self._job(part, field, work)])[0]]

    def _job(self, part: Part, field: str, work: Callable[[pl.Series, pl.DataFrame], Result]) -> Job[Result]:
        binding = self.bind(field, part.header.columns)
        return Job(binding.keys, lambda chunk: work(binding.cells(chunk), chunk), binding.converter.cheap)

    def _tally_key(self, part: Part, field: str) -> str:
        return fingerprint("tally", part.key, self.rule_keys[field])

    def _tally(self, part: Part) -> dict[str, Tally]:
        keys = {field: self._tally_key(part, field) for field in self.converters}
        found = {field: known for field, key in keys.items() if (known := self.cache.load(key, Tally))}
        gone = [field for field in keys if self.bind(field, part.header.columns).gone]
        wanted = [field for field in keys if field not in found and field not in gone]
        jobs = [self._job(part, field, partial(tally, self.converters[field])) for field in wanted]
        for field, chunks in zip(wanted, part.sweep(jobs), strict=True):
            found[field] = self.cache.save(keys[field], total(chunks))
        return found | {field: Tally(failed=part.outline.records) for field in gone}

    @cached_property
    def _samples(self) -> list[pl.DataFrame]:
        samples = [part.sample for part in self.parts]
        step = -(-sum(sample.height for sample in samples) // (SAMPLE_HEAD + SAMPLE_SPREAD + 1))
        return [sample.gather_every(step) for sample in samples] if step > 1 else samples


def _varied_in(key: str, chunk: pl.DataFrame) -> pl.Series:
    return _varied(chunk[key])


def _varied(cells: pl.Series) -> pl.Series:
    """A bounded choice of distinct values that keeps every shape, and both ends of each shape's range."""
    values = _thinned(cells.drop_nulls()).unique().sort().to_frame("value")
    if values.height > VALUES_PER_SHAPE:
        shape = shape_of(pl.col("value"))
        rank, size = pl.int_range(pl.len()).over("shape"), pl.len().over("shape")
        spread = (rank % (size // VALUES_PER_SHAPE + 1) == 0) | (rank == size - 1)
        values = values.with_columns(shape=shape).filter(spread).sort(rank, "value").head(MAX_EVIDENCE)
    return (values["value"] + "").alias(cells.name)


def _thinned(cells: pl.Series) -> pl.Series:
    """Leaves out most cells of the commonest shapes: to match a known shape is far quicker than to work one out."""
    if len(cells) <= MAX_EVIDENCE // 2:
        return cells
    probe = cells.gather_every(len(cells) // (4 * VALUES_PER_SHAPE))
    counts = probe.to_frame("value").group_by(shape=shape_of(pl.col("value"))).len()
    usual = has_shape(cells, counts.filter(pl.col("len") >= VALUES_PER_SHAPE // 10)["shape"])
    common = cells.filter(usual)
    return pl.concat(
        [probe, pl.Series([common.min(), common.max()], dtype=pl.String).drop_nulls(), cells.filter(~usual)]
    )
