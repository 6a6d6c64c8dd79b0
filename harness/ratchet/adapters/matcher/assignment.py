"""Gives each field its likeliest column, all at once, or none."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from munkres import Munkres

from ratchet.adapters.agreement.compare import Comparer
from ratchet.adapters.agreement.profiles import likeness, spread
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.matcher.evidence import Candidate, Precedent, Sign, Target, header_signs, value_signs
from ratchet.adapters.matcher.headers import Vocabulary, meaningful, same
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.rules.fitting import Fit, fit

MAX_PEERS = 6
TRIAL_CELLS, CONVERTED_CELLS, LEAST_YIELD = 200, 1000, 0.1
NEAR = -3.0
"""A pair that scores less is not worth naming as a runner-up."""
MAX_PAIRS, SHORTEST_LIST = 2000, 4
SETTLED = {"prior", "crowd", "worded", "foreign", "known", "key", "flag", "serial"}
"""Signs that no normalizer can change."""
HOPE = 2.0
"""What a narrow field's normalizer may add to a pair, by bringing the values into the field's form."""
DATE_HOPE = 3.0
"""Dates have no size until they are read. With less hope, a column of bare years would win before they were tried."""


@dataclass(frozen=True)
class Pair:
    field: str
    column: str
    signs: list[Sign]
    tried: bool = False
    """Whether a normalizer has run. Until then the score is a hope."""
    hope: float = 0.0

    @cached_property
    def score(self) -> float:
        total = self.hope + sum(sign.worth for sign in self.signs)
        # A column with the field's very name gives way to a better one, but not to none: its failures show the fault.
        return max(total, 0.1) if any(sign.kind == "named" and sign.strength == 1 for sign in self.signs) else total

    @property
    def reasons(self) -> str:
        telling = sorted((sign for sign in self.signs if sign.reason and sign.worth > 0.3), key=lambda s: -s.worth)
        return "; ".join(sign.reason for sign in telling[:3]) or "nothing speaks against it"


class Matcher:
    """Fitting a normalizer costs far more than any other evidence, so it is tried only on pairs that could win."""

    def __init__(
        self,
        side: Side,
        peers: Sequence[Side],
        settings: Mapping[str, Mapping[str, str]],
        successors: Mapping[str, str] = {},
    ) -> None:
        self.side, self.source, self.settings = side, side.source, settings
        self.peers = side.nearest(peers, MAX_PEERS)
        self._all_peers, self._successors = peers, successors
        self._vocabulary = Vocabulary(self.source.schema)
        self._targets: dict[str, Target] = {}
        self._pairs: dict[str, dict[str, Pair]] = {}

    @cached_property
    def columns(self) -> dict[str, Candidate]:
        names = self.source.schema.fields
        worded = meaningful([column.header for column in self.source.columns])
        return {
            column.key: Candidate(
                column.key,
                column.header if column.header in worded or any(same(column.header, name) for name in names) else "",
                self.side.columns[column.key],
            )
            for column in self.source.columns
        }

    @cached_property
    def _comparers(self) -> dict[Side, Comparer]:
        return {peer: self.side.comparer(peer) for peer in self.peers}

    def target(self, field: str) -> Target:
        if field not in self._targets:
            filling = [peer for peer in self.peers if self.side.shares(peer, field) and field in peer.fields]
            precedents = [Precedent(peer.name, peer.fields[field], self._comparers[peer]) for peer in filling]
            adapters = [peer.source.adapter for peer in self._all_peers if self.side.shares(peer, field)]
            adapters += [self.source.adapter] if field in self.source.missing else []
            headers = {name for adapter in adapters for names in adapter.fields[field].inputs for name in names}
            spec = self.source.schema.fields[field]
            self._targets[field] = Target(spec, precedents, sorted(headers), self._successors.get(field))
        return self._targets[field]

    def assign(self, fields: Sequence[str], columns: Sequence[str]) -> dict[str, Pair]:
        """By field. A field is left out where no free column is more likely right than wrong."""
        filled = [key for key in columns if self.columns[key].cells.text.count()]
        most = max(SHORTEST_LIST, MAX_PAIRS // max(1, len(fields)))
        for field in fields:
            namesakes = [key for key in filled if same(self.columns[key].header, field)] if len(filled) > most else []
            if len(namesakes) == 1:
                self._pairs[field] = {key: pair for key in namesakes if (pair := self._by_name(field, key))}
                continue
            shortlist = namesakes or self._shortlist(field, filled, most)
            self._pairs[field] = {key: self._hoped(field, key) for key in shortlist}
            self._settle(field)
        while True:
            chosen = _solve([pair for field in fields for pair in self._pairs[field].values() if pair.score > 0])
            if all(pair.tried for pair in chosen):
                return {pair.field: pair for pair in chosen}
            taken = {pair.column for pair in chosen}
            for pair in (pair for pair in chosen if not pair.tried):
                self._try(pair)
                self._settle(pair.field, taken - {pair.column})

    def runner_up(self, field: str, chosen: str | None) -> Pair | None:
        """The best of the field's other pairs. It decides nothing, so it gets one more trial at most."""
        others = [pair for pair in self._pairs[field].values() if pair.column != chosen and pair.score > NEAR]
        hopeful = max(others, key=_score, default=None)
        if hopeful and not hopeful.tried:
            self._try(hopeful)
        tried = (pair for pair in self._pairs[field].values() if pair.tried and pair.score > NEAR)
        return max((pair for pair in tried if pair.column != chosen), key=_score, default=None)

    def _settle(self, field: str, taken: Collection[str] = ()) -> None:
        """Tries the field's pairs, from the most hopeful down, until the best is one that has been tried."""
        while free := [pair for pair in self._pairs[field].values() if pair.column not in taken and pair.score > 0]:
            if (top := max(free, key=_score)).tried:
                return
            self._try(top)

    def _try(self, pair: Pair) -> None:
        if signs := self._trial(pair.field, pair.column):
            self._pairs[pair.field][pair.column] = Pair(pair.field, pair.column, signs, tried=True)
        else:
            del self._pairs[pair.field][pair.column]

    def _trial(self, field: str, key: str) -> list[Sign]:
        """The signs once the field's normalizer has run on the column; none if it produces next to nothing."""
        column, spec, files = self.columns[key], self.target(field).field, self.source.files
        cells = spread(column.cells.text.drop_nulls(), TRIAL_CELLS)
        if not (trial := self._fit(field, key, cells)):
            return []
        if not trial.produced:
            # Only the partner can say how to read it. If the column wins all the same, they will be asked.
            return self._signs(field, key, column.cells, 0.5)
        works, converter = trial.produced / (trial.produced + trial.failed), Converter(trial.rule, spec, files)
        if works < LEAST_YIELD and not same(column.header, field):
            return []
        if converter.convert(cells)["value"].equals(cells, check_dtypes=True):
            return self._signs(field, key, column.cells, works)
        # Text compares by overlap, which takes every value. The other normalizers are slower, and need only some.
        cells = column.cells.series if spec.kind == "text" else self._thinned(column.cells)
        return self._signs(field, key, Values(converter.convert(cells)["value"]), works)

    def _by_name(self, field: str, key: str) -> Pair | None:
        """A pair with no rival. Weighing its values would take most of the time on a wide file, and decide nothing."""
        column = self.columns[key]
        if not self._fit(field, key, spread(column.cells.text.drop_nulls(), TRIAL_CELLS)):
            return None
        return Pair(field, key, header_signs(column, self.target(field), self._vocabulary), tried=True)

    def _fit(self, field: str, key: str, cells: pl.Series) -> Fit | None:
        """None unless it produces a value, or has a question to put."""
        source, header = self.source, self.columns[key].header or key
        spec, settings = source.schema.fields[field], self.settings.get(field, {})
        trial = fit(header, cells, spec, source.files, settings, typed=source.typed)
        return trial if trial and (trial.produced or trial.problem) else None

    def _thinned(self, cells: Values) -> pl.Series:
        """Blank but for the linked records and an even spread of the others."""
        linked = [row for comparer in self._comparers.values() for row in comparer.links.here]
        kept = [*linked, *spread(cells.text.is_not_null().arg_true(), CONVERTED_CELLS)]
        return cells.series.set(~pl.int_range(len(cells.series), eager=True).is_in(kept), None)

    def _hoped(self, field: str, key: str) -> Pair:
        target, cells = self.target(field), self.columns[key].cells
        signs = self._signs(field, key, cells, 1.0)
        changes = target.narrow or (target.field.kind in {"integer", "number"} and cells.numbers is None)
        if changes:
            signs = [sign for sign in signs if sign.worth > 0 or sign.kind in SETTLED]
        if target.field.kind == "date" and cells.numbers is None:
            return Pair(field, key, signs, hope=DATE_HOPE)
        return Pair(field, key, signs, hope=HOPE if target.narrow else 0.5)

    def _signs(self, field: str, key: str, values: Values, works: float) -> list[Sign]:
        column, target = self.columns[key], self.target(field)
        # The more columns there are to spare, the likelier it is that one suits by chance.
        crowd = math.log(max(1, len(self.columns) / len(self.source.schema.fields)))
        signs = [Sign("prior", 1), Sign("crowd", crowd), *header_signs(column, target, self._vocabulary)]
        return signs + value_signs(column, values, works, target)

    def _shortlist(self, field: str, filled: list[str], most: int) -> list[str]:
        if len(filled) <= most:
            return filled
        target = self.target(field)
        reference = target.precedents[0].values if target.precedents else target.examples

        def promise(key: str) -> float:
            column = self.columns[key]
            form = likeness(column.cells.profile, reference.profile) if reference else 0.0
            return form + 2 * self._vocabulary.named(column.header, target.field)

        return sorted(filled, key=promise, reverse=True)[:most]


def _score(pair: Pair) -> float:
    return pair.score


def _solve(pairs: Sequence[Pair]) -> list[Pair]:
    """The one-to-one choice with the highest total. A cell of 0 stands for leaving the field out."""
    by_cell = {(pair.field, pair.column): pair for pair in pairs}
    fields = list(dict.fromkeys(pair.field for pair in pairs))
    columns = list(dict.fromkeys(pair.column for pair in pairs))
    costs = [[-by_cell[f, c].score if (f, c) in by_cell else 0.0 for c in columns] for f in fields]
    cells = [(fields[row], columns[column]) for row, column in Munkres().compute(costs)]
    return [by_cell[cell] for cell in cells if cell in by_cell]
