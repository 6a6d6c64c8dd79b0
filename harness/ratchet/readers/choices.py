"""How a format says that a file could be read as any of several tables, so that onboarding can choose one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ratchet.readers.layout import Layout

MAX_CHOICES = 60
MAX_TOP_ROWS = 30


@dataclass(frozen=True)
class Choice:
    """One of the tables that a file could be read as."""

    title: str
    """What messages call it, such as "sheet 'Orders'"."""
    options: Mapping[str, str]
    """The `--read` options that select it. The first is the one that tells it from the others."""
    top_rows: Sequence[Sequence[str]]
    """Rows among which its header is. They show how well it would fit if it cannot be read."""
    size: int
    """About how many records it has."""
    is_unusual: bool = False
    """Whether files are seldom meant in this way, so that it must fit better than the others to be chosen."""
    headers: frozenset[str] = frozenset()
    """The folded headers of a section. One with nearly the same as another may hold more of its records."""
    outer: "Choice | None" = None
    """The table in whose records its own are nested."""
    outer_prefixes: tuple[str, ...] = ()
    """How the columns begin that repeat the values of those outer records."""


class Undecided(Layout):
    """The layout of a file at onboarding, while any of its tables may still be the one to read."""


class TablesOffered(Exception):
    """Ends the opening of a file under an undecided layout."""

    def __init__(self, choices: Sequence[Choice]) -> None:
        super().__init__()
        self.choices = choices


def offer_tables(layout: Layout, list_choices: Callable[[], Sequence[Choice]]) -> None:
    """Hand a file's tables to onboarding. A format calls this once it has parsed the file, so that is done only once.

    It returns if the layout is decided or no choices are listed, and the format then reads the file in its usual way.
    """
    if isinstance(layout, Undecided) and 0 < len(choices := list_choices()) <= MAX_CHOICES:
        raise TablesOffered(choices)


def decided(layout: Layout) -> Layout:
    return Layout.model_construct(**dict(layout)) if isinstance(layout, Undecided) else layout


def agreeing_with(layout: Layout, choices: Sequence[Choice]) -> list[Choice]:
    """Return the choices in a document that the user's `records` and `orient` leave."""
    if layout.orient is not None and layout.records is not None:
        return []
    if layout.orient is not None:
        return [choice for choice in choices if choice.options.get("orient", "records") == layout.orient]
    return [choice for choice in choices if layout.records in (None, choice.options["records"])]
