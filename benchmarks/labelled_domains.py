"""Labelled domains, and the trials that are made of their sources.

A domain is a folder with `schema.json`, `sources/NAME.csv` and `gold/NAME.json`. Gold has `mapping`, from column to
field, and may have `also`: further pairs, each of which may stand in for its field's pair in `mapping`.
"""

import codecs
import csv
import json
import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.matcher import draft_adapter
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.files import Folder

SMALL_ROWS = 8


@dataclass(frozen=True)
class Labelled:
    """A file and its right pairs. Both `gold` and `also` go from column to field."""

    path: Path
    gold: dict[str, str]
    also: dict[str, str]

    @cached_property
    def rows(self) -> list[list[str]]:
        with self.path.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
            delimiter = max(",;\t|", key=file.readline().count)
            file.seek(0)
            return [row for row in csv.reader(file, delimiter=delimiter) if row]

    def is_right(self, field: str, column: str) -> bool:
        return field in (self.gold.get(column), self.also.get(column))

    def f1(self, mapping: dict[str, str]) -> float:
        """Score a mapping, which goes from field to column."""
        excused = {field for field, column in mapping.items() if self.also.get(column) == field}
        proposed = {(column, field) for field, column in mapping.items() if field not in excused}
        gold = {(column, field) for column, field in self.gold.items() if field not in excused}
        return 2 * len(proposed & gold) / (len(proposed) + len(gold)) if proposed or gold else 1.0

    def rewritten(self, folder: Path, headers: dict[str, str], rows: list[list[str]]) -> "Labelled":
        """Write a copy with these rows, and with the columns in `headers` under their new headers."""
        folder.mkdir(exist_ok=True)
        positions = [self.rows[0].index(old) for old in headers]
        with (folder / self.path.name).open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
            cells = ([row[position] if position < len(row) else "" for position in positions] for row in rows)
            csv.writer(file).writerows([headers.values(), *cells])
        gold, also = (
            {new: pairs[old] for old, new in headers.items() if old in pairs} for pairs in (self.gold, self.also)
        )
        return Labelled(folder / self.path.name, gold, also)


class Domain:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.name = folder.name
        self.scratch = scratch / folder.name
        self.scratch.mkdir(exist_ok=True)
        self.cache = Cache(self.scratch / "cache")
        self.files = Folder(folder)
        self.schema = load_schema(self.files, "schema.json")
        self.sources = []
        for path in sorted((folder / "sources").iterdir()):
            gold = json.loads((folder / "gold" / f"{path.stem}.json").read_text(encoding="utf-8"))
            self.sources.append(Labelled(path, gold["mapping"], gold.get("also", {})))

    def anonymous(self, source: Labelled) -> Labelled:
        """Shuffle the columns and number them."""
        shuffled = random.Random(source.path.name).sample(source.rows[0], len(source.rows[0]))
        headers = {old: f"Attribute_{number}" for number, old in enumerate(dict.fromkeys(shuffled), 1)}
        return source.rewritten(self.scratch / "anonymous", headers, source.rows[1:])

    def small(self, source: Labelled) -> Labelled:
        """Keep a few rows, and drop a third of the columns, so that some fields have none."""
        rng = random.Random(source.path.name)
        dropped = rng.sample(source.rows[0], len(source.rows[0]) // 3)
        rows = rng.sample(source.rows[1:], min(SMALL_ROWS, len(source.rows) - 1))
        return source.rewritten(
            self.scratch / "small", {old: old for old in source.rows[0] if old not in dropped}, rows
        )

    def foreign(self, source: Labelled) -> Labelled:
        """Put the headers of the small file in a language that no thesaurus has."""
        small = self.small(source)
        headers = {old: codecs.encode(old, "rot13") for old in small.rows[0]}
        return small.rewritten(self.scratch / "foreign", headers, small.rows[1:])

    def brief(self, source: Labelled, *, with_peers: bool) -> Brief:
        name = source.path.stem
        peers = [peer for peer in self.approved.values() if peer.name != name] if with_peers else []
        data = SourceData.at(source.path, self.cache)
        return Brief(name, self.schema, data, None, self.files, peers, [], Overrides(), self.cache)

    def pinned(self, source: Labelled, columns: dict[str, str]) -> Source | None:
        """Onboard a source with these columns, by field, less those that produce nothing. Return None if it stops."""
        pins: dict[str, list[str]] = {header: [] for header in source.rows[0] if header}
        for field, column in columns.items():
            pins[column].append(field)
        try:
            draft = draft_adapter(replace(self.brief(source, with_peers=False), overrides=Overrides(pins=pins)))
            onboarded = draft.source.with_adapter(draft.adapter)
            working = {field: rule for field, rule in draft.rules.items() if onboarded.tallies[field].produced}
        except RatchetError:
            return None
        return onboarded.with_adapter(draft.adapter.model_copy(update={"fields": working}))

    @cached_property
    def approved(self) -> dict[str, Source]:
        """The sources under their right adapters, by name."""
        pinned = [self.pinned(source, {field: key for key, field in source.gold.items()}) for source in self.sources]
        return {source.name: source for source in pinned if source}
