"""The `drop` step, which leaves out the rows for which a condition holds."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from ratchet.adapters.conditions import When
from ratchet.adapters.steps.base import BaseStep, Batches, Filled, Stage, name_headers
from ratchet.adapters.steps.context import StepContext


class DropStep(BaseStep):
    """Leaves out the rows for which a condition holds."""

    keeps_matches: ClassVar[bool] = False

    when: When = Field(description="The condition")
    reason: Filled = Field(description="Why the rows that are left out are not records. The review shows it")

    @property
    def inputs(self) -> list[list[str]]:
        return self.when.inputs

    @property
    def quoted(self) -> list[str]:
        return self.when.quoted

    @property
    def may_drop(self) -> bool:
        return True

    def describe(self) -> str:
        columns = f" by {name_headers(self.inputs)}" if self.inputs else ""
        return f"{self.do} rows{columns}: {self.reason}"

    def bind(self, context: StepContext) -> Stage:
        return _Filter(self, context)


class _Filter(Stage):
    def __init__(self, step: DropStep, context: StepContext) -> None:
        self._context = context
        self._keeps_matches = step.keeps_matches
        self._condition = step.when.bind(context.columns)
        if self._condition.missing:
            raise context.missing(self._condition.missing[0])
        self.columns = context.columns
        self.reads = self._condition.keys

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        for batch in batches:
            with self._context.naming_duplicates():
                holds = self._condition.holds(batch)
            yield batch.filter(holds if self._keeps_matches else ~holds)
