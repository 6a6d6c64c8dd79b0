"""What a run reports."""

from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.standard.inspection import Finding
from ratchet.adapters.steps.counts import RowCounts
from ratchet.workspace.models import Frozen


class RunTotals(Frozen):
    """Below its header, each row of a delivery is skipped, or reaches a record that is written or quarantined."""

    output: str
    records: int
    """The records that were written."""
    quarantined: int
    quarantine: str | None
    """The file that has the quarantined records, or null if there are none."""
    skipped: dict[str, int]
    """The source rows that reach no record, by kind. Those that steps leave out are `dropped`."""
    defused: int
    """The CSV cells that got a leading apostrophe, because a spreadsheet would have run them."""


class RunResult(RunTotals):
    source: str
    receipt: str | None
    """The receipt that approved this adapter under this schema, or null if none did."""
    rows: RowCounts
    """What became of the rows that the reader did not skip, step by step."""
    incomplete: int
    """The written records that lack a required field. The approved data lacked it at times too."""
    lacking: list[str]
    """The required fields that they lack."""
    fields: dict[str, Yield]
    """The counts over the written and the quarantined records."""
    unread: dict[str, str]
    """Each column that has the name of a field which the adapter does not fill, with that field."""
    forced: list[Finding]
    """The signs of damage in spite of which the delivery was written."""
    notes: list[str]


class RunAllResult(RunTotals):
    sources: dict[str, RunResult]
