"""The whole conversation: first what must be answered for there to be a draft, then a few doubts about it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.matcher import current_adapter, proposal_for
from ratchet.adapters.questions.ambiguities import Drafting
from ratchet.adapters.questions.doubts import ABOUT_THE_TABLE, Asking, Doubt, find_doubts
from ratchet.adapters.questions.encodings import ask_for_encoding
from ratchet.adapters.questions.question import NoMoreQuestions, Person
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.questions.typed_values import with_typed_examples
from ratchet.adapters.rules.rule import Rule
from ratchet.core.change import EVERY_FIELD
from ratchet.core.proposal import Proposal
from ratchet.core.views.text import count

MAX_FIELDS = 10


@dataclass(frozen=True)
class Outcome:
    proposal: Proposal
    overrides: Overrides
    """The command's options, with those that the answers stand for and the examples that were typed."""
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
            _ask_about_doubts(revision, _fields_in_question(brief.overrides, approved))
    _drop_dead_rules(revision, draft.adapter)
    notes = [*draft.notes, "Then, from your answers:", *revision.notes] if revision.notes else draft.notes
    altered = _altered_fields(draft.adapter, revision.adapter, approved) if approved else []
    return Outcome(
        proposal_for(brief, revision.adapter, notes),
        replace(drafting.brief.overrides, examples=with_typed_examples(revision)),
        [f"{brief.name}.{field}" for field in altered],
    )


def _fields_in_question(overrides: Overrides, approved: Adapter | None) -> set[str] | None:
    """A `fix` that is told what to do asks only about the fields that it was told of. None stands for all."""
    is_told = overrides.only or overrides.pins or overrides.settings or overrides.read or overrides.examples
    if not (approved and is_told):
        return None
    return overrides.fields.union(overrides.examples.fields if overrides.examples else [])


def _ask_about_doubts(revision: Revision, fields: set[str] | None) -> None:
    """Each answer changes what is doubtful, so the doubts are found afresh after it."""
    asked: set[tuple[Asking, str]] = set()
    begun: set[str] = set()

    def is_open(doubt: Doubt) -> bool:
        return doubt.subject not in asked and (fields is None or doubt.field in fields)

    while doubts := list(filter(is_open, find_doubts(revision))):
        # What follows from an answer is asked at once, and is not held back by the limit.
        doubt = next((doubt for doubt in doubts if doubt.field in begun), doubts[0])
        if doubt.field not in begun and len(begun) == MAX_FIELDS:
            left = count(len({doubt.field for doubt in doubts}), "field")
            revision.person.tell(f"That is enough for now. A later ratchet fix asks about {left} more.")
            return
        asked.add(doubt.subject)
        if doubt.ask not in ABOUT_THE_TABLE:
            begun.add(doubt.field)
        doubt.ask(revision, doubt.field)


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
