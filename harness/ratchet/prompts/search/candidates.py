"""What passes between the search and a source of candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import round_robin
from ratchet.prompts.scorers.scorer import ScoredReply


class PromptCandidate(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class TrainFeedback:
    """All that a source of candidates is told. Nothing in it comes from the holdout."""

    round: int
    prompt: str
    """The best prompt so far."""
    rows: Sequence[LabelledRow]
    results: Sequence[ScoredReply]
    best_score: float

    def errors(self) -> list[dict[str, object]]:
        """Return the rows that miss the best score. The labels take turns, so the first few show every kind."""
        errors: list[dict[str, object]] = [
            {"input": row.input, "label": row.label, "reply": result.reply, "score": result.score}
            for row, result in zip(self.rows, self.results, strict=True)
            if result.reply is not None and result.score < self.best_score
        ]
        return round_robin(errors, lambda error: error["label"])


ProposeCandidates = Callable[[TrainFeedback], list[PromptCandidate]]


def numbered(prefix: str, texts: Sequence[str]) -> list[PromptCandidate]:
    return [PromptCandidate(f"{prefix} {number}", text) for number, text in enumerate(texts, 1)]
