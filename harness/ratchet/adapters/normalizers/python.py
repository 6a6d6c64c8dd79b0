"""The `python` normalizer: a workspace's own function, called in a sandbox on many cells at a time."""

import json
import math
import re
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.modules import module_path
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints
from ratchet.adapters.values.cells import BLANKS, CellError, value_or_error
from ratchet.sandbox import calling, inside
from ratchet.sandbox.process import Sandbox, Stopped
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

MAX_SECONDS = 10.0  # for one call, which gets a second more for every thousand cells
MAX_BATCH_CELLS = 20_000
MAX_BATCH_CHARACTERS = 2_000_000
MAX_PROCESSES = 16

# Makes a value of the field's type out of the JSON that the function returned, or raises CellError.
FromJson = Callable[[Any], Any]


class PythonOptions(BaseRule):
    function: str | None = option("`module:name`, for `name(value)` in `adapters/module.py`", pattern=r"^\w+:\w+$")


def check(rule: PythonOptions) -> None:
    if not rule.function:
        raise ValueError('the python normalizer needs function = "module:name"')


def build(rule: PythonOptions, field: FieldSpec, files: Files) -> CellParser:
    assert rule.function
    code = {path: data for path in rule.loads(files) if (data := files.read(path)) is not None}
    if not code:
        raise InputError(f"{field.name} needs {module_path(rule.function)}, which does not exist.", "add that file")
    function = SandboxedFunction(rule.function, code)
    dtype, from_json = _field_type(field)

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
        texts = texts.set(texts.is_in(["", *(token.strip(BLANKS) for token in rule.nulls), *rule.lookup]), None)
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

    def __init__(self, name: str, code: dict[str, bytes]) -> None:
        self._name = name
        self._code = code
        self._idle: list[Sandbox] = []

    def call(self, cells: list[str]) -> list[Any]:
        """Return for each cell what the function returned, or a CellError if it raised ValueError."""
        return [result for batch in _batches(cells) for result in self._call_batch(batch)]

    def _call_batch(self, cells: list[str]) -> list[Any]:
        match self._send({"function": self._name, "cells": cells}, MAX_SECONDS + len(cells) / 1000):
            case {"values": list(values), "refused": dict(refusals)} if len(values) == len(cells):
                return self._with_refusals(values, refusals) if refusals else values
            case {"crash": message}:
                raise self._failure(f"raised {_one_line(message)}")
        raise self._failure("gave an incomplete answer")

    def _with_refusals(self, values: list[Any], refusals: dict[str, Any]) -> list[Any]:
        for position in range(len(values)):
            if (message := refusals.get(str(position))) is not None:
                values[position] = CellError(f"is refused by {self._name} ({_one_line(message) or 'ValueError'})")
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


def _one_line(message: object) -> str:
    return " ".join(str(message)[:300].encode(errors="replace").decode().split())


def _field_type(field: FieldSpec) -> tuple[pl.DataType, FromJson]:
    if field.kind == "list":
        return _list_type(field.items)
    if field.kind in _TYPES:
        return _TYPES[field.kind]
    for name in ("integer" if field.kind == "year" else "string", *field.types):
        if name in _TYPES and name in field.types:
            return _TYPES[name]
    raise InputError(f"No normalizer can fill {field.name}.", "leave the field out")


def _list_type(items: FieldSpec) -> tuple[pl.DataType, FromJson]:
    dtype, item_from_json = _field_type(items)
    constraints = Constraints(items.spec, dtype, "python")

    def from_json(value: Any) -> list[Any]:
        if type(value) is not list:
            raise _wrong_type("a list")
        values = [item_from_json(item) for item in value]
        for item in values:
            if why := constraints.violation(item):
                raise CellError(f"has an item that {why}")
        return values

    return pl.List(dtype), from_json


def _text(value: Any) -> str:
    if type(value) is not str or (not value.isascii() and re.search("[\ud800-\udfff]", value)):
        raise _wrong_type("text")
    return value


def _integer(value: Any) -> int:
    whole = type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53)
    if not whole or abs(value) >= 2**63:
        raise _wrong_type("a whole number of 64 bits")
    return int(value)


def _number(value: Any) -> float:
    with suppress(OverflowError):
        if type(value) in (int, float) and math.isfinite(value):
            return float(value)
    raise _wrong_type("a finite number")


def _boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise _wrong_type("True or False")
    return value


def _date(value: Any) -> date:
    with suppress(TypeError, ValueError):
        if (day := date.fromisoformat(value)).isoformat() == value:
            return day
    raise _wrong_type("a date")


def _datetime(value: Any) -> datetime:
    with suppress(TypeError, ValueError, OverflowError):
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise _wrong_type("a date and time")


def _wrong_type(wanted: str) -> CellError:
    return CellError(f"makes the function return something that is not {wanted}")


_TYPES: dict[str, tuple[pl.DataType, FromJson]] = {
    "string": (pl.String(), _text),
    "integer": (pl.Int64(), _integer),
    "number": (pl.Float64(), _number),
    "boolean": (pl.Boolean(), _boolean),
    "date": (pl.Date(), _date),
    "datetime": (pl.Datetime("us", "UTC"), _datetime),
}

PYTHON = Normalizer(
    description="Whatever a function in `adapters/*.py` makes of the cell. It runs in a sandbox",
    options=PythonOptions,
    build=build,
    check=check,
    files=lambda rule: [module_path(rule.function)] if rule.function else [],
    reads_items=False,
)
