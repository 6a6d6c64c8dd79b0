"""Converts a delivery, and holds it to its source's standard on the way."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.config import Expectations
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions, OutputBatch
from ratchet.adapters.delivery.drift import SIGNIFICANCE, has_drifted
from ratchet.adapters.delivery.quarantine import QuarantineRule
from ratchet.adapters.evaluation.scores import Share, SourceScore
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.finding import evidence_of_shares
from ratchet.adapters.standard.history import Standard, standard_of
from ratchet.adapters.standard.inspection import Approved, Finding, Inspection
from ratchet.adapters.standard.observing import needs_source_rows
from ratchet.core.change import EVERY_FIELD
from ratchet.workspace.errors import RatchetError

YIELD = "yield"
FILLED_COLUMN = "filled-column"
MIN_HEADER_SIMILARITY = 0.5
MIN_FILLED_SHARE = 0.2
MIN_FILLED_CELLS = 5
"""A column whose header names no field counts as filled only from this share and this many cells."""


def load_standard(catalog: Catalog, source: Source, receipts: Sequence[AdapterReceipt]) -> Standard:
    """Return the source's standard. Where no receipt has a profile, the configured files give one if they can."""
    standard = standard_of(source, receipts)
    standard.points = catalog.config.drift.points
    if not standard.deliveries:
        with suppress(RatchetError):
            configured = source.with_data(catalog.data_of(source.name))
            is_the_delivery = configured.data is source.data
            is_approved = standard.receipt is None or all(
                file.digest() in standard.digests for file in configured.data.files
            )
            if is_approved and not is_the_delivery and not configured.missing:
                standard.stand_in(configured)
    return standard


def _always_there(source: Source, standard: Standard) -> frozenset[str]:
    """Return the fields that the approved data never lacked, and the lists and objects that hold them."""
    fields = {field for field in source.converters if standard.bars.get(field) == 1}
    return frozenset(node.path for node in source.schema.record.walk() if not fields.isdisjoint(node.leaves))


def _describe_fall(score: SourceScore, field: str, share: Share) -> str:
    if field == EVERY_FIELD and score.rows:
        steps = enumerate(score.rows.steps, 1)
        dropped = ", ".join(f"step {number} drops {step.dropped:,}" for number, step in steps if step.dropped)
        return f"The steps keep {share.fraction:.0%} of {share.chances:,} source rows ({dropped})"
    counts = score.fields[field]
    details = f"{counts.failed:,} failed, {counts.empty:,} empty"
    if items := score.list_of(field):
        details += f", {items.records_without:,} records with no item"
        return f"{field} produces {counts.produced:,} values in {items.items:,} items ({details}): {share.fraction:.0%}"
    return f"{field} produces {share.fraction:.0%} of {share.chances:,} records ({details})"


class DeliveryCheck:
    def __init__(
        self,
        source: Source,
        standard: Standard,
        expect: Expectations | None,
        *,
        strict: bool = False,
        with_reasons: bool = False,
        with_source_rows: bool = False,
    ) -> None:
        self.source = source
        self.standard = standard
        rule = QuarantineRule(_always_there(source, standard), strict)
        with_source_rows = with_source_rows or needs_source_rows(source.pipeline)
        options = ConversionOptions(with_reasons, with_source_rows, rule, frozenset(standard.blank_columns))
        self.conversion = Conversion(source.pipeline, options)
        self._inspection = Inspection(source, Approved(standard.fields, standard.deliveries), expect)

    def batches(self, cluster: Cluster | None = None) -> Iterator[OutputBatch]:
        conversion = self.conversion
        for batch in cluster.convert(self.source, conversion) if cluster else conversion.convert_source(self.source):
            self._inspection.add(batch)
            yield batch

    def findings(self) -> list[Finding]:
        """Return every way in which the delivery signals damage. Call this once all its batches have been read."""
        return [*self._fallen_yields(), *self._filled_columns(), *self._inspection.findings()]

    def misreads_dates(self, finding: Finding) -> bool:
        """Tell whether dates come in another order than the rule's. No approval makes those right."""
        return finding.kind == "day-and-month" and self.conversion.counts.states[finding.field or "", FAILED] > 0

    def is_approved_file(self, position: int) -> bool:
        return self.source.data.files[position].digest() in self.standard.digests

    def _fallen_yields(self) -> list[Finding]:
        standard = self.standard
        findings = self._falls(self.conversion.score, standard.bars, None, tests=1)
        files = self.conversion.files
        if findings or len(files) == 1:
            return findings
        bars = {field: standard.file_bar(field) for field in standard.bars}
        for position, counts in enumerate(files):
            falls = self._falls(
                counts.score(self.source.pipeline), bars, self.source.data.files[position].name, len(files)
            )
            if falls and not self.is_approved_file(position):
                findings += falls
        return findings

    def _falls(self, score: SourceScore, bars: dict[str, float], file: str | None, tests: int) -> list[Finding]:
        findings = []
        for field, share in score.shares().items():
            bar = bars.get(field, 0)
            if has_drifted(*share, bar, self.standard.points, tests) and not self._may_be_chance(
                score, field, share, bar
            ):
                message = f"{_describe_fall(score, field, share)} against {bar:.0%} approved."
                findings.append(Finding(kind=YIELD, field=field, file=file, message=message))
        return findings

    def _may_be_chance(self, score: SourceScore, field: str, share: Share, bar: float) -> bool:
        """The values of one record or source row are often blank together, so both shares rest on fewer draws.

        A field that was never blank has no such habit.
        """
        groups = min(score.records, score.kept_rows)
        approved_groups = max((profile.groups for profile in self.standard.fields.get(field, [])), default=0)
        if bar == 1 or not approved_groups or not 0 < groups < share.chances:
            return False
        approved = round(approved_groups / bar)
        evidence = evidence_of_shares(round(share.fraction * groups), groups, approved_groups, approved)
        return evidence < -math.log(SIGNIFICANCE)

    def _filled_columns(self) -> Iterator[Finding]:
        """Find each column that was blank when it was approved, and may now hold the values of a field with no rule."""
        counts = self.conversion.counts
        rows = self.conversion.score.table_rows
        noun = "records" if rows == counts.records else "rows"
        schema = self.source.schema
        unfilled = [spec for field, spec in schema.fields.items() if field not in self.source.adapter.fields]
        for column, cells in sorted(counts.filled.items()):
            if not cells or not unfilled:
                continue
            words = SchemaWords(schema)
            similarity, field = max((words.name_similarity(column, spec), spec.name) for spec in unfilled)
            is_named = similarity >= MIN_HEADER_SIMILARITY
            if is_named or cells >= max(MIN_FILLED_CELLS, MIN_FILLED_SHARE * rows):
                message = (
                    f"Column {column!r} was blank when it was approved. It now has values in {cells:,} of"
                    f" {rows:,} {noun}, and no rule reads it."
                )
                yield Finding(kind=FILLED_COLUMN, field=field if is_named else None, file=None, message=message)
