"""Inside the sandbox: calls a Python normalizer on cells, or on rows."""

import json
import traceback
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

MAX_MESSAGE_LENGTH = 200
DECIMAL_KEY = "$decimal"  # A Decimal travels as an object with its digits under this key, never as a float.


def serve(request: dict[str, Any]) -> str:
    """Reply with `values`, one for each cell, and `refused`, each ValueError's message by position, or with `crash`."""
    values: list[object] = []
    refused = {}
    try:
        function = load_function(request["function"])
        if request.get("rows"):
            function = _on_rows(function, set(request["nulls"]))
        for cell in request["cells"]:
            try:
                values.append(function(cell))
            except ValueError as error:
                refused[len(values)] = str(error)[:MAX_MESSAGE_LENGTH]
                values.append(None)
        return json.dumps({"values": values, "refused": refused}, default=_to_json)
    except ArithmeticError as error:
        advice = "That is not a ValueError: to fail only this value, catch it and raise ValueError"
        return json.dumps({"crash": f"{describe_crash(error)}. {advice}"})
    except BaseException as error:
        return json.dumps({"crash": describe_crash(error)})


def load_function(function: str) -> Any:
    """Import the workspace's `module:name`."""
    module, _, name = function.partition(":")
    return getattr(import_module(f"adapters.{module}"), name)


def describe_crash(error: BaseException) -> str:
    """Return the kind of error, the last line of the workspace's code that it passed, and its message."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "/work/adapters/" in frame.filename]
    where = f" at adapters/{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}: {_message(error)[:MAX_MESSAGE_LENGTH]}"


def _message(error: BaseException) -> str:
    """The errors of `decimal` have a list of classes for a message."""
    if not (isinstance(error, ArithmeticError) and str(error).startswith("[<class 'decimal.")):
        return str(error)
    if "ConversionSyntax" in str(error):
        return "Decimal() was given a blank, or text that is not a plain number"
    if "DivisionByZero" in str(error) or "DivisionUndefined" in str(error):
        return "division by zero"
    return "an operation on decimals has no result that fits"


def _on_rows(function: Callable[[dict[str, str]], object], nulls: set[str]) -> Callable[[str], object]:
    """Return a function of a row's JSON. A null token becomes a blank, and a row of blanks has no value."""

    def call(text: str) -> object:
        row = json.loads(text)
        if nulls:
            row = {header: "" if cell in nulls else cell for header, cell in row.items()}
        return function(row) if any(row.values()) else None

    return call


def _to_json(value: object) -> object:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return {DECIMAL_KEY: str(value)}
    raise TypeError(f"the function returned a {type(value).__name__}, which is not a JSON value")
