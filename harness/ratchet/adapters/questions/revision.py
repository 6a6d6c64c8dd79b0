"""The matcher's draft while a person's answers change it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.answers import Answers
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.config import adapter_path
from ratchet.adapters.guesses import TABLE_TOPICS, Guess, Topic
from ratchet.adapters.matcher.assignment import ColumnAssigner
from ratchet.adapters.matcher.defaults import columns_that_may_hold
from ratchet.adapters.matcher.draft import AdapterDraft, notes_without
from ratchet.adapters.matcher.edits import adapter_text
from ratchet.adapters.matcher.lookups import codes_of
from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.questions.ambiguities import Drafting
from ratchet.adapters.questions.question import Person
from ratchet.adapters.rules.rule import Rule
from ratchet.core.gaps import Gap
from ratchet.workspace.files import Overlay, encoded

MAX_COLUMNS_OFFERED = 3
MAX_CODES_FOR_A_MEMBER = 2
_FIGURE = re.compile(r"\d[-/.,:]\d")
_KEY_NOTES = ("Rows with the same ", "Each row is a record")


class Revision:
    """Each answer is applied to the adapter that the person was shown, so no other choice shifts behind their back."""

    def __init__(self, brief: Brief, draft: AdapterDraft, person: Person) -> None:
        self.brief = brief
        self.person = person
        self.drafted_notes = list(draft.notes)
        """Those of the matcher's notes that no answer has made untrue."""
        self._steps_note = draft.steps_note
        self.notes: list[str] = []
        """What the answers have changed, for the proposal's summary."""
        self.unreadable = dict(draft.unreadable)
        defaults = [guess.field for guess in draft.guesses if guess.about == "default"]
        self.may_hold = {
            field: columns_that_may_hold(draft, field) for field in defaults if field in draft.schema.fields
        }
        """For each field whose default is in doubt, the columns that cause the doubt."""
        self.typed_values: dict[str, dict[int, Any]] = {}
        """For each field, the right values that were typed, by the position of their rows in the sample."""
        self.times_typed: Counter[str] = Counter()
        self.draft = AdapterDraft(brief, draft.adapter)
        self.adapter = self.draft.adapter
        self._scored = draft
        self._assigner: ColumnAssigner | None = None

    def accept(self, adapter: Adapter, notes: Sequence[str] = (), answers: Answers | None = None) -> None:
        """Go on with this adapter and these further answers. Raise `InputError` if it does not work."""
        adapter = adapter.model_copy(update={"answers": adapter.answers.merged(answers or Answers())})
        draft = AdapterDraft(self.brief, adapter)
        draft.source.compile()
        if draft.source.pipeline.table_key != self.draft.source.pipeline.table_key:
            self._scored = draft
            self.unreadable.clear()
            self.may_hold.clear()
        self.drafted_notes = self._still_true(self.drafted_notes, adapter)
        self.notes = [*self._still_true(self.notes, adapter), *notes]
        self.draft, self.adapter, self._assigner = draft, draft.adapter, None

    def _still_true(self, notes: list[str], new: Adapter) -> list[str]:
        """Return the notes, less those about the steps, the key or a field's columns, if those change."""
        old = self.adapter
        if old.steps != new.steps:
            notes = [note for note in notes if note != self._steps_note]
        if old.key != new.key:
            notes = [note for note in notes if not note.startswith(_KEY_NOTES)]
        for field in old.fields | new.fields:
            if _columns(old.fields.get(field)) != _columns(new.fields.get(field)):
                notes = notes_without(notes, field)
        return notes

    def confirm(self, fields: Collection[str], about: Topic, note: str, adapter: Adapter | None = None) -> None:
        """Go on with a person's word on a topic of these fields, and with any change to the adapter that it means."""
        self.accept(adapter or self.adapter, [note], Answers(confirmed={field: [about] for field in fields}))

    def redraft(self, adapter: Adapter, overrides: Overrides, gaps: Sequence[Gap] = ()) -> AdapterDraft:
        """Return what `fix` would make of an adapter under these options. It may lead to a further question."""
        files = Overlay(self.brief.files, encoded({adapter_path(self.brief.name): adapter_text(adapter)}))
        return Drafting(replace(self.brief, files=files, overrides=overrides, gaps=list(gaps)), self.person).finish()

    def with_rule(self, field: str, rule: Rule) -> Adapter:
        return self.adapter.model_copy(update={"fields": self.adapter.fields | {field: rule}})

    def without(self, fields: Collection[str]) -> Adapter:
        """Return the adapter without the fields' rules, guesses and answers. A field of the key keeps its rule."""
        adapter = self.adapter
        rules = {field: rule for field, rule in adapter.fields.items() if field not in fields or field in adapter.key}
        guesses = [guess for guess in adapter.guesses if guess.field not in fields or guess.about in TABLE_TOPICS]
        return adapter.model_copy(
            update={"fields": rules, "guesses": guesses, "answers": adapter.answers.without(fields)}
        )

    def guessed(self, about: Topic) -> list[Guess]:
        return [guess for guess in self.adapter.guesses if guess.about == about]

    def guesses_about_rule(self, field: str) -> list[Guess]:
        return [guess for guess in self.adapter.guesses if guess.field == field and guess.about not in TABLE_TOPICS]

    def column_of(self, field: str) -> str | None:
        """Return the key of the first column that the field reads."""
        keys = self.draft.source.keys(field) if field in self.adapter.fields else []
        return keys[0] if keys else None

    def unread_codes(self, field: str) -> list[str]:
        """Return the columns that no field reads, and that have about as many codes as this field has members."""
        draft = self.draft
        members = len(draft.schema.fields[field].spec.get("enum", []))
        found = []
        for key in draft.unused_columns(draft.source) if members else []:
            codes = codes_of(draft, key)
            is_few = 1 < len(codes) <= min(MAX_CODES_FOR_A_MEMBER * members, draft.source.sample.height - 1)
            if is_few and not any(_FIGURE.search(code) for code in codes):
                found.append(key)
        return found

    @property
    def assigner(self) -> ColumnAssigner:
        """The fields whose column is open, judged against the columns that no sure field has taken."""
        if self._assigner is None:
            guessed = [guess.field for guess in self.guessed("column")]
            fields = [field for field in self.draft.schema.fields if field in guessed or self.draft.needs_column(field)]
            columns = [*self.draft.unused_columns(self.draft.source), *filter(None, map(self.column_of, guessed))]
            scorer = self._scored.assigner.scorer
            self._assigner = ColumnAssigner(scorer)
            self._assigner.assign([field for field in fields if field in scorer.fields], list(dict.fromkeys(columns)))
        return self._assigner

    def likeliest(self, field: str) -> list[ScoredPair]:
        assigner = self.assigner
        pairs = assigner.likeliest(field, MAX_COLUMNS_OFFERED) if field in assigner.scorer.fields else []
        return [pair for pair in pairs if pair.column in self.draft.kept_columns]


def _columns(rule: Rule | None) -> list[list[str]] | None:
    return [*rule.inputs, *rule.tested] if rule else None
