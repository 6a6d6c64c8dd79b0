"""Tells which lines of a text are a table's header and rules, and whether the text is lined up at all."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from statistics import median_high

from ratchet.readers.rows import cell_kind

MAX_SEARCHED_LINES = 200
FILLER = "\0"
"""This follows a character once for each further position that it takes."""
PART = re.compile(r"[^ ]+(?: [^ ]+)*")
"""This matches words that no run of spaces parts."""
RULE = re.compile(r"(?=.*(?:--|==|──|━━|══|\|:?-:?\|))[-=+|: \u2500-\u257f]+")
BAR = re.compile(r"(?<!\\)[|│┃║┆]")
PAGE_NUMBER = re.compile(r"(?<! ) *+\b(?i:page|seite|p[aá]gina|blad|sida|side)[: ]+\d+")
DETAIL = re.compile(rf": |:$|\d{{5}}|{PAGE_NUMBER.pattern}")
"""A line with this in it is a detail of the export or a record, and not a header."""


def split_lines(text: str) -> list[str]:
    """Return the lines without a byte-order mark, page breaks or padding, and with spaces for tabs."""
    text = text.removeprefix("\ufeff").rstrip("\0\x1a").replace("\f", "").replace("\r\n", "\n").replace("\r", "\n")
    if "\xa0\xa0" in text:
        text = text.replace("\xa0", " ")  # The table was copied from a web page.
    return [line.rstrip(" ") for line in text.expandtabs().split("\n")]


def has_gap(line: str) -> bool:
    return "  " in line.strip()


def rule_under(lines: Sequence[str], index: int) -> str:
    """Return the line under this one if it is a rule that marks several columns, and otherwise no text."""
    below = lines[index + 1] if index + 1 < len(lines) else ""
    is_rule = RULE.fullmatch(below) and not RULE.fullmatch(lines[index])
    has_columns = len(below.split()) > 1 and len(lines[index].split()) > 1
    return below if is_rule and (has_columns or BAR.search(lines[index])) else ""


def find_ruled_header(lines: Sequence[str]) -> int | None:
    for index, line in enumerate(lines[:MAX_SEARCHED_LINES]):
        # There may be a rule over the totals too, and then a record is above it.
        if rule_under(lines, index) and _is_labels(BAR.sub("  ", line)):
            return index
    return None


def find_first_line(lines: Sequence[str]) -> int | None:
    """Return the index of the header, or of the first record if there is none. Return None if no line has parts."""
    if (ruled := find_ruled_header(lines)) is not None:
        return ruled
    parts = {index: len(PART.findall(line)) for index, line in _with_words(lines).items() if has_gap(line)}
    if not parts:
        return None
    usual = median_high(parts.values())
    wide = [index for index, line in _with_words(lines).items() if len(line.split()) >= usual]
    first_full = next((index for index in wide if parts.get(index, 0) >= usual and not _is_title(lines, index)), None)
    if first_full is None:
        return min(parts)
    if _is_labels(lines[first_full]) and not (first_full - 1 in parts and _is_labels(lines[first_full - 1])):
        return first_full
    # Headers may be only one space apart, and a rule or a blank line may set them off.
    above = max((index for index in _with_words(lines) if index < first_full), default=None)
    while above is not None and above - 1 in parts and not _is_labels(lines[above]):
        above -= 1  # This is a record with a blank cell.
    is_header = above in wide and _is_labels(lines[above]) and (above in parts or above == first_full - 1)
    return above if is_header else first_full


def find_headers(lines: Sequence[str], first: int) -> list[int]:
    """Return the index of the header of each table. One in the same columns as the table above is a part of that."""
    headers: list[int] = []
    for index, line in enumerate(lines):
        may_begin = index == 0 or not has_gap(lines[index - 1])
        if index != first and not (may_begin and has_gap(line) and _heads_records(lines, index)):
            continue
        if not headers or not _is_in_columns(line, lines[headers[-1]]):
            headers.append(index)
    return headers


def _heads_records(lines: Sequence[str], index: int) -> bool:
    """Tell whether a line is labels over a rule, or over lines in its columns: one with a figure, or two."""
    header = lines[index]
    if RULE.fullmatch(header) or BAR.search(header) or not _is_labels(header):
        return False
    if rule_under(lines, index):
        return True
    records = list(takewhile(lambda line: has_gap(line) and _is_in_columns(line, header), lines[index + 1 : index + 3]))
    return len(records) > 1 or any(not _is_labels(line) for line in records)


def _is_in_columns(line: str, header: str) -> bool:
    """Tell whether each part of a line begins or ends where a word of the header does."""
    edges = {edge for word in re.finditer(r"[^ ]+", header) for edge in word.span()}
    return all(edges.intersection(part.span()) for part in PART.finditer(line))


def is_lined_up(lines: Sequence[str], first: int) -> bool:
    """Tell whether the lines from `first` on are made of parts that begin or end together, or are as many."""
    table = list(_with_words(lines[first:]).values())
    with_gaps = [line for line in table if has_gap(line)]
    counts = [len(PART.findall(line)) for line in with_gaps]
    if len(with_gaps) < 2 or len(with_gaps) <= len(table) / 2:
        return False
    if first > 0 and lines[first - 1] and max(counts) == 2 and not _is_labels(lines[first]):
        return False  # This is one header over values such as "12  Oak Street".
    edges = Counter(edge for line in with_gaps for part in list(PART.finditer(line))[1:] for edge in part.span())
    shares_edge = max(edges.values()) >= max(2, 0.6 * len(with_gaps))
    return shares_edge or (len(set(counts)) == 1 and has_gap(table[0]) and (first == 0 or counts[0] > 2))


def in_positions(lines: list[str], encoding: str) -> list[str]:
    """Return the lines with FILLER in them, if their writer counted bytes or the screen's cells for characters."""
    others = [line for line in lines if not line.isascii()]
    characters = set("".join(others))
    if not characters:
        return lines
    on_screen = {character: 1 + (unicodedata.east_asian_width(character) in "WF") for character in characters}
    in_bytes = {character: len(character.encode(encoding, "replace")) for character in characters if character > "~"}
    sample = lines[:MAX_SEARCHED_LINES] + others[:MAX_SEARCHED_LINES]

    def count_edges(fillers: dict[int, str]) -> int:
        return len({edge for line in sample for part in PART.finditer(line.translate(fillers)) for edge in part.span()})

    measures = [
        {ord(key): key.ljust(size, FILLER) for key, size in sizes.items()} for sizes in ({}, on_screen, in_bytes)
    ]
    best = min(measures, key=count_edges)
    return [line if line.isascii() else line.translate(best) for line in lines]


