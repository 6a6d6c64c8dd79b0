"""Chooses how to get a reply: from the user's `runner` function, or through a provider's client."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from ratchet.prompts.clients import isolation
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import ModelCallError, ModelReply, ModelRequest, SendRequest
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, reply_text, stdout_to_stderr


def connect(endpoint: Endpoint) -> AbstractAsyncContextManager[SendRequest]:
    if endpoint.runner:
        return _connect_to_runner(endpoint, endpoint.runner)
    if endpoint.config.protocol == "openai":
        from ratchet.prompts.clients import openai_chat  # noqa: PLC0415 - the client is slow to import

        return openai_chat.connect(endpoint)
    from ratchet.prompts.clients import anthropic_messages  # noqa: PLC0415 - the client is slow to import

    return anthropic_messages.connect(endpoint)


@asynccontextmanager
async def _connect_to_runner(endpoint: Endpoint, runner: UserFunction) -> AsyncIterator[SendRequest]:
    settings = {"model": endpoint.config.model_dump()} if runner.requires("model") else {}
    pool: Executor
    if endpoint.own_process is None:
        function, pool = runner.function, ThreadPoolExecutor(endpoint.workers)
    else:
        function = partial(isolation.call_in_worker, runner.name)
        pool = isolation.start_workers(endpoint.own_process, endpoint.workers)

    async def send(request: ModelRequest) -> ModelReply:
        prompt = [turn._asdict() for turn in request.messages] if request.is_chat else request.messages[-1].content
        images = {"images": request.images} if request.images else {}
        call = partial(function, prompt, **images, **settings)
        try:
            reply = await asyncio.get_running_loop().run_in_executor(pool, call)
            if inspect.isawaitable(reply):
                reply = await reply
        except BrokenExecutor:
            raise ModelCallError(f"A process that ran {runner.name} has died", remedy=FIX_FUNCTION) from None
        except isolation.RunnerError as error:
            kind, message = error.args
            raise ModelCallError(f"{runner.name} raised {kind}", message) from None
        except Exception as error:
            raise ModelCallError(f"{runner.name} raised {type(error).__name__}", str(error)) from None
        return ModelReply.of(endpoint, reply_text(runner.name, reply), [], None, None)

    with stdout_to_stderr(), pool:
        yield send
