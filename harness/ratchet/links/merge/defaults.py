"""The merge rules that the built-in proposer writes."""

import numpy as np
import polars as pl

from ratchet.adapters.values.words import MONEY_WORDS, words
from ratchet.links.dataset import Linking
from ratchet.links.records import Records
from ratchet.links.rules import MergeRule

UNIT_WORDS = {"currency", "ccy", "unit", "uom"}
AMOUNT_WORDS = {*MONEY_WORDS, "total", "value", "quantity", "cents"}


def ranked_sources(linking: Linking) -> list[str]:
    """Put first the source that the others outvote least. Among equals, as two sources are, the fullest is first."""
    records = linking.records
    outvoted = _outvoted_shares(linking)

    def fullness(name: str) -> float:
        shares = records.parts[name].given.to_numpy().mean(axis=0)
        return float(shares[shares > 0].mean())

    return sorted(records.spans, key=lambda name: (outvoted.get(name, 0), -fullness(name), -len(records.spans[name])))


def _outvoted_shares(linking: Linking) -> dict[str, float]:
    """Return for each source how often its value differs from one on which two other sources agree."""
    members = linking.records.names.select("source", entity=linking.entity)
    is_large = np.bincount(linking.entity)[linking.entity] > 2
    verdicts = []
    for values in linking.records.folded_fields.values():
        cells = members.with_columns(value=values).filter(is_large).drop_nulls().unique()
        majorities = cells.group_by("entity", "value").agg(backers="source").filter(pl.col("backers").list.len() > 1)
        met = cells.select("entity", "source").unique().join(majorities, on="entity")
        agrees = pl.col("backers").list.contains(pl.col("source"))
        verdicts.append(met.filter(pl.col("backers").list.len() - agrees > 1).select("source", outvoted=~agrees))
    shares = pl.concat(verdicts).group_by("source").agg(pl.col("outvoted").mean()) if verdicts else pl.DataFrame()
    return dict(shares.rows())


def default_merge_rules(records: Records) -> dict[str, MergeRule]:
    """Every field is voted on. An amount must not be taken from one record and its currency from another."""
    columns = [column for column in records.frame if records.given[column.name].any()]
    units = [column.name for column in columns if _is_unit(column)]
    return {column.name: MergeRule(same=_unit_of(records, column, units)) for column in columns}


def _is_unit(column: pl.Series) -> bool:
    is_named = not UNIT_WORDS.isdisjoint(words(column.name))
    return is_named and column.dtype == pl.String and column.drop_nulls().str.to_lowercase().n_unique() > 1


def _unit_of(records: Records, column: pl.Series, units: list[str]) -> str | None:
    """`weight_unit` is the unit of `weight` alone. A plain `currency` is that of each number that may be money."""
    if not column.dtype.is_numeric():
        return None
    name = set(words(column.name))
    own = [unit for unit in units if (set(words(unit)) - UNIT_WORDS) & name]
    general = [unit for unit in units if set(words(unit)) <= {*UNIT_WORDS, "code", "iso", "of", "measure"}]
    if name.isdisjoint(AMOUNT_WORDS):
        # A name can say little. A fraction that never stands without the unit is taken to be in it.
        given = records.given
        is_whole = column.dtype.is_integer()
        general = [unit for unit in general if not is_whole and given[unit].filter(given[column.name]).all()]
    return next(iter(own + general), None)
