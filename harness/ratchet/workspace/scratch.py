"""Temporary folders that do not outlast their process for long, even if it is killed outright.

A folder's owner holds a lock on a file in it, and the system frees that lock however the owner ends. Whoever next
makes such a folder in the same place removes those whose lock is free.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".ratchet-scratch-"
LOCK = ".lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new private folder in `parent`, by default the system's temporary folder, and remove it afterwards."""
    parent = parent or Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    try:
        with (folder / LOCK).open("wb", buffering=0) as lock:
            # An empty file says that the folder is not locked yet, or that this file system has no locks.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                lock.write(b"locked\n")
            yield folder
    finally:
        _remove(folder)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):
            if _is_abandoned(folder):
                _remove(folder)


def _is_abandoned(folder: Path) -> bool:
    """Tell whether the folder is this user's, and was locked once. Raise OSError if it still is."""
    if folder.is_symlink() or folder.stat().st_uid != os.getuid():
        return False
    with (folder / LOCK).open("r+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return bool(lock.read(1))


def _remove(folder: Path) -> None:
    """Remove the lock file last, so that a removal which is cut short is taken up again."""
    with suppress(OSError):
        for path in folder.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            elif path.name != LOCK:
                path.unlink()
    shutil.rmtree(folder, ignore_errors=True)
