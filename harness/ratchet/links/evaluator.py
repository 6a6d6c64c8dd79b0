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
from ratchet.links.baseline import baseline, valid_rules
from ratchet.links.dataset import Dataset, UnfitRulesError
from ratchet.links.evidence import LinkEvidence, LinkReceipt, imprecision
from ratchet.links.judge import beyond_an_agent, judge, warnings_on
from ratchet.links.measuring import Measurement
from ratchet.links.notes import notes_on_pairs
from ratchet.links.rules import GOLD, RULES, LinkRules, parse_rules
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Recording, read_text, sha256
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
        old = baseline(self.dataset, self.base)
        if attempt.proposer.is_agent and (reasons := beyond_an_agent(valid_rules(self.base), rules)):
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
        measures, rules, new_answers = measurement.measures, measurement.new_rules, measurement.new_answers
        questions = measurement.questions(measurement.open_pairs) if gold else []
        committed = valid_rules(self.base)
        is_a_measurement = rules == committed and bool(questions)
        is_a_repair = committed != measurement.old_rules
        is_a_decision = committed is None or committed.decisions != rules.decisions or attempt.action == "undo"
        is_news = bool(new_answers) or (rules == committed and self._has_other_records(rules))
        has_other_effect = is_news or is_a_measurement or is_a_repair or is_a_decision
        lacks_evidence = not measures.is_proven or (is_a_measurement and not new_answers)
        reasons, losses = judge(attempt, measures, has_other_effect=has_other_effect)
        return LinkEvidence(
            **dict(measures),
            reasons=reasons,
            losses=[*losses, *imprecision(measures)],
            answers=new_answers.lines(),
            answered_in=[receipt.id for receipt in self.landed if receipt.answers] if gold else [],
            questions=questions,
            needs_answers=gold and lacks_evidence and not self._restores_approved_rules(attempt),
            examples=measurement.examples(),
            warnings=warnings_on(measures),
            notes=list(self._notes(measurement)),
            regime=self.dataset.regime(self.base),
        )

    def _has_other_records(self, rules: LinkRules) -> bool:
        """Tell whether the last receipt measured other data, or other adapters."""
        parts = map(self.dataset.part, rules.sources)
        return any(part.differs_from(receipt.regime) for part in parts for receipt in self.landed[-1:])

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

    def _notes(self, measurement: Measurement) -> Iterator[str]:
        old, rules, after = measurement.old_rules, measurement.new_rules, measurement.after
        records = after.records
        if added := {*rules.same, *rules.different}.difference(*((old.same, old.different) if old else ())):
            yield f"This commits the ids of {count(len(added), 'settled pair')} in {RULES}."
        yield from notes_on_pairs(after, measurement.answers)
        answered = measurement.answers.among(records).items()
        if wrong := sum(match is (after.entity[one] != after.entity[other]).item() for (one, other), match in answered):
            yield f"The rules disagree with {count(wrong, 'answer')}. The figures are the rules' own; merge obeys you."
        if (figures := measurement.measures.after) and figures.gold and figures.gold.skipped:
            yield f"Skipped: {count(figures.gold.skipped, 'row')} of {GOLD} with no answer, or no such record."
        if without_ids := [name for name, part in records.parts.items() if not part.names["has_id"].all()]:
            yield (
                f"Records without an id ({', '.join(without_ids)}) go by their numbers. "
                "An answer on one holds only while its values stay the same."
            )
