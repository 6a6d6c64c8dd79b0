"""What a step is. Its options are a subclass of `BaseStep`, and its work on one table is a subclass of `Stage`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import AfterValidator, BeforeValidator, ConfigDict

from ratchet.readers import Column
from ratchet.readers.columns import fold
from ratchet.workspace.models import Frozen

if TYPE_CHECKING:
    from ratchet.adapters.steps.context import StepContext

Batches = Iterator[pl.DataFrame]


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _check_filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it may not be blank")
    return text


def _check_header(header: object) -> object:
    names = _as_list(header)
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name.strip() for name in names)):
        raise ValueError("give a header in quotes, or a list of the headers that the column has gone by")
    return header


# Text that is not blank.
Filled = Annotated[str, AfterValidator(_check_filled)]
# A column's header, or a list of the headers that it has gone by.
Header = Annotated[str | list[str], BeforeValidator(_check_header)]
# Several columns, for which a person may also write one.
Headers = Annotated[list[Header], BeforeValidator(_as_list)]


def names_of(header: str | list[str]) -> list[str]:
    """Return the headers that a column has gone by."""
    return [header] if isinstance(header, str) else header


def is_among(header: str, names: Iterable[str]) -> bool:
    """Tell whether a rule that reads `header` would find a column with one of these names."""
    return fold(header) in map(fold, names)


def is_part_of(header: str, parent: str) -> bool:
    """Tell whether a header has the form PARENT.CHILD."""
    return fold(header).startswith(fold(f"{parent}."))


def name_headers(headers: Sequence[str | list[str]]) -> str:
    """Return the first few columns as a phrase for `describe`."""
    phrase = ", ".join(names_of(header)[0] for header in headers[:4])
    return phrase if len(headers) <= 4 else f"{phrase} and {len(headers) - 4:,} more"


class Stage(ABC):
    """One step, bound to the columns of one table. It can be run any number of times."""

    columns: list[Column]
    """The columns after the step. One that passes through keeps its key."""
    reads: Sequence[str] = ()
    """The keys of the columns that the step looks at."""
    removes: Sequence[str] = ()
    """The keys of the columns that it takes away. A new column may have one of them."""
    brought: Sequence[str] = ()
    """The keys of the columns that came from another table."""
    skipped_in_table = 0
    """How many rows of that table the reader took for totals, notes and the like."""
    merges_rows = False
    """Whether a row may come from several. Each batch that `run` yields then has ROWS."""
    multiplies_rows = False
    """Whether a row may become several, so that the limits on growth apply."""
    is_costly = False
    """Whether to run it only once, for all of its columns, and keep the result for later reads."""

    def needs(self, keys: Sequence[str]) -> Sequence[str]:
        """Return the columns that it takes to give `keys`, beside `reads`. Those of its own making are ignored."""
        return keys

    @abstractmethod
    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        """Yield batches that have at least `keys` and ROW, and ROWS if `batches` have it."""


class BaseStep(Frozen):
    """One `[[steps]]` table."""

    model_config = ConfigDict(serialize_by_alias=True)

    do: str

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that the step names, as the headers that it has gone by."""
        return []

    @property
    def files(self) -> list[str]:
        """The workspace files that the step names."""
        return []

    @property
    def tables(self) -> list[str]:
        """The names of the `[tables]` that the step reads."""
        return []

    @property
    def quoted(self) -> list[str]:
        """The partner's values that the step holds."""
        return []

    @property
    def may_drop(self) -> bool:
        """Whether the step may leave out a source row. If any other step loses one, the read fails."""
        return False

    @property
    def reads_unnamed(self) -> bool:
        """Whether the step may read columns other than its `inputs`."""
        return False

    def makes(self, header: str) -> bool:
        """Tell whether a column with this header, after the step, would be of the step's own making."""
        return False

    @abstractmethod
    def describe(self) -> str:
        """Say in one short phrase what the step does."""

    @abstractmethod
    def bind(self, context: "StepContext") -> Stage:
        """Return the step's work on one table. Raise DriftError if the table does not fit it."""
