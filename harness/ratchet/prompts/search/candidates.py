"""What passes between the search and a source of candidates."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import round_robin
from ratchet.prompts.digests import text_digest
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.version import PromptVersion

MAX_CELL_LENGTH = 1500


class PromptCandidate(NamedTuple):
    name: str
    version: PromptVersion
    digest: str
    """What the ledger and the receipt know it by."""
    other_text: tuple[str, str] = ("", "")
    """The text of the code and settings that it changes, before and after. Rows can be copied into those too."""

    @classmethod
    def of(cls, name: str, version: PromptVersion) -> "PromptCandidate":
        """Return a candidate that differs from the incumbent in its text alone."""
        return cls(name, version, text_digest(version.text))


@dataclass(frozen=True)
class TrainFeedback:
    """All that a source of candidates is told. Nothing in it comes from the holdout."""

    round: int
    best: PromptVersion
    """The best version so far."""
    rows: Sequence[LabelledRow]
    results: Sequence[ScoredReply]
    best_score: float
    columns: Sequence[str] = ()
    """The further columns that the prompt uses."""

    def errors(self) -> list[dict[str, object]]:
        """Return the rows that miss the best score. The labels take turns, so the first few show every kind."""
        errors = [
            describe_error(row, result, self.columns)
            for row, result in zip(self.rows, self.results, strict=True)
            if result.reply is not None and result.score < self.best_score
        ]
        return round_robin(errors, lambda error: error["label"])


ProposeCandidates = Callable[[TrainFeedback], list[PromptCandidate]]


def describe_error(row: LabelledRow, result: ScoredReply, columns: Sequence[str]) -> dict[str, object]:
    error: dict[str, object] = {column: row.fields[column] for column in ("input", *columns)}
    error |= {"label": row.label, "reply": result.reply, "score": result.score}
    if result.parts:
        error["scores"] = dict(result.parts)
    return error


def error_line(error: Mapping[str, object]) -> str:
    """Return an error as a line of JSON for a model to read."""
    cut = {key: cell[:MAX_CELL_LENGTH] if isinstance(cell, str) else cell for key, cell in error.items()}
    return json.dumps(cut, ensure_ascii=False).encode(errors="replace").decode()


def numbered(prefix: str, version: PromptVersion, instructions: Sequence[str]) -> list[PromptCandidate]:
    """Return a candidate for each new instruction."""
    return [
        PromptCandidate.of(f"{prefix} {number}", version.with_instruction(instruction))
        for number, instruction in enumerate(instructions, 1)
    ]
