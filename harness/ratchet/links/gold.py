"""`gold/links.csv`: labelled pairs, or the entity of each of some records. No proposer sees it."""

import tempfile
from dataclasses import dataclass
from math import comb
from pathlib import Path

import numpy as np
import polars as pl

from ratchet.links.counting import common, count_links
from ratchet.links.evidence import GoldScore
from ratchet.links.matching.table import Positions
from ratchet.links.pair_files import ENTITY_COLUMNS, PAIR_COLUMNS, labelled_pairs, locate, read_table
from ratchet.links.records import ABSENT, Records
from ratchet.links.rules import GOLD
from ratchet.readers import ROW
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class LabelledPairs:
    pairs: Positions
    is_match: np.ndarray
    skipped: int

    def score(self, entity: Positions) -> GoldScore:
        is_linked = entity[self.pairs[:, 0]] == entity[self.pairs[:, 1]]
        right, matches = int((is_linked & self.is_match).sum()), int(self.is_match.sum())
        linked, others = int(is_linked.sum()), len(self.pairs) - matches
        return GoldScore(linked=linked, right=right, matches=matches, non_matches=others, skipped=self.skipped)


@dataclass(frozen=True)
class LabelledEntities:
    positions: Positions
    truth: Positions
    skipped: int

    def score(self, entity: Positions) -> GoldScore:
        found = entity[self.positions]
        right, matches = count_links(common(found, self.truth)), count_links(self.truth)
        linked, others = count_links(found), comb(len(found), 2) - matches
        return GoldScore(linked=linked, right=right, matches=matches, non_matches=others, skipped=self.skipped)


Gold = LabelledPairs | LabelledEntities


def load_gold(files: Files, records: Records) -> Gold | None:
    """A row that names a record which is not there is counted as skipped, since deliveries move on."""
    content = files.read(GOLD)
    if content is None:
        return None
    with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
        path = Path(folder, Path(GOLD).name)
        path.write_bytes(content)
        try:
            table = read_table(path, PAIR_COLUMNS, ENTITY_COLUMNS)
            return _pairs(table, records) if "match" in table else _entities(table, records)
        except InputError as error:
            raise InputError(f"{GOLD} cannot be used. {error.cause}", error.next_step) from None


def _pairs(table: pl.DataFrame, records: Records) -> LabelledPairs:
    labelled = labelled_pairs(table, records, "it")
    usable = [(*sorted(row[:2]), row[2]) for row in labelled if ABSENT not in row[:2] and row[2] is not None]
    rows = np.array(sorted(set(usable)), np.int64).reshape(-1, 3)
    return LabelledPairs(rows[:, :2], rows[:, 2] == 1, table.height - len(usable))


def _entities(table: pl.DataFrame, records: Records) -> LabelledEntities:
    located = table.with_columns(position=locate(records, table))
    usable = located.filter(pl.col("position") != ABSENT, pl.col("entity") != "")
    distinct = usable.unique(["position", "entity"], maintain_order=True)
    if (repeats := distinct.filter(~pl.col("position").is_first_distinct())).height:
        raise InputError(f"Row {repeats[ROW][0]:,} gives a record a second entity.", "keep one of them")
    truth = distinct["entity"].rank("dense").cast(pl.Int64).to_numpy()
    return LabelledEntities(distinct["position"].to_numpy(), truth, table.height - usable.height)
