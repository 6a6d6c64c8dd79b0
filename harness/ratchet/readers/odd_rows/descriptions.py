"""Recognizes the rows under a header that describe the columns, as survey tools and data loggers write them."""

import re
from collections.abc import Sequence

from ratchet.readers.likeness import PLACEHOLDER, compare, form_of
from ratchet.readers.odd_rows.verdicts import OddRow
from ratchet.readers.rows import TextRow, cell_kind, filled_at

MAX_DESCRIPTIONS = 3
MAX_COMPARED_COLUMNS = 100
MIN_PHRASE_WORDS = 3
MARKED = re.compile(r"[(\[{<].*[)\]}>]|#[a-z].*|.*\?")
"""Units, tags, machine names and questions are written like this."""


def find_descriptions(header: TextRow, rows: Sequence[TextRow]) -> list[OddRow]:
    """Return a verdict for each of the first rows that has words over the dates, numbers and codes below."""
    count = 0
    while count < min(MAX_DESCRIPTIONS, len(rows) - 1) and _has_only_words(rows[count]):
        count += 1
    records = [row for row in rows[count:] if row.filled]
    verdicts: list[OddRow] = []
    for row in rows[:count]:
        # In a table of nothing but text, the records have only words too.
        verdict = _judge(header, row, records) or _judge_names(header, row, rows[-1])
        if verdict is None:
            break
        goes_on = bool(verdicts) and verdicts[-1].is_sure and not row.cells[0].strip()
        verdicts.append(verdict._replace(is_sure=verdict.is_sure or goes_on))
    return verdicts


def _has_only_words(row: TextRow) -> bool:
    return len(row.filled) > 1 and all(cell_kind(cell) == "text" for cell in row.filled)


def _judge(header: TextRow, row: TextRow, records: Sequence[TextRow]) -> OddRow | None:
    if not records or compare(row, records).like:
        return None
    typed = []
    for position, cell in enumerate(map(str.strip, row.cells[:MAX_COMPARED_COLUMNS])):
        forms = [form_of(value) for value in filled_at(records, position)]
        if cell and not PLACEHOLDER.fullmatch(cell) and forms.count("text") < len(forms) / 5:
            typed.append((position, cell))
    if not typed or len(row.filled) <= header.extent / 2 - 1:
        return None
    words = {cell for _, cell in typed}
    # A record may have a word such as "absent" for each of its numbers, but then it has a name as well.
    if len(words) > 2 and len(typed) == len(row.filled):
        return OddRow("description", is_sure=True)
    hints = sum(bool(MARKED.fullmatch(cell)) or (_bare(header.cell(at)) or " ") in _bare(cell) for at, cell in typed)
    if hints:
        return OddRow("description", is_sure=hints > 1 or _count_names(header, row) > 1)
    if len(words) > 1 or all(len(cell.split()) >= MIN_PHRASE_WORDS for cell in words):
        return OddRow("description", is_sure=False)
    return None


def _judge_names(header: TextRow, row: TextRow, last: TextRow) -> OddRow | None:
    """Judge a row by its cells alone: they may be the headers in another spelling, or all be marked."""
    if row.cells == header.cells or _count_names(header, last):
        return None
    return OddRow("description", True) if _count_names(header, row) > max(1, len(row.filled) * 2 / 3) else None


def _count_names(header: TextRow, row: TextRow) -> int:
    cells = enumerate(map(str.strip, row.cells[:MAX_COMPARED_COLUMNS]))
    return sum(bool(cell and (MARKED.fullmatch(cell) or _bare(cell) == _bare(header.cell(at)))) for at, cell in cells)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
