"""What a conversion counts, in a form that adds up over batches and files."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.evaluation.scores import ListCounts, SourceScore, Yield
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, count_states
from ratchet.adapters.sources.counting import count_items
from ratchet.adapters.sources.records import Batch
from ratchet.adapters.steps.counts import RowCounts, add_counts
from ratchet.readers import Skipped


@dataclass
class ConversionCounts:
    records: int = 0
    """All the records, whether they are written or quarantined."""
    quarantined: int = 0
    incomplete: int = 0
    """The written records that lack a required field."""
    lacking: set[str] = dataclasses.field(default_factory=set)
    """The required fields that they lack."""
    skipped: Counter[str] = dataclasses.field(default_factory=Counter)
    """The rows that the reader did not take for records, by kind."""
    rows: list[RowCounts] = dataclasses.field(default_factory=list)
    """What became of the other source rows of each file."""
    states: Counter[tuple[str, int]] = dataclasses.field(default_factory=Counter)
    """The number of records, or of items, for each field and state."""
    lists: defaultdict[str, ListCounts] = dataclasses.field(default_factory=lambda: defaultdict(ListCounts))
    unread: dict[str, str] = dataclasses.field(default_factory=dict)
    """Each column that has the name of a field which the adapter does not fill, with that field."""
    filled: Counter[str] = dataclasses.field(default_factory=Counter)
    """The filled cells of each watched column that no field reads."""

    def add(self, other: "ConversionCounts") -> None:
        self.records += other.records
        self.quarantined += other.quarantined
        self.incomplete += other.incomplete
        self.lacking |= other.lacking
        self.skipped.update(other.skipped)
        self.rows += other.rows
        self.states.update(other.states)
        for path, counts in other.lists.items():
            self.lists[path] += counts
        self.unread |= other.unread
        self.filled.update(other.filled)

    def add_rows(self, skipped: Sequence[Skipped], rows: RowCounts) -> None:
        """Count what became of the source rows of a file that has been read to its end."""
        for some in skipped:
            self.skipped[some.what] += some.rows
        self.rows.append(rows)

    def add_batch(self, pipeline: Pipeline, batch: Batch) -> None:
        self.records += batch.record_count
        for field, outcome in batch.outcomes.items():
            for state, count in enumerate(count_states(outcome.states)):
                self.states[field, state] += count
        for path, fields in pipeline.lists.items():
            self.lists[path] += count_items(batch, fields[0])

    def add_problems(self, problems: pl.DataFrame, is_quarantined: pl.Series) -> None:
        """Count the records of a batch that are quarantined, and those that are written although they are not whole."""
        if problems.is_empty() and not is_quarantined.any():
            return
        self.quarantined += int(is_quarantined.sum())
        written = problems.filter(~is_quarantined.gather(problems["position"]))
        self.incomplete += written["position"].n_unique()
        self.lacking.update(written["field"].drop_nulls().unique())

    def score(self, pipeline: Pipeline) -> SourceScore:
        """Return the counts in the form in which the evaluator gives them."""
        fields = {
            field: Yield(
                produced=self.states[field, PRODUCED],
                empty=self.states[field, EMPTY],
                dropped=self.states[field, DROPPED],
                failed=self.states[field, FAILED],
                constant=converter.rule.is_constant,
            )
            for field, converter in pipeline.converters.items()
        }
        rows = add_counts(self.rows)
        return SourceScore(
            records=self.records, mapping={}, fields=fields, skipped=self.skipped, rows=rows, lists=self.lists
        )
