"""The receipt's format: an in-toto Statement. It names content by digest, and holds no partner value."""

import json
from typing import Literal

from pydantic import AwareDatetime, Field

from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.models.change import AboutField, Action, Answer, Effort, Loss, Regime, Scope, Track
from ratchet.models.proof import PromptEvidence
from ratchet.workspace.models import Frozen

Status = Literal["approved", "adopted", "rejected", "refused", "replaced"]


class Step(Frozen):
    """One governed file going from one SHA-256 to another. Null is a file that does not exist."""

    path: str
    before: str | None
    after: str | None
    restore: list[tuple[int, int, str]] | None = None
    """How to get the file before from the file after: lines [start, end) give way to a text.

    A squash drops the versions in between, and this brings them back. Null where it would quote a partner.
    """


class Trace(AboutField):
    """Where a changed field was traced. The values stay in the source."""

    record: int | None
    """The first record that produces a value."""
    gained: int
    lost: int
    changed: int


class Decision(Frozen):
    answer: Answer
    reason: str | None = None
    """In the person's own words."""
    waived: list[Loss] = []
    over_warnings: list[str] = []
    """The warnings that stood on the affected sources, each as SOURCE.FIELD:KIND."""


class Receipt(Frozen):
    format_version: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    status: Status
    at: AwareDatetime
    sequence: int | None = None
    """One more than that of any receipt on the branch when this one landed. Clocks differ, so this orders them."""
    track: Track
    action: Action
    name: str
    gap: Gap
    scope: Scope
    agreed: Answer
    proposer: Effort
    edits_sha256: str
    summary_sha256: str
    revises: str | None = None
    failed_first: list[str] = []
    """The attempts on the same source or prompt that did not land since the last one that did."""
    steps: list[Step]
    regime: Regime
    before: Evaluation
    after: Evaluation | None
    trace: list[Trace] = []
    prompt: PromptEvidence | None = Field(default=None, exclude_if=lambda prompt: prompt is None)
    reasons: list[Reason] = []
    decision: Decision | None = None
    """Null where the judge refused, and no person was asked."""

    @property
    def spent(self) -> Effort:
        """With the calls to a prompt's model. Their budget counts the agent's tokens too."""
        if self.prompt is None:
            return self.proposer
        spend = self.prompt.spend.model_dump(include={"input_tokens", "output_tokens", "cost_usd"}, exclude_none=True)
        return self.proposer.model_copy(update=spend)

    @property
    def landed(self) -> bool:
        return self.status in ("approved", "adopted")


class Subject(Frozen):
    name: str
    digest: dict[Literal["sha256"], str]


class Statement(Frozen):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[Subject] = Field(min_length=1)
    predicate_type: Literal["urn:ratchet-loop:receipt:v1"] = Field(alias="predicateType")
    predicate: Receipt


def subjects(receipt: Receipt) -> dict[str, str]:
    """The files as changed, or as they last stood; with no file to name, the edits."""
    digests = {step.path: digest for step in receipt.steps if (digest := step.after or step.before)}
    return digests or {"edits": receipt.edits_sha256}


def statement(receipt: Receipt) -> Statement:
    return Statement.model_validate(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in subjects(receipt).items()],
            "predicateType": "urn:ratchet-loop:receipt:v1",
            "predicate": receipt,
        }
    )


def serialize(receipt: Receipt) -> bytes:
    data = statement(receipt).model_dump(mode="json", by_alias=True)
    return (json.dumps(data, indent=2, sort_keys=True) + "\n").encode()
