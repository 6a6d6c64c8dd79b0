"""Scores and judges a candidate `links.toml`, on the records as the last commit's adapters read them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ratchet.adapters.catalog import Catalog
from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.subject import Evaluator
from ratchet.links.answers import Answers, WaitingAnswers
from ratchet.links.baseline import baseline, valid_rules
from ratchet.links.dataset import Dataset, UnfitRulesError
from ratchet.links.evidence import LinkEvidence, LinkReceipt, Measures, imprecision
from ratchet.links.judge import beyond_an_agent, judge, warnings_on
from ratchet.links.measuring import Measurement
from ratchet.links.notes import describe_pair, mixed_units, notes_on_change
from ratchet.links.rules import RULES, LinkRules, parse_rules
from ratchet.links.views.figures import describe_sample
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Recording, read_text, sha256
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class LinkEvaluator(Evaluator[LinkEvidence]):
    def __init__(self, workspace: Workspace, head: Tree) -> None:
        self.head = head
        self.base = Recording(head)
        self.dataset = Dataset(Catalog(workspace.root, self.base, load_config(head), workspace.cache), self.base)
        self.waiting = WaitingAnswers(workspace)

    @cached_property
    def landed(self) -> list[LinkReceipt]:
        return store.load_landed(self.head, LinkReceipt)

    @cached_property
    def _committed(self) -> LinkRules | None:
        return valid_rules(self.base)

    def new_answers(self) -> Answers:
        return self.waiting.read(self.landed)

    def answers(self) -> Answers:
        return Answers(Answers.of_receipts(self.landed) | self.new_answers())

    def evaluate_base(self, *, gold: bool) -> LinkEvidence:
        return LinkEvidence(regime=self.dataset.regime(self.base))

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> LinkEvidence:
        text = files[RULES] if RULES in files else read_text(self.base, RULES)
        if text is None:
            return self._without_rules(is_removed=RULES in files)
        rules = self._parse(text)
        if isinstance(rules, Reason):
            return self._refused([rules])
        old = baseline(self.dataset, self.base)
        if attempt.proposer.is_agent and (reasons := beyond_an_agent(self._committed, rules)):
            return self._refused(reasons)
        measurement = Measurement(self.dataset, old, rules)
        if gold:
            landed = Answers.of_receipts(self.landed)
            measurement = Measurement(self.dataset, old, rules, landed, self.new_answers(), self.base)
        if reasons := _overruled_pairs(measurement):
            return self._refused(reasons)
        return self._judged(attempt, measurement, gold=gold)

    def _parse(self, text: str) -> LinkRules | Reason:
        """A source that cannot be read is an error, and no fault of the edits."""
        try:
            rules = parse_rules(text)
        except InputError as error:
            return Reason(code="bad-edit", message=error.cause)
        try:
            self.dataset.records_for(rules)
        except UnfitRulesError as error:
            return Reason(code="bad-edit", message=error.cause)
        return rules

    def _judged(self, attempt: Attempt, measurement: Measurement, *, gold: bool) -> LinkEvidence:
        measures, rules, new_answers = measurement.measures, measurement.new_rules, measurement.new_answers
        questions = measurement.questions(measurement.open_pairs) if gold else []
        only_measures = rules == self._committed
        has_more_to_do = bool(questions) if only_measures else self._decides_something(attempt, measurement)
        has_news = bool(new_answers) or (only_measures and bool(self.changed_sources()))
        reasons, losses = judge(attempt, measures, has_other_effect=has_more_to_do or has_news)
        # An untuned cut may link nothing today, and much in the next delivery.
        is_untuned = rules.is_provisional and measures.precision is None
        is_waiting = bool(questions) and (is_untuned or (only_measures and not new_answers))
        return LinkEvidence(
            **dict(measures),
            reasons=reasons,
            losses=[*losses, *imprecision(measures)],
            answers=new_answers.lines(),
            answered_in=[receipt.id for receipt in self.landed if receipt.answers] if gold else [],
            questions=questions,
            needs_answers=gold
            and (is_waiting or not measures.is_proven)
            and not self._restores_approved_rules(attempt),
            examples=measurement.examples(),
            warnings=warnings_on(measures) | mixed_units(measurement.after),
            notes=[*(self._last_precision(measures) if gold else []), *notes_on_change(measurement)],
            regime=self.dataset.regime(self.base),
        )

    def _decides_something(self, attempt: Attempt, measurement: Measurement) -> bool:
        """Tell whether a change of the rules has a point even if no link and no value differs today."""
        committed, rules = self._committed, measurement.new_rules
        if committed is None or committed != measurement.old_rules or attempt.action == "undo":
            return True
        return committed.decisions != rules.decisions or any(
            one.unrelated for one in rules.compare if one not in committed.compare
        )

    def changed_sources(self) -> list[str]:
        """Return the sources that the last receipt measured on other data, or under another adapter."""
        regimes = [receipt.regime for receipt in self.landed[-1:]]
        return [
            name
            for regime in regimes
            for name in regime.data
            if self.dataset.can_read(name) and self.dataset.part(name).differs_from(regime)
        ]

    def _restores_approved_rules(self, attempt: Attempt) -> bool:
        """An undo needs no new sample if the rules that it brings back have had theirs."""
        approved = [one for one in self.landed if one.status == "approved"]
        digests = {step.after for receipt in approved for step in receipt.steps}
        restored = [sha256(edit.new_string.encode()) for edit in attempt.proposal.edits]
        return attempt.action == "undo" and digests.issuperset(restored)

    def _without_rules(self, *, is_removed: bool) -> LinkEvidence:
        if not is_removed:
            return self._refused([Reason(code="no-progress", message=f"There would still be no {RULES}.")])
        self.base.read(RULES)
        note = f"Without {RULES}, merge will not run. The answers stay in their receipts."
        return LinkEvidence(regime=self.dataset.regime(self.base), notes=[note])

    def _refused(self, reasons: list[Reason]) -> LinkEvidence:
        return LinkEvidence(regime=self.dataset.regime(self.base), reasons=reasons)

    def _last_precision(self, measures: Measures) -> list[str]:
        """A small change draws a new sample, and what the last one showed still says much."""
        measured = [one for one in self.landed if one.sample and one.sample.of == "all" and one.sample.interval]
        if not measured or measures.precision is not None or not (sample := measured[-1].sample):
            return []
        return [f"The precision in receipt {measured[-1].id} was {describe_sample(sample)}."]


def _overruled_pairs(measurement: Measurement) -> list[Reason]:
    """Return a reason for each pair that would be listed as the same to no effect, since an answer parts it."""
    old, records = measurement.old_rules, measurement.after.records
    answered, new = measurement.answered, measurement.new_answers.among(records)
    same = measurement.new_rules.same
    reasons = []
    for written, (one, other) in zip(same, np.sort(records.settled(same), axis=1).tolist(), strict=True):
        if answered.get((one, other)) is False and ((one, other) in new or not (old and written in old.same)):
            message = (
                f"{RULES} would list {describe_pair(records, one, other)} as the same, and an answer says that they "
                "differ. To take an answer back, give the right one to ratchet link --answers FILE."
            )
            reasons.append(Reason(code="bad-edit", message=message))
    return reasons
