"""What a rule makes of a field's cells, in a form that adds up over chunks and files."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import polars as pl

from ratchet.adapters.evaluation.scores import Failure, Yield
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.sources.chunks import RECORD, records_in, weights
from ratchet.core.gaps import Example
from ratchet.readers import ROW
from ratchet.workspace.models import Frozen

MAX_SHAPES, MAX_EXAMPLES = 200, 5
LONGEST_SHAPE, LONGEST_EXAMPLE = 40, 500


class Tally(Frozen):
    produced: int = 0
    empty: int = 0
    dropped: int = 0
    failed: int = 0
    first: Example | None = None
    """The first cell that produces a value."""
    failures: list[Failure] = []
    """The commonest shapes first."""

    def as_yield(self, *, constant: bool) -> Yield:
        return Yield(
            produced=self.produced, empty=self.empty, dropped=self.dropped, failed=self.failed, constant=constant
        )


def tally(converter: Converter, cells: pl.Series, chunk: pl.DataFrame) -> Tally:
    """`cells` are what the field reads in each row of `chunk`."""
    state, record = converter.states(cells), chunk[RECORD]
    masks = {code: state == code for code in (PRODUCED, EMPTY, DROPPED, FAILED)}
    counts = {code: records_in(chunk, mask) for code, mask in masks.items()}
    first, failures = None, []
    if counts[PRODUCED]:
        row = masks[PRODUCED].arg_max() or 0
        first = Example(record=record[row], row=chunk[ROW][row], value=cells[row] or "")
    if counts[FAILED]:
        rows = masks[FAILED].arg_true()
        columns = {"value": cells, "record": record, "row": chunk[ROW], "records": weights(chunk)}
        failures = _failures(pl.DataFrame(columns)[rows])
    return Tally(
        produced=counts[PRODUCED],
        empty=counts[EMPTY],
        dropped=counts[DROPPED],
        failed=counts[FAILED],
        first=first,
        failures=failures,
    )


def in_file(counted: Tally, name: str, offset: int) -> Tally:
    """Name the file in each example, and count its record from the first file, `offset` records earlier.

    The cache holds tallies without either, because the same bytes may come under another name or in another place.
    """

    def place(example: Example) -> Example:
        return example.model_copy(update={"file": name, "record": example.record + offset})

    first = place(counted.first) if counted.first else None
    failures = [
        failure.model_copy(update={"examples": [place(example) for example in failure.examples]})
        for failure in counted.failures
    ]
    return counted.model_copy(update={"first": first, "failures": failures})


def total(tallies: Iterable[Tally]) -> Tally:
    """Add up the tallies of several chunks or files."""
    counts: Counter[str] = Counter()
    firsts = []
    shapes: Counter[str] = Counter()
    values: dict[str, dict[str, Example]] = defaultdict(dict)
    for part in tallies:
        counts.update(produced=part.produced, empty=part.empty, dropped=part.dropped, failed=part.failed)
        if part.first:
            firsts.append(part.first)
        for failure in part.failures:
            shapes[failure.shape] += failure.records
            for new in failure.examples:
                if old := values[failure.shape].get(new.value):
                    earlier = old if old.record < new.record else new
                    new = earlier.model_copy(update={"records": old.records + new.records})
                values[failure.shape][new.value] = new
    failures = [
        Failure(shape=shape, records=records, examples=commonest(values[shape].values()))
        for shape, records in sorted(shapes.items(), key=lambda item: (-item[1], item[0]))[:MAX_SHAPES]
    ]
    return Tally(**counts, first=min(firsts, key=lambda first: first.record, default=None), failures=failures)


def commonest(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: (-example.records, example.record))[:MAX_EXAMPLES]


def shape_of(text: pl.Expr) -> pl.Expr:
    """Digits become 9, words a and pictures *, so that a shape can stand in a receipt."""
    head = text.str.strip_chars().str.head(LONGEST_SHAPE).str.replace_all(r"[\p{So}\p{Co}]+", "*")
    return head.str.replace_all(r"\p{N}", "9").str.replace_all(r"[\p{L}\p{M}]+( [\p{L}\p{M}]+)*", "a")


def has_shape(cells: pl.Series, shapes: Iterable[str]) -> pl.Series:
    """True for the cells in ASCII that have one of these shapes."""
    parts = {"9": "[0-9]", "a": "[A-Za-z]+(?: [A-Za-z]+)*"}
    patterns = ["".join(parts.get(mark) or pl.escape_regex(mark) for mark in shape) for shape in shapes]
    return cells.str.head(LONGEST_SHAPE).str.contains(f"^(?:{'|'.join(patterns)})$")


def _failures(failing: pl.DataFrame) -> list[Failure]:
    examples = pl.struct("record", "row", pl.col("value").str.head(LONGEST_EXAMPLE), "records").head(MAX_EXAMPLES)
    shapes = (
        failing.group_by(pl.col("value").fill_null(""))
        .agg(pl.col("record", "row").min(), pl.col("records").sum())
        .sort("records", "record", descending=[True, False])
        .group_by(shape=shape_of(pl.col("value")))
        .agg(pl.col("records").sum(), examples=examples)
        .sort("records", "shape", descending=[True, False])
    )
    return [Failure.model_validate(row) for row in shapes.head(MAX_SHAPES).iter_rows(named=True)]
