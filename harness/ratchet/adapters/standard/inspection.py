"""Tells a damaged delivery from an honest one, by comparing it with those that a person approved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.config import Expectations
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.approved_files import without_approved_files
from ratchet.adapters.standard.collecting import CollectedFile
from ratchet.adapters.standard.copies import choose_keys, find_copies
from ratchet.adapters.standard.day_and_month import MAX_CELLS_TRIED, count_in_other_order
from ratchet.adapters.standard.finding import Finding
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.profiling import short_digest
from ratchet.adapters.standard.stated_limits import find_unmet_expectations
from ratchet.adapters.standard.unlike_values import ValueChecks

__all__ = ["Approved", "Finding", "Inspection"]

MAX_SAMPLE_RECORDS = 8192
MIN_SAMPLE_PER_FILE = 256


@dataclass(frozen=True)
class Approved:
    """The profiles of all approved deliveries. A delivery that is like any one of them is fine."""

    fields: Mapping[str, Sequence[FieldProfile]]
    deliveries: Sequence[DeliveryProfile]


class Inspection:
    """Takes a delivery's records batch by batch, and then says what is wrong with it."""

    def __init__(self, source: Source, approved: Approved, expect: Expectations | None) -> None:
        """Raise InputError if `expect` names a field that the schema lacks."""
        self._source = source
        self._expect = expect or Expectations()
        self._expect.require_fields(source.name, source.schema.fields)
        self._deliveries = approved.deliveries
        self._profiles: dict[str, list[FieldProfile]] = {}
        for field, converter in source.converters.items():
            profiles = [profile for profile in approved.fields.get(field, ()) if profile.values]
            if profiles and field not in self._expect.may_vary and not converter.rule.is_constant:
                self._profiles[field] = profiles
        self._dates = [field for field in self._profiles if source.converters[field].dtype in (pl.Date, pl.Datetime)]
        unstated = [source.schema.fields[field] for field in self._profiles if field not in self._expect.unique]
        self._keys = choose_keys(unstated, self._profiles)
        self._columns = list(dict.fromkeys([*source.converters, *self._expect.unique]))
        self._files: dict[int, CollectedFile] = {}

    def add(self, file: int, records: pl.DataFrame, failed: pl.DataFrame) -> None:
        """Take the next batch of `source.parts[file]`. `failed` has the `field` and `value` of failed cells."""
        if records.is_empty():
            return
        if file not in self._files:
            max_sample = max(MIN_SAMPLE_PER_FILE, MAX_SAMPLE_RECORDS // len(self._source.parts))
            self._files[file] = CollectedFile(max_sample, [*self._expect.unique, *(key.name for key in self._keys)])
        collected = self._files[file]
        unfilled = pl.Series(dtype=pl.String).clear(records.height)
        collected.add(pl.DataFrame(records.get_column(field, default=unfilled.alias(field)) for field in self._columns))
        if failed.height:
            self._try_other_date_order(collected, failed)

    def _try_other_date_order(self, collected: CollectedFile, failed: pl.DataFrame) -> None:
        for field in self._dates:
            room = MAX_CELLS_TRIED - collected.dates_tried[field]
            cells = failed["value"].filter(failed["field"] == field).head(room)
            collected.dates_tried[field] += len(cells)
            collected.dates_in_other_order[field] += count_in_other_order(self._source.converters[field].main, cells)

    def findings(self) -> list[Finding]:
        """Return what is wrong with the records that were added. An honest delivery has no finding."""
        findings = find_unmet_expectations(self._expect, self._files)
        if not self._files:
            return findings
        names = _file_names(self._source)
        found = find_copies(self._files, names, self._keys, self._profiles, self._deliveries)
        found += ValueChecks(self._source.schema.fields, self._profiles).run(self._files)
        if found:
            # A digest takes a pass over the file, so it comes last.
            digests = [short_digest(part) for part in self._source.parts]
            found = without_approved_files(found, digests, self._deliveries)
        for difference, field, file in found:
            name = None if file is None else names[file]
            findings.append(Finding(kind=difference.kind, field=field, file=name, message=difference.message))
        return findings


def _file_names(source: Source) -> list[str]:
    """Return each file's name, or its whole location if another file of the glob has that name too."""
    counts = Counter(file.name for file in source.data.files)
    return [file.name if counts[file.name] == 1 else file.location for file in source.data.files]
