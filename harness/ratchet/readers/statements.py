"""Holds a file to what it says of itself: how many records it has, and that the export was cut."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ratchet.readers.layout import Layout
from ratchet.readers.rows import TextRow
from ratchet.readers.table import ContentError

MAX_NOTE_CHARACTERS = 500
FRAMING_LINES = 2
"""A count of lines, or a trailer's, may take in the header and the trailer itself."""

_NUMBER = r"(\d{1,3}(?:[,.' ]\d{3}){1,4}|\d{1,15})"
_ROWS = r"(?:data )?(?:rows?|records?|lines|entries|transactions|datensätze|zeilen|lignes|registros|filas)"
_DONE = r"(?:affected|selected|returned|exported|extracted|fetched|retrieved|found|listed|total|in total|in set)"
_EXPORT = r"(?:exports?|results?|result set|output|data|report|file|list|download|query|table|rows|records)"

CLAUSE_END = re.compile(r"[;|()\[\]]|[,.] | [-–—] ")
COUNTS = [
    re.compile(
        rf"(?:.*: |(?:.* )?(?:total(?: of)?|contains|exported|returned|showing|found) )?{_NUMBER} (?:total )?{_ROWS}"
        rf"(?: (?:were )?{_DONE})?(?: (?:on|at|by|as of) .*| in [\d.]+ ?\w*)?"
    ),
    re.compile(
        rf"(?:total )?(?:(?:number|no|num) of )?(?:(?:rows?|records?|line) ?count|count|(?!row |record ){_ROWS})"
        rf"(?: {_DONE}| in (?:this )?file)? ?[:= ] ?{_NUMBER}"
    ),
]
TRAILER = re.compile(r"(?:trailer|trailer record|trlr?|eof|footer|end of (?:file|data)):?((?: [\d.,-]+)+)")
OTHER_ROWS = re.compile(
    r"exclu|omit|skip|reject|remov|filter|match|delet|fail|error|duplicat|invalid|hidden|limit|max|previous|last"
    r"|\bnew\b|added|updated|changed|missing|per page|header"
)
"""A clause with one of these words counts some rows other than the file's records."""
PART = re.compile(
    rf"(?:(?:showing|displaying|first|{_ROWS}) (?:\d+ ?(?:-|–|to) ?)?[\d,.]+|[\d,.]+ {_ROWS}|[\d,.]+(?= .* {_ROWS}))"
    rf" (?:out )?of {_NUMBER}"
)
LIMIT = re.compile(
    rf"(?:(?:limited|capped|restricted|truncated) (?:to|at)|(?:limit|maximum)(?: of|:| is)?|only(?: the)? first"
    rf"|showing(?: only)?(?: the)? first)(?: the first)? {_NUMBER} (?:{_ROWS}|results)"
)
CUT = re.compile(
    rf"(?:^(?:\w+: )?|{_EXPORT} (?:(?:was|were|is|are|has been|have been) )?)"
    r"(?:truncated|cut off|cut short|incomplete|aborted|interrupted|stopped|timed out)"
    r"(?:$|[.,;:!)\]]| (?:after|at|to|due|because|by|-))"
    rf"|(?:partial|incomplete|truncated) {_EXPORT}\b|\d more {_ROWS}"
    rf"|(?:more|further) {_ROWS} (?:are )?(?:available|not shown)"
    rf"|(?:row|record|export|size) limit (?:of [\d,]+ )?(?:was |has been )?(?:reached|exceeded)|too many {_ROWS}"
    rf"|(?:reached|exceeded) the (?:\w+ ){{0,2}}(?:limit|allowed volume|number of {_ROWS})"
    rf"|maximum .*{_ROWS} (?:reached|exceeded)"
)
FAILURE = re.compile(
    r"^(?:(?:fatal |sql ?)?error|fatal|exception)(?: \d{3,}|: (?!0$|none$))|^ora-\d{5}|^msg \d+, level \d"
    rf"|^traceback \(|^(?:\w+: )?{_EXPORT} failed\b"
)
"""This matches what a program or a database prints in place of the remaining records."""
NOT_CUT = re.compile(r"\b(?:not?|never|if|may be) (?!shown)|[:=] ?(?:no|false|0)$|decimal|character|digit")
PAGE = re.compile(r"\bpage (\d{1,9}) ?(?:of|/) ?(\d{1,9})\b")
NOTE = re.compile(
    r"[#*†]+ |©|```|-- |---|(?:sources?|notes?|n\.?b\.?|remarks?|disclaimer|warning|legend|filters?"
    r"|applied filters|(?:last )?updated|(?:report |run |export )?date|as of|contact|currency"
    r"|units?|quelle|hinweis|fuente|nota)\s?:"
    r"|(?:report |data |file )?(?:generated|exported|printed|prepared|extracted|downloaded)"
    r"(?::| (?:on|at|by|from)\b| \d)|created(?::| (?:on|at) \d)"
    r"|\W*end of (?:the )?(?:report|file|data|export|list|statement)\W*$"
    r"|page \d+ ?(?:of|/) ?\d|copyright (?:©|\(c\)|\d)",
    re.IGNORECASE,
)

COUNT_KEY = re.compile(
    r"count|total(count|records|rows|results)|(records?|rows?|results?)count|(num|numberof)(records|rows)"
)
PAGING_KEY = re.compile(r".*(page|offset|cursor).*|next.*|previous|limit|skip|start.*|hasmore")


