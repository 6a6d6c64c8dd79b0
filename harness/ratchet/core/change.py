"""An attempt, and the evidence for it. These are stored while a change is pending, so their keys are fixed."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar
from uuid import uuid4

from pydantic import AwareDatetime, Field, field_validator

from ratchet.core.gaps import Gap
from ratchet.core.proposal import Advice, Proposal, Reason
from ratchet.workspace.models import Frozen

EVERY_FIELD = "*"


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return uuid4().hex[:12]


class Answer(Frozen):
    """A person's answer at a gate."""

    by: str
    """Their git identity."""
    at: AwareDatetime = Field(default_factory=now)
    how: Literal["option", "terminal", "command", "client"]


class FileScope(Frozen):
    """The files that a proposer may touch, as paths or globs."""

    change: list[str]
    create: list[str] = []


class Scope(Frozen):
    """What a person agrees to before any proposer runs."""

    files: FileScope
    allow_loss: list[str] = []
    """Each is SUBJECT.FIELD, or SUBJECT.* for all of a subject."""
    allow_rewrite: list[str] = []
    """The fields that a person named, whose values may be rewritten but not lost. A lone * is every one."""
    allow_edited: bool = Field(default=False, exclude_if=lambda allowed: not allowed)
    """Whether the edits are a person's own, so that the fields whose rules they edit may be rewritten too."""
    sends: list[str] = []
    """What goes to a model. This is empty if nothing leaves the machine."""
    budget: str | None = None


class Retry(Frozen):
    """Edits that went back to their proposer."""

    edits_sha256: str
    reasons: list[str]

    @classmethod
    def of(cls, proposal: Proposal, reasons: list[Reason]) -> "Retry":
        return cls(edits_sha256=proposal.digest, reasons=sorted({reason.code for reason in reasons}))


class Effort(Frozen):
    """Who or what proposed, and at what cost."""

    kind: str
    """This is `claude`, `mcp`, `edits`, `person`, `ratchet`, or the name of a track's own proposer."""
    model: str | None = None
    client: str | None = Field(default=None, exclude_if=lambda client: client is None)
    """The name and version that an MCP client gave for itself."""
    attempts: int = 1
    retries: list[Retry] = []
    tries: int = Field(default=0, exclude_if=lambda tries: not tries)
    """How often an agent had edits judged without gold, apart from its attempts."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """This is null if no model was paid, or if its price is not known."""
    seconds: float = 0

    @property
    def is_agent(self) -> bool:
        return self.kind in ("claude", "mcp")

    def describe(self) -> str:
        names = {"edits": "ready edits", "person": "a person", "mcp": f"{self.client}, through MCP"}
        who = names.get(self.kind, self.kind)
        if self.model is None:
            return who
        cost = "" if self.cost_usd is None else f", ${self.cost_usd:.4f}"
        tokens = f"{self.input_tokens + self.output_tokens:,} tokens"
        attempt = f"attempt {self.attempts}" if self.attempts else "no attempt"
        return f"{who} ({self.model}), {attempt}, {tokens}{cost}, {self.seconds:.1f} s"


class KeptExamples(Frozen):
    """Right answers that a person gave as an instruction. They stay with the change, and reach no receipt."""

    name: str
    sha256: str
    packed: str = Field(repr=False)
    """The examples themselves, in a form that only their track reads."""


class Target(Frozen):
    """What a cycle is about."""

    track: str
    action: str
    """The command that asked for the cycle."""
    name: str
    """The subject's name."""
    location: str | None = None
    """Where the subject's data is, if this change adds that to the config."""
    sample: str | None = None
    """Where there is further data on which the change must hold too."""
    examples: KeptExamples | None = Field(default=None, exclude_if=lambda examples: examples is None)
    pins: dict[str, list[str]] = Field(default={}, exclude_if=lambda pins: not pins)
    """The fields that the person has given each column. An agent's edits are held to this in every evaluation."""
    removes: list[str] = []
    """The files that Ratchet itself removes. No proposer can remove a file."""
    revises: str | None = None
    """The attempt that this one amends or undoes."""


