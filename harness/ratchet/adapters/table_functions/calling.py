"""Outside the sandbox: sends a table to a function, and checks all that comes back."""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import polars as pl

from ratchet.adapters.rules.modules import module_path, with_imports
from ratchet.adapters.table_functions.pieces import SOURCE_ROWS, from_piece, row_sizes, to_pieces
from ratchet.readers.limits import MAX_COLUMNS
from ratchet.sandbox import inside
from ratchet.sandbox.process import MAX_MEMORY_BYTES, Sandbox, Stopped, one_line
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files

PROGRAM = "ratchet.adapters.table_functions.serving"
# These three hold for what a function gets, and again for what it returns.
MAX_ROWS = 5_000_000
MAX_ROW_NUMBERS = 20_000_000
MAX_TABLE_BYTES = 1_000_000_000
BASE_SECONDS = 30.0
SECONDS_PER_MEGABYTE = 1.0
MEMORY_PER_BYTE = 8


@dataclass(frozen=True)
class TextTable:
    headers: list[str]
    frames: list[pl.DataFrame]
    """Each has a column of text for each header, named by position, and then SOURCE_ROWS."""
    numeric: list[bool]
    """Whether each column held numbers, which have a decimal point in any language."""


class Conversation(Protocol):
    def ask(self, request: object, seconds: float) -> Any: ...


class TableFunction:
    """A workspace's `module:name`. It sees the table that it is given, its own modules, and nothing else."""

    def __init__(self, name: str, files: Files, failure: str) -> None:
        """`failure` begins each error, such as "Step 1 (python) cannot reshape acme.csv"."""
        self.name = name
        self._opening = f"{failure}: {name}"
        paths = with_imports(files, [module_path(name)])
        self._code = {path: data for path in paths if (data := files.read(path)) is not None}

    def call(self, headers: Sequence[str], frames: Iterable[pl.DataFrame]) -> TextTable:
        """Return what the function makes of the frames, which are as in `TextTable`.

        Every row of the result names at least one source row, and none that the function was not given.
        """
        if SOURCE_ROWS in headers:
            raise InputError(
                f"{self._opening} gets its row numbers in {SOURCE_ROWS}, and the table has a column of that name.",
                "have that column renamed in the file, or use the built-in steps",
            )
        waiting, size = self._gather(frames)
        given = row_numbers(waiting)
        seconds = BASE_SECONDS + SECONDS_PER_MEGABYTE * size / 1e6
        with self._conversation(MAX_MEMORY_BYTES + MEMORY_PER_BYTE * size) as sandbox:
            self._ask(sandbox, {"open": list(headers)}, BASE_SECONDS)
            while waiting:
                for piece in to_pieces(waiting.popleft()):
                    self._ask(sandbox, {"add": piece}, BASE_SECONDS)
            table = self._receive(sandbox, self._ask(sandbox, {"call": self.name}, seconds))
        returned = row_numbers(table.frames)
        if len(unknown := returned.filter(~returned.is_in(given.implode()))):
            raise self._failure(f"returned {unknown[0]} in {SOURCE_ROWS}, which is not a number that it was given")
        return table

    def _gather(self, frames: Iterable[pl.DataFrame]) -> tuple[deque[pl.DataFrame], int]:
        """Return the frames and their size in bytes. Stop reading as soon as the table is too large."""
        gathered: deque[pl.DataFrame] = deque()
        size = _Size()
        for frame in frames:
            if excess := size.add(frame):
                raise InputError(
                    f"{self._opening} holds the whole table in memory, and this one has {excess}, which is the limit.",
                    "drop rows in an earlier step, cut the file into several, or use the built-in steps",
                )
            gathered.append(frame)
        return gathered, size.bytes

    def _receive(self, sandbox: Conversation, summary: Any) -> TextTable:
        match summary:
            case {"headers": list(headers), "numeric": list(numeric), "height": int(height), "numbers": int(numbers)}:
                if not (all(map(_is_text, headers)) and 0 < len(headers) == len(numeric) <= MAX_COLUMNS):
                    raise self._incomplete()
            case _:
                raise self._incomplete()
        self._refuse_excess(_Size(height, numbers).excess())
        frames = []
        size = _Size()
        started = time.monotonic()
        while size.rows < height:
            piece = self._ask(sandbox, {"next": True}, BASE_SECONDS)
            try:
                frames.append(from_piece(piece, len(headers)))
            except ValueError:
                raise self._incomplete() from None
            self._refuse_excess(size.add(frames[-1]))
            # The function's code is still loaded, and could otherwise hand over one row at a time for ever.
            if time.monotonic() - started > 2 * BASE_SECONDS + SECONDS_PER_MEGABYTE * size.bytes / 1e6:
                raise self._failure("took too long to hand over its result")
        return TextTable(headers, frames, [is_numeric is True for is_numeric in numeric])

    @contextmanager
    def _conversation(self, memory: int) -> Iterator[Conversation]:
        # A workspace's test has loaded an adapter: this is a sandbox already, and it cannot start another.
        if inside.active:
            yield _SameProcess()
            return
        sandbox = Sandbox(PROGRAM, self._code, memory=memory)
        try:
            yield sandbox
        except Stopped as error:
            # polars ends the process when it is refused memory.
            hint = f", as happens past its {memory / 2**30:.1f} GB of memory" if "ended" in str(error) else ""
            raise InputError(
                f"{self._opening} {error}{hint}.",
                f"make {module_path(self.name)} do less work: look for a loop over rows, or a join that grows",
            ) from None
        finally:
            sandbox.close()

    def _ask(self, sandbox: Conversation, request: object, seconds: float) -> Any:
        match reply := sandbox.ask(request, seconds):
            case {"crash": message}:
                raise InputError(
                    f"{self._opening} raised {one_line(message).rstrip('.: ')}.",
                    f"fix {module_path(self.name)}. It gets a polars.DataFrame of text, and can open no file",
                )
            case {"missing": message}:
                raise DriftError(
                    f"{self._opening} raised {one_line(message).rstrip('.: ')}.",
                    f"correct {module_path(self.name)}, or ask the partner for that column",
                )
            case {"unusable": what}:
                raise self._failure(f"returned {one_line(what)}")
        return reply

    def _refuse_excess(self, excess: str | None) -> None:
        if excess:
            raise InputError(
                f"{self._opening} returned a table with {excess}, which is the limit.",
                f"look in {module_path(self.name)} for a join or an explode that multiplies rows, or cut the file up",
            )

    def _incomplete(self) -> InputError:
        return self._failure("gave an incomplete answer")

    def _failure(self, what: str) -> InputError:
        return InputError(
            f"{self._opening} {what}.",
            f"fix {module_path(self.name)}: it must return a polars.DataFrame in which each row has, "
            f"in {SOURCE_ROWS}, the numbers of the rows that it came from",
        )


