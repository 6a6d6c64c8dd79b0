"""Requests and replies, and the cache that keeps every reply that was paid for."""

import fcntl
import json
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from ratchet.prompts.data import Image
from ratchet.workspace.errors import SetupError


class Request(NamedTuple):
    text: str
    images: tuple[Image, ...] = ()


class Reply(NamedTuple):
    text: str
    model: str
    """As the server reports it."""
    input_tokens: int | None
    output_tokens: int | None


class CallError(Exception):
    """One call that brought no reply. `said` is the other side's words, which may quote the request."""

    def __init__(
        self,
        cause: str,
        said: str = "",
        *,
        retry: bool = True,
        wait: float | None = None,
        hopeless: bool = False,
        unreachable: bool = False,
    ) -> None:
        self.cause, self.said, self.retry, self.wait = cause, said[:300], retry, wait
        self.hopeless, self.unreachable = hopeless, unreachable


class Replies:
    """JSON by key. Unlike the cache of counts it outlives an upgrade of Ratchet. With no path it is in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Any:
        if self._connection is None and not (self._path and self._path.exists()):
            return None
        found = self._run("SELECT value FROM replies WHERE key = ?", key)
        return json.loads(found[0]) if found else None

    def put(self, key: str, value: object) -> None:
        """Each is a transaction of its own, so a kill loses only the calls in flight."""
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _run(self, statement: str, *values: str) -> Any:
        try:
            self._connection = self._connection or self._open()
            return self._connection.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise SetupError(f"The cache of replies cannot be used: {error}.", f"delete {self._path}*") from None

    def _open(self) -> sqlite3.Connection:
        if self._path is None:
            return _prepared(":memory:")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite does not wait when two processes switch a new file to its write-ahead log at once.
        with self._path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return _prepared(self._path)


def _prepared(database: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(database, timeout=60, isolation_level=None)
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"
    )
    return connection
