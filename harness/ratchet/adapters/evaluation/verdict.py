"""Puts a whole change to the judge, in the same way for a cycle and for `verify`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ratchet.adapters.evaluation.effects import rewritable_fields
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.judge import MUST_IMPROVE, Verdict, judge
from ratchet.adapters.evaluation.samples import EarlierReview
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import FieldChange
from ratchet.core.change import Scope


@dataclass(frozen=True)
class ScoredChange:
    action: str
    name: str
    scope: Scope
    changes_schema: bool
    before: SourceSet
    after: SourceSet
    scores_before: Evaluation
    scores_after: Evaluation
    fields: Sequence[FieldChange]
    earlier: EarlierReview

    def verdict(self, *, require_progress: bool) -> Verdict:
        """Judge it on every source and approved sample. To mend an adapter or to edit the schema is progress."""
        is_progress = self.changes_schema or self.before.is_broken(self.name) or self._settles_something()
        must_improve = require_progress and self.action in MUST_IMPROVE and not is_progress
        allowed = self.scope.allow_loss
        rewritable = []
        for name in self.after.sources:
            if name == self.name or self.changes_schema:
                rewritable += rewritable_fields(self.scope, name, self.before, self.after)
        own = judge(
            self.scores_before,
            self.scores_after,
            self.fields,
            allowed,
            must_improve=must_improve,
            rewritable=rewritable,
        )
        on_earlier = self.earlier.verdict(allowed, rewritable)
        return Verdict(own.reasons + on_earlier.reasons, own.losses + on_earlier.losses)

    def _settles_something(self) -> bool:
        """Tell whether the adapter has a further answer, or no longer has one of its guesses."""
        old, new = self.before.get(self.name), self.after.get(self.name)
        if old is None or new is None:
            return False
        guessed, still_guessed = ({(one.field, one.about) for one in side.adapter.guesses} for side in (old, new))
        return not old.adapter.answers.includes(new.adapter.answers) or not guessed <= still_guessed
