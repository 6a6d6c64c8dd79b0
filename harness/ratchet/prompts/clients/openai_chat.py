"""Gets replies through the `openai` client's chat completions."""

import json
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion

from ratchet.prompts.clients import providers
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import (
    ModelCallError,
    ModelReply,
    ModelRequest,
    ReplyCutError,
    SendRequest,
    TokenUsage,
    ToolCall,
)
from ratchet.prompts.templates import last_user_turn

DEFAULT_URL = "https://api.openai.com/v1"


@asynccontextmanager
async def connect(endpoint: Endpoint) -> AsyncIterator[SendRequest]:
    config = endpoint.config
    headers = providers.extra_headers(openai, endpoint)

    async def send(request: ModelRequest) -> ModelReply:
        with providers.as_failed_call(openai, endpoint):
            completion = await client.chat.completions.create(
                model=config.name,
                messages=_messages(request),
                # A server that knows only the older name gets that one through `options`.
                max_completion_tokens=openai.omit if "max_tokens" in config.options else config.max_tokens,
                extra_body=providers.sampling_options(endpoint),
                extra_headers=headers,
            )
            return _reply(endpoint, completion)

    async with openai.AsyncOpenAI(**providers.client_options(openai, endpoint, DEFAULT_URL)) as client:
        yield send


def _messages(request: ModelRequest) -> list[Any]:
    messages: list[dict[str, Any]] = [message._asdict() for message in request.messages]
    if request.images:
        urls = [f"data:{image.media_type};base64,{b64encode(image.data).decode()}" for image in request.images]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        message = messages[last_user_turn(request.messages)]
        message["content"] = [*images, {"type": "text", "text": message["content"]}]
    return messages


def _reply(endpoint: Endpoint, completion: ChatCompletion) -> ModelReply:
    usage = _usage(completion.usage)
    choice = completion.choices[0]
    # A gateway passes a provider's error on with HTTP 200, and perhaps with a part of the reply.
    if str(choice.finish_reason) == "error" or getattr(choice, "error", None) or getattr(completion, "error", None):
        raise ModelCallError(f"{endpoint.describe()} sent an error in place of a reply", usage=usage)
    if choice.finish_reason == "length":
        raise ReplyCutError(endpoint, usage)
    if choice.finish_reason == "content_filter":
        raise ModelCallError(f"{endpoint.describe()} filtered its reply", retry=False, usage=usage)
    message = choice.message
    calls = []
    for call in message.tool_calls or []:
        if call.type == "custom":
            calls.append({"name": call.custom.name, "arguments": call.custom.input})
        else:
            calls.append(_function_call(call.function.name, call.function.arguments))
    return ModelReply.of(endpoint, message.content or message.refusal or "", calls, completion.model, usage)


def _function_call(name: str, arguments: str) -> ToolCall:
    """Arguments that are not JSON are the model's mistake, so they stay text and are scored as such."""
    try:
        return {"name": name, "arguments": json.loads(arguments or "{}")}
    except (ValueError, TypeError):
        return {"name": name, "arguments": arguments}


def _usage(usage: CompletionUsage | None) -> TokenUsage | None:
    if usage is None or usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    cached = (usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens) or 0
    return TokenUsage(int(usage.prompt_tokens - cached), int(usage.completion_tokens), cache_read=int(cached))
