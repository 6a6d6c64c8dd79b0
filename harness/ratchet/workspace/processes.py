"""Kills a child process when this one ends, even if this one is itself killed."""

import subprocess
from contextlib import suppress


class KillWithParent:
    """A shell waits on a pipe that only we hold. If the pipe closes with no line written, the shell kills the child."""

    def __init__(self, pid: int) -> None:
        watch = ["/bin/sh", "-c", 'read -r word || kill -KILL "$0" 2>/dev/null', str(pid)]
        # In a session of its own, it outlasts a signal to our whole group.
        self._shell = subprocess.Popen(watch, stdin=subprocess.PIPE, env={}, start_new_session=True)

    def release(self) -> None:
        """Stop watching. Call this once the child has ended, because another process may then get its id."""
        with suppress(BrokenPipeError):
            self._shell.communicate(b"\n")
