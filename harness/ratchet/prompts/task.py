"""Puts together what it takes to measure one prompt: its config, data, scorer, runner and base function."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ratchet.prompts.clients.client import model_identity
from ratchet.prompts.clients.messages import ChatMessage, ModelRequest
from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.reading import ReadFile, load_rows
from ratchet.prompts.dataset.rows import LabelledRow, data_digest, placeholders, render
from ratchet.prompts.dataset.split import (
    DataSplit,
    balance_classes,
    count_near_duplicates,
    group_into_units,
    rows_in,
    split_units,
)
from ratchet.prompts.digests import short_digest
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.results import GATE_VERSION
from ratchet.prompts.scorers import guards
from ratchet.prompts.scorers.loading import load_scorer
from ratchet.prompts.scorers.scorer import ReplyScorer
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, load_function
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import parse

REPORTED_MODEL = "reported model"
READABLE_REGIME_KEYS = ("model", REPORTED_MODEL, "sampling", "salt", "holdout share")
"""The keys of a regime whose values are worth showing. Most of the others hold digests."""


@dataclass(frozen=True)
class PromptTask:
    name: str
    config: PromptConfig
    incumbent: str
    rows: list[LabelledRow]
    split: DataSplit
    scorer: ReplyScorer
    runner: UserFunction | None = None
    base: UserFunction | None = None

    @property
    def model(self) -> ModelConfig:
        if self.config.model is None:
            raise InputError(f"The prompt {self.name} names no model.", "add model or runner to it, and commit that")
        return self.config.model

    def full_prompt(self, prompt: str) -> str:
        """Return the text of a prompt's file with whatever the `base` function builds round it."""
        full = self.base(prompt) if self.base else prompt
        if not isinstance(full, str):
            raise InputError(f"{self.config.base} returned {type(full).__name__}, not text.", FIX_FUNCTION)
        return full

    def requests(self, prompt: str, rows: Sequence[LabelledRow]) -> list[ModelRequest]:
        full = self.full_prompt(prompt)
        return [ModelRequest((ChatMessage("user", render(full, row)),), row.images) for row in rows]

    def regime(self, reported_model: str) -> dict[str, str]:
        """Return all that the scores depend on besides the prompt. The keys and values are stored."""
        return {**self._configured_regime, REPORTED_MODEL: reported_model}

    @cached_property
    def _configured_regime(self) -> dict[str, str]:
        return {
            **model_identity(self.model, self.runner),
            # The function's output counts as well as its code, since it may read other files.
            "base prompt": short_digest(self.base.digest, self.full_prompt(self.incumbent)) if self.base else "",
            "scorer": self.scorer.identity,
            "label set": short_digest(sorted(self.scorer.canonical_labels)),
            "data": data_digest(self.rows),
            "salt": self.config.salt,
            "holdout share": str(self.config.holdout),
            "few-shot rows": short_digest(sorted(self.config.few_shot)),
            "gate version": GATE_VERSION,
        }

    @cached_property
    def warnings(self) -> list[str]:
        warnings = []
        if duplicates := count_near_duplicates([*self.split.train, *self.split.holdout]):
            warnings.append(
                f"At least {duplicates:,} rows have a near-duplicate in another unit, which can make a gain look surer "
                "than it is. Give such rows one group."
            )
        holdout_rows = Counter(map(self.scorer.label, rows_in(self.split.holdout)))
        with_floor = [name for name in self.scorer.classes if guards.floor_of(name, self.config.floors)]
        if small := [name for name in with_floor if holdout_rows[name] < guards.MIN_FLOOR_ROWS]:
            warnings.append(
                f"With under {guards.MIN_FLOOR_ROWS} holdout rows, chance decides the floor of {', '.join(small)}."
            )
        return warnings


def describe_regime_change(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Name the parts in which two regimes differ. Return an empty string if they are the same."""
    parts = []
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            parts.append(f"{key} ({old.get(key)} -> {new.get(key)})" if key in READABLE_REGIME_KEYS else key)
    return ", ".join(parts)


def load_task(name: str, config: PromptConfig, files: Files, read: ReadFile, trained: set[str]) -> PromptTask:
    """Load a prompt and the user's code from `files`, and the labelled data and its images through `read`."""
    config = _resolve_config(name, config, files)
    incumbent = read_text(files, posixpath.normpath(config.prompt))
    if incumbent is None:
        raise InputError(f"The prompt {config.prompt} is not committed.", "commit it, then ratchet adopt")
    rows = load_rows(config, files, read)
    scorer = load_scorer(config, files, rows)
    _check_names(config, rows, scorer)
    split = split_units(group_into_units(rows), config.salt, config.holdout, trained, set(config.few_shot))
    if config.balanced:
        split = replace(split, train=balance_classes(split.train, scorer.label))
    runner = load_function(files, config.model.runner) if config.model and config.model.runner else None
    base = load_function(files, config.base) if config.base else None
    task = PromptTask(name, config, incumbent, rows, split, scorer, runner, base)
    if not (placeholders(task.full_prompt(incumbent), rows[0]) or config.columns.images):
        raise InputError(f"{config.prompt} has no {{input}}, so every row would be asked the same.", "add it")
    return task


def _resolve_config(name: str, config: PromptConfig, files: Files) -> PromptConfig:
    """Add the settings that the `config` function gives. The table's own keys win."""
    if config.config is None:
        return config
    settings = load_function(files, config.config)(name)
    if not isinstance(settings, Mapping):
        raise InputError(f"{config.config} returned {type(settings).__name__}, not a dict of settings.", FIX_FUNCTION)
    return parse(PromptConfig, {**settings, **config.model_dump(by_alias=True, exclude_unset=True)}, config.config)


def _check_names(config: PromptConfig, rows: list[LabelledRow], scorer: ReplyScorer) -> None:
    """Refuse a name that the data lacks. A floor on a misspelt class would protect nothing, and nobody would know."""
    if config.floors and (not scorer.classes or (scorer.worst, scorer.best) != (0, 1)):
        raise InputError("Floors need labels that are classes, and scores from 0 to 1.", "remove floors")
    classes = {guards.EVERY_CLASS, *scorer.classes}
    _require_known("floors", config.floors, classes, f"a class; there are {', '.join(scorer.classes)}")
    _require_known("few_shot", config.few_shot, {row.id for row in rows}, "the id of a row")
    _require_known("fill", config.fill, rows[0].fields, "a column that a prompt can use")


def _require_known(key: str, names: Iterable[str], known: Collection[str], expected: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key} names {name!r}, which is not {expected}.", "correct it, and commit that")
