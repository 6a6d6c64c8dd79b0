"""The files that a run writes. All of them change together, or none does."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.delivery.conversion import NO_REJECTS, Conversion, OutputBatch
from ratchet.adapters.delivery.quarantine import QuarantineWriter, open_quarantine
from ratchet.adapters.delivery.release import Release
from ratchet.adapters.delivery.writing import RecordWriter, open_writer
from ratchet.adapters.records import conformed, stacked
from ratchet.adapters.schema import Node
from ratchet.adapters.sources.source import Source
from ratchet.workspace.config import is_url, load_config, locate
from ratchet.workspace.errors import InputError, RatchetError, SetupError

ORIGIN = pl.DataFrame(
    schema={
        "_source": pl.String,
        "_file": pl.String,
        "_row": pl.Int64,
        "_receipt": pl.String,
        "_rows": pl.List(pl.Int64),
    }
)
"""The columns that say where a record of `run --all` came from. `_row` is the first of its `_rows`."""


@dataclass(frozen=True)
class OutputPaths:
    records: Path
    quarantine: Path
    rejects: Path | None

    @property
    def all(self) -> list[Path]:
        return [self.records, self.quarantine, *([self.rejects] if self.rejects else [])]


class Destination(Protocol):
    """Takes the records of a delivery as they are converted."""

    @property
    def defused(self) -> int:
        """How many cells have got a leading apostrophe so far."""

    def write(self, source: Source, receipt: str | None, batch: OutputBatch) -> None: ...


@dataclass(frozen=True)
class Outputs:
    empty: pl.DataFrame
    with_origin: bool
    records: RecordWriter
    quarantine: QuarantineWriter
    rejects: RecordWriter | None

    @property
    def defused(self) -> int:
        return self.records.defused + (self.rejects.defused if self.rejects else 0)

    def write(self, source: Source, receipt: str | None, batch: OutputBatch) -> None:
        file = source.data.files[batch.file].name
        records = batch.records
        rejects = batch.rejects
        if self.with_origin:
            name = pl.lit(source.name)
            rows = batch.source_rows
            records = records.with_columns(
                _source=name, _file=pl.lit(file), _row=rows.list.first(), _receipt=pl.lit(receipt, pl.String)
            )
            if self.empty.columns[-1] == "_rows":
                records = records.with_columns(_rows=rows)
            records = conformed(records, self.empty)
            rejects = rejects.with_columns(source=name)
        written = records.filter(~batch.is_quarantined) if batch.is_quarantined.any() else records
        self.records.write(written, source.schema.record)
        self.quarantine.write(source.name, file, batch.quarantined)
        if self.rejects:
            self.rejects.write(rejects)


@contextmanager
def open_outputs(paths: OutputPaths, empty: pl.DataFrame, tree: Node, *, with_origin: bool) -> Iterator[Outputs]:
    no_rejects = NO_REJECTS.with_columns(source=pl.lit("")) if with_origin else NO_REJECTS
    with ExitStack() as stack:
        # The records are opened first, so they take their place last: whoever waits for them finds the rest there.
        records = stack.enter_context(open_writer(paths.records, empty, tree))
        quarantine = stack.enter_context(open_quarantine(paths.quarantine))
        rejects = stack.enter_context(open_writer(paths.rejects, no_rejects)) if paths.rejects else None
        yield Outputs(empty, with_origin, records, quarantine, rejects)
        records.finish()
        if rejects:
            rejects.finish()


def one_table(conversions: Mapping[str, Conversion]) -> pl.DataFrame:
    """Return the columns of one table for all these sources, and those that say where each record came from."""
    empty = stacked({name: conversion.empty for name, conversion in conversions.items()})
    adapters = [conversion.pipeline.adapter for conversion in conversions.values()]
    origin = ORIGIN if any(adapter.steps or adapter.key for adapter in adapters) else ORIGIN.drop("_rows")
    if taken := [name for name in origin.columns if name in empty]:
        raise InputError(f"The schema has a field {taken[0]}, which --all needs for itself.", "run each source")
    return empty.hstack(origin)


def require_safe(paths: OutputPaths, release: Release, sources: Sequence[Source]) -> None:
    _require_usable(paths)
    require_unprotected(paths.all, release, sources)


def require_unprotected(paths: Sequence[Path], release: Release, sources: Sequence[Source] = ()) -> None:
    """An output takes the place of whatever is there, and a partner's file is rarely in git."""
    catalog = release.catalog
    for path in paths:
        if not path.parent.is_dir() or path.is_dir():
            raise InputError(f"{path} is a folder, or its folder does not exist.", "name a file in an existing folder")
    patterns = _partner_patterns(release, sources)
    existing = {Path(match).resolve() for pattern in patterns for match in glob.glob(pattern, recursive=True)}  # noqa: PTH207
    for path in (path.resolve() for path in paths):
        would_match = any(len(path.parts) == len(Path(pattern).parts) and path.match(pattern) for pattern in patterns)
        if path in existing or would_match:
            raise InputError(f"{path} is a partner's file, or would be read as one.", "write somewhere else")
        if path.is_relative_to(catalog.root):
            relative = path.relative_to(catalog.root).as_posix()
            if catalog.protection.write.match(relative):
                raise InputError(f"{path} is protected.", "write somewhere else")


def _require_usable(paths: OutputPaths) -> None:
    if len({path.resolve() for path in paths.all}) < len(paths.all):
        raise InputError("Two of the outputs name the same file.", "give each its own")
    if paths.quarantine.suffix.lower() != ".jsonl":
        raise InputError(f"The quarantine file {paths.quarantine} is JSON Lines.", "end its name in .jsonl")


def _partner_patterns(release: Release, sources: Sequence[Source]) -> list[str]:
    patterns = [glob.escape(file.location) for source in sources for file in source.data.files]
    entries = list(release.catalog.config.sources.values())
    with suppress(RatchetError):
        entries += load_config(release.disk).section(AdapterConfig).sources.values()
    for entry in entries:
        with suppress(SetupError):
            location = locate(entry.path, release.catalog.root)
            patterns += [location, glob.escape(location)]
    return [pattern for pattern in patterns if not is_url(pattern)]
