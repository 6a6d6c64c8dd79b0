"""Scores and judges a candidate `links.toml`, on the records as the last commit's adapters read them."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from ratchet.adapters.catalog import Catalog
from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.subject import Evaluator
from ratchet.core.views.text import count
from ratchet.links.answers import Answers, WaitingAnswers
from ratchet.links.dataset import Dataset, UnfitRulesError
from ratchet.links.evidence import LinkEvidence, LinkReceipt, imprecision
from ratchet.links.judge import beyond_an_agent, judge, warnings_on
from ratchet.links.measuring import Measurement, usable_rules
from ratchet.links.records import present
from ratchet.links.rules import GOLD, RULES, LinkRules, parse_rules
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Recording, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def landed_receipts(files: Files) -> list[LinkReceipt]:
    return store.landed(store.of_type(store.load_committed(files), LinkReceipt))


class LinkEvaluator(Evaluator[LinkEvidence]):
    def __init__(self, workspace: Workspace, head: Tree) -> None:
        self.head = head
        self.base = Recording(head)
        self.dataset = Dataset(Catalog(workspace.root, self.base, load_config(head), workspace.cache), self.base)
        self.waiting = WaitingAnswers(workspace)

    @cached_property
    def landed(self) -> list[LinkReceipt]:
        return landed_receipts(self.head)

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
        old = usable_rules(self.dataset, self.base)
        if attempt.proposer.is_agent and (reasons := beyond_an_agent(old, rules)):
            return self._refused(reasons)
        measurement = Measurement(self.dataset, old, rules)
        if gold:
            landed = Answers.of_receipts(self.landed)
            measurement = Measurement(self.dataset, old, rules, landed, self.new_answers(), self.base)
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
        measures, old, rules = measurement.measures, measurement.old_rules, measurement.new_rules
        new_answers = measurement.new_answers
        questions = measurement.questions(measurement.open_pairs) if gold else []
        if gold and not questions and not measures.is_proven and attempt.action != "undo":
            message = (
                "A cut is still provisional, and has all its answers. Take `provisional` out, or run ratchet link."
            )
            return self._refused([Reason(code="bad-edit", message=message)])
        is_a_measurement = rules == old and bool(questions)
        is_a_decision = bool(beyond_an_agent(old, rules))
        is_undo = attempt.action == "undo"
        has_other_effect = bool(new_answers) or is_a_measurement or is_a_decision or is_undo
        reasons, losses = judge(attempt, measures, has_other_effect=has_other_effect)
        return LinkEvidence(
            **dict(measures),
            reasons=reasons,
            losses=[*losses, *imprecision(measures)],
            answers=new_answers.lines(),
            answered_in=[receipt.id for receipt in self.landed if receipt.answers] if gold else [],
            questions=questions,
            needs_answers=gold and not is_undo and (not measures.is_proven or (is_a_measurement and not new_answers)),
            examples=measurement.examples(),
            warnings=warnings_on(measures),
            notes=list(self._notes(measurement)),
            regime=self.dataset.regime(self.base),
        )

    def _without_rules(self, *, is_removed: bool) -> LinkEvidence:
        if not is_removed:
            return self._refused([Reason(code="no-progress", message=f"There would still be no {RULES}.")])
        self.base.read(RULES)
        note = f"Without {RULES}, merge will not run. The answers stay in their receipts."
        return LinkEvidence(regime=self.dataset.regime(self.base), notes=[note])

    def _refused(self, reasons: list[Reason]) -> LinkEvidence:
        return LinkEvidence(regime=self.dataset.regime(self.base), reasons=reasons)

    def _notes(self, measurement: Measurement) -> Iterator[str]:
        old, rules, after = measurement.old_rules, measurement.new_rules, measurement.after
        records = after.records
        settled = [*rules.same, *rules.different]
        if added := set(settled).difference(*((old.same, old.different) if old else ())):
            yield f"This commits the ids of {count(len(added), 'settled pair')} in {RULES}."
        if absent := len(settled) - len(present(records.settled(settled))):
            yield f"Skipped: {count(absent, 'settled pair')} of which a record is not in the data."
        if absent := len(measurement.answers) - len(measurement.answers.among(records)):
            yield f"Skipped: {count(absent, 'answer')} of which a record is not in the data."
        if after.contradictions:
            yield describe_contradictions(after.contradictions)
        if (figures := measurement.measures.after) and figures.gold and figures.gold.skipped:
            yield f"Skipped: {count(figures.gold.skipped, 'row')} of {GOLD} with no answer, or no such record."
        if without_ids := [name for name, part in records.parts.items() if not part.names["has_id"].all()]:
            yield (
                f"Records without an id ({', '.join(without_ids)}) go by their numbers. "
                "An answer on one holds only while its values stay the same."
            )


def describe_contradictions(number: int) -> str:
    return (
        f"{count(number, 'pair')} said to differ would be joined through pairs that are said to be the same, or that "
        "share an id. They are kept apart, and only their scores join those others."
    )
