"""The pieces that every terminal view is made of. Partners' and agents' text stays text."""

import json
import re
import textwrap
from collections.abc import Sequence

from pydantic import JsonValue

WIDTH = 80
LONGEST_VALUE = 48


def value(item: JsonValue) -> str:
    """A value on one line, in quotes if it is text."""
    text = json.dumps(item, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 3]}..."


def inline(text: str) -> str:
    """A name or a message on one line, so that it cannot pose as a line of ours."""
    return re.sub(r"\s*[\n\r]\s*", " ", text)


def wrapped(text: str, first: str = "", rest: str | None = None) -> list[str]:
    indent = " " * len(first) if rest is None else rest
    options = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(inline(text), WIDTH, initial_indent=first, subsequent_indent=indent, **options) or [first]  # type: ignore[arg-type]


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """The first `left` columns are text; the others are figures, and line up on the right."""
    cells = [[inline(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    justified = (
        (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return ["  ".join(row).rstrip() for row in justified]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(score: float | None) -> str:
    return "none" if score is None else f"{score:.2f}"
