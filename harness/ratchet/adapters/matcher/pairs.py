"""Scores one pair of a column and a field: first by a cheap estimate, then by running the field's normalizer."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import LinkedComparer
from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.agreement.profiles import evenly_spaced
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.agreement.similarity import form_similarity
from ratchet.adapters.matcher.candidates import CandidateColumn, PeerField, TargetField
from ratchet.adapters.matcher.header_signals import HeaderScorer
from ratchet.adapters.matcher.signals import value_signals
from ratchet.adapters.matcher.weights import Signal
from ratchet.adapters.rules.converter import PRODUCED, Converter
from ratchet.adapters.rules.fitting import Fit, fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema.headers import meaningful_headers, same_name
from ratchet.adapters.values.cells import USUAL_NULLS

MIN_SURE = 0.95
MIN_SURE_BY_NAME = 0.7
MIN_SURE_BY_LOOKS = 0.99
"""If the file has no column for a field, one that merely looks right has no rival, and seems likelier than it is."""
DIRECT_SIGNALS = ("field_name", "field_description", "name_meaning", "approved_header", "linked_agreement")
MIN_DIRECT_STRENGTH = 0.4
MAX_PEERS = 6
FIRST_CELLS = 5
MAX_TRIAL_CELLS = 200
MAX_CONVERTED_CELLS = 1000
MIN_VALID_SHARE = 0.1
MAX_VARYING_SHARE = 0.5
NORMALIZED_SIGNALS = ("yield", "rewritten", "bounds", "example_", "peer_", "linked_")
"""The signals that start like this may improve once the normalizer has run."""
LIKENESS_SIGNALS = (
    "bounds",
    "example_",
    "peer_",
    "gazetteer",
    "few_values",
    "one_value",
    "other_look",
    "serial_number",
    "small_numbers",
    "calendar_part",
    "padded",
)
MAX_EXCUSED = 0.7
MIN_HEADER_STRENGTH = 0.6
"""A column that cannot be read competes for a field only if its header names the field this well."""
LENIENT_ALLOWANCE = 0.5
STRICT_ALLOWANCE = 2.0
DATE_ALLOWANCE = 3.0
"""Dates have no size until they are read. With less, a column of bare years would win before they were tried."""


@dataclass(frozen=True)
class ScoredPair:
    field: str
    column: str
    signals: list[Signal]
    is_estimate: bool = False
    """Whether the field's normalizer has yet to run on the column."""
    allowance: float = 0.0
    """What an estimate adds for the signals that the normalizer may improve."""
    is_readable: bool = True
    """Whether the field's normalizer reads the column without a person's help."""
    probability: float = 0.0
    """How likely the pair is to be right, given its rivals. It is known once `ColumnAssigner` has judged the pair."""

    @cached_property
    def score(self) -> float:
        total = self.allowance + sum(signal.score for signal in self.signals)
        # A column with the field's own name can lose to a better one, but is otherwise mapped, so its failures show.
        return max(total, 0.1) if self.has_field_name else total

    @property
    def has_field_name(self) -> bool:
        return any(signal.kind == "own_name" and signal.strength for signal in self.signals)

    @property
    def is_guess(self) -> bool:
        """Whether a person should confirm the pair. The less direct the evidence, the likelier it has to be."""
        if self.has_field_name:
            return self.probability < MIN_SURE_BY_NAME
        direct = sum(max(0.0, signal.strength) for signal in self.signals if signal.kind in DIRECT_SIGNALS)
        return self.probability < (MIN_SURE if direct > MIN_DIRECT_STRENGTH else MIN_SURE_BY_LOOKS)

    @property
    def in_favour(self) -> list[Signal]:
        """The signals that give a reason for the pair, with the strongest first."""
        signals = [signal for signal in self.signals if signal.reason and signal.score > 0.3]
        return sorted(signals, key=lambda signal: -signal.score)

    @property
    def reasons(self) -> str:
        """The three strongest reasons for the pair."""
        return "; ".join(signal.reason for signal in self.in_favour[:3]) or "there is no evidence against it"


