"""The cache that keeps every reply that was paid for."""

import fcntl
import json
import sqlite3
from pathlib import Path
from typing import Any

from ratchet.workspace.errors import SetupError


class ReplyCache:
    """Stores JSON by key, in memory if there is no path. Unlike the cache of counts, it outlives an upgrade."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Any:
        if self._connection is None and not (self._path and self._path.exists()):
            return None
        row = self._execute("SELECT value FROM replies WHERE key = ?", key)
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> None:
        """Store the value in a transaction of its own, so that a kill loses only the calls in flight."""
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _execute(self, statement: str, *values: str) -> Any:
        try:
            self._connection = self._connection or self._open()
            return self._connection.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise SetupError(f"The cache of replies cannot be used: {error}.", f"delete {self._path}*") from None

    def _open(self) -> sqlite3.Connection:
        if self._path is None:
            return _connect(":memory:")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite does not wait when two processes switch a new file to its write-ahead log at once.
        with self._path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return _connect(self._path)


def _connect(database: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(database, timeout=60, isolation_level=None)
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"
    )
    return connection
