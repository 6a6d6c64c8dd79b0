"""The `python` normalizer: a workspace's own function, called in a sandbox on many cells at a time."""

import json
import math
import re
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

import polars as pl

from ratchet.adapters.normalizers import BLANKS, Normalizer, Unreadable
from ratchet.adapters.rules.modules import module_path
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import Constraints
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

if TYPE_CHECKING:
    from ratchet.sandbox.process import Sandbox

# One call may take SECONDS, and a second more for every thousand cells.
SECONDS = 10.0
MAX_CELLS, MAX_CHARACTERS = 20_000, 2_000_000
MAX_PROCESSES = 16
Check = Callable[[Any], Any]


def python(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    assert rule.function
    code = {path: data for path in rule.loads(files) if (data := files.read(path)) is not None}
    if not code:
        raise InputError(f"{field.name} needs {module_path(rule.function)}, which does not exist.", "add that file")
    function, (dtype, check) = Function(rule.function, code), _typed(field)

    def checked(value: Any) -> Any:
        if isinstance(value, Unreadable):
            raise Unreadable(*value.args)
        # A blank must not raise the count of values produced.
        blank = value is None or value == [] or (isinstance(value, str) and not value.strip(BLANKS))
        return None if blank else check(value)

    def produced(value: Any) -> Any:
        try:
            return checked(value)
        except Unreadable:
            return None

    def quick(cells: pl.Series) -> pl.Series:
        texts = cells.str.strip_chars()
        texts = texts.set(texts.is_in(["", *(token.strip(BLANKS) for token in rule.nulls), *rule.lookup]), None)
        distinct = texts.drop_nulls().unique(maintain_order=True)
        values = pl.Series(list(map(produced, function.results(distinct.to_list()))), dtype=dtype)
        return (
            values if len(distinct) == len(cells) else texts.replace_strict(distinct, values, default=None).cast(dtype)
        )

    flat = not dtype.is_nested()
    return Normalizer(dtype, lambda text: checked(function.result(text)), quick if flat else None, function.call_ahead)


class Function:
    """Has a process for each thread that is calling it at once. They end when it is no longer referred to."""

    _starters: "deque[weakref.ref[Function]]" = deque(maxlen=MAX_PROCESSES)
    """Who started the latest processes. A workspace can have hundreds of functions, so older ones let theirs go."""

    def __init__(self, name: str, code: dict[str, bytes]) -> None:
        self._name, self._code = name, code
        self._idle: list[Sandbox] = []
        self._ready = threading.local()

    def results(self, texts: list[str]) -> list[Any]:
        """For each, what the function returned, or an Unreadable."""
        return [result for batch in _batches(texts) for result in self._call(batch)]

    def call_ahead(self, texts: list[str]) -> None:
        self._ready.results = dict(zip(texts, self.results(texts), strict=True))

    def result(self, text: str) -> Any:
        try:
            return self._ready.results[text]
        except (AttributeError, KeyError):
            return self._call([text])[0]

    def _call(self, cells: list[str]) -> list[Any]:
        match self._ask({"function": self._name, "cells": cells}, SECONDS + len(cells) / 1000):
            case {"values": list(values), "refused": dict(refused)} if len(values) == len(cells):
                for position in range(len(cells)) if refused else ():
                    if (said := refused.get(str(position))) is not None:
                        values[position] = Unreadable(f"is refused by {self._name} ({_tidy(said) or 'ValueError'})")
                return values
            case {"crash": said}:
                raise self._failure(f"raised {_tidy(said)}")
        raise self._failure("broke off its answer")

    def _ask(self, request: dict[str, Any], seconds: float) -> Any:
        from ratchet.sandbox import calling, inside
        from ratchet.sandbox.process import Sandbox, Stopped

        # A workspace's test has loaded an adapter: this is a sandbox already, and it cannot start another.
        if inside.active:
            return json.loads(calling.serve(request))
        try:
            sandbox = self._idle.pop()
        except IndexError:
            if len(self._starters) == self._starters.maxlen and (oldest := self._starters[0]()):
                oldest._idle.clear()
            self._starters.append(weakref.ref(self))
            sandbox = Sandbox(calling.__name__, self._code)
        try:
            reply = sandbox.ask(request, seconds)
        except Stopped as error:
            raise self._failure(str(error)) from None
        self._idle.append(sandbox)
        return reply

    def _failure(self, what: str) -> InputError:
        next_step = f"mend {module_path(self._name)}: it returns a value or None, or raises ValueError"
        return InputError(f"The function {self._name} {what.rstrip('.: ')}.", next_step)


def _batches(texts: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(texts), MAX_CELLS):
        batch = texts[start : start + MAX_CELLS]
        size = -(-len(batch) // (sum(map(len, batch)) // MAX_CHARACTERS + 1))
        yield from (batch[first : first + size] for first in range(0, len(batch), size))


def _tidy(said: object) -> str:
    return " ".join(str(said)[:300].encode(errors="replace").decode().split())


def _typed(field: FieldSpec) -> tuple[pl.DataType, Check]:
    """The field's type, and what makes a value of that type out of the function's JSON."""
    if field.kind == "list":
        return _list(field.items)
    for name in (field.kind, "integer" if field.kind == "year" else "string", *field.types):
        if name in _TYPES and name in (field.kind, *field.types):
            return _TYPES[name]
    raise InputError(f"No normalizer can fill {field.name}.", "leave the field out")


def _list(items: FieldSpec) -> tuple[pl.DataType, Check]:
    if items.kind == "list":
        raise InputError(f"No normalizer can fill the items of {items.name}.", "leave the field out")
    dtype, check = _typed(items)
    constraints = Constraints(items.spec, dtype, "python")

    def checked(value: Any) -> list[Any]:
        if type(value) is not list:
            raise _not("a list")
        values = [check(item) for item in value]
        if why := next(filter(None, map(constraints.broken, values)), None):
            raise Unreadable(f"has an item that {why}")
        return values

    return pl.List(dtype), checked


def _text(value: Any) -> str:
    if type(value) is not str or (not value.isascii() and re.search("[\ud800-\udfff]", value)):
        raise _not("text")
    return value


def _integer(value: Any) -> int:
    whole = type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53)
    if not whole or abs(value) >= 2**63:
        raise _not("a whole number of 64 bits")
    return int(value)


def _number(value: Any) -> float:
    with suppress(OverflowError):
        if type(value) in (int, float) and math.isfinite(value):
            return float(value)
    raise _not("a finite number")


def _boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise _not("True or False")
    return value


def _date(value: Any) -> date:
    with suppress(TypeError, ValueError):
        if (day := date.fromisoformat(value)).isoformat() == value:
            return day
    raise _not("a date")


def _instant(value: Any) -> datetime:
    with suppress(TypeError, ValueError, OverflowError):
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise _not("a date and time")


def _not(wanted: str) -> Unreadable:
    return Unreadable(f"makes the function return something that is not {wanted}")


_TYPES: dict[str, tuple[pl.DataType, Check]] = {
    "string": (pl.String(), _text),
    "integer": (pl.Int64(), _integer),
    "number": (pl.Float64(), _number),
    "boolean": (pl.Boolean(), _boolean),
    "date": (pl.Date(), _date),
    "datetime": (pl.Datetime("us", "UTC"), _instant),
}
