"""Reads git's objects through one long-lived process. GitPython's own reader takes only SHA-1 ids."""

import os
import subprocess
from threading import Lock
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from git import Git


class ObjectReader:
    """With `with_content` off, it only looks ids up, which spares reading a large blob."""

    def __init__(self, git: "Git", *, with_content: bool) -> None:
        self._git = git
        self._with_content = with_content
        self._running: Git.AutoInterrupt | None = None
        self._lock = Lock()

    def get(self, name: str) -> tuple[str, bytes] | None:
        """Return the object's id and content, or None if git has no such object."""
        with self._lock:
            # A process whose answer was not read to its end cannot be asked again.
            running, self._running = self._running or self._start(), None
            assert running.proc
            requests, answers = running.proc.stdin, running.proc.stdout
            assert requests and answers
            requests.write(os.fsencode(name) + b"\n")
            requests.flush()
            header = answers.readline().split()
            if not header:
                raise OSError(f"git ended while it was reading {name}")
            found = None
            if header[-1].isdigit():
                content = self._content(answers, int(header[-1]), name) if self._with_content else b""
                found = header[0].decode(), content
            self._running = running
            return found

    def close(self) -> None:
        self._running = None

    def _start(self) -> "Git.AutoInterrupt":
        command = ["git", "cat-file", "--batch" if self._with_content else "--batch-check"]
        return self._git.execute(command, istream=subprocess.PIPE, as_process=True)

    @staticmethod
    def _content(answers: IO[bytes], size: int, name: str) -> bytes:
        content = answers.read(size)
        if answers.read(1) != b"\n":
            raise OSError(f"git ended while it was reading {name}")
        return content
