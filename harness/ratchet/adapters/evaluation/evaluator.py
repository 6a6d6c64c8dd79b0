"""The independent evaluator: yield and warnings always, and gold scores where there is gold."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.evaluation.gold import with_gold
from ratchet.adapters.evaluation.scores import Evaluation, FieldWarning, SourceScore
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings import warn
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.threads import in_order


@dataclass(frozen=True)
class SourceSet:
    """The sources on one side of a change."""

    sources: Mapping[str, Source]
    samples: Mapping[str, Source] = field(default_factory=dict)
    """By source, its adapter on a further delivery."""

    def each(self) -> list[tuple[Source, bool]]:
        """Every source and sample, with whether it is a sample."""
        return [(one, False) for one in self.sources.values()] + [(one, True) for one in self.samples.values()]

    def is_broken(self, name: str) -> bool:
        """Whether the source's adapter does not work as it is written. To mend that is progress."""
        return any(source.is_partial for source in self.deliveries(name))

    def deliveries(self, name: str) -> list[Source]:
        """One source, then any sample of it."""
        return [source for source, _ in self.each() if source.name == name]


def evaluate(side: SourceSet, gold: Files | None, only: str | None = None) -> Evaluation:
    """With `gold` None, nothing in the result derives from gold. With `only`, the others serve as peers."""
    _digest(source for source, _ in side.each())
    warnings = warn(list(side.sources.values()), lambda source: only in (None, source.name) and source.tallies)
    counted = {name: _count(source) for name, source in side.sources.items() if only in (None, name)}
    sources = {name: _finish(score, side.sources[name], warnings[name], gold) for name, score in counted.items()}
    samples = {}
    for name, sample in side.samples.items():
        score = _count(sample)
        cautions = warn(list({**side.sources, name: sample}.values()))[name]
        samples[name] = _finish(score, sample, cautions, gold, records=False)
    return Evaluation(sources=sources, samples=samples)


def require_columns(source: Source) -> None:
    for name, column in source.missing.items():
        closest = difflib.get_close_matches(column, [column.key for column in source.columns], 1)
        pin = f" --map {shlex.quote(f'{closest[0]}={name}')}" if closest else ""
        raise InputError(
            f"{adapter_path(source.name)}: {name} reads column {column!r}, which {source.name} does not have.",
            f"ratchet fix {shlex.quote(source.name)}{pin}",
        )


def _digest(sources: Iterable[Source]) -> None:
    """Hashes the files side by side, ahead of need."""
    list(in_order(lambda file: file.digest, {file for source in sources for file in source.data.files}))


def _count(source: Source) -> SourceScore:
    rules = source.adapter.fields
    fields = {name: tally.as_yield(constant=rules[name].constant is not None) for name, tally in source.tallies.items()}
    return SourceScore(records=source.records, mapping=source.mapping, fields=fields)


def _finish(
    score: SourceScore, source: Source, warnings: list[FieldWarning], gold: Files | None, *, records: bool = True
) -> SourceScore:
    score = score.model_copy(update={"warnings": warnings})
    return score if gold is None else with_gold(score, source, gold, records=records)
