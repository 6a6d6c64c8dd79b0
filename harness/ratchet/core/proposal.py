"""What a proposer hands in, and what it hears back."""

import hashlib
import json

from pydantic import Field, JsonValue

from ratchet.workspace.models import Frozen


class Edit(Frozen):
    file: str
    """The path is relative to the workspace."""
    old_string: str
    """This occurs exactly once in the file. If it is empty, the edit creates a file that does not exist yet."""
    new_string: str


class TraceRow(Frozen):
    """A real source value, and what the proposer says that the changed field makes of it."""

    field: str
    input: str = Field(coerce_numbers_to_str=True)
    output: JsonValue = None
    error: str | None = None
    """This is set if the proposer could not get a value. Such a row refuses the change."""


class Proposal(Frozen):
    edits: list[Edit]
    trace: list[TraceRow] = []
    summary: str = ""
    questions: list[str] = Field(default=[], exclude_if=lambda questions: not questions)
    """What the proposer could not settle, for the person. With no edits beside them, it abstains."""

    @property
    def digest(self) -> str:
        """The SHA-256 of the edits."""
        edits = [edit.model_dump() for edit in self.edits]
        return hashlib.sha256(json.dumps(edits, sort_keys=True).encode()).hexdigest()


class Finding(Frozen):
    field: str | None = None
    problem: str


class Advice(Frozen):
    """What a reviewing agent says of a change. It decides nothing, and a receipt keeps only the counts."""

    findings: list[Finding] = []
    is_heard: bool = False
    """Whether the proposer has heard these findings, and left its edits as they were."""
    earlier: list[Finding] = []
    """The findings on an earlier answer, which the proposer then changed."""
    failure: str | None = None
    """Why these edits were not reviewed."""


class Reason(Frozen):
    """Why a change is refused."""

    code: str
    """The applier gives `bad-edit` and `out-of-scope`, and the cycle `no-answer` and `abstained`. Tracks add more."""
    message: str
    source: str | None = Field(default=None, exclude_if=lambda source: source is None)
    field: str | None = Field(default=None, exclude_if=lambda field: field is None)
