"""The figures of the links track, and what a receipt keeps of them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from ratchet.adapters.evidence import AdapterRegime
from ratchet.core.change import Evidence, Lack, Loss
from ratchet.core.receipts.receipt import Decision, Receipt
from ratchet.core.views.text import count
from ratchet.links.rules import RULES, SUBJECT
from ratchet.workspace.models import Frozen

SAMPLE_SIZE = 30
MIN_PRECISION = 0.5
"""Below this most links are false, and approval needs a waiver."""
GOOD_PRECISION = 0.9
AnswerLine = Annotated[str, Field(pattern=r"^[0-9a-f]{16} [0-9a-f]{16} (same|different|unsure)$")]
"""The keys of two records, and a person's answer."""


class GoldScore(Frozen):
    """Only the pairs that gold speaks of are counted."""

    linked: int
    right: int
    matches: int
    non_matches: int
    skipped: int
    """The rows of gold that name a record which is not there, or give no answer."""

    @property
    def f1(self) -> float | None:
        return round(2 * self.right / (self.linked + self.matches), 6) if self.linked + self.matches else None


class SourceFigures(Frozen):
    records: int
    linked: int
    """The records that share an entity with another."""
    may_repeat: bool
    """Whether the rules let it hold an entity twice."""
    links: dict[str, int]
    """Its links with each source, itself included."""


class Conflict(Frozen):
    compared: int
    """The entities in which two records or more have a value."""
    differing: int


class Figures(Frozen):
    """What one version of the rules makes of the records, before any answer corrects it."""

    sources: dict[str, SourceFigures]
    entities: int
    links: int
    largest: list[int]
    """The sizes of the largest entities."""
    conflicts: dict[str, Conflict]
    gold: GoldScore | None = None
    blake3: str
    """A digest of which records are in which entity."""

    @property
    def records(self) -> int:
        return sum(source.records for source in self.sources.values())


class Difference(Frozen):
    joined: int
    """The links that the change adds."""
    split: int
    rewritten: dict[str, int] = {}
    """For each field, the entities to which the new merge rules give another value."""
    answers_lost: int = 0
    """The answered pairs that the rules had right, and now get wrong."""
    answers_gained: int = 0
    gold_of_joined: GoldScore | None = None

    @property
    def is_proven_by_gold(self) -> bool:
        """Whether gold judges as many of the added links as a sample would. A list of matches alone refutes none."""
        gold = self.gold_of_joined
        return gold is not None and min(gold.linked, gold.non_matches) >= max(min(self.joined, SAMPLE_SIZE), 1)


class Sample(Frozen):
    """A person's answers on links that were drawn at random, after the rules were fixed."""

    of: Literal["all", "added"]
    links: int
    """How many links it was drawn from."""
    right: int
    wrong: int
    unsure: int
    unanswered: int
    precision: float | None
    """This is null until each pair has its answer. An unsure one does not count as right."""
    interval: tuple[float, float] | None


class Measures(Frozen):
    """All that `verify` computes again."""

    before: Figures | None = None
    """This is null if there were no rules, or none that fit the sources."""
    after: Figures | None = None
    difference: Difference | None = None
    sample: Sample | None = None
    """This is null if there are no links, or while a cut is provisional."""

    def lost_ground(self) -> list[Loss]:
        losses = []
        if self.difference and (lost := self.difference.answers_lost):
            losses.append(Loss(source=SUBJECT, field="answers", measure="pairs", before=lost, after=0))
        old, new = (figures and figures.gold and figures.gold.f1 for figures in (self.before, self.after))
        if isinstance(old, float) and isinstance(new, float) and new < old:
            losses.append(Loss(source=SUBJECT, field="gold", measure="F1", before=old, after=new))
        return losses

    @property
    def precision(self) -> float | None:
        """The share of right ones among the links that are on trial: by the sample, or else by gold."""
        if self.sample and self.sample.precision is not None:
            return self.sample.precision
        if self.sample and self.sample.wrong:
            return None  # Labelled pairs flatter, so a sample that has begun to contradict them must be finished.
        if self.difference and self.difference.is_proven_by_gold and (gold := self.difference.gold_of_joined):
            return round(gold.right / gold.linked, 3)
        return None

    @property
    def is_proven(self) -> bool:
        """Whether the links that the change adds have their evidence."""
        return not (self.difference and self.difference.joined) or self.precision is not None


class ShownRecord(Frozen):
    source: str
    id: str
    key: str
    """This stays right when a spreadsheet changes the id, or when a record without one moves."""
    values: dict[str, str]


class Question(Frozen):
    left: ShownRecord
    right: ShownRecord


class ShownEntity(Frozen):
    size: int
    records: list[ShownRecord]


class Examples(Frozen):
    """The user's data, which no receipt keeps."""

    largest: list[ShownEntity] = []
    joined: list[Question] = []
    split: list[Question] = []
    turned_wrong: list[Question] = []
    conflicts: dict[str, list[str]] = {}
    """For each field, the values of one entity."""
    rewritten: dict[str, tuple[str, str]] = {}


class LinkEvidence(Evidence, Measures):
    GENERAL_MESSAGES: ClassVar[Mapping[str, str]] = {
        **Evidence.GENERAL_MESSAGES,
        "bad-edit": f"An edit did not apply, or left no valid {RULES}.",
    }

    regime: AdapterRegime
    answers: list[AnswerLine] = []
    """The answers that no earlier receipt has."""
    answered_in: list[str] = []
    """The earlier receipts whose answers count too."""
    questions: list[Question] = []
    needs_answers: bool = False
    examples: Examples = Examples()
    warnings: dict[str, str] = {}

    def receipt_fields(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in (*Measures.model_fields, "answers", "answered_in")}

    def warning_keys(self) -> list[str]:
        return [f"{SUBJECT}.{kind}" for kind in self.warnings]

    def lack(self) -> Lack | None:
        if not self.needs_answers:
            return None
        if not self.questions:
            return Lack("The cuts have their answers, and are not tuned yet.", "ratchet link", "tune them", 0)
        cause = f"Nothing shows yet that these links are right: {count(len(self.questions), 'pair')} to answer."
        return Lack(cause, "ratchet link", "answer them, or add --questions FILE", len(self.questions))


class LinkReceipt(Receipt, Measures):
    VOCABULARY: ClassVar[frozenset[str] | None] = frozenset(
        {"linker", "unlinked", "unfit-rules", "unmeasured", "false-links", "conflict", "regression", "no-progress"}
    )

    regime: AdapterRegime
    answers: list[AnswerLine]
    answered_in: list[str]

    def losses(self) -> list[Loss]:
        return [*self.lost_ground(), *imprecision(self)]

    def problems_in_figures(self, decision: Decision) -> list[str]:
        if self.status == "adopted":
            return []
        problems = [
            f"It loses ground in {loss.key} with no waiver." for loss in self.losses() if loss not in decision.waived
        ]
        if not self.is_proven and self.action != "undo":
            problems.append("It adds links that neither a sample nor gold has judged.")
        return problems


def imprecision(measures: Measures) -> list[Loss]:
    """Return the loss of a change that adds mostly false links."""
    precision = measures.precision
    if precision is None or precision >= MIN_PRECISION or not (measures.difference and measures.difference.joined):
        return []
    return [Loss(source=SUBJECT, field="precision", measure="precision", before=MIN_PRECISION, after=precision)]
