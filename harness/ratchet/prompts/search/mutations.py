"""The sources of candidates that need no agent: a folder of prompts, templates, and the user's function."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ratchet.core.change import Effort
from ratchet.prompts.config import MutationTemplate
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.search.candidates import PromptCandidate, TrainFeedback, numbered
from ratchet.prompts.user_functions import UserFunction, load_function
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, decode


class PromptMutator(ABC):
    has_more_rounds = True
    """Whether a further round can bring further candidates."""

    @abstractmethod
    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]: ...

    def preview(self, prompt: str) -> list[PromptCandidate] | None:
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
    """Offers each file of a folder as a whole prompt."""

    candidates: list[PromptCandidate]
    has_more_rounds = False

    @classmethod
    def from_contents(cls, contents: Mapping[str, bytes], folder: str) -> "FolderMutator":
        paths = [path for path in sorted(contents) if not Path(path).name.startswith(".")]
        if not paths:
            raise InputError(f"{folder} holds no candidates.", "put one whole prompt in each file of it")
        return cls([PromptCandidate(Path(path).name, decode(contents[path], path)) for path in paths])

    @classmethod
    def from_disk(cls, folder: Path) -> "FolderMutator":
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.", "give --candidates a folder with one prompt in each file")
        contents = {str(path): path.read_bytes() for path in folder.iterdir() if path.is_file()}
        return cls.from_contents(contents, str(folder))

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        return self.candidates

    def preview(self, prompt: str) -> list[PromptCandidate]:
        return self.candidates


@dataclass
class TemplateMutator(PromptMutator):
    templates: Sequence[MutationTemplate]

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        return self.preview(feedback.prompt)

    def preview(self, prompt: str) -> list[PromptCandidate]:
        return numbered("mutation", [_apply_template(prompt, template) for template in self.templates])


@dataclass
class FunctionMutator(PromptMutator):
    """Calls the user's `function(prompt, errors)`, which returns whole prompts."""

    function: UserFunction

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        texts = self.function.call_for_list(feedback.prompt, feedback.errors())
        if not all(isinstance(text, str) for text in texts):
            raise InputError(
                f"{self.function.name} gave something other than text.", "have it return a list of prompts"
            )
        return numbered("mutation", texts)


def configured_mutator(setting: list[MutationTemplate] | str, files: Files) -> PromptMutator:
    """Return the mutator that `mutations` in the config asks for."""
    if isinstance(setting, list):
        if not setting:
            raise InputError(
                "There are no candidates to try.", "give --candidates DIR or --proposer claude, or set mutations"
            )
        return TemplateMutator(setting)
    if FUNCTION.fullmatch(setting):
        return FunctionMutator(load_function(files, setting))
    paths = files.under(setting.removeprefix("./").rstrip("/"))
    contents = {path: files.read(path) or b"" for path in paths}
    return FolderMutator.from_contents(contents, f"The committed folder {setting}")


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
