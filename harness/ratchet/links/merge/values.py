"""Chooses the values of each entity. A property is taken whole, so that no address is made of two."""

import operator
from collections import Counter
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from ratchet.adapters.records.columns import items_of, lists_of, where
from ratchet.adapters.records.json_text import json_texts
from ratchet.links.matching.table import Positions
from ratchet.links.merge.ranking import agreement, exact, ranked
from ratchet.links.records import Records, folded
from ratchet.links.rules import LinkRules, MergeRule


class Merged(NamedTuple):
    """One property of each entity."""

    values: pl.Series
    givers: pl.DataFrame
    """The `entity` and the `position` of each record that gave a value, in the order of both."""


class Merger:
    """`entity` numbers the entities from 0, with no gap. `members` has the positions of all their records."""

    def __init__(self, records: Records, rules: LinkRules, members: Positions, entity: Positions) -> None:
        self._records = records
        self._rules = rules
        self._members = pl.DataFrame({"position": members, "entity": entity}).sort("entity", "position")
        self._members = self._members.with_columns(agreement=agreement(records, self._members))
        self._first = self._members.filter(pl.col("entity").is_first_distinct())["position"]
        self._merged: dict[str, Merged] = {}
        self.withheld: Counter[str] = Counter()
        """For each field, the entities that lack it only because of its rule's `same`."""

    def merge(self, field: str) -> Merged:
        if field not in self._merged:
            rule = self._rules.merge_rule(field)
            offers = self._offers(field, rule)
            chosen = self._choose(field, offers)
            self._merged[field] = self._union(field, offers, chosen) if rule.rule == "union" else chosen
        return self._merged[field]

    def _offers(self, field: str, rule: MergeRule) -> pl.DataFrame:
        """Return the records that may give the field. Within an entity, the one that the rule prefers comes first."""
        records = self._records
        offers = self._members.filter(records.given[field].gather(self._members["position"]))
        if rule.same:
            own = folded(exact(records.frame[rule.same].gather(offers["position"])))
            agrees = own.eq_missing(folded(exact(self.merge(rule.same).values)).gather(offers["entity"]))
            self.withheld[field] = offers["entity"].n_unique() - offers["entity"].filter(agrees).n_unique()
            offers = offers.filter(agrees)
        if amounts := {name: other for name, other in self._rules.merge.items() if other.same == field}:
            # A currency that stands beside no amount must not cost the entity the amounts that it has.
            has_amount = reduce(operator.or_, map(records.given.get_column, amounts))
            with_amounts = self._members["entity"].filter(has_amount.gather(self._members["position"]))
            offers = offers.filter(
                has_amount.gather(offers["position"]) | ~offers["entity"].is_in(with_amounts.implode())
            )
            # An amount's own preference would have no effect if the currency went by another.
            choosing = [other for other in amounts.values() if other.rule in ("priority", "newest")]
            rule = choosing[0] if choosing and rule == MergeRule() else rule
        return ranked(records, offers, field, rule, self._rules.sources)

    def _choose(self, field: str, offers: pl.DataFrame) -> Merged:
        winners = offers.filter(pl.col("entity").is_first_distinct())
        givers = offers.join(winners, on=["entity", "text"], how="semi").select("entity", "position")
        column = self._records.frame[field]
        values = column.gather(self._first.clone().scatter(winners["entity"], winners["position"]))
        # Where no record may give a value, the first one supplies the schema's default, if it has nothing else.
        is_won = pl.repeat(False, len(values), eager=True).scatter(winners["entity"], True)
        is_usable = is_won | ~self._records.given[field].gather(self._first)
        return Merged(where(is_usable, values).alias(field), givers.sort("entity", "position"))

    def _union(self, field: str, offers: pl.DataFrame, chosen: Merged) -> Merged:
        """An entity whose union would have too many items for the schema keeps the one list that was chosen."""
        items, offer = items_of(self._records.frame[field].gather(offers["position"]))
        frame = offers[offer].select("entity").with_columns(item=items, folded=folded(exact(items)))
        distinct = frame.filter(pl.struct("entity", "folded").is_first_distinct())
        lists = lists_of(distinct["item"], distinct["entity"].cast(pl.UInt32), len(chosen.values))
        most = self._records.tree.children[field].spec.get("maxItems", np.inf)
        several = offers.group_by("entity").len().filter(pl.col("len") > 1)["entity"].sort()
        is_shared = pl.repeat(False, len(lists), eager=True).scatter(several, True)
        fits = is_shared & (lists.list.len() <= most).fill_null(False)
        everyone = offers.select("entity", "position").filter(fits.gather(offers["entity"]))
        givers = pl.concat([everyone, chosen.givers.filter(~fits.gather(chosen.givers["entity"]))])
        values = pl.select(pl.when(fits).then(lists).otherwise(chosen.values)).to_series()
        return Merged(values.alias(field), givers.sort("entity", "position"))


def rewritten_values(records: Records, entity: Positions, old: LinkRules, new: LinkRules) -> dict[str, pl.DataFrame]:
    """For each field, return the `before` and `after` of the entities to which two sets of rules give other values."""
    old = old.model_copy(update={"sources": [*old.sources, *new.sources]})
    is_reordered = [name for name in dict.fromkeys(old.sources) if name in new.sources] != new.sources
    if old.merge == new.merge and not is_reordered:
        return {}
    members = np.flatnonzero(np.bincount(entity)[entity] > 1)
    numbers = np.unique(entity[members], return_inverse=True)[1]
    mergers = [Merger(records, rules, members, numbers) for rules in (old, new)]
    rewritten = {}
    for field in records.frame.columns if len(members) else []:
        before, after = (json_texts(merger.merge(field).values, None).fill_null("null") for merger in mergers)
        if (before != after).any():
            rewritten[field] = pl.DataFrame({"before": before, "after": after}).filter(before != after)
    return rewritten
