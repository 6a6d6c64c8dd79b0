"""Takes the profile of an approved source.

Where each source row is one flat record, the cached samples serve. Otherwise a sample of rows would tear records apart
and could fall in with the period of an unpivot, so the files are read once more, as `run` reads them.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

import polars as pl

from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.standard.collecting import GROUP, CollectedFile, count_split_keys, counted, samples_of
from ratchet.adapters.standard.comparison import MIN_VALUES, compare
from ratchet.adapters.standard.day_and_month import OTHER_ORDER, count_in_other_order, try_other_order
from ratchet.adapters.standard.measuring import is_grouped, measure, measure_files
from ratchet.adapters.standard.observing import needs_source_rows, observe
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.repeats import count_repeats
from ratchet.adapters.standard.swaps import ordered_fields
from ratchet.workspace.cache import fingerprint

DIGEST_CHARACTERS = 12
MAX_FILES_MEASURED = 32
MAX_RECORDS_PER_FILE = 500
MAX_UNLIKE_FILES = 6
HEAD_ROWS = 2048


def profile_of(source: Source) -> DeliveryProfile:
    """Return the profile of the source's files under its adapter. Fields that hold a constant have none."""
    if source.pipeline.is_flat:
        return _from_samples(source)
    return source.cache.value(fingerprint("standard", source.key), DeliveryProfile, partial(_from_files, source))


def short_digest(part: SourceFile) -> str:
    return part.file.digest()[:DIGEST_CHARACTERS]


def date_fields(source: Source) -> list[str]:
    return [field for field in _varying_fields(source) if source.converters[field].dtype in (pl.Date, pl.Datetime)]


def _varying_fields(source: Source) -> list[str]:
    return [field for field in source.converters if not source.adapter.fields[field].is_constant]


def _from_samples(source: Source) -> DeliveryProfile:
    converted = {field: source.converted(field) for field in _varying_fields(source)}
    records = pl.DataFrame({field: frame["value"] for field, frame in converted.items()})
    other_order = {}
    for field in date_fields(source):
        failed = source.cells(field).filter(converted[field]["state"] == FAILED)
        other_order[field] = count_in_other_order(source.converters[field], failed)
    return DeliveryProfile(
        records=source.rows,
        fields=_field_profiles(
            source, records, source.sample_spread, other_order, partial(_measure_sampled_files, source)
        ),
        sampled=records.height,
        repeats=count_repeats(records.hash_rows()) if records.height else 0,
        files=[short_digest(part) for part in source.parts],
    )


def _from_files(source: Source) -> DeliveryProfile:
    digests = [short_digest(part) for part in source.parts]
    files = {index: file for index, part in enumerate(source.parts) if (file := _collect(source, part)).rows}
    if not files:
        return DeliveryProfile(records=0, files=digests)
    samples = samples_of(files)
    sample = pl.concat(samples.values(), rechunk=True)
    rows = sum(file.rows for file in files.values())
    other_order = {}
    for field, count in sum((file.dates_in_other_order for file in files.values()), Counter[str]()).items():
        # These were counted in every row, and the profile's other counts are of fewer.
        share_counted = counted(sample, field).count() / max(sample[field].count(), 1) * sample.height / rows
        other_order[field] = math.ceil(count * share_counted)

    def measure_each_file(field: str) -> list[FieldProfile]:
        some = list(samples.values())[:: math.ceil(len(samples) / MAX_FILES_MEASURED)]
        return [measure({field: counted(one, field)}, one.get_column(GROUP, default=None))[field] for one in some]

    spread = pl.concat([file.spread() for file in files.values()])
    return DeliveryProfile(
        records=rows,
        fields=_field_profiles(source, sample, spread, other_order, measure_each_file),
        sampled=rows,
        repeats=count_repeats(pl.concat([file.hashes for file in files.values()])),
        split_keys=count_split_keys(files),
        files=digests,
    )


def _collect(source: Source, part: SourceFile) -> CollectedFile:
    collected = CollectedFile(len(source.parts), head=HEAD_ROWS // len(source.parts))
    for batch in source.batches(part):
        source_rows = batch.source_rows() if needs_source_rows(source.pipeline) else None
        collected.add(observe(source.pipeline, batch.values, batch.states, source_rows, collected.records))
        for field in date_fields(source):
            failed = batch.cells[field].text.filter(batch.outcomes[field].states == FAILED)
            try_other_order(collected, field, source.converters[field], failed)
    return collected


def _field_profiles(
    source: Source,
    sample: pl.DataFrame,
    spread: pl.Series,
    other_order: Mapping[str, int],
    measure_each_file: Callable[[str], list[FieldProfile]],
) -> dict[str, FieldProfile]:
    columns = {field: counted(sample, field) for field in _varying_fields(source)}
    ordered = ordered_fields(pl.DataFrame(columns))
    profiles = {}
    measured = measure(columns, sample.get_column(GROUP, default=None))
    if not spread.all():
        even = measure({field: values.filter(spread) for field, values in columns.items()})
        measured = {field: _with_shares_of(even[field], profile) for field, profile in measured.items()}
    for field, profile in measured.items():
        if not profile.values:
            continue
        rule = source.adapter.fields[field]
        additions = {
            "traits": profile.traits | ({OTHER_ORDER: other_order[field]} if other_order.get(field) else {}),
            "is_grouped": is_grouped(columns[field]),
            "has_sign_by_case": len({case.rule.sign for case in rule.all_cases}) > 1,
            "never_below": [low for high, low in ordered if high == field],
            "files": _unlike_files(source, field, profile, measure_each_file(field)) if len(source.parts) > 1 else [],
        }
        profiles[field] = profile.model_copy(update=additions)
    return profiles


def _with_shares_of(even: FieldProfile, whole: FieldProfile) -> FieldProfile:
    """Return the profile of a whole sample, with the sizes and traits in the shares that its even spread has.

    A sample's head shows what neighbours have in common, but it would give a sorted file too many of its first values.
    """
    if even.values < MIN_VALUES:
        return whole
    factor = whole.values / even.values
    sizes = {size: round(count * factor) for size, count in even.sizes.items()}
    # Some checks ask whether a trait was ever seen.
    traits = {trait: max(1, round(even.count(trait) * factor)) for trait in whole.traits}
    return whole.model_copy(update={"sizes": sizes, "traits": traits})


def _measure_sampled_files(source: Source, field: str) -> list[FieldProfile]:
    cells = []
    files = []
    for index, part in enumerate(source.parts[:: math.ceil(len(source.parts) / MAX_FILES_MEASURED)]):
        # An odd step does not fall in with records that alternate.
        sample = part.sample.gather_every(part.sample.height // MAX_RECORDS_PER_FILE | 1)
        cells.append(source.bind(field, part.header.columns).cells(sample))
        files.append(pl.repeat(index, sample.height, eager=True))
    values = source.converters[field].convert(Cells.concat(cells))["value"]
    return [profile for _, profile in sorted(measure_files({field: values}, pl.concat(files))[field].items())]


def _unlike_files(source: Source, field: str, whole: FieldProfile, files: list[FieldProfile]) -> list[FieldProfile]:
    """Return a profile for each kind of file that would not pass for the whole, as in a glob with a file per shop."""
    unlike: list[FieldProfile] = []
    for profile in files:
        if profile.values >= MIN_VALUES and compare(source.schema.fields[field], profile, [whole, *unlike]):
            unlike.append(profile)
    return unlike[:MAX_UNLIKE_FILES]