class PairScorer:
    """Scores the columns of one source for the fields of its schema.

    `settings` has the `--set` options by field. `replacements` has, for each field whose column is gone, the column
    that is now in its position.
    """

    def __init__(
        self,
        sampled: SampledSource,
        peers: Sequence[SampledSource],
        settings: Mapping[str, Mapping[str, str]] = {},
        replacements: Mapping[str, str] = {},
    ) -> None:
        self._sampled = sampled
        self._source = sampled.source
        self.fields = sampled.source.schema.fields
        self._all_peers = peers
        self._settings = settings
        self._replacements = replacements
        self._targets: dict[str, TargetField] = {}
        self._thinned = cache(self._thin)
        self._converted: dict[str, list[tuple[pl.Series, ColumnValues]]] = defaultdict(list)

    @cached_property
    def peers(self) -> list[SampledSource]:
        """The peers whose values are compared. Approved headers come from all peers."""
        return self._sampled.closest_peers(self._all_peers, MAX_PEERS)

    @cached_property
    def columns(self) -> dict[str, CandidateColumn]:
        meaningful = meaningful_headers([column.header for column in self._source.columns])
        columns = {}
        for column in self._source.columns:
            header = column.header
            if header not in meaningful and not any(same_name(header, name) for name in self._source.schema.fields):
                header = ""
            columns[column.key] = CandidateColumn(column.key, header, self._sampled.columns[column.key])
        return columns

    @cached_property
    def headers(self) -> HeaderScorer:
        return HeaderScorer(self._source.schema, self.columns)

    @cached_property
    def _comparers(self) -> dict[SampledSource, LinkedComparer]:
        return {peer: self._sampled.link_with(peer) for peer in self.peers}

    def target(self, field: str) -> TargetField:
        if field not in self._targets:
            peer_fields = [
                PeerField(peer.name, peer.fields[field], self._comparers[peer])
                for peer in self.peers
                if self._sampled.shares_field(peer, field) and field in peer.fields
            ]
            self._targets[field] = TargetField(
                self._source.schema.fields[field],
                peer_fields,
                self._approved_headers(field),
                self._replacements.get(field),
            )
        return self._targets[field]

    def rough_score(self, field: str, key: str) -> float:
        """Score a pair by its name and form alone, to shortlist the columns of a very wide file."""
        column = self.columns[key]
        target = self.target(field)
        reference = target.peers[0].values if target.peers else target.examples
        form = form_similarity(column.cells.profile, reference.profile) if reference else 0.0
        return form + 2 * self.headers.spelling.name_similarity(column.header, target.spec)

    def estimate(self, field: str, key: str) -> ScoredPair:
        """Score a pair from its raw cells, optimistically, so that a pair that could win is not passed over."""
        target = self.target(field)
        cells = self.columns[key].cells
        signals = self._signals(field, key, cells, valid_share=1.0)
        needs_converting = cells.numbers is None or self.headers.states_other_unit(self.columns[key].header, field)
        if target.is_strict or (is_amount(target.spec) and needs_converting):
            signals = [
                signal for signal in signals if signal.score > 0 or not signal.kind.startswith(NORMALIZED_SIGNALS)
            ]
        if target.spec.kind == "date" and cells.numbers is None:
            allowance = DATE_ALLOWANCE
        else:
            allowance = STRICT_ALLOWANCE if target.is_strict else LENIENT_ALLOWANCE
        return ScoredPair(field, key, signals, is_estimate=True, allowance=allowance)

    def measure(self, field: str, key: str) -> ScoredPair | None:
        """Score a pair by running the field's normalizer on the column. Return None if it reads next to nothing."""
        column = self.columns[key]
        cells = self._trial_cells(key)
        fitted = self._fit(field, key, cells)
        if fitted is None or self._varies_within_records(field, key):
            return None
        if not fitted.produced:
            # Only the user can say how to read it. If the column wins all the same, they will be asked.
            return ScoredPair(field, key, self._signals(field, key, column.cells, valid_share=0.5))
        valid_share = fitted.produced / (fitted.produced + fitted.failed)
        if valid_share < MIN_VALID_SHARE and not same_name(column.header, field):
            return None
        spec = self._source.schema.fields[field]
        converter = Converter(fitted.rule, spec, self._source.files)
        values = column.cells
        if not converter.convert(cells)["value"].equals(cells, check_dtypes=True):
            # Text is compared by overlap, which takes every value. The other normalizers are slower, and some will do.
            needed = column.cells.series if spec.kind == "text" else self._thinned(key)
            values = self._shared(key, converter.convert(needed)["value"])
        return ScoredPair(field, key, self._signals(field, key, values, valid_share))

    def measure_unreadable(self, field: str, key: str) -> ScoredPair | None:
        """Score a pair for which `measure` gives nothing. Return None unless the header names the field."""
        target = self.target(field)
        is_named = self.headers.strength(self.columns[key].header, target) >= MIN_HEADER_STRENGTH
        if not is_named or Rule.normalizer_for(target.spec) is None or self._varies_within_records(field, key):
            return None
        signals = [*self._signals_without_values(field, key), Signal("unreadable", 1)]
        return ScoredPair(field, key, signals, is_readable=False)

    def measure_header(self, field: str, key: str) -> ScoredPair | None:
        """Score a pair by its header alone, and by whether the field's normalizer reads anything in the column."""
        if not (self._reads_first_cells(field, key) or self._fit(field, key, self._trial_cells(key))):
            return self.measure_unreadable(field, key)
        return ScoredPair(field, key, self.headers.signals(self.columns[key], self.target(field)))

    def _approved_headers(self, field: str) -> list[str]:
        adapters = [peer.source.adapter for peer in self._all_peers if self._sampled.shares_field(peer, field)]
        if field in self._source.missing:
            adapters.append(self._source.adapter)
        headers = set()
        for adapter in adapters:
            for names in adapter.fields[field].inputs:
                headers.update(names)
        return sorted(headers)

    def _signals(self, field: str, key: str, values: ColumnValues, valid_share: float) -> list[Signal]:
        column = self.columns[key]
        target = self.target(field)
        signals = self._signals_without_values(field, key)
        # Partners cover other places and sizes, and have their own codes. A header that names the field says more.
        excused = MAX_EXCUSED * self.headers.strength(column.header, target)
        for signal in value_signals(column, values, valid_share, target):
            is_unlike = signal.score < 0 and signal.kind.startswith(LIKENESS_SIGNALS)
            signals.append(signal.scaled(1 - excused) if is_unlike else signal)
        return signals

    def _signals_without_values(self, field: str, key: str) -> list[Signal]:
        target = self.target(field)
        spare = math.log(max(1, len(self.columns) / len(self.fields)))
        signals = [
            Signal("prior", 1),
            Signal("spare_columns", spare / 2 if target.is_strict else spare),
            Signal("required", target.spec.required),
            *self.headers.signals(self.columns[key], target),
        ]
        if self.peers:
            signals.append(Signal("often_filled", (len(target.peers) - len(self.peers) / 2) / (len(self.peers) + 1)))
        return signals

    def _varies_within_records(self, field: str, key: str) -> bool:
        """Tell whether a field that has one value for each record would often get several from this column."""
        source = self._source
        record_key = source.adapter.key
        if not record_key or field in record_key or source.schema.fields[field].list_path:
            return False
        values = {f"key {index}": source.converted(name)["value"] for index, name in enumerate(record_key)}
        rows = pl.DataFrame({**values, "cell": source.sample.get_column(key).str.strip_chars().replace("", None)})
        records = rows.drop_nulls().group_by(list(values)).agg(rows=pl.len(), distinct=pl.col("cell").n_unique())
        return int((records["distinct"] > 1).sum()) > MAX_VARYING_SHARE * int((records["rows"] > 1).sum())

    def _reads_first_cells(self, field: str, key: str) -> bool:
        """Tell whether one of the first cells gives a value. Most amounts and text do so before any fitting."""
        spec, cells = self.fields[field], self.columns[key].cells.series.head(FIRST_CELLS)
        if not (is_amount(spec) or spec.kind == "text") or field in self._settings:
            return self._fit(field, key, cells) is not None
        converter = Converter(Rule(column=key, normalizer=Rule.normalizer_for(spec)), spec, self._source.files)
        texts = [cell for cell in cells.to_list() if cell and cell.strip().lower() not in USUAL_NULLS]
        return any(outcome.state == PRODUCED for outcome in converter.outcomes(texts))

    def _trial_cells(self, key: str) -> pl.Series:
        return evenly_spaced(self.columns[key].cells.text.drop_nulls(), MAX_TRIAL_CELLS)

    def _fit(self, field: str, key: str, cells: pl.Series) -> Fit | None:
        """Fit a rule to the cells. Return None unless it produces a value or has a question for the user."""
        source = self._source
        header = self.columns[key].header or key
        settings = self._settings.get(field, {})
        fitted = fit(header, cells, source.schema.fields[field], source.files, settings, typed=source.typed)
        return fitted if fitted and (fitted.produced or fitted.problem) else None

    def _shared(self, key: str, converted: pl.Series) -> ColumnValues:
        """Return the converted cells as values. The fields that read a column alike share them, and their profile."""
        for earlier, values in self._converted[key]:
            if earlier.equals(converted, check_dtypes=True):
                return values
        values = ColumnValues(converted)
        self._converted[key].append((converted, values))
        return values

    def _thin(self, key: str) -> pl.Series:
        """Blank all cells but those of the linked records and an even spread of the others."""
        cells = self.columns[key].cells
        if cells.text.count() <= MAX_CONVERTED_CELLS:
            return cells.series
        is_left_out = pl.repeat(value=True, n=len(cells.series), eager=True)
        is_left_out.scatter(evenly_spaced(cells.text.is_not_null().arg_true(), MAX_CONVERTED_CELLS), values=False)
        if linked := {row for comparer in self._comparers.values() for row in comparer.links.ours}:
            is_left_out.scatter(sorted(linked), values=False)
        return cells.series.set(is_left_out, None)
