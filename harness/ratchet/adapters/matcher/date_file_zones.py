"""Finds the time zone that a file states outside its header and its records."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.values.stated_zones import is_sure_zone, zone_in_header, zone_in_title
from ratchet.adapters.values.zones import meanings, zone_setting
from ratchet.readers.surroundings import description_cells, wrapper_members

_ZONE_KEY = re.compile(r"time[ _-]?zone|zeitzone|(?<![a-z])tz(?:id|name)?(?![a-z])|(?:utc|gmt)[ _-]?offset", re.I)
_PLAIN_ZONE_KEY = re.compile(r"[\W\d_]*(?:time[ _-]?zone|zeitzone|tz)[ _-]?(?:id|name)?", re.IGNORECASE)


class FileZone(NamedTuple):
    name: str
    where: str
    is_sure: bool = True
    """If not, it may be the zone of something else, or it has no one meaning."""

    @property
    def setting(self) -> str | None:
        """The value of `timezone` that it most likely stands for."""
        if self.name.upper() == "GMT":
            return "UTC"
        return next((place or zone_setting(zone) for zone, place in meanings(self.name)), None)


def zone_of_file(draft: AdapterDraft, keys: Collection[str]) -> FileZone | None:
    """Return the zone that is stated for these columns under the header, above it, or beside a document's records."""
    part = draft.source.parts[0]
    path, read = part.file.path, draft.source.adapter.read
    skipped = {rows.what: range(rows.line, rows.line + rows.rows) for rows in part.summarize().skipped}
    if "description" in skipped:
        stated = map(zone_in_header, description_cells(path, read, skipped["description"], keys))
        if name := next(filter(is_sure_zone, stated), None):
            return FileZone(name, "column's description")
    if name := next(filter(None, map(zone_in_title, part.summarize().titles)), None):
        return FileZone(name, "title")
    members = [member for member in wrapper_members(path, read, _ZONE_KEY) if member.value != "0"]
    plain = [member for member in members if member.is_of_records and _PLAIN_ZONE_KEY.fullmatch(member.key)]
    if not members:
        return None
    key, value, _ = (plain or members)[0]
    is_sure = len({member.value for member in plain}) == 1 and len(meanings(value)) == 1
    # A bare number may count hours, minutes or seconds, either way from UTC.
    zone = FileZone(value, f"document's {key!r}", is_sure and not re.fullmatch(r"[+-]?[\d.]{1,3}", value))
    return None if zone.setting == "UTC" else zone
