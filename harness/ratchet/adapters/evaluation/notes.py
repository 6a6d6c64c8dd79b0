"""What a reviewer should know of a change beside its figures."""

import json
import re
from collections.abc import Mapping
from itertools import chain
from typing import TYPE_CHECKING, cast

import polars as pl

from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import is_part_of, names_of
from ratchet.adapters.steps.tables import CODE_LIST, OtherTables
from ratchet.readers import find_columns, open_table
from ratchet.workspace.files import Files, read_text

if TYPE_CHECKING:
    from ratchet.adapters.steps.join import JoinStep

MAX_VALUES_SHOWN = 8
MAX_VALUE_LENGTH = 60
MIN_QUOTED_LENGTH = 3
LIKELY_ENCODINGS = ("cp1252", "cp850", "cp437", "cp1250", "iso8859-15", "mac-roman")
AROUND_NOT_ASCII = r".{0,20}[^\x00-\x7f].{0,20}"
STRING_LITERAL = re.compile(r"\"([^\"\n]+)\"|'([^'\n]+)'")


def review_notes(before: SourceSet, after: SourceSet, name: str, base: Files, edited: Mapping[str, str]) -> list[str]:
    """Say how the source is read, what is skipped or unfilled, and which partner values would be committed."""
    new = after.get(name)
    if new is None:
        return []
    old = before.get(name)
    deliveries = after.deliveries(name)
    notes = []
    if before.is_broken(name):
        notes.append(
            "The current adapter no longer fits the file or the schema. The figures before are those of its rules "
            "that still work."
        )
    if old is None or old.adapter.read != new.adapter.read or before.is_broken(name):
        notes.append(f"Read as {new.adapter.read.describe()}.")
        notes += _decoded_cells(new, deliveries)
    notes += _skipped_rows(deliveries)
    unfilled = [field for field, spec in new.schema.fields.items() if spec.required and field not in new.converters]
    if unfilled:
        notes.append(f"Required, and not filled: {', '.join(unfilled)}.")
    for path, text in edited.items():
        if other := next((source for source in after.sources if adapter_path(source) == path), None):
            values = _values_in_adapter(before.get(other), after.deliveries(other))
        elif re.fullmatch(CODE_LIST, path):
            values = _values_in_code_list(path, old, deliveries)
        else:
            values = _values_in_code(read_text(base, path) or "", text, deliveries)
        notes += _committed_values(path, sorted(values))
    return notes


def _decoded_cells(new: Source, deliveries: list[Source]) -> list[str]:
    """Show what a guessed encoding makes of the characters that are not ASCII, with a new one in each cell."""
    if not any(layout.guessed for layout in new.adapter.read.layouts):
        return []
    shown: list[str] = []
    # The newest delivery comes first, since it is the one that a new layout was guessed for.
    for column in chain.from_iterable(map(_partner_cells, reversed(deliveries))):
        texts = pl.concat([pl.Series([column.name]), column.cast(pl.String)])
        for text in texts.str.extract(AROUND_NOT_ASCII, 0).drop_nulls().unique(maintain_order=True):
            is_new = any(not character.isascii() and character not in "".join(shown) for character in text)
            if is_new and len(shown) < MAX_VALUES_SHOWN:
                shown.append(text)
    if not shown:
        return []
    cells = ", ".join(json.dumps(text, ensure_ascii=False) for text in shown)
    pinned = {layout.encoding for layout in new.adapter.read.layouts}
    first, *others = [name for name in LIKELY_ENCODINGS if name not in pinned] or LIKELY_ENCODINGS
    return [
        f"The guessed encoding gives {cells}. If that is garbled, name another, as in --read encoding={first}. "
        f"Other likely ones are {', '.join(others)}."
    ]


def _skipped_rows(deliveries: list[Source]) -> list[str]:
    notes = []
    for source in deliveries:
        for part in source.parts:
            skipped = [f"{rows.what} ({rows.rows:,}, from line {rows.line:,})" for rows in part.summarize().skipped]
            if skipped:
                notes.append(f"Skipped in {part.file.name}: {'; '.join(skipped)}.")
    return notes


