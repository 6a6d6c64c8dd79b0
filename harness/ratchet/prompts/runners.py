"""Three ways to get one reply: the OpenAI protocol, the Anthropic protocol, and the user's own function."""

import asyncio
import inspect
import json
import os
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from ratchet.prompts.config import ModelConfig
from ratchet.prompts.replies import CallError, Reply, Request
from ratchet.prompts.seams import Seam, aside
from ratchet.workspace.errors import SetupError

Call = Callable[[Request], Awaitable[Reply]]
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}
# These say that the set-up is wrong, so every other call would fail too.
HOPELESS = (301, 302, 303, 307, 308, 401, 402, 403, 404, 405)
PASSING = (408, 409, 429)


def connect(model: ModelConfig, function: Seam | None, workers: int) -> AbstractAsyncContextManager[Call]:
    return _function(function, model, workers) if function else _http(model)


@asynccontextmanager
async def _function(seam: Seam, model: ModelConfig, workers: int) -> AsyncIterator[Call]:
    async def call(request: Request) -> Reply:
        ask = partial(seam.function, request.text, **({"images": request.images} if request.images else {}))
        try:
            said = await asyncio.get_running_loop().run_in_executor(pool, ask)
            said = await said if inspect.isawaitable(said) else said
        except Exception as error:
            raise CallError(f"{seam.name} raised {type(error).__name__}", str(error)) from None
        if not isinstance(said, str | int | float):
            raise SetupError(f"{seam.name} returned {type(said).__name__}, not text.", "mend it, and commit that")
        return Reply(str(said), model.name, None, None)

    with aside(), ThreadPoolExecutor(workers) as pool:
        yield call


@asynccontextmanager
async def _http(model: ModelConfig) -> AsyncIterator[Call]:
    import aiohttp

    assert model.protocol
    key = _key(model)
    url, headers = _address(model, key)
    host, proxy = urlsplit(url).netloc, _proxy(url)

    async def call(request: Request) -> Reply:
        body = _body(model, request)
        try:
            # A redirect would take the key and the data to a host that nobody agreed to.
            async with session.post(url, json=body, proxy=proxy, allow_redirects=False) as response:
                content = await response.read()
        except aiohttp.ClientConnectorError as error:
            raise CallError(f"{host} cannot be reached ({error.os_error})", unreachable=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise CallError(f"{host} did not answer ({type(error).__name__})") from None
        if response.status == 200:
            return _reply(model, content, host)
        said = " ".join(content.decode(errors="replace").split())
        raise CallError(
            f"{host} answered HTTP {response.status}",
            said.replace(key, "[key]") if key else said,
            retry=response.status in PASSING or response.status >= 500,
            hopeless=response.status in HOPELESS,
            wait=retry_after(response.headers),
        )

    timeout, connector = aiohttp.ClientTimeout(total=model.timeout), aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout, connector=connector) as session:
        yield call


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header holds either those or a date."""
    from email.utils import parsedate_to_datetime

    said = headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(said))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(said).timestamp() - time.time())
    return None


def _key(model: ModelConfig) -> str:
    variable = PROVIDERS[model.protocol or ""][1] if model.key_env is None else model.key_env
    key = os.environ.get(variable, "").strip()
    if variable and not key and (model.key_env or not model.base_url):
        raise SetupError(f"{variable} is not set, and {model.name} needs it.", f"export {variable}=...")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds characters that no key has.", "set it again")
    return key


def _address(model: ModelConfig, key: str) -> tuple[str, dict[str, str]]:
    base = urlsplit(model.base_url or PROVIDERS[model.protocol or ""][0])
    if model.protocol == "openai":
        path, headers = f"{base.path.rstrip('/')}/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}
    else:
        path = f"{base.path.rstrip('/').removesuffix('/v1')}/v1/messages"
        headers = {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}
    return base._replace(path=path).geturl(), headers


def _proxy(url: str) -> str | None:
    """Looked up once: aiohttp would do it in a thread for every call, and would read ~/.netrc as well."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return None if local or proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)


def _body(model: ModelConfig, request: Request) -> dict[str, Any]:
    encoded = [(image.media_type, b64encode(image.data).decode()) for image in request.images]
    body: dict[str, Any] = {"model": model.name, "messages": []}
    if model.protocol == "openai":
        images = [{"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}} for kind, data in encoded]
        body["messages"] += [{"role": "system", "content": model.system}] if model.system else []
        # OpenAI's newer models refuse the old name, and many other servers do not know the new one.
        body["max_tokens" if model.base_url else "max_completion_tokens"] = model.max_tokens
    else:
        sources = ({"type": "base64", "media_type": kind, "data": data} for kind, data in encoded)
        images = [{"type": "image", "source": source} for source in sources]
        body |= {"max_tokens": model.max_tokens, **({"system": model.system} if model.system else {})}
    content = [*images, {"type": "text", "text": request.text}] if images else request.text
    body["messages"].append({"role": "user", "content": content})
    return {**({} if model.temperature == "default" else {"temperature": model.temperature}), **model.options, **body}


def _reply(model: ModelConfig, content: bytes, host: str) -> Reply:
    """Where the model calls a tool, the call's arguments are its reply."""
    try:
        body = json.loads(content)
        usage = body.get("usage") or {}
        if model.protocol == "openai":
            message, names = body["choices"][0]["message"], ("prompt_tokens", "completion_tokens")
            calls = [call["function"]["arguments"] for call in message.get("tool_calls") or []]
            parts = calls[:1] or [message["content"] or ""]
        else:
            blocks, names = body["content"], ("input_tokens", "output_tokens")
            calls = [json.dumps(block["input"]) for block in blocks if block["type"] == "tool_use"]
            parts = calls[:1] or [block["text"] for block in blocks if block["type"] == "text"]
        sent, received = (None if usage.get(name) is None else int(usage[name]) for name in names)
        return Reply("".join(parts), str(body.get("model") or model.name), sent, received)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CallError(f"{host} sent a body that is no {model.protocol} reply") from None
