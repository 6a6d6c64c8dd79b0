"""Ties a child process to this one, so that it cannot run on after we end, even if we are killed."""

import subprocess
from contextlib import suppress


class KillWithParent:
    """A shell waits on a pipe that only we hold. If the pipe closes without a word, the shell kills the child."""

    def __init__(self, pid: int) -> None:
        watch = ["/bin/sh", "-c", 'read -r word || kill -KILL "$0" 2>/dev/null', str(pid)]
        # In a session of its own, it outlasts a signal to our whole group.
        self._shell = subprocess.Popen(watch, stdin=subprocess.PIPE, env={}, start_new_session=True)

    def release(self) -> None:
        """To be called once the child has ended or been killed, since its number may then go to another process."""
        with suppress(BrokenPipeError):
            self._shell.communicate(b"\n")
