"""What `import ratchet` offers: `run` as the command does it, and an adapter on its own, with no checks."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.delivery.conversion import NO_REJECTS, Conversion, ConversionOptions
from ratchet.adapters.delivery.results import RunAllResult, RunResult
from ratchet.adapters.delivery.run import RunOptions, run_source, run_sources
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.schema import Schema, load_schema
from ratchet.adapters.sources.source import compile_rules
from ratchet.readers import from_frame, open_table
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder, decode
from ratchet.workspace.workspace import Workspace

__all__ = ["LoadedAdapter", "Result", "RunAllResult", "RunResult", "load_adapter", "run", "run_all"]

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


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


@dataclass(frozen=True)
class Result:
    records: pl.DataFrame
    """One row for each source record, with every field in the schema's order."""
    rejects: pl.DataFrame
    """The `row`, `field`, `value` and `reason` of each value that failed."""
    fields: dict[str, Yield]
    skipped: dict[str, int]
    """The rows that are not records, by kind."""


class LoadedAdapter:
    """An adapter that `load_adapter` has read and checked."""

    def __init__(self, adapter: Adapter, schema: Schema, converters: dict[str, Converter]) -> None:
        self._adapter = adapter
        self._schema = schema
        self._converters = converters

    def apply(self, data: StrPath | pl.DataFrame) -> Result:
        """Convert a file or a DataFrame. A missing column raises `DriftError`, and a damaged file `InputError`."""
        if isinstance(data, pl.DataFrame):
            table = from_frame(data)
            name = "The DataFrame"
        elif Path(data).is_file():
            table = open_table(Path(data), self._adapter.read, self._adapter.inputs)
            name = os.fspath(data)
        else:
            raise InputError(f"There is no file {data}.", "check the path")
        conversion = Conversion(self._adapter, self._schema, self._converters, ConversionOptions(with_reasons=True))
        batches = list(conversion.convert_table(table, name))
        records = pl.concat([conversion.empty, *(batch.records for batch in batches)])
        rejects = pl.concat([NO_REJECTS, *(batch.rejects for batch in batches)])
        return Result(records, rejects, conversion.yields(conversion.counts), dict(conversion.counts.skipped))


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
    return LoadedAdapter(adapter, loaded_schema, compile_rules(adapter, loaded_schema, workspace, str(file)))
