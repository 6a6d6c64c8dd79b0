"""Proposes how to compare sources, and scores their records by those rules."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from scipy.special import expit

from ratchet.links.matching.candidates import Candidates
from ratchet.links.matching.fields import Field
from ratchet.links.matching.learning import TrainingSet, learn
from ratchet.links.matching.rivals import Ranking
from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.table import Positions, Table
from ratchet.links.matching.tokens import Floats
from ratchet.workspace.errors import InputError
from ratchet.workspace.progress import report

SAMPLE_SIZE = 8_000
"""Weights are learned from about this many records, and their candidates."""
EVEN_LIKENESS = 0.45
RECORD_START = 8.0
"""Before learning, the likeness of whole records has this weight, and a pair of `EVEN_LIKENESS` has even odds."""
STARTS = {"letters": 3.0, "close": 3.0, "clash": 7.0}
"""The other starting weights. The fields share them out by how well each tells records apart."""
ONE_SIDED = {"equal": 1, "codes": 1, "clash": -1}
"""These signs count for a match or against it when they are present, and say nothing when they are not."""
BENEFIT_OF_DOUBT = 1.0
"""A pair is taken to be beyond chance if a record has no more than e to this many partners that are as alike."""
MIN_SHARE_COMPARED = 0.5
"""An empty value is neutral, so without a floor two records that give only their city would score as a match."""
NEVER = -40.0
"""Log-odds that give a score of 0."""
SCORED = pl.Schema({"comparison": pl.Int64, "left": pl.Int64, "right": pl.Int64, "score": pl.Float64})
PAIRS_AT_ONCE = 500_000
"""It bounds the memory."""

Terms = dict[tuple[str, str], float]
"""A feature, as the multiple that it has of each sign of each field."""


class Comparer:
    """Keeps the tokens and the candidates of a table between calls."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._fields: dict[str, Field] = {}
        self._found: dict[tuple[tuple[str, ...], tuple[str, ...]], Candidates] = {}

    def fit(self, sources: Sequence[tuple[str, str]], known: Collection[str] = ()) -> MatchRules:
        """Propose a comparison for each of these pairs of sources. Those in `known` are known to have duplicates."""
        fitted = [self._fit(pair, known, (number, len(sources))) for number, pair in enumerate(sources)]
        duplicates = sorted({source for _, repeated in fitted for source in repeated})
        return MatchRules(duplicates=duplicates, compare=[comparison for comparison, _ in fitted])

    def score(self, compare: Sequence[Comparison]) -> pl.DataFrame:
        """Return the `score` of the likely pairs of each `comparison`, by their positions `left` and `right`."""
        parts = [pl.DataFrame(schema=SCORED)]
        for number, rule in enumerate(compare):
            step = number, len(compare)
            found = self._candidates(rule.sources, rule.weights, step)
            odds = rule.base + rule.record * found.likeness
            for start in range(0, len(odds), PAIRS_AT_ONCE):
                chunk = slice(start, start + PAIRS_AT_ONCE)
                odds[chunk] += self._weigh(rule, found.records[found.pairs[chunk]])
                _report(step, start / len(odds))
            nothing_alike = rule.base + sum(signs.get("filled", 0) for _, signs in sorted(rule.weights.items()))
            distinct = found.pairs[:, 0] != found.pairs[:, 1]
            rivals = Ranking(found.pairs, np.where(distinct, odds, -np.inf), nothing_alike).rival_odds
            # The left record's other partners come from the right source.
            rivals *= [rule.rivals.get(source, 0) for source in sorted(rule.sources, reverse=True)]
            odds -= rivals.sum(axis=1) * distinct
            odds[self._says_too_little(rule, found)] = NEVER
            pairs, odds = found.with_copies(odds.round(4))
            columns = [np.full(len(pairs), number), pairs[:, 0], pairs[:, 1], expit(odds).round(12)]
            parts.append(pl.DataFrame(columns, schema=SCORED, orient="col"))
        return pl.concat(parts)

    def _weigh(self, rule: Comparison, pairs: Positions) -> Floats:
        odds = np.zeros(len(pairs))
        for name, weights in sorted(rule.weights.items()):
            for sign, values in self._field(name).measure(pairs, sorted(weights)).items():
                odds += weights[sign] * values
        return odds

    def _says_too_little(self, rule: Comparison, found: Candidates) -> Positions:
        """Return the pairs that have few fields to go by, and agree in those no more than chance explains."""
        fields = [self._field(name) for name in sorted(rule.weights)]
        pairs = found.records[found.pairs]
        compared = sum((field.index[pairs].all(axis=1) for field in fields), np.zeros(len(pairs), np.int32))
        thin = np.flatnonzero(compared < MIN_SHARE_COMPARED * len(fields))
        return thin[_evidence(fields, pairs[thin], len(found.records)) < 0]

    def _fit(
        self, sources: tuple[str, str], duplicates: Collection[str], step: tuple[int, int]
    ) -> tuple[Comparison, list[str]]:
        """Return the comparison, and those of its sources that seem to hold an entity twice."""
        spans = self._spans(sources)
        powers = {name: self._field(name).power(spans) for name in sorted(self.table.values.columns)}
        powers = {name: power for name, power in powers.items() if power}
        found = self._candidates(sources, powers, step)
        complete, chosen = found.sample(SAMPLE_SIZE)
        pairs = found.pairs[chosen]
        columns, start = [np.ones(len(pairs)), found.likeness[chosen] - EVEN_LIKENESS], [0, RECORD_START]
        features: list[Terms] = []
        for name, power in powers.items():
            field = self._field(name)
            signs = field.measure(found.records[pairs], ("filled", *field.signs))
            for sign in field.signs:
                # Likeness and unlikeness are weighed apart, so that an empty value falls between the two.
                forms = [{sign: ONE_SIDED[sign]}] if sign in ONE_SIDED else [{sign: 1}, {sign: 1, "filled": -1}]
                for form in forms:
                    features.append({(name, key): times for key, times in form.items()})
                    columns.append(np.sum([times * signs[key] for key, times in form.items()], axis=0))
                    start.append(STARTS.get(sign, 0) * power / sum(powers.values()))
        matrix = np.column_stack(columns)
        evidence = _evidence([self._field(name) for name in powers], found.records[pairs], len(found.records))
        sample = TrainingSet(
            pairs, matrix, np.array(start), evidence, complete, found.copied, found.boundary, found.within
        )
        learned = learn(sample, [name in duplicates for name in sorted(sources)])
        base, record, *others = learned.weights.tolist()
        comparison = Comparison(
            sources=sources,
            cut=round(learned.cut, 3),
            provisional=True,
            base=round(base - EVEN_LIKENESS * record, 2),
            record=round(record, 2),
            rivals={name: share for name, share in zip(sorted(sources), learned.rivals, strict=True) if share},
            weights=_by_field(features, others),
        )
        return comparison, [name for name, twice in zip(sorted(sources), learned.duplicates, strict=True) if twice]

    def _spans(self, sources: tuple[str, str]) -> list[range]:
        if unknown := sorted(set(sources) - self.table.spans.keys()):
            raise InputError(f"A comparison names {unknown[0]!r}, which is not a source.", "correct links.toml")
        return [self.table.spans[source] for source in sorted(set(sources))]

    def _field(self, name: str) -> Field:
        if name not in self.table.values.columns:
            raise InputError(f"A comparison weighs {name!r}, which is not a field.", "correct links.toml")
        if name not in self._fields:
            self._fields[name] = Field(self.table.values[name])
        return self._fields[name]

    def _candidates(self, sources: tuple[str, str], names: Collection[str], step: tuple[int, int]) -> Candidates:
        key = tuple(sorted(sources)), tuple(sorted(names))
        if key not in self._found:
            _report(step, 0)
            fields = [self._field(name) for name in sorted(names)]
            self._found[key] = Candidates(fields, self._spans(sources))
            self._found[key].search(lambda share: _report(step, share))
        return self._found[key]


def _evidence(fields: Sequence[Field], pairs: Positions, records: int) -> Floats:
    """Return the log-odds that each pair is more alike than chance explains among so many records."""
    return sum((field.evidence(pairs) for field in fields), np.full(len(pairs), BENEFIT_OF_DOUBT - np.log(records + 1)))


def _report(step: tuple[int, int], share: float) -> None:
    done, steps = step
    report("Comparing records", (done + share) / steps)


def _by_field(features: Sequence[Terms], weights: Sequence[float]) -> dict[str, dict[str, float]]:
    totals: dict[str, dict[str, float]] = {}
    for terms, weight in zip(features, weights, strict=True):
        for (name, sign), times in terms.items():
            signs = totals.setdefault(name, {"filled": 0})
            signs[sign] = signs.get(sign, 0) + times * weight
    rounded = {
        name: {sign: round(weight, 2) for sign, weight in signs.items() if round(weight, 2)}
        for name, signs in totals.items()
    }
    # A field with no weight still counts in the likeness of whole records, so it must stay listed.
    return {name: signs or {"equal": 0.01} for name, signs in rounded.items()}
