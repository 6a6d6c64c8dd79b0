"""`score = "module:function"`: the user's own scorer."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.errors import RESUME, PromptRunError
from ratchet.prompts.scorers.answers import normalize
from ratchet.prompts.scorers.scorer import Grade, LocalScorer
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, stdout_to_stderr
from ratchet.workspace.errors import InputError

OVERALL = "score"
"""The name under which a scorer that returns several scores may give the row's. Otherwise that is their mean."""


class CustomScorer(LocalScorer):
    metric = "custom"

    def __init__(self, rows: Sequence[LabelledRow], function: UserFunction, worst: float, best: float) -> None:
        super().__init__(rows)
        self.worst = worst
        self.best = best
        self.function = function
        self._last_scored: tuple[ModelReply, LabelledRow] | None = None

    @property
    def identity(self) -> str:
        return f"{self.function.name} {self.function.digest[:16]} {self.worst:g} {self.best:g}"

    def grade(self, reply: ModelReply, row: LabelledRow) -> Grade | None:
        try:
            returned = self._call(reply, row)
        except ValueError:
            returned = self._call_again(reply, row)
        if returned is None:
            return None
        self._last_scored = reply, row
        if not isinstance(returned, Mapping):
            return Grade(self._checked(returned), normalize(reply.text))
        parts = {str(name): self._checked(score) for name, score in returned.items()}
        if not parts:
            raise InputError(f"{self.function.name} returned no scores.", FIX_FUNCTION)
        overall = parts.pop(OVERALL) if OVERALL in parts else fmean(parts.values())
        return Grade(overall, normalize(reply.text), parts)

    def _call_again(self, reply: ModelReply, row: LabelledRow) -> Any:
        """Tell a reply that does not parse from a scorer that is down, as one that asks a model can be.

        Both raise `ValueError`, and only a scorer that is down does so for a reply that it has scored before.
        """
        if self._last_scored is None:
            return None
        try:
            self._call(*self._last_scored)
        except ValueError:
            cause = f"{self.function.name} raised ValueError for a reply that it had scored, so there is no verdict."
            raise PromptRunError(cause, RESUME) from None
        try:
            return self._call(reply, row)
        except ValueError:
            return None

    def _call(self, reply: ModelReply, row: LabelledRow) -> Any:
        offered = {"row": {**row.fields, "id": row.id, "label": row.label}, "tool_calls": list(reply.tool_calls)}
        further_parameters = list(self.function.parameters)[2:]
        wanted = {name: value for name, value in offered.items() if name in further_parameters}
        try:
            with stdout_to_stderr():
                return self.function.function(reply.text, row.label, **wanted)
        except ValueError:
            raise
        except Exception as error:
            # The error's message is left out, because it could quote a row of the holdout.
            raise InputError(f"{self.function.name} raised {type(error).__name__}.", FIX_FUNCTION) from None

    def _checked(self, returned: Any) -> float:
        name = self.function.name
        try:
            score = float(returned)
        except (TypeError, ValueError):
            raise InputError(f"{name} gave {type(returned).__name__} in place of a score.", FIX_FUNCTION) from None
        if not self.worst <= score <= self.best:
            raise InputError(f"{name} gave a score outside {self.worst:g} to {self.best:g}.", "set score_range")
        return score
