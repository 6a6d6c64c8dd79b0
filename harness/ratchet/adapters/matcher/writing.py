"""Turns a changed adapter into the smallest edit of its file, which keeps the file's comments and layout."""

from collections.abc import MutableMapping
from itertools import takewhile
from operator import eq
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from ratchet.adapters.adapter import Adapter
from ratchet.core.proposal import Edit


def edits_for(path: str, text: str | None, before: Adapter, after: Adapter) -> list[Edit]:
    old, new = (adapter.model_dump(mode="json", exclude_defaults=True) for adapter in (before, after))
    if old == new:
        return []
    if not text:
        return [Edit(file=path, old_string="", new_string=tomlkit.dumps(new))]
    newline = "\r\n" if "\r\n" in text else "\n"
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    old, new = ({"read": {}, "fields": {}} | tables for tables in (old, new))
    # tomlkit would put a new table in the midst of dotted keys, where it captures those that follow.
    inline = isinstance(document.get("fields"), InlineTable)
    added = {field: new["fields"].pop(field) for field in after.fields if field not in before.fields and not inline}
    _update(document, old, new)
    changed = tomlkit.dumps(document)
    if added:
        changed = f"{changed.rstrip()}\n\n{tomlkit.dumps({'fields': added})}"
    return [_smallest(path, text, changed.replace("\n", newline))]


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict) and isinstance(table.get(key), MutableMapping):
            _update(table[key], old.get(key, {}), value)
        elif isinstance(table.get(key), list) and isinstance(value, list) and value[: len(table[key])] == table[key]:
            table[key].extend(value[len(table[key]) :])
        else:
            table[key] = value


def _smallest(path: str, old: str, new: str) -> Edit:
    """The lines that differ, and as many around them as make them unique."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    while True:
        quoted = "".join(before[head : len(before) - tail])
        if quoted and old.find(quoted) == old.rfind(quoted):
            return Edit(file=path, old_string=quoted, new_string="".join(after[head : len(after) - tail]))
        head, tail = max(0, head - 1), max(0, tail - 1)


def _shared(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
