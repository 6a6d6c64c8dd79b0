"""Turns a changed adapter into the smallest edit of its file, which keeps the file's comments and layout."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.matcher.comments import keeping_comments
from ratchet.core.proposal import Edit


def edits_for(path: str, text: str | None, before: Adapter, after: Adapter) -> list[Edit]:
    """Return the edits that turn `before` into `after`. `text` is the file of `before`, or None if there is none."""
    old = before.model_dump(mode="json", exclude_defaults=True)
    new = after.model_dump(mode="json", exclude_defaults=True)
    if old == new:
        return []
    if not text:
        return [Edit(file=path, old_string="", new_string=adapter_text(after))]
    newline = "\r\n" if "\r\n" in text else "\n"
    changed = keeping_comments(text.replace("\r\n", "\n"), lambda bare: _rewrite(bare, old, new))
    return [_smallest_edit(path, text, changed.replace("\n", newline))]


def adapter_text(adapter: Adapter) -> str:
    """Return the adapter as a new file."""
    return tomlkit.dumps(_tidy(adapter.model_dump(mode="json", exclude_defaults=True)))


def _rewrite(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    old = {"read": {}, "fields": {}} | old
    new = {"read": {}, "fields": {}} | new
    # New fields go at the end. tomlkit would put a table amid dotted keys, where it captures those that follow.
    appended = {}
    if not isinstance(document.get("fields"), InlineTable):
        appended = {field: rule for field, rule in new["fields"].items() if field not in old["fields"]}
        new["fields"] = {field: rule for field, rule in new["fields"].items() if field not in appended}
    _update_table(document, old, new)
    changed = tomlkit.dumps(document)
    return f"{changed.rstrip()}\n\n{tomlkit.dumps(_tidy({'fields': appended}))}" if appended else changed


def _update_table(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    """Change only the entries that differ. A list that has grown is extended in place, so its comments stay."""
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        current = table.get(key)
        if isinstance(value, dict) and isinstance(current, MutableMapping):
            _update_table(current, old.get(key, {}), value)
        elif (
            key != "cases"
            and isinstance(value, list)
            and isinstance(current, list)
            and value[: len(current)] == current
        ):
            current.extend(value[len(current) :])
        else:
            table[key] = _tidy(value, key)


def _tidy(value: Any, key: str = "") -> Any:
    """Return a value in which each case takes one line. tomlkit would give each test of each case a table."""
    if isinstance(value, dict):
        return {name: _tidy(inner, name) for name, inner in value.items()}
    if key != "cases" or not isinstance(value, list):
        return value
    return tomlkit.value("[\n" + "".join(f"    {inline_toml(case)},\n" for case in value) + "]")


def inline_toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(inline_toml, value))}]"
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    entries = [f"{tomlkit.key(name).as_string()} = {inline_toml(inner)}" for name, inner in value.items()]
    return f"{{ {', '.join(entries)} }}" if entries else "{}"


def _smallest_edit(path: str, old: str, new: str) -> Edit:
    """Return an edit of the lines that differ, with as many lines around them as make them unique in the file."""
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    head = _count_equal_leading(old_lines, new_lines)
    tail = _count_equal_leading(old_lines[head:][::-1], new_lines[head:][::-1])
    while True:
        old_string = "".join(old_lines[head : len(old_lines) - tail])
        if old_string and old.find(old_string) == old.rfind(old_string):
            return Edit(file=path, old_string=old_string, new_string="".join(new_lines[head : len(new_lines) - tail]))
        head = max(0, head - 1)
        tail = max(0, tail - 1)


def _count_equal_leading(first: list[str], second: list[str]) -> int:
    count = 0
    while count < min(len(first), len(second)) and first[count] == second[count]:
        count += 1
    return count