class _SameProcess:
    def __init__(self) -> None:
        self._call = import_module(PROGRAM).TableCall()

    def ask(self, request: object, seconds: float) -> Any:
        return json.loads(self._call.serve(request))


@dataclass
class _Size:
    rows: int = 0
    numbers: int = 0
    bytes: int = 0

    def add(self, frame: pl.DataFrame) -> str | None:
        """Count a frame, and return the limit that the table has now passed, if any."""
        self.rows += frame.height
        self.numbers += int(frame[SOURCE_ROWS].list.len().sum())
        self.bytes += int(row_sizes(frame).sum())
        return self.excess()

    def excess(self) -> str | None:
        if self.rows > MAX_ROWS:
            return f"more than {MAX_ROWS:,} rows"
        if self.numbers > MAX_ROW_NUMBERS:
            return f"more than {MAX_ROW_NUMBERS:,} numbers in {SOURCE_ROWS}"
        return f"more than {MAX_TABLE_BYTES / 1e6:,.0f} MB of cells" if self.bytes > MAX_TABLE_BYTES else None


def row_numbers(frames: Iterable[pl.DataFrame]) -> pl.Series:
    """Return the distinct source rows of the frames, in rising order."""
    numbers = [frame[SOURCE_ROWS].explode() for frame in frames if frame.height]
    return pl.concat(numbers).unique().sort() if numbers else pl.Series(dtype=pl.Int64)


def _is_text(header: object) -> bool:
    return type(header) is str and header.encode(errors="replace").decode() == header
