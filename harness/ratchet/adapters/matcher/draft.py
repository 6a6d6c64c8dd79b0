"""An adapter that the matcher is working on, with a note for each step that it has taken."""

from collections.abc import Collection, Hashable, Mapping
from functools import cached_property

import polars as pl

from ratchet.adapters.adapter import Adapter, RecordOptions
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.brief import Brief
from ratchet.adapters.config import adapter_path
from ratchet.adapters.guesses import RULE_TOPICS, TOPICS_OF_OPTIONS, Guess, Topic
from ratchet.adapters.matcher.assignment import ColumnAssigner
from ratchet.adapters.matcher.pairs import PairScorer, ScoredPair
from ratchet.adapters.named_fields import with_named_fields
from ratchet.adapters.rules.fitting import Fit, fit, with_settings
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import BaseStep
from ratchet.adapters.values.measures import rounding, stated_unit
from ratchet.readers import find_columns, merge_duplicates


def what_is_not_plain(rule: Rule) -> str | None:
    """Return what makes a rule's value depend on more than one text, or None. The matcher fits only plain rules."""
    if rule.cases:
        return "cases"
    return "a row_function" if getattr(rule, "row_function", None) else None


def with_rules(adapter: Adapter, rules: dict[str, Rule]) -> Adapter:
    """Return the adapter with other rules. What a person has confirmed of one rule says nothing of its successor."""
    answers = adapter.answers
    for field in adapter.answers.confirmed.keys() & adapter.fields.keys():
        answers = answers.unconfirmed(field, _changed_topics(adapter.fields[field], rules.get(field)))
    return adapter.model_copy(update={"fields": rules, "answers": answers})


def _changed_topics(old: Rule, new: Rule | None) -> Collection[Topic]:
    """A column that has gained a further header is still the same column."""
    if new is None or len(old.inputs) != len(new.inputs) or old.constant != new.constant:
        return RULE_TOPICS
    if any(set(before).isdisjoint(after) for before, after in zip(old.inputs, new.inputs, strict=True)):
        return RULE_TOPICS
    before, after = (rule.model_dump(exclude={"column", "columns", "nulls"}) for rule in (old, new))
    changed = [option for option in before | after if before.get(option) != after.get(option)]
    return {topic for option in changed for topic in TOPICS_OF_OPTIONS.get(option, ("reading",))}


def notes_without(notes: list[str], field: str) -> list[str]:
    """Return the notes, less those that say how a field is filled."""
    starts = tuple(f"{field} {verb}" for verb in ("<- ", "is left ", "could also be ", "takes the schema's default"))
    return [note for note in notes if not note.startswith(starts)]


