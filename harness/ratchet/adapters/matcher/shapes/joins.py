"""Finds the other tables of a file that a column of ours refers to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape, moved, plain_shape
from ratchet.adapters.schema.headers import same_name
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.steps import TableOptions
from ratchet.adapters.steps.tables import INHERITED_OPTIONS
from ratchet.adapters.values.words import words
from ratchet.readers import ReadOptions, detect_tables
from ratchet.workspace.errors import RatchetError

MAX_TABLES = 8
MIN_MATCHED_SHARE = 0.5
MIN_UNNAMED_KEYS = 3
"""Under headers that have nothing in common, fewer shared values may be chance."""
JOIN = 0.95
JOINED = "The rows are joined to the other tables of the file that they refer to."
LEAVES_ROWS_OUT = 0.8
"""How plausible it is to read from another table, if a row of the chosen one then reaches no record."""


class Link(NamedTuple):
    strength: float
    ours: str
    theirs: str


class OtherTable(NamedTuple):
    name: str
    shape: Shape


class Joins:
    def __init__(self, brief: Brief, read: ReadOptions) -> None:
        self._brief = brief
        self._read = read

    @cached_property
    def _tables(self) -> list[OtherTable]:
        """Every sheet or list of records that can be read, the chosen one among them."""
        if self._read.sheet is None and self._read.records is None:
            return []
        brief = replace(self._brief, data=SourceData(self._brief.data.files[:1]))
        overrides = {key: value for key, value in brief.overrides.read.items() if key in INHERITED_OPTIONS}
        tables: dict[str, OtherTable] = {}
        with suppress(RatchetError):
            for choice, read, is_alone in detect_tables(brief.data.paths[0], overrides):
                if is_alone or len(tables) == MAX_TABLES:
                    break
                if choice and not (choice.outer or choice.is_unusual) and isinstance(read, ReadOptions):
                    name = table_name(read)
                    with suppress(RatchetError):
                        tables[name] = OtherTable(name, plain_shape(brief, read))
        return list(tables.values())

    def moves(self, shape: Shape) -> Iterator[Move]:
        """Yield one move, which joins every table that the rows refer to, directly or through another."""
        left = [table for table in self._tables if not _is_same_place(table.shape.adapter.read, shape.adapter.read)]
        joins: list[Move] = []
        while found := [(link, table) for table in left if (link := find_link(shape.preview, *_side(table)))]:
            link, table = max(found, key=lambda pair: pair[0].strength)
            left = [other for other in left if other is not table]
            with suppress(RatchetError):  # Its key may repeat beyond the sample.
                shape = moved(self._brief, shape, _join(table, link))
                joins.append(shape.moves[-1])
        if joins:
            steps = [step for join in joins for step in join.steps]
            yield Move("join", steps, JOINED, JOIN, tables=shape.adapter.tables)

    def other_sides(self, plain: Shape) -> Iterator[Shape]:
        """Yield each longer table whose rows refer to ours, directly or through another, as an order's lines do."""
        name = table_name(self._read)
        for table in self._tables:
            move = next(self.moves(table.shape), None)
            step = next((step for step in move.steps if step["table"] == name), None) if move else None
            if not move or not step or table.shape.preview.rows.height <= plain.preview.rows.height:
                continue
            ((ours, theirs),) = step["on"].items()
            referred = moved(self._brief, table.shape, move).preview.distinct(ours)
            note = f"Read the table {table.name}, whose rows refer to those of {name}."
            is_complete = set(referred).issuperset(plain.preview.distinct(theirs))
            if not is_complete:
                note += f" A row of {name} to which none refers is in no record."
            read = Move("read", [], note, 1 if is_complete else LEAVES_ROWS_OUT)
            yield replace(plain_shape(self._brief, table.shape.adapter.read), note=note, moves=(read,))


def are_linked(brief: Brief, first: ReadOptions, second: ReadOptions) -> bool:
    """Tell whether the rows of either table refer to those of the other."""
    one, other = (plain_shape(brief, read).preview for read in (first, second))
    return bool(find_link(one, table_name(second), other) or find_link(other, table_name(first), one))


def _side(table: OtherTable) -> tuple[str, Preview]:
    return table.name, table.shape.preview


def table_name(read: ReadOptions) -> str:
    place = re.split("[./]", read.records)[-1] if read.records else read.sheet
    return "_".join(words(str(place or ""))) or "other"


def _is_same_place(first: ReadOptions, second: ReadOptions) -> bool:
    return (first.sheet, first.records) == (second.sheet, second.records)


def find_link(ours: Preview, name: str, theirs: Preview) -> Link | None:
    """Return the column of ours that best refers to a column in which the other table has no value twice."""
    links = []
    values = {key: set(ours.distinct(key)) for key in ours.examined}
    for their_key in theirs.examined:
        known = set(theirs.distinct(their_key))
        if len(known) < theirs.rows[their_key].count():
            continue
        for key, own in values.items():
            shared = len(own & known)
            if shared < (MIN_MATCHED_SHARE * len(own) if theirs.is_whole else 1):
                continue
            is_named = _names_key(key, name, their_key)
            # Numbers and quantities have much in common with any column that counts from 1.
            if is_named or (shared >= MIN_UNNAMED_KEYS and key not in ours.numeric):
                links.append(Link(is_named + shared / len(own), key, their_key))
    return max(links, key=lambda link: link.strength, default=None)


def _names_key(header: str, table: str, their_header: str) -> bool:
    """Tell whether a header is that of the other table's key, or names that table. Every table has its own `id`."""
    own = header.rpartition(".")[2]
    stems = {word.removesuffix("s") for word in words(table)}
    names_table = not stems.isdisjoint(word.removesuffix("s") for word in words(header))
    return names_table or (same_name(own, their_header) and own.lower() != "id")


def _join(table: OtherTable, link: Link) -> Move:
    options = table.shape.adapter.read.model_dump(exclude_defaults=True, exclude={*INHERITED_OPTIONS, "other_sheets"})
    step = {"do": "join", "table": table.name, "on": {link.ours: link.theirs}}
    return Move("join", [step], JOINED, JOIN, tables={table.name: TableOptions(**options)})
