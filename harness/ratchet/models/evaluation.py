"""What the evaluator finds."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from ratchet.models import Frozen
from ratchet.models.proof import PromptScore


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


class Caution(Frozen):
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
    warnings: list[Caution] = []


class Evaluation(Frozen):
    sources: dict[str, SourceScore] = {}
    samples: dict[str, SourceScore] = Field(default={}, exclude_if=lambda samples: not samples)
    """By source, the further delivery that `--sample` named."""
    prompts: dict[str, PromptScore] = Field(default={}, exclude_if=lambda prompts: not prompts)

    def of(self, names: list[str]) -> "Evaluation":
        """The part that is about these sources or prompts."""
        return Evaluation(**{group: {name: scores[name] for name in names if name in scores} for group, scores in self})


class Example(Frozen):
    """A partner's value, and the first record that has it. Records count from 1."""

    record: int
    value: str
    records: int = 1
    """How many records have it."""


class Failure(Frozen):
    """Failing values that look alike: "1908-01-01" and "2011-12-31" have the shape 9999-99-99."""

    shape: str
    records: int
    examples: list[Example]


GapKind = Literal[
    "new-source",
    "unreadable",
    "missing-column",
    "failing-values",
    "unmapped-field",
    "unused-column",
    "warning",
    "no-column",
    "request",
    "prompt-errors",
]


class Gap(Frozen):
    """An observed problem. Every cycle starts from one."""

    kind: GapKind
    source: str
    records: int
    """How many records it affects."""
    field: str | None = None
    column: str | None = None
    message: str
    """Goes into receipts, so it quotes no value."""
    shape: str | None = None
    examples: list[Example] = []
    why: str = Field(default="", exclude_if=lambda why: not why)
    """Why the first example fails. A function's own words can quote it, so a receipt keeps neither."""
    in_sample: bool = False
    urgent: bool = Field(default=True, exclude=True)
    """False for a doubt, and for what no change to the adapter is likely to mend."""
