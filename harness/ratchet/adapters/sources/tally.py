"""Counts what a rule makes of a field's cells, in a form that adds up over chunks and files."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from ratchet.adapters.evaluation.scores import Failure, Yield
from ratchet.adapters.rules.cases import Cells, FieldConverter
from ratchet.adapters.rules.converter import FAILED, PRODUCED, count_states
from ratchet.adapters.sources.chunks import RECORD, WEIGHT, weights
from ratchet.adapters.values.cells import true_positions
from ratchet.core.gaps import Example
from ratchet.readers import ROW
from ratchet.workspace.models import Frozen

MAX_SHAPES = 200
MAX_EXAMPLES = 5
MAX_SHAPE_CHARACTERS = 40
MAX_EXAMPLE_CHARACTERS = 500


class Tally(Frozen):
    """How many of a field's cells ended in each state, with examples."""

    produced: int = 0
    empty: int = 0
    dropped: int = 0
    failed: int = 0
    first: Example | None = None
    """The first cell that produces a value."""
    first_case: int = 0
    """The position of the case that it takes."""
    failures: list[Failure] = []
    """The failing cells by shape, with the commonest shape first."""
    reasons: dict[str, str] = {}
    """Why the value of each example fails."""

    def as_yield(self, *, constant: bool) -> Yield:
        return Yield(
            produced=self.produced, empty=self.empty, dropped=self.dropped, failed=self.failed, constant=constant
        )


def tally_chunk(converter: FieldConverter, cells: Cells, chunk: pl.DataFrame, states: pl.Series | None = None) -> Tally:
    """Count what a rule makes of `cells`, which it reads in each row of `chunk`. Their `states` may be given."""
    states = converter.states(cells) if states is None else states
    return tally_states(states, cells, chunk, lambda rows: converter.reasons(cells.take(rows)))


def tally_states(
    states: pl.Series, cells: Cells, chunk: pl.DataFrame, explain: Callable[[list[int]], pl.Series]
) -> Tally:
    """Count the states of a field in the rows of `chunk`. `explain` says why it fails in the rows that it is given.

    The examples are explained now, so that a later command need not set up the normalizer only to say why they fail.
    """
    produced, empty, dropped, failed = count_states(states, chunk.get_column(WEIGHT) if WEIGHT in chunk else None)
    first = None
    first_case = 0
    if produced:
        index = (states == PRODUCED).arg_max() or 0
        first = Example(record=chunk[RECORD][index], row=chunk[ROW][index], value=cells.text[index] or "")
        first_case = cells.case_at(index)
    failures: list[Failure] = []
    reasons: dict[str, str] = {}
    if failed:
        columns = {"value": cells.text, "record": chunk[RECORD], "row": chunk[ROW], "records": weights(chunk)}
        failing = pl.DataFrame(columns).with_row_index("position")[true_positions(states == FAILED)]
        failures, positions = _group_by_shape(failing)
        reasons = dict(zip(_example_values(failures), explain(positions), strict=True))
    return Tally(
        produced=produced,
        empty=empty,
        dropped=dropped,
        failed=failed,
        first=first,
        first_case=first_case,
        failures=failures,
        reasons=reasons,
    )


def in_file(tally: Tally, name: str, records_before: int) -> Tally:
    """Give each example its file's name, and count its record over all the files.

    The cache holds a tally without either, because the same bytes may come again under another name.
    """

    def place(example: Example) -> Example:
        return example.model_copy(update={"file": name, "record": records_before + example.record})

    failures = []
    for failure in tally.failures:
        failures.append(failure.model_copy(update={"examples": list(map(place, failure.examples))}))
    first = place(tally.first) if tally.first else None
    return tally.model_copy(update={"first": first, "failures": failures})


def add_up(tallies: Sequence[Tally]) -> Tally:
    """Return the total of the tallies of several chunks or files."""
    earliest = min(tallies, key=lambda tally: tally.first.record if tally.first else math.inf, default=Tally())
    failures = _merge_failures(failure for tally in tallies for failure in tally.failures)
    reasons = {value: reason for tally in reversed(tallies) for value, reason in tally.reasons.items()}
    return Tally(
        produced=sum(tally.produced for tally in tallies),
        empty=sum(tally.empty for tally in tallies),
        dropped=sum(tally.dropped for tally in tallies),
        failed=sum(tally.failed for tally in tallies),
        first=earliest.first,
        first_case=earliest.first_case,
        failures=failures,
        reasons={value: reasons[value] for value in _example_values(failures)},
    )


def commonest(examples: Iterable[Example]) -> list[Example]:
    """Return the few examples that have most records. Of two that tie, the earlier comes first."""
    return sorted(examples, key=lambda example: (-example.records, example.record))[:MAX_EXAMPLES]


def shape_of(text: pl.Expr) -> pl.Expr:
    """Turn each digit into 9, words into a, and symbols such as emoji into *, so that no value is given away."""
    start = text.str.strip_chars().str.head(MAX_SHAPE_CHARACTERS)
    return (
        start.str.replace_all(r"[\p{So}\p{Co}]+", "*")
        .str.replace_all(r"\p{N}", "9")
        .str.replace_all(r"[\p{L}\p{M}]+( [\p{L}\p{M}]+)*", "a")
    )


def _example_values(failures: list[Failure]) -> list[str]:
    return [example.value for failure in failures for example in failure.examples]


def _group_by_shape(failing: pl.DataFrame) -> tuple[list[Failure], list[int]]:
    """Return the failures, and the position of each of their examples."""
    values = (
        failing.lazy()
        .group_by(pl.col("value").fill_null(""))
        .agg(pl.col("record", "row", "position").first(), pl.col("records").sum())
        .sort("records", "position", descending=[True, False])
    )
    examples = pl.struct("record", "row", pl.col("value").str.head(MAX_EXAMPLE_CHARACTERS), "records")
    shapes = (
        values.group_by(shape=shape_of(pl.col("value")))
        .agg(pl.col("records").sum(), pl.col("position").head(MAX_EXAMPLES), examples=examples.head(MAX_EXAMPLES))
        .sort("records", "shape", descending=[True, False])
        .head(MAX_SHAPES)
        .collect(engine="in-memory")
    )
    rows = shapes.rows(named=True)
    positions = [position for row in rows for position in row.pop("position")]
    return [Failure.model_validate(row) for row in rows], positions


def _merge_failures(failures: Iterable[Failure]) -> list[Failure]:
    records: Counter[str] = Counter()
    examples: dict[str, list[Example]] = defaultdict(list)
    for failure in failures:
        records[failure.shape] += failure.records
        examples[failure.shape] += failure.examples
    shapes = sorted(records, key=lambda shape: (-records[shape], shape))
    return [
        Failure(shape=shape, records=records[shape], examples=commonest(_merge_examples(examples[shape])))
        for shape in shapes[:MAX_SHAPES]
    ]


def _merge_examples(examples: Iterable[Example]) -> list[Example]:
    """Return one example for each value: the earliest, with the records of them all."""
    merged: dict[str, Example] = {}
    for example in sorted(examples, key=lambda example: example.record):
        if earliest := merged.get(example.value):
            merged[example.value] = earliest.model_copy(update={"records": earliest.records + example.records})
        else:
            merged[example.value] = example
    return list(merged.values())
