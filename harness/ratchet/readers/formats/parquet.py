"""Parquet files."""

from pathlib import Path

import polars as pl

from ratchet.readers.columnar import open_columnar
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import decompress, read_all
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table


def is_parquet(start: FileStart) -> bool:
    # No other format is saved under this extension, so such a file without the signature is a damaged one.
    return start.data.startswith(b"PAR1") or start.extension == ".parquet"


def open_parquet(path: Path, layout: Layout, wanted: Wanted) -> Table:
    with decompress(path) as content:
        is_compressed = content.is_compressed
    frame = pl.scan_parquet(read_all(path) if is_compressed else path, glob=False, hive_partitioning=False)
    return open_columnar(path.name, "Parquet file", frame)


FORMAT = FileFormat(name="parquet", title="Parquet", open=open_parquet, recognizes=is_parquet)
