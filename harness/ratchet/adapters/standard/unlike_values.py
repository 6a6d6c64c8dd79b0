"""Runs the checks of values on a delivery as a whole, and on each file of a glob."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.standard.collecting import GROUP, CollectedFile, counted, samples_of
from ratchet.adapters.standard.comparison import compare
from ratchet.adapters.standard.day_and_month import find_swapped_dates
from ratchet.adapters.standard.finding import Difference, Located
from ratchet.adapters.standard.measuring import form_of, measure, measure_files
from ratchet.adapters.standard.profile import FieldProfile
from ratchet.adapters.standard.swaps import reversed_fields, swapped_fields


@dataclass(frozen=True)
class ValueChecks:
    specs: Mapping[str, FieldSpec]
    approved: Mapping[str, Sequence[FieldProfile]]
    """The fields to check, with their approved profiles."""
    noun: str
    """What the rows of a sample are: records or items."""

    def run(self, files: Mapping[int, CollectedFile]) -> list[Located]:
        """Return what is unlike the approved values. What only some files show is laid to those files."""
        if not self.approved:
            return []
        samples = samples_of(files)
        sample = pl.concat(samples.values(), rechunk=True)
        groups = sample.get_column(GROUP, default=None)
        values = {field: counted(sample, field) for field in self.approved}
        whole = self._check(sample, measure(values, groups), [*files.values()])
        by_field: dict[str, list[Located]] = defaultdict(list)
        if len(files) > 1:
            indexes = pl.Series([*samples]).repeat_by(pl.Series([part.height for part in samples.values()])).explode()
            measured = measure_files(values, indexes, groups)
            for index, part in samples.items():
                profiles = {field: by_file[index] for field, by_file in measured.items() if index in by_file}
                for field, difference in self._check(part, profiles, [files[index]]).items():
                    by_field[field].append(Located(difference, field, index))
        found = []
        for field in self.approved:
            in_files = by_field[field]
            is_split_by_field = sum(one.difference.kind == "constant" for one in in_files) > len(files) / 2
            if field in whole and len(in_files) in (0, len(files)):
                found.append(Located(whole[field], field))
            elif field in whole or not is_split_by_field:
                found += in_files
        return found

    def _check(
        self, sample: pl.DataFrame, profiles: Mapping[str, FieldProfile], files: Sequence[CollectedFile]
    ) -> dict[str, Difference]:
        """Return at most one difference for each field of a sample, which stands for these files."""
        found = {}
        for field, profile in profiles.items():
            if difference := compare(self.specs[field], profile, self.approved[field]):
                found[field] = difference
        swapped = swapped_fields(profiles, self.approved)
        once = pl.DataFrame([counted(sample, field) for field in self.approved])
        for high, low, count in reversed_fields(once, self.approved):
            if not {high, low} & set(found).union(*swapped):
                checked = f"{sample.height:,} checked {self.noun}"
                message = f"{high} is below {low} in {count:,} of {checked}, against none approved."
                found[high] = Difference("swapped", message)
        for one, other in swapped:
            message = (
                f"The {profiles[one].values:,} checked values of {one} look like the approved {other}, "
                f"and those of {other} like the approved {one}."
            )
            found[one] = Difference("swapped", message)
            found.pop(other, None)
        return found | self._check_dates(sample, files)

    def _check_dates(self, sample: pl.DataFrame, files: Sequence[CollectedFile]) -> dict[str, Difference]:
        found = {}
        rows = sum(file.rows for file in files)
        for field, approved in self.approved.items():
            if form_of(sample[field]) == "date":
                other_order = sum(file.dates_in_other_order[field] for file in files)
                if difference := find_swapped_dates(sample[field], other_order, rows, approved):
                    found[field] = difference
        return found
