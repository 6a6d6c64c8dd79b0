"""Looks through a whole delivery for files, records and keys that are there twice."""

from collections.abc import Mapping, Sequence

import polars as pl

from ratchet.adapters.agreement.expectations import is_key
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.standard.collecting import CollectedFile, count_split_keys
from ratchet.adapters.standard.comparison import MIN_VALUES
from ratchet.adapters.standard.finding import Difference, Located
from ratchet.adapters.standard.profile import DeliveryProfile, FieldProfile
from ratchet.adapters.standard.repeats import (
    Repeats,
    count_repeats,
    find_overlap,
    find_records_with_same_code,
    find_repeated_keys,
    find_repeated_records,
)
from ratchet.adapters.warnings.bad_values import is_code

DUPLICATE_FILE = "duplicate-file"
MAX_KEYS = 2
"""Each key takes 8 bytes a record."""

Files = Mapping[int, CollectedFile]


def choose_keys(specs: Sequence[FieldSpec], profiles: Mapping[str, Sequence[FieldProfile]]) -> list[FieldSpec]:
    """Return the codes that hardly repeat in any approved delivery. Those that the schema calls unique come first."""
    keys = []
    for spec in specs:
        approved = profiles[spec.name]
        looks_like_code = all(was.count("digits") == was.values and not was.count("spaces") for was in approved)
        is_unique = all(was.distinct >= 0.98 * was.values for was in approved)
        if is_unique and (is_code(spec) or (spec.kind == "text" and looks_like_code)):
            keys.append(spec)
    return sorted(keys, key=lambda spec: (not is_key(spec), not is_code(spec)))[:MAX_KEYS]


def key_hashes(files: Files, field: str) -> pl.Series:
    return pl.concat([file.key_hashes[field] for file in files.values()])


def find_copies(
    files: Files,
    names: Sequence[str],
    keys: Sequence[FieldSpec],
    profiles: Mapping[str, Sequence[FieldProfile]],
    deliveries: Sequence[DeliveryProfile],
    noun: str,
) -> list[Located]:
    """Return the copied files, or else the copied records, or else the repeated keys. Each brings the next with it."""
    approved = [Repeats(was.repeats, was.sampled, was.sampled == was.records) for was in deliveries if was.sampled]
    is_whole = all(was.is_whole for was in approved)
    rows = sum(file.rows for file in files.values())
    repeated_keys = []
    are_records_distinct = False
    for key in keys:
        hashes = key_hashes(files, key.name)
        if not count_repeats(hashes):
            are_records_distinct |= len(hashes) == rows
            continue
        own = [Repeats(was.values - was.distinct, was.values, is_whole) for was in profiles[key.name] if was.values]
        if difference := find_repeated_keys(key.name, hashes, own, is_key=is_key(key)):
            repeated_keys.append(Located(difference, key.name))
    if are_records_distinct or not approved:
        return repeated_keys
    if copies := _twin_files(files, names, approved) or _copied_records(files, approved, noun):
        return copies
    code = _unique_code(keys, profiles)
    if code and not any(was.repeats for was in approved):
        hashes = pl.concat([file.hashes for file in files.values()])
        largest = max(was.values for was in profiles[code])
        if difference := find_records_with_same_code(hashes, code, Repeats(0, largest, is_whole), noun):
            return [Located(difference)]
    return repeated_keys


def find_split_records(files: Files, key: Sequence[str], deliveries: Sequence[DeliveryProfile]) -> list[Located]:
    """Find keys that are in several files, unless a person has approved a delivery that had some."""
    split = count_split_keys(files)
    if not split or not deliveries or any(was.split_keys for was in deliveries):
        return []
    records = sum(file.records for file in files.values())
    message = (
        f"{split:,} of {records:,} records have the same {' and '.join(key)} as a record in an earlier file, against "
        "none approved. A record never spans files, so each would be written as a record of its own."
    )
    return [Located(Difference("split-record", message))]


def _unique_code(keys: Sequence[FieldSpec], profiles: Mapping[str, Sequence[FieldProfile]]) -> str | None:
    """Return a code or a serial number that never repeated in an approved delivery, if there is one."""
    codes = [key.name for key in keys]
    codes += [field for field, approved in profiles.items() if all(was.is_serial for was in approved)]
    for field in codes:
        if all(was.distinct == was.values for was in profiles[field]):
            return field
    return None


def _twin_files(files: Files, names: Sequence[str], approved: Sequence[Repeats]) -> list[Located]:
    """Find files that have the same records as an earlier one, in any order."""
    first: dict[tuple[int, object], int] = {}
    found = []
    for index, file in files.items():
        twin = first.setdefault((file.records, file.hashes.sum()), index)
        if twin != index and (file.records >= MIN_VALUES or not any(was.repeats for was in approved)):
            message = f"Its {file.records:,} records are the same as those of {names[twin]}."
            found.append(Located(Difference(DUPLICATE_FILE, message), file=index))
    return found


def _copied_records(files: Files, approved: Sequence[Repeats], noun: str) -> list[Located]:
    """Lay repeated records to the files that have them, unless all have, or none has enough."""
    hashes = pl.concat([file.hashes for file in files.values()])
    whole = find_repeated_records(hashes, approved, noun)
    found = []
    if len(files) > 1 and count_repeats(hashes):
        is_repeat = ~hashes.is_first_distinct()
        start = 0
        for index, file in files.items():
            repeats = int(is_repeat.slice(start, file.rows).sum())
            start += file.rows
            if not repeats:
                continue
            within = find_repeated_records(file.hashes, approved, noun)
            if difference := within or find_overlap(repeats, file.rows, len(hashes), approved, noun):
                found.append(Located(difference, file=index))
    return [Located(whole)] if whole and len(found) in (0, len(files)) else found
