"""Counts the distinct cells of columns over all the files of a source."""

from collections.abc import Callable, Mapping
from functools import partial

import polars as pl

from ratchet.adapters.sources.chunks import ChunkJob, weights
from ratchet.adapters.sources.source import Source

Thin = Callable[[pl.DataFrame], pl.DataFrame]
"""Keeps some of one chunk's counts, so that a large file need not fit in memory."""


def count_cells(source: Source, columns: Mapping[str, Thin | None]) -> dict[str, pl.DataFrame]:
    """Return for each column its trimmed `cell`s that are not blank and their `rows`, with the commonest first."""
    found = {key: [pl.DataFrame(schema={"cell": pl.String, "rows": pl.Int64})] for key in columns}
    for part in source.parts:
        keys = [column.key for column in part.header.columns if column.key in columns]
        jobs = [ChunkJob((key,), partial(_count_chunk, key, columns[key]), cheap=True) for key in keys]
        for key, counts in zip(keys, part.run_jobs(jobs), strict=True):
            found[key] += counts
    return {key: add_up(pl.concat(counts), "cell") for key, counts in found.items()}


def add_up(counts: pl.DataFrame, by: str) -> pl.DataFrame:
    totals = counts.group_by(by, maintain_order=True).agg(pl.col("rows").sum())
    return totals.sort("rows", descending=True, maintain_order=True)


def _count_chunk(key: str, thin: Thin | None, chunk: pl.DataFrame) -> pl.DataFrame:
    cells = pl.DataFrame({"cell": chunk[key].str.strip_chars(), "rows": weights(chunk).cast(pl.Int64)})
    counts = add_up(cells.filter(pl.col("cell") != ""), "cell")
    return thin(counts) if thin else counts
