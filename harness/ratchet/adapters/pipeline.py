"""An adapter made ready to run. Scoring, `run` and the Python API all take a file to its records through this."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.records import RecordBuilder
from ratchet.adapters.rules.cases import FieldConverter
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.steps import ReshapedTable, Reshaping
from ratchet.adapters.steps.counts import RowCounts
from ratchet.readers import Column, ReadOptions, Table, open_table
from ratchet.readers.columns import Wanted
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import InputError, raise_together
from ratchet.workspace.files import Files


class Keepers(NamedTuple):
    """The fields of which one must have a value, or else an item or an optional object is left out."""

    fields: list[str]
    in_item: bool


class Pipeline:
    """`files` holds what the adapter loads, and errors name its `path`."""

    def __init__(self, adapter: Adapter, schema: Schema, files: Files, path: str) -> None:
        self.adapter = adapter
        self.schema = schema.for_paths(adapter.fields)
        self._files = files
        self._path = path
        try:
            self.reshaping = Reshaping(adapter.steps, adapter.tables, files) if adapter.steps else None
        except InputError as error:
            raise self._in_adapter(error) from None
        self._converters: dict[str, FieldConverter] | None = None

    def compile(self) -> dict[str, FieldConverter]:
        """Build each field's converter, once. Raise `InputError` if a rule cannot fill its field."""
        if self._converters is None:
            rules = self.adapter.fields
            specs = [spec for field, spec in self.schema.fields.items() if field in rules]
            converters = {}
            errors = []
            for spec in specs:
                try:
                    converters[spec.name] = FieldConverter(rules[spec.name], spec, self._files)
                except InputError as error:
                    errors.append(self._in_adapter(error))
            raise_together(errors)
            self._converters = converters
        return self._converters

    @property
    def converters(self) -> dict[str, FieldConverter]:
        """A converter for each field that the adapter fills, in the schema's order."""
        return self.compile()

    @cached_property
    def lists(self) -> dict[str, list[str]]:
        """For each list that gets an item from each row, the fields that fill its items."""
        lists: dict[str, list[str]] = {}
        for field, spec in self.schema.fields.items():
            if spec.list_path and field in self.adapter.fields:
                lists.setdefault(spec.list_path, []).append(field)
        return lists

    @property
    def is_flat(self) -> bool:
        """Whether each source row is one record, in which each field can be counted without the others."""
        return not (self.adapter.steps or self.adapter.key or self.lists or self.keepers)

    @cached_property
    def column_fields(self) -> list[str]:
        """The fields that take a value from a column. Only they can keep an item or an optional object."""
        return [field for field, rule in self.adapter.fields.items() if rule.inputs]

    @cached_property
    def keepers(self) -> dict[str, Keepers]:
        """For each constant that is written only where other fields have a value, those fields."""
        keepers: dict[str, Keepers] = {}
        # An inner object comes after the one that holds it, and so has the last word.
        for node in self.schema.record.walk():
            fields = [field for field in node.leaves if field in self.adapter.fields] if node.may_be_left_out else []
            if from_columns := [field for field in fields if field in self.column_fields]:
                constants = [field for field in fields if field not in from_columns]
                keepers |= dict.fromkeys(constants, Keepers(from_columns, node.list_path is not None))
        return keepers

    @cached_property
    def has_list_limits(self) -> bool:
        """Whether a list that is gathered from rows can break the schema although each of its items is valid."""
        specs = [node.spec for node in self.schema.record.walk() if node.item and node.item.path in self.lists]
        return any(spec.get("minItems", 0) > 1 or "maxItems" in spec or spec.get("uniqueItems") for spec in specs)

    @cached_property
    def wanted(self) -> Wanted:
        """The columns that the file itself should have."""
        return self.reshaping.wanted(self.adapter.inputs) if self.reshaping else self.adapter.inputs

    @property
    def read(self) -> ReadOptions:
        return self.reshaping.read_options(self.adapter.read) if self.reshaping else self.adapter.read

    @cached_property
    def table_key(self) -> str:
        """A digest of all that decides which table a file becomes."""
        return fingerprint(self.adapter.read.model_dump(mode="json"), self.reshaping.key if self.reshaping else None)

    def open(self, path: Path) -> Table:
        """Return the file's table as the steps leave it."""
        return self.reshape(open_table(path, self.read, self.wanted), path)

    def reshape(self, table: Table, path: Path | None = None) -> Table:
        return self.reshaping.apply(table, path, self.adapter.read) if self.reshaping else table

    def bind(self, columns: Sequence[Column], fields: Iterable[str] | None = None) -> dict[str, Binding]:
        """Tie the rules of these fields, or of all, to a table's columns."""
        names = self.converters if fields is None else fields
        return {field: Binding(self.converters[field], columns) for field in names}

    def record_builder(self, *, strict: bool = False) -> RecordBuilder:
        dtypes = {field: converter.dtype for field, converter in self.converters.items()}
        return RecordBuilder(self.schema, dtypes, self.column_fields, strict=strict)

    def _in_adapter(self, error: InputError) -> InputError:
        return InputError(f"{self._path}: {error.cause}", error.next_step)


def row_counts(table: Table, rows: int) -> RowCounts:
    """Return what became of the source rows of a table that has been read to its end, and has given so many rows."""
    return table.counts if isinstance(table, ReshapedTable) else RowCounts(read=rows, kept=rows, rows=rows, steps=[])
