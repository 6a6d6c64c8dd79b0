"""Holds a delivery to what the user stated in the source's `expect` table."""

from ratchet.adapters.config import Expectations
from ratchet.adapters.standard.copies import Files, key_hashes
from ratchet.adapters.standard.finding import Finding
from ratchet.adapters.standard.repeats import count_repeats


def find_unmet_expectations(expect: Expectations, files: Files) -> list[Finding]:
    findings = []
    records = sum(file.records for file in files.values())
    if expect.min_records is not None and records < expect.min_records:
        message = f"The delivery has {records:,} records, and min_records is {expect.min_records:,}."
        findings.append(Finding(kind="records", message=message))
    if expect.max_records is not None and records > expect.max_records:
        message = f"The delivery has {records:,} records, and max_records is {expect.max_records:,}."
        findings.append(Finding(kind="records", message=message))
    if not records:
        return findings
    for field in expect.unique:
        hashes = key_hashes(files, field)
        if repeats := count_repeats(hashes):
            message = f"{field} must be unique, and {repeats:,} of its {len(hashes):,} values repeat an earlier one."
            findings.append(Finding(kind="duplicate-key", field=field, message=message))
    return findings
