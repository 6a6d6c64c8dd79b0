"""Runs a `runner` in processes of its own.

In a comparison, two versions of the user's code would otherwise share whatever either sets for the whole process, such
as an environment variable or a library's default model. Both sides would then be the same, and prove any margin.
"""

import asyncio
import inspect
import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

from ratchet.prompts.user_functions import UserFunction, load_function
from ratchet.workspace.files import InMemory

MAX_PROCESSES = 8
_sources: dict[str, bytes] = {}
"""In a worker, the workspace's modules that the runner was loaded from."""


class RunnerError(Exception):
    """The runner raised. It has the name and the message of that error, which itself might not survive pickling."""


def start_workers(runner: UserFunction, environment: Mapping[str, str], workers: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    arguments = dict(runner.sources), dict(environment)
    return ProcessPoolExecutor(min(workers, MAX_PROCESSES), context, _prepare_worker, arguments)


def call_in_worker(name: str, *args: Any, **keywords: Any) -> Any:
    try:
        reply = _load(name).function(*args, **keywords)
        return _event_loop().run_until_complete(reply) if inspect.isawaitable(reply) else reply
    except Exception as error:
        raise RunnerError(type(error).__name__, str(error)) from None


def _prepare_worker(sources: dict[str, bytes], environment: dict[str, str]) -> None:
    _sources.update(sources)
    os.environ.clear()
    os.environ.update(environment)
    # What the user's code prints must stay out of the output of `--json`.
    os.dup2(2, 1)
    # Ctrl-C is the command's to handle, and it waits for the calls in flight.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _load(name: str) -> UserFunction:
    return load_function(InMemory(_sources), name)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """An async client stays bound to the loop on which it was first used."""
    return asyncio.new_event_loop()
