"""The evidence for a change to adapters. It is stored while the change is pending, so its keys are fixed."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.adapters.examples.outcome import ExampleOutcome
from ratchet.adapters.previews import Outlines, Preview
from ratchet.adapters.standard.entry import StandardEntry
from ratchet.core.change import Evidence, Regime
from ratchet.core.gaps import Example
from ratchet.workspace.models import Frozen


class Delivery(Frozen):
    name: str
    """The file's name, without its folder."""
    blake3: str


class AdapterRegime(Regime):
    schemas: dict[str, str] = {}
    """The path of each source's schema."""
    data: dict[str, list[Delivery]] = {}
    samples: dict[str, list[Delivery]] = {}

    def deliveries(self, source: str, *, in_sample: bool = False) -> list[Delivery]:
        return (self.samples if in_sample else self.data).get(source, [])


class Positioned(Frozen):
    """Where a record is in the partner's files. What version 0.1.0 stored has neither key."""

    file: str | None = Field(default=None, exclude_if=lambda file: file is None)
    row: int | None = Field(default=None, exclude_if=lambda row: row is None)
    """The source row number."""


class TracedRecord(Positioned):
    record: int
    input: str
    output: JsonValue
    case: str | None = Field(default=None, exclude_if=lambda case: case is None)
    """The case that the row takes, in words, if the rule has cases."""


class ChangedRecord(Positioned):
    """A record whose output differs."""

    record: int
    input: str | None
    before: JsonValue
    after: JsonValue


class Difference(Frozen):
    """How many source rows give a field a new value, no longer give one, or give another."""

    gained: int = 0
    lost: int = 0
    changed: int = 0
    examples: list[ChangedRecord] = []
    """Some of the records whose value is lost or changed."""

    @property
    def is_empty(self) -> bool:
        return not (self.gained or self.lost or self.changed)


class FailingExample(Example):
    why: str


class FieldRef(Frozen):
    source: str
    field: str
    in_sample: bool = False


class FieldChange(FieldRef):
    """One field that the change adds, alters or removes, with the partner's values that show its effect."""

    kind: Literal["added", "altered", "removed"]
    reads: str
    """What the field reads, in words."""
    columns: list[str] = []
    """The columns that the field reads."""
    normalizer: str
    traced: TracedRecord | None = None
    failing: list[FailingExample] = []
    difference: Difference = Difference()
    has_same_rule: bool = Field(default=False, exclude_if=lambda has_same_rule: not has_same_rule)
    """Whether its own rule is as it was, and the steps or the record's key have changed."""


class Trace(FieldRef, Positioned):
    """What a receipt keeps of a changed field: where it was traced, and the counts. The values stay in the source."""

    record: int | None
    """The first record that produces a value."""
    gained: int
    lost: int
    changed: int


def traces(changes: Sequence[FieldChange]) -> list[Trace]:
    return [
        Trace(
            source=change.source,
            field=change.field,
            in_sample=change.in_sample,
            record=change.traced.record if change.traced else None,
            file=change.traced.file if change.traced else None,
            row=change.traced.row if change.traced else None,
            gained=change.difference.gained,
            lost=change.difference.lost,
            changed=change.difference.changed,
        )
        for change in changes
    ]


class EarlierSample(Frozen):
    """A sample that an earlier change was approved on, before and after this change."""

    source: str
    file: Delivery
    before: SourceScore
    after: SourceScore | None
    """This is null if the change cannot read the file."""
    trace: list[Trace] = []

    @property
    def differs(self) -> bool:
        """Whether the output changes. That is progress or a loss, as it is in the configured files."""
        return self.before != self.after or any(one.gained or one.lost or one.changed for one in self.trace)

    def evaluations(self) -> tuple[Evaluation, Evaluation]:
        after = {self.source: self.after} if self.after else {}
        return Evaluation(samples={self.source: self.before}), Evaluation(samples=after)


class AdapterEvidence(Evidence):
    GENERAL_MESSAGES: ClassVar[Mapping[str, str]] = {
        **Evidence.GENERAL_MESSAGES,
        "bad-trace": "A trace row was missing, or did not replay.",
        "dead-mapping": "A field that the change maps or alters produces nothing.",
        "example-missed": "The change does not give one of the examples.",
        "tests-failed": "The workspace's tests failed on the candidate.",
    }

    regime: AdapterRegime
    before: Evaluation
    after: Evaluation | None = None
    fields: list[FieldChange] = []
    standard: list[StandardEntry] = []
    earlier_samples: list[EarlierSample] = []
    renamed: dict[str, str] = {}
    """The new name of each field that the change renames. `before` has its figures under that name."""
    outlines: dict[str, Outlines] = {}
    """The steps and the key of each affected source that has or had any."""
    previews: list[Preview] = []
    examples: ExampleOutcome | None = None

    def preview(self, source: str, *, in_sample: bool = False) -> Preview | None:
        return next((one for one in self.previews if (one.source, one.in_sample) == (source, in_sample)), None)

    def receipt_fields(self) -> dict[str, Any]:
        return {
            "before": self.before.without_values(),
            "after": self.after.without_values() if self.after else None,
            "trace": traces(self.fields),
            "standard": self.standard,
            "earlier_samples": self.earlier_samples,
            "renamed": self.renamed,
            "examples": self.examples.counts if self.examples else None,
        }

    def figures(self, *, across_versions: bool) -> object:
        """Another version may word its findings otherwise. The wording is then left out, and the inputs must match."""
        affected = [evaluation.only(self.affected) for evaluation in (self.before, self.after or Evaluation())]
        aside = {"__all__": {"warnings", "skipped"} if across_versions else {"warnings"}}
        evaluations = [evaluation.model_dump(exclude={"sources": aside, "samples": aside}) for evaluation in affected]
        if not across_versions:
            return evaluations, self.fields, self.earlier_samples
        positions = {"file", "row"}
        left_out: dict[str, Any] = {
            "columns": True,
            "has_same_rule": True,
            "traced": {*positions, "case"},
            "failing": {"__all__": {*positions, "why"}},
            "difference": {"examples": {"__all__": positions}},
        }
        inputs = self.regime.model_dump(exclude={"evaluator"})
        return inputs, evaluations, [change.model_dump(exclude=left_out) for change in self.fields]

    def warning_keys(self) -> list[str]:
        after = (self.after or Evaluation()).only(self.affected)
        scores = [*after.sources.items(), *after.samples.items()]
        return sorted({warning_key(name, *kind) for name, score in scores for kind in score.warning_kinds()})


def warning_key(source: str, field: str, kind: str) -> str:
    return f"{source}.{field}:{kind}"
