"""What the examples ask of one field, row by row, and how well a rule does against that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ratchet.adapters.examples.values import comparable, comparable_column
from ratchet.adapters.guesses import Topic
from ratchet.adapters.matcher.by_example.likeness import form_of, loose_keys, text_of
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import BLANKS
from ratchet.workspace.errors import AmbiguityError

Mask = NDArray[np.bool_]
Grades = NDArray[np.int8]
WRONG, BLANK, RIGHT = range(3)


@dataclass(frozen=True)
class Need:
    """One value, and the rows of which one must give it."""

    rows: list[int]
    value: Any
    is_left_out: bool = False
    """Whether the object or the item that would hold it is absent, so that a constant is not written there."""
    is_alone: bool = False
    """Whether its example has no other value, so that nothing confirms its row."""


@dataclass(frozen=True)
class Candidate:
    rule: Rule | None
    cost: float
    """About how long the rule is to write down, with a little more for what is unlikely."""
    grades: Grades
    question: AmbiguityError | None = None
    """The matcher's question, to which this rule is one answer."""
    doubts: tuple[Topic, ...] = ()
    penalty: float = 0.0
    """The part of the cost that comes from how the rule does on the rest of the file."""
    simpler: "Candidate | None" = None
    """The best rule without cases or a lookup, if this one has some."""
    is_settled: bool = True
    """False if the examples allow another answer to the question, which gives other values."""

    def costing(self, more: float) -> "Candidate":
        return replace(self, cost=self.cost + more)


class Goal:
    """The rows of all the needs, one after another. Each of those places gets a grade.

    If `is_by_record`, the rows of a need are one record's, and the others must give the same value or none.
    Otherwise they are the rows that the example may have come from.
    """

    def __init__(
        self, field: FieldSpec, default: Any, needs: list[Need], table: pl.DataFrame, *, is_by_record: bool = False
    ) -> None:
        self.field = field
        self.needs = needs
        self.is_by_record = is_by_record
        self.rows = table[[row for need in needs for row in need.rows]]
        sizes = [len(need.rows) for need in needs]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self.owners = np.repeat(np.arange(len(needs)), sizes)
        """The need that each place belongs to."""
        wanted = pl.Series([comparable(need.value, field) for need in needs], dtype=pl.String)
        self.wanted = wanted.gather(self.owners)
        self.texts = pl.Series([text_of(need.value) for need in needs], dtype=pl.String).gather(self.owners)
        self.is_left_out = np.repeat([need.is_left_out for need in needs], sizes)
        self.may_be_blank: Mask = self.wanted.is_in([comparable(default, field) or ""]).fill_null(True).to_numpy()

    def cells(self, key: str) -> tuple[str, ...]:
        """Return a column's trimmed cell at each place. They are few, so Python is quicker with them than polars."""
        return tuple((cell or "").strip(BLANKS) for cell in self.rows.get_column(key).to_list())

    @cached_property
    def loose_keys(self) -> pl.Series:
        """The loose key of the value at each place."""
        return loose_keys(self.texts, form_of(self.field))

    @cached_property
    def is_first(self) -> Mask:
        """The first place of each need."""
        return np.isin(np.arange(len(self.owners)), self._starts)

    @property
    def likely(self) -> Mask:
        """The places to learn from: every row of a record, or else the likeliest row of each example."""
        return self.is_first | self.is_by_record

    @cached_property
    def values(self) -> list[str]:
        """The distinct values that are asked for."""
        return self.texts.drop_nulls().unique(maintain_order=True).to_list()

    @cached_property
    def blank(self) -> Candidate:
        """Having no rule."""
        return Candidate(None, 0.0, np.where(self.may_be_blank, RIGHT, BLANK).astype(np.int8))

    def grade(self, converted: pl.DataFrame) -> Grades:
        """Grade the `value` and the `state` that a rule gives each place."""
        values = comparable_column(converted["value"], self.field)
        is_blank = (values.is_null() & (converted["state"] != FAILED)).to_numpy()
        is_right = (values == self.wanted).fill_null(False).to_numpy()
        return np.where(is_blank, self.blank.grades, np.where(is_right, RIGHT, WRONG)).astype(np.int8)

    def met(self, grades: Grades) -> Mask:
        """Tell for each need whether the grades meet it. They may be a matrix, with a rule in each row."""
        is_met: Mask = np.maximum.reduceat(grades, self._starts, axis=-1) == RIGHT
        if self.is_by_record:
            is_met &= np.minimum.reduceat(grades, self._starts, axis=-1) != WRONG
        return is_met

    def met_by_any(self, holds: Mask) -> Mask:
        """Tell for each need whether something holds at any of its places."""
        return np.logical_or.reduceat(holds, self._starts, axis=-1)

    def missed(self, candidate: Candidate) -> int:
        return int((~self.met(candidate.grades)).sum())

    def gives_values(self, grades: Grades) -> bool:
        """Tell whether a rule is right anywhere that having no rule is not."""
        return bool(((grades == RIGHT) & ~self.may_be_blank).any())

    def to_learn(self, grades: Grades) -> list[int]:
        """Return the places that show what a rule gets wrong."""
        return np.flatnonzero(self.likely & ~self.met(grades)[self.owners] & (grades != RIGHT)).tolist()
