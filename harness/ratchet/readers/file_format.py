"""What a module in `formats/` says about its format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ratchet.readers.columns import Wanted
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table

OptionPhrases = Mapping[str, Callable[[Any], str]]
"""From a `[read]` option to a function that puts its value into words."""


class FileStart(NamedTuple):
    """The beginning of a file, once it is decompressed."""

    data: bytes
    text: bytes
    """`data` without a byte-order mark, NULs or leading space, so that its punctuation is ASCII in any encoding."""
    extension: str
    """In lower case, with its dot. That of `a.csv.gz` is `.csv`."""


class FormatEntry(NamedTuple):
    """What is known of a format before its module is loaded."""

    module: str
    """The module that defines FORMAT. One in `formats/` is named with a leading dot."""
    recognizes: Callable[[FileStart], bool] | None = None
    """Tell whether a file is certainly in this format."""
    extensions: tuple[str, ...] = ()
    """These decide for a file that no format recognizes."""


@dataclass(frozen=True)
class FileFormat:
    name: str
    """The value of `format` in `[read]`."""
    title: str
    """What messages call it, as in "partner.xlsx is a workbook"."""
    open: Callable[[Path, Layout, Wanted], Table]
    """Open a file. Raise DriftError if it does not fit the layout, and InputError if it is damaged."""
    options: OptionPhrases = field(default_factory=dict)
    """The `[read]` options that apply. If there are any, onboarding opens the file and pins `Table.detected`."""
    detect: Callable[[Path, Layout], dict[str, object]] | None = None
    """Return the options that must be known before a file can be opened."""
    needs_encoding: bool = False
    """Whether it is text that does not state its encoding, which is then detected, pinned and checked."""
    loads_whole: bool = False
    """Whether opening a file reads all of it. The last such table is kept, to be opened again for nothing."""
    also_accepts: tuple[str, ...] = ()
    """The names of other formats in which a delivery may come without that being drift."""
