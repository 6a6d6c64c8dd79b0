"""Examples and finished records as tables of comparable text, so that joins can compare them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ratchet.adapters.examples.example import Example, Examples, Values
from ratchet.adapters.examples.values import comparable_column
from ratchet.adapters.records.columns import items_of, parts_of, where
from ratchet.adapters.schema import FieldSpec, Node, Schema
from ratchet.adapters.sources.records import Batch
from ratchet.adapters.sources.source import Source

NO_VALUE = ""
"""The text of a field that has no value. A null stands for a key that an example leaves out."""
NO_PLACES = pl.DataFrame(schema={"record": pl.Int64, "file": pl.String, "rows": pl.List(pl.Int64)})


@dataclass(frozen=True)
class Items:
    """The items of one list of objects, in all the examples or all the records."""

    places: pl.DataFrame
    """For each item, the position of its `owner`, and its own `position` in the list."""
    texts: dict[str, pl.Series]


@dataclass(frozen=True)
class TextTable:
    """Examples or records, with only the fields that some example speaks of."""

    height: int
    texts: dict[str, pl.Series]
    """The fields outside of lists of objects. The path of such a list, as `variants[]`, has its length."""
    lists: dict[str, Items]

    @cached_property
    def positions(self) -> pl.Series:
        return pl.int_range(self.height, dtype=pl.UInt32, eager=True)

    def beside(self, owners: pl.Series, other: "TextTable", others: pl.Series) -> Iterator["Aligned"]:
        """Pair the examples at `owners` with the rows at `others`: first their plain fields, then each list's items."""
        pairs = pl.DataFrame({"owner": owners, "other": others}).with_row_index("pair")
        yield Aligned(
            pairs.select("pair", position=pl.lit(None, pl.Int64)),
            {path: (texts.gather(owners), other.texts[path].gather(others)) for path, texts in self.texts.items()},
        )
        for list_path, items in self.lists.items():
            other_items = other.lists[list_path]
            other_places = other_items.places.rename({"owner": "other"}).with_row_index("theirs")
            joined = pairs.join(items.places.with_row_index("own"), on="owner")
            joined = joined.join(other_places, on=["other", "position"], how="left")
            texts = {
                path: (own.gather(joined["own"]), other_items.texts[path].gather(joined["theirs"]).fill_null(NO_VALUE))
                for path, own in items.texts.items()
            }
            yield Aligned(joined.select("pair", "position"), texts)


@dataclass(frozen=True)
class Aligned:
    places: pl.DataFrame
    """For each row, the number of its `pair` and, if it is an item, its `position` in the list."""
    texts: dict[str, tuple[pl.Series, pl.Series]]
    """For each field, what the example has and what the other has."""


def table_of_examples(examples: Examples, schema: Schema) -> TextTable:
    records = examples.records
    specs = schema.for_paths(examples.fields).fields
    texts = _example_texts([_with_empty_maps(example, specs) for example in records], specs)
    lists = {}
    for path in dict.fromkeys(path for example in records for path in example.items):
        given = [example.items.get(path) for example in records]
        lengths = pl.Series([None if items is None else len(items) for items in given], dtype=pl.UInt32)
        texts[path] = lengths.cast(pl.String)
        item_texts = _example_texts([item for items in given for item in items or ()], specs)
        lists[path] = Items(_item_places(lengths), item_texts)
    return TextTable(len(records), texts, lists)


def _with_empty_maps(example: Example, specs: dict[str, FieldSpec]) -> Values:
    if not example.empty_maps:
        return example.values
    starts = tuple(f"{path}." for path in example.empty_maps)
    return {path: None for path in specs if path.startswith(starts) and "[]" not in path} | example.values


def _example_texts(rows: list[Values], specs: dict[str, FieldSpec]) -> dict[str, pl.Series]:
    texts = {}
    for path in dict.fromkeys(path for paths in dict.fromkeys(map(tuple, rows)) for path in paths):
        values = [row.get(path) for row in rows]
        is_given = pl.Series([path in row for row in rows])
        texts[path] = where(is_given, _texts(_series(values), _spec_of(path, specs)))
    return texts


