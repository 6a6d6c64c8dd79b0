"""The `model` table of a prompt, which says how to get a reply."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ratchet.workspace.models import Frozen

FUNCTION = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*")
FunctionName = Annotated[str, Field(pattern=f"^{FUNCTION.pattern}$")]
SERVER_URL = re.compile(r"https?://[^\s@/]+(/\S*)?")
DEFAULT_MAX_TOKENS = 4096
VERSION_1_DEFAULTS = {"temperature": 0.0, "max_tokens": 256}


class TokenPrice(Frozen):
    """The price of a million tokens, in dollars."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    """The default is the price of input, which errs high."""
    cache_write: NonNegativeFloat | None = None
    """The default is twice the price of input, which errs high."""


class ModelConfig(Frozen):
    protocol: Literal["openai", "anthropic"] | None = None
    runner: FunctionName | None = None
    name: str = ""
    base_url: str | None = None
    key_env: str | None = Field(default=None, pattern=r"^([A-Z_][A-Z0-9_]*)?$")
    """The variable that holds the key. The default is the provider's usual one, and an empty name sends no key."""
    system: str = ""
    temperature: NonNegativeFloat | Literal["default"] = "default"
    """The default sends none, because current hosted models refuse any other."""
    max_tokens: PositiveInt = DEFAULT_MAX_TOKENS
    """This includes what the model spends on thinking."""
    options: dict[str, JsonValue] = {}
    """Further keys of the request's body, such as tools or an output schema."""
    concurrency: PositiveInt | None = None
    timeout: PositiveFloat = 120
    retries: int = Field(default=3, ge=0, le=10)
    price: TokenPrice | None = None

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        if (self.protocol is None) == (self.runner is None):
            raise ValueError("give either a protocol or a runner")
        if self.base_url is not None and not SERVER_URL.fullmatch(self.base_url):
            raise ValueError("base_url starts with http:// or https://, and holds no password")
        if self.protocol and not self.name:
            raise ValueError("name is missing")
        if taken := self.options.keys() & {"model", "messages", "stream"}:
            raise ValueError(f"options cannot set {min(taken)}")
        return self

    @property
    def token_limit(self) -> int:
        """The limit that is really sent, since `options` may give one in place of `max_tokens`."""
        limit = self.options.get("max_tokens", self.options.get("max_completion_tokens"))
        return limit if isinstance(limit, int) else self.max_tokens

    @property
    def chooses_among_tools(self) -> bool:
        """Whether the model is offered several tools, and is not told which one to call."""
        tools = self.options.get("tools")
        choice = self.options.get("tool_choice")
        is_told = isinstance(choice, dict) and ("name" in choice or "function" in choice)
        return isinstance(tools, list) and len(tools) > 1 and not is_told

    def for_other_work(self) -> Self:
        """Return the same model without the settings that suit only the prompt, so that it can judge or reflect."""
        return self.model_copy(update={"system": "", "options": {}, "max_tokens": DEFAULT_MAX_TOKENS})

    def with_version_1_defaults(self) -> Self:
        """Return the settings as version 1 of the gate read them. Its stored results were measured with those."""
        unset = {key: value for key, value in VERSION_1_DEFAULTS.items() if key not in self.model_fields_set}
        return self.model_copy(update=unset)
