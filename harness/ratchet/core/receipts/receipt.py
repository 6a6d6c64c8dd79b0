"""The receipt's format: an in-toto Statement. It names content by digest, and holds none of the user's data."""

import json
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import AwareDatetime, Field, model_validator

from ratchet.core.change import Answer, Effort, Loss, Regime, Scope
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.workspace.models import Frozen

ReceiptStatus = Literal["approved", "adopted", "rejected", "refused", "replaced"]
FORMAT_VERSION = 2
Hunks = list[tuple[int, int, str]]
SHARED_VOCABULARY = {
    "request",
    *("claude", "mcp", "edits", "person", "ratchet"),
    *("bad-edit", "out-of-scope", "no-answer", "abstained", "not-better"),
}
PredicateT = TypeVar("PredicateT")


class Step(Frozen):
    """One governed file going from one SHA-256 to another. Null stands for a file that does not exist."""

    path: str
    before: str | None
    after: str | None
    restore: Hunks | None = None
    """How to get the earlier file from the later one: each hunk replaces lines [start, end) with a text.

    A squash drops the versions in between, and this brings them back. It is null if it could quote the user's data.
    """


class Decision(Frozen):
    answer: Answer
    reason: str | None = None
    """The person's own words."""
    waived: list[Loss] = []
    over_warnings: list[str] = []
    """The warnings that the person accepted along with the change."""


class Doubts(Frozen):
    """How much the agents left for the person to weigh. Their words can quote the user's data, and are not kept."""

    questions: int
    findings: int | None
    """What the reviewer found in the edits as they stand. This is null if it did not read them."""
    earlier_findings: int
    """What it found in an earlier answer, which the implementer then changed."""


class Receipt(Frozen):
    """The keys that every receipt has. Each track adds its own figures in a subclass."""

    VOCABULARY: ClassVar[frozenset[str] | None] = None
    """The track's own kinds of gap and of proposer, and its reason codes. A receipt with any other is not read."""

    format_version: Literal[1, 2] = 1
    """This says by which rules the receipt was issued, and so by which it is verified."""
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    status: ReceiptStatus
    at: AwareDatetime
    sequence: int | None = None
    """One more than that of any receipt on the branch when this one landed. Clocks differ, so this orders them."""
    track: str
    action: str
    name: str
    gap: Gap
    scope: Scope
    agreed: Answer
    proposer: Effort
    edits_sha256: str
    summary_sha256: str
    doubts: Doubts | None = Field(default=None, exclude_if=lambda doubts: doubts is None)
    revises: str | None = None
    failed_first: list[str] = []
    """The attempts on the same subject that did not land since the last one that did."""
    restored: list[str] = Field(default=[], exclude_if=lambda paths: not paths)
    """The receipts and ledger entries that a commit had deleted, and that this adoption put back."""
    steps: list[Step]
    settings: list[Step] = Field(default=[], exclude_if=lambda steps: not steps)
    """The same for governed settings, such as a prompt's model."""
    regime: Regime
    reasons: list[Reason] = []
    decision: Decision | None = None
    """This is null if the judge refused, so that no person was asked."""

    @model_validator(mode="after")
    def _check_vocabulary(self) -> Self:
        words = {self.gap.kind, self.proposer.kind, *(reason.code for reason in self.reasons)}
        if self.VOCABULARY is not None and (unknown := words - SHARED_VOCABULARY - self.VOCABULARY):
            raise ValueError(f"{min(unknown)!r} is not a word of the {self.track} track")
        return self

    @property
    def landed(self) -> bool:
        return self.status in ("approved", "adopted")

    def problems(self) -> list[str]:
        """Return what shows, without any data, that the gate cannot have let this receipt land."""
        if not self.landed:
            return []
        if self.decision is None or self.reasons:
            return ["It has landed without a person's decision, or in spite of a refusal."]
        problems = self.problems_in_figures(self.decision)
        if self.status == "approved":
            for step in self.steps:
                if step.before != self.regime.files.get(step.path):
                    problems.append(
                        f"Its step for {step.path} starts from another version than the one that was scored."
                    )
        return problems

    def problems_in_figures(self, decision: Decision) -> list[str]:
        """Return the problems in the track's own keys of a receipt that has landed."""
        return []

    def losses(self) -> list[Loss]:
        """Return each figure that the receipt shows to have got worse."""
        return []

    def fixed_fields(self) -> list[str]:
        """Return the fields that the subject line of its commit names."""
        return []

    def total_effort(self) -> Effort:
        """Return the proposer's effort, together with anything that the evaluation cost."""
        return self.proposer


class StatementSubject(Frozen):
    name: str
    digest: dict[Literal["sha256"], str]


class Statement(Frozen, Generic[PredicateT]):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[StatementSubject] = Field(min_length=1)
    predicate_type: Literal["urn:ratchet-loop:receipt:v1"] = Field(alias="predicateType")
    predicate: PredicateT


def subject_digests(receipt: Receipt) -> dict[str, str]:
    """Return each file's digest as changed, or as it last stood. With no file to name, return that of the edits."""
    digests = {step.path: digest for step in receipt.steps or receipt.settings if (digest := step.after or step.before)}
    return digests or {"edits": receipt.edits_sha256}


def serialize(receipt: Receipt) -> bytes:
    statement: dict[str, Any] = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in subject_digests(receipt).items()],
        "predicateType": "urn:ratchet-loop:receipt:v1",
        "predicate": receipt.model_dump(mode="json", by_alias=True),
    }
    return (json.dumps(statement, indent=2, sort_keys=True) + "\n").encode()
