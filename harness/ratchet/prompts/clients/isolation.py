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
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

from ratchet.prompts.clients.process_state import OwnProcess
from ratchet.prompts.user_functions import UserFunction, load_function, reply_text
from ratchet.workspace.files import InMemory

MAX_PROCESSES = 8
_process: OwnProcess
"""In a worker, how it was set up."""


class RunnerError(Exception):
    """The runner raised. It has the name and the message of that error, which itself might not survive pickling."""


def start_workers(process: OwnProcess, workers: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(min(workers, MAX_PROCESSES), context, _prepare_worker, (process,))


def call_in_worker(name: str, *args: Any, **keywords: Any) -> str:
    try:
        reply = _load(name).function(*args, **keywords)
        return reply_text(name, _event_loop().run_until_complete(reply) if inspect.isawaitable(reply) else reply)
    except Exception as error:
        raise RunnerError(type(error).__name__, str(error)) from None


def _prepare_worker(process: OwnProcess) -> None:
    global _process
    _process = process
    process.state.restore()
    # What the user's code prints must stay out of the output of `--json`.
    os.dup2(2, 1)
    # Ctrl-C ends a worker at once, and with no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _load(name: str) -> UserFunction:
    files = InMemory(_process.sources)
    for earlier in _process.loaded_first:
        load_function(files, earlier)
    return load_function(files, name)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """An async client stays bound to the loop on which it was first used."""
    return asyncio.new_event_loop()
