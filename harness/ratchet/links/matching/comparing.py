"""Proposes how to compare sources, and scores their records by those rules."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import expit

from ratchet.links.matching.candidates import Candidates
from ratchet.links.matching.fields import Field
from ratchet.links.matching.learning import learn
from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.table import Table
from ratchet.workspace.progress import report


class Comparer:
    """Keeps the tokens and the candidates of a table between calls."""

    def __init__(self, table: Table) -> None:
        self.table = table
        width = 2 ** min(23, max(16, table.values.height.bit_length() + 5))
        self._fields = {column.name: Field(column, width) for column in table.values}
        self._found: dict[tuple[tuple[str, str], tuple[str, ...]], Candidates] = {}

    def _candidates(self, sources: tuple[str, str], names: Sequence[str]) -> Candidates:
        key = sources, tuple(sorted(names))
        if key not in self._found:
            spans = [self.table.spans[source] for source in sorted(set(sources))]
            fields = [self._fields[name] for name in key[1]]
            self._found[key] = Candidates(fields, spans, lambda share: report("Comparing records", share))
        return self._found[key]

    def fit(self, sources: Sequence[tuple[str, str]]) -> MatchRules:
        compare = []
        for pair in sources:
            spans = [self.table.spans[source] for source in pair]
            names = [n for n, f in self._fields.items() if all(f.index[s.start : s.stop].any() for s in spans)]
            found = self._candidates(pair, names)
            keys, columns = [], [np.ones(len(found.pairs)), found.likeness]
            for name in names:
                field = self._fields[name]
                for sign, values in field.measure(found.records[found.pairs], ("filled", *field.signs)).items():
                    keys.append((name, sign))
                    columns.append(-values if sign in ("filled", "clash") else values)
            learned = learn(found.pairs, np.column_stack(columns), len(found.records)).round(2).tolist()
            weights: dict[str, dict[str, float]] = {name: {} for name in names}
            for (name, sign), weight in zip(keys, learned[2:], strict=True):
                if weight:
                    weights[name][sign] = -weight if sign in ("filled", "clash") else weight
            compare.append(
                Comparison(sources=pair, cut=0.5, provisional=True, base=learned[0], record=learned[1], weights=weights)
            )
        return MatchRules(duplicates=[a for a, b in sources if a == b], compare=compare)

    def score(self, compare: Sequence[Comparison]) -> pl.DataFrame:
        parts = [
            pl.DataFrame(schema={"comparison": pl.Int64, "left": pl.Int64, "right": pl.Int64, "score": pl.Float64})
        ]
        for number, rule in enumerate(compare):
            found = self._candidates(rule.sources, list(rule.weights))
            pairs = found.records[found.pairs]
            odds = rule.base + rule.record * found.likeness
            for name, weights in sorted(rule.weights.items()):
                for sign, values in self._fields[name].measure(pairs, sorted(weights)).items():
                    odds += weights[sign] * values
            columns = {"left": pairs[:, 0], "right": pairs[:, 1], "score": expit(odds).round(6)}
            parts.append(pl.DataFrame({"comparison": np.full(len(pairs), number), **columns}))
        return pl.concat(parts)
