"""Tunes the provisional cuts by a few answers of a person."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from ratchet.links.matching.clustering import contenders
from ratchet.links.matching.rules import MatchRules
from ratchet.links.matching.table import Table

Pair = tuple[int, int]


@dataclass(frozen=True)
class Tuning:
    questions: list[Pair]
    """The next pairs to put to a person. There are none when the tuning is done."""
    asked: list[Pair]
    """The pairs whose answers have been used."""
    rules: MatchRules


def tune(table: Table, scored: pl.DataFrame, rules: MatchRules, answers: Mapping[Pair, bool | None]) -> Tuning:
    """Replay the tuning from its start, as far as the answers reach."""
    open_ = [number for number, comparison in enumerate(rules.compare) if comparison.provisional]
    links = contenders(scored, rules).filter(pl.col("comparison").is_in(open_), pl.col("score") > 0.5)
    rows = np.unique(np.linspace(0, len(links) - 1, min(8, len(links))).astype(int))
    asked = [(left, right) for left, right in links[rows].select("left", "right").rows()]
    if questions := [pair for pair in asked if pair not in answers]:
        return Tuning(questions, [], rules)
    update = {"provisional": False} | ({} if any(answers[pair] for pair in asked) else {"cut": 1.0})
    compare = [one.model_copy(update=update) if one.provisional else one for one in rules.compare]
    return Tuning([], asked, rules.model_copy(update={"compare": compare}))
