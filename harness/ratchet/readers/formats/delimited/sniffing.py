"""Finds the dialect of delimited text from its first lines, and checks a delivery against a pinned one."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from ratchet.readers.columns import Wanted, count_in_rows
from ratchet.readers.formats.delimited.dialect import SEP_LINE, Dialect, split_lines
from ratchet.readers.formats.delimited.unusual import unusual_delimiters
from ratchet.readers.layout import Layout, character_name
from ratchet.readers.rows import TextRow
from ratchet.workspace.errors import AmbiguityError, DriftError
from ratchet.workspace.readings import Reading

DELIMITERS = "\t;|,"
DECIMAL_LIST = re.compile(r"[^,;|\t\r\n]+[\r\n]+-?[\d.]+,\d+(?:[\r\n]+-?[\d.]+(?:,\d+)?)*\s*")
"""This matches one header over numbers with a decimal comma, which is then not a delimiter."""
MAX_CHECKED_ROWS = 60


class _Evenness(NamedTuple):
    """How well a dialect splits a text. The greater value is the better."""

    share: float
    """The share of the rows that lie in a table of several columns, header included."""
    width: int


def pinned_dialect(text: str, layout: Layout, extension: str) -> Dialect:
    """Return the layout's dialect, with what this delivery shows of itself: a `sep=` line, and spacing."""
    delimiter = layout.delimiter
    if delimiter is None:
        delimiter = "\t" if extension == ".tsv" else ","
    quote = '"' if layout.quote is None else layout.quote
    stated = SEP_LINE.match(text)
    if stated and stated[1].isascii() and stated[1] not in (quote, layout.escape):
        delimiter = stated[1]
    return _with_spacing(text, Dialect(delimiter, quote, layout.escape))


def sniff(name: str, text: str, layout: Layout, extension: str) -> Dialect:
    """Return the dialect that splits the first rows most evenly, among those that `layout` allows."""
    default = pinned_dialect(text, layout, extension)
    delimiters = []
    if layout.delimiter is None and not SEP_LINE.match(text):
        if DECIMAL_LIST.fullmatch(text):
            return replace(default, delimiter="")
        unusual = [] if len(layout.columns) == 1 else unusual_delimiters(text)
        usual = [mark for mark in DELIMITERS if mark in text and not any(mark in run for run in unusual)]
        delimiters = [mark for mark in unusual + usual if mark not in (default.quote, default.escape)]
    scores = {}
    for delimiter in delimiters or [default.delimiter]:
        dialect = _with_quoting(text, replace(default, delimiter=delimiter, spaced=False), layout)
        scores[dialect] = _evenness(dialect.parse_head(text).rows)
    highest = max(scores.values())
    if highest.share == 0:
        return _with_quoting(text, default, layout)
    best = [dialect for dialect, score in scores.items() if score == highest]
    # Commas turn up in headers and values and the other delimiters seldom do, so a comma loses a tie.
    if len(best) > 1 and best[1].delimiter != ",":
        first = character_name(best[0].delimiter)
        second = character_name(best[1].delimiter)
        raise AmbiguityError(
            f"{name} is ambiguous: its delimiter may be {first} or {second}.",
            f"say which, as in --read delimiter={first}",
            [Reading(f"the delimiter is {mark}", {"delimiter": mark}) for mark in (first, second)],
        )
    return best[0]


def splits_into_columns(rows: list[TextRow]) -> bool:
    return _evenness(rows).share > 0


def check_dialect(name: str, text: str, rows: list[TextRow], dialect: Dialect, layout: Layout, wanted: Wanted) -> None:
    """Raise DriftError if `text`, which `dialect` has split into `rows`, is plainly in another dialect."""
    actual = _with_quoting(text, dialect, layout)
    if actual != dialect:
        change = f"quote {character_name(actual.quote)}" if actual.quote != dialect.quote else "backslash escapes"
        raise DriftError(f"{name} is written with {change}, which the adapter does not expect.")
    fit = _fit(rows, layout, wanted)
    if fit < 1:
        actual = sniff(name, text, Layout(), "")
        if actual.delimiter != dialect.delimiter and _fit(actual.parse_head(text).rows, layout, wanted) > fit:
            raise DriftError(
                f"{name} has the delimiter {character_name(actual.delimiter)}, "
                f"but the adapter expects {character_name(dialect.delimiter)}."
            )


