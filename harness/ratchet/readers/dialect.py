"""How delimited text is split into cells, and the strict parser that has the last word on it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ratchet.readers import limits
from ratchet.readers.header import SEARCHED_ROWS, Row
from ratchet.readers.options import Layout, spell
from ratchet.workspace.errors import AmbiguityError, InputError

DELIMITERS = "\t;|,"
NO_DELIMITER = "\ud800"  # Decoded text never holds a lone surrogate.
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
DECIMAL_LIST = re.compile(r"[^,;|\t\r\n]+[\r\n]+-?[\d.]+,\d+(?:[\r\n]+-?[\d.]+(?:,\d+)?)*\s*")
"""One header over numbers with a decimal comma, which is then no delimiter."""
FORMULA = re.compile(r'="([^"]*)"')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str = ""
    spaced: bool = False
    """A space follows each delimiter."""

    def rows(self, name: str, lines: Iterable[str], first: int) -> Iterator[tuple[Row, int]]:
        """Each row, and the number of the line after it."""
        csv.field_size_limit(limits.CELL_CHARACTERS)
        reader = csv.reader(
            map(self._keep_backslashes, lines) if self.escape else lines,
            delimiter=self.delimiter or NO_DELIMITER,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.spaced,
            strict=True,
        )
        line = first
        try:
            for cells in reader:
                yield Row(line, cells), (line := first + reader.line_num)
        except csv.Error as error:
            raise _unparsed(name, line, str(error)) from None

    def _keep_backslashes(self, line: str) -> str:
        """Exporters that escape quotes often leave `C:\\data` as it is, and the parser would drop that backslash."""
        special = self.delimiter + self.quote + self.escape + "\r\n"
        pairs = re.escape(self.escape) + "(.)"
        return re.sub(pairs, lambda pair: pair[0] if pair[1] in special else self.escape + pair[0], line)

    def head(self, text: str, count: int | None = SEARCHED_ROWS) -> tuple[list[Row], bool]:
        """The rows above the first fault, and whether there is one. The full read reports it."""
        rows = []
        try:
            for row, _ in islice(self.rows("", lines_of(text), 1), count):
                rows.append(row)
        except InputError:
            return rows, True
        return rows, False

    def is_merged(self, row: Row) -> bool:
        """Whether each line of this row would be a whole record, were a stray quote not joining them."""
        lines = [line for line in lines_of(self.delimiter.join(row.cells)) if line.strip()]
        widths = [line.count(self.delimiter) + 1 for line in lines]
        # The first may seem wider: its quote was opened because that cell holds a delimiter.
        return len(lines) > 1 and widths[0] >= len(row.cells) and set(widths[1:]) == {len(row.cells)}


def lines_of(text: str) -> list[str]:
    # str.splitlines also breaks at form feeds and at several Unicode characters, which are text here.
    return io.StringIO(text, newline="").readlines()


def unwrap(row: Row) -> Row:
    """Exporters write `="007"` so that Excel keeps the zeros."""
    return Row(row.line, [match[1] if (match := FORMULA.fullmatch(cell)) else cell for cell in row.cells])


def _unparsed(name: str, line: int, reason: str) -> InputError:
    way_out = "correct that line or, if quote marks are ordinary text in this file, use --read quote=none"
    if "limit" in reason:
        cause = f"has an unclosed quote, or a cell over the limit of {limits.CELL_CHARACTERS:,} characters"
    elif "end of data" in reason:
        cause = "opens a quote that is never closed"
    else:
        cause = "has an unclosed quote, or text after a closing quote"
    return InputError(f"Line {line} of {name} {cause}.", way_out)


def pinned(text: str, layout: Layout, suffix: str) -> Dialect:
    """The layout's dialect, and what this delivery says of itself."""
    delimiter = ("\t" if suffix == ".tsv" else ",") if layout.delimiter is None else layout.delimiter
    quote = '"' if layout.quote is None else layout.quote
    if (stated := SEP_LINE.match(text)) and stated[1] not in (quote, layout.escape) and stated[1].isascii():
        delimiter = stated[1]
    return _with_spacing(text, Dialect(delimiter, quote, layout.escape))


