"""Writes batches of records as JSON Lines, CSV or Parquet."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from ratchet.adapters.delivery.parquet_stream import ParquetStream
from ratchet.adapters.records.columns import parts_of
from ratchet.adapters.records.json_text import as_text, json_texts, write_json_lines
from ratchet.adapters.schema import Node
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import replacing
from ratchet.workspace.spreadsheets import FORMULA, HARMLESS

FORMATS = (".jsonl", ".csv", ".parquet")


class RecordWriter:
    def __init__(self, path: Path, suffix: str, schema: pl.Schema, tree: Node | None) -> None:
        self.defused = 0
        """How many cells got a leading apostrophe."""
        self._path = path
        self._suffix = suffix
        self._parquet = ParquetStream(path, schema) if suffix == ".parquet" else None
        self._tree = tree
        nodes = tree.walk() if tree else ()
        self._maps = {node.keys for node in nodes if node.is_map and not node.spec.get("properties")}
        self._batches = 0

    def write(self, frame: pl.DataFrame, tree: Node | None = None) -> None:
        """Add records. Where sources differ in their schemas, `tree` is that of these records."""
        tree = tree or self._tree
        if self._parquet:
            self._parquet.write(frame)
        else:
            with self._path.open("ab") as file:
                if self._suffix == ".jsonl":
                    write_json_lines(frame, tree, file)
                else:
                    self._as_table(frame, tree).write_csv(file, include_header=not self._batches)
        self._batches += 1

    def finish(self) -> None:
        """Complete the file. This must come before any file of the same run takes its place."""
        if self._parquet:
            self._parquet.finish()

    def close(self) -> None:
        if self._parquet:
            self._parquet.stop()

    def _as_table(self, frame: pl.DataFrame, tree: Node | None) -> pl.DataFrame:
        nodes = tree.children if tree else {}
        columns: dict[str, pl.Series] = {}
        for column in frame:
            for name, values in self._flat_columns((column.name,), column, nodes.get(column.name)):
                # A property that is literally named `a.b` keeps the name, as it does in an adapter.
                if name == column.name or name not in frame.schema:
                    columns.setdefault(name, self._defuse(values) if values.dtype == pl.String else values)
        names = self._defuse(pl.Series(list(columns))) if not self._batches else list(columns)
        return pl.DataFrame(dict(zip(names, columns.values(), strict=True)))

    def _flat_columns(
        self, keys: tuple[str, ...], values: pl.Series, node: Node | None
    ) -> Iterator[tuple[str, pl.Series]]:
        """Yield a column for each key of an object, at any depth. A list or a map is one column of JSON."""
        if isinstance(values.dtype, pl.Struct) and keys not in self._maps:
            for key, part in parts_of(values).items():
                yield from self._flat_columns((*keys, key), part, node.children.get(key) if node else None)
        else:
            yield ".".join(keys), json_texts(values, node) if values.dtype.is_nested() else as_text(values)

    def _defuse(self, text: pl.Series) -> pl.Series:
        risky = text.str.contains(FORMULA)
        if not risky.any():
            return text
        risky = (risky & ~text.str.contains(HARMLESS)).fill_null(False)
        self.defused += int(risky.sum())
        return ("'" + text).zip_with(risky, text)


@contextmanager
def open_writer(path: Path, empty: pl.DataFrame, tree: Node | None = None) -> Iterator[RecordWriter]:
    """Yield a writer for the columns of `empty`. `path` changes only if the block, which calls `finish`, ends well."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Ratchet cannot tell what to write to {path}.", f"end its name in {', '.join(FORMATS)}")
    with replacing(path.resolve()) as scratch, closing(RecordWriter(scratch, suffix, empty.schema, tree)) as writer:
        writer.write(empty)
        yield writer
