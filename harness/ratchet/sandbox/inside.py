"""The confined process: it gives up its rights, reports that, and then answers each line of JSON with another."""

import gc
import json
import os
import resource
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

MAX_FILE_BYTES = 64 << 20
MAX_OPEN_FILES = 256

active = False
"""Whether this is such a process."""


def main(settings: dict[str, Any]) -> None:
    global active
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever the code prints or reads must not touch the conversation.
    null_device = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null_device, stream)

    def reply(text: str) -> None:
        replies.write(f"{text}\n".encode())
        replies.flush()

    try:
        _confine(settings)
    except OSError as error:
        return reply(json.dumps(str(error)))
    active = True
    _make_adapters_importable()
    # What the imports make lives to the end, so the garbage collector need never look at it.
    gc.disable()
    serve = import_module(settings["program"]).serve
    gc.freeze()
    gc.enable()
    reply("null")
    for line in requests:
        reply(serve(json.loads(line)))


def _confine(settings: dict[str, Any]) -> None:
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
    if sys.platform == "linux":
        from ratchet.sandbox import linux  # noqa: PLC0415 - it works only on Linux

        # Threads have stacks, so this bounds them too. macOS refuses such a limit.
        limits[resource.RLIMIT_AS] = settings["memory"]
        linux.confine(settings["readable"], settings["writable"])
    for kind, limit in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard),) * 2)
    try:
        Path(settings["forbidden"]).read_bytes()
    except PermissionError:
        return
    raise OSError("a file outside the sandbox could still be read")


def _make_adapters_importable() -> None:
    """Let `adapters/x.py` be imported as `adapters.x`, and as `x` unless a library has that name."""
    package = sys.modules["adapters"] = ModuleType("adapters")
    package.__path__ = [str(Path("adapters").absolute())]
    sys.path += package.__path__
