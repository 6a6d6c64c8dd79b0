"""Completes a date's rule from the rest of the file: the columns of its other parts, and a zone that it states."""

import json
import shlex
from collections.abc import Mapping
from typing import cast
from weakref import WeakKeyDictionary

from ratchet.adapters.matcher.date_columns import (
    PartColumn,
    affinity,
    subject_of,
    time_formats,
    units_beside,
)
from ratchet.adapters.matcher.date_file_zones import FileZone, zone_of_file
from ratchet.adapters.matcher.date_joining import cannot_join, fit_joined, joined_formats, leave_out
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.normalizers.date import DateOptions
from ratchet.adapters.rules.fitting import Fit, fit
from ratchet.adapters.rules.normalizer import AnyValue
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.dates import parse_dates
from ratchet.adapters.values.measures import AMOUNT_KINDS
from ratchet.adapters.values.stated_zones import is_sure_zone, zone_in_header
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading, leaving_out

_MIN_AFFINITY = 1
_COLUMNS_BY_DRAFT: WeakKeyDictionary[AdapterDraft, list[PartColumn]] = WeakKeyDictionary()
"""In a wide file, every date field would otherwise examine every column again."""


def with_date_parts(draft: AdapterDraft, field: str, fitted: Fit, columns_by_field: Mapping[str, str]) -> Fit:
    """Return the fit of a field's one column or, if the file says more of its dates, a fit that uses all of it."""
    if fitted.rule.normalizer not in ("date", "datetime") or draft.settings(field).keys() & {"extract", "constant"}:
        return fitted
    completed = _DateParts(draft, field, columns_by_field).complete(fitted)
    if completed.rule.columns != fitted.rule.columns:
        draft.notes.append(f"{field} is read from {', '.join(map(str, completed.rule.columns))} together.")
    if any(token.lower() not in USUAL_NULLS for token in completed.rule.nulls) and "nulls" not in draft.settings(field):
        keep = shlex.quote(f"{field}.nulls=[]")
        draft.notes.append(f"{field}: placeholder dates are read as no date. To keep them, use --set {keep}.")
    return completed


def first_date_part(draft: AdapterDraft, field: str) -> str | None:
    """Return the column that begins the dates of an unmapped field, where no one column holds them whole."""
    spec = draft.schema.fields[field]
    if spec.kind not in ("date", "datetime"):
        return None
    columns = _part_columns(draft)
    unused = draft.unused_columns(draft.source)
    free = [column for column in columns if column.key in unused]
    subject = subject_of(field)
    is_alone = sum(other.kind == spec.kind for other in draft.schema.fields.values()) == 1
    named = [column for column in columns if column.subject & subject or (is_alone and not column.subject)]
    for column in named:
        if column.is_unit("year") and len(units_beside(column, columns, "month", "day")) == 2:
            return column.key
    days = [column for column in columns if spec.kind == "datetime" and column.is_day]
    if is_alone and spec.required and len(days) == 1:
        named = columns  # Whatever the headers say, there is one date for the one field.
    for column in named if days else ():
        if column in free and column.is_time:
            return day.key if (day := _day_of(column, days)) else None
    return None


def use_zone_of_headers(draft: AdapterDraft, field: str) -> None:
    """Give a rule whose columns `--set` has named the zone that their headers state."""
    rule = draft.rules[field]
    header = " + ".join(names[0] for names in rule.inputs)
    source = draft.source.with_adapter(draft.adapter)
    if rule.normalizer != "datetime" or "timezone" in draft.settings(field) or not zone_in_header(header):
        return
    if not rule.cases and field not in source.missing:
        fitted = fit(header, source.cells(field), draft.schema.fields[field], draft.brief.files, draft.settings(field))
        assert fitted is not None
        draft.use_fit(field, fitted)


def _day_of(time: PartColumn, columns: list[PartColumn]) -> PartColumn | None:
    days = [column for column in columns if column.is_day and affinity(time, column, {}) >= _MIN_AFFINITY]
    return max(days, key=lambda day: affinity(time, day, {}), default=None)


def _part_columns(draft: AdapterDraft) -> list[PartColumn]:
    """Return the source's columns, but for those that are left out."""
    if draft not in _COLUMNS_BY_DRAFT:
        kept = set(draft.kept_columns)
        _COLUMNS_BY_DRAFT[draft] = [
            PartColumn(column.key, column.header, position, draft.source.sample.get_column(column.key).alias(""))
            for position, column in enumerate(draft.source.columns)
            if column.key in kept
        ]
    return _COLUMNS_BY_DRAFT[draft]


