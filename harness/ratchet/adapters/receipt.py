"""The receipt of a change to adapters, and what can be checked in it without any data."""

from collections import Counter
from typing import ClassVar, Literal

from pydantic import Field

from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.judge import altered_fields, find_losses, value_losses
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import AdapterRegime, EarlierSample, Trace, warning_key
from ratchet.adapters.examples.outcome import EXAMPLE_MISSED, ExampleCounts
from ratchet.adapters.governance import GOVERNED_PATH, TEST_FOLDER
from ratchet.adapters.standard.entry import BARS, StandardEntry
from ratchet.core.change import Loss
from ratchet.core.evaluation import POLICY_EDITORS
from ratchet.core.receipts.receipt import Decision, Receipt

GAP_KINDS = (
    *("new-source", "unreadable", "missing-column", "failing-values"),
    *("unmapped-field", "unused-column", "warning", "no-column"),
)
REASON_CODES = ("bad-trace", "dead-mapping", "tests-failed", "regression", "no-progress", "not-a-rename")


class AdapterReceipt(Receipt):
    VOCABULARY: ClassVar = frozenset({"matcher", *GAP_KINDS, *REASON_CODES, EXAMPLE_MISSED})

    track: Literal["adapter"]
    action: Literal["onboard", "fix", "rename", "retire", "undo", "adopt"]
    regime: AdapterRegime
    before: Evaluation
    after: Evaluation | None
    trace: list[Trace] = []
    standard: list[StandardEntry] = Field(default=[], exclude_if=lambda standard: not standard)
    """What `run` compares later deliveries with."""
    earlier_samples: list[EarlierSample] = Field(default=[], exclude_if=lambda samples: not samples)
    """The samples of earlier approvals that the change was also held to."""
    renamed: dict[str, str] = Field(default={}, exclude_if=lambda renamed: not renamed)
    """The new name of each field that a rename, or the undoing of one, changed. `before` uses that name too."""
    examples: ExampleCounts | None = Field(default=None, exclude_if=lambda examples: examples is None)
    """The examples that a person gave, which the change had to give."""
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
        if self.examples and self.examples.missed != 0:
            problems.append("It has landed without giving its examples.")
        if self.status == "approved":
            problems += self._unscored_steps(self.after) + self._policy_problems()
            # A receipt's keys are sorted, so its fields are no longer in the order in which they were judged.
            if Counter(self.losses()) != Counter(loss for loss in decision.waived if loss.measure not in BARS):
                problems.append("Its figures show other losses than those that were waived.")
        return problems

    def losses(self) -> list[Loss]:
        if self.after is None:
            return []
        losses = self._losses(self.before, self.after, self.trace)
        for sample in self.earlier_samples:
            losses += self._losses(*sample.evaluations(), sample.trace)
        return losses

    def fixed_fields(self) -> list[str]:
        if self.action != "fix":
            return []
        return list(dict.fromkeys(trace.field for trace in self.trace if trace.source == self.name))

    def _losses(self, before: Evaluation, after: Evaluation, trace: list[Trace]) -> list[Loss]:
        in_totals = find_losses(before, after, altered_fields(trace))
        return in_totals + value_losses(before, after, trace) if self.counts_by_record else in_totals

    @property
    def _policy_steps(self) -> list[str]:
        """The files of schemas and of gold that it changes."""
        paths = [step.path for step in self.steps]
        return [path for path in paths if not (GOVERNED_PATH.fullmatch(path) or path.startswith(f"{TEST_FOLDER}/"))]

    def _policy_problems(self) -> list[str]:
        problems = []
        for path in self._policy_steps:
            if self.proposer.kind not in POLICY_EDITORS or (path.startswith("gold/") and not self.renamed):
                problems.append(f"It has a step for {path}, which such a change may not edit.")
        if (self.action == "rename") != bool(self.renamed) and self.action != "undo":
            problems.append("Its action and its renamed fields do not agree.")
        return problems

    def _unscored_steps(self, after: Evaluation) -> list[str]:
        """Only a change of schema, or a rename, may edit the adapters of other sources."""
        scored = [
            adapter_path(name) for name in after.sources if name == self.name or self._policy_steps or self.renamed
        ]
        problems = []
        for step in self.steps:
            is_adapter = step.path.startswith("adapters/") and step.path.endswith(".toml")
            is_accounted_for = step.path in scored or (step.path == adapter_path(self.name) and step.after is None)
            if is_adapter and not is_accounted_for:
                problems.append(f"It has a step for {step.path}, which it did not score.")
        return problems


def _count_problems(evaluation: Evaluation) -> list[str]:
    problems = []
    for name, score in (*evaluation.sources.items(), *evaluation.samples.items()):
        for field, counts in score.fields.items():
            items = score.list_of(field)
            if counts.total != (items.items if items else score.records):
                problems.append(f"The counts of {name}.{field} do not add up to its {'items' if items else 'records'}.")
        if score.rows and score.rows.read != score.rows.kept + sum(step.dropped for step in score.rows.steps):
            problems.append(f"The source rows of {name} are not all accounted for.")
    return problems
