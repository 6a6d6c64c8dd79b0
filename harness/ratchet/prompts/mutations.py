"""Where candidates for a prompt come from. Each source is told a Standing, which holds train rows only."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ratchet.agents import bundled
from ratchet.agents.usage import Usage
from ratchet.core.change import Effort
from ratchet.prompts import seams
from ratchet.prompts.budget import Budget, Cost, tokens
from ratchet.prompts.config import FUNCTION, Template
from ratchet.prompts.data import digest
from ratchet.prompts.replies import Replies
from ratchet.prompts.search import Candidate, Standing
from ratchet.prompts.split import in_turns
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, decode
from ratchet.workspace.models import Frozen

AGENT = "prompt-mutator"
ASKED_FOR = 8
LONGEST_CELL = 1500


class Mutations(ABC):
    repeats = True
    """Whether a further round can bring further candidates."""
    sends: Sequence[str] = ()
    budget: str | None = None

    @abstractmethod
    def __call__(self, standing: Standing) -> list[Candidate]: ...

    def foreseen(self, prompt: str) -> list[Candidate] | None:
        """The first round's candidates, where they can be told without a call."""
        return None

    @property
    def effort(self) -> Effort:
        return Effort(kind="mutations")


@dataclass
class Whole(Mutations):
    """Each file is a whole prompt."""

    candidates: list[Candidate]
    repeats = False

    @classmethod
    def of(cls, contents: Mapping[str, bytes], folder: str) -> "Whole":
        shown = {name: data for name, data in sorted(contents.items()) if not Path(name).name.startswith(".")}
        if not shown:
            raise InputError(f"{folder} holds no candidates.", "put one whole prompt in each file of it")
        return cls([Candidate(Path(name).name, decode(data, name)) for name, data in shown.items()])

    @classmethod
    def on_disk(cls, folder: Path) -> "Whole":
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.", "give --candidates a folder with one prompt in each file")
        return cls.of({str(path): path.read_bytes() for path in folder.iterdir() if path.is_file()}, str(folder))

    def __call__(self, standing: Standing) -> list[Candidate]:
        return self.candidates

    def foreseen(self, prompt: str) -> list[Candidate]:
        return self.candidates


@dataclass
class Templates(Mutations):
    templates: Sequence[Template]

    def __call__(self, standing: Standing) -> list[Candidate]:
        return self.foreseen(standing.prompt)

    def foreseen(self, prompt: str) -> list[Candidate]:
        return [Candidate(f"mutation {at}", _mutated(prompt, one)) for at, one in enumerate(self.templates, 1)]


@dataclass
class Function(Mutations):
    """The user's `function(prompt, errors)`, which gives whole prompts."""

    seam: seams.Seam

    def __call__(self, standing: Standing) -> list[Candidate]:
        texts = self.seam.listed(standing.prompt, errors(standing))
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{self.seam.name} gave something other than text.", "have it return a list of prompts")
        return [Candidate(f"mutation {at}", text) for at, text in enumerate(texts, 1)]


class Rewrites(Frozen):
    prompts: list[str]


@dataclass
class Agent(Mutations):
    config: AgentConfig
    workspace: Files
    limits: Budget
    memory: Replies
    occasion: str
    """An interrupted climb gets the same candidates again, and the next climb new ones."""
    spent: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        self.sends = [
            f"the prompt and up to {self.config.records} train rows that it gets wrong, to Claude, each round"
        ]
        self.budget = f"the agent ${self.config.dollars:g}, {self.config.turns} turns and {self.config.seconds:g} s"

    def __call__(self, standing: Standing) -> list[Candidate]:
        wrong = errors(standing)
        # What the earlier rounds found still goes on to the holdout.
        if not wrong or self.spent.reached_limit(self.config):
            return []
        files = {"prompt.md": standing.prompt, "errors.jsonl": _lines(wrong[: self.config.records])}
        brief = (
            f"Round {standing.round}. The prompt misses the best score on {len(wrong):,} of {len(standing.rows):,} "
            f"train rows. Write {ASKED_FOR} new prompts.\n\n"
            + "\n\n".join(f"<file name={json.dumps(name)}>\n{text}\n</file>" for name, text in files.items())
        )
        key = digest(AGENT, self.occasion, self.config.model, bundled.instructions(AGENT, self.workspace), brief)
        if (known := self.memory.get(key)) is None:
            known = self._ask(files, brief)
            self.memory.put(key, known)
        texts, self.spent = known[0], Usage(**known[1])
        return [Candidate(f"rewrite {at}", text) for at, text in enumerate(texts[:ASKED_FOR], 1)]

    @property
    def effort(self) -> Effort:
        return self.spent.effort

    def _ask(self, files: Mapping[str, str], brief: str) -> tuple[list[str], dict[str, object]]:
        from ratchet.agents.session import ask_agent

        was, (calls, dollars) = self.spent, self.limits.left
        self.limits.require(Cost(calls=1, input_tokens=tokens(brief)))
        caps = {
            "turns": int(min(self.config.turns, was.turns + calls)),
            "dollars": min(self.config.dollars, was.dollars + dollars),
        }
        capped = self.config.model_copy(update=caps)
        answer, now = ask_agent(AGENT, files, brief, Rewrites, capped, was, self.workspace)
        self.limits.spent += _cost(now) + _cost(was) * -1
        return answer.prompts, asdict(now)


def configured(mutations: list[Template] | str, files: Files) -> Mutations:
    if isinstance(mutations, str):
        if FUNCTION.fullmatch(mutations):
            return Function(seams.load(files, mutations))
        paths = files.under(mutations.removeprefix("./").rstrip("/"))
        return Whole.of({path: files.read(path) or b"" for path in paths}, f"The committed folder {mutations}")
    if not mutations:
        raise InputError(
            "There are no candidates to try.", "give --candidates DIR or --proposer claude, or set mutations"
        )
    return Templates(mutations)


def errors(standing: Standing) -> list[dict[str, object]]:
    """The rows that miss the best score. The labels take turns, so that the first few show every kind of error."""
    wrong: list[dict[str, object]] = [
        {"input": row.input, "label": row.label, "reply": result.reply, "score": result.score}
        for row, result in zip(standing.rows, standing.results, strict=True)
        if result.reply is not None and result.score < standing.best_score
    ]
    return in_turns(wrong, lambda error: error["label"])


def _mutated(prompt: str, template: Template) -> str:
    """One that is in the prompt already changes nothing, so that further rounds do not pile it up."""
    new = template.replacement or ""
    if template.replace and not (template.replace in new and new in prompt):
        prompt = prompt.replace(template.replace, new)
    if template.prepend.strip() not in prompt:
        prompt = f"{template.prepend.rstrip()}\n\n{prompt}"
    if template.append.strip() not in prompt:
        prompt = f"{prompt.rstrip()}\n\n{template.append.strip()}\n"
    return prompt


def _lines(rows: Sequence[Mapping[str, object]]) -> str:
    cut = ({key: cell[:LONGEST_CELL] if isinstance(cell, str) else cell for key, cell in row.items()} for row in rows)
    return "\n".join(map(json.dumps, cut))


def _cost(spent: Usage) -> Cost:
    return Cost(spent.turns, spent.input_tokens, spent.output_tokens, spent.dollars)
