"""What became of a table's rows. Receipts keep these counts, so this module loads no slow library."""

from collections.abc import Sequence

from ratchet.workspace.models import Frozen


class StepCount(Frozen):
    step: str
    """The step's `do`."""
    rows_in: int
    rows_out: int
    dropped: int = 0
    """The source rows of which something was left before this step, and nothing is left after it."""
    unmatched: int = 0
    """The rows that a join did not match."""
    skipped_in_table: int = 0
    """The rows of a joined table that the reader did not take for records, other than its title and blank rows."""


class RowCounts(Frozen):
    """Every source row is accounted for: `read` is `kept` plus what each step `dropped`."""

    read: int
    """The source rows that the reader gave."""
    kept: int
    """The source rows that reach the last table."""
    rows: int
    """The rows of the last table."""
    steps: list[StepCount] = []


def add_counts(files: Sequence[RowCounts]) -> RowCounts:
    """Return the sum of the counts of several files that went through the same steps."""
    by_step = zip(*(counts.steps for counts in files), strict=True)
    return RowCounts(
        read=sum(counts.read for counts in files),
        kept=sum(counts.kept for counts in files),
        rows=sum(counts.rows for counts in files),
        steps=[_add_step_counts(counts) for counts in by_step],
    )


def _add_step_counts(files: Sequence[StepCount]) -> StepCount:
    return StepCount(
        step=files[0].step,
        rows_in=sum(count.rows_in for count in files),
        rows_out=sum(count.rows_out for count in files),
        dropped=sum(count.dropped for count in files),
        unmatched=sum(count.unmatched for count in files),
        skipped_in_table=sum(count.skipped_in_table for count in files),
    )
