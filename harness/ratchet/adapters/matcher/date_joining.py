"""Fits one rule to a date whose parts are in several columns."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import polars as pl

from ratchet.adapters.matcher.date_columns import (
    MIDNIGHT,
    PartColumn,
    time_formats,
)
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.normalizers.date import DateOptions, reading_of
from ratchet.adapters.rules.fitting import Fit, fit
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.date_formats import lacks_year
from ratchet.adapters.values.dates import parse_dates
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import leaving_out

_ISO_FORMATS = ["%Y-%m-%d", *(f"%Y-%m-%d{mark}%H:%M{seconds}" for mark in " T" for seconds in (":%S", ""))]


def joined_formats(
    draft: AdapterDraft,
    field: str,
    dates: DateOptions,
    days: list[PartColumn],
    times: list[PartColumn],
    zones: list[PartColumn],
) -> list[str]:
    """Return each way to write the date, the time and the zone in turn that some row has."""
    starts = [name for given in dates.formats or ["iso"] for name in (_ISO_FORMATS if given == "iso" else [given])]
    if serials := [name for name in starts if name.startswith("excel")]:
        raise cannot_join(field, (times + zones)[0], f"cannot be added to dates in the format {serials[0]}")
    starts = [name for name in starts if "%" in name and "%z" not in name.lower()]
    clocks = [""]
    if times:
        midnights = {match[0] if (match := re.search(MIDNIGHT, cell)) else "" for cell in days[0].cells}
        bare = [re.sub(r"[ T]%[HI].*", "", name) for name in starts] or _ISO_FORMATS[:1]
        starts = [start + midnight for start in dict.fromkeys(bare) for midnight in sorted(midnights)]
        has_half = times[-1].is_half_day
        smaller = "".join((" %M", " %S")[: len(times) - 1 - has_half]) + (" %p" if has_half else "")
        all_times = draft.source.varied_cells([times[0].key])[times[0].key].alias("").drop_nulls()
        found = time_formats(all_times.str.strip_chars().unique().to_list()).values()
        names = {name.replace("%H", "%I") if has_half and "%H" in name else name for name in found}
        usable = [name for name in sorted(names) if not has_half or ("%I" in name and "%p" not in name)]
        clocks = [*(f" {name}{smaller}" for name in usable), ""]
    remaining = set(_cells(draft, days + times + zones, " ").drop_nulls())
    reading = reading_of(dates)._replace(zones=None)
    formats = []
    # A bare hour could pass for an offset, so formats with a time come before those with a zone alone.
    for clock, zone, start in product(clocks, [" %Z", ""] if zones else [""], starts):
        name = start + clock + zone
        if (dates.year or not lacks_year(name)) and (read := parse_dates(remaining, [name], reading)):
            formats.append(name)
            remaining -= read.keys()
    return formats or dates.formats


def _cells(draft: AdapterDraft, parts: Sequence[PartColumn], join: str) -> pl.Series:
    """Return the joined cells of the sample, and then each column's other shapes beside a whole row's parts."""
    varied = draft.source.varied_cells([part.key for part in parts])
    columns = [varied[part.key].alias(str(index)).str.strip_chars() for index, part in enumerate(parts)]
    columns = [cells.set(cells.str.to_lowercase().is_in(["", *USUAL_NULLS]), None) for cells in columns]
    height = draft.source.sample.height
    frames = [pl.DataFrame([cells.head(height) for cells in columns])]
    if (whole := frames[0].drop_nulls().head(1)).height:
        for cells in columns:
            rest = cells.slice(height).to_frame()
            frames.append(rest.join(whole.drop(cells.name), how="cross").select(whole.columns) if parts[1:] else rest)
    joined = pl.concat_str(pl.all(), separator=join, ignore_nulls=True)
    return pl.concat(frames).select(joined).to_series()


def fit_joined(
    draft: AdapterDraft,
    field: str,
    parts: list[PartColumn],
    settings: Mapping[str, str],
    join: str = " ",
    zone: str = "",
) -> Fit:
    """Fit a rule to the parts. `zone` is one that the file states, and counts as a header's does."""
    names = [draft.column_name(draft.source, part.key) for part in parts]
    header = " + ".join(names) + (f" ({zone})" if zone else "")
    spec = draft.schema.fields[field]
    fitted = fit(header, _cells(draft, parts, join), spec, draft.brief.files, settings, typed=draft.source.typed)
    assert fitted is not None
    tokens = {
        cell for part in parts for cell in part.sample.drop_nulls().unique() if cell.strip().lower() in USUAL_NULLS
    }
    rule = fitted.rule.changed(column=names[0], nulls=sorted({*fitted.rule.nulls, *tokens}) or None)
    if parts[1:]:
        rule = rule.changed(column=None, columns=names, join=join)
    return replace(fitted, rule=rule)


def cannot_join(field: str, part: PartColumn, cause: str) -> AmbiguityError:
    return AmbiguityError(
        f"{field} needs the time or the time zone in column {part.key!r}, which {cause}.",
        f"ask for an export that shows dates and times as text, or add {leave_out(part)}",
        [leaving_out(part.key)],
    )


def leave_out(part: PartColumn) -> str:
    return f"--map {shlex.quote(f'{part.key}=')} to leave that column out"
