"""Finds the columns that complete a date: its month and day, its time, and its time zone."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.date_formats import HALF_DAY
from ratchet.adapters.values.date_guesses import guess_formats, guess_time_format
from ratchet.adapters.values.dates import parse_dates
from ratchet.adapters.values.iso_codes import fold
from ratchet.adapters.values.words import words
from ratchet.adapters.values.zones import is_main_abbreviation, meanings

MIDNIGHT = r"(?:[T ]0?0:00(?::00(?:\.0+)?)?Z?| 12:00(?::00)? AM)$"
"""What a database adds to a date that it keeps in a date-time column."""
_NO_DATE = re.compile(r"(?:1899-12-3[01]|1900-01-01|1970-01-01|12/30/1899|30[./]12[./]1899)[T ]")
"""What a database puts before a time that it keeps in such a column."""
_MAX_CELLS = 200
_MIN_SHARE = 0.6
_STEM_LETTERS = 5

# Headers are folded, so these have no accents. The first two may end a longer word, as in "Startzeit".
_DATE_WORD = r"date|datum|dato|fecha|data|dag|day|tag|jour|tarih|дата|日期|日付|日|dt|\bdia"
_TIME_WORD = r"time|uhrzeit|zeit|heure|hora|horario|orario|tijd|tijdstip|tid|czas|godzina|saat|время|时间|時間|時刻"
_TIME_WORD += r"|hhmm(?:ss)?|tm|\b(?:ora|hh|hour|hr|stunde|uhr|cas|klo|kl)"
_ZONE_WORD = r"time ?zone|\btz|zeitzone|tijdzone|tidszone?|fuseau|zona horaria|\bfuso|\bhuso|(?:utc|gmt) ?offset|时区"
_OTHER_WORDS = r"\b(?:of|de|du|di|la|del|at|on|in|utc|gmt|local|zone|offset|horaire|name|id|col|column|attribute|\d+)"
_ID_WORD = r"\bid|\bname"
_DURATION = re.compile(
    r"dura[tcz]|dauer|duree|duur|elapsed|length|total|spent|worked|respons|processing|handling|\b(?:hours|lap|pace|wait|break)\b"
)
_SPANS = {"run", "running", "prep", "cook", "play", "travel", "lead", "cycle", "up", "down", "over", "idle", "talk"}
"""With "time" these name a length of time, unless a date is named for them too."""
_UNITS = {
    "year": r"year|jahr|\b(?:yr|yyyy|annee|an|ano|anno|jaar|ar|rok|год)|年",
    "month": r"month|monat|\b(?:mo|mon|mm|mois|mes|mese|maand|manad|miesiac|месяц)|月",
    "day": r"day of month|day ?ofmonth|day|tag|\b(?:dy|dd|jour|dia|giorno|dag|dzien|день)|日",
    "minute": r"minute|minuto|\b(?:min|mi|mm)",
    "second": r"second|sekunde|segundo|\b(?:sec|ss)",
}
_NOT_THE_SUBJECT = re.compile(
    rf"(?:{'|'.join([_ZONE_WORD, *_UNITS.values(), _DATE_WORD, _TIME_WORD, _OTHER_WORDS])})\b"
)
_UNIT_CELLS = {
    "year": r"[12]\d{3}",
    "month": r"0?[1-9]|1[0-2]|[^\W\d]{3,}\.?",
    "day": r"0?[1-9]|[12]\d|3[01]",
    "minute": r"[0-5]?\d",
    "second": r"[0-5]?\d",
}


def subject_of(header: str) -> frozenset[str]:
    """Return the words that say what a column's dates or times are of: "start" for "Start Time (UTC)"."""
    text = _folded(re.sub(r"[(\[].*[)\]]", "", header))
    return frozenset(word for word in _NOT_THE_SUBJECT.sub("", text).split() if not is_main_abbreviation(word))


@lru_cache(maxsize=4096)
def _folded(header: str) -> str:
    return fold(" ".join(words(header)))


def time_formats(cells: Collection[str]) -> dict[str, str]:
    """Return the format of each cell that is a time of day. The widest of bare numbers shows what they all hold."""
    numbers = {cell: match for cell in cells if (match := re.fullmatch(r"(\d+)(\.0|)", cell))}
    width = max((len(match[1]) for match in numbers.values()), default=0)
    packed = "%H" if width <= 2 else "%K" if width <= 4 else "%N"
    formats = {cell: packed + match[2] for cell, match in numbers.items()}
    for cell in cells:
        start = match[0] if (match := _NO_DATE.match(cell)) else ""
        if time_format := guess_time_format(cell.removeprefix(start)):
            formats[cell] = start + time_format
    return formats