class Attempt(Target):
    """What was asked for and what was proposed. This is enough to evaluate a change again."""

    id: str = Field(default_factory=new_id)
    gap: Gap
    scope: Scope
    agreed: Answer
    proposer: Effort
    proposal: Proposal
    advice: Advice | None = Field(default=None, exclude_if=lambda advice: advice is None)

    @field_validator("scope", mode="before")
    @classmethod
    def _keep_what_was_agreed(cls, scope: object) -> object:
        """A scope that version 0.1.0 stored has no `allow_rewrite`, because it allowed any value to be rewritten."""
        return {"allow_rewrite": [EVERY_FIELD], **scope} if isinstance(scope, dict) else scope


class Loss(Frozen):
    """A figure that a change makes worse."""

    source: str
    """The subject's name."""
    field: str
    measure: str
    before: int | float
    after: int | float | None
    in_sample: bool = False
    in_rows: bool = Field(default=False, exclude_if=lambda in_rows: not in_rows)
    """Whether the figures count source rows, where those are not the same as records."""

    @property
    def key(self) -> str:
        """The name that `--allow-loss` and `--waive` take for it."""
        return f"{self.source}.{self.field}"

    def is_within(self, keys: list[str]) -> bool:
        return self.key in keys or f"{self.source}.{EVERY_FIELD}" in keys


class Regime(Frozen):
    """All that the figures were computed from."""

    evaluator: str
    """The evaluator's version."""
    files: dict[str, str] = {}
    """The SHA-256 of each workspace file that was read, as it was before the change."""


class Lack(NamedTuple):
    """Evidence that only a person can give, and without which a change cannot be approved."""

    cause: str
    command: str
    """The command with which they give it."""
    effect: str
    questions: int


class Evidence(Frozen):
    """What an evaluator found. Each track adds its own figures in a subclass."""

    GENERAL_MESSAGES: ClassVar[Mapping[str, str]] = {
        "bad-edit": "An edit did not apply, or left no valid file.",
        "out-of-scope": "An edit lay outside the agreed scope.",
    }
    """What a receipt says in place of the message of each reason that can quote an edit or the user's data."""

    reasons: list[Reason] = []
    """Why the change is refused. This is empty if it passed."""
    losses: list[Loss] = []
    """The losses that the agreed scope allows. Approval needs a waiver for each."""
    regime: Regime
    files: dict[str, str | None] = {}
    """The new text of each file, or None for one that is removed. The cycle sets this, and not the track."""
    diff: str = ""
    affected: list[str] = []
    """The subjects whose output can differ."""
    notes: list[str] = []
    """What a reviewer should know beside the figures. No receipt keeps these."""

    def receipt_fields(self) -> dict[str, Any]:
        """Return the keys that the track adds to a receipt, without any of the user's data."""
        return {}

    def figures(self, *, across_versions: bool) -> object:
        """Return the figures that an approval rests on, warnings aside. If they have changed, approval fails.

        `across_versions` says that another version of the evaluator took the figures that these are compared with.
        """
        return self.receipt_fields()

    def warning_keys(self) -> list[str]:
        """Return the warnings that a person accepts along with the change."""
        return []

    def lack(self) -> Lack | None:
        """Return what a change that passed still waits for, if anything."""
        return None


EvidenceT = TypeVar("EvidenceT", bound=Evidence)


@dataclass(frozen=True)
class Change(Generic[EvidenceT]):
    attempt: Attempt
    base: str
    """The commit that it was evaluated on."""
    evidence: EvidenceT

    @property
    def status(self) -> Literal["pending", "refused"]:
        return "refused" if self.evidence.reasons else "pending"

    @property
    def waivers(self) -> list[str]:
        """The fewest keys that waive all of its losses."""
        losses = self.evidence.losses
        whole_subjects = [loss.key for loss in losses if loss.field == EVERY_FIELD]
        single_fields = [loss.key for loss in losses if not loss.is_within(whole_subjects)]
        return sorted({*whole_subjects, *single_fields})


AnyChange = Change[Any]
