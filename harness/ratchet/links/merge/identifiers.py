"""Gives each entity its `_entity`, which it keeps for as long as most of its records stay together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ratchet.links.keys import as_hex, mixed, written_keys
from ratchet.links.matching.table import Positions
from ratchet.links.pair_files import ENTITY_COLUMNS, locate, read_table
from ratchet.links.records import ABSENT, Records
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import replacing, sha256

NONE_KNOWN = pl.DataFrame(schema={"key": pl.UInt64, "name": pl.String})
STORED = "entities.parquet"
PREFIX = "e-"
"""With this, no spreadsheet takes an identifier for a number."""


@dataclass(frozen=True)
class Identifiers:
    names: pl.Series
    """The `_entity` of each record."""
    new: int
    retired: int
    """The earlier identifiers whose records are now all in entities that have others."""
    known: pl.DataFrame
    """The `name` that each `key` last had. A record that is away for a delivery gets its entity back."""


class Registry:
    """Remembers each record's last `_entity`, in a `folder` under `.git`. An exported tree has none."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def read(self, listed: Path | None, records: Records) -> pl.DataFrame:
        """Return the known names, with those of an earlier `--entities` file unless a preview wrote that."""
        known = self._stored()
        if listed is None or not listed.is_file() or not listed.stat().st_size:
            return known
        if self._folder and (self._folder / f"preview-{sha256(listed.read_bytes())}").exists():
            return known
        return _with_listed(known, listed, records)

    def write(self, known: pl.DataFrame) -> None:
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._folder / STORED) as scratch:
                known.write_parquet(scratch)

    def mark(self, listed: Path, *, is_preview: bool) -> None:
        """Note whether the names in a file that has just been written are those of rules that nobody has approved."""
        if self._folder:
            mark = self._folder / f"preview-{sha256(listed.read_bytes())}"
            if is_preview:
                mark.touch()
            else:
                mark.unlink(missing_ok=True)

    def _stored(self) -> pl.DataFrame:
        if self._folder is None or not (path := self._folder / STORED).exists():
            return NONE_KNOWN
        try:
            return pl.read_parquet(path, glob=False)
        except pl.exceptions.PolarsError:
            raise InputError(f"{path}, which has the earlier entities, is damaged.", "delete it") from None


def _with_listed(known: pl.DataFrame, path: Path, records: Records) -> pl.DataFrame:
    """Add what an earlier `--entities` file says. A record's number may name another now, so it needs its key."""
    try:
        table = read_table(path, ENTITY_COLUMNS).filter(pl.col("entity") != "")
    except InputError as error:
        cause = f"{path} exists, and merge takes the earlier entities from it. {error.cause}"
        raise InputError(cause, "delete it, or name another file") from None
    positions = locate(records, table)
    has_key = (table["key"] != "").to_numpy() if "key" in table else False
    is_usable = (positions != ABSENT) & (records.names["has_id"].to_numpy()[positions] | has_key)
    listed = pl.DataFrame({"key": records.keys[positions], "name": table["entity"]}).filter(is_usable)
    return pl.concat([known, listed]).unique("key", keep="last", maintain_order=True)


def listing(records: Records, names: pl.Series) -> pl.DataFrame:
    """Return the table of `--entities`. It has keys only if some record has no id."""
    listed = records.names.select("source", "id", entity=names)
    if not records.names["has_id"].all():
        listed = listed.with_columns(key=written_keys(records.keys))
    return listed.sort("source", "id")


def assign(records: Records, entity: Positions, known: pl.DataFrame) -> Identifiers:
    members = pl.DataFrame({"key": records.keys, "entity": entity})
    claims = members.join(known, on="key").group_by("entity", "name").agg(votes=pl.len(), first=pl.col("key").min())
    kept = _match(claims.sort("votes", "first", descending=[True, False]).select("entity", "name"))
    unnamed = members.join(kept, on="entity", how="anti").group_by("entity").agg(pl.col("key").min())
    new = pl.DataFrame({"entity": unnamed["entity"], "name": _unused(unnamed["key"].to_numpy(), known["name"])})
    named = members.join(pl.concat([kept, new]), on="entity", maintain_order="left")
    updated = pl.concat([known.join(members, on="key", how="anti"), named.select("key", "name")])
    return Identifiers(named["name"], new.height, claims["name"].n_unique() - kept.height, updated.sort("key"))


def _match(claims: pl.DataFrame) -> pl.DataFrame:
    """Give each earlier name to the entity with the strongest claim that has no other. The strongest come first."""
    matched = [claims.clear()]
    while claims.height:
        best = claims.filter(pl.col("entity").is_first_distinct() & pl.col("name").is_first_distinct())
        matched.append(best)
        for column in ("entity", "name"):
            claims = claims.join(best, on=column, how="anti", maintain_order="left")
    return pl.concat(matched)


def _unused(keys: np.ndarray, taken: pl.Series) -> pl.Series:
    """Name each entity after a key. If another has had that name, the key is stirred until it gives a new one."""
    names = PREFIX + as_hex(keys)
    while (is_taken := names.is_in(taken.implode()).to_numpy()).any():
        keys = np.where(is_taken, mixed(keys + np.uint64(1)), keys)
        names = PREFIX + as_hex(keys)
    return names
