"""Asks which way a file is to be read where the matcher would stop, and drafts again with that option."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.matcher import draft_adapter
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Person, Question, put
from ratchet.readers import detect
from ratchet.readers.layout import ROW_OPTIONS
from ratchet.readers.options import LIST_OPTIONS
from ratchet.workspace.errors import AmbiguityError, InputError, RatchetError
from ratchet.workspace.readings import Reading

MAX_CHOICES = 12


class Drafting:
    """The matcher's work on a brief. The brief gains the options that the person's answers stand for."""

    def __init__(self, brief: Brief, person: Person) -> None:
        self.brief = brief
        self._person = person
        self._outcome = _draft_or_ambiguity(brief)

    def finish(self) -> AdapterDraft:
        """Ask until there is a draft. Raise the ambiguity that has no choices, or that the person leaves open."""
        while isinstance(error := self._outcome, RatchetError):
            if not error.choices or not put(self._question(error), self._person):
                raise error
        return error

    def _question(self, error: RatchetError) -> Question:
        choices = error.choices[:MAX_CHOICES]
        if error.row:
            previews: list[list[str]] = [[] for _ in choices]
        elif fields := [field for reading in choices for field in reading.fields]:
            previews = _values_under(self.brief, choices, fields[0])
        else:
            previews = [_table_under(self.brief, reading) for reading in choices]
        options = [
            Option(reading.label, partial(self._choose, error, reading), shown, reading.asks_for)
            for reading, shown in zip(choices, previews, strict=True)
        ]
        return Question(error.cause, options, [showing.row_line(error.row)] if error.row else [], is_required=True)

    def _choose(self, asked: RatchetError, reading: Reading, text: str) -> None:
        brief = with_reading(self.brief, reading.completed(text))
        outcome = _draft_or_ambiguity(brief)
        if isinstance(outcome, RatchetError) and outcome.cause == asked.cause:
            raise InputError("It leaves the same question open.")
        self.brief, self._outcome = brief, outcome


def with_reading(brief: Brief, reading: Reading) -> Brief:
    """Return the brief as it would be if the reading's options were added to the command."""
    old = brief.overrides
    read = dict(old.read)
    for key, text in reading.read.items():
        adds_to_list = key in read and key in ROW_OPTIONS and key in LIST_OPTIONS
        read[key] = f"{read[key]},{text}" if adds_to_list else text
    settings = {field: {**old.settings.get(field, {}), **options} for field, options in reading.settings.items()}
    overrides = replace(old, read=read, settings=old.settings | settings, pins=_with_pins(old, reading))
    return replace(brief, overrides=overrides)


def _with_pins(old: Overrides, reading: Reading) -> dict[str, list[str]]:
    """A field has one column, so the reading's pin takes the place of an earlier one."""
    moved = [field for fields in reading.pins.values() for field in fields]
    pins = {}
    for column, fields in old.pins.items():
        staying = [field for field in fields if field not in moved]
        if staying or not fields:
            pins[column] = staying
    for column, fields in reading.pins.items():
        pins[column] = pins.get(column, []) + fields if fields else []
    return pins


def _draft_or_ambiguity(brief: Brief) -> AdapterDraft | RatchetError:
    try:
        return draft_adapter(brief)
    except RatchetError as error:
        if not (error.choices or isinstance(error, AmbiguityError)):
            raise
        return error


def _values_under(brief: Brief, readings: Sequence[Reading], field: str) -> list[list[str]]:
    """Show what each reading makes of the field. One that needs a further answer first shows nothing."""
    # Without the other fields, their own ambiguities do not stand in the way.
    alone = replace(brief, overrides=replace(brief.overrides, only=field))
    by_position = {}
    for position, reading in enumerate(readings):
        if reading.asks_for:
            continue
        with suppress(RatchetError):
            draft = draft_adapter(with_reading(alone, reading))
            if field in draft.rules:
                by_position[position] = showing.conversions(draft.deliveries[-1].with_adapter(draft.adapter), field)
    shown = dict(zip(by_position, showing.contrasted(list(by_position.values())), strict=True))
    return [shown.get(position, []) for position in range(len(readings))]


def _table_under(brief: Brief, reading: Reading) -> list[str]:
    if reading.asks_for or not reading.read:
        return []
    path = (brief.sample or brief.data).paths[0]
    try:
        return showing.table_lines(path, detect(path, with_reading(brief, reading).overrides.read))
    except RatchetError:
        return []