class _DateParts:
    def __init__(self, draft: AdapterDraft, field: str, columns_by_field: Mapping[str, str]) -> None:
        self.draft = draft
        self.field = field
        self.settings = {key: text for key, text in draft.settings(field).items() if key not in ("columns", "join")}
        self.columns = _part_columns(draft)
        self.date = next(column for column in self.columns if column.key == columns_by_field[field])
        self.amounts = {key for name, key in columns_by_field.items() if draft.schema.fields[name].kind in AMOUNT_KINDS}
        self.taken = {key for name, key in columns_by_field.items() if draft.schema.fields[name].kind != "datetime"}
        self.instants = {
            key: subject_of(name)
            for name, key in {**columns_by_field, field: self.date.key}.items()
            if draft.schema.fields[name].kind == "datetime"
        } | {self.date.key: subject_of(field)}
        """The subject of each date-time field, by its column."""

    def complete(self, fitted: Fit) -> Fit:
        parts = [self.date]
        named = [names[0] for names in fitted.rule.inputs] if fitted.rule.columns else []
        is_time_alone = fitted.rule.normalizer == "datetime" and not fitted.produced and self.date.is_time
        if is_time_alone and (day := _day_of(self.date, self.columns)):
            named = [day.header, self.date.header]
            self.date = day
            parts = [day]
            fitted = fit_joined(self.draft, self.field, parts, self.settings)
        if named:
            self.columns = [
                column for column in self.columns if column.header in named or column is self.date or column.is_zone
            ]
        if self.date.is_unit("year"):
            parts += units_beside(self.date, self.columns, "month", "day")
        if len(parts) == 2:
            return fit_joined(self.draft, self.field, parts, self.settings, join="-")
        if len(parts) == 3:
            fitted = fit_joined(self.draft, self.field, parts, self.settings)
        # A doubt about the zone may be settled by the other columns, but not one about the date itself.
        if fitted.rule.normalizer == "date" or (fitted.problem and ".timezone=" not in fitted.problem.next_step):
            return fitted
        return self._with_time_and_zone(fitted, parts, named)

    def _with_time_and_zone(self, fitted: Fit, parts: list[PartColumn], named: list[str]) -> Fit:
        """`named` has the columns that `--set` joins, if it joins any."""
        dates = cast("DateOptions", fitted.rule)
        times = self._time_columns(is_named=bool(named)) if self._has_no_time(dates, parts) else []
        has_local_times = dates.timezone is not None or fitted.problem is not None
        zones = self._zone_column([*parts, *times]) if has_local_times else []
        if times or zones:
            if len(named) > len(parts + times + zones):
                return fitted
            formats = joined_formats(self.draft, self.field, dates, parts, times, zones)
            kept = {key: str(value) for key in ("pivot", "year") if (value := getattr(dates, key))}
            kept |= {"formats": json.dumps(formats, ensure_ascii=False), "locales": json.dumps(dates.locales)}
            parts += times + zones
            fitted = fit_joined(self.draft, self.field, parts, self.settings | kept)
        if times and times[0].has_gaps_beside(self.date):
            self.draft.notes.append(f"{self.field}: a date whose {times[0].key} is blank is read as midnight.")
        return self._with_stated_zone(fitted, parts)

    def _has_no_time(self, dates: DateOptions, parts: list[PartColumn]) -> bool:
        is_serial = bool(dates.formats) and dates.formats[0].startswith("excel")
        return len(parts) == 3 or self.date.is_day or (is_serial and all(map(str.isdecimal, self.date.cells)))

    def _time_columns(self, *, is_named: bool) -> list[PartColumn]:
        """Return the column of the date's times, and those of their minutes and seconds if it holds only hours."""
        days = [column for column in self.columns if column is self.date or column.is_day]
        candidates = [
            column
            for column in self.columns
            if column not in days
            and (is_named or self._may_hold_times(column))
            and (column.is_time or column.is_fraction_of_day)
            and self._score(column) >= max(affinity(column, day, self.instants) for day in days)
        ]
        if not candidates:
            return []
        own_subject = subject_of(self.field)
        best, *others = sorted(candidates, key=lambda time: (not time.subject & own_subject, -self._score(time)))
        has_rival = not best.subject & own_subject and any(self._score(best) - self._score(time) < 1 for time in others)
        if best.is_fraction_of_day and not best.is_time:
            raise cannot_join(self.field, best, "holds times as fractions of a day")
        if not is_named and (has_rival or self._score(best) < _MIN_AFFINITY or self._is_of_another(best)):
            raise self._question(best, f"may hold its times{f', and so may {others[0].key!r}' if has_rival else ''}")
        earlier = [time for time in others if time.position < best.position]
        if not is_named and earlier and _is_ever_earlier(best, earlier[0]):
            raise self._question(best, f"is at times earlier than {earlier[0].key!r}, and so may be on the next day")
        later = [column for column in self.columns if column.position > best.position]
        is_hour = set(time_formats(best.cells).values()) == {"%H"}
        times = [best, *(units_beside(best, later, "minute", "second") if is_hour else [])]
        return times + [
            other for other in self.columns if other.position == times[-1].position + 1 and other.is_half_day
        ]

    def _may_hold_times(self, column: PartColumn) -> bool:
        """Bare numbers are times only where they fill no amount, and their header names nothing but this date."""
        if self._is_of_another(column) and (column.key in self.taken or column.may_be_span):
            return False
        if not column.is_numeric:
            return True
        is_own = column.subject <= self.date.subject | subject_of(self.field)
        return is_own and (column.key not in self.amounts or column.says("hour"))

    def _is_of_another(self, time: PartColumn) -> bool:
        return time.is_of_another(self.date.subject | subject_of(self.field))

    def _score(self, part: PartColumn) -> float:
        return affinity(part, self.date, self.instants)

    def _zone_column(self, parts: list[PartColumn]) -> list[PartColumn]:
        """Return the column of the date's zones, unless a header or the times themselves give the zone."""
        stated = zone_in_header(" ".join(part.header for part in parts))
        in_times = any("%z" in name.lower() for name in time_formats(parts[-1].cells).values())
        if is_sure_zone(stated) or in_times:
            return []
        zones = [column for column in self.columns if column not in parts and column.is_zone]
        if "timezone" in self.settings:
            # The user's zone replaces a whole column of them, and fills the gaps of any other.
            zones = [column for column in zones if column.has_gaps_beside(self.date)]
        if len(zones) == 1:
            # One zone serves all the times of a row, unless it is named for another of them.
            subject = zones[0].subject
            others = [column for column in self.columns if column not in (*parts, *zones) and column.subject & subject]
            is_anothers = self._score(zones[0]) < 3 and any(column.key in self.instants for column in others)
            return [] if is_anothers else zones
        return sorted(zones, key=self._score, reverse=True)[:1]

    def _with_stated_zone(self, fitted: Fit, parts: list[PartColumn]) -> Fit:
        """Use the file's zone where nothing nearer states one, and say where the zone came from."""
        dates = cast("DateOptions", fitted.rule)
        stated = zone_in_header(" ".join(part.header for part in parts))
        if is_sure_zone(stated) and fitted.problem:
            return fitted
        source = "header" if is_sure_zone(stated) else ""
        is_open = "timezone" not in self.settings and (dates.timezone == "UTC" or (stated and fitted.problem))
        if not source and is_open and (zone := zone_of_file(self.draft, [part.key for part in parts])):
            if not zone.is_sure:
                raise self._zone_question(zone)
            options = fitted.rule.model_dump(include={"formats", "locales", "pivot", "year"}, exclude_defaults=True)
            kept = {key: json.dumps(value, ensure_ascii=False) for key, value in options.items()}
            if zone_in_header(f"({zone.name})") != zone.name and zone.setting:
                kept["timezone"] = zone.setting  # A document may name a zone in words that a header would not.
            fitted = fit_joined(self.draft, self.field, parts, self.settings | kept, zone=zone.name)
            source = zone.where
        if source and (timezone := cast("DateOptions", fitted.rule).timezone):
            self.draft.notes.append(f"{self.field}: its times are in {timezone}, as the {source} says.")
        return fitted

    def _zone_question(self, zone: FileZone) -> AmbiguityError:
        setting = shlex.quote(f"{self.field}.timezone={zone.setting or 'Europe/Berlin'}")
        utc = shlex.quote(f"{self.field}.timezone=UTC")
        zones = dict.fromkeys([zone.setting or "UTC", "UTC"])
        choices = [Reading(f"times in {name}", settings={self.field: {"timezone": name}}) for name in zones]
        return AmbiguityError(
            f"The times of column {self.date.key!r} have no zone, and the {zone.where} is {zone.name!r}.",
            f"add --set {setting} for that or another zone, or --set {utc} for times in UTC",
            [*choices, AnyValue("time zone", "Europe/Berlin").reading(self.field, "timezone")],
        )

    def _question(self, time: PartColumn, cause: str) -> AmbiguityError:
        columns = json.dumps([self.date.header, time.header], ensure_ascii=False)
        pin, setting = shlex.quote(f"{self.date.key}={self.field}"), shlex.quote(f"{self.field}.columns={columns}")
        settings = {self.field: {"columns": columns}}
        return AmbiguityError(
            f"Column {self.date.key!r} has no time of day for {self.field}. Column {time.key!r} {cause}.",
            f"add --map {pin} --set {setting} to read them together, or {leave_out(time)}",
            [
                Reading("read them together", settings=settings, pins={self.date.key: [self.field]}),
                leaving_out(time.key),
            ],
        )


def _is_ever_earlier(end: PartColumn, start: PartColumn) -> bool:
    clocks = []
    for column in (end, start):
        cells = [f"2000-01-01 {(cell or '').strip()}" for cell in column.sample]
        times = parse_dates(set(cells), [f"%Y-%m-%d {name}" for name in set(time_formats(column.cells).values())])
        clocks.append([times[cell].replace(tzinfo=None) if cell in times else None for cell in cells])
    return any(last < first for last, first in zip(*clocks, strict=True) if last and first)
