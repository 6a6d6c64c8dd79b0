"""Writes `links.toml`. Whatever does not change stays as a person typed it."""

from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable, Table

from ratchet.links.matching.rules import Comparison
from ratchet.links.rules import LinkRules

HEADING = "# Which records are one entity, and how their values merge. After an edit: ratchet link --worktree\n"
LISTS = ("sources", "leave_out", "duplicates", "shared_ids")
PAIRS = ("same", "different")


def write_rules(rules: LinkRules, earlier: str | None) -> str:
    document = tomlkit.parse(earlier or HEADING)
    wanted = rules.model_dump(mode="json", exclude_defaults=True)
    for key in (*LISTS, *PAIRS):
        if key not in wanted and document.get(key):
            del document[key]
        elif key in wanted and document.get(key) != wanted[key]:
            document[key] = tomlkit.item(wanted[key]).multiline(key in PAIRS)
    _update_merge(document.setdefault("merge", tomlkit.table()), rules)
    tables = _comparisons(document.get("compare", []), rules.compare)
    if tables != document.get("compare", []):
        document["compare"] = tables
    return tomlkit.dumps(document).rstrip("\n") + "\n"


def _update_merge(table: Table, rules: LinkRules) -> None:
    for field in [field for field in table if field not in rules.merge]:
        del table[field]
    for field, rule in rules.merge.items():
        if field not in table or type(rule)(**table[field].unwrap()) != rule:
            table[field] = _inline({"rule": rule.rule, **rule.model_dump(exclude_defaults=True)})


def _comparisons(earlier: list[Table], compare: list[Comparison]) -> AoT:
    kept = {Comparison(**table.unwrap()).model_dump_json(): table for table in earlier}
    tables = tomlkit.aot()
    for comparison in compare:
        tables.append(kept.get(comparison.model_dump_json()) or _comparison(comparison))
    return tables


def _comparison(comparison: Comparison) -> Table:
    table = tomlkit.table()
    table.update(comparison.model_dump(mode="json", exclude_defaults=True, exclude={"weights"}))
    weights = tomlkit.table()
    for field, signs in comparison.weights.items():
        weights[field] = _inline(signs)
    table["weights"] = weights
    return table


def _inline(values: dict[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(values)
    return table
