"""The merge rules that the built-in proposer writes."""

import polars as pl

from ratchet.adapters.values.words import words
from ratchet.links.records import Records
from ratchet.links.rules import MergeRule

UNIT_WORDS = {"currency", "ccy", "unit", "uom"}


def ranked_sources(records: Records) -> list[str]:
    """Put first the source whose records are fullest. A name decides only between two that are equally full."""

    def fullness(name: str) -> float:
        span = records.spans[name]
        return float(records.given.slice(span.start, len(span)).to_numpy().mean())

    return sorted(records.spans, key=fullness, reverse=True)


def default_merge_rules(records: Records) -> dict[str, MergeRule]:
    """Every field is voted on. An amount must not be taken from one record and its currency from another."""
    columns = [column for column in records.frame if records.given[column.name].any()]
    units = [column.name for column in columns if _is_unit(column)]
    return {column.name: MergeRule(same=_unit_of(column, units)) for column in columns}


def _is_unit(column: pl.Series) -> bool:
    is_named = not UNIT_WORDS.isdisjoint(words(column.name))
    return is_named and column.dtype == pl.String and column.drop_nulls().str.to_lowercase().n_unique() > 1


def _unit_of(column: pl.Series, units: list[str]) -> str | None:
    """`weight_unit` is the unit of `weight` alone. A plain `currency` is that of every number that has no other."""
    if not column.dtype.is_numeric():
        return None
    own = [unit for unit in units if (set(words(unit)) - UNIT_WORDS) & set(words(column.name))]
    general = [unit for unit in units if set(words(unit)) <= {*UNIT_WORDS, "code", "iso", "of", "measure"}]
    return next(iter(own + general), None)
