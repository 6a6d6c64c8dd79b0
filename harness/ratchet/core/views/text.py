"""The pieces that every terminal view is made of. Text from users' data and from agents stays text."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 80
MIN_COLUMN_WIDTH = 10
# Control characters can move the cursor or retitle a window, and the others reorder or hide text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def value(item: object, max_length: int = 48) -> str:
    """Show a value on one line, in quotes if it is text."""
    text = json.dumps(item, ensure_ascii=False)
    return text if len(text) <= max_length else f"{text[: max_length - 3]}..."


def inline(text: str) -> str:
    """Put a name or a message on one line, so that it cannot pose as a line of ours."""
    return re.sub(r"\s*[\n\r]\s*", " ", text)


def wrapped(text: str, first: str = "", rest: str | None = None, width: int = WIDTH) -> list[str]:
    """Wrap text to the screen. The first line starts with `first`, and the others with `rest` or as many spaces."""
    lines = textwrap.wrap(
        inline(text),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines or [first]


def paragraphs(texts: Iterable[str], first: str = "", rest: str | None = None) -> list[str]:
    return [line for text in texts for line in wrapped(text, first, rest)]


def labelled(rows: Iterable[tuple[str, str]], width: int, indent: str = "") -> list[str]:
    """Show each text beside its label. A row with no text is left out."""
    return [line for label, text in rows if text for line in wrapped(text, f"{indent}{label:<{width}}")]


def join_sections(sections: Iterable[Sequence[str]]) -> list[str]:
    """Put a blank line between the sections that have any lines."""
    lines: list[str] = []
    for section in sections:
        if lines and section:
            lines.append("")
        lines += section
    return lines


def table(rows: Sequence[Sequence[str]], left: int = 1, *, fit: bool = False) -> list[str]:
    """Line up the rows. The first `left` columns are text, and the others are figures that align on the right.

    With `fit`, the last column of text is wrapped if the table is too wide for the screen.
    """
    cells = [[inline(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    excess = sum(widths) + 2 * (len(widths) - 1) - WIDTH
    if fit and excess > 0 and widths[left - 1] > MIN_COLUMN_WIDTH:
        widths[left - 1] = max(widths[left - 1] - excess, MIN_COLUMN_WIDTH)
        cells = [part for row in cells for part in _wrap_cell(row, left - 1, widths[left - 1])]
    lines = []
    for row in cells:
        padded = [cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row)]
        lines.append("  ".join(padded).rstrip())
    return lines


def _wrap_cell(row: list[str], column: int, width: int) -> list[list[str]]:
    first, *rest = textwrap.wrap(row[column], width) or [""]
    return [[*row[:column], first, *row[column + 1 :]], *([""] * column + [text] for text in rest)]


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def figure(score: float | None) -> str:
    return "none" if score is None else f"{score:.2f}"


def position(record: int, row: int | None, file: str | None = None) -> str:
    """Say where a record is: by its number, and by its source row if that is known."""
    if row is None:
        return f"record {record:,}"
    return f"record {record:,} (row {row:,} of {file})" if file else f"record {record:,} (row {row:,})"
