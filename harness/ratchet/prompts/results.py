"""The evidence for a change to a prompt. Scores are means over rows, and higher is better."""

from typing import Literal

from pydantic import Field, PositiveInt

from ratchet.workspace.models import Frozen

Metric = Literal["exact", "absolute-error", "custom"]
GATE_VERSION = "1"
"""This goes up with any change to the split, to a built-in scorer or to a test."""
FAMILY_ALPHA = 0.05


def alpha_at(k: int) -> float:
    """The level of the k-th look at a holdout. Over any number of looks these add up to less than FAMILY_ALPHA."""
    return FAMILY_ALPHA / (k * (k + 1))


class Moved(Frozen):
    """Some rows under the incumbent and under a candidate."""

    rows: int
    before: float
    after: float
    fixed: int
    broken: int

    @property
    def gain(self) -> float:
        return self.after - self.before

    @property
    def falls(self) -> bool:
        return round(self.gain, 9) < 0


class Slice(Moved):
    """One class or group. Under the exact score, a class's score is its recall."""

    name: str


class Confusion(Frozen):
    """How many rows with this label got this answer."""

    label: str
    answer: str | None
    """Null where the reply was no label, or the call failed."""
    before: int
    after: int


class Comparison(Moved):
    """One side of the split."""

    units: int
    error: float
    """The standard error of the gain, over units."""
    unparsed: tuple[int, int]
    """Replies that did not parse, before and after."""
    failed: tuple[int, int]
    """Calls that failed, before and after."""
    classes: list[Slice] = []
    groups: list[Slice] = []
    """Left out of receipts: a group's name is a value from the data."""
    confusion: list[Confusion] = []


class Outcome(Frozen):
    """So many holdout units had this many rows and these sums of scores."""

    units: PositiveInt
    rows: PositiveInt
    before: float
    after: float


class Spend(Frozen):
    calls: int = 0
    """Retries included."""
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class Look(Frozen):
    id: str
    """Of its entry in the ledger."""
    k: PositiveInt
    alpha: float


class Proof(Frozen):
    """What a look reveals if it passes. A refused look has none."""

    holdout: Comparison
    test: Literal["mcnemar", "sign-flip"]
    p: float
    interval: tuple[float, float]
    """95%, of the gain."""
    outcomes: list[Outcome]


class Tried(Frozen):
    """A candidate, and how far it got on train."""

    name: str
    round: int
    sha256: str
    rows: int = 0
    gain: float | None = None
    dropped: str | None = None
    """The guard or floor that it tripped. It quotes no input and no reply."""


class Shown(Frozen):
    """A train row whose score moved. A reply is null where the call failed."""

    id: str
    input: str
    label: str
    before: str | None
    after: str | None


class PromptScore(Frozen):
    """One prompt's figures. The full bench is train and holdout together."""

    metric: Metric
    train: float
    holdout: float | None = None
    bench: float | None = None


class ClimbResult(Frozen):
    metric: Metric
    regime: dict[str, str]
    """All that the scores depend on besides the prompt, by name."""
    fingerprint: str
    incumbent: str
    """The SHA-256 of its text."""
    finalist: Tried | None = None
    candidates: list[Tried] = []
    train: Comparison | None = None
    """The incumbent beside the finalist; with no finalist, beside the best candidate that ran on all of train."""
    look: Look | None = None
    proof: Proof | None = None
    warnings: list[str] = []
    spend: Spend = Spend()
    """Without a proof, that of the search alone: even a count of tokens says something of the holdout's replies."""
    mended: list[Shown] = Field(default=[], exclude_if=lambda rows: not rows)
    broken: list[Shown] = Field(default=[], exclude_if=lambda rows: not rows)

    @property
    def scores(self) -> tuple[PromptScore | None, PromptScore | None]:
        """Before and after."""
        return self._score("before"), self._score("after")

    def _score(self, side: Literal["before", "after"]) -> PromptScore | None:
        if self.train is None:
            return None
        train = getattr(self.train, side)
        if self.proof is None:
            return PromptScore(metric=self.metric, train=train)
        holdout, rows = getattr(self.proof.holdout, side), self.proof.holdout.rows
        bench = (train * self.train.rows + holdout * rows) / (self.train.rows + rows)
        return PromptScore(metric=self.metric, train=train, holdout=holdout, bench=bench)

    def without_values(self) -> "ClimbResult":
        """As a receipt keeps it."""
        train = self.train and self.train.model_copy(update={"groups": []})
        proof = self.proof and self.proof.model_copy(
            update={"holdout": self.proof.holdout.model_copy(update={"groups": []})}
        )
        return self.model_copy(update={"train": train, "proof": proof, "mended": [], "broken": []})
