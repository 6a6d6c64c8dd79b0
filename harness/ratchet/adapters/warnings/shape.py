"""Checks what an adapter's joins and its record's key make of the rows."""

from collections.abc import Iterator

import polars as pl

from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.counts import StepCount, add_counts
from ratchet.adapters.steps.join import JoinStep
from ratchet.adapters.warnings.bad_values import MAX_SHOWN_VALUES
from ratchet.adapters.warnings.votes import EvidenceLevel, Vote
from ratchet.readers import find_columns

MIN_MATCHED_SHARE = 0.5


def check_shape(source: Source) -> list[Vote]:
    return [*_unmatched_joins(source), *_split_records(source)]


def _unmatched_joins(source: Source) -> Iterator[Vote]:
    """The warning is on the first field that reads or tests a column of the other table."""
    counts = add_counts([part.summarize().counts for part in source.parts])
    for number, (step, count) in enumerate(zip(source.adapter.steps, counts.steps, strict=True), 1):
        if not isinstance(step, JoinStep) or not _matches_few(source, step, count):
            continue
        for field, rule in source.adapter.fields.items():
            if any(step.makes(header) for names in (*rule.inputs, *rule.tested) for header in names):
                message = (
                    f"{field} depends on step {number} ({step.describe()}), which matches only "
                    f"{count.rows_in - count.unmatched:,} of {count.rows_in:,} rows. Check that `on` names the right "
                    "columns, and that both tables write the key in the same way."
                )
                yield Vote(field=field, kind="unmatched-join", level=EvidenceLevel.SOURCE_ALONE, message=message)
                break


def _matches_few(source: Source, step: JoinStep, count: StepCount) -> bool:
    """A row with a blank key is not meant to match. Where later steps hide how many those are, one match is enough."""
    matched = count.rows_in - count.unmatched
    columns = [find_columns(source.columns, [header]) for header in step.on]
    if not all(columns) or count.rows_in != source.rows:
        return bool(count.rows_in) and not matched
    summaries = [part.summarize() for part in source.parts]
    with_key = min(sum(summary.filled.get(copies[0].key, 0) for summary in summaries) for copies in columns)
    return matched < MIN_MATCHED_SHARE * with_key


def _split_records(source: Source) -> Iterator[Vote]:
    key = source.adapter.key
    if not key or len(source.parts) == 1:
        return
    by_file = []
    for part in source.parts:
        values = [source.bind(field, part.header.columns).convert(part.sample)["value"] for field in key]
        numbered = {str(index): column for index, column in enumerate(values)}
        by_file.append(pl.DataFrame(numbered).drop_nulls().unique(maintain_order=True))
    keys = pl.concat(by_file)
    split = keys.filter(keys.is_duplicated()).unique(maintain_order=True)
    if split.height:
        yield Vote(
            field=key[0],
            kind="split-record",
            level=EvidenceLevel.SOURCE_ALONE,
            message=f"{split.height:,} sampled values of the record's key ({', '.join(key)}) are in several files. "
            "A record never spans files, so each file gives a record of its own. If those should be one record, "
            "put the files together.",
            values=[", ".join(map(str, row)) for row in split.head(MAX_SHOWN_VALUES).rows()],
        )
