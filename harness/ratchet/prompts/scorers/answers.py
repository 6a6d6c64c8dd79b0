"""Reads replies and labels so that two spellings of one answer are equal: as text, as a number and as JSON."""

import json
import math
import re
from functools import lru_cache
from typing import Any

from ratchet.prompts.clients.messages import ModelReply

NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w)")
WHOLE_NUMBER = re.compile(r"\A(-?\d+)\.0+\Z")
CODE_FENCE = re.compile(r"```\w*\s*(.*?)\s*```", re.DOTALL)
JsonDocument = dict[str, Any] | list[Any]


@lru_cache(maxsize=4096)
def normalize(text: str) -> str:
    """Return one spelling for all the ways to write an answer. JSON is compared by its values."""
    document = read_json(text)
    return _normalize_text(text) if document is None else canonical_json(document)


def only_number(text: str) -> float | None:
    """Return the text's number if it has just one. Of two, as in "3/4" or "0,5", neither is sure to be the answer."""
    numbers = NUMBER.findall(text)
    if len(numbers) != 1:
        return None
    number = float(numbers[0])
    return number if math.isfinite(number) else None


def read_json(text: str) -> JsonDocument | None:
    """Return the object or the list that is the whole text, or all of its one fenced block."""
    fenced = CODE_FENCE.findall(text)
    for candidate in (text, *(fenced if len(fenced) == 1 else ())):
        if candidate.lstrip().startswith(("{", "[")):
            try:
                document: JsonDocument = json.loads(candidate)
                canonical_json(document)
            except (ValueError, RecursionError):
                continue
            return document
    return None


def canonical_json(value: Any) -> str:
    return json.dumps(_normalize_value(value), sort_keys=True, ensure_ascii=False)


def is_tool_call(document: object) -> bool:
    return isinstance(document, dict) and document.keys() == {"name", "arguments"}


def answer_to(label: str, reply: ModelReply) -> str:
    """Return the part of a reply that a label is about.

    Of a tool call, a label may give the whole call or the tool's name. It may give the arguments alone only if the
    model had no choice of tool, since otherwise the wrong tool would pass.
    """
    if len(reply.tool_calls) != 1:
        return reply.text
    [call] = reply.tool_calls
    expected = read_json(label)
    if expected is None:
        return str(call["name"])
    if isinstance(expected, list):
        return json.dumps([call])
    return reply.text if is_tool_call(expected) or reply.chose_tool else json.dumps(call["arguments"])


def _normalize_text(text: str) -> str:
    """Remove differences of letter case and spacing, underscores for spaces, a final full stop and the .0 of 1.0."""
    words = text.casefold().replace("_", " ").split()
    return WHOLE_NUMBER.sub(r"\1", " ".join(words).removesuffix("."))


def _normalize_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _normalize_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_normalize_value(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return _normalize_text(value) if isinstance(value, str) else value
