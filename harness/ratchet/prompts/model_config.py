"""The `model` table of a prompt, which says how to get a reply."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ratchet.workspace.models import Frozen

FUNCTION = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*")
FunctionName = Annotated[str, Field(pattern=f"^{FUNCTION.pattern}$")]


class TokenPrice(Frozen):
    """The price of a million tokens, in dollars."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ModelConfig(Frozen):
    protocol: Literal["openai", "anthropic"] | None = None
    runner: FunctionName | None = None
    name: str = ""
    base_url: str | None = None
    key_env: str | None = Field(default=None, pattern=r"^([A-Z_][A-Z0-9_]*)?$")
    """The variable that holds the key. The default is the provider's usual one, and an empty name sends no key."""
    system: str = ""
    temperature: NonNegativeFloat | Literal["default"] = 0.0
    max_tokens: PositiveInt = 256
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
        if self.base_url is not None and not re.fullmatch(r"https?://[^\s@/]+(/\S*)?", self.base_url):
            raise ValueError("base_url starts with http:// or https://, and holds no password")
        if self.protocol and not self.name:
            raise ValueError("name is missing")
        return self
