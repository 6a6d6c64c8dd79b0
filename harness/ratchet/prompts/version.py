"""One version of a prompt, with all that decides its replies: its text, its base function and its model."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from ratchet.prompts import templates
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import ModelRequest
from ratchet.prompts.clients.process_state import OwnProcess
from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.digests import short_digest
from ratchet.prompts.templates import ChatMessage
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, load_function
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import parse


@dataclass(eq=False)
class PromptVersion:
    path: str
    text: str
    """The content of the prompt's file."""
    model: Endpoint | None = None
    base: UserFunction | None = None
    literal: Collection[str] = ()

    @classmethod
    def load(cls, config: PromptConfig, files: Files, depends: str = "") -> "PromptVersion":
        path = posixpath.normpath(config.prompt)
        text = read_text(files, path)
        if text is None:
            raise InputError(f"The prompt {config.prompt} is not committed.", "commit it, then ratchet adopt")
        model = Endpoint.load(config.model, files, depends) if config.model else None
        return cls(path, text, model, load_function(files, config.base) if config.base else None, config.literal)

    @property
    def endpoint(self) -> Endpoint:
        if self.model is None:
            raise InputError(f"The prompt {self.path} has no model.", "add model or runner to it, and commit that")
        return self.model

    @property
    def is_chat(self) -> bool:
        return templates.is_chat_file(self.path)

    @cached_property
    def full_text(self) -> str:
        """The text with whatever the `base` function builds round it."""
        if self.base is None:
            return self.text
        full = self.base(self.text)
        if not isinstance(full, str):
            raise InputError(f"{self.base.name} returned {type(full).__name__}, not text.", FIX_FUNCTION)
        return full

    @cached_property
    def messages(self) -> list[ChatMessage]:
        """The messages of a request, with their placeholders."""
        turns = (
            templates.parse_chat(self.full_text, self.path) if self.is_chat else [ChatMessage("user", self.full_text)]
        )
        if self.model and self.model.config.system:
            return [ChatMessage("system", self.model.config.system), *turns]
        return turns

    @property
    def wording(self) -> str:
        """All the text of the messages."""
        return "\n".join(message.content for message in self.messages)

    @property
    def instruction(self) -> str:
        """The text that a climb rewrites."""
        if not self.is_chat:
            return self.text
        turns = templates.parse_chat(self.text, self.path)
        return turns[templates.instruction_turn(turns)].content

    def with_instruction(self, instruction: str) -> "PromptVersion":
        text = templates.with_instruction(self.text, self.path, instruction) if self.is_chat else instruction
        return replace(self, text=text)

    def isolated(self, process: OwnProcess) -> "PromptVersion":
        """Return the same version, with any runner in processes of its own."""
        if self.endpoint.runner is None:
            return self
        # A copy keeps the full text as it was built before the other side's code was imported.
        version = copy(self)
        version.model = replace(self.endpoint, own_process=process)
        return version

    @property
    def setup(self) -> dict[str, str]:
        """What the replies depend on besides the text, as a regime names it."""
        # The function's output counts as well as its code, since it may read other files.
        base = short_digest(self.base.digest, self.full_text) if self.base else ""
        return {**self.endpoint.identity, "base prompt": base}

    def requests(self, rows: Sequence[LabelledRow], look: str = "") -> list[ModelRequest]:
        endpoint = self.endpoint
        is_chat = self.is_chat
        requests = []
        for row in rows:
            messages = tuple(ChatMessage(role, templates.render(text, row.fields)) for role, text in self.messages)
            requests.append(ModelRequest(endpoint, messages, row.images, is_chat, look))
        return requests

    def require_sendable(self, row: LabelledRow) -> None:
        """Stop before any call if a placeholder would not be filled, or if the row would not be sent."""
        if stray := templates.find_stray_placeholder(self.wording, row.fields, self.literal):
            known = ", ".join(f"{{{column}}}" for column in sorted(row.fields))
            raise InputError(
                f"{stray} in {self.path} or its system text would be sent as it is. The placeholders are {known}.",
                "correct it, or if it is meant as text, list the word under literal in the config",
            )
        if not (templates.placeholders(self.wording, row.fields) or row.images):
            raise InputError(f"{self.path} has no {{input}}, so every row would be asked the same.", "add it")


def resolve_config(name: str, config: PromptConfig, files: Files) -> PromptConfig:
    """Add the settings that the `config` function gives. The table's own keys win."""
    if config.config is None:
        return config
    settings = load_function(files, config.config)(name)
    if not isinstance(settings, Mapping):
        raise InputError(f"{config.config} returned {type(settings).__name__}, not a dict of settings.", FIX_FUNCTION)
    return parse(PromptConfig, {**settings, **config.model_dump(by_alias=True, exclude_unset=True)}, config.config)
