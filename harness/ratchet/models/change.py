"""An attempt, and what the evidence says of it. Both tracks hand the gate one of these."""

from datetime import UTC, datetime
from typing import Literal
from uuid import uuid4

from pydantic import AwareDatetime, Field, JsonValue

from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.core.gaps import Example, Gap
from ratchet.core.proposal import Proposal, Reason, ReasonCode
from ratchet.models.proof import PromptEvidence
from ratchet.workspace.models import Frozen

Track = Literal["adapter", "prompt"]
Action = Literal["onboard", "fix", "retire", "undo", "adopt", "climb"]
ProposerKind = Literal["matcher", "claude", "edits", "person", "ratchet", "mutations"]
MUST_IMPROVE = ("onboard", "fix", "climb")
EVERY_FIELD = "*"


def now() -> datetime:
    return datetime.now(UTC)


class Answer(Frozen):
    """A person's answer at a gate."""

    by: str
    """Their git identity."""
    at: AwareDatetime = Field(default_factory=now)
    how: Literal["option", "terminal", "command"]


class Grant(Frozen):
    """The files that a proposer may touch, as paths or globs."""

    change: list[str]
    create: list[str] = []


class Scope(Frozen):
    """What a person agrees to before any proposer runs."""

    files: Grant
    allow_loss: list[str] = []
    """Each is SOURCE.FIELD, or SOURCE.* for all of a source."""
    sends: list[str] = []
    """What goes to a model. Empty where nothing leaves the machine."""
    budget: str | None = None


class Retry(Frozen):
    """Edits that went back to their proposer."""

    edits_sha256: str
    reasons: list[ReasonCode]

    @classmethod
    def of(cls, proposal: Proposal, reasons: list[Reason]) -> "Retry":
        return cls(edits_sha256=proposal.digest, reasons=sorted({reason.code for reason in reasons}))


class Effort(Frozen):
    """Who or what proposed, and at what cost."""

    kind: ProposerKind
    model: str | None = None
    attempts: int = 1
    retries: list[Retry] = []
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """Null where no model was paid, or its price is not known."""
    seconds: float = 0

    def describe(self) -> str:
        who = {"edits": "ready edits", "person": "a person"}.get(self.kind, self.kind)
        if self.model is None:
            return who
        cost = "" if self.cost_usd is None else f", ${self.cost_usd:.4f}"
        tokens = f"{self.input_tokens + self.output_tokens:,} tokens"
        return f"{who} ({self.model}), attempt {self.attempts}, {tokens}{cost}, {self.seconds:.1f} s"


class Target(Frozen):
    """What a cycle is about."""

    track: Track = "adapter"
    action: Action
    name: str
    """Of the source or the prompt."""
    location: str | None = None
    """Where the source is, if this change adds it to the config."""
    sample: str | None = None
    removes: list[str] = []
    """Files that Ratchet itself removes, to retire a source or undo a change."""
    revises: str | None = None
    """The attempt that this one amends or undoes."""

    @property
    def must_improve(self) -> bool:
        return self.action in MUST_IMPROVE


class Attempt(Target):
    """What was asked for and what was proposed: all that it takes to examine a change again."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    gap: Gap
    scope: Scope
    agreed: Answer
    proposer: Effort
    proposal: Proposal


class Loss(Frozen):
    source: str
    field: str
    measure: Literal["records", "produced", "schema_f1", "value_recall", "correct_records"]
    before: int | float
    after: int | float | None
    in_sample: bool = False

    @property
    def key(self) -> str:
        """What `--allow-loss` and `--waive` call it."""
        return f"{self.source}.{self.field}"

    def within(self, keys: list[str]) -> bool:
        return self.key in keys or f"{self.source}.{EVERY_FIELD}" in keys


class Delivery(Frozen):
    name: str
    """The file's name, without its folder."""
    blake3: str


class Regime(Frozen):
    """All that the figures were computed from."""

    evaluator: str
    files: dict[str, str] = {}
    """SHA-256 of each workspace file that was read, before the change: schemas, gold and governed files."""
    schemas: dict[str, str] = {}
    """By source, the path of its schema."""
    data: dict[str, list[Delivery]] = {}
    samples: dict[str, list[Delivery]] = {}


class Traced(Frozen):
    record: int
    input: str
    output: JsonValue


class Shift(Frozen):
    """A record whose output differs."""

    record: int
    input: str | None
    before: JsonValue
    after: JsonValue


class Difference(Frozen):
    gained: int = 0
    lost: int = 0
    changed: int = 0
    """Records that had a value and have another."""
    examples: list[Shift] = []
    """Of values lost or changed."""

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.gained, self.lost, self.changed


class Failing(Example):
    why: str


class AboutField(Frozen):
    source: str
    field: str
    in_sample: bool = False


class FieldChange(AboutField):
    """One field that the change adds, alters or removes, with the partner values that show its effect."""

    kind: Literal["added", "altered", "removed"]
    reads: str
    normalizer: str
    traced: Traced | None = None
    failing: list[Failing] = []
    difference: Difference = Difference()


class Findings(Frozen):
    reasons: list[Reason] = []
    losses: list[Loss] = []
    """Ground given back within the agreed scope. Approval needs a waiver for each."""
    before: Evaluation
    after: Evaluation | None = None
    regime: Regime
    files: dict[str, str | None] = {}
    """The new text of each file, or None where it goes."""
    diff: str = ""
    affected: list[str] = []
    """The sources or prompts whose output can differ."""
    fields: list[FieldChange] = []
    notes: list[str] = []
    """For the review alone: how a file is read, what was skipped, which partner values would be committed."""
    prompt: PromptEvidence | None = Field(default=None, exclude_if=lambda prompt: prompt is None)


class Change(Frozen):
    attempt: Attempt
    base: str
    """The commit that it was examined on."""
    findings: Findings

    @property
    def status(self) -> Literal["pending", "refused"]:
        return "refused" if self.findings.reasons else "pending"

    @property
    def warnings(self) -> list[str]:
        """Those that stand on what it affects, each as SOURCE.FIELD:KIND."""
        after = (self.findings.after or Evaluation()).of(self.findings.affected)
        scores = (*after.sources.items(), *after.samples.items())
        return sorted({f"{name}.{one.field}:{one.kind}" for name, score in scores for one in score.warnings})

    @property
    def waivers(self) -> list[str]:
        """The fewest keys that waive all of its losses."""
        losses = self.findings.losses
        whole = [loss.key for loss in losses if loss.field == EVERY_FIELD]
        return sorted({*whole, *(loss.key for loss in losses if not loss.within(whole))})
