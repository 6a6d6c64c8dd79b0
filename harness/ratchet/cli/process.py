"""What the command does with its own process. The Python API does none of this to its host."""

import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

from ratchet.workspace.scratch import scratch_folder

CLEAN_UP_SECONDS = 5


class Interrupter:
    """A signal handler that does what Ctrl-C would, and remembers the signal."""

    def __init__(self) -> None:
        self.received = 0
        self._ignore_until = 0.0

    def __call__(self, number: int, frame: FrameType | None) -> None:
        # `timeout` signals both the process and its group, and the second signal must not cut the cleaning short.
        if time.monotonic() < self._ignore_until:
            return
        self.received = number
        self._ignore_until = time.monotonic() + CLEAN_UP_SECONDS
        # While an event loop runs, it has its own way to handle Ctrl-C.
        on_ctrl_c = signal.getsignal(signal.SIGINT)
        if not callable(on_ctrl_c):
            raise KeyboardInterrupt
        on_ctrl_c(signal.SIGINT, frame)


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the block as Ctrl-C does, then exit with the status that a shell would report."""
    interrupter = Interrupter()
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # A script ignores Ctrl-C for what it starts with `&`, and polars would handle it all the same.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    for number in (signal.SIGTERM, signal.SIGHUP):
        # A signal that is ignored, as under `nohup`, stays so.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupter)
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + (interrupter.received or signal.SIGINT))
    except SystemExit as end:
        if interrupter.received and end.code:
            sys.exit(128 + interrupter.received)
        raise


@contextmanager
def own_temporary_folder() -> Iterator[None]:
    """Gather all temporary files in one scratch folder, so that the next command removes them after a kill."""
    with ExitStack() as stack:
        # Many commands need no temporary file, and those that do will say what is wrong.
        with suppress(OSError):
            tempfile.tempdir = str(stack.enter_context(scratch_folder()))
            stack.callback(setattr, tempfile, "tempdir", None)
        yield
