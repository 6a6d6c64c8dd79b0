"""A model that can be called: a provider's, or the user's own `runner` function."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from ratchet.prompts.clients.process_state import OwnProcess
from ratchet.prompts.digests import json_digest, short_digest
from ratchet.prompts.model_config import SERVER_URL, ModelConfig
from ratchet.prompts.user_functions import UserFunction, load_function
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import Files

DEFAULT_WORKERS = 8


@dataclass(frozen=True, eq=False)
class Endpoint:
    config: ModelConfig
    runner: UserFunction | None = None
    depends: str = ""
    """The digest of the files that the runner reads."""
    own_process: OwnProcess | None = None
    """This is set if the runner must not share a process with other code."""

    @classmethod
    def load(cls, config: ModelConfig, files: Files, depends: str = "") -> "Endpoint":
        return cls(config, load_function(files, config.runner) if config.runner else None, depends)

    @classmethod
    def for_work(cls, key: str, named: ModelConfig | None, own: ModelConfig | None, files: Files) -> "Endpoint":
        """Return the model that the config's table `key` names, or else the prompt's own."""
        config = named or (own.for_other_work() if own else None)
        if config is None:
            raise InputError(f"There is no model for {key}.", f"add model or {key}.model, and commit that")
        return cls.load(config, files)

    @cached_property
    def identity(self) -> dict[str, str]:
        """All in the workspace that a reply depends on, besides the request. What could be private is a digest."""
        config = self.config
        identity = {
            "provider": f"{self.runner.name} {self.runner.digest[:16]}" if self.runner else config.protocol or "",
            "endpoint": short_digest((config.base_url or "").rstrip("/")),
            "model": config.name,
            "sampling": f"temperature {config.temperature}, max_tokens {config.max_tokens}",
            "system text": short_digest(config.system),
            "request options": short_digest(config.options),
        }
        if self.depends:
            identity["files that it depends on"] = self.depends
        return identity

    @cached_property
    def url_from_environment(self) -> str | None:
        """The server that OPENAI_BASE_URL or ANTHROPIC_BASE_URL names, where the config names none."""
        if self.config.base_url or not self.config.protocol:
            return None
        variable = f"{self.config.protocol.upper()}_BASE_URL"
        url = os.environ.get(variable, "").strip()
        if url and not SERVER_URL.fullmatch(url):
            raise SetupError(f"{variable} must start with http:// or https://, and hold no password.", "set it again")
        return url or None

    @property
    def url(self) -> str | None:
        """The server, or None for the provider's own."""
        return self.config.base_url or self.url_from_environment

    @cached_property
    def cache_key(self) -> str:
        # The identity sorts the options, and a model follows the order of a schema's properties.
        return json_digest(self.identity, self.url_from_environment, json.dumps(self.config.options))

    @property
    def workers(self) -> int:
        # The user's own function may not be safe in threads.
        return self.config.concurrency or (1 if self.runner else DEFAULT_WORKERS)

    def describe(self) -> str:
        """Say where requests go."""
        server = urlsplit(self.url).netloc if self.url else self.config.protocol
        return self.config.runner or f"{self.config.name} at {server}"
