"""Gets replies through the `anthropic` client's messages."""

from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anthropic
from anthropic.types import Message, Usage

from ratchet.prompts.clients import providers
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import ModelReply, ModelRequest, ReplyCutError, SendRequest, TokenUsage
from ratchet.prompts.templates import last_user_turn

DEFAULT_URL = "https://api.anthropic.com"
UNFINISHED = ("max_tokens", "model_context_window_exceeded", "pause_turn")
REFUSAL = "(The model refused.)"


@asynccontextmanager
async def connect(endpoint: Endpoint) -> AsyncIterator[SendRequest]:
    headers = providers.extra_headers(anthropic, endpoint)

    async def send(request: ModelRequest) -> ModelReply:
        system = "\n\n".join(message.content for message in request.messages if message.role == "system")
        with providers.as_failed_call(anthropic, endpoint):
            message = await client.messages.create(
                model=endpoint.config.name,
                max_tokens=endpoint.config.max_tokens,
                system=system or anthropic.omit,
                messages=_turns(request),
                extra_body=providers.sampling_options(endpoint),
                extra_headers=headers,
            )
            return _reply(endpoint, message)

    options = providers.client_options(anthropic, endpoint, DEFAULT_URL)
    # The client adds /v1 itself, and people copy URLs that end in it.
    options["base_url"] = options["base_url"].rstrip("/").removesuffix("/v1")
    async with anthropic.AsyncAnthropic(**options) as client:
        yield send


def _turns(request: ModelRequest) -> list[Any]:
    messages: list[dict[str, Any]] = [message._asdict() for message in request.messages]
    if request.images:
        sources = [
            {"type": "base64", "media_type": image.media_type, "data": b64encode(image.data).decode()}
            for image in request.images
        ]
        images = [{"type": "image", "source": source} for source in sources]
        message = messages[last_user_turn(request.messages)]
        message["content"] = [*images, {"type": "text", "text": message["content"]}]
    return [message for message in messages if message["role"] != "system"]


def _reply(endpoint: Endpoint, message: Message) -> ModelReply:
    usage = _usage(message.usage)
    if message.stop_reason in UNFINISHED:
        raise ReplyCutError(endpoint, usage)
    text = "".join(block.text for block in message.content if block.type == "text")
    if message.stop_reason == "refusal":
        text = REFUSAL
    calls = [{"name": block.name, "arguments": block.input} for block in message.content if block.type == "tool_use"]
    return ModelReply.of(endpoint, text, calls, message.model, usage)


def _usage(usage: Usage | None) -> TokenUsage | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    return TokenUsage(
        int(usage.input_tokens),
        int(usage.output_tokens),
        cache_read=int(usage.cache_read_input_tokens or 0),
        cache_write=int(usage.cache_creation_input_tokens or 0),
    )
