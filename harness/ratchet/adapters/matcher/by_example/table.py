"""One shape of the partner's table, on which the search tries its rules."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.rules.cases import FieldConverter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.sources.binding import Binding
from ratchet.readers import find_columns
from ratchet.workspace.errors import InputError

MAX_HEADER_COST = 1.5
FEW_CODES = 12
MAX_CODES = 500
_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|\p{L}{3,9})[-/. ]\d\d(\d\d)?|\p{L}{3,9} \d\d?, \d{4})([ T]|$)"


class Table:
    def __init__(self, draft: AdapterDraft) -> None:
        self.draft = draft
        self.source = draft.source
        self.sample = draft.source.sample
        self.keys = draft.kept_columns
        self._names: dict[str, str] = {}
        self._varied: dict[str, pl.Series] = {}
        self._counts: dict[str, dict[str, int]] = {}
        self._header_costs: dict[tuple[str, str], float] = {}

    @property
    def is_small(self) -> bool:
        """Whether the sample has every row."""
        return self.sample.height == self.source.rows

    def with_schema(self, schema: Schema) -> "Table":
        draft = self.draft
        rules = {field: rule for field, rule in draft.rules.items() if field in schema.fields}
        adapter = draft.adapter.model_copy(update={"fields": rules})
        return Table(draft.continued(replace(draft.brief, schema=schema), adapter))

    def batches(self) -> Iterator[pl.DataFrame]:
        if self.is_small:
            yield self.sample
            return
        for part in self.source.parts:
            keys = [column.key for column in part.header.columns]
            for batch in part.batches(keys):
                yield pl.concat([self.sample.clear(), pl.DataFrame([batch[key] for key in keys])], how="diagonal")

    def name(self, key: str) -> str:
        """Return what a rule calls a column. Of two with one header and different values, that is its key."""
        if key not in self._names:
            try:
                self._names[key] = self.draft.column_name(self.source, key)
            except InputError:
                self._names[key] = key
        return self._names[key]

    def varied_cells(self, key: str) -> pl.Series:
        if key not in self._varied:
            self._varied |= self.source.varied_cells([key])
        return self._varied[key]

    def counts(self, key: str) -> dict[str, int]:
        """Return how often the sample has each trimmed cell of a column, blanks aside."""
        if key not in self._counts:
            cells = trimmed(self.sample[key]).alias("cell")
            self._counts[key] = dict(cells.filter(cells != "").value_counts().sort("cell").iter_rows())
        return self._counts[key]

    @cached_property
    def code_columns(self) -> list[str]:
        """The columns whose values repeat, as kinds and codes do. Dates repeat too, but one date is no kind of row."""
        codes = []
        for key in self.keys:
            distinct, filled = self.sample[key].drop_nulls().n_unique(), self.sample[key].count()
            if distinct <= min(MAX_CODES, filled / 2) or distinct <= min(FEW_CODES, filled - 1):
                codes.append(key)
        return [key for key in codes if not _holds_dates(self.sample[key])]

    def unseen_codes(self, key: str, rows: pl.DataFrame) -> set[str]:
        """Return the codes of a column that none of these rows has."""
        return self.counts(key).keys() - set(trimmed(rows[key]))

    def keys_of(self, inputs: Iterable[list[str]]) -> list[str]:
        """Return the key of each column that a rule names."""
        return [column.key for names in inputs for column in find_columns(self.source.columns, names)[:1]]

    def header_cost(self, field: str, key: str) -> float:
        """Return a small cost that is lower the more the matcher alone would like the column for the field."""
        if (field, key) not in self._header_costs:
            score = self.draft.assigner.scorer.estimate(field, key).score
            self._header_costs[field, key] = MAX_HEADER_COST * (1 - math.tanh(score / 6)) / 2
        return self._header_costs[field, key]

    def bind(self, rule: Rule, field: FieldSpec) -> Binding:
        """Make a rule ready to run on rows. Raise `InputError` if it cannot fill the field."""
        return Binding(FieldConverter(rule, field, self.source.files), self.source.columns)


def _holds_dates(cells: pl.Series) -> bool:
    filled = trimmed(cells).replace("", None).drop_nulls().unique()
    return 2 * filled.str.contains(_DATE).sum() > len(filled)


def trimmed(cells: pl.Series) -> pl.Series:
    return cells.fill_null("").str.strip_chars()
