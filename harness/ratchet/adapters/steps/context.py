"""What a step is given when it is bound to a table. Its errors name the step, and never quote a cell."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import polars as pl

from ratchet.adapters.steps.base import Batches, names_of
from ratchet.adapters.steps.tables import OtherTables
from ratchet.readers import Column, find_columns, merge_duplicates
from ratchet.readers.columns import CellTypes, name_columns
from ratchet.readers.limits import MAX_COLUMNS
from ratchet.workspace.errors import AmbiguityError, DriftError
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class StepContext:
    label: str
    """The step's number and kind, such as "Step 2 (pivot)"."""
    name: str
    """What errors call the table."""
    columns: list[Column]
    """The columns before the step."""
    read: Callable[[Sequence[str]], Batches]
    """Makes a pass over the table before the step, for a step whose columns depend on the data."""
    files: Files
    """The workspace files that the adapter's steps load."""
    tables: OtherTables
    other_table: str | None = None
    """The name of one of `tables`, if `columns` are its own."""

    def error(self, problem: str, next_step: str) -> DriftError:
        place = "" if self.other_table is None else f"in the table {self.other_table!r}, "
        return DriftError(f"{self.label} cannot reshape {self.name}: {place}{problem}.", next_step)

    def missing(self, header: str) -> DriftError:
        return self.error(f"column {header!r} is missing", "correct the step, or ask the partner for that column")

    def find(self, header: str | list[str]) -> list[Column]:
        """Return the column with this header, and its copies. Raise DriftError if there is none."""
        names = names_of(header)
        if found := find_columns(self.columns, names):
            return found
        raise self.missing(names[0])

    def cells(self, batch: pl.DataFrame, copies: Sequence[Column]) -> pl.Series:
        """Return the cells of a column that `find` gave."""
        with self.naming_duplicates():
            return merge_duplicates(batch, copies)

    def trimmed(self, batch: pl.DataFrame, copies: Sequence[Column]) -> pl.Series:
        """Return the cells as they are compared: trimmed, and `""` where they are blank."""
        return self.cells(batch, copies).str.strip_chars().fill_null("")

    @contextmanager
    def naming_duplicates(self) -> Iterator[None]:
        """Turn the error for copies of a column that differ into one of this step."""
        try:
            yield
        except AmbiguityError as error:
            problem = error.cause[0].lower() + error.cause[1:].rstrip(".")
            raise self.error(problem, "name just one of those two in the step") from None

    def new_columns(self, kept: Sequence[Column], headers: Sequence[str], types: Sequence[CellTypes]) -> list[Column]:
        """Return the columns that the step adds to `kept`. Raise DriftError if one of them is there already."""
        self.check_width(len(kept) + len(headers))
        taken = {name for column in kept for name in (column.key, column.header)}
        columns = name_columns(headers, types)
        for column in columns:
            if column.header in taken:
                raise self.error(
                    f"it would add a column {column.header!r}, and the table already has one",
                    "choose another name in the step",
                )
        taken.update(headers)
        return [column if _is_own_key(column) else _with_free_key(column, taken) for column in columns]

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.error(
                f"it would give more than {MAX_COLUMNS:,} columns, which is the limit",
                "check that the step names the right column",
            )


def _is_own_key(column: Column) -> bool:
    # Ratchet's own columns begin with a NUL.
    return column.key == column.header and not column.key.startswith("\0")


def _with_free_key(column: Column, taken: set[str]) -> Column:
    key = column.key
    while key in taken:
        key += "#"
    taken.add(key)
    return replace(column, key=key)


def keys_of(*groups: Sequence[Column]) -> list[str]:
    return [column.key for group in groups for column in group]
