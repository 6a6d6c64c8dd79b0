"""What a reviewer should know of a change beside its figures."""

import json
import re
from collections.abc import Mapping

from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.sources.source import Source
from ratchet.workspace.files import Files, read_text

MAX_VALUES_SHOWN = 8
MAX_VALUE_LENGTH = 60
MIN_QUOTED_LENGTH = 3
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
    notes += _skipped_rows(deliveries)
    unfilled = [field for field, spec in new.schema.fields.items() if spec.required and field not in new.converters]
    if unfilled:
        notes.append(f"Required, and not filled: {', '.join(unfilled)}.")
    for path, text in edited.items():
        if other := next((source for source in after.sources if adapter_path(source) == path), None):
            values = sorted(_values_in_rules(after.get(other)) - _values_in_rules(before.get(other)))
        else:
            values = _values_in_code(read_text(base, path) or "", text, deliveries)
        notes += _committed_values(path, values)
    return notes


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


def _values_in_rules(source: Source | None) -> set[str]:
    return source.adapter.quoted_values if source else set()


def _values_in_code(old: str, new: str, deliveries: list[Source]) -> list[str]:
    """Return the string literals that the change adds and that are cells of the source."""
    added = [text for text in _literals(new) - _literals(old) if len(text) >= MIN_QUOTED_LENGTH]
    if not added:
        return []
    values: set[str] = set()
    for source in deliveries:
        for column in (*source.sample, *map(source.cells, source.converters)):
            cells = column.str.strip_chars()
            values.update(cells.filter(cells.is_in(added)))
    return sorted(values)


def _literals(code: str) -> set[str]:
    return {double_quoted or single_quoted for double_quoted, single_quoted in STRING_LITERAL.findall(code)}
