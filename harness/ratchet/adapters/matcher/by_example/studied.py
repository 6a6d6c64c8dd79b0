"""Chooses the examples that the search studies, and puts them in the terms of one table's schema."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from typing import Any

from ratchet.adapters.examples.example import Example, Values
from ratchet.adapters.matcher.by_example.table import Table

MAX_STUDIED = 60
MAX_LOOKED_AT = 2000


def varied(examples: list[Example]) -> list[Example]:
    """Return some of many examples: those that first show a kind of value in some field, and an even spread."""
    if len(examples) <= MAX_STUDIED:
        return examples
    seen: set[Hashable] = set()
    chosen: dict[int, Example] = {}
    for example in _spread(examples, MAX_LOOKED_AT):
        traits = set(_traits(example))
        if not traits <= seen and len(chosen) < MAX_STUDIED // 2:
            seen |= traits
            chosen[example.number] = example
    chosen |= {example.number: example for example in _spread(examples, MAX_STUDIED - len(chosen))}
    return list(chosen.values())


def _spread(examples: list[Example], count: int) -> list[Example]:
    count = min(count, len(examples))
    return [examples[position * len(examples) // count] for position in range(count)]


def _traits(example: Example) -> Iterator[Hashable]:
    yield from ((path, min(len(items), 2)) for path, items in example.items.items())
    for values in (example.values, *(item for items in example.items.values() for item in items[:3])):
        yield from ((path, _look(value)) for path, value in values.items())


def _look(value: Any) -> Hashable:
    if value is None or isinstance(value, bool):
        return value
    return min(len(value), 2) if isinstance(value, list) else "-" if str(value).startswith("-") else ""


def studied_examples(examples: list[Example], table: Table) -> list[Example]:
    schema = table.source.schema
    maps = [node.path for node in schema.record.walk() if node.is_map]
    keys = {path: [field for field in schema.fields if field.startswith(f"{path}.")] for path in maps}

    def with_whole_maps(values: Values, empty: Collection[str] = ()) -> Values:
        """A map that shows some keys lacks the others."""
        lacking = [key for path, own in keys.items() if path in empty or values.keys() & own for key in own]
        return {path: value for path, value in (dict.fromkeys(lacking) | values).items() if path in schema.fields}

    studied = []
    for example in examples:
        for path in [path for path in example.values if f"{path}[]" in schema.fields]:
            example = with_gathered_list(example, path)
        items = {path: list(map(with_whole_maps, own)) for path, own in example.items.items()}
        studied.append(replace(example, values=with_whole_maps(example.values, example.empty_maps), items=items))
    return studied


def with_gathered_list(example: Example, field: str) -> Example:
    """Return the example in which a list of plain values gets an item from each row, and not all from one cell."""
    if field not in example.values:
        return example
    path = f"{field}[]"
    values = {name: value for name, value in example.values.items() if name != field}
    items = [{path: item} for item in example.values[field] or []]
    return replace(example, values=values, items=example.items | {path: items})
