"""Writes batches of records as JSON Lines, CSV or Parquet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ratchet.workspace.errors import InputError
from ratchet.workspace.files import replacing

FORMATS = (".jsonl", ".csv", ".parquet")
FORMULA = r"^[=+\-@\t\r]"
# A signed number, a phone number or a lone dash: a spreadsheet can run nothing in these.
HARMLESS = r"^(-+|[+-][\d (][\d ().,/-]*([eE][+-]?\d+|(x|ext\.?) ?\d+)?%?)$"


class RecordWriter:
    def __init__(self, path: Path, suffix: str, spool: Path) -> None:
        self.defused = 0
        """How many cells got a leading apostrophe."""
        self._path = path
        self._suffix = suffix
        self._spool = spool
        self._batches = 0

    def write(self, frame: pl.DataFrame) -> None:
        if self._suffix == ".parquet":
            frame.write_ipc(self._spool / f"{self._batches:09}.arrow")
        else:
            with self._path.open("ab") as file:
                if self._suffix == ".jsonl":
                    _with_iso_times(frame).write_ndjson(file)
                else:
                    self._as_text(_with_iso_times(frame)).write_csv(file, include_header=not self._batches)
        self._batches += 1

    def finish(self) -> None:
        # Polars cannot append to Parquet, but it can stream many files into one.
        if self._suffix == ".parquet":
            pl.scan_ipc(sorted(self._spool.iterdir()), glob=False).sink_parquet(self._path)

    def _as_text(self, frame: pl.DataFrame) -> pl.DataFrame:
        columns = (_lists_as_json(column) if column.dtype == pl.List else column for column in frame)
        names = self._defuse(pl.Series(frame.columns)) if not self._batches else frame.columns
        safe = (self._defuse(column) if column.dtype == pl.String else column for column in columns)
        return pl.DataFrame(dict(zip(names, safe, strict=True)))

    def _defuse(self, text: pl.Series) -> pl.Series:
        risky = text.str.contains(FORMULA)
        if not risky.any():
            return text
        risky = (risky & ~text.str.contains(HARMLESS)).fill_null(False)
        self.defused += int(risky.sum())
        return ("'" + text).zip_with(risky, text)


@contextmanager
def open_writer(path: Path, empty: pl.DataFrame) -> Iterator[RecordWriter]:
    """Yield a writer for the columns of `empty`. `path` changes only if the block, which calls `finish`, ends well."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Ratchet cannot tell what to write to {path}.", f"end its name in {', '.join(FORMATS)}")
    with replacing(path.resolve()) as scratch, tempfile.TemporaryDirectory(dir=scratch.parent) as spool:
        writer = RecordWriter(scratch, suffix, Path(spool))
        writer.write(empty)
        yield writer


def _with_iso_times(frame: pl.DataFrame) -> pl.DataFrame:
    def text(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Datetime:
            return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        if isinstance(column.dtype, pl.List) and column.dtype.inner == pl.Datetime:
            return column.list.eval(pl.element().dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))
        return column

    return pl.DataFrame(map(text, frame))


def _lists_as_json(lists: pl.Series) -> pl.Series:
    wrapped = lists.to_frame("v").to_struct().struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").set(lists.is_null(), None).alias(lists.name)
