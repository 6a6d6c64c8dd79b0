"""An adapter's `[tables.NAME]`: another sheet or records path of the same file, or a code list."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from typing import Self

from pydantic import model_validator

from ratchet.readers import ReadOptions, Table, open_table
from ratchet.readers.columns import Wanted
from ratchet.readers.layout import Layout
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, refuse_lfs_pointer, write_all
from ratchet.workspace.scratch import scratch_folder

CODE_LIST = r"adapters/[^/\\\x00]+\.csv"
INHERITED_OPTIONS = {"format", "encoding", "guessed"}
INHERITED_CHECKS = ("encoding", "size")
"""These options and checks are about the file as a whole, and so hold for each table in it."""


class TableOptions(ReadOptions):
    """The keys of `[read]`, for a table that a step joins."""

    file: str | None = None
    """A code list in the workspace. Without one, the table is in the partner's file."""

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if self.file is None and self.sheet is None and self.records is None:
            raise ValueError("say where the table is, with sheet, records or file")
        if self.file is not None and not re.fullmatch(CODE_LIST, self.file):
            raise ValueError("file must be a code list such as adapters/codes.csv")
        if self.file is not None and (self.sheet is not None or self.records is not None):
            raise ValueError("a code list has no sheet or records")
        return self

    @property
    def layouts(self) -> list[Layout]:
        return [Layout(**self.model_dump(exclude={"also", "file"}, exclude_unset=True)), *self.also]


@dataclass(frozen=True)
class OtherTables:
    """Opens the `[tables]` that go with one of the partner's files."""

    options: Mapping[str, TableOptions]
    files: Files
    path: Path | None
    """The partner's file, or None for a DataFrame."""
    read: ReadOptions

    @contextmanager
    def open(self, name: str, wanted: Wanted) -> Iterator[Table]:
        options = self.options[name]
        if options.file is not None:
            content = self.files.read(options.file) or b""
            refuse_lfs_pointer(content, options.file)
            # The workspace may be a commit, and the reader takes only a file.
            with scratch_folder() as folder:
                write_all(folder, {options.file: content})
                yield open_table(folder / options.file, ReadOptions.of(*options.layouts).keeping_odd_rows(), wanted)
        elif self.path is None:
            raise InputError(
                f"[tables.{name}] is another part of the partner's file, and a DataFrame has no other part.",
                "pass the path of the file instead",
            )
        else:
            yield open_table(self.path, self._in_same_file(options).keeping_odd_rows(), wanted)

    def _in_same_file(self, options: TableOptions) -> ReadOptions:
        layouts = [_inherit(own, main) for own in options.layouts for main in self.read.layouts]
        distinct = [layout for index, layout in enumerate(layouts) if layout not in layouts[:index]]
        return beside_sheets(ReadOptions.of(*distinct), [self.read, *self.options.values()])


def _inherit(own: Layout, main: Layout) -> Layout:
    inherited = main.model_dump(include=INHERITED_OPTIONS - own.model_fields_set)
    unchecked = [*own.unchecked, *(check for check in main.unchecked if check in INHERITED_CHECKS)]
    return own.model_copy(update={**inherited, "unchecked": unchecked})


def beside_sheets(read: ReadOptions, others: Iterable[ReadOptions]) -> ReadOptions:
    """Return `read`, told that the sheets of `others` are not left out, however like its own their headers are."""
    sheets = [layout.sheet for options in others for layout in options.layouts if layout.sheet is not None]
    layouts = []
    for layout in read.layouts:
        passed_over = [*layout.other_sheets, *(escape(sheet) for sheet in sheets if sheet != layout.sheet)]
        layouts.append(layout.model_copy(update={"other_sheets": passed_over}))
    return ReadOptions.of(*layouts)
