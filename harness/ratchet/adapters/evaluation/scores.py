"""The figures that the evaluator gives for each source."""

from pydantic import Field, NonNegativeInt

from ratchet.core.gaps import Example
from ratchet.workspace.models import Frozen

GOLD_SCORES = ("schema_f1", "value_recall", "correct_records")


class Yield(Frozen):
    """What became of one field in each record. The four counts add up to the source's records."""

    produced: NonNegativeInt
    empty: NonNegativeInt
    """The cell is blank at the source."""
    dropped: NonNegativeInt
    """The cell is not blank, but the rule declares it null."""
    failed: NonNegativeInt
    constant: bool = Field(default=False, exclude_if=lambda constant: not constant)
    """The adapter supplies the value, and not the partner."""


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

    def produced(self, field: str) -> int:
        return self.fields[field].produced if field in self.fields else 0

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
