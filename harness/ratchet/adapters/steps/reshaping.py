"""An adapter's steps and tables as a whole, with the workspace files that they load."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ratchet.adapters.rules.modules import with_imports
from ratchet.adapters.steps.base import BaseStep
from ratchet.adapters.steps.reshaped_table import ReshapedTable
from ratchet.adapters.steps.tables import OtherTables, TableOptions, beside_sheets
from ratchet.readers import ReadOptions, Table
from ratchet.readers.columns import Wanted, WantedAmongOthers
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, InMemory, sha256


class Reshaping:
    """It keeps its own copy of the files that it loads, so it can be pickled."""

    def __init__(self, steps: Sequence[BaseStep], tables: Mapping[str, TableOptions], files: Files) -> None:
        """Raise InputError if a step names a table or a file that is not there."""
        self.steps = list(steps)
        self._tables = dict(tables)
        named = {options.file: f"[tables.{name}]" for name, options in tables.items() if options.file}
        for number, step in enumerate(steps, 1):
            label = f"Step {number} ({step.do})"
            named |= dict.fromkeys(step.files, label)
            if unknown := [name for name in step.tables if name not in tables]:
                raise InputError(
                    f"{label} reads the table {unknown[0]!r}, which the adapter does not have.",
                    f"add [tables.{unknown[0]}], with its sheet, records or file",
                )
        for path, label in named.items():
            if files.read(path) is None:
                raise InputError(f"{label} needs {path}, which does not exist.", "add that file, or correct its name")
        self.loads = with_imports(files, named)
        """The workspace files that the steps name, and every module that those can import."""
        self._files = InMemory({path: files.read(path) or b"" for path in self.loads})
        self.key = fingerprint(
            [(step.model_dump(mode="json", exclude={"reason"}), step.may_drop) for step in steps],
            {name: options.model_dump(mode="json", exclude_unset=True) for name, options in tables.items()},
            {path: sha256(content) for path, content in self._files.content.items()},
        )
        """A digest of all that decides what the steps make of a table."""

    def wanted(self, field_inputs: Wanted) -> list[list[str]]:
        """Return the columns to ask the reader for: those that a step or a field reads, and no step makes."""
        wanted = [list(names) for names in field_inputs]
        for step in reversed(self.steps):
            if step.do == "python":
                continue  # It may pass any column on, and one that it makes is simply not found.
            passed_through = [names for names in wanted if not any(map(step.makes, names))]
            wanted = [*(names for names in step.inputs if names not in passed_through), *passed_through]
        return WantedAmongOthers(wanted) if any(step.reads_unnamed for step in self.steps) else wanted

    def read_options(self, read: ReadOptions) -> ReadOptions:
        """Return the options that open the main table, under which a joined sheet does not count as left out.

        Steps that can drop a row or carry its value down are given the odd rows, unless the options say otherwise.
        """
        if any(step.may_drop or step.do in ("fill-down", "python") for step in self.steps):
            read = read.keeping_odd_rows()
        return beside_sheets(read, [self._tables[name] for step in self.steps for name in step.tables])

    def apply(self, table: Table, path: Path | None, read: ReadOptions) -> ReshapedTable:
        """Return the table as the steps leave it. `path` is the file that it came from, or None for a DataFrame."""
        return ReshapedTable(table, self.steps, self._files, OtherTables(self._tables, self._files, path, read))
