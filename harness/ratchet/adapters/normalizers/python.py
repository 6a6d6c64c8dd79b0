"""The `python` normalizer: a workspace's own function, called in a sandbox on many cells at a time."""

import json
import math
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.modules import FUNCTION_NAME, module_path, with_imports
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.rules.returned import field_type
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import BLANKS, CellError, value_or_error
from ratchet.sandbox import calling, inside
from ratchet.sandbox.process import Sandbox, Stopped, one_line
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

MAX_SECONDS = 10.0  # for one call, which gets a second more for every thousand cells
MAX_BATCH_CELLS = 20_000
MAX_BATCH_CHARACTERS = 2_000_000
MAX_PROCESSES = 16


class PythonOptions(BaseRule):
    function: str | None = option("`module:name`, for `name(value)` in `adapters/module.py`", pattern=FUNCTION_NAME)
    row_function: str | None = option(
        "`module:name`, for `name(row)`, which gets a dict of the rule's `columns` by header", pattern=FUNCTION_NAME
    )


def check(rule: PythonOptions) -> None:
    if rule.function and rule.row_function:
        raise ValueError("give function, which gets one cell, or row_function, which gets several, but not both")
    if not (rule.function or rule.row_function):
        raise ValueError('the python normalizer needs function = "module:name", or row_function for several columns')
    if not rule.row_function:
        return
    if rule.constant is not None:
        raise ValueError("row_function reads columns, so it does not take constant")
    if rule.join is not None:
        raise ValueError("row_function gets each column by itself, so it does not take join")
    for key in ("extract", "remove", "lookup"):
        if getattr(rule, key):
            raise ValueError(f"row_function gets its cells as they are, so it does not take {key}; do that in Python")


def _files(rule: PythonOptions) -> list[str]:
    return [module_path(name) for name in (rule.function, rule.row_function) if name]


def build(rule: PythonOptions, field: FieldSpec, files: Files) -> CellParser:
    name = rule.function or rule.row_function
    assert name
    code = {path: data for path in with_imports(files, _files(rule)) if (data := files.read(path)) is not None}
    if not code:
        raise InputError(f"{field.name} needs {module_path(name)}, which does not exist.", "add that file")
    nulls = [token.strip(BLANKS) for token in rule.nulls]
    function = SandboxedFunction(name, code, {"rows": True, "nulls": nulls} if rule.row_function else {})
    dtype, from_json = field_type(field)

    def to_value(result: Any) -> Any:
        # A blank must not raise the count of values produced.
        if result is None or result == [] or (isinstance(result, str) and not result.strip(BLANKS)):
            return None
        return result if isinstance(result, CellError) else value_or_error(from_json, result)

    def parse(cells: list[str]) -> list[Any]:
        distinct = sorted(set(cells))
        values = dict(zip(distinct, map(to_value, function.call(distinct)), strict=True))
        return [values[cell] for cell in cells]

    def parse_column(cells: pl.Series) -> pl.Series:
        texts = cells.str.strip_chars()
        texts = texts.set(texts.is_in(["", *nulls, *rule.lookup]), None)
        distinct = texts.drop_nulls().unique(maintain_order=True)
        results = map(to_value, function.call(distinct.to_list()))
        values = pl.Series([None if isinstance(result, CellError) else result for result in results], dtype=dtype)
        if len(distinct) == len(cells):
            return values
        return texts.replace_strict(distinct, values, default=None).cast(dtype)

    return CellParser(dtype, parse, None if dtype.is_nested() else parse_column)


class SandboxedFunction:
    """Has a process for each thread that is calling it at once. They end when it is no longer referred to."""

    _recent_starters: "deque[weakref.ref[SandboxedFunction]]" = deque(maxlen=MAX_PROCESSES)
    """Who started the latest processes. A workspace can have hundreds of functions, so older ones let theirs go."""

    def __init__(self, name: str, code: dict[str, bytes], settings: dict[str, Any]) -> None:
        self._name = name
        self._request = {"function": name, **settings}
        self._code = code
        self._idle: list[Sandbox] = []

    def call(self, cells: list[str]) -> list[Any]:
        """Return for each cell what the function returned, or a CellError if it raised ValueError."""
        return [result for batch in _batches(cells) for result in self._call_batch(batch)]

    def _call_batch(self, cells: list[str]) -> list[Any]:
        match self._send(self._request | {"cells": cells}, MAX_SECONDS + len(cells) / 1000):
            case {"values": list(values), "refused": dict(refusals)} if len(values) == len(cells):
                return self._with_refusals(values, refusals) if refusals else values
            case {"crash": message}:
                raise self._failure(f"raised {one_line(message)}")
        raise self._failure("gave an incomplete answer")

    def _with_refusals(self, values: list[Any], refusals: dict[str, Any]) -> list[Any]:
        for position in range(len(values)):
            if (message := refusals.get(str(position))) is not None:
                values[position] = CellError(f"is refused by {self._name} ({one_line(message) or 'ValueError'})")
        return values

    def _send(self, request: dict[str, Any], seconds: float) -> Any:
        # A workspace's test has loaded an adapter: this is a sandbox already, and it cannot start another.
        if inside.active:
            return json.loads(calling.serve(request))
        try:
            sandbox = self._idle.pop()
        except IndexError:
            sandbox = self._start_sandbox()
        try:
            reply = sandbox.ask(request, seconds)
        except Stopped as error:
            raise self._failure(str(error)) from None
        self._idle.append(sandbox)
        return reply

    def _start_sandbox(self) -> Sandbox:
        starters = self._recent_starters
        if len(starters) == starters.maxlen and (oldest := starters[0]()):
            oldest._idle.clear()
        starters.append(weakref.ref(self))
        return Sandbox(calling.__name__, self._code)

    def _failure(self, what: str) -> InputError:
        next_step = f"fix {module_path(self._name)}: the function must return a value or None, or raise ValueError"
        return InputError(f"The function {self._name} {what.rstrip('.: ')}.", next_step)


def _batches(cells: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(cells), MAX_BATCH_CELLS):
        group = cells[start : start + MAX_BATCH_CELLS]
        batch_count = sum(map(len, group)) // MAX_BATCH_CHARACTERS + 1
        size = math.ceil(len(group) / batch_count)
        for first in range(0, len(group), size):
            yield group[first : first + size]


PYTHON = Normalizer(
    description="Whatever a function in `adapters/*.py` makes of the cell, or of several columns. It runs in a sandbox",
    options=PythonOptions,
    build=build,
    check=check,
    files=_files,
    reads_items=False,
)
