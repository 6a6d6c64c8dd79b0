"""Runs the installed command in a real terminal."""

import os
import pty
import select
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from driver import RATCHET


class Screen:
    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.text = b""

    def answer(self, prompt, typed):
        start = len(self.text)
        while prompt.encode() not in self.text[start:]:
            assert select.select([self.descriptor], [], [], 60)[0], self.text.decode()
            self.text += os.read(self.descriptor, 4096)
        os.write(self.descriptor, typed.encode())


@contextmanager
def in_terminal(space, *args):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([RATCHET, *args], cwd=space.root, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        yield Screen(ours), process
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def press_ctrl_c(process):
    """Python misses a signal in the instant before it starts to read, so wait until the process sleeps."""
    status = Path(f"/proc/{process.pid}/status")
    while status.exists() and "State:\tR" in status.read_text():
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