def _with_words(lines: Sequence[str]) -> dict[int, str]:
    """Return the first lines that are neither blank nor a rule, by their indexes."""
    return {index: line for index, line in enumerate(lines[:MAX_SEARCHED_LINES]) if line and not RULE.fullmatch(line)}


def _is_labels(line: str) -> bool:
    return not DETAIL.search(line) and all(cell_kind(part) in ("text", "year") for part in PART.findall(line))


def _is_title(lines: Sequence[str], index: int) -> bool:
    """Tell whether a line is a detail such as `Depot: North   Page 1`, with a header somewhere below it."""
    is_set_apart = not any(lines[index + 1 : index + 2]) and not any(map(has_gap, lines[:index]))
    if _is_labels(lines[index]):
        below = list(_with_words(lines[index + 1 :]).values())[:4]
        is_header_next = len(below) > 1 and has_gap(below[0]) and _is_labels(below[0])
        return is_set_apart and is_header_next and not any(map(_is_labels, below[1:]))
    is_detail = re.search(r"[^\W\d]: ", lines[index]) or PAGE_NUMBER.search(lines[index])
    has_header_below = any(has_gap(line) and _is_labels(line) for line in _with_words(lines[index:][:12]).values())
    return bool(is_set_apart or is_detail) and has_header_below
