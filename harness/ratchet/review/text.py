"""The pieces that every terminal view is made of. Partners' and agents' text stays text."""

import json
import re
import textwrap
from collections.abc import Sequence

WIDTH = 80
# Control characters can move the cursor or retitle a window, and these others reorder or hide text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def value(item: object, longest: int = 48) -> str:
    """A value on one line, in quotes if it is text."""
    text = json.dumps(item, ensure_ascii=False)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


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
