"""Decides what a model may see: no value of a column that is left out, and none of another source.

Another source's adapter, module, code list or test can quote that partner's values, and its code is called on them.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.catalog import load_if_readable
from ratchet.adapters.config import adapter_path
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import BaseStep, is_among
from ratchet.readers import Column, ReadOptions, find_columns
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text

SHARED = "it involves a file that is not this source's alone. Code in a module of your own gets a full answer"
LEFT_OUT = "it could show a column that is left out. Keep to the brief's [read], and use no such column or python step"
HARMLESS_READ_OPTIONS = {"guessed", "total", "notes", "odd_rows", "unchecked", "zeros"}
"""These move no text from one column to another."""


@dataclass(frozen=True)
class Withheld:
    """Why the results of an adapter may not be shown: all of them, or those of some fields."""

    table: str | None = None
    fields: dict[str, str] = field(default_factory=dict)

    def why(self, name: str | None) -> str | None:
        """Without a name, the question is about something that any field may have had a part in."""
        causes = [self.table, *(self.fields.values() if name is None else [self.fields.get(name)])]
        return LEFT_OUT if LEFT_OUT in causes else next(filter(None, causes), None)

    def hides_counts(self, name: str | None) -> bool:
        """A count of the rows that meet a condition would tell what a left-out column holds."""
        return self.why(name) == LEFT_OUT


class Disclosure:
    """`briefed` has each delivery as the brief reads it, and `own_tables` has the same before any step."""

    def __init__(self, brief: Brief, left_out: list[str], briefed: list[Source], own_tables: list[Source]) -> None:
        self._brief = brief
        self._briefed = briefed
        self._own_tables = own_tables
        self._disclosed = disclosed_files(brief)
        self._names = list(left_out)
        for source in (*briefed, *own_tables):
            self._names += _names(find_columns(source.columns, left_out))
        self.hides_own_table = any(map(self._may_be_made, left_out))
        """Whether a step makes a column that is left out. Its values are then somewhere in the file's own table."""

    def is_left_out(self, name: str) -> bool:
        return is_among(name, self._names)

    def is_undisclosed(self, path: str) -> bool:
        return path not in self._disclosed and self._brief.files.read(path) is not None

    def withheld(self, adapter: Adapter, files: Files) -> Withheld:
        """Return what may not be shown of this adapter, which loads its modules and code lists from `files`."""
        fields = {}
        for name, rule in adapter.fields.items():
            if self._names_left_out([*rule.inputs, *rule.tested]):
                fields[name] = LEFT_OUT
            elif any(map(self.is_undisclosed, rule.loads(files))):
                fields[name] = SHARED
        # What a step loads can put a value into any field, and the key decides what every record holds.
        table = Withheld(fields={name: fields[name] for name in adapter.key if name in fields}).why(None)
        if self._names and self._may_move_left_out(adapter, files):
            table = LEFT_OUT
        elif any(map(self.is_undisclosed, adapter.model_copy(update={"fields": {}}).loads(files))):
            table = table or SHARED
        return Withheld(table, fields)

    def touches_others(self, changed: Collection[str], files: Files) -> bool:
        """Tell whether a change alters code or a code list that may be called on another source's values."""
        loaded_by_peers = _loaded_files((peer.adapter for peer in self._brief.peers), files)
        loadable = [path for path in changed if path.endswith((".py", ".csv"))]
        return bool(loaded_by_peers.intersection(changed)) or any(map(self.is_undisclosed, loadable))

    def may_quote_row(self, adapter: Adapter, files: Files) -> bool:
        """Tell whether the reader itself stops under this adapter, and may then quote a left-out cell with its row."""
        return bool(self._names) and self._reads_otherwise(adapter.read, files)

    def other_read_keys(self, read: ReadOptions) -> list[str]:
        """Return the options that could move a column which is left out, and that no table of the brief has."""
        given = read.model_dump(exclude_defaults=True, exclude=HARMLESS_READ_OPTIONS) if self._names else {}
        briefed = [source.adapter.read.model_dump() for source in self._briefed]
        return [key for key, value in given.items() if all(options[key] != value for options in briefed)]

    def _may_be_made(self, name: str) -> bool:
        if not any(find_columns(table.columns, [name]) for table in self._own_tables):
            adapters = [own_adapter(self._brief, self._brief.files), *(source.adapter for source in self._briefed)]
            return any(step.makes(name) for adapter in adapters if adapter for step in adapter.steps)
        through_python = [one for one in self._briefed if any(step.do == "python" for step in one.adapter.steps)]
        return any(find_columns(source.columns, [name]) for source in through_python)

    def _names_left_out(self, inputs: Iterable[list[str]]) -> bool:
        return any(self.is_left_out(name) for names in inputs for name in names)

    def _may_move_left_out(self, adapter: Adapter, files: Files) -> bool:
        if self.hides_own_table and all(adapter.steps != source.adapter.steps for source in self._briefed):
            return True
        if any(self._step_may_move(step, adapter) for step in adapter.steps):
            return True
        return self._reads_otherwise(adapter.read.keeping_odd_rows(), files)

    def _step_may_move(self, step: BaseStep, adapter: Adapter) -> bool:
        # Another table of the partner's file may be the same one over again.
        if step.do == "python" or any(name in adapter.tables and not adapter.tables[name].file for name in step.tables):
            return True
        if not step.reads_unnamed:
            return self._names_left_out(step.inputs)
        # This is an unpivot that takes all but the columns that it names, or those that match a pattern.
        spared = [name for names in step.inputs for name in names]
        return any(
            self.is_left_out(column.key) and not any(is_among(name, spared) for name in _names([column]))
            for source in self._own_tables
            for column in source.columns
        )

    def _reads_otherwise(self, read: ReadOptions, files: Files) -> bool:
        """Other options could give a left-out column another name, or make it part of its neighbour."""
        brief = self._brief
        given = read.model_dump(exclude_defaults=True, exclude=HARMLESS_READ_OPTIONS)
        if not any(given.items() <= source.adapter.read.model_dump().items() for source in self._briefed):
            return True
        plain = Adapter(read=read)
        for known in self._own_tables:
            table = load_if_readable(partial(Source, brief.name, known.data, plain, brief.schema, files, brief.cache))
            if table is None or table.columns != known.columns:
                return True
        return False


def own_adapter(brief: Brief, files: Files) -> Adapter | None:
    """Return the source's adapter, or None if `files` has no valid one."""
    path = adapter_path(brief.name)
    try:
        text = read_text(files, path)
        return None if text is None else parse_adapter(text, path, brief.schema)
    except InputError:
        return None


def disclosed_files(brief: Brief) -> list[str]:
    """Return the source's adapter, and the files that no other source loads."""
    own = _loaded_files([own_adapter(brief, brief.files) or Adapter()], brief.files)
    shared = _loaded_files((peer.adapter for peer in brief.peers), brief.files)
    paths = [adapter_path(brief.name), *sorted(own - shared)]
    return [path for path in paths if brief.files.read(path) is not None]


def _loaded_files(adapters: Iterable[Adapter], files: Files) -> set[str]:
    return {path for adapter in adapters for path in adapter.loads(files)}


def _names(columns: Sequence[Column]) -> list[str]:
    return [name for column in columns for name in (column.key, column.header) if name]
