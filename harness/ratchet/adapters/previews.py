"""What a review shows of an adapter that does more than turn each row into one flat record.

All of it quotes the partner's data or the adapter's words, so a pending change holds it and no receipt does.
"""

from pydantic import JsonValue

from ratchet.workspace.models import Frozen


class StepOutline(Frozen):
    do: str
    description: str
    digest: str
    """This tells apart two steps that have the same description."""


class Outline(Frozen):
    """An adapter's steps and its record's key, in words."""

    steps: list[StepOutline] = []
    key: list[str] = []


class Outlines(Frozen):
    before: Outline
    after: Outline


class SentRow(Frozen):
    row: int
    cells: list[str]


class SentRows(Frozen):
    """Some cells of some source rows, as the partner sent them. Long cells are cut."""

    columns: list[str]
    rows: list[SentRow]
    more_columns: int = 0
    """How many further columns have something in these rows."""
    more_rows: int = 0


class ShownRecord(Frozen):
    record: int
    output: dict[str, JsonValue]
    """The record as `run` writes it, with long texts and lists cut."""
    sent: SentRows


class DroppedRows(Frozen):
    step: int
    """The step's number, from 1."""
    file: str | None = None
    """This is given only if the source has several files."""
    sent: SentRows


class Preview(Frozen):
    """A few finished records of one file, and some dropped rows, beside what the partner sent."""

    source: str
    in_sample: bool = False
    file: str
    records: list[ShownRecord] = []
    dropped: list[DroppedRows] = []
    traced: dict[str, SentRows] = {}
    """The source row of each field's trace, in the file of that trace, if the steps made the cell that it reads."""
