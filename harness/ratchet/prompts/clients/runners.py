"""Chooses how to get a reply: from the user's `runner` function, or from a provider."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from ratchet.prompts.clients.messages import ModelCallError, ModelReply, ModelRequest, SendRequest
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, stdout_to_stderr
from ratchet.workspace.errors import SetupError


def connect(model: ModelConfig, runner: UserFunction | None, workers: int) -> AbstractAsyncContextManager[SendRequest]:
    if runner:
        return _connect_to_runner(runner, model, workers)
    from ratchet.prompts.clients.providers import connect_to_provider  # noqa: PLC0415 - aiohttp is slow to import

    return connect_to_provider(model)


@asynccontextmanager
async def _connect_to_runner(runner: UserFunction, model: ModelConfig, workers: int) -> AsyncIterator[SendRequest]:
    async def send(request: ModelRequest) -> ModelReply:
        options = {"images": request.images} if request.images else {}
        call = partial(runner.function, request.text, **options)
        try:
            reply = await asyncio.get_running_loop().run_in_executor(pool, call)
            if inspect.isawaitable(reply):
                reply = await reply
        except Exception as error:
            raise ModelCallError(f"{runner.name} raised {type(error).__name__}", str(error)) from None
        if not isinstance(reply, str | int | float):
            raise SetupError(f"{runner.name} returned {type(reply).__name__}, not text.", FIX_FUNCTION)
        return ModelReply(str(reply), model.name, None, None)

    with stdout_to_stderr(), ThreadPoolExecutor(workers) as pool:
        yield send
