"""The independent evaluator: yield and warnings always, and gold scores where there is gold."""

import difflib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.gold import mapping_score
from ratchet.adapters.evaluation.gold_records import record_scores
from ratchet.adapters.evaluation.scores import Evaluation, FieldWarning, SourceScore
from ratchet.adapters.sources.data import DataFile
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.checking import warn
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.threads import in_order


@dataclass(frozen=True)
class SourceSet:
    """The sources before or after a change."""

    sources: Mapping[str, Source]
    samples: Mapping[str, Source] = field(default_factory=dict)
    """Each source's adapter on a further delivery."""

    def all(self) -> list[tuple[Source, bool]]:
        """Return every source and sample, with whether it is a sample."""
        sources = [(source, False) for source in self.sources.values()]
        return sources + [(sample, True) for sample in self.samples.values()]

    def get(self, name: str, *, in_sample: bool = False) -> Source | None:
        return (self.samples if in_sample else self.sources).get(name)

    def deliveries(self, name: str) -> list[Source]:
        """Return one source, followed by any sample of it."""
        return [source for source, _ in self.all() if source.name == name]

    def is_broken(self, name: str) -> bool:
        """Tell whether the source's adapter does not work as it is written. Fixing that counts as progress."""
        return any(source.is_partial for source in self.deliveries(name))


def evaluate(sources: SourceSet, gold: Files | None, only: str | None = None) -> Evaluation:
    """Score the sources. Without `gold`, nothing derives from gold. With `only`, the others serve as its peers."""
    files = {file for source, _ in sources.all() for file in source.data.files}
    # The files are hashed side by side here, and not one by one as each is needed.
    list(in_order(DataFile.digest, files))
    names = [name for name in sources.sources if only is None or name == only]
    warnings = warn(list(sources.sources.values()), only=only, count=names)
    scores = {}
    for name in names:
        scores[name] = _score(sources.sources[name], warnings[name], gold)
        if gold is not None:
            scores[name] = scores[name].model_copy(update=dict(record_scores(sources.sources[name], gold)))
    # Record-level gold describes the configured file, so a sample is scored without it.
    samples = {}
    for name, sample in sources.samples.items():
        sample.count()
        samples[name] = _score(sample, warn(list({**sources.sources, name: sample}.values()), only=name)[name], gold)
    return Evaluation(sources=scores, samples=samples)


def require_columns(source: Source) -> None:
    for name, column in source.missing.items():
        closest = difflib.get_close_matches(column, [column.key for column in source.columns], 1)
        pin = ["--map", f"{closest[0]}={name}"] if closest else []
        raise InputError(
            f"{adapter_path(source.name)}: {name} reads column {column!r}, which {source.name} does not have.",
            shlex.join(["ratchet", "fix", source.name, *pin]),
        )


def _score(source: Source, warnings: list[FieldWarning], gold: Files | None) -> SourceScore:
    schema_f1 = None if gold is None else mapping_score(source, gold)
    return source.score.model_copy(update={"schema_f1": schema_f1, "warnings": warnings})
