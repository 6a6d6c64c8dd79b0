"""A source as one side of a comparison."""

from collections.abc import Sequence
from functools import cached_property, partial

import polars as pl

from ratchet.adapters.agreement.compare import Comparer
from ratchet.adapters.agreement.links import Index, Links, link
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import fingerprint


class Side:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name

    @cached_property
    def columns(self) -> dict[str, Values]:
        """Raw cells, by column key."""
        source = self.source
        return {
            column.key: Values(partial(self._cells, column.key), source.cache, fingerprint(self.reading, column.key))
            for column in source.columns
        }

    @cached_property
    def fields(self) -> dict[str, Values]:
        """What the adapter makes of them. A constant, or a field with no value, is evidence of nothing."""
        source = self.source
        made = {
            field: Values(partial(self._values, field), source.cache, fingerprint(self.reading, field, key))
            for field, key in source.rule_keys.items()
            if source.keys(field)
        }
        return {field: values for field, values in made.items() if values.profile.count}

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        """By column key, the fields that it fills."""
        readers: dict[str, list[str]] = {}
        for field in self.fields:
            for key in self.source.keys(field):
                readers.setdefault(key, []).append(field)
        return readers

    @cached_property
    def index(self) -> Index:
        return Index(self.source.sample)

    @cached_property
    def reading(self) -> str:
        """A digest of all that the raw sample depends on."""
        return fingerprint([part.key for part in self.source.parts])

    def comparer(self, other: "Side") -> Comparer:
        first, second = sorted((self, other), key=lambda side: side.reading)
        key = fingerprint("links", first.reading, second.reading)
        links = self.source.cache.value(key, Links, lambda: link(first.index, second.index))
        return Comparer(links if first is self else links.turned())

    def shares(self, other: "Side", field: str) -> bool:
        """Whether both mean the same by `field`: sources may have schemas of their own."""
        ours, theirs = self.source.schema.fields.get(field), other.source.schema.fields.get(field)
        return ours is not None and ours == theirs and field in other.source.adapter.fields

    def nearest(self, others: Sequence["Side"], most: int) -> list["Side"]:
        """The sources that fill most of the same fields; among equals, those that follow this one by name."""
        fields = self.source.adapter.fields or self.source.schema.fields
        shared = {other: sum(self.shares(other, field) for field in fields) for other in others if other is not self}
        ranked = sorted(shared, key=lambda other: (-shared[other], other.name < self.name, other.name))
        return [other for other in ranked if shared[other]][:most]

    def _cells(self, key: str) -> pl.Series:
        return self.source.sample[key]

    def _values(self, field: str) -> pl.Series:
        return self.source.converters[field].convert(self.source.cells(field))["value"]
