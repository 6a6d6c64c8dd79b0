"""The figures that the evaluator gives for each source."""

from typing import NamedTuple

from pydantic import Field, NonNegativeInt

from ratchet.adapters.steps.counts import RowCounts
from ratchet.core.change import EVERY_FIELD
from ratchet.core.gaps import Example
from ratchet.workspace.models import Frozen

GOLD_SCORES = ("schema_f1", "value_recall", "correct_records")


class Yield(Frozen):
    """What became of one field. The four counts add up to the source's records or, under a list, to its items."""

    produced: NonNegativeInt
    empty: NonNegativeInt
    """The cell is blank at the source."""
    dropped: NonNegativeInt
    """The cell is not blank, but the rule declares it null."""
    failed: NonNegativeInt
    constant: bool = Field(default=False, exclude_if=lambda constant: not constant)
    """The adapter supplies the value, and not the partner."""

    @property
    def total(self) -> int:
        return self.produced + self.empty + self.dropped + self.failed


class ListCounts(Frozen):
    """The items of a list that gets one from each row."""

    items: NonNegativeInt = 0
    records_without: NonNegativeInt = 0
    """The records that have no item."""

    def __add__(self, other: "ListCounts") -> "ListCounts":
        return ListCounts(items=self.items + other.items, records_without=self.records_without + other.records_without)


class Share(NamedTuple):
    hits: int
    chances: int

    @property
    def fraction(self) -> float:
        return self.hits / self.chances if self.chances else 0


class FieldWarning(Frozen):
    """A sign that a field's values are wrong although they count as produced."""

    field: str
    kind: str
    message: str
    """This goes into receipts, so it holds counts, shares and names, and no value."""
    values: list[str] = Field(default=[], exclude_if=lambda values: not values)
    """The partner's values that show the problem."""
    records: int | None = Field(default=None, exclude_if=lambda records: records is None)
    """How many records it is about, judging by the sample. This is left out if it is about the field as a whole."""


class SourceScore(Frozen):
    records: NonNegativeInt
    mapping: dict[str, str]
    """The header of each field's column."""
    fields: dict[str, Yield]
    schema_f1: float | None = None
    value_recall: float | None = None
    """The share of the values in record-level gold that came out right."""
    correct_records: float | None = None
    """The share of the records in record-level gold that came out wholly right."""
    warnings: list[FieldWarning] = []
    skipped: dict[str, int] = Field(default={}, exclude_if=lambda skipped: not skipped)
    """The rows that the reader did not take for records, by kind."""
    rows: RowCounts | None = Field(default=None, exclude_if=lambda rows: rows is None)
    """What became of the other source rows. This and the next two are left out if each is simply one flat record."""
    ground: dict[str, int] = Field(default={}, exclude_if=lambda ground: not ground)
    """For each field, how many source rows give it a value."""
    lists: dict[str, ListCounts] = Field(default={}, exclude_if=lambda lists: not lists)

    def produced(self, field: str) -> int:
        return self.fields[field].produced if field in self.fields else 0

    def ground_of(self, field: str) -> int:
        """Return how many source rows give the field a value. To repeat or to merge rows does not change that."""
        return self.ground.get(field, self.produced(field))

    @property
    def kept_rows(self) -> int:
        """How many source rows reach a record."""
        return self.rows.kept if self.rows else self.records

    @property
    def table_rows(self) -> int:
        """How many rows the steps leave."""
        return self.rows.rows if self.rows else self.records

    def rows_left_out(self) -> dict[str, int]:
        """Return how many source rows reach no record, by the reader's kinds, and under `dropped` by steps."""
        dropped = self.rows.read - self.rows.kept if self.rows else 0
        return dict(sorted((self.skipped | {"dropped": dropped} if dropped else self.skipped).items()))

    def list_of(self, field: str) -> ListCounts | None:
        """Return the counts of the list whose items hold this field, if there is one."""
        return next((counts for path, counts in self.lists.items() if f"{field}.".startswith(f"{path}.")), None)

    def shares(self) -> dict[str, Share]:
        """Return how often each field is produced and, under `*`, how often a source row gets through the steps.

        A record without items counts against the fields of an item, or a list could go blank unnoticed.
        """
        shares = {}
        for field, counts in self.fields.items():
            items = self.list_of(field)
            shares[field] = Share(counts.produced, counts.total + (items.records_without if items else 0))
        if self.rows and self.rows.steps:
            shares[EVERY_FIELD] = Share(self.rows.kept, self.rows.read)
        return shares if self.records or EVERY_FIELD in shares else {}

    def warning_kinds(self) -> set[tuple[str, str]]:
        """Return the field and the kind of each warning."""
        return {(warning.field, warning.kind) for warning in self.warnings}

    def without_values(self) -> "SourceScore":
        warnings = [warning.model_copy(update={"values": []}) for warning in self.warnings]
        return self.model_copy(update={"warnings": warnings})


class Evaluation(Frozen):
    sources: dict[str, SourceScore] = {}
    samples: dict[str, SourceScore] = Field(default={}, exclude_if=lambda samples: not samples)
    """The score of the further delivery that `--sample` named, by source."""

    def score(self, name: str, *, in_sample: bool = False) -> SourceScore | None:
        return (self.samples if in_sample else self.sources).get(name)

    def only(self, names: list[str]) -> "Evaluation":
        """Return the part that is about these sources."""
        return Evaluation(
            sources={name: self.sources[name] for name in names if name in self.sources},
            samples={name: self.samples[name] for name in names if name in self.samples},
        )

    def without_values(self) -> "Evaluation":
        """Return the evaluation as a receipt keeps it."""
        return Evaluation(
            sources={name: score.without_values() for name, score in self.sources.items()},
            samples={name: score.without_values() for name, score in self.samples.items()},
        )


class Failure(Frozen):
    """Failing values that look alike: "1908-01-01" and "2011-12-31" have the shape 9999-99-99."""

    shape: str
    records: int
    examples: list[Example]
