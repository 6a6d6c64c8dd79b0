"""Applies an adapter from Python, with no git, no model and no workspace but the files that it names."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.canonical import REJECTS, Conversion, Piece
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.source import compile_rules
from ratchet.readers import from_frame, open_table
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder, decode


@dataclass(frozen=True)
class Result:
    records: pl.DataFrame
    """One row for each source record, and every field in the schema's order."""
    rejects: pl.DataFrame
    """`row`, `field`, `value` and `reason` for each value that failed."""
    fields: dict[str, Yield]


class LoadedAdapter:
    """Made by `load_adapter`."""

    def __init__(self, path: Path, schema: Path | None) -> None:
        if not path.is_file():
            raise InputError(f"There is no adapter {path}.", "check the path")
        workspace = Folder(path.absolute().parent.parent)
        if schema is not None:
            self._schema = load_schema(Folder(schema.parent), schema.name)
        elif workspace.read(CONFIG) is not None:
            self._schema = load_schema(workspace, load_config(workspace).schema_of(path.stem))
        else:
            raise InputError(f"There is no {CONFIG} beside {path.parent}, to name the schema.", "pass schema=PATH")
        self._adapter = parse_adapter(decode(path.read_bytes(), str(path)), str(path), self._schema)
        self._converters = compile_rules(self._adapter, self._schema, workspace, str(path))

    def apply(self, data: str | os.PathLike[str] | pl.DataFrame) -> Result:
        """Raises `DriftError` where a column is gone, and `InputError` where the file is damaged."""
        if isinstance(data, pl.DataFrame):
            table, name = from_frame(data), "The DataFrame"
        elif Path(data).is_file():
            table, name = open_table(Path(data), self._adapter.read, self._adapter.inputs), os.fspath(data)
        else:
            raise InputError(f"There is no file {data}.", "check the path")
        conversion = Conversion(self._adapter, self._schema, self._converters)
        pieces = [Piece(conversion.empty, REJECTS), *conversion.of_table(table, name, rejects=True)]
        records, rejects = pl.concat(one.records for one in pieces), pl.concat(one.rejects for one in pieces)
        return Result(records, rejects, conversion.fields)


def load_adapter(path: str | os.PathLike[str], schema: str | os.PathLike[str] | None = None) -> LoadedAdapter:
    """Loads `adapters/<source>.toml`. The schema is the one that its workspace names, unless `schema` is given."""
    return LoadedAdapter(Path(path), None if schema is None else Path(schema))
