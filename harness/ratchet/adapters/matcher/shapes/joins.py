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
            yield Move("join", steps, " ".join(join.note for join in joins), JOIN, tables=shape.adapter.tables)

    def other_sides(self, plain: Shape) -> Iterator[Shape]:
        """Yield each table that has several rows for one of ours, as an order has lines, and some for each."""
        name = table_name(self._read)
        for table in self._tables:
            read = table.shape.adapter.read
            link = None if _is_same_place(read, self._read) else find_link(table.shape.preview, name, plain.preview)
            if link is None or set(plain.preview.distinct(link.theirs)) - set(table.shape.preview.distinct(link.ours)):
                continue
            if table.shape.preview.rows[link.ours].is_duplicated().any():
                note = f"The rows are those of {table.name}, which refer to those of {name}."
                yield replace(plain_shape(self._brief, read), note=note, moves=(Move("read", [], note, 1),))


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
    note = f"The table {table.name} is joined on {link.ours}."
    return Move("join", [step], note, JOIN, tables={table.name: TableOptions(**options)})
