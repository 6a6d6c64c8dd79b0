"""What a proposer hands in, and what it hears back."""

import hashlib
import json
from typing import Literal

from pydantic import Field, JsonValue

from ratchet.workspace.models import Frozen


class Edit(Frozen):
    file: str
    """Relative to the workspace."""
    old_string: str
    """Occurs exactly once in the file. Empty, it creates a file that does not exist yet."""
    new_string: str


class TraceRow(Frozen):
    """A real source value, and what the proposer says that the changed field makes of it."""

    field: str
    input: str = Field(coerce_numbers_to_str=True)
    output: JsonValue = None
    error: str | None = None
    """Set where the proposer could not get a value out. Such a row refuses the change."""


class Proposal(Frozen):
    edits: list[Edit]
    trace: list[TraceRow] = []
    summary: str = ""

    @property
    def digest(self) -> str:
        """Of the edits."""
        edits = [edit.model_dump() for edit in self.edits]
        return hashlib.sha256(json.dumps(edits, sort_keys=True).encode()).hexdigest()


ReasonCode = Literal[
    "bad-edit",
    "out-of-scope",
    "bad-trace",
    "dead-mapping",
    "tests-failed",
    "regression",
    "no-progress",
    "no-answer",
    "not-proven",
    "overfit",
    "anomaly",
]


class Reason(Frozen):
    """Why a change is refused."""

    code: ReasonCode
    message: str
    source: str | None = Field(default=None, exclude_if=lambda source: source is None)
    field: str | None = Field(default=None, exclude_if=lambda field: field is None)
