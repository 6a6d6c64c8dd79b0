"""Counts the values that agents are shown beyond their brief, and gives shapes in their place once there are enough."""

import json
import math
import re
from collections.abc import Iterable, Mapping

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.evaluation.sent_rows import cut
from ratchet.adapters.sources.tally import shape_of
from ratchet.core.briefing import quoted
from ratchet.core.views.text import inline

CHARACTERS_PER_VALUE = 100
"""A message in which a value may stand unquoted counts as one value for so many characters."""
MAX_MESSAGE_LENGTH = 1500
MAX_ITEMS = 8
QUOTE = re.compile(r""""(?:[^"\\\n]|\\.)*"?|(?<!\w)'(?:[^'\\\n]|\\.)*'?""")
"""A message may have cut a long quote before its closing mark."""
WITHHELD_MESSAGE = "<a message that could quote values>"
USED_UP = (
    "The allowance of values that the person agreed to send is used up. "
    "From here on, a value that you have not seen is given as <its shape>. Counts are still exact."
)


class Allowance:
    """Each distinct text counts once. `held_back` of them are kept until `release` is called."""

    def __init__(self, limit: int, held_back: int = 0) -> None:
        self._left = limit - held_back
        self._held_back = held_back
        self._known = {""}
        self._has_withheld = False

    def release(self) -> None:
        self._left += self._held_back
        self._held_back = 0

    def add_known(self, texts: Iterable[str]) -> None:
        """Take note of texts that cost nothing, because the agent has them already."""
        self._known.update(cut(text).strip() for text in texts)

    def notice(self) -> list[str]:
        """Return the line that says so, if something was withheld since the last call."""
        has_withheld, self._has_withheld = self._has_withheld, False
        return [USED_UP] if has_withheld else []

    def row(self, cells: Mapping[str, JsonValue]) -> str:
        """Write a row of the partner's. Other `[read]` options make a header of any row, so headers count too."""
        return "{" + ", ".join(f"{self.quote(header)}: {self.quote(cell)}" for header, cell in cells.items()) + "}"

    def quote(self, value: JsonValue) -> str:
        """Write a cell, an output or a whole record on one line. A record's keys come from the adapter."""
        if isinstance(value, dict):
            return "{" + ", ".join(f"{quoted(key)}: {self.quote(part)}" for key, part in value.items()) + "}"
        if isinstance(value, list):
            rest = [f"and {len(value) - MAX_ITEMS:,} more"] if len(value) > MAX_ITEMS else []
            return "[" + ", ".join([*map(self.quote, value[:MAX_ITEMS]), *rest]) + "]"
        if value is None or isinstance(value, bool):
            return quoted(value)
        if not self._take(cut(str(value)).strip()):
            return _as_shape(str(value))
        return quoted(cut(value) if isinstance(value, str) else value)

    def message(self, text: str) -> str:
        """Return one of Ratchet's own messages, in which every value is in quotes."""

        def replace(match: re.Match[str]) -> str:
            value = _unquoted(match[0])
            if not self._take(cut(value).strip()):
                return _as_shape(value)
            return match[0] if value == cut(value) else quoted(cut(value))

        return QUOTE.sub(replace, text)

    def free_text(self, text: str) -> str:
        """Return a message from a reader or from the adapter's Python, which may hold values anywhere."""
        text = text[:MAX_MESSAGE_LENGTH]
        cost = max(math.ceil(len(text) / CHARACTERS_PER_VALUE), len(QUOTE.findall(text)))
        return text if self._take(text, cost) else WITHHELD_MESSAGE

    def with_headers(self, text: str, headers: Iterable[str]) -> str:
        """Return a message that may name any of these columns, without quotes."""
        named = [header for header in headers if inline(header).strip() in inline(text)]
        costs = {cut(header).strip(): math.ceil(len(header) / CHARACTERS_PER_VALUE) for header in named}
        return text if all(self._take(header, cost) for header, cost in costs.items()) else WITHHELD_MESSAGE

    def _take(self, text: str, cost: int = 1) -> bool:
        if text in self._known:
            return True
        if cost > self._left:
            self._has_withheld = True
            return False
        self._left -= cost
        self._known.add(text)
        return True


def _unquoted(quote: str) -> str:
    try:
        return str(json.loads(quote))
    except ValueError:
        return quote[1:].removesuffix(quote[0])


def _as_shape(text: str) -> str:
    text = text.encode(errors="replace").decode()
    return f"<{quoted(pl.select(shape_of(pl.lit(text))).item())[1:-1]}>"
