"""Adds up a source's receipts into its standard.

An approval changes the standard only in what it was about: the fields that it adds or rewrites, and a sample it names.
So a damaged file that happens to lie at the source's path during another fix does not become the standard.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import produced_shares, standard_entry
from ratchet.adapters.standard.entry import BAR, FILE_BAR, StandardEntry
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.core.receipts import store
from ratchet.workspace.files import Files


@dataclass
class Standard:
    receipt: AdapterReceipt | None = None
    """The last receipt that approved the source."""
    bars: dict[str, float] = dataclasses.field(default_factory=dict)
    """The share of records in which each field is expected."""
    points: float = 0
    """How far under its bar a field's share may fall."""
    file_bars: dict[str, float] = dataclasses.field(default_factory=dict)
    """The lowest share that one approved file of several had."""
    fields: dict[str, list[FieldProfile]] = dataclasses.field(default_factory=dict)
    deliveries: list[DeliveryProfile] = dataclasses.field(default_factory=list)
    blank_columns: set[str] = dataclasses.field(default_factory=set)
    digests: set[str] = dataclasses.field(default_factory=set)
    """The BLAKE3 of each file that was approved as a whole."""

    def add_delivery(self, entry: StandardEntry) -> None:
        """Make all of a delivery's values part of the standard. This lowers no bar."""
        if self.deliveries:
            self.blank_columns &= set(entry.blank_columns)
        else:
            self.blank_columns = set(entry.blank_columns)
            self.file_bars = dict(entry.lowest_shares)
        self.deliveries.append(entry.profile)
        self.add_fields(entry, entry.profile.fields)

    def add_fields(self, entry: StandardEntry, fields: Iterable[str]) -> None:
        for field in fields:
            profile = entry.profile.fields.get(field)
            if profile is not None and profile not in self.fields.setdefault(field, []):
                self.fields[field].append(profile)

    def file_bar(self, field: str) -> float:
        return min(self.bars[field], self.file_bars.get(field, 1))

    def has_profile(self, field: str) -> bool:
        return any(profile.values for profile in self.fields.get(field, []))

    def stand_in(self, source: Source) -> None:
        """Take from a source's files whatever no receipt has kept."""
        self.bars = produced_shares(source) | self.bars
        self.add_delivery(standard_entry(source))
        self.digests |= {file.digest() for file in source.data.files}


def landed_receipts(files: Files) -> list[AdapterReceipt]:
    return store.load_landed(files, AdapterReceipt)


def standard_of(source: Source, receipts: Sequence[AdapterReceipt]) -> Standard:
    """Return the standard that these receipts, in the order in which they landed, have set for the source."""
    name = source.name
    governed = source.governed
    withdrawn = withdrawn_ids(receipts)
    standard = Standard()
    for receipt in receipts:
        if receipt.name == name and receipt.action in ("onboard", "retire") and receipt.id not in withdrawn:
            standard = Standard()
        if receipt.after is None or receipt.after.score(name) is None:
            continue
        if entries := [entry for entry in receipt.standard if entry.source == name]:
            _rename_fields(standard, receipt.renamed)
            _move_bars(standard, receipt, receipt.after, name)
            if receipt.id not in withdrawn or standard.receipt is None:
                _lower_waived_bars(standard, receipt, name)
                _add_profiles(standard, receipt, entries)
            standard.receipt = receipt
        elif receipt.format_version == 1 and any(step.path in governed for step in receipt.steps):
            # In this version each approval set every bar anew, and kept no profile.
            digests = _digests(receipt, name, in_sample=False) | _digests(receipt, name, in_sample=True)
            standard = Standard(receipt, bars=_lowest_shares(receipt.after, name), digests=digests)
    return standard


def withdrawn_ids(receipts: Sequence[AdapterReceipt]) -> set[str]:
    """Return the ids of the receipts that were undone, or reverted and then put back on record."""
    withdrawn: set[str] = set()
    for receipt in reversed(receipts):
        if receipt.action == "undo" and receipt.revises and receipt.id not in withdrawn:
            withdrawn.add(receipt.revises)
        withdrawn.update(map(store.id_in, receipt.restored))
    return withdrawn


def _add_profiles(standard: Standard, receipt: AdapterReceipt, entries: list[StandardEntry]) -> None:
    name = entries[0].source
    traces = [trace for trace in receipt.trace if trace.source == name and not trace.in_sample]
    for trace in traces:
        if trace.changed:
            standard.fields.pop(trace.field, None)
    for entry in entries:
        digests = _digests(receipt, name, in_sample=entry.in_sample)
        is_approved = digests <= standard.digests
        if standard.receipt is None or entry.in_sample or (is_approved and not standard.deliveries):
            standard.add_delivery(entry)
            standard.digests |= digests
        elif is_approved:
            standard.add_fields(entry, entry.profile.fields)
        else:
            # No one has approved these files, so they serve only for a field that has nothing else to go by.
            changed = [trace.field for trace in traces if trace.gained or trace.changed]
            standard.add_fields(entry, [field for field in changed if not standard.has_profile(field)])


def _rename_fields(standard: Standard, renamed: dict[str, str]) -> None:
    def rename(profile: FieldProfile) -> FieldProfile:
        return profile.model_copy(update={"never_below": [renamed.get(field, field) for field in profile.never_below]})

    if renamed:
        standard.bars = {renamed.get(field, field): bar for field, bar in standard.bars.items()}
        standard.file_bars = {renamed.get(field, field): bar for field, bar in standard.file_bars.items()}
        standard.fields = {renamed.get(field, field): list(map(rename, was)) for field, was in standard.fields.items()}


def _move_bars(standard: Standard, receipt: AdapterReceipt, after: Evaluation, name: str) -> None:
    """Move each bar as far as the change itself moves the field's share.

    A fall has had a waiver, unless it is in a hand edit that was adopted. A revert only returns to an approved bar.
    """
    may_fall = receipt.status == "approved" or bool(receipt.restored)
    old_shares = _shares(receipt.before.score(name))
    new_shares = _shares(after.score(name))
    bars = {}
    for field, lowest in _lowest_shares(after, name).items():
        bar = standard.bars.get(field, lowest)
        old = old_shares.get(field)
        new = new_shares.get(field, 0)
        if old is not None and field in standard.bars:
            if new < old and may_fall:
                bar *= new / old
            elif new > old:
                bar = max(bar, lowest)
        bars[field] = bar
    standard.bars = bars


def _lower_waived_bars(standard: Standard, receipt: AdapterReceipt, name: str) -> None:
    for loss in receipt.decision.waived if receipt.decision else []:
        if loss.source == name and loss.measure == BAR:
            standard.bars[loss.field] = loss.after or 0
        elif loss.source == name and loss.measure == FILE_BAR:
            standard.file_bars[loss.field] = loss.after or 0


def _shares(score: SourceScore | None) -> dict[str, float]:
    return {field: share.fraction for field, share in score.shares().items()} if score else {}


def _lowest_shares(evaluation: Evaluation, name: str) -> dict[str, float]:
    configured = _shares(evaluation.score(name))
    sample = _shares(evaluation.score(name, in_sample=True))
    return {field: min(share, sample.get(field, 1)) for field, share in (sample | configured).items()}


def _digests(receipt: AdapterReceipt, name: str, *, in_sample: bool) -> set[str]:
    return {delivery.blake3 for delivery in receipt.regime.deliveries(name, in_sample=in_sample)}
