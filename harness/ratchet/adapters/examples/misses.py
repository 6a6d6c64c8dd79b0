"""Says which examples an adapter does not give, and how its records differ from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ratchet.adapters.examples.comparing import NO_VALUE, table_of_examples, table_of_records
from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.examples.pairing import exact_pairs
from ratchet.adapters.sources.source import Source


@dataclass(frozen=True)
class Place:
    """Where a record is."""

    record: int
    """Its number, from 1 over all the files of its source."""
    file: str
    rows: list[int]


@dataclass(frozen=True)
class FieldDifference:
    """Both values are as `comparable` gives them. Under the path of a list of objects, they are its lengths."""

    field: str
    item: int | None
    """The item's number from 1, if the field is in a list of objects."""
    expected: str | None
    found: str | None


@dataclass(frozen=True)
class Miss:
    example: Example
    nearest: Place | None
    """The record that is most like it, of those that no other example has."""
    differences: list[FieldDifference]
    """This is empty if there is no such record."""


class Misses:
    """The examples that are not given. Their number is known at once, and the rest is worked out when asked for."""

    def __init__(self, examples: Examples, sources: tuple[Source, ...]) -> None:
        self.examples = examples
        self._schema = sources[0].schema
        self.wanted = table_of_examples(examples, sources[0].schema)
        self.records, self.places = table_of_records(sources, self.wanted)
        self._exact = exact_pairs(self.wanted, self.records)

    def __len__(self) -> int:
        return self.wanted.height - self._exact.height

    def schema_path(self, path: str) -> str:
        """Return the path that a receipt may hold. A key of a map is the examples' own text, unless a rule names it."""
        maps = [node.path for node in self._schema.record.walk() if node.is_map and path.startswith(f"{node.path}.")]
        return maps[0] if maps and path not in self._schema.fields else path

    @property
    def missed(self) -> list[Example]:
        return [self.examples.records[example] for example in _without(self.wanted.positions, self._exact["example"])]

    def __iter__(self) -> Iterator[Miss]:
        by_example = defaultdict(list)
        for example, *difference in self.differences.select("example", "field", "item", "expected", "found").rows():
            by_example[example].append(FieldDifference(*difference))
        places = dict(zip(self._nearest["example"], self.places[self._nearest["record"]].iter_rows(), strict=True))
        for example in _without(self.wanted.positions, self._exact["example"]):
            nearest = Place(*places[example]) if example in places else None
            yield Miss(self.examples.records[example], nearest, by_example[example])

    @cached_property
    def differences(self) -> pl.DataFrame:
        """Each `field` and `item` that differs: the positions of `example` and `record`, `expected` and `found`."""
        pairs = self._nearest
        frames = []
        for aligned in self.wanted.beside(pairs["example"], self.records, pairs["record"]):
            for path, (expected, found) in aligned.texts.items():
                frame = aligned.places.with_columns(field=pl.lit(path), expected=expected, found=found)
                frames.append(frame.filter(pl.col("expected") != pl.col("found")))
        differing = pl.concat(frames).sort("pair", "position", maintain_order=True)
        values = pl.col("expected", "found").replace(NO_VALUE, None)
        return pairs[differing["pair"]].hstack(differing.select("field", values, item=pl.col("position") + 1))

    @property
    def without_record(self) -> pl.Series:
        """The positions of the examples that no record is like."""
        return _without(self.wanted.positions, self._exact["example"], self._nearest["example"])

    @property
    def without_example(self) -> pl.Series:
        """The positions of the records that give no example, and are the nearest to none."""
        return _without(self.records.positions, self._exact["record"], self._nearest["record"])

    @cached_property
    def absent_values(self) -> Counter[str]:
        """For each field, how many of the examples that no record is like have a value there that no record has."""
        lost = self.without_record
        counts: Counter[str] = Counter()
        if lost.is_empty():
            return counts
        for path, texts in self.wanted.texts.items():
            counts[path] = int((~texts.gather(lost).is_in(self.records.texts[path].implode())).sum())
        for list_path, items in self.wanted.lists.items():
            owners = items.places["owner"]
            for path, texts in items.texts.items():
                is_absent = ~texts.is_in(self.records.lists[list_path].texts[path].implode())
                counts[path] = owners.filter(owners.is_in(lost.implode()) & is_absent).n_unique()
        return +counts

    @property
    def by_field(self) -> dict[str, int]:
        """How many examples each field misses, the most first."""
        counts = Counter(dict(self.differences.group_by("field").agg(pl.col("example").n_unique()).rows()))
        return dict(sorted((counts + self.absent_values).items(), key=lambda pair: (-pair[1], pair[0])))

    @cached_property
    def _nearest(self) -> pl.DataFrame:
        missed = _without(self.wanted.positions, self._exact["example"])
        spare = _without(self.records.positions, self._exact["record"])
        if missed.is_empty() or spare.is_empty():
            return self._exact.clear()
        from ratchet.adapters.examples.nearest import nearest_pairs  # noqa: PLC0415 - it loads numpy

        return nearest_pairs(self.wanted, self.records, missed, spare)


def find_misses(examples: Examples, source: Source, *samples: Source) -> Misses:
    """Compare examples with the records that `run` would write, each of which can give one example.

    The result is false if every example is given. Raise a `RatchetError` if the files cannot be read.
    """
    return Misses(examples, (source, *samples))


def _without(positions: pl.Series, *taken: pl.Series) -> pl.Series:
    return positions.filter(~positions.is_in(pl.concat(taken).implode()))
