"""Tells a damaged delivery from an honest one, by comparing it with those that a person approved."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.agreement.expectations import is_key
from ratchet.adapters.config import Expectations
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.collecting import CollectedFile
from ratchet.adapters.standard.comparison import MIN_VALUES, compare
from ratchet.adapters.standard.day_and_month import MAX_CELLS_TRIED, count_in_other_order, find_swapped_dates
from ratchet.adapters.standard.finding import Difference, Finding
from ratchet.adapters.standard.measuring import measure, measure_files
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.profiling import short_digest
from ratchet.adapters.standard.repeats import (
    Repeats,
    count_repeats,
    find_overlap,
    find_repeated_keys,
    find_repeated_records,
)
from ratchet.adapters.standard.swaps import reversed_fields, swapped_fields
from ratchet.adapters.warnings.bad_values import is_code

__all__ = ["Approved", "Finding", "Inspection"]

MAX_SAMPLE_RECORDS = 8192
MIN_SAMPLE_PER_FILE = 256
MAX_KEYS = 2


@dataclass(frozen=True)
class Approved:
    """The profiles of all approved deliveries. A delivery that is like any one of them is fine."""

    fields: Mapping[str, Sequence[FieldProfile]]
    deliveries: Sequence[DeliveryProfile]


class Inspection:
    """Takes a delivery's records batch by batch, and then says what is wrong with it."""

    def __init__(self, source: Source, approved: Approved, expect: Expectations | None) -> None:
        self._source = source
        self._expect = expect or Expectations()
        self._expect.require_fields(source.name, source.schema.fields)
        self._deliveries = approved.deliveries
        self._profiles = {
            field: approved.fields[field]
            for field in source.converters
            if any(was.values for was in approved.fields.get(field, ()))
            and field not in self._expect.may_vary
            and source.adapter.fields[field].constant is None
        }
        self._dates = [field for field in self._profiles if source.converters[field].dtype in (pl.Date, pl.Datetime)]
        self._keys = _keys(source.schema.fields, self._profiles, self._expect.unique)
        self._files: dict[int, CollectedFile] = {}

    def add(self, file: int, records: pl.DataFrame, failed: pl.DataFrame) -> None:
        """Take the next batch of `source.parts[file]`. `failed` has the `field` and `value` of failed cells."""
        if records.is_empty():
            return
        if file not in self._files:
            max_sample = max(MIN_SAMPLE_PER_FILE, MAX_SAMPLE_RECORDS // len(self._source.parts))
            self._files[file] = CollectedFile(max_sample, [*self._expect.unique, *self._keys])
        collected = self._files[file]
        collected.add(records.select(pl.selectors.by_name(*self._source.converters, *self._expect.unique)))
        for field in self._dates if failed.height else ():
            cells = (
                failed["value"].filter(failed["field"] == field).head(MAX_CELLS_TRIED - collected.dates_tried[field])
            )
            collected.dates_tried[field] += len(cells)
            collected.dates_in_other_order[field] += count_in_other_order(self._source.converters[field], cells)

    def findings(self) -> list[Finding]:
        stated = list(self._unmet_expectations())
        if not self._files:
            return stated
        found = [*self._repeats(), *self._unlike_values()]
        return stated + (self._without_approved_files(found) if found else [])

    def _unmet_expectations(self) -> Iterator[Finding]:
        expect = self._expect
        records = sum(file.records for file in self._files.values())
        if expect.min_records is not None and records < expect.min_records:
            message = f"The delivery has {records:,} records, and min_records is {expect.min_records:,}."
            yield Finding(kind="records", message=message)
        if expect.max_records is not None and records > expect.max_records:
            message = f"The delivery has {records:,} records, and max_records is {expect.max_records:,}."
            yield Finding(kind="records", message=message)
        for field in expect.unique if records else ():
            hashes = self._key_hashes(field)
            if repeats := count_repeats(hashes):
                message = (
                    f"{repeats:,} of {len(hashes):,} values of {field} repeat an earlier one, and it must be unique."
                )
                yield Finding(kind="duplicate-key", field=field, message=message)

    def _repeats(self) -> list["_Found"]:
        """Return the first of these that applies, since each would bring the later ones with it."""
        approved = [
            Repeats(was.repeats, was.sampled, was.sampled == was.records) for was in self._deliveries if was.sampled
        ]
        if approved:
            if twins := self._twin_files(approved):
                return twins
            hashes = pl.concat([file.hashes for file in self._files.values()])
            if difference := find_repeated_records(hashes, approved):
                return [_Found(difference)]
            if len(self._files) > 1 and (overlaps := self._overlapping_files(hashes, approved)):
                return overlaps
        found = []
        is_whole = all(was.is_whole for was in approved)
        for field in self._keys:
            own = [
                Repeats(was.values - was.distinct, was.values, is_whole) for was in self._profiles[field] if was.values
            ]
            spec = self._source.schema.fields[field]
            if difference := find_repeated_keys(field, self._key_hashes(field), own, is_key=is_key(spec)):
                found.append(_Found(difference, field))
        return found

    def _twin_files(self, approved: Sequence[Repeats]) -> list["_Found"]:
        """Find files that have the same records as an earlier one, in any order."""
        first: dict[tuple[int, object], int] = {}
        found = []
        for index, file in self._files.items() if len(self._files) > 1 else ():
            twin = first.setdefault((file.records, file.hashes.sum()), index)
            if twin != index and (file.records >= MIN_VALUES or not any(was.repeats for was in approved)):
                message = f"Its {file.records:,} records are the same as those of {self._name(twin)}."
                found.append(_Found(Difference("duplicate-file", message), file=index))
        return found

    def _overlapping_files(self, hashes: pl.Series, approved: Sequence[Repeats]) -> list["_Found"]:
        if not count_repeats(hashes):
            return []
        is_repeat = ~hashes.is_first_distinct()
        found = []
        start = 0
        for index, file in self._files.items():
            repeats = int(is_repeat.slice(start, file.records).sum())
            start += file.records
            difference = find_overlap(repeats, file.records, len(hashes), approved)
            if difference := difference or (find_repeated_records(file.hashes, approved) if repeats else None):
                found.append(_Found(difference, file=index))
        return found

    def _unlike_values(self) -> list["_Found"]:
        """Judge the delivery as a whole, and each file of a glob. What only some files show is laid to those."""
        if not self._profiles:
            return []
        samples = {index: file.sample() for index, file in self._files.items()}
        sample = pl.concat(samples.values(), rechunk=True)
        whole = self._judge(
            sample, {field: measure(sample[field]) for field in self._profiles}, [*self._files.values()]
        )
        if len(samples) == 1:
            return [_Found(difference, field) for field, difference in whole.items()]
        files = pl.concat([pl.repeat(index, part.height, eager=True) for index, part in samples.items()])
        measured = {field: measure_files(sample[field], files) for field in self._profiles}
        by_field: dict[str, list[_Found]] = defaultdict(list)
        for index, part in samples.items():
            profiles = {field: by_file[index] for field, by_file in measured.items() if index in by_file}
            for field, difference in self._judge(part, profiles, [self._files[index]]).items():
                by_field[field].append(_Found(difference, field, index))
        found = []
        for field in self._profiles:
            in_files = by_field[field]
            if field in whole and len(in_files) in (0, len(samples)):
                found.append(_Found(whole[field], field))
            elif field not in whole and sum(one.difference.kind == "constant" for one in in_files) > len(samples) / 2:
                continue  # The files are split by this field.
            else:
                found += in_files
        return found

    def _judge(
        self, sample: pl.DataFrame, profiles: Mapping[str, FieldProfile], files: Sequence[CollectedFile]
    ) -> dict[str, Difference]:
        """Return at most one difference for each field of a sample, which stands for these files."""
        found = {}
        explained = set()
        for one, other in swapped_fields(profiles, self._profiles):
            message = (
                f"The {profiles[one].values:,} checked values of {one} look like the approved {other}, "
                f"and those of {other} like the approved {one}."
            )
            found[one] = Difference("swapped", message)
            explained |= {one, other}
        for field, profile in profiles.items():
            if field not in explained and (
                difference := compare(self._source.schema.fields[field], profile, self._profiles[field])
            ):
                found[field] = difference
        for high, low, count in reversed_fields(sample, self._profiles):
            if not {high, low} & {*explained, *found}:
                message = (
                    f"{high} is below {low} in {count:,} of {sample.height:,} checked records, and in no approved one."
                )
                found[high] = Difference("swapped", message)
        records = sum(file.records for file in files)
        for field in self._dates:
            other_order = sum(file.dates_in_other_order[field] for file in files)
            if difference := find_swapped_dates(sample[field], other_order, records, self._profiles[field]):
                found[field] = difference
        return found

    def _without_approved_files(self, found: Sequence["_Found"]) -> list[Finding]:
        """Leave out what is found in the very files that were approved. Only now are their digests needed."""
        approved: Counter[str] = Counter()
        for delivery in self._deliveries:
            approved |= Counter(delivery.files)
        digests = [short_digest(part) for part in self._source.parts]
        if any(Counter(digests) <= Counter(delivery.files) for delivery in self._deliveries):
            return []
        findings = []
        for difference, field, file in ((one.difference, one.field, one.file) for one in found):
            if file is None:
                findings.append(Finding(kind=difference.kind, field=field, message=difference.message))
            elif difference.kind == "duplicate-file" or not approved[digests[file]]:
                if difference.kind == "duplicate-file" and digests.count(digests[file]) in range(
                    2, approved[digests[file]] + 1
                ):
                    continue
                findings.append(
                    Finding(kind=difference.kind, field=field, file=self._name(file), message=difference.message)
                )
        return findings

    def _key_hashes(self, field: str) -> pl.Series:
        return pl.concat([file.key_hashes[field] for file in self._files.values()])

    def _name(self, file: int) -> str:
        """Return the file's name, or its whole location if another file of the glob has that name too."""
        files = [part.file for part in self._source.parts]
        return files[file].name if sum(other.name == files[file].name for other in files) == 1 else files[file].location


@dataclass(frozen=True)
class _Found:
    difference: Difference
    field: str | None = None
    file: int | None = None


def _keys(
    specs: Mapping[str, FieldSpec], profiles: Mapping[str, Sequence[FieldProfile]], stated: Sequence[str]
) -> list[str]:
    """Return the codes that hardly repeat in any approved delivery. Those that the schema calls unique come first."""

    def is_unique_code(field: str) -> bool:
        is_one_word = specs[field].kind == "text" and all(
            was.count("digits") == was.values and not was.count("spaces") for was in profiles[field]
        )
        is_unique = all(was.distinct >= 0.98 * was.values for was in profiles[field])
        return field not in stated and is_unique and (is_code(specs[field]) or is_one_word)

    return sorted(filter(is_unique_code, profiles), key=lambda field: not is_key(specs[field]))[:MAX_KEYS]
