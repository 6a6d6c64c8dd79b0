"""What the evaluator finds."""

from pydantic import Field, NonNegativeInt

from ratchet.core.gaps import Example
from ratchet.models.proof import PromptScore
from ratchet.workspace.models import Frozen


class Yield(Frozen):
    """What became of one field in each record. The four counts add up to the source's records."""

    produced: NonNegativeInt
    empty: NonNegativeInt
    """Blank at the source."""
    dropped: NonNegativeInt
    """Not blank, but declared null."""
    failed: NonNegativeInt
    constant: bool = Field(default=False, exclude_if=lambda constant: not constant)
    """The adapter supplies the value, not the partner."""


class FieldWarning(Frozen):
    """A warning: a sign that a field's values are wrong although they count. Python has taken the name `Warning`."""

    field: str
    kind: str
    message: str
    """Goes into receipts, so it holds counts, shares and the names of sources, fields and columns, and no value."""
    values: list[str] = Field(default=[], exclude_if=lambda values: not values)
    """Partner values that show the fault."""
    records: int | None = Field(default=None, exclude_if=lambda records: records is None)
    """How many records it is about, judging by the sample. Left out where it is about the field as a whole."""


class SourceScore(Frozen):
    records: NonNegativeInt
    mapping: dict[str, str]
    """From field to the header of its column."""
    fields: dict[str, Yield]
    schema_f1: float | None = None
    value_recall: float | None = None
    """The share of the values in record-level gold that came out right."""
    correct_records: float | None = None
    """The share of the records in record-level gold that came out wholly right."""
    warnings: list[FieldWarning] = []


class Evaluation(Frozen):
    sources: dict[str, SourceScore] = {}
    samples: dict[str, SourceScore] = Field(default={}, exclude_if=lambda samples: not samples)
    """By source, the further delivery that `--sample` named."""
    prompts: dict[str, PromptScore] = Field(default={}, exclude_if=lambda prompts: not prompts)

    def of(self, names: list[str]) -> "Evaluation":
        """The part that is about these sources or prompts."""
        return Evaluation(**{group: {name: scores[name] for name in names if name in scores} for group, scores in self})


class Failure(Frozen):
    """Failing values that look alike: "1908-01-01" and "2011-12-31" have the shape 9999-99-99."""

    shape: str
    records: int
    examples: list[Example]