@dataclass(frozen=True, eq=False)
class PartColumn:
    """A column, as what may be a part of a date."""

    key: str
    header: str
    position: int
    sample: pl.Series

    @cached_property
    def cells(self) -> list[str]:
        distinct = self.sample.drop_nulls().head(10 * _MAX_CELLS).str.strip_chars().unique(maintain_order=True)
        return [cell for cell in distinct.head(_MAX_CELLS) if cell and cell.lower() not in USUAL_NULLS]

    @cached_property
    def subject(self) -> frozenset[str]:
        return subject_of(self.header)

    @property
    def may_be_span(self) -> bool:
        return bool(self.subject & _SPANS)

    def is_of_another(self, subjects: Collection[str]) -> bool:
        """Whether its header names a time of something that is none of these, as "Pickup Time" does beside "Date"."""
        stems = {word[:_STEM_LETTERS] for word in self.subject}
        return bool(stems) and self.says(_TIME_WORD) and stems.isdisjoint(word[:_STEM_LETTERS] for word in subjects)

    def has_gaps_beside(self, other: "PartColumn") -> bool:
        return bool((self._is_blank & ~other._is_blank).any())

    @property
    def _is_blank(self) -> pl.Series:
        return self.sample.fill_null("").str.strip_chars().str.to_lowercase().is_in(["", *USUAL_NULLS])

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"(?:{pattern})\b", _folded(self.header)))

    def is_unit(self, unit: str) -> bool:
        if not self.says(_UNITS[unit]) or self.says("week|weekday|wochentag"):
            return False
        return self._mostly([cell for cell in self.cells if re.fullmatch(_UNIT_CELLS[unit], cell)])

    @cached_property
    def is_day(self) -> bool:
        """Whether it holds whole dates with no time."""
        days = []
        for cell in self.cells:
            guess = guess_formats(re.sub(MIDNIGHT, "", cell))
            if guess and all("%d" in name and "%M" not in name for name in guess.formats.values()):
                days.append(cell)
        return self._mostly(days)

    @cached_property
    def is_time(self) -> bool:
        if _DURATION.search(_folded(self.header)):
            return False
        is_padded = {len(cell) for cell in self.cells} in ({4}, {6}) and min(self.cells).startswith("0")
        is_named = self.says(_TIME_WORD) or (is_padded and not self.subject and not self.says(_ID_WORD))
        # Without a header that says so, 930 and 9.30 are numbers.
        cells = [cell for cell in self.cells if is_named or re.search(r"\d(?:[:h]\d| ?[aApP]\.?[mM])", cell)]
        formats = time_formats(cells)
        if {"%H", "%H.0"} & set(formats.values()) and not self.says(r"hour|\bhr|\bhh|hora|heure|stunde|\bora"):
            return False
        dated = [f"2000-01-01 {cell}" for cell in formats]
        times = parse_dates(dated, [f"%Y-%m-%d {name}" for name in set(formats.values())])
        if self.is_numeric and len(times) < 0.95 * len(self.cells):
            return False
        return self._mostly(times)

    @cached_property
    def is_numeric(self) -> bool:
        return self._mostly([cell for cell in self.cells if re.fullmatch(r"\d+(?:\.\d+)?", cell)])

    @cached_property
    def is_half_day(self) -> bool:
        return self._mostly([cell for cell in self.cells if re.fullmatch(HALF_DAY, cell, re.IGNORECASE)])

    @cached_property
    def is_fraction_of_day(self) -> bool:
        return self.says(_TIME_WORD) and self._mostly([cell for cell in self.cells if re.match(r"0[.,]\d{2}", cell)])

    @cached_property
    def is_zone(self) -> bool:
        """A header that says so is enough, so that names which are not understood become a question."""
        if self.says(_ZONE_WORD + r"|\btzid|\btzname"):
            return bool(self.cells) and not self.is_day and not self.is_time
        if self.says("zone|zona|offset"):
            # A zone may be one of delivery, and an offset one of bytes.
            names = [
                cell for cell in self.cells if re.match(r"[A-Z]{2}|[+-]|0$|\w+/|Eastern|Central|Mountain|Pacific", cell)
            ]
            return self._mostly(names) and names != ["0"] and all(map(meanings, self.cells))
        if not self.sample.head(10 * _MAX_CELLS).cast(pl.Float64, strict=False).null_count():
            return False
        plain = r"(?:Africa|America|Asia|Australia|Europe|Pacific|US)/[\w/-]+|UTC|(?:UTC|GMT)[+-][\d:]+|[+-]\d\d:\d\d"
        names = [
            cell for cell in self.cells if re.fullmatch(plain, cell) or (cell.isupper() and is_main_abbreviation(cell))
        ]
        return self._mostly(names) and all(map(meanings, names))

    def _mostly(self, cells: Collection[str]) -> bool:
        return bool(cells) and len(cells) >= _MIN_SHARE * len(self.cells)


def units_beside(column: PartColumn, others: Collection[PartColumn], *units: str) -> list[PartColumn]:
    """Return the columns of these units that have the same subject, as far as the first that is missing."""
    found: list[PartColumn] = []
    for unit in units:
        alike = (other for other in others if other not in (column, *found) and other.subject == column.subject)
        if not (part := next((other for other in alike if other.is_unit(unit)), None)):
            break
        found.append(part)
    return found


def affinity(part: PartColumn, date: PartColumn, field_subjects: Mapping[str, frozenset[str]]) -> float:
    """Score how surely a time or a zone is of this date. `field_subjects` has those of the fields by their columns."""
    score = 0.5 / (part.position - date.position) if part.position > date.position else 0.0
    if part.subject == date.subject:
        return score + 4
    if part.subject & (date.subject | field_subjects.get(date.key, frozenset())):
        return score + 3
    if not part.subject or not date.subject:
        return score + 1 + (date.key in field_subjects)
    # Headers in a language that is not known here tell nothing against the column next to the date.
    return score + (not part.says(_TIME_WORD) and abs(part.position - date.position) == 1)
