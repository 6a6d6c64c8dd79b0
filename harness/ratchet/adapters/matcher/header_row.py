"""Asks whether a first row is a header, where neither the schema nor the values below it say so."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.matcher.candidates import CandidateColumn
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.readers import ROW
from ratchet.readers.formats import format_named
from ratchet.readers.header import header_or_record
from ratchet.readers.rows import cell_kind
from ratchet.workspace.errors import AmbiguityError

MIN_NAME_SIMILARITY = 0.6
MIN_DESCRIPTION_SIMILARITY = 0.8
MAX_HEADER_WORDS = 4
MAX_COMPARED_VALUES = 200
MAX_EXCEPTIONS = 0.02
MIN_EVIDENCE = 5
"""A first row is a header once it differs from so many values that are all alike in that respect."""
MIN_KNOWN_SHARE = 0.7
TRAITS: list[Callable[[str], object]] = [
    lambda cell: " " in cell,
    lambda cell: any(map(str.isdigit, cell)),
    lambda cell: cell[0].isupper(),
    lambda cell: "_" in cell,
    str.isupper,
    len,
]


def check_header(draft: AdapterDraft) -> None:
    """Raise AmbiguityError if the row that was taken for the header may as well be the first record."""
    read = draft.source.adapter.read
    if read.header_line or read.columns or "header_line" not in format_named(str(read.format)).options:
        return
    part = draft.source.parts[0]
    line = part.sample[ROW][0] - 1 if part.sample.height else 0
    if line == 0 or read.header_rows > 1 or any(draft.brief.overrides.pins.values()) or _is_supported(draft):
        return
    raise AmbiguityError(
        f"{part.file.name} may have no header row: line {line} names no field of the schema, "
        "and is text like the records below it.",
        "name its columns with --read columns=NAME,NAME,... "
        f"or, if that line is the header, use --read header_line={line}",
        header_or_record(line),
        [column.header for column in draft.source.columns],
    )


def _is_supported(draft: AdapterDraft) -> bool:
    scorer = draft.assigner.scorer
    columns = [scorer.columns[column.key] for column in draft.source.columns if column.header]
    words = SchemaWords(draft.schema)
    # A sentence may hold a field's name by chance.
    for column in (column for column in columns if len(column.header.split()) <= MAX_HEADER_WORDS):
        for field, spec in draft.schema.fields.items():
            if (
                words.name_similarity(column.header, spec) >= MIN_NAME_SIMILARITY
                or words.description_similarity(column.header, spec) >= MIN_DESCRIPTION_SIMILARITY
                or column.header in scorer.target(field).approved_headers
            ):
                return True
    if not any(column.header for column in columns) and len(columns) > 1:
        return True  # The headers only number their columns.
    headers = {column.key: column.header.strip() for column in draft.source.columns}
    return sum(_evidence(headers[column.key], column) for column in columns) >= MIN_EVIDENCE


def _evidence(header: str, column: CandidateColumn) -> int:
    """Return how many of a column's values show that its header is not one of them. It is negative if it is one."""
    values = [text for cell in column.cells.text.drop_nulls().head(MAX_COMPARED_VALUES) if (text := cell.strip())]
    if not values:
        return 0
    kinds = list(map(cell_kind, values))
    if kinds.count("text") < len(kinds) / 2:
        return MIN_EVIDENCE if cell_kind(header) not in kinds else 0
    if header in values:
        return -MIN_EVIDENCE
    for gazetteer, share in column.gazetteer_scores.items():
        if share >= MIN_KNOWN_SHARE:
            if gazetteer.score(ColumnValues(pl.Series([header])).profile) > 0:
                return -MIN_EVIDENCE
            if gazetteer.is_complete:
                return MIN_EVIDENCE
    return _count_unlike(header, values)


def _count_unlike(header: str, values: list[str]) -> int:
    """Count the values, if they all have some trait that the header lacks."""
    for trait in TRAITS:
        usual, count = Counter(map(trait, values)).most_common(1)[0]
        if count >= (1 - MAX_EXCEPTIONS) * len(values) and trait(header) != usual and count > 1:
            return count
    # Where every value comes again and again, one that does not is no value.
    return len(values) if min(Counter(values).values()) > 2 else 0
