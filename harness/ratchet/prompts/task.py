"""One prompt's task, put together from its five seams: config, data, runner, scorer and base prompt."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet.prompts import guards, scoring, seams
from ratchet.prompts.calls import identity
from ratchet.prompts.config import FUNCTION, ModelConfig, PromptConfig
from ratchet.prompts.data import Row, data_digest, digest, placeholders, read_table, render, rows_of
from ratchet.prompts.replies import Request
from ratchet.prompts.results import GATE_VERSION
from ratchet.prompts.scoring import Scorer
from ratchet.prompts.seams import Seam
from ratchet.prompts.split import Split, interleaved, near_duplicates, rows_in, split, units_of
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text, sha256
from ratchet.workspace.models import parse

REPORTED = "reported model"


@dataclass(frozen=True)
class Task:
    name: str
    config: PromptConfig
    incumbent: str
    rows: list[Row]
    split: Split
    scorer: Scorer
    runner: Seam | None = None
    base: Seam | None = None

    @property
    def model(self) -> ModelConfig:
        if self.config.model is None:
            raise InputError(f"The prompt {self.name} names no model.", "add model or runner to it, and commit that")
        return self.config.model

    def template(self, prompt: str) -> str:
        """The whole prompt, given the text of its file."""
        whole = self.base(prompt) if self.base else prompt
        if not isinstance(whole, str):
            raise InputError(f"{self.config.base} returned {type(whole).__name__}, not text.", "mend it")
        return whole

    def requests(self, prompt: str, rows: Sequence[Row]) -> list[Request]:
        template = self.template(prompt)
        return [Request(render(template, row), row.images) for row in rows]

    def regime(self, reported: str) -> dict[str, str]:
        return {**self._regime, REPORTED: reported}

    @cached_property
    def _regime(self) -> dict[str, str]:
        return {
            **identity(self.model, self.runner),
            # Its output too, since the function may read other files.
            "base prompt": digest(self.base.digest, self.template(self.incumbent))[:16] if self.base else "",
            "scorer": self.scorer.identity,
            "label set": digest(sorted(self.scorer.spelling))[:16],
            "data": data_digest(self.rows)[:16],
            "salt": self.config.salt,
            "holdout share": str(self.config.holdout),
            "few-shot rows": digest(sorted(self.config.few_shot))[:16],
            "gate version": GATE_VERSION,
        }

    @cached_property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    def _warnings(self) -> Iterator[str]:
        if near := near_duplicates([*self.split.train, *self.split.holdout]):
            yield (
                f"At least {near:,} rows have a near-duplicate in another unit, which can make a gain look surer "
                "than it is. Give such rows one group."
            )
        held = Counter(map(self.scorer.label, rows_in(self.split.holdout)))
        floored = (name for name in self.scorer.classes if guards.floor_of(name, self.config.floors))
        if few := [name for name in floored if held[name] < guards.FLOOR_ROWS]:
            yield f"With under {guards.FLOOR_ROWS} holdout rows, chance decides the floor of {', '.join(few)}."


def text_digest(prompt: str) -> str:
    return sha256(prompt.encode(errors="replace"))


def changes(was: Mapping[str, str], now: Mapping[str, str]) -> str:
    """The parts in which two regimes differ, by name. Empty if there are none."""
    named = ("model", REPORTED, "sampling", "salt", "holdout share")
    differing = (part for part in {**was, **now} if was.get(part) != now.get(part))
    return ", ".join(f"{part} ({was.get(part)} -> {now.get(part)})" if part in named else part for part in differing)


def load(name: str, config: PromptConfig, files: Files, read: Callable[[str], bytes], trained: set[str]) -> Task:
    """Code and the prompt come from `files`; `read` gives the labelled data and its images."""
    config = settings(name, config, files)
    incumbent = read_text(files, posixpath.normpath(config.prompt))
    if incumbent is None:
        raise InputError(f"The prompt {config.prompt} is not committed.", "commit it, then ratchet adopt")
    rows = ingest(config, files, read)
    scorer = _scorer(config, files, rows)
    _check_names(config, rows, scorer)
    sides = split(units_of(rows), config.salt, config.holdout, trained, set(config.few_shot))
    if config.balanced:
        sides.train[:] = interleaved(sides.train, scorer.label)
    runner, base = (
        seams.load(files, one) if one else None for one in (config.model and config.model.runner, config.base)
    )
    task = Task(name, config, incumbent, rows, sides, scorer, runner, base)
    if not (placeholders(task.template(incumbent), rows[0]) or config.columns.images):
        raise InputError(f"{config.prompt} has no {{input}}, so every row would be asked the same.", "add it")
    return task


def settings(name: str, config: PromptConfig, files: Files) -> PromptConfig:
    """The config's own keys, over those that its `config` function gives."""
    if config.config is None:
        return config
    given = seams.load(files, config.config)(name)
    if not isinstance(given, Mapping):
        raise InputError(f"{config.config} returned {type(given).__name__}, not a dict of settings.", "mend it")
    return parse(PromptConfig, {**given, **config.model_dump(by_alias=True, exclude_unset=True)}, config.config)


def ingest(config: PromptConfig, files: Files, read: Callable[[str], bytes]) -> list[Row]:
    if not FUNCTION.fullmatch(config.data):
        records, folder = read_table(read(config.data), config.data), posixpath.dirname(config.data)
    else:
        records, folder = seams.load(files, config.data).listed(), ""
        if not all(isinstance(record, Mapping) for record in records):
            raise InputError(f"{config.data} gave something other than dicts.", "have it give one dict for each row")
    return rows_of(records, config.columns, config.data, lambda path: read(posixpath.join(folder, path)))


def _scorer(config: PromptConfig, files: Files, rows: list[Row]) -> Scorer:
    if config.score == "exact":
        return scoring.exact(rows)
    if config.score == "absolute-error":
        return scoring.absolute_error(rows)
    return scoring.custom(rows, seams.load(files, config.score), *config.score_range)


def _check_names(config: PromptConfig, rows: list[Row], scorer: Scorer) -> None:
    """A floor on a misspelt class would protect nothing, and nobody would know."""
    if config.floors and (not scorer.classes or (scorer.worst, scorer.best) != (0, 1)):
        raise InputError("Floors need labels that are classes, and scores from 0 to 1.", "remove floors")
    for key, wanted, known, what in (
        (
            "floors",
            config.floors,
            {guards.EVERY_CLASS, *scorer.classes},
            f"class; there are {', '.join(scorer.classes)}",
        ),
        ("few_shot", config.few_shot, {row.id for row in rows}, "row's id"),
        ("fill", config.fill, rows[0].fields, "column that a prompt can use"),
    ):
        if unknown := [one for one in wanted if one not in known]:
            raise InputError(f"{key} names {unknown[0]!r}, which is no {what}.", "correct it, and commit that")
