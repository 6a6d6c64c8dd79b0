"""The observed problem that a cycle starts from."""

from pydantic import Field

from ratchet.workspace.models import Frozen


class Example(Frozen):
    """A value from the user's data, and the first record that has it."""

    record: int
    """The record's number, counted from 1 over all the files."""
    value: str
    records: int = 1
    """How many records have this value."""
    file: str | None = Field(default=None, exclude_if=lambda file: file is None)
    """The name of the file that holds the record."""
    row: int | None = Field(default=None, exclude_if=lambda row: row is None)
    """The record's source row number in that file. It is absent from what version 0.1.0 stored."""


class Gap(Frozen):
    """An observed problem. Every cycle starts from one."""

    kind: str
    """Each track has its own kinds. In all of them, `request` is a cycle that a person asked for."""
    source: str
    """The name of the subject."""
    records: int
    """How many records it affects."""
    field: str | None = None
    column: str | None = None
    message: str
    """This goes into receipts, so it quotes no value."""
    shape: str | None = None
    examples: list[Example] = []
    why: str = Field(default="", exclude_if=lambda why: not why)
    """Why the first example fails. This can quote the example, so a receipt keeps neither."""
    in_sample: bool = False
    warning: str | None = Field(default=None, exclude=True)
    """The kind of the warning, if the gap is one."""
    urgent: bool = Field(default=True, exclude=True)
    """This is false for a doubt, and for a problem that no change is likely to fix."""
    command: str | None = Field(default=None, exclude=True)
    """The command that works on it, unless that is `fix`."""
