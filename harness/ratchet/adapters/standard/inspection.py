"""Tells a damaged delivery from an honest one, by comparing it with those that a person approved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ratchet.adapters.agreement.repeats import may_be_unique
from ratchet.adapters.config import Expectations
from ratchet.adapters.delivery.conversion import OutputBatch
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.approved_files import is_approved_delivery, without_approved_files
from ratchet.adapters.standard.collecting import CollectedFile
from ratchet.adapters.standard.copies import choose_keys, find_copies, find_split_records
from ratchet.adapters.standard.day_and_month import try_other_order
from ratchet.adapters.standard.finding import Finding
from ratchet.adapters.standard.observing import observe, row_noun
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.profiling import DIGEST_CHARACTERS, date_fields, short_digest
from ratchet.adapters.standard.stated_limits import find_unmet_expectations
from ratchet.adapters.standard.unlike_values import ValueChecks

__all__ = ["Approved", "Finding", "Inspection"]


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
        self._expect.require_fields(source.name, source.schema, source.adapter.fields)
        self._deliveries = approved.deliveries
        self._profiles: dict[str, list[FieldProfile]] = {}
        for field, converter in source.converters.items():
            profiles = [profile for profile in approved.fields.get(field, ()) if profile.values]
            if profiles and field not in self._expect.may_vary and not converter.rule.is_constant:
                self._profiles[field] = profiles
        self._dates = [field for field in date_fields(source) if field in self._profiles]
        unstated = [source.schema.fields[field] for field in self._profiles if field not in self._expect.unique]
        self._keys = choose_keys([spec for spec in unstated if may_be_unique(source.adapter, spec)], self._profiles)
        self._files: dict[int, CollectedFile] = {}
        known = [file.known_digest[:DIGEST_CHARACTERS] for file in source.data.files]
        self._is_needless = expect is None and is_approved_delivery(known, approved.deliveries)
        """Whether these very files are known to have been approved, so that nothing could be found in them."""

    def add(self, batch: OutputBatch) -> None:
        """Take the next batch. It must have its source rows if `needs_source_rows` says so."""
        if batch.values.is_empty() or self._is_needless:
            return
        source = self._source
        if batch.file not in self._files:
            codes = [key.name for key in self._keys]
            self._files[batch.file] = CollectedFile(len(source.parts), self._expect.unique, codes)
        collected = self._files[batch.file]
        collected.add(observe(source.pipeline, batch.values, batch.states, batch.source_rows, collected.records))
        for field in self._dates if batch.rejects.height else []:
            failed = batch.rejects["value"].filter(batch.rejects["field"] == field)
            try_other_order(collected, field, source.converters[field], failed)

    def findings(self) -> list[Finding]:
        """Return what is wrong with the records that were added. An honest delivery has no finding."""
        findings = find_unmet_expectations(self._expect, self._files)
        if not self._files:
            return findings
        names = _file_names(self._source)
        noun = row_noun(self._source.pipeline)
        found = find_copies(self._files, names, self._keys, self._profiles, self._deliveries, noun)
        found = found or find_split_records(self._files, self._source.adapter.key, self._deliveries)
        found += ValueChecks(self._source.schema.fields, self._profiles, noun).run(self._files)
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
