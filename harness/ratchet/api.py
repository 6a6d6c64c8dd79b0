"""Applies an adapter from Python, with no git, no model, and no files but those that the adapter names."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.delivery.conversion import NO_REJECTS, Conversion, OutputBatch
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.schema import Schema, load_schema
from ratchet.adapters.sources.source import compile_rules
from ratchet.readers import from_frame, open_table
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder, decode


@dataclass(frozen=True)
class Result:
    records: pl.DataFrame
    """One row for each source record, with every field in the schema's order."""
    rejects: pl.DataFrame
    """The `row`, `field`, `value` and `reason` of each value that failed."""
    fields: dict[str, Yield]


class LoadedAdapter:
    """An adapter that `load_adapter` has read and checked."""

    def __init__(self, adapter: Adapter, schema: Schema, converters: dict[str, Converter]) -> None:
        self._adapter = adapter
        self._schema = schema
        self._converters = converters

    def apply(self, data: str | os.PathLike[str] | pl.DataFrame) -> Result:
        """Convert a file or a DataFrame. A missing column raises `DriftError`, and a damaged file `InputError`."""
        if isinstance(data, pl.DataFrame):
            table = from_frame(data)
            name = "The DataFrame"
        elif Path(data).is_file():
            table = open_table(Path(data), self._adapter.read, self._adapter.inputs)
            name = os.fspath(data)
        else:
            raise InputError(f"There is no file {data}.", "check the path")
        conversion = Conversion(self._adapter, self._schema, self._converters)
        batches = [OutputBatch(conversion.empty, NO_REJECTS), *conversion.convert_table(table, name, with_rejects=True)]
        records = pl.concat(batch.records for batch in batches)
        rejects = pl.concat(batch.rejects for batch in batches)
        return Result(records, rejects, conversion.fields)


def load_adapter(path: str | os.PathLike[str], schema: str | os.PathLike[str] | None = None) -> LoadedAdapter:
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
