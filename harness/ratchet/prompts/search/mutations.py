"""The sources of candidates that need no agent: a folder of prompts, templates, and the user's function."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet.core.change import Effort
from ratchet.prompts.config import MutationTemplate
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.search.candidates import PromptCandidate, TrainFeedback, numbered
from ratchet.prompts.templates import is_chat_file
from ratchet.prompts.user_functions import UserFunction, load_function
from ratchet.prompts.version import PromptVersion
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, decode


class PromptMutator(ABC):
    has_more_rounds = True
    """Whether a further round can bring further candidates."""
    unknown_candidates = 8
    """How many candidates a dry run allows for in a round, if it cannot preview them."""
    calls_per_round = 0
    """The calls to a model that it makes itself, as far as that is known."""

    @abstractmethod
    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]: ...

    def preview(self, incumbent: PromptVersion) -> list[PromptCandidate] | None:
        """Return the first round's candidates, or None if it would take a call to know them."""
        return None

    def describe_sending(self) -> list[str]:
        """Return what it sends and to whom, for the scope."""
        return []

    def describe_budget(self) -> str | None:
        return None

    @property
    def effort(self) -> Effort:
        return Effort(kind="mutations")


@dataclass
class FolderMutator(PromptMutator):
    """Offers each file of a folder as a whole prompt. For a chat, a file that is not JSON is its instruction."""

    texts: dict[str, str]
    """The content of each file, by its name."""
    has_more_rounds = False

    @classmethod
    def from_contents(cls, contents: Mapping[str, bytes], top: str) -> "FolderMutator":
        paths = [path for path in sorted(contents) if not Path(path).name.startswith(".")]
        if not paths:
            raise InputError(f"The folder {top} holds no candidates.", "put one whole prompt in each file of it")
        return cls({path.removeprefix(f"{top}/"): decode(contents[path], path) for path in paths})

    @classmethod
    def from_disk(cls, folder: Path) -> "FolderMutator":
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.", "give --candidates a folder with one prompt in each file")
        contents = {str(path): path.read_bytes() for path in folder.iterdir() if path.is_file()}
        return cls.from_contents(contents, str(folder))

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        return self.preview(feedback.best)

    def preview(self, incumbent: PromptVersion) -> list[PromptCandidate]:
        candidates = []
        for name, text in self.texts.items():
            version = replace(incumbent, text=text) if is_chat_file(name) else incumbent.with_instruction(text)
            candidates.append(PromptCandidate.of(name, version))
        return candidates


@dataclass
class ReadyCandidate(PromptMutator):
    """Offers the one candidate of a comparison."""

    candidate: PromptCandidate
    has_more_rounds = False

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        return [self.candidate]

    def preview(self, incumbent: PromptVersion) -> list[PromptCandidate]:
        return [self.candidate]


@dataclass
class TemplateMutator(PromptMutator):
    templates: Sequence[MutationTemplate]

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        return self.preview(feedback.best)

    def preview(self, incumbent: PromptVersion) -> list[PromptCandidate]:
        instructions = [_apply_template(incumbent.instruction, template) for template in self.templates]
        return numbered("mutation", incumbent, instructions)


@dataclass
class FunctionMutator(PromptMutator):
    """Calls the user's `function(prompt, errors)`, which returns whole prompts."""

    function: UserFunction

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        texts = self.function.call_for_list(feedback.best.instruction, feedback.errors())
        if not all(isinstance(text, str) for text in texts):
            raise InputError(
                f"{self.function.name} gave something other than text.", "have it return a list of prompts"
            )
        return numbered("mutation", feedback.best, texts)


def configured_mutator(setting: list[MutationTemplate] | str, files: Files) -> PromptMutator:
    """Return the mutator that `mutations` in the config asks for."""
    if isinstance(setting, list):
        if not setting:
            raise InputError(
                "There are no candidates to try.", "give --candidates DIR or --proposer reflect, or set mutations"
            )
        return TemplateMutator(setting)
    if FUNCTION.fullmatch(setting):
        return FunctionMutator(load_function(files, setting))
    folder = setting.removeprefix("./").rstrip("/")
    return FolderMutator.from_contents({path: files.read(path) or b"" for path in files.under(folder)}, folder)


def _apply_template(prompt: str, template: MutationTemplate) -> str:
    """Skip any part that the prompt has already, so that further rounds do not repeat it."""
    replacement = template.replacement or ""
    already_replaced = template.replace in replacement and replacement in prompt
    if template.replace and not already_replaced:
        prompt = prompt.replace(template.replace, replacement)
    if template.prepend.strip() not in prompt:
        prompt = f"{template.prepend.rstrip()}\n\n{prompt}"
    if template.append.strip() not in prompt:
        prompt = f"{prompt.rstrip()}\n\n{template.append.strip()}\n"
    return prompt