def _fit(rows: list[TextRow], layout: Layout, wanted: Wanted) -> float:
    """Return how well the rows are split, from 0 to 1: the largest share of the wanted columns that one row has."""
    rows = rows[:MAX_CHECKED_ROWS]
    if wanted and not layout.columns:
        return max(count_in_rows((row.cells for row in rows), wanted), default=0) / len(wanted)
    # With no header to look for, only a file that does not split at all is plainly in another dialect.
    return 1 if layout.delimiter == "" or any(len(row.cells) > 1 for row in rows) else 0


def _with_quoting(text: str, dialect: Dialect, layout: Layout) -> Dialect:
    """Return the dialect with the quote, spacing and escape that the text shows."""
    if layout.quote is None and "'" in text and "'" not in (dialect.delimiter, dialect.escape):
        single_quoted = _with_spacing(text, replace(dialect, quote="'"))
        if _has_single_quotes(text, dialect, single_quoted):
            dialect = single_quoted
    dialect = _with_spacing(text, dialect)
    may_escape = dialect.quote and not dialect.escape and "\\" not in (dialect.quote, dialect.delimiter)
    if may_escape and "\\" in text:
        escaped = replace(dialect, escape="\\")
        if _has_escapes(text, dialect, escaped):
            return escaped
    return dialect


def _has_single_quotes(text: str, dialect: Dialect, single_quoted: Dialect) -> bool:
    quoted_cells = _count_quoted_cells(text, dialect.delimiter, "'")
    if quoted_cells == 0 or _count_quoted_cells(text, dialect.delimiter, '"') > 0:
        return False
    with_quotes = _evenness(single_quoted.parse_head(text).rows)
    without_quotes = _evenness(dialect.parse_head(text).rows)
    if with_quotes != without_quotes:
        return with_quotes > without_quotes
    # The rows split alike, so these are apostrophes unless there are as many quoted cells as records.
    records = len(split_lines(text)) - 1
    return records > 1 and quoted_cells >= records


def _count_quoted_cells(text: str, delimiter: str, quote: str) -> int:
    edges = re.escape(delimiter) + r"\r\n"
    return len(re.findall(rf"(?<![^{edges}]) ?{quote}[^{quote}\r\n]*{quote} *(?![^{edges}])", text))


def _has_escapes(text: str, dialect: Dialect, escaped: Dialect) -> bool:
    """Tell whether escapes take the parser past a fault, or split the rows more evenly."""
    plain_head = dialect.parse_head(text, None)
    escaped_head = escaped.parse_head(text, None)
    if plain_head.has_fault and len(escaped_head.rows) > len(plain_head.rows):
        return True
    return not escaped_head.has_fault and _evenness(escaped_head.rows) > _evenness(plain_head.rows)


def _with_spacing(text: str, dialect: Dialect) -> Dialect:
    """Mark the dialect as spaced if a space follows every delimiter, or stands before a quoted cell."""
    if not dialect.delimiter.strip() or f"{dialect.delimiter} " not in text:
        return dialect
    spaced = replace(dialect, spaced=True)
    is_always_spaced = not re.search(rf"{re.escape(dialect.delimiter)}[^ \r\n]", text)
    return spaced if is_always_spaced or _has_spaced_quotes(text, dialect, spaced) else dialect


def _has_spaced_quotes(text: str, dialect: Dialect, spaced: Dialect) -> bool:
    delimiter = re.escape(dialect.delimiter)
    quote = re.escape(dialect.quote)
    if not quote or not re.search(rf"{delimiter} +{quote}[^{quote}]*{quote} *({delimiter}|[\r\n]|$)", text):
        return False
    rows = dialect.parse_head(text, None).rows
    # Inside a quoted cell the same characters mean nothing, and then the rows come out alike.
    if spaced.parse_head(text, None).rows == rows:
        return False
    for row in rows:
        if any(cell.startswith(" ") and cell.lstrip().startswith(dialect.quote) for cell in row.cells):
            return True
    return False


def _evenness(rows: list[TextRow]) -> _Evenness:
    widths = [len(row.cells) for row in rows if row.filled]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return _Evenness(0, 0)
    usual_width = max(counts, key=lambda width: (counts[width], width))
    table_rows = len(widths) - widths.index(usual_width)
    if counts[usual_width] <= table_rows / 3:
        return _Evenness(0, usual_width)
    # The share is of all rows: a comma in every number splits the records evenly too, but not the header.
    return _Evenness(counts[usual_width] / len(widths), usual_width)
