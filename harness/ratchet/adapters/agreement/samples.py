"""A source's sample, prepared for comparison with those of other sources."""

from collections.abc import Sequence
from functools import cache, cached_property, partial, reduce

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import LinkedComparer
from ratchet.adapters.agreement.links import KeyIndex, LinkedRows, link
from ratchet.adapters.agreement.repeats import once_per_group
from ratchet.adapters.sources.source import Source
from ratchet.readers import ROW
from ratchet.workspace.cache import fingerprint


class SampledSource:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        self.keys = cache(source.keys)
        """Return the keys of the columns that give a field its values."""

    @cached_property
    def columns(self) -> dict[str, ColumnValues]:
        """The raw cells, by column key."""
        columns = {}
        for column in self.source.columns:
            cache_key = fingerprint(self.digest, column.key)
            columns[column.key] = ColumnValues(partial(self._cells, column.key), self.source.cache, cache_key)
        return columns

    @cached_property
    def fields(self) -> dict[str, ColumnValues]:
        """The normalized values, by field. Constants and fields with no value show nothing, and are left out."""
        fields = {}
        for field, rule_key in self.source.rule_keys.items():
            if not self.keys(field):
                continue
            cache_key = fingerprint(self.digest, field, rule_key)
            values = ColumnValues(partial(self._normalized, field), self.source.cache, cache_key)
            if values.profile.count:
                fields[field] = values
        return fields

    @cached_property
    def counted(self) -> dict[str, ColumnValues]:
        """The same fields, where a value that the rows of one record or of one source row repeat counts once."""
        source = self.source
        if not (source.adapter.steps or source.adapter.key):
            return self.fields
        return {
            field: ColumnValues(partial(self._counted, field), source.cache, fingerprint("counted", source.key, field))
            for field in self.fields
        }

    @cached_property
    def fields_by_column(self) -> dict[str, list[str]]:
        fields: dict[str, list[str]] = {}
        for field in self.fields:
            for key in self.keys(field):
                fields.setdefault(key, []).append(field)
        return fields

    @cached_property
    def key_index(self) -> KeyIndex:
        return KeyIndex(self.source.sample)

    @cached_property
    def digest(self) -> str:
        """A digest of all that the raw sample depends on."""
        return fingerprint([part.key for part in self.source.parts])

    def header(self, field: str) -> str:
        """Return the header of the field's column. Columns that the field joins count as one, "first + last"."""
        return " + ".join(self.keys(field))

    def link_with(self, other: "SampledSource") -> LinkedComparer:
        """Find the records that both have, and return a comparer over them. Both directions share a cache entry."""
        first, second = sorted((self, other), key=lambda sampled: sampled.digest)
        cache_key = fingerprint("links", first.digest, second.digest)
        links = self.source.cache.value(cache_key, LinkedRows, lambda: link(first.key_index, second.key_index))
        return LinkedComparer(links if first is self else links.swapped())

    def shares_field(self, other: "SampledSource", field: str) -> bool:
        """Return whether `other` fills the field and defines it as we do. Sources may have schemas of their own."""
        spec = self.source.schema.fields.get(field)
        return (
            spec is not None and spec == other.source.schema.fields.get(field) and field in other.source.adapter.fields
        )

    def closest_peers(self, others: Sequence["SampledSource"], limit: int) -> list["SampledSource"]:
        """Return the sources that fill most of the same fields. Among equals, those next by name come first."""
        fields = self.source.adapter.fields or self.source.schema.fields
        shared = {}
        for other in others:
            if other.source.schema is self.source.schema:
                count = len(fields.keys() & other.source.adapter.fields.keys())
            else:
                count = sum(self.shares_field(other, field) for field in fields)
            if count and other is not self:
                shared[other] = count
        return sorted(shared, key=lambda other: (-shared[other], other.name < self.name, other.name))[:limit]

    @cached_property
    def _groups(self) -> list[pl.Series]:
        """For each row of the sample, a hash of its source row and, if there is a key, one of its record."""
        samples = [sample.select(ROW) for sample in self.source.samples]
        rows = pl.concat(sample.with_columns(file=pl.lit(index)) for index, sample in enumerate(samples))
        if not self.source.adapter.key:
            return [rows.hash_rows()]
        key = [self._normalized(field).alias(str(index)) for index, field in enumerate(self.source.adapter.key)]
        keys = pl.DataFrame([rows["file"], *key])
        has_key = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        return [rows.hash_rows(), keys.hash_rows().zip_with(has_key, rows.hash_rows())]

    def _counted(self, field: str) -> pl.Series:
        return reduce(once_per_group, self._groups, self.fields[field].series)

    def _cells(self, key: str) -> pl.Series:
        return self.source.sample[key]

    def _normalized(self, field: str) -> pl.Series:
        return self.source.converted(field)["value"]
