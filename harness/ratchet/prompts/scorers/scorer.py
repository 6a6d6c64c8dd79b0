"""Turns a reply into a score. Higher is better, and a reply that does not parse takes the worst score."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ratchet.prompts.clients.messages import ModelReply, ModelRequest
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.results import Metric
from ratchet.prompts.scorers.answers import NUMBER, answer_to, normalize, only_number
from ratchet.workspace.errors import InputError

MIN_ROWS_PER_CLASS = 3
MIN_ROWS_OF_COMMON_LABEL = 10
RARE_LABELS = "(other labels)"
AskJudge = Callable[[Sequence[ModelRequest], Callable[[str], bool]], Sequence[ModelReply | None]]
"""Returns a reply to each request that the given test can read, or None where there is none."""
RowReply = tuple[LabelledRow, ModelReply | None]


class Grade(NamedTuple):
    score: float
    answer: str | None
    """What the reply says, in its canonical spelling. None if it does not parse."""
    parts: Mapping[str, float] = {}
    """The scores of its fields, or the named scores of the user's own scorer."""


class ScoredReply(NamedTuple):
    score: float
    answer: str | None
    parts: Mapping[str, float]
    call: ModelReply | None
    """None if the call failed, or the judge's did."""

    @property
    def reply(self) -> str | None:
        return self.call.text if self.call else None


class ReplyScorer(ABC):
    metric: Metric
    worst: float = 0
    best: float = 1
    fields: Sequence[str] = ()
    """The names of the parts, as far as they are known before any reply."""

    def __init__(self, rows: Sequence[LabelledRow], spelling: Callable[[str], str] = normalize) -> None:
        first: dict[str, str] = {}
        labels = sorted({row.label for row in rows})
        self.canonical_labels = {label: first.setdefault(spelling(label), label) for label in labels}
        """Of the labels that differ only in spelling, the first in sorted order stands for all."""
        names = sorted(first.values())
        self.classes = names if len(names) <= len(rows) // MIN_ROWS_PER_CLASS else []
        """This is empty where the labels are free text or measurements."""
        counts = Counter(self.label(row) for row in rows)
        self._common_labels = {row.label for row in rows if counts[self.label(row)] >= MIN_ROWS_OF_COMMON_LABEL}

    @property
    def identity(self) -> str:
        """What the regime records of this scorer."""
        return self.metric

    @property
    def span(self) -> float:
        return self.best - self.worst

    def label(self, row: LabelledRow) -> str:
        return self.canonical_labels[row.label]

    def class_of(self, row: LabelledRow) -> str | None:
        """Return the class under which a row is reported and guarded. Among rare labels, a common one is a class."""
        if self.classes or row.label in self._common_labels:
            return self.label(row)
        return RARE_LABELS if self._common_labels else None

    def absent_part(self, result: ScoredReply) -> float:
        """Return the score of a part that a result lacks. For a failed call, it is the score that the call got."""
        return result.score if result.call is None else self.worst

    @abstractmethod
    def score_all(self, replies: Sequence[RowReply], ask: AskJudge) -> list[ScoredReply]: ...

    def questions(self, replies: Sequence[tuple[LabelledRow, ModelReply]]) -> list[ModelRequest]:
        """Return the calls that scoring these replies takes."""
        return []


class LocalScorer(ReplyScorer):
    """A scorer for which Ratchet calls no model."""

    def score_all(self, replies: Sequence[RowReply], ask: AskJudge) -> list[ScoredReply]:
        return [self.score(reply, row) for row, reply in replies]

    def score(self, reply: ModelReply | None, row: LabelledRow) -> ScoredReply:
        grade = None if reply is None else self.grade(reply, row)
        return ScoredReply(*(grade or Grade(self.worst, None)), reply)

    @abstractmethod
    def grade(self, reply: ModelReply, row: LabelledRow) -> Grade | None:
        """Return None if the reply does not parse."""


class ExactScorer(LocalScorer):
    metric = "exact"

    def __init__(self, rows: Sequence[LabelledRow]) -> None:
        super().__init__(rows)
        self._by_normalized = {normalize(label): canonical for label, canonical in self.canonical_labels.items()}

    def grade(self, reply: ModelReply, row: LabelledRow) -> Grade | None:
        normalized = normalize(answer_to(row.label, reply))
        answer = self._by_normalized.get(normalized)
        if answer is None and not self.classes:
            answer = normalized
        return Grade(float(answer == self.label(row)), answer) if answer else None


class AbsoluteErrorScorer(LocalScorer):
    metric = "absolute-error"
    best = 0

    def __init__(self, rows: Sequence[LabelledRow]) -> None:
        self._grades = {}
        for row in rows:
            if not NUMBER.fullmatch(row.label) or (grade := only_number(row.label)) is None:
                raise InputError(f"The label of row {row.id!r} is not a number.", 'correct it, or use score = "exact"')
            self._grades[row.label] = grade
        self.worst = min(self._grades.values()) - max(self._grades.values())
        if not self.worst:
            raise InputError("Every row has the same grade, so there is nothing to tell apart.", "add rows that differ")
        spellings = {label: f"{grade:.12g}" for label, grade in self._grades.items()}
        super().__init__(rows, spellings.__getitem__)
        self.canonical_labels = spellings
        self.classes = sorted(spellings[label] for label in self.classes)

    def grade(self, reply: ModelReply, row: LabelledRow) -> Grade | None:
        answer = only_number(str(reply.tool_calls[0]["arguments"]) if reply.tool_calls else reply.text)
        if answer is None:
            return None
        # The cap keeps one wild number from outweighing all other rows, and from being worse than no answer.
        return Grade(-min(abs(answer - self._grades[row.label]), self.span), f"{answer:.12g}")
