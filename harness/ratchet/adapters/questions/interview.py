"""The whole conversation: first what must be answered for there to be a draft, then a few doubts about it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.matcher import current_adapter, proposal_for
from ratchet.adapters.questions.ambiguities import Drafting
from ratchet.adapters.questions.columns import ask_for_column, ask_for_other_field
from ratchet.adapters.questions.doubts import ABOUT_THE_TABLE, Doubt, Subject, find_doubts
from ratchet.adapters.questions.encodings import ask_for_encoding
from ratchet.adapters.questions.question import NoMoreQuestions, Person
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.questions.typed_values import typed_examples
from ratchet.adapters.rules.rule import Rule
from ratchet.core.change import EVERY_FIELD
from ratchet.core.proposal import Proposal


@dataclass(frozen=True)
class Outcome:
    proposal: Proposal
    overrides: Overrides
    """The command's options, with those that the answers stand for and, if it has no examples, any that were typed."""
    may_lose: list[str]
    """Each SOURCE.FIELD whose approved values an answer may take away or rewrite."""


def interview(brief: Brief, person: Person) -> Outcome:
    """Return the matcher's proposal under the person's answers. Nothing is written."""
    approved = current_adapter(brief)
    wants_more = True
    try:
        brief = brief if approved else ask_for_encoding(brief, person)
    except NoMoreQuestions:
        wants_more = False
    drafting = Drafting(brief, person)
    draft = drafting.finish()
    revision = Revision(drafting.brief, draft, person)
    if wants_more:
        with suppress(NoMoreQuestions):
            questioning = _Questioning(revision, _fields_in_question(brief.overrides, approved))
            questioning.ask_about_doubts()
            if not (approved or brief.overrides.examples):
                questioning.offer_other_fields()
    _drop_dead_rules(revision, draft.adapter)
    notes = revision.drafted_notes + (["Then, from your answers:", *revision.notes] if revision.notes else [])
    altered = _altered_fields(draft.adapter, revision.adapter, approved) if approved else []
    return Outcome(
        proposal_for(brief, revision.adapter, notes),
        replace(drafting.brief.overrides, examples=brief.overrides.examples or typed_examples(revision)),
        [f"{brief.name}.{field}" for field in altered],
    )


def _fields_in_question(overrides: Overrides, approved: Adapter | None) -> set[str] | None:
    """A `fix` that is told what to do asks only about the fields that it was told of. None stands for all."""
    is_told = overrides.only or overrides.pins or overrides.settings or overrides.read or overrides.examples
    if not (approved and is_told):
        return None
    return overrides.fields.union(overrides.examples.fields if overrides.examples else [])


class _Questioning:
    """The questions about a draft. `fields` is as `_fields_in_question` gives it."""

    def __init__(self, revision: Revision, fields: set[str] | None) -> None:
        self._revision = revision
        self._fields = fields
        self._asked: set[Subject] = set()
        self._begun: set[str] = set()

    def ask_about_doubts(self) -> None:
        """Each answer changes what is doubtful, so the doubts are found afresh. What follows from it comes first."""
        while doubts := list(filter(self._is_open, find_doubts(self._revision))):
            self._ask(next((doubt for doubt in doubts if doubt.field in self._begun), doubts[0]))

    def offer_other_fields(self) -> None:
        """The matcher has no doubt about a field for which it finds nothing, but the person may know better."""
        while fields := [field for field in self._revision.draft.unmapped_fields if field not in self._begun]:
            field = ask_for_other_field(self._revision, fields)
            if field is None:
                return
            self._ask(Doubt(field, ask_for_column, 0))
            self.ask_about_doubts()

    def _is_open(self, doubt: Doubt) -> bool:
        is_in_question = self._fields is None or doubt.field in self._fields
        return is_in_question and doubt.subject(self._revision) not in self._asked

    def _ask(self, doubt: Doubt) -> None:
        self._asked.add(doubt.subject(self._revision))
        if doubt.ask not in ABOUT_THE_TABLE:
            self._begun.add(doubt.field)
        doubt.ask(self._revision, doubt.field)


def _drop_dead_rules(revision: Revision, drafted: Adapter) -> None:
    """A chosen column that nobody has explained gives no value, and the judge would refuse all answers for that."""
    for field, rule in revision.adapter.fields.items():
        if rule == drafted.fields.get(field) or field in revision.adapter.key:
            continue
        if not any(delivery.tallies[field].produced for delivery in revision.draft.deliveries):
            note = f"{field} is left unmapped: no value of {revision.column_of(field)} can be read."
            revision.accept(revision.without([field]), [note])


def _altered_fields(drafted: Adapter, answered: Adapter, approved: Adapter) -> list[str]:
    if (drafted.steps, drafted.record) != (answered.steps, answered.record):
        return [EVERY_FIELD]
    kept = [field for field in approved.fields if field in drafted.fields]
    return [field for field in kept if not _only_reads_more(drafted.fields[field], answered.fields.get(field))]


def _only_reads_more(old: Rule, new: Rule | None) -> bool:
    """Tell whether a rule differs only in what it makes of codes that used to fail."""
    if new is None or not old.lookup.items() <= new.lookup.items():
        return False
    return old.model_dump(exclude={"lookup", "nulls"}) == new.model_dump(exclude={"lookup", "nulls"})