def _committed_values(path: str, values: list[str]) -> list[str]:
    if not values:
        return []
    shown = ", ".join(json.dumps(value[:MAX_VALUE_LENGTH], ensure_ascii=False) for value in values[:MAX_VALUES_SHOWN])
    if len(values) > MAX_VALUES_SHOWN:
        shown += f" and {len(values) - MAX_VALUES_SHOWN:,} more"
    return [f"Commits partner values in {path}: {shown}."]


def _values_in_adapter(old: Source | None, deliveries: list[Source]) -> set[str]:
    """Return the values that its options and conditions gain, and the new constants of cases that are cells."""
    if not deliveries:
        return set()
    new = deliveries[0]
    quoted = new.adapter.quoted_values - (old.adapter.quoted_values if old else set())
    return quoted | _among_cells(_constants_of_cases(new) - _constants_of_cases(old), deliveries)


def _constants_of_cases(source: Source | None) -> set[str]:
    rules = [rule for rule in source.adapter.fields.values() if rule.cases] if source else []
    return {str(case.rule.constant) for rule in rules for case in rule.all_cases if case.rule.constant is not None}


def _values_in_code_list(path: str, old: Source | None, deliveries: list[Source]) -> set[str]:
    """Return the codes that a list gains, which are the partner's as the keys of a lookup are, and any other cells."""
    old_codes, old_cells = _read_code_list(path, old)
    codes, cells = _read_code_list(path, deliveries[0])
    return (codes - old_codes) | _among_cells(cells - codes - old_cells, deliveries)


def _read_code_list(path: str, source: Source | None) -> tuple[set[str], set[str]]:
    """Return the cells that the source's joins match on, and all the cells."""
    codes: set[str] = set()
    cells: set[str] = set()
    if source is None:
        return codes, cells
    tables = OtherTables(source.adapter.tables, source.files, None, source.adapter.read)
    for step in source.adapter.steps:
        join = cast("JoinStep", step)
        if step.do == "join" and source.adapter.tables[join.table].file == path:
            headers = [names_of(header) for header in join.on.values()]
            with tables.open(join.table, headers) as table:
                keys = {column.key for names in headers for column in find_columns(table.columns, names)}
                for column in chain.from_iterable(table.batches()):
                    (codes if column.name in keys else cells).update(column.drop_nulls().str.strip_chars().unique())
    return codes - {""}, (codes | cells) - {""}


def _values_in_code(old: str, new: str, deliveries: list[Source]) -> set[str]:
    """Return the string literals that the change adds and that are cells of the source."""
    added = {text for text in _literals(new) - _literals(old) if len(text) >= MIN_QUOTED_LENGTH}
    return _among_cells(added, deliveries)


def _among_cells(texts: set[str], deliveries: list[Source]) -> set[str]:
    found: set[str] = set()
    for source in deliveries if texts else ():
        for column in _partner_cells(source):
            cells = column.str.strip_chars()
            found.update(cells.filter(cells.is_in(list(texts))).unique())
    return found


def _partner_cells(source: Source) -> list[pl.Series]:
    """Return a sample of the cells, before the steps and after them, without those that the adapter supplies."""
    adapter = source.adapter
    code_lists = [name for name, table in adapter.tables.items() if table.file]
    columns = [cells for cells in source.sample if not any(is_part_of(cells.name, name) for name in code_lists)]
    if not adapter.steps:
        return columns + [source.cells(field) for field, rule in adapter.fields.items() if len(rule.columns) > 1]
    if any(step.files for step in adapter.steps):
        columns = []  # A script may have written any of these cells.
    table = open_table(source.parts[0].file.path, source.pipeline.read, source.pipeline.wanted)
    return [*columns, *next(table.batches(), [])]


def _literals(code: str) -> set[str]:
    return {double_quoted or single_quoted for double_quoted, single_quoted in STRING_LITERAL.findall(code)}
