"""Takes the profile of an approved source from its cached samples, with no pass over its files."""

import math

import polars as pl

from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.standard.comparison import MIN_VALUES, compare
from ratchet.adapters.standard.day_and_month import OTHER_ORDER, count_in_other_order
from ratchet.adapters.standard.measuring import is_grouped, measure, measure_files
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.swaps import ordered_fields

DIGEST_CHARACTERS = 12
MAX_FILES_MEASURED = 32
MAX_RECORDS_PER_FILE = 500
MAX_UNLIKE_FILES = 6


def profile_of(source: Source) -> DeliveryProfile:
    """Return the profile of the source's files under its adapter. Fields that hold a constant have none."""
    fields = [field for field in source.converters if not source.adapter.fields[field].is_constant]
    cells = {field: source.cells(field) for field in fields}
    converted = {field: source.converted(field) for field in fields}
    records = pl.DataFrame({field: frame["value"] for field, frame in converted.items()})
    ordered = ordered_fields(records)
    profiles = {}
    for field in fields:
        profile = measure(records[field])
        if not profile.values:
            continue
        traits = profile.traits
        if profile.form == "date":
            failed = cells[field].filter(converted[field]["state"] == FAILED)
            if other_order := count_in_other_order(source.converters[field].main, failed):
                traits = traits | {OTHER_ORDER: other_order}
        additions = {
            "traits": traits,
            "is_grouped": is_grouped(records[field]),
            "never_below": [low for high, low in ordered if high == field],
            "files": _unlike_files(source, field, profile),
        }
        profiles[field] = profile.model_copy(update=additions)
    return DeliveryProfile(
        records=source.rows,
        fields=profiles,
        sampled=records.height,
        repeats=records.height - records.hash_rows().n_unique() if records.height else 0,
        files=[short_digest(part) for part in source.parts],
    )


def short_digest(part: SourceFile) -> str:
    return part.file.digest()[:DIGEST_CHARACTERS]


def _unlike_files(source: Source, field: str, whole: FieldProfile) -> list[FieldProfile]:
    """Return a profile for each kind of file that would not pass for the whole, as in a glob with a file per shop."""
    if len(source.parts) == 1:
        return []
    cells = []
    files = []
    for index, part in enumerate(source.parts[:: math.ceil(len(source.parts) / MAX_FILES_MEASURED)]):
        # An odd step does not fall in with records that alternate.
        sample = part.sample.gather_every(part.sample.height // MAX_RECORDS_PER_FILE | 1)
        cells.append(source.bind(field, part.header.columns).cells(sample))
        files.append(pl.repeat(index, sample.height, eager=True))
    values = source.converters[field].convert(Cells.concat(cells))["value"]
    unlike: list[FieldProfile] = []
    for _, profile in sorted(measure_files(values, pl.concat(files)).items()):
        if profile.values >= MIN_VALUES and compare(source.schema.fields[field], profile, [whole, *unlike]):
            unlike.append(profile)
    return unlike[:MAX_UNLIKE_FILES]
