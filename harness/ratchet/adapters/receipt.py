"""The receipt of a change to adapters, and what can be checked in it without any data."""

from typing import ClassVar, Literal

from pydantic import Field

from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.judge import altered_fields, find_losses, value_losses
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import AdapterRegime, Trace, warning_key
from ratchet.adapters.standard.entry import BAR, StandardEntry
from ratchet.core.change import Loss
from ratchet.core.receipts.receipt import Decision, Receipt

GAP_KINDS = (
    *("new-source", "unreadable", "missing-column", "failing-values"),
    *("unmapped-field", "unused-column", "warning", "no-column"),
)
REASON_CODES = ("bad-trace", "dead-mapping", "tests-failed", "regression", "no-progress")


class AdapterReceipt(Receipt):
    VOCABULARY: ClassVar = frozenset({"matcher", *GAP_KINDS, *REASON_CODES})

    track: Literal["adapter"]
    action: Literal["onboard", "fix", "retire", "undo", "adopt"]
    regime: AdapterRegime
    before: Evaluation
    after: Evaluation | None
    trace: list[Trace] = []
    standard: list[StandardEntry] = Field(default=[], exclude_if=lambda standard: not standard)
    """What `run` compares later deliveries with."""
    prompt: None = Field(default=None, exclude=True)
    """`show --json` has this key for every receipt of format version 1."""

    @property
    def counts_by_record(self) -> bool:
        """Whether a rewritten value was lost ground when this was issued. In format version 1, only totals were."""
        return self.format_version > 1

    def problems_in_figures(self, decision: Decision) -> list[str]:
        if self.after is None:
            return ["It has landed without figures."]
        problems = _count_problems(self.before) + _count_problems(self.after)
        score = self.after.score(self.name)
        warnings = {warning_key(self.name, *kind) for kind in score.warning_kinds()} if score else set()
        if not warnings.issubset(decision.over_warnings):
            problems.append("Its decision leaves out one of its warnings.")
        if self.status == "approved":
            problems += self._unscored_steps(is_scored=score is not None)
            if self.losses() != [loss for loss in decision.waived if loss.measure != BAR]:
                problems.append("Its figures show other losses than those that were waived.")
        return problems

    def losses(self) -> list[Loss]:
        if self.after is None:
            return []
        in_totals = find_losses(self.before, self.after, altered_fields(self.trace))
        return in_totals + value_losses(self.before, self.trace) if self.counts_by_record else in_totals

    def fixed_fields(self) -> list[str]:
        if self.action != "fix":
            return []
        return list(dict.fromkeys(trace.field for trace in self.trace if trace.source == self.name))

    def _unscored_steps(self, *, is_scored: bool) -> list[str]:
        problems = []
        for step in self.steps:
            is_adapter = step.path.startswith("adapters/") and step.path.endswith(".toml")
            is_accounted_for = step.path == adapter_path(self.name) and (is_scored or step.after is None)
            if is_adapter and not is_accounted_for:
                problems.append(f"It has a step for {step.path}, which it did not score.")
        return problems


def _count_problems(evaluation: Evaluation) -> list[str]:
    problems = []
    for name, score in (*evaluation.sources.items(), *evaluation.samples.items()):
        for field, counts in score.fields.items():
            if counts.produced + counts.empty + counts.dropped + counts.failed != score.records:
                problems.append(f"The counts of {name}.{field} do not add up to its records.")
    return problems
