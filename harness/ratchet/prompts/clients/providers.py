"""Gets one reply over HTTP, by the OpenAI protocol or the Anthropic protocol."""

import json
import os
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from ratchet.prompts.clients.messages import ModelCallError, ModelReply, ModelRequest, SendRequest
from ratchet.prompts.model_config import ModelConfig
from ratchet.workspace.errors import SetupError

PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}
# These say that the set-up is wrong, so every other call would fail too.
MISCONFIGURED_STATUSES = (301, 302, 303, 307, 308, 401, 402, 403, 404, 405)
TRANSIENT_STATUSES = (408, 409, 429)


@asynccontextmanager
async def connect_to_provider(model: ModelConfig) -> AsyncIterator[SendRequest]:
    assert model.protocol
    key = _api_key(model)
    url, headers = _url_and_headers(model, key)
    host = urlsplit(url).netloc
    proxy = _proxy(url)

    async def call(request: ModelRequest) -> ModelReply:
        body = _request_body(model, request)
        try:
            # A redirect would take the key and the data to a host that nobody agreed to.
            async with session.post(url, json=body, proxy=proxy, allow_redirects=False) as response:
                content = await response.read()
        except aiohttp.ClientConnectorError as error:
            raise ModelCallError(f"{host} cannot be reached ({error.os_error})", misconfigured=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ModelCallError(f"{host} did not answer ({type(error).__name__})") from None
        if response.status == 200:
            return _parse_reply(model, content, host)
        detail = " ".join(content.decode(errors="replace").split())
        raise ModelCallError(
            f"{host} answered HTTP {response.status}",
            detail.replace(key, "[key]") if key else detail,
            retry=response.status in TRANSIENT_STATUSES or response.status >= 500,
            misconfigured=response.status in MISCONFIGURED_STATUSES,
            wait=retry_after(response.headers),
        )

    timeout = aiohttp.ClientTimeout(total=model.timeout)
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout, connector=connector) as session:
        yield call


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait. Its header holds either seconds or a date."""
    value = headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _api_key(model: ModelConfig) -> str:
    variable = PROVIDERS[model.protocol or ""][1] if model.key_env is None else model.key_env
    key = os.environ.get(variable, "").strip()
    if variable and not key and (model.key_env or not model.base_url):
        raise SetupError(f"{variable} is not set, and {model.name} needs it.", f"export {variable}=...")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds characters that no key has.", "set it again")
    return key


def _url_and_headers(model: ModelConfig, key: str) -> tuple[str, dict[str, str]]:
    base = urlsplit(model.base_url or PROVIDERS[model.protocol or ""][0])
    if model.protocol == "openai":
        path = f"{base.path.rstrip('/')}/chat/completions"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
    else:
        path = f"{base.path.rstrip('/').removesuffix('/v1')}/v1/messages"
        headers = {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}
    return base._replace(path=path).geturl(), headers


def _proxy(url: str) -> str | None:
    """Look up the proxy once. aiohttp would do it in a thread for every call, and would read ~/.netrc as well."""
    parts = urlsplit(url)
    local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return None if local or proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)


def _request_body(model: ModelConfig, request: ModelRequest) -> dict[str, Any]:
    messages = [{"role": "user", "content": _user_content(model, request)}]
    body: dict[str, Any] = {} if model.temperature == "default" else {"temperature": model.temperature}
    body |= {**model.options, "model": model.name, "messages": messages}
    if model.protocol == "openai":
        # OpenAI's newer models refuse the old name, and many other servers do not know the new one.
        body["max_tokens" if model.base_url else "max_completion_tokens"] = model.max_tokens
        if model.system:
            messages.insert(0, {"role": "system", "content": model.system})
    else:
        body["max_tokens"] = model.max_tokens
        if model.system:
            body["system"] = model.system
    return body


def _user_content(model: ModelConfig, request: ModelRequest) -> object:
    if not request.images:
        return request.text
    parts: list[object] = []
    for image in request.images:
        data = b64encode(image.data).decode()
        if model.protocol == "openai":
            parts.append({"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{data}"}})
        else:
            parts.append({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": data}})
    return [*parts, {"type": "text", "text": request.text}]


def _parse_reply(model: ModelConfig, content: bytes, host: str) -> ModelReply:
    """Where the model calls a tool, the call's arguments are its reply."""
    try:
        body = json.loads(content)
        usage = body.get("usage") or {}
        if model.protocol == "openai":
            message = body["choices"][0]["message"]
            usage_keys = ("prompt_tokens", "completion_tokens")
            calls = [call["function"]["arguments"] for call in message.get("tool_calls") or []]
            parts = calls[:1] or [message["content"] or ""]
        else:
            blocks = body["content"]
            usage_keys = ("input_tokens", "output_tokens")
            calls = [json.dumps(block["input"]) for block in blocks if block["type"] == "tool_use"]
            parts = calls[:1] or [block["text"] for block in blocks if block["type"] == "text"]
        sent, received = (None if usage.get(name) is None else int(usage[name]) for name in usage_keys)
        return ModelReply("".join(parts), str(body.get("model") or model.name), sent, received)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelCallError(f"{host} sent a body that is not an {model.protocol} reply") from None
