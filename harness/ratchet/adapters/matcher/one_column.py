"""Lets the schema say whether the spaces in a text part its columns, or are within the values of a single one."""

import re
from itertools import islice
from pathlib import Path

from ratchet.adapters.brief import Brief
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.readers import ReadOptions, detect, open_table
from ratchet.readers.choices import MAX_TOP_ROWS
from ratchet.readers.formats import format_of
from ratchet.readers.formats.delimited.unusual import spaces_error
from ratchet.readers.formats.fixed_width.lines import RULE
from ratchet.workspace.errors import DriftError, InputError, RatchetError

MIN_SIMILARITY = 0.6
SPLITTING_OPTIONS = {"format", "delimiter", "widths", "columns", "section"}
DELIMITER = re.compile(r"[,;|\t^~]|  ")


def as_one_column(brief: Brief, path: Path, split: ReadOptions | RatchetError) -> ReadOptions | None:
    """Return how to read each line as one value, if the whole first line names a field and its parts do no better.

    `split` is how the file is read without the schema. Raise AmbiguityError if only its shape speaks for that.
    """
    is_at_spaces = isinstance(split, ReadOptions) and split.delimiter == " "
    may_be_one = not isinstance(split, ReadOptions) or split.format == "fixed" or is_at_spaces
    if not may_be_one or SPLITTING_OPTIONS & brief.overrides.read.keys():
        return None
    try:
        if format_of(path).name != "csv":
            return None
        read = detect(path, {**brief.overrides.read, "delimiter": "none"})
        table = open_table(path, read)
        lines = [line for batch in islice(table.batches(), 1) for line in batch.to_series().drop_nulls()[:MAX_TOP_ROWS]]
    except (InputError, DriftError):
        return None
    header = table.columns[0].header.strip()
    if DELIMITER.search(header) or any(_is_top_of_table(brief, line) for line in lines):
        return None
    by_words = set().union(*(_fields_named(brief, word) for word in header.split()))
    # A header may be near a field's name only because one of its words is that name.
    is_near = len(by_words) < 2 and _fields_named(brief, header)
    has_name_within = any(_fields_named(brief, word, 1) for word in header.split())
    if _fields_named(brief, header, 1) or (is_near and not has_name_within):
        return read
    if is_at_spaces and (is_near or len(brief.schema.fields) == 1):
        raise spaces_error(path.name, len(header.split()))
    return None


def _is_top_of_table(brief: Brief, line: str) -> bool:
    """Tell whether a line is a rule or a header of several columns, so that the first line is only a title."""
    parts = [part for part in DELIMITER.split(line) if part.strip()]
    return bool(RULE.fullmatch(line)) or (len(parts) > 1 and any(_fields_named(brief, part) for part in parts))


def _fields_named(brief: Brief, header: str, min_similarity: float = MIN_SIMILARITY) -> set[str]:
    words = SchemaWords(brief.schema)
    named = {
        name for name, spec in brief.schema.fields.items() if words.name_similarity(header, spec) >= min_similarity
    }
    return named.union(brief.overrides.pins.get(header, ()))
