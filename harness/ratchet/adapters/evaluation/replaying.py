"""Takes one cell through a field's rule, and says in words which case it took."""

import json

from pydantic import JsonValue

from ratchet.adapters.conditions import CellTest
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source

MAX_TESTED_VALUES = 3


def replay(source: Source, field: str, cells: Cells) -> JsonValue:
    """Return what `run` writes for the first of these cells."""
    converter = source.converters[field]
    return to_json(converter.convert(cells if converter.rule.cases else Cells(cells.text))["value"].to_list()[0])


def describe_case(rule: Rule, position: int) -> str | None:
    if not rule.cases:
        return None
    when, own = rule.all_cases[position]
    words = f"case {position + 1} of {len(rule.cases)}"
    if when:
        words += ", where " + " or ".join(" and ".join(map(_describe_test, tests)) for tests in when.alternatives)
    return f"{words}, reads {' + '.join(names[0] for names in own.inputs) or 'a constant'}"


def _describe_test(test: CellTest) -> str:
    if test.pattern is not None:
        return f"{test.column} {'does not match' if test.is_negated else 'matches'} {test.pattern}"
    if test.values is None:
        return f"the file {'lacks' if test.is_negated else 'has'} {test.column}"
    values = [json.dumps(value, ensure_ascii=False) if value else "blank" for value in test.values[:MAX_TESTED_VALUES]]
    if len(test.values) > MAX_TESTED_VALUES:
        values.append(f"{len(test.values) - MAX_TESTED_VALUES:,} more")
    return f"{test.column} {'is not' if test.is_negated else 'is'} {' or '.join(values)}"