def _with_spacing(text: str, dialect: Dialect) -> Dialect:
    if not dialect.delimiter.strip() or f"{dialect.delimiter} " not in text:
        return dialect
    mark, quote = re.escape(dialect.delimiter), re.escape(dialect.quote)
    quoted = quote and re.search(rf"{mark} +{quote}[^{quote}]*{quote}({mark}|[\r\n]|$)", text)
    spaced = replace(dialect, spaced=True)
    # Inside a quoted cell the same characters mean nothing, and then the rows come out alike.
    if quoted and spaced.head(text, None)[0] != dialect.head(text, None)[0]:
        cells = (cell for row in dialect.head(text, None)[0] for cell in row.cells)
        if any(cell.startswith(" ") and cell.lstrip().startswith(dialect.quote) for cell in cells):
            return spaced
    return dialect if re.search(rf"{mark}[^ \r\n]", text) else spaced


def sniff(name: str, text: str, layout: Layout, suffix: str) -> Dialect:
    """The dialect that splits the first rows most evenly, among those that `layout` leaves open."""
    usual = pinned(text, layout, suffix)
    open_choice = layout.delimiter is None and not SEP_LINE.match(text)
    if open_choice and DECIMAL_LIST.fullmatch(text):
        return replace(usual, delimiter="")
    delimiters = [mark for mark in DELIMITERS if mark in text and mark not in (usual.quote, usual.escape)]
    scores = {}
    for delimiter in delimiters if open_choice and delimiters else [usual.delimiter]:
        dialect = with_quoting(text, replace(usual, delimiter=delimiter, spaced=False), layout)
        scores[dialect] = _evenness(dialect.head(text)[0])
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    if not scores[best][0]:
        return with_quoting(text, usual, layout)
    # Commas turn up in headers and values; the other delimiters seldom do.
    if others and scores[others[0]] == scores[best] and "," not in (best.delimiter, others[0].delimiter):
        one, other = spell(best.delimiter), spell(others[0].delimiter)
        raise AmbiguityError(
            f"{name} is ambiguous: its delimiter may be {one} or {other}.", f"say which, as in --read delimiter={one}"
        )
    return best


def with_quoting(text: str, dialect: Dialect, layout: Layout) -> Dialect:
    if layout.quote is None and "'" not in (dialect.delimiter, dialect.escape) and "'" in text:
        edge = re.escape(dialect.delimiter) + r"\r\n"
        single, double = (len(re.findall(rf"(?<![^{edge}]) ?{q}[^{q}\r\n]*{q}(?![^{edge}])", text)) for q in "'\"")
        candidate = _with_spacing(text, replace(dialect, quote="'"))
        even = _evenness(candidate.head(text)[0]), _evenness(dialect.head(text)[0])
        if (
            not double
            and single
            and (even[0] > even[1] or (even[0] == even[1] and single >= len(lines_of(text)) - 1 > 1))
        ):
            dialect = candidate
    dialect = _with_spacing(text, dialect)
    if dialect.quote and not dialect.escape and "\\" not in (dialect.quote, dialect.delimiter) and "\\" in text:
        escaped = replace(dialect, escape="\\")
        (rows, fault), (plain_rows, plain_fault) = escaped.head(text, None), dialect.head(text, None)
        if (len(rows) > len(plain_rows) and plain_fault) or (not fault and _evenness(rows) > _evenness(plain_rows)):
            return escaped
    return dialect


def _evenness(rows: list[Row]) -> tuple[float, int]:
    """The share of the rows that lie in a table of several columns, header included, and its width."""
    widths = [len(row.cells) for row in rows if row.filled]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0, 0
    width = max(counts, key=lambda width: (counts[width], width))
    start = widths.index(width)
    # A comma in every number splits the records evenly too, but it does not split the header.
    return (counts[width] / len(widths) if counts[width] > (len(widths) - start) / 3 else 0), width
