"""Finds what is worth asking about a draft, and puts the most doubtful first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ratchet.adapters.guesses import TABLE_TOPICS, Guess
from ratchet.adapters.questions.codes import ask_about_codes, ask_about_lookup, has_codes, unknown_codes
from ratchet.adapters.questions.columns import ask_for_column
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.questions.shapes import ask_about_key, ask_about_steps
from ratchet.adapters.questions.signs import ask_about_sign
from ratchet.adapters.questions.typed_values import ask_about_values, ask_how_to_read

Asking = Callable[[Revision, str], None]
Subject = tuple[Asking, str, int]

ORDER: list[Asking] = [
    ask_for_column,
    ask_about_lookup,
    ask_about_codes,
    ask_how_to_read,
    ask_about_sign,
    ask_about_values,
]
"""An answer can make the questions after it needless."""
ABOUT_THE_TABLE = (ask_about_steps, ask_about_key)
EVEN_ODDS = 0.5
MIN_PROBABILITY = 0.15
"""An optional field with no column is asked about only if some column is as likely as this."""


@dataclass(frozen=True)
class Doubt:
    field: str
    ask: Asking
    probability: float
    """How likely the draft is to be right as it is."""

    def subject(self, revision: Revision) -> Subject:
        """Return what no second question may be about. Each typed value makes a new rule, to be looked at afresh."""
        if self.ask in ABOUT_THE_TABLE:
            return self.ask, "", 0
        return self.ask, self.field, revision.times_typed[self.field] if self.ask is ask_about_values else 0


def find_doubts(revision: Revision) -> list[Doubt]:
    """Return the doubts about the table, and then those of each field in turn, the most doubtful field first."""
    if not revision.draft.source.sample.height:
        return []
    doubts = [doubt for guess in revision.adapter.guesses if (doubt := _doubt_of(revision, guess))]
    doubts += [*_missing_columns(revision), *_unread_values(revision)]
    lowest: dict[str, float] = {}
    for doubt in doubts:
        lowest[doubt.field] = min(doubt.probability, lowest.get(doubt.field, 1))

    def rank(doubt: Doubt) -> tuple[float, int, int]:
        if doubt.ask is ask_about_steps:
            return -3, 0, 0
        if doubt.ask is ask_for_column and doubt.field in revision.adapter.key:
            return -2, 0, 0
        if doubt.ask is ask_about_key:
            return -1, 0, 0
        return lowest[doubt.field], list(lowest).index(doubt.field), ORDER.index(doubt.ask)

    return sorted(doubts, key=rank)


def _doubt_of(revision: Revision, guess: Guess) -> Doubt | None:
    """A guess may have outlived what it was about, in an adapter that a person has edited."""
    adapter = revision.adapter
    if guess.field in revision.draft.source.missing:
        return None
    rule = adapter.fields.get(guess.field)
    asking: Asking | None = None
    if guess.about in ("column", "default", "constant") and guess.field in revision.draft.schema.fields:
        asking = ask_for_column
    elif guess.about == "lookup" and rule and rule.lookup:
        asking = ask_about_lookup
    elif guess.about == "sign" and rule and rule.normalizer in ("integer", "number", "decimal"):
        asking = ask_about_sign
    elif guess.about == "key" and adapter.key:
        asking = ask_about_key
    elif guess.about == "rows" and adapter.steps:
        asking = ask_about_steps
    elif guess.about not in TABLE_TOPICS and rule:
        asking = ask_about_values
    probability = EVEN_ODDS if guess.probability is None else guess.probability
    return Doubt(guess.field, asking, probability) if asking else None


def _missing_columns(revision: Revision) -> Iterator[Doubt]:
    draft = revision.draft
    if not draft.unused_columns(draft.source) and not revision.guessed("column"):
        return
    for field in draft.unmapped_fields:
        if draft.schema.fields[field].required or field in revision.unreadable:
            yield Doubt(field, ask_for_column, 0)
        elif (best := revision.assigner.runner_up(field, None)) and best.probability >= MIN_PROBABILITY:
            yield Doubt(field, ask_for_column, 1 - best.probability)


def _unread_values(revision: Revision) -> Iterator[Doubt]:
    source = revision.draft.source
    for field, rule in revision.adapter.fields.items():
        if has_codes(rule):
            if unknown_codes(revision, field):
                yield Doubt(field, ask_about_codes, 0)
        elif field not in source.missing and source.tallies[field].failed and not source.tallies[field].produced:
            yield Doubt(field, ask_how_to_read, 0)
