"""Splits delimited text into cells with Python's strict parser, which defines what a file means."""

import csv
import importlib.util
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

from ratchet.readers import limits
from ratchet.readers.header import MAX_SEARCHED_ROWS
from ratchet.readers.rows import TextRow
from ratchet.workspace.errors import InputError

NO_DELIMITER = "\ud800"
"""The parser must have a delimiter of one character, and decoded text never holds a lone surrogate."""
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
"""Some exporters state the delimiter for Excel on a first line such as `sep=;`."""
FORMULA = re.compile(r'="([^"]*)"')


def _load_parser() -> Any:
    """Return a copy of the module behind `csv`. Each copy has its own limit on cells, so the host's stays as it is."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


PARSER = _load_parser()


class ParsedHead(NamedTuple):
    rows: list[TextRow]
    """The rows above the first fault."""
    has_fault: bool


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str = ""
    spaced: bool = False
    """Whether a space follows each delimiter."""

    def parse(self, name: str, lines: Iterable[str], first_line: int) -> Iterator[tuple[TextRow, int]]:
        """Yield each row, with the number of the line after it."""
        PARSER.field_size_limit(limits.MAX_CELL_CHARACTERS)
        line = first_line
        # The parser asks for a line only when it needs one, so any line after a row's first begins inside quotes.
        tidied = (self._tidy(text, number > line) for number, text in enumerate(lines, first_line))
        is_long = len(self.delimiter) > 1
        reader = PARSER.reader(
            tidied,
            delimiter=self._mark,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.spaced,
            strict=True,
        )
        try:
            for cells in reader:
                if is_long:
                    cells = [cell.replace(NO_DELIMITER, self.delimiter) for cell in cells]
                next_line = first_line + reader.line_num
                yield TextRow(line, cells), next_line
                line = next_line
        except PARSER.Error as error:
            raise _parse_error(name, line, str(error)) from None

    def parse_head(self, text: str, max_rows: int | None = MAX_SEARCHED_ROWS) -> ParsedHead:
        """Parse the start of a file as far as it goes. A fault is left for the full read to report."""
        if self._splits_plainly(text):
            lines = islice(split_lines(text), max_rows)
            cells = [bare.split(self.delimiter) if (bare := line.rstrip("\r\n")) else [] for line in lines]
            return ParsedHead(list(map(TextRow, count(1), cells)), has_fault=False)
        rows = []
        try:
            for row, _ in islice(self.parse("", split_lines(text), 1), max_rows):
                rows.append(row)
        except InputError:
            return ParsedHead(rows, has_fault=True)
        return ParsedHead(rows, has_fault=False)

    def is_merged(self, row: TextRow) -> bool:
        """Tell whether each line of this row would be a whole record, if a stray quote did not join them."""
        lines = [line for line in split_lines(self.delimiter.join(row.cells)) if line.strip()]
        widths = [line.count(self.delimiter) + 1 for line in lines]
        # The first line may seem wider, since its quote may have been opened for a cell that holds a delimiter.
        return len(lines) > 1 and widths[0] >= len(row.cells) and set(widths[1:]) == {len(row.cells)}

    def _splits_plainly(self, text: str) -> bool:
        """Tell whether the parser would do no more with the text than cut its lines at each delimiter."""
        if any(mark and mark in text for mark in (self.quote, self.escape)):
            return False
        return bool(self.delimiter) and not self.spaced and len(text) <= limits.MAX_CELL_CHARACTERS

    @cached_property
    def _mark(self) -> str:
        """The one character that stands for the delimiter in what the parser is given."""
        return self.delimiter if len(self.delimiter) == 1 else NO_DELIMITER

    @cached_property
    def _padding(self) -> re.Pattern[str]:
        """A pattern for a quote that spaces part from the edge of a cell."""
        quote = re.escape(self.quote)
        mark = re.escape(self._mark)
        return re.compile(rf"{quote}(?: +(?![^{mark}\r\n])|(?<=[{mark} ] {quote})|(?<=^ {quote}))")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        """A pattern for one cell and its delimiter. It has groups if the cell is quoted, with or without padding."""
        quote = re.escape(self.quote)
        mark = re.escape(self._mark)
        escape = re.escape(self.escape)
        escaped = f"|{escape}." if escape else ""
        quoted = f"{quote}(?:[^{quote}{escape}]|{quote}{quote}{escaped})*+{quote}"
        unclosed = f"{' *' if self.spaced else ''}{quote}.*"
        return re.compile(
            rf" *({quoted}) *({mark}|[\r\n]+|\Z)|{unclosed}|(?:[^{mark}{escape}]{escaped})*{mark}?", re.DOTALL
        )

    def _tidy(self, line: str, is_in_quotes: bool) -> str:
        """Return a line as the parser needs it: with a delimiter of one character, and no spaces around quotes."""
        if len(self.delimiter) > 1:
            line = line.replace(self.delimiter, NO_DELIMITER)
        if self.escape:
            line = self._keep_backslashes(line)
        if not self.quote or self.quote not in line or self.delimiter == " " or not self._padding.search(line):
            return line
        opening = self.quote if is_in_quotes else ""
        return self._cell.sub(lambda cell: cell[1] + cell[2] if cell[1] else cell[0], opening + line)[len(opening) :]

    def _keep_backslashes(self, line: str) -> str:
        """Double each escape that escapes nothing. Exporters leave `C:\\data` as it is, and the parser would not."""
        special = self._mark + self.quote + self.escape + "\r\n"

        def protect(pair: re.Match[str]) -> str:
            return pair[0] if pair[1] in special else self.escape + pair[0]

        return re.sub(re.escape(self.escape) + "(.)", protect, line)


def split_lines(text: str) -> list[str]:
    # str.splitlines also breaks at form feeds and at several Unicode characters, which are text here.
    return io.StringIO(text, newline="").readlines()


def has_formulas(data: bytes) -> bool:
    """Tell whether some cell may be written as `="007"`."""
    # The search for one byte is far quicker than that for two.
    return b"=" in data and b'="' in data


def without_formulas(row: TextRow) -> TextRow:
    """Turn `="007"` into `007`. Exporters write the former so that Excel keeps the zeros."""
    return TextRow(row.line, [match[1] if (match := FORMULA.fullmatch(cell)) else cell for cell in row.cells])


def _parse_error(name: str, line: int, reason: str) -> InputError:
    # The csv module has one class of error, so its text is all that tells the causes apart.
    if "limit" in reason:
        cause = f"has an unclosed quote, or a cell over the limit of {limits.MAX_CELL_CHARACTERS:,} characters"
    elif "end of data" in reason:
        cause = "opens a quote that is never closed"
    else:
        cause = "has an unclosed quote, or text after a closing quote"
    return InputError(
        f"Line {line} of {name} {cause}.",
        "correct that line or, if quote marks are ordinary text in this file, use --read quote=none",
    )
