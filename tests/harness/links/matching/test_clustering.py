"""Scored pairs become entities, under the rules and what a person has settled."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np
import polars as pl

from ratchet.links.matching.clustering import cluster
from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.table import Table

Pair = tuple[int, int]


def entities(
    sources: str,
    scores: dict[Pair, float],
    duplicates: str = "",
    same: Sequence[Pair] = (),
    different: Sequence[Pair] = (),
) -> list[int]:
    """Cluster at a cut of one half. `sources` has a letter for each record."""
    spans = {name: range(sources.index(name), sources.rindex(name) + 1) for name in sorted(set(sources))}
    compared = [(a, b) for a, b in combinations_with_replacement(spans, 2) if a != b or len(spans) == 1]
    compare = [Comparison(sources=pair, cut=0.5, weights={}) for pair in compared]
    rows = [(compared.index((sources[a], sources[b])), a, b, score) for (a, b), score in scores.items()]
    scored = pl.DataFrame(rows, schema=["comparison", "left", "right", "score"], orient="row")
    table, rules = (
        Table(spans, pl.DataFrame({"name": list(sources)})),
        MatchRules(duplicates=list(duplicates), compare=compare),
    )
    settled = (np.array(pairs, np.int64).reshape(-1, 2) for pairs in (same, different))
    return cluster(table, scored, rules, *settled).tolist()


def test_only_a_score_above_the_cut_links() -> None:
    assert entities("aabb", {(0, 2): 0.51, (1, 3): 0.5}) == [0, 1, 0, 3]


def test_a_record_takes_its_best_partner_unless_the_other_source_has_duplicates() -> None:
    scores = {(0, 1): 0.8, (0, 2): 0.9}
    assert entities("abb", scores) == [0, 1, 0]
    assert entities("abb", scores, duplicates="b") == [0, 0, 0]


def test_a_third_source_does_not_join_two_records_of_one() -> None:
    assert entities("aabc", {(0, 2): 0.9, (2, 3): 0.8, (1, 3): 0.7}) == [0, 1, 0, 0]


def test_settled_pairs_are_joined_first_whatever_the_rules_say() -> None:
    assert entities("aaabb", {(2, 3): 0.99, (2, 4): 0.6}, same=[(0, 1), (1, 3)]) == [0, 0, 2, 0, 2]


def test_different_records_are_not_joined_through_a_third() -> None:
    scores = {(0, 1): 0.9, (1, 2): 0.8}
    assert entities("abc", scores) == [0, 0, 0]
    assert entities("abc", scores, different=[(0, 2)]) == [0, 0, 2]


def test_one_link_does_not_join_two_groups_but_many_do() -> None:
    groups = {(a, b): 0.9 if a // 3 == b // 3 else 0.1 for a, b in combinations(range(6), 2)}
    assert entities("aaaaaa", groups | {(2, 3): 0.8}, duplicates="a") == [0, 0, 0, 3, 3, 3]
    bridges = dict.fromkeys([(0, 3), (1, 4), (2, 5), (2, 3), (0, 4)], 0.8)
    assert entities("aaaaaa", groups | bridges, duplicates="a") == [0] * 6
