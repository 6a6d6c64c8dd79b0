"""The figures of a climb or a comparison, whose keys are stored. Scores are means over rows; higher is better."""

from typing import Literal

from pydantic import Field, PositiveInt

from ratchet.workspace.models import Frozen

Metric = Literal["exact", "absolute-error", "json", "judge", "custom"]
TestName = Literal["mcnemar", "sign-flip", "non-inferiority"]
GATE_VERSION = "2"
"""This goes up with any change to the split, to a built-in scorer or to a test."""
FAMILY_ALPHA = 0.05
MAX_FAILED_SHARE = 0.02


def alpha_at(k: int) -> float:
    """Return the level of the k-th look at a holdout. The levels of all looks add up to less than FAMILY_ALPHA."""
    return FAMILY_ALPHA / (k * (k + 1))


class ScoreChange(Frozen):
    """The scores of some rows under the incumbent (before) and under a candidate (after)."""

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


class SliceScores(ScoreChange):
    """The scores of one class, field, slice or group. Under the exact score, a class's score is its recall."""

    name: str
    squares: float | None = Field(default=None, exclude_if=lambda squares: squares is None)
    """The sum of the squares of the rows' gains. It is left out where each row gains 1, 0 or -1."""


class ConfusionCell(Frozen):
    """How many rows with this label got this answer."""

    label: str
    answer: str | None
    """Null where the reply was no label, or the call failed."""
    before: int
    after: int


class PairedComparison(ScoreChange):
    """The scores of the incumbent and of a candidate on one side of the split."""

    units: int
    error: float
    """The standard error of the gain, over units."""
    unparsed: tuple[int, int]
    """Replies that did not parse, before and after."""
    failed: tuple[int, int]
    """Calls that failed, before and after."""
    classes: list[SliceScores] = []
    fields: list[SliceScores] = Field(default=[], exclude_if=lambda fields: not fields)
    """The fields of a JSON reply, or the named scores of the user's own scorer."""
    groups: list[SliceScores] = []
    slices: list[SliceScores] = Field(default=[], exclude_if=lambda slices: not slices)
    confusion: list[ConfusionCell] = []

    @property
    def guarded(self) -> list[SliceScores]:
        """The parts that floors and waivers protect."""
        return [*self.classes, *self.fields]

    def without_values(self) -> "PairedComparison":
        """Return a copy without groups and slices, whose names are values from the data."""
        return self.model_copy(update={"groups": [], "slices": []})


class UnitOutcome(Frozen):
    """A count of the holdout units that had this many rows and these total scores."""

    units: PositiveInt
    rows: PositiveInt
    before: float
    after: float


class ModelSpend(Frozen):
    calls: int = 0
    """This includes retries."""
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class RunningCost(Frozen):
    """What a row takes under one version of a prompt. A judge's calls are not part of it."""

    input_tokens: float
    output_tokens: float
    dollars: float | None
    median_seconds: float
    slow_seconds: float
    """The time within which 95% of the replies came."""
    is_estimate: bool = False
    """Whether the tokens were guessed from the length of the text, because the model reported none."""


class Margin(Frozen):
    """How much worse an edit may be, and still pass."""

    points: float = Field(gt=0, lt=100)
    """A point is a hundredth of the span."""
    span: float = Field(gt=0)
    """The distance from the worst score to the best."""

    @property
    def score(self) -> float:
        return self.points / 100 * self.span

    def describe(self) -> str:
        """Return the words by which a regime records it."""
        return f"{self.points!r} points of {self.span!r}"


class HoldoutLook(Frozen):
    id: str
    """The id of its entry in the ledger."""
    k: PositiveInt
    alpha: float


class HoldoutProof(Frozen):
    """What a look reveals if it passes. A refused look has none."""

    holdout: PairedComparison
    test: TestName
    p: float
    interval: tuple[float, float]
    """The 95% interval of the gain."""
    outcomes: list[UnitOutcome]


class CandidateResult(Frozen):
    """A candidate, and how far it got on train."""

    name: str
    round: int
    sha256: str
    rows: int = 0
    gain: float | None = None
    dropped: str | None = None
    """The guard or floor that it tripped. It quotes no input and no reply."""


class ExampleRow(Frozen):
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
    """The SHA-256 of the incumbent's text."""
    finalist: CandidateResult | None = None
    candidates: list[CandidateResult] = []
    train: PairedComparison | None = None
    """The incumbent against the finalist, or if there is none, against the best candidate that ran on all of train."""
    look: HoldoutLook | None = None
    proof: HoldoutProof | None = None
    margin: Margin | None = Field(default=None, exclude_if=lambda margin: margin is None)
    costs: tuple[RunningCost, RunningCost] | None = Field(default=None, exclude_if=lambda costs: costs is None)
    """Those of the incumbent and of the edit, in a comparison: on the holdout if it passed, or else on train."""
    warnings: list[str] = []
    spend: ModelSpend = ModelSpend()
    """Without a proof this covers the search alone, since even a count of tokens says something about the holdout."""
    mended: list[ExampleRow] = Field(default=[], exclude_if=lambda rows: not rows)
    """Examples of the train rows that were fixed."""
    broken: list[ExampleRow] = Field(default=[], exclude_if=lambda rows: not rows)

    @property
    def scores(self) -> tuple[PromptScore | None, PromptScore | None]:
        """The scores of the incumbent and of the finalist."""
        return self._score("before"), self._score("after")

    def _score(self, side: Literal["before", "after"]) -> PromptScore | None:
        if self.train is None:
            return None
        train = getattr(self.train, side)
        if self.proof is None:
            return PromptScore(metric=self.metric, train=train)
        holdout = getattr(self.proof.holdout, side)
        rows = self.proof.holdout.rows
        bench = (train * self.train.rows + holdout * rows) / (self.train.rows + rows)
        return PromptScore(metric=self.metric, train=train, holdout=holdout, bench=bench)

    def without_values(self) -> "ClimbResult":
        """Return a copy that quotes nothing from the data, for a receipt."""
        train = self.train and self.train.without_values()
        proof = self.proof and self.proof.model_copy(update={"holdout": self.proof.holdout.without_values()})
        return self.model_copy(update={"train": train, "proof": proof, "mended": [], "broken": []})
