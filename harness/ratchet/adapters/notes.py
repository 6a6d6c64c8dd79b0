"""What a reviewer should know of a change beside its figures."""

import json
import re
from collections.abc import Mapping

from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.sources.source import Source
from ratchet.workspace.files import Files, read_text

MAX_VALUES_SHOWN = 8
SHORTEST_TELLING_VALUE = 3
STRING = re.compile(r"\"([^\"\n]+)\"|'([^'\n]+)'")


def review_notes(before: SourceSet, after: SourceSet, name: str, base: Files, texts: Mapping[str, str]) -> list[str]:
    if name not in after.sources:
        return []
    old, deliveries = before.sources.get(name), after.deliveries(name)
    new, notes = deliveries[0], []
    if before.is_broken(name):
        notes.append("The base does not work whole here. The figures before are those of its rules that still do.")
    if old is None or old.adapter.read != new.adapter.read or before.is_broken(name):
        notes.append(f"Read as {new.adapter.read.describe()}.")
    for part in (part for source in deliveries for part in source.parts):
        skipped = [f"{one.what} ({one.rows:,}, from line {one.line:,})" for one in part.outline.skipped]
        notes += [f"Skipped in {part.file.name}: {'; '.join(skipped)}."] if skipped else []
    if unfilled := [
        field for field, spec in new.schema.fields.items() if spec.required and field not in new.converters
    ]:
        notes.append(f"Required, and not filled: {', '.join(unfilled)}.")
    for path, text in texts.items():
        values = _in_rules(old, new) if path.endswith(".toml") else _in_code(read_text(base, path), text, deliveries)
        if values:
            shown = ", ".join(json.dumps(value[:60], ensure_ascii=False) for value in values[:MAX_VALUES_SHOWN])
            more = f" and {len(values) - MAX_VALUES_SHOWN:,} more" if len(values) > MAX_VALUES_SHOWN else ""
            notes.append(f"Commits partner values in {path}: {shown}{more}.")
    return notes


def _in_rules(old: Source | None, new: Source) -> list[str]:
    was, now = (
        {value for rule in one.adapter.fields.values() for value in rule.quoted} if one else set() for one in (old, new)
    )
    return sorted(now - was)


def _in_code(old: str | None, new: str, deliveries: list[Source]) -> list[str]:
    was, now = ({double or single for double, single in STRING.findall(text or "")} for text in (old, new))
    strings = [string for string in now - was if len(string) >= SHORTEST_TELLING_VALUE]
    columns = [column.str.strip_chars() for source in deliveries for column in source.sample]
    columns += [source.cells(field).str.strip_chars() for source in deliveries for field in source.converters]
    return sorted({value for column in columns for value in column.filter(column.is_in(strings))}) if strings else []
