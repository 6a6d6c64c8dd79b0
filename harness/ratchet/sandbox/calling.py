"""Inside the sandbox: calls a Python normalizer on cells."""

import json
import traceback
from datetime import date, time
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

MAX_MESSAGE_LENGTH = 200


def serve(request: dict[str, Any]) -> str:
    """Reply with `values`, one for each cell, and `refused`, each ValueError's message by position, or with `crash`."""
    module, _, name = request["function"].partition(":")
    values: list[object] = []
    refused = {}
    try:
        function = getattr(import_module(f"adapters.{module}"), name)
        for cell in request["cells"]:
            try:
                values.append(function(cell))
            except ValueError as error:
                refused[len(values)] = str(error)[:MAX_MESSAGE_LENGTH]
                values.append(None)
        return json.dumps({"values": values, "refused": refused}, default=_to_json)
    except BaseException as error:
        return json.dumps({"crash": _describe_crash(error)})


def _to_json(value: object) -> object:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    raise TypeError(f"the function returned a {type(value).__name__}, which is not a JSON value")


def _describe_crash(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "/work/adapters/" in frame.filename]
    where = f" at adapters/{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}: {str(error)[:MAX_MESSAGE_LENGTH]}"
