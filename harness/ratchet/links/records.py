"""The records of several sources as one table, in which each has a position."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import polars as pl

from ratchet.adapters.records import conformed, stacked
from ratchet.adapters.records.columns import items_of, lists_of, parts_of, where
from ratchet.adapters.records.json_text import as_text
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.links.evidence import ShownRecord
from ratchet.links.keys import Keys, written_key
from ratchet.links.matching.table import Positions, Table
from ratchet.links.rules import ID, SettledPair
from ratchet.links.source_records import SourceRecords, written_id, written_ids
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.threads import in_order

ABSENT = -1
"""The position of a record that is not in the table."""
MAX_EXACT = 10**15
"""A float holds no more digits than this. A longer number is an identifier, and is compared as text."""
PLACEHOLDERS = sorted(set(USUAL_NULLS) - {"na", "none"})
"""The two that are left out are also a country and an answer."""


class Records:
    """`parts` are in the order of their sources' names."""

    def __init__(self, parts: Sequence[SourceRecords]) -> None:
        self.parts = {part.source.name: part for part in parts}
        empty = stacked({name: part.records.clear() for name, part in self.parts.items()})
        self.frame = pl.concat([conformed(part.records, empty) for part in parts], rechunk=True)
        self.given = pl.concat([part.given for part in parts], how="diagonal", rechunk=True).fill_null(False)
        self.names = pl.concat([part.names for part in parts], rechunk=True)
        self.keys: Keys = self.names["key"].to_numpy()
        ends = list(accumulate((part.records.height for part in parts), initial=0))
        self.spans = {name: range(ends[at], ends[at + 1]) for at, name in enumerate(self.parts)}
        paths = [path for part in parts for path in part.source.adapter.fields]
        self.tree = parts[0].source.schema.for_paths(paths).record

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def digest(self) -> str:
        """A digest of all that decides the records."""
        sources = [part.source for part in self.parts.values()]
        return fingerprint([(one.name, one.key, [file.digest() for file in one.data.files]) for one in sources])

    @cached_property
    def fields(self) -> dict[str, pl.Series]:
        """The plain values that can be compared, by path. An id is no evidence of a link."""
        columns = (where(self.given[column.name], column).alias(column.name) for column in self.frame)
        return {path: values for one in columns if one.name != ID for path, values in _plain(one.name, one)}

    @cached_property
    def folded_fields(self) -> dict[str, pl.Series]:
        """The same values, in the form in which records are said to agree or to conflict."""
        return dict(zip(self.fields, in_order(folded, self.fields.values()), strict=True))

    @cached_property
    def table(self) -> Table:
        columns = {path: _comparable(values) for path, values in self.fields.items()}
        return Table(self.spans, pl.DataFrame(columns) if columns else pl.DataFrame(height=len(self)))

    def filled_fields(self, source: str) -> set[str]:
        """Return the fields for which a source reads some value from its files."""
        span = self.spans[source]
        read = self.parts[source].source.pipeline.column_fields
        filled = {path for path, values in self.fields.items() if values[span.start : span.stop].count()}
        return {path for path in filled if any(field.startswith(path) for field in read)}

    def positions(self, keys: Keys) -> Positions:
        """Return the position of the record with each key, or ABSENT."""
        order = self._by_key
        found = order[np.searchsorted(self.keys, keys, sorter=order).clip(max=len(self) - 1)]
        return np.where(self.keys[found] == keys, found, ABSENT)

    def find(self, sources: Sequence[str] | pl.Series, ids: Sequence[str] | pl.Series, *, written: bool) -> Positions:
        """Return the position of each record, or ABSENT. `written` says that the ids are those of links.toml."""
        if not len(ids):
            return np.empty(0, np.int64)
        known = self.names.select("source", id=written_ids(self.names) if written else "id").with_row_index("position")
        wanted = pl.DataFrame({"source": sources, "id": ids})
        found = wanted.join(known, on=["source", "id"], how="left", maintain_order="left")
        return found["position"].cast(pl.Int64).fill_null(ABSENT).to_numpy()

    def settled(self, pairs: Sequence[SettledPair]) -> Positions:
        """Return the positions of the pairs of links.toml. A record that is not there is ABSENT."""
        sources = [source for pair in pairs for source in pair[0::2]]
        return self.find(sources, [id_ for pair in pairs for id_ in pair[1::2]], written=True).reshape(-1, 2)

    def as_settled(self, left: int, right: int) -> SettledPair:
        (left_source, *left_name), (right_source, *right_name) = self.names.row(left), self.names.row(right)
        return left_source, written_id(*left_name), right_source, written_id(*right_name)

    def show(self, position: int) -> ShownRecord:
        texts = {path: texts_of(values[position : position + 1])[0] for path, values in self.fields.items()}
        source, id_, key, _ = self.names.row(position)
        return ShownRecord(
            source=source,
            id=id_,
            key=written_key(key),
            values={path: text for path, text in texts.items() if text},
        )

    @cached_property
    def _by_key(self) -> Positions:
        return np.argsort(self.keys)


def present(pairs: Positions) -> Positions:
    """Return the pairs of which both records are there."""
    kept: Positions = pairs[(pairs != ABSENT).all(axis=1)]
    return kept


def texts_of(values: pl.Series) -> pl.Series:
    texts = as_text(values).cast(pl.String)
    return texts.str.strip_suffix(".0") if values.dtype.is_float() else texts


def folded(values: pl.Series) -> pl.Series:
    """Make those values equal that differ only in case, accents or the marks between words."""
    if values.dtype != pl.String:
        return values
    unaccented = values.str.normalize("NFD").str.replace_all("[\u0300-\u036f]", "")
    return unaccented.str.to_lowercase().str.replace_all(r"\b(?:[.,]?\s+|-)\b", " ").str.strip_suffix(".")


def is_placeholder(values: pl.Series) -> pl.Series:
    """Tell which values only say that there is none. An adapter's `nulls` should have taken them out."""
    if values.dtype != pl.String:
        return pl.repeat(False, len(values), eager=True)
    return values.str.to_lowercase().is_in(PLACEHOLDERS).fill_null(False)


def _plain(path: str, values: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    """Yield a column for each key of an object. What a list or a map holds is joined into one text."""
    if isinstance(values.dtype, pl.Struct):
        for key, part in parts_of(values).items():
            yield from _plain(f"{path}.{key}", part)
    elif isinstance(values.dtype, pl.Map):
        yield from _plain(path, values.map.values())
    elif isinstance(values.dtype, pl.List):
        items, positions = items_of(values)
        for inner, part in _plain(f"{path}[]" if items.dtype == pl.Struct else path, items):
            yield inner, lists_of(texts_of(part), positions, len(values)).list.join("; ").replace("", None)
    else:
        yield path, values.alias("")


def _comparable(values: pl.Series) -> pl.Series:
    """Return the values in a type that `Table` has. Two that differ must still differ in it."""
    if values.dtype == pl.String:
        return where(~is_placeholder(values), values)
    if values.dtype.is_integer() and (values.cast(pl.Float64).abs() > MAX_EXACT).any():
        return values.cast(pl.String)
    if values.dtype == pl.Datetime and (values != values.dt.truncate("1d")).any():
        return values.dt.epoch("ms").cast(pl.Float64)
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    return values.cast(pl.Date if values.dtype in (pl.Date, pl.Datetime) else pl.String)
