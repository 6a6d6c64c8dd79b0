"""What `import ratchet` offers: the commands `run` and `merge`, and an adapter on its own, with no checks."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.delivery.conversion import NO_REJECTS, NO_SOURCE_ROWS, Conversion, ConversionOptions
from ratchet.adapters.delivery.results import RunAllResult, RunResult
from ratchet.adapters.delivery.run import RunOptions, run_source, run_sources
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.schema import load_schema
from ratchet.adapters.steps.counts import RowCounts
from ratchet.links.merge.results import MergeResult
from ratchet.readers import from_frame
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder, decode
from ratchet.workspace.workspace import Workspace

__all__ = [
    "LoadedAdapter",
    "MergeResult",
    "Result",
    "RunAllResult",
    "RunResult",
    "load_adapter",
    "merge",
    "run",
    "run_all",
]

StrPath = str | os.PathLike[str]


def run(
    source: str,
    file: StrPath | None = None,
    *,
    output: StrPath,
    workspace: StrPath = ".",
    rejects: StrPath | None = None,
    quarantine: StrPath | None = None,
    strict: bool = False,
    force: bool = False,
    unapproved: bool = False,
) -> RunResult:
    """Do what `ratchet run SOURCE [FILE]` does, and return what its `--json` prints.

    Paths are relative to the current folder. A delivery that is stopped raises `DriftError`.
    """
    found = Workspace.find(Path(workspace).resolve())
    options = RunOptions(Path(output), _path(rejects), _path(quarantine), strict, force, unapproved)
    return run_source(found, source, None if file is None else found.location(os.fspath(file)), options)


def run_all(
    *,
    output: StrPath,
    workspace: StrPath = ".",
    rejects: StrPath | None = None,
    quarantine: StrPath | None = None,
    strict: bool = False,
    force: bool = False,
    unapproved: bool = False,
) -> RunAllResult:
    """Do what `ratchet run --all` does, and return what its `--json` prints."""
    options = RunOptions(Path(output), _path(rejects), _path(quarantine), strict, force, unapproved)
    return run_sources(Workspace.find(Path(workspace).resolve()), options)


def merge(
    *,
    output: StrPath,
    workspace: StrPath = ".",
    entities: StrPath | None = None,
    quarantine: StrPath | None = None,
    pending: bool = False,
    force: bool = False,
    unapproved: bool = False,
) -> MergeResult:
    """Do what `ratchet merge` does, and return what its `--json` prints."""
    from ratchet.links.merge import run as merging  # noqa: PLC0415 - it loads scipy

    options = merging.MergeOptions(Path(output), _path(entities), _path(quarantine), pending, force, unapproved)
    return merging.merge(Workspace.find(Path(workspace).resolve()), options)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


@dataclass(frozen=True)
class Result:
    records: pl.DataFrame
    """One row for each record, with every property in the schema's order. Objects are structs."""
    rejects: pl.DataFrame
    """The `row`, `field`, `value` and `reason` of each value that failed."""
    fields: dict[str, Yield]
    skipped: dict[str, int]
    """The source rows that reach no record, by kind."""
    rows: RowCounts
    """What became of the rows that the reader did not skip, step by step."""
    source_rows: pl.Series
    """For each record, the list of the source rows that it came from."""


class LoadedAdapter:
    """An adapter that `load_adapter` has read and checked."""

    def __init__(self, pipeline: Pipeline) -> None:
        pipeline.compile()
        self._pipeline = pipeline

    def apply(self, data: StrPath | pl.DataFrame) -> Result:
        """Convert a file or a DataFrame. A missing column raises `DriftError`, and a damaged file `InputError`."""
        if isinstance(data, pl.DataFrame):
            table = self._pipeline.reshape(from_frame(data))
            name = "The DataFrame"
        elif Path(data).is_file():
            table = self._pipeline.open(Path(data))
            name = os.fspath(data)
        else:
            raise InputError(f"There is no file {data}.", "check the path")
        conversion = Conversion(self._pipeline, ConversionOptions(with_reasons=True, with_source_rows=True))
        batches = list(conversion.convert_table(table, name))
        return Result(
            records=pl.concat([conversion.empty, *(batch.records for batch in batches)]),
            rejects=pl.concat([NO_REJECTS, *(batch.rejects for batch in batches)]),
            fields=conversion.score.fields,
            skipped=conversion.score.rows_left_out(),
            rows=conversion.counts.rows[0],
            source_rows=pl.concat([NO_SOURCE_ROWS, *(batch.source_rows for batch in batches)]),
        )


def load_adapter(path: StrPath, schema: StrPath | None = None) -> LoadedAdapter:
    """Load `adapters/<source>.toml`. The schema is the one that its workspace names, unless `schema` is given."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"There is no adapter {file}.", "check the path")
    workspace = Folder(file.absolute().parent.parent)
    if schema is not None:
        loaded_schema = load_schema(Folder(Path(schema).parent), Path(schema).name)
    elif workspace.read(CONFIG) is not None:
        loaded_schema = load_schema(workspace, load_config(workspace).section(AdapterConfig).schema_of(file.stem))
    else:
        raise InputError(f"There is no {CONFIG} beside {file.parent}, to name the schema.", "pass schema=PATH")
    adapter = parse_adapter(decode(file.read_bytes(), str(file)), str(file), loaded_schema)
    return LoadedAdapter(Pipeline(adapter, loaded_schema, workspace, str(file)))