def _series(values: list[object]) -> pl.Series:
    """polars takes a list's type from the first, and an empty one has none. It is no value in any case."""
    return pl.Series([None if value == [] else value for value in values], strict=False)


def _spec_of(path: str, specs: dict[str, FieldSpec]) -> FieldSpec:
    """An adapter may fill a list of plain values item by item, and the schema may have lost a field since."""
    return specs.get(path) or specs.get(f"{path}[]") or FieldSpec(path, {})


def _texts(values: pl.Series, spec: FieldSpec) -> pl.Series:
    return comparable_column(values, spec).alias("").fill_null(NO_VALUE)


def _item_places(lengths: pl.Series) -> pl.DataFrame:
    owners = pl.DataFrame({"length": lengths}).with_row_index("owner").filter(pl.col("length") > 0)
    return owners.select("owner", position=pl.int_ranges("length")).explode("position")


def table_of_records(sources: Sequence[Source], like: TextTable) -> tuple[TextTable, pl.DataFrame]:
    """Return the records as `run` writes them, and for each its `record` number, `file` and source `rows`."""
    item_paths = [path for items in like.lists.values() for path in items.texts]
    pieces = {path: [pl.Series(dtype=pl.String)] for path in (*like.texts, *item_paths)}
    places = [NO_PLACES]
    for source, name, batch in _batches(sources):
        records = _built(source, batch)
        columns = dict(_leaf_columns(source.pipeline.record_builder().tree, records.to_struct()))
        for path in like.texts:
            blank = pl.repeat("0" if path in like.lists else NO_VALUE, records.height, eager=True)
            pieces[path].append(_column_texts(columns, path, source.schema, blank))
        for list_path, items in like.lists.items():
            blank = pl.repeat(NO_VALUE, int(pieces[list_path][-1].cast(pl.Int64).sum()), eager=True)
            for path in items.texts:
                pieces[path].append(_column_texts(columns, path, source.schema, blank))
        place = pl.select(record=batch.records.unique(maintain_order=True), file=pl.lit(name), rows=batch.source_rows())
        places.append(place.cast(NO_PLACES.schema))

    texts = {path: pl.concat(parts, rechunk=True) for path, parts in pieces.items()}
    lists = {
        list_path: Items(_item_places(texts[list_path].cast(pl.UInt32)), {path: texts[path] for path in items.texts})
        for list_path, items in like.lists.items()
    }
    all_places = pl.concat(places)
    return TextTable(all_places.height, {path: texts[path] for path in like.texts}, lists), all_places


def give_same_records(first: Source, second: Source) -> bool:
    if first.records != second.records:
        return False
    own, other = ([_built(source, batch) for _, _, batch in _batches([source])] for source in (first, second))
    return not own or pl.concat(own).equals(pl.concat(other))


def _built(source: Source, batch: Batch) -> pl.DataFrame:
    return source.pipeline.record_builder().build(batch.values, batch.states, batch.records).records


def _batches(sources: Sequence[Source]) -> Iterator[tuple[Source, str, Batch]]:
    """Yield each batch with its file's name. A sample that is also a configured file counts once."""
    seen: set[str] = set()
    for source in sources:
        first = 1
        for part in source.parts:
            if seen and part.file.digest() in seen:
                continue
            for batch in source.batches(part, first):
                first = batch.records[-1] + 1
                yield source, part.file.name, batch
        if source is not sources[-1]:
            seen.update(part.file.digest() for part in source.parts)


def _column_texts(columns: dict[str, pl.Series], path: str, schema: Schema, blank: pl.Series) -> pl.Series:
    return _texts(columns[path], _spec_of(path, schema.fields)) if path in columns else blank


def _leaf_columns(node: Node, values: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    """Take built records apart, under the paths that an example uses."""
    if node.item and node.item.shape == "object":
        yield node.item.path, values.list.len().fill_null(0).cast(pl.Int64)
        yield from _leaf_columns(node.item, items_of(values)[0])
    elif node.shape == "object":
        is_map = isinstance(values.dtype, pl.Map)
        parts = {key: values.map.get(key) for key in node.children} if is_map else parts_of(values)
        for key, child in node.children.items():
            yield from _leaf_columns(child, parts[key])
    else:
        yield node.path, values
