"""Holds a change to the examples that a person gave with it."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.examples.example import Examples
from ratchet.adapters.examples.misses import Misses, find_misses
from ratchet.adapters.examples.outcome import EXAMPLE_MISSED, ExampleCounts, ExampleOutcome
from ratchet.adapters.examples.packing import unpack
from ratchet.adapters.examples.refused import refused_folder
from ratchet.adapters.examples.report import refusals, summary, write_differences
from ratchet.core.change import Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.views.text import count
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import write_all
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class ExampleReview:
    outcome: ExampleOutcome | None = None
    reasons: list[Reason] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_progress(self) -> bool:
        """Whether the adapter missed an example before. A change that still does is refused in any case."""
        return bool(self.outcome and self.outcome.counts.missed_before)


class ExampleCheck:
    """The examples of one cycle. If its target has none, there is nothing to find."""

    def __init__(self, workspace: Workspace, target: Target, examples: Examples | None = None) -> None:
        self._workspace = workspace
        self._name = target.name
        self._kept = target.examples
        self._unpacked = examples
        self._misses_before: dict[tuple[str, ...], Misses] = {}

    @cached_property
    def _examples(self) -> Examples:
        assert self._kept
        return self._unpacked or unpack(self._kept)

    def gaps(self, before: SourceSet) -> list[Gap]:
        """Return a gap for each field in which the current adapter misses examples, the worst first."""
        misses = self._missed_by_base(before)
        if not misses:
            return []
        gaps = []
        for given, missed in misses.by_field.items() or [(None, len(misses))]:
            path = given and misses.schema_path(given)
            message = f"{path or 'The adapter'} misses {missed:,} of {count(misses.wanted.height, 'example')}."
            gaps.append(Gap(kind=EXAMPLE_MISSED, source=self._name, records=missed, field=path, message=message))
        return gaps

    def rules_at_fault(self, before: SourceSet) -> set[str]:
        """Return the fields that have a rule and miss an example. The person has thereby asked for other values."""
        paths = {gap.field for gap in self.gaps(before)}
        rules = [path for source in before.deliveries(self._name) for path in source.adapter.fields]
        return {path for path in rules if path in paths or path.removesuffix("[]") in paths}

    def unjudged(self) -> ExampleReview:
        """Return the review of a change that is refused before it is compared with its examples."""
        return ExampleReview(ExampleOutcome(counts=self._counts(None, None))) if self._kept else ExampleReview()

    def review(
        self, before: SourceSet, after: SourceSet, files: Mapping[str, str | None], *, is_final: bool
    ) -> ExampleReview:
        """Compare the candidate with the examples. If it is final and misses any, keep it and its differences."""
        if not self._kept:
            return ExampleReview()
        misses = find_misses(self._examples, *after.deliveries(self._name))
        outcome = ExampleOutcome(
            counts=self._counts(misses, self._missed_by_base(before)),
            without_record=len(misses.without_record),
            without_example=len(misses.without_example),
        )
        if misses and is_final:
            outcome = outcome.model_copy(update=self._keep(misses, files))
        return ExampleReview(outcome, refusals(misses, self._name) if misses else [], [summary(misses)])

    def _missed_by_base(self, before: SourceSet) -> Misses | None:
        deliveries = before.deliveries(self._name)
        if not (self._kept and deliveries):
            return None
        key = tuple(source.key for source in deliveries)
        if key not in self._misses_before:
            self._misses_before[key] = find_misses(self._examples, *deliveries)
        return self._misses_before[key]

    def _counts(self, after: Misses | None, before: Misses | None) -> ExampleCounts:
        assert self._kept
        return ExampleCounts(
            sha256=self._kept.sha256,
            count=len(self._examples.records),
            missed=None if after is None else len(after),
            missed_before=None if before is None else len(before),
        )

    def _keep(self, misses: Misses, files: Mapping[str, str | None]) -> dict[str, str | None]:
        """Both quote the partner's values, so they lie beside the pending changes, where nothing commits them."""
        folder = refused_folder(self._workspace, self._name)
        shutil.rmtree(folder / "draft", ignore_errors=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_differences(misses, folder / "differences.csv")
        draft = {path: text.encode() for path, text in files.items() if path != CONFIG and text is not None}
        write_all(folder / "draft", draft)
        return {
            "differences": self._shown(folder / "differences.csv"),
            "draft": self._shown(folder / "draft") if draft else None,
        }

    def _shown(self, path: Path) -> str:
        root = self._workspace.root
        return str(path.relative_to(root) if path.is_relative_to(root) else path)