class _Count(NamedTuple):
    line: int
    numbers: list[int]
    """A trailer may hold several numbers, of which one is the count."""
    slack: int = 0
    is_of_section: bool = False
    """Whether it stands among the records, where it need not count them all."""


class Statements:
    """Collects what the rows that are not records say of the file, to be checked when the records are counted."""

    def __init__(self, name: str, layout: Layout) -> None:
        self._name = name
        self._unchecked = layout.unchecked
        self._counts: list[_Count] = []
        self._cuts: dict[int, int] = {}
        """From the line of a note to the number of records from which it means that the export was cut."""

    def add(self, row: TextRow, *, is_footer: bool, is_of_section: bool = False) -> None:
        text = _plain_text(row)
        if (limit := _cut_from(text, is_footer=is_footer)) is not None:
            self._cuts[row.line] = limit
        if count := _count_in(text, row.line):
            self._counts.append(count._replace(is_of_section=is_of_section))

    def check(self, records: int) -> None:
        """Raise ContentError if the file says that it was cut, or that it has another number of records."""
        for line, limit in self._cuts.items():
            if records >= limit and "cut" not in self._unchecked:
                raise _cut_error(f"Line {line} of {self._name}")
        # Each section of a file may have a count of its own.
        if "count" in self._unchecked or sum(count.numbers[0] for count in self._counts) == records:
            return
        for count in self._counts:
            is_part = count.is_of_section and count.numbers[0] < records
            if not (is_part or any(0 <= number - records <= count.slack for number in count.numbers)):
                raise _count_error(f"Line {count.line} of {self._name}", count.numbers[0], records)


def is_statement(row: TextRow) -> bool:
    """Tell whether a row gives the number of records, or says that the export was or may be cut."""
    text = _plain_text(row)
    return _cut_from(text, is_footer=True) is not None or _count_in(text, row.line) is not None


def is_known_note(row: TextRow) -> bool:
    """Tell whether a row is worded as only notes are, such as "Source: ..." or "(12 rows)"."""
    return bool(NOTE.match(row.filled[0])) or is_statement(row)


def check_wrapper(
    name: str, members: Mapping[str, object], columns: Sequence[str], records: int, layout: Layout
) -> None:
    """Raise ContentError if the `members` that stand beside a document's records contradict them."""
    values = {_plain_key(key): str(value).lower() for key, value in members.items()}
    if "cut" not in layout.unchecked and "true" in (values.get("truncated"), values.get("istruncated")):
        raise _cut_error(name)
    # One page of several gives the count of them all, and a key that the records have too may be their sum.
    if "count" in layout.unchecked or any(map(PAGING_KEY.fullmatch, values)):
        return
    keys = set(filter(COUNT_KEY.fullmatch, values)) - set(map(_plain_key, columns))
    for key in sorted(keys):
        if re.fullmatch(r"\d{1,15}", values[key]) and int(values[key]) != records:
            raise _count_error(name, int(values[key]), records)


def _plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def _plain_text(row: TextRow) -> str:
    """Return a row as one line in lower case. A number that was split at its commas is put together again."""
    text = "\0".join(row.filled)[:MAX_NOTE_CHARACTERS].lower()
    if not re.match(r"tr|eof|footer|end", text):
        text = re.sub(r"(?<=\d)\0(?=\d{3}\b)", ",", text)
    text = re.sub(r"(?<=\d)\0(?=\D)(?!rows|records)", "; ", text)
    text = re.sub(r"(\d (?:rows|records))\0", r"\1; ", text)
    text = text.replace("(s)", "s").replace("no. of", "no of")
    return " ".join(re.sub(r"[\0_]", " ", text).split()).strip("#*-=.…<> ")


def _count_in(text: str, line: int) -> _Count | None:
    if trailer := TRAILER.fullmatch(text):
        numbers = [_integer(word) for word in trailer[1].split() if re.fullmatch(_NUMBER, word)]
        return _Count(line, numbers, FRAMING_LINES) if numbers else None
    if re.fullmatch(r"(19|20)\d\d \w+|.*: (19|20)\d\d (records|transactions|entries)", text) and "row" not in text:
        return None  # This is a title such as "2024 transactions".
    for clause in CLAUSE_END.split(text):
        if OTHER_ROWS.search(clause):
            continue
        for pattern in COUNTS:
            if match := pattern.fullmatch(clause.strip()):
                return _Count(line, [_integer(match[1])], FRAMING_LINES if re.search(r"\bline", clause) else 0)
    part = PART.search(text)
    return _Count(line, [_integer(part[1])]) if part and not OTHER_ROWS.search(text) else None


def _cut_from(text: str, *, is_footer: bool) -> int | None:
    """Return the number of records from which a note means that the export was cut, or None if it never does."""
    if CUT.search(text.lstrip("([")) and not NOT_CUT.search(text):
        return 0
    if is_footer and FAILURE.search(text):
        return 0
    if limit := LIMIT.search(text):
        return _integer(limit[1])
    page = PAGE.search(text) if is_footer else None
    return 0 if page and int(page[1]) < int(page[2]) else None


def _integer(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _cut_error(subject: str) -> ContentError:
    return ContentError(
        f"{subject} says that the export was cut, so records are missing.",
        "ask the partner for the whole export or, if this part is what you want, use --read unchecked=cut",
    )


def _count_error(subject: str, stated: int, records: int) -> ContentError:
    return ContentError(
        f"{subject} gives the number of records as {stated:,}, but the file has {records:,}.",
        "ask the partner to send it again or, if that figure counts something else, use --read unchecked=count",
    )
