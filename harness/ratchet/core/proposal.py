"""What a proposer hands in, and what it hears back."""

import hashlib
import json
from typing import Annotated

from pydantic import BeforeValidator, Field, JsonValue

from ratchet.workspace.models import Frozen


def _storable(value: object) -> object:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


Words = Annotated[str, BeforeValidator(_storable)]
"""Text from an agent. Edits are never altered so: the applier refuses them."""


class Edit(Frozen):
    file: str
    """The path is relative to the workspace."""
    old_string: str
    """This occurs exactly once in the file. If it is empty, the edit creates a file that does not exist yet."""
    new_string: str


class TraceRow(Frozen):
    """A real source value, and what the proposer says that the changed field makes of it."""

    field: Words
    input: Annotated[str, Field(coerce_numbers_to_str=True), BeforeValidator(_storable)]
    output: JsonValue = None
    error: Words | None = None
    """This is set if the proposer could not get a value. Such a row refuses the change."""


class Proposal(Frozen):
    edits: list[Edit]
    trace: list[TraceRow] = []
    summary: Words = ""
    questions: list[Words] = Field(default=[], exclude_if=lambda questions: not questions)
    """What the proposer could not settle, for the person. With no edits beside them, it abstains."""

    @property
    def digest(self) -> str:
        """The SHA-256 of the edits."""
        edits = [edit.model_dump() for edit in self.edits]
        return hashlib.sha256(json.dumps(edits, sort_keys=True).encode()).hexdigest()


class Finding(Frozen):
    field: Words | None = None
    problem: Words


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
