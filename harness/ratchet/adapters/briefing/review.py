"""The parts of the reviewer's brief that are its own: the diff and the trace, with none of the implementer's prose."""

import ast
import difflib
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
import tomlkit

from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import Disclosure
from ratchet.adapters.evaluation.replaying import describe_case, replay
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.sources.source import Source
from ratchet.core.views.text import inline
from ratchet.workspace.files import Files, read_text

MAX_DIFF_LINES = 600


def diff_lines(base: Files, changed: Mapping[str, str | None], disclosure: Disclosure) -> Iterator[str]:
    """Yield each changed adapter, module and code list whole, with its changes marked."""
    for path, new in sorted(changed.items()):
        if not path.startswith("adapters/"):
            continue
        if disclosure.is_undisclosed(path):
            yield f"{path} changes too. It is not this source's alone, and is not shown."
            continue
        before, after = (_without_prose(path, text or "").splitlines() for text in (read_text(base, path), new))
        lines = list(difflib.unified_diff(before, after, path, path, n=MAX_DIFF_LINES, lineterm=""))
        yield from (line for line in lines[:MAX_DIFF_LINES] if line[1:])
        if len(lines) > MAX_DIFF_LINES:
            yield f"and {len(lines) - MAX_DIFF_LINES:,} more lines"


def trace_lines(source: Source, field: str, allowance: Allowance) -> Iterator[str]:
    """Yield a real cell and its value for each case of a field's rule."""
    rule = source.adapter.fields[field]
    cells = source.sampled_cells(field)
    is_produced = source.converted(field)["state"] == PRODUCED
    cases = pl.zeros(len(is_produced), pl.UInt32, eager=True) if cells.case is None else cells.case
    tally = source.tallies[field]
    for position in range(len(rule.all_cases)):
        label = inline(f"- {field}, {describe_case(rule, position)}" if rule.cases else f"- {field}")
        rows = (is_produced & (cases == position)).arg_true()
        if len(rows):
            cell = cells.text[rows[0]] or ""
        elif tally.first and tally.first_case == position:
            cell = tally.first.value
        else:
            yield f"{label}: gives no value in {len(cases):,} sampled rows"
            continue
        output = replay(source, field, Cells.one(cell, position))
        share = f" (one of {len(rows):,} in {len(cases):,} sampled rows)" if rule.cases else ""
        yield f"{label}: {allowance.quote(cell)} -> {allowance.quote(output)}{share}"


def _without_prose(path: str, text: str) -> str:
    try:
        if path.endswith(".toml"):
            return tomlkit.dumps(_without_reasons(tomllib.loads(text)))
        if path.endswith(".py"):
            return ast.unparse(_WithoutDocstrings().visit(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "(This cannot be parsed.)"
    return text


def _without_reasons(adapter: dict[str, Any]) -> dict[str, Any]:
    """The adapter of the base may be invalid, so nothing is assumed of its shape."""
    fields = adapter.get("fields")
    rules = _tables(list(fields.values())) if isinstance(fields, dict) else []
    cases = [case for rule in rules for case in _tables(rule.get("cases"))]
    for rule in [*rules, *cases]:
        if "fail" in rule:
            rule["fail"] = "..."
    for step in _tables(adapter.get("steps")):
        step.pop("reason", None)
    return adapter


def _tables(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


class _WithoutDocstrings(ast.NodeTransformer):
    """Comments go when the code is parsed. This takes out the text that stands alone, and that of errors."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant | ast.JoinedStr) else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test)
