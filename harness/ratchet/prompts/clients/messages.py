"""One call to a model: its request, and its reply or its failure."""

from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from ratchet.prompts.dataset.rows import RowImage

MAX_DETAIL_LENGTH = 300


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class ModelRequest(NamedTuple):
    messages: tuple[ChatMessage, ...]
    images: tuple[RowImage, ...] = ()
    """They go with the last message of the user."""

    @property
    def text(self) -> str:
        return "\n\n".join(message.content for message in self.messages)


class ModelReply(NamedTuple):
    """The cache stores these fields as a list, so their order is fixed."""

    text: str
    model: str
    """The model's name as the server reports it."""
    input_tokens: int | None
    output_tokens: int | None


class ModelCallError(Exception):
    """One call brought no reply.

    `cause` is in our own words. `detail` is in the server's, and may quote the request. `wait` is the number of seconds
    that the server asks for. `misconfigured` means that every other call would fail in the same way.
    """

    def __init__(
        self,
        cause: str,
        detail: str = "",
        *,
        retry: bool = True,
        wait: float | None = None,
        misconfigured: bool = False,
    ) -> None:
        self.cause = cause
        self.detail = detail[:MAX_DETAIL_LENGTH]
        self.retry = retry
        self.wait = wait
        self.misconfigured = misconfigured


SendRequest = Callable[[ModelRequest], Awaitable[ModelReply]]
"""Makes one call, or raises a `ModelCallError`."""
