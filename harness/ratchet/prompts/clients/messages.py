"""One call to a model: its request, and its reply or its failure."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.dataset.rows import RowImage
from ratchet.prompts.templates import ChatMessage

MAX_DETAIL_LENGTH = 300
ToolCall = dict[str, Any]
"""It has the keys `name` and `arguments`."""


class ModelRequest(NamedTuple):
    endpoint: Endpoint
    messages: tuple[ChatMessage, ...]
    images: tuple[RowImage, ...] = ()
    """They go with the last message of the user."""
    is_chat: bool = False
    """Whether a runner gets the messages as a list, and not the last one as text."""
    occasion: str = ""
    """A cached reply is used only on the occasion on which it was given, such as one look at the holdout."""

    @classmethod
    def question(cls, endpoint: Endpoint, text: str) -> "ModelRequest":
        """Return a request of Ratchet's own, to a judge or to a model that writes candidates."""
        system = [ChatMessage("system", endpoint.config.system)] if endpoint.config.system else []
        return cls(endpoint, (*system, ChatMessage("user", text)))

    @property
    def text(self) -> str:
        return "\n\n".join(message.content for message in self.messages)


class TokenUsage(NamedTuple):
    """The tokens of one call. No token is in two of the counts."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    is_estimate: bool = False


class ModelReply(NamedTuple):
    """The cache stores these fields as a list, so their order is fixed."""

    text: str
    """Where the model calls tools, this is the call as JSON, or a list of several."""
    model: str = ""
    """The model's name as the server reports it."""
    usage: TokenUsage | None = None
    seconds: float = 0
    tool_calls: Sequence[ToolCall] = ()
    chose_tool: bool = False
    """Whether the model had several tools to choose from."""

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "ModelReply":
        text, model, usage, *rest = stored
        return cls(text, model, usage and TokenUsage(*usage), *rest)

    @classmethod
    def of(
        cls, endpoint: Endpoint, text: str, calls: list[ToolCall], model: str | None, usage: TokenUsage | None
    ) -> "ModelReply":
        """Return a provider's reply. One with no content is a failed call, since that is how outages often look."""
        if calls:
            text = json.dumps(calls if len(calls) > 1 else calls[0], ensure_ascii=False)
        if not text.strip():
            raise IncompleteReplyError(f"{endpoint.describe()} sent a reply with no content", usage=usage)
        return cls(text, str(model or endpoint.config.name), usage, 0, calls, endpoint.config.chooses_among_tools)


class ModelCallError(Exception):
    """One call brought no reply that can be scored.

    `cause` is in our own words. `detail` is in the server's, and may quote the request. `wait` is the number of seconds
    that the server asks for. `usage` is what the call is charged for. `remedy` is given if every other call would fail
    in the same way.
    """

    def __init__(
        self,
        cause: str,
        detail: str = "",
        *,
        retry: bool = True,
        wait: float | None = None,
        usage: TokenUsage | None = None,
        remedy: str | None = None,
    ) -> None:
        self.cause = cause
        self.detail = detail[:MAX_DETAIL_LENGTH]
        self.retry = retry and not remedy
        self.wait = wait
        self.usage = usage
        self.remedy = remedy


class LostReplyError(ModelCallError):
    """The reply did not come in time, or cannot be read. The provider may charge for it all the same."""


class IncompleteReplyError(ModelCallError):
    """The server replied, and the reply holds no whole answer. The prompt may be at fault as well as the server."""


class ReplyCutError(IncompleteReplyError):
    """The model reached its limit of tokens before it had finished. Asking again would only cost as much again."""

    def __init__(self, endpoint: Endpoint, usage: TokenUsage | None) -> None:
        cause = (
            f"{endpoint.describe()} was cut off at its limit of tokens (max_tokens is {endpoint.config.token_limit})"
        )
        super().__init__(cause, retry=False, usage=usage)


SendRequest = Callable[[ModelRequest], Awaitable[ModelReply]]
"""Makes one call, or raises a `ModelCallError`."""