class AdapterDraft:
    def __init__(self, brief: Brief, adapter: Adapter) -> None:
        self.brief = brief
        self.schema = with_named_fields(brief.schema, adapter.fields, sorted(brief.overrides.fields))
        """The schema with the keys of maps and the items of lists that the adapter or the person names."""
        self.source = Source(brief.name, brief.data, adapter, self.schema, brief.files, brief.cache)
        """The source under the adapter that the draft started from."""
        self.further_delivery = self.source.with_data(brief.sample) if brief.sample else None
        """The file that `--sample` named."""
        self.peers = [SampledSource(peer) for peer in brief.peers if peer.name != brief.name]
        self.rules = dict(adapter.fields)
        self.guesses = list(adapter.guesses)
        self.answers = adapter.answers
        self.notes: list[str] = []
        """The lines of the proposal's summary."""
        self.steps_note = ""
        """The one of them that describes the steps which the matcher has chosen."""
        self.pinned_columns: set[str] = set()
        """The columns that `--map` has mapped or left out."""
        self.new_columns: dict[str, str] = {}
        """The column of each field whose rule has been fitted afresh."""
        self.picks: dict[str, ScoredPair] = {}
        """The pair of each field whose column the matcher has chosen."""
        self.unreadable: dict[str, str] = {}
        """For each unmapped field, the key of a column whose header suits it but which no rule can read yet."""
        self.closed_fields: set[str] = set()
        """The fields that are to be given no column, because examples have decided them."""
        self.fits: dict[Hashable, Fit | None] = {}
        """The rules that have been fitted so far. Drafts of one file can share them."""

    @property
    def adapter(self) -> Adapter:
        """The adapter as it is now, with its rules in the schema's order."""
        rules = {field: self.rules[field] for field in self.schema.fields if field in self.rules}
        adapter = with_rules(self.source.adapter.model_copy(update={"answers": self.answers}), rules)
        answers = adapter.answers.still_true(rules, [name for names in adapter.inputs for name in names])
        guesses = [guess for guess in self.guesses if not answers.settles(guess)]
        return adapter.model_copy(update={"answers": answers, "guesses": guesses})

    def continued(self, brief: Brief, adapter: Adapter) -> "AdapterDraft":
        """Return a draft that starts from another adapter, with the notes so far. It reads no file again needlessly."""
        draft = AdapterDraft(brief, adapter)
        draft.notes, draft.steps_note = list(self.notes), self.steps_note
        draft.pinned_columns = set(self.pinned_columns)
        draft.fits = self.fits
        draft.source.reuse(self.source)
        return draft

    @property
    def deliveries(self) -> list[Source]:
        return [self.source, self.further_delivery] if self.further_delivery else [self.source]

    @property
    def unmapped_fields(self) -> list[str]:
        fields = [field for field in self.schema.fields if field not in self.closed_fields]
        return [field for field in fields if self.needs_column(field) and self.in_scope(field)]

    def needs_column(self, field: str) -> bool:
        """Return whether the field has no rule, unless a person has said that it has no column and not named it now."""
        return field not in self.rules and (field not in self.answers.no_column or field in self.brief.overrides.fields)

    @cached_property
    def assigner(self) -> ColumnAssigner:
        settings = {field: self.settings(field) for field in self.brief.overrides.settings}
        return ColumnAssigner(PairScorer(SampledSource(self.source), self.peers, settings))

    def unused_columns(self, delivery: Source) -> list[str]:
        """Return the columns that no rule reads, that `--map` does not name, and that are not left out."""
        used = set(self.pinned_columns)
        for names in (*self.adapter.inputs, self.answers.left_out):
            used.update(column.key for column in find_columns(delivery.columns, names))
        return [column.key for column in delivery.columns if column.key not in used]

    @property
    def kept_columns(self) -> list[str]:
        """The source's columns, less those that a person has left out, now or earlier."""
        dropped = find_columns(self.source.columns, [*self.brief.overrides.left_out, *self.answers.left_out])
        return [column.key for column in self.source.columns if column not in dropped]

    def in_scope(self, field: str) -> bool:
        """Return whether the field may be changed, given `--field` and `--set`."""
        return self.brief.overrides.only in (None, field) or field in self.brief.overrides.settings

    def settings(self, field: str) -> dict[str, str]:
        """Return those of the field's `--set` options under which a rule can be fitted to the cells of one column."""
        settings = self.all_settings(field)
        later = {"cases", "row_function", "normalizer"} if "row_function" in settings else {"cases"}
        return {option: value for option, value in settings.items() if option not in later}

    def all_settings(self, field: str) -> dict[str, str]:
        """Return the field's `--set` options. If they give the column's unit, the field's own is added as `to_unit`."""
        settings = self.brief.overrides.settings.get(field, {})
        spec = self.schema.fields[field]
        rule = self.source.adapter.fields.get(field)
        if "unit" not in settings or (rule and rule.to_unit) or not (to_unit := stated_unit(spec)):
            return settings
        return {"to_unit": to_unit, **{option: str(value) for option, value in rounding(spec).items()}, **settings}

    def fit(
        self,
        header: str,
        cells: pl.Series,
        field: str,
        settings: Mapping[str, str],
        other_columns: Collection[str] = (),
    ) -> Fit | None:
        """Return the best rule for these cells. The same cells are not studied twice."""
        filled = cells.drop_nulls()
        key = (header, field, filled.len(), filled.hash().sum(), frozenset(settings.items()), tuple(other_columns))
        if key not in self.fits:
            spec, files, typed = self.schema.fields[field], self.brief.files, self.source.typed
            self.fits[key] = fit(header, filled, spec, files, settings, typed=typed, other_columns=other_columns)
        return self.fits[key]

    def use_fit(self, field: str, fitted: Fit) -> None:
        """Give the field the fitted rule, or raise the question that the user must answer first."""
        if fitted.problem:
            raise fitted.problem
        settings = self.all_settings(field)
        is_complete = settings == self.settings(field)
        self.rules[field] = fitted.rule if is_complete else with_settings(fitted.rule, field, settings)

    def add_fields(self, paths: list[str]) -> bool:
        """Make room for keys of maps, or for items of lists. Return whether the schema has a place for them all."""
        schema = self.schema.for_paths([*self.rules, *paths])
        if not schema.fields.keys() >= {*self.rules, *paths}:
            return False
        self.schema = schema
        self._start_from(self.source.adapter)
        return True

    def set_key(self, fields: list[str]) -> None:
        """Make the rows that agree in these fields, which have their rules, one record."""
        rules = self.source.adapter.fields | {field: self.rules[field] for field in fields}
        self._start_from(self.source.adapter.model_copy(update={"fields": rules, "record": RecordOptions(key=fields)}))

    def add_step(self, step: BaseStep) -> None:
        adapter = self.source.adapter
        self._start_from(adapter.model_copy(update={"steps": [*adapter.steps, step]}))

    def _start_from(self, adapter: Adapter) -> None:
        brief = self.brief
        source = Source(brief.name, brief.data, adapter, self.schema, brief.files, brief.cache)
        source.reuse(self.source)
        self.source = source
        self.further_delivery = source.with_data(brief.sample) if brief.sample else None
        vars(self).pop("assigner", None)

    def withdraw(self, field: str) -> None:
        """Take back all that has been proposed and noted for a field, before it is filled in another way."""
        for by_field in (self.rules, self.new_columns, self.picks, self.unreadable):
            by_field.pop(field, None)
        self.settle(field)
        self.notes = notes_without(self.notes, field)

    def is_guessed(self, field: str, about: Topic) -> bool:
        return any((guess.field, guess.about) == (field, about) for guess in self.guesses)

    def guess(self, field: str, about: Topic, probability: float | None = None) -> None:
        """Record a doubt. It becomes a question in a terminal, and otherwise a warning."""
        self.settle(field, about)
        self.guesses.append(Guess(field=field, about=about, probability=probability))

    def settle(self, field: str, *topics: Topic) -> None:
        """Take back the field's guesses about these topics, or all of them if none is named."""
        self.guesses = [
            guess for guess in self.guesses if guess.field != field or (topics and guess.about not in topics)
        ]

    def note_left_alone(self, field: str) -> None:
        """Say that a rule which is not plain was not repaired."""
        self.notes.append(
            f"{field} is left as it is, because its rule has {what_is_not_plain(self.rules[field])}. "
            f"To change it, {self.by_hand}."
        )

    @property
    def by_hand(self) -> str:
        """The next step where the matcher cannot make a change."""
        return f"edit {adapter_path(self.brief.name)}, then ratchet fix {self.brief.name} --worktree"

    def column_name(self, delivery: Source, key: str, field: str | None = None) -> str:
        """Return what the adapter should call a column. `field` is the one that is to read it, if that is known.

        Raise an error if another column has the same header and other values, unless `--map` chooses between them.
        """
        header = next(column.header for column in delivery.columns if column.key == key)
        same_header = find_columns(delivery.columns, [header])
        pins = self.brief.overrides.pins
        if not header or any(column.key in pins for column in same_header if column.key != header):
            return key
        merge_duplicates(delivery.sample, same_header, field)
        return header
