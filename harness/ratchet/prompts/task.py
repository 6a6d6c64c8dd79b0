"""Puts together what it takes to measure one prompt: its config, its data, its scorer and the version in use."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.reading import ReadFile, load_rows
from ratchet.prompts.dataset.rows import LabelledRow, data_digest
from ratchet.prompts.dataset.split import (
    DataSplit,
    KnownSides,
    RowUnit,
    balance_classes,
    count_near_duplicates,
    describe_moves,
    first_units,
    group_into_units,
    rows_in,
    split_units,
)
from ratchet.prompts.digests import short_digest
from ratchet.prompts.results import GATE_VERSION, Margin
from ratchet.prompts.scorers import falls
from ratchet.prompts.scorers.judge import JudgeScorer
from ratchet.prompts.scorers.loading import load_scorer
from ratchet.prompts.scorers.scorer import ReplyScorer
from ratchet.prompts.templates import placeholders
from ratchet.prompts.version import PromptVersion
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

REPORTED = "reported "
"""The start of a regime's keys that only a run can tell, and not the workspace."""
EDITED = " after the edit"
"""The end of the keys that give the other side of a comparison, where it differs."""
MARGIN = "margin"
MAX_NAMED = 10
READABLE_REGIME_KEYS = ("model", "reported model", "sampling", "salt", "holdout share", "gate version")
"""The keys of a regime whose values are worth showing. Most of the others hold digests."""


@dataclass(frozen=True)
class PromptTask:
    name: str
    config: PromptConfig
    incumbent: PromptVersion
    rows: list[LabelledRow]
    split: DataSplit
    scorer: ReplyScorer
    notes: Sequence[str] = ()
    """What the user must be told of how it was put together, such as that rows have changed sides."""
    edit: PromptVersion | None = None
    """The one candidate of a comparison. Unlike those of a climb, it may have another model."""
    margin: Margin | None = None
    gate_version: str = GATE_VERSION

    @property
    def searched(self) -> Sequence[RowUnit]:
        """The units of train that candidates run on."""
        return first_units(self.split.train, self.config.subset)

    @property
    def columns(self) -> list[str]:
        """The columns besides the input that the incumbent is filled from."""
        return sorted(placeholders(self.incumbent.wording, self.rows[0].fields) - {"input"})

    @property
    def allowed_loss(self) -> float:
        return self.margin.score if self.margin else 0

    @cached_property
    def configured_regime(self) -> dict[str, str]:
        """All in the workspace that the scores depend on, besides the prompt's text. The keys and values are stored."""
        regime = {
            **self.incumbent.setup,
            "scorer": self.scorer.identity,
            "label set": short_digest(sorted(self.scorer.canonical_labels)),
            "data": data_digest(self.rows),
            "salt": self.config.salt,
            "holdout share": str(self.config.holdout),
            "few-shot rows": short_digest(sorted(self.config.few_shot)),
            "gate version": self.gate_version,
        }
        if self.edit:
            regime |= _edited(self.incumbent.setup, self.edit.setup)
        if self.margin:
            regime[MARGIN] = self.margin.describe()
        return regime

    def regime(self, client: ModelClient) -> dict[str, str]:
        """Return the configured regime, with the models and servers that have answered."""
        reported = _reported(self.incumbent, client)
        if self.edit:
            reported |= _edited(reported, _reported(self.edit, client))
        if isinstance(self.scorer, JudgeScorer):
            reported[f"{REPORTED}judge"] = client.reported_model(self.scorer.endpoint)
        return {**self.configured_regime, **reported}

    @cached_property
    def warnings(self) -> list[str]:
        warnings = list(self.notes)
        if duplicates := count_near_duplicates([*self.split.train, *self.split.holdout]):
            warnings.append(
                f"At least {duplicates:,} rows have a near-duplicate in another unit, which can make a gain look surer "
                "than it is. Give such rows one group."
            )
        sizes = Counter(map(self.scorer.label, self.rows))
        if self.scorer.metric == "exact" and (lone := [name for name in self.scorer.classes if sizes[name] == 1]):
            warnings.append(f"These labels have one row each, and may be misspelt: {', '.join(lone[:MAX_NAMED])}.")
        holdout_rows = Counter(map(self.scorer.label, rows_in(self.split.holdout)))
        with_floor = [name for name in self.scorer.classes if falls.floor_of(name, self.config.floors)]
        if small := [name for name in with_floor if holdout_rows[name] < falls.MIN_FLOOR_ROWS]:
            warnings.append(
                f"With under {falls.MIN_FLOOR_ROWS} holdout rows, only a large fall can miss the floor of "
                f"{', '.join(small)}."
            )
        return warnings


def configured_part(regime: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in regime.items() if not key.startswith(REPORTED)}


def settled_part(regime: Mapping[str, str]) -> dict[str, str]:
    """Return a regime without what belongs to one comparison alone."""
    return {key: value for key, value in regime.items() if key != MARGIN and not key.endswith(EDITED)}


def describe_regime_change(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Name the parts in which two regimes differ. Return an empty string if they are the same."""
    parts = []
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            parts.append(f"{key} ({old.get(key)} -> {new.get(key)})" if key in READABLE_REGIME_KEYS else key)
    return ", ".join(parts)


def load_task(
    name: str, config: PromptConfig, files: Files, read: ReadFile, known: KnownSides, depends: str = ""
) -> PromptTask:
    """Load a prompt and the user's code from `files`, and the labelled data and its images through `read`."""
    incumbent = PromptVersion.load(config, files, depends)
    rows = load_rows(config, files, read)
    scorer = load_scorer(config, files, rows)
    _check_names(config, rows, scorer)
    split = split_units(group_into_units(rows), config.salt, config.holdout, known, set(config.few_shot))
    if config.balanced:
        split = replace(split, train=balance_classes(split.train, scorer.label))
    return PromptTask(name, config, incumbent, rows, split, scorer, describe_moves(split, known))


def _reported(version: PromptVersion, client: ModelClient) -> dict[str, str]:
    reported = {f"{REPORTED}model": client.reported_model(version.endpoint)}
    if url := version.endpoint.url_from_environment:
        reported[f"{REPORTED}server"] = short_digest(url)
    return reported


def _edited(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    return {key + EDITED: after.get(key, "") for key in {**before, **after} if before.get(key) != after.get(key)}


def _check_names(config: PromptConfig, rows: list[LabelledRow], scorer: ReplyScorer) -> None:
    """Refuse a name that the data lacks. A floor on a misspelt class would protect nothing, and nobody would know."""
    guarded = [*scorer.classes, *scorer.fields]
    if config.floors and (not guarded or (scorer.worst, scorer.best) != (0, 1)):
        raise InputError("Floors need classes or JSON fields, and scores from 0 to 1.", "remove floors")
    expected = f"a class or a field; there are {', '.join(guarded)}"
    _require_known("floors", config.floors, {falls.EVERY_CLASS, *guarded}, expected)
    _require_known("few_shot", config.few_shot, {row.id for row in rows}, "the id of a row")
    _require_known("fill", config.fill, rows[0].fields, "a column that a prompt can use")


def _require_known(key: str, names: Iterable[str], known: Collection[str], expected: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key} names {name!r}, which is not {expected}.", "correct it, and commit that")
