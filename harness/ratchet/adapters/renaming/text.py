"""Replaces names in JSON and TOML, and leaves every other character as it was typed."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ratchet.workspace.models import toml_or_empty

KeyPath = tuple[str | int, ...]
JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]')
BARE_TOML_KEY = re.compile(r"[A-Za-z0-9_-]+")
MARKER = "ratchet-renames-this"


class Place(NamedTuple):
    """Where a string stands in a document."""

    parent: KeyPath
    """The path of the table or the list that holds it."""
    key: str | int | None
    """The key or the index under which it is the value. This is None if the string is itself a key."""


def replace_in_json(text: str, replace: Callable[[Place, str], str]) -> str:
    """Put each string of a JSON text, or of JSON Lines, through `replace`."""
    path: list[str | int] = []
    expects_key = False

    def visit(match: re.Match[str]) -> str:
        nonlocal expects_key
        token = match[0]
        if not token.startswith('"'):
            expects_key = _follow_punctuation(path, token)
            return token
        string = json.loads(token)
        if expects_key:
            path[-1] = string
        new = replace(Place(tuple(path[:-1]), None if expects_key or not path else path[-1]), string)
        return token if new == string else json.dumps(new, ensure_ascii=False)

    return JSON_TOKEN.sub(visit, text)


def replace_in_toml(text: str, old: str, new: str, names_field: Callable[[Place], bool]) -> str:
    """Replace the keys and the strings that equal `old`, at the places that `names_field` accepts."""
    spellings = [re.escape(quoted) for quoted in (json.dumps(old, ensure_ascii=False), json.dumps(old), f"'{old}'")]
    spellings.append(rf"(?<![\w-]){re.escape(old)}(?![\w-])")

    def visit(match: re.Match[str]) -> str:
        # The parser knows best what this occurrence is: a marker is put in its place, and looked for in the result.
        marked = f'{text[: match.start()]}"{MARKER}"{text[match.end() :]}'
        if not any(map(names_field, _marked_places(toml_or_empty(marked.encode()), ()))):
            return match[0]
        return new if match[0] == old and BARE_TOML_KEY.fullmatch(new) else json.dumps(new, ensure_ascii=False)

    return re.sub("|".join(spellings), visit, text)


def children(node: Any) -> list[tuple[str | int, Any]]:
    """Return the entries of a table or a list. Any other value has none."""
    if isinstance(node, dict):
        return list(node.items())
    return list(enumerate(node)) if isinstance(node, list) else []


def without_indexes(path: KeyPath) -> tuple[str, ...]:
    """Return the keys of a path, which are the same for each item of a list."""
    return tuple(key for key in path if isinstance(key, str))


def _follow_punctuation(path: list[str | int], token: str) -> bool:
    """Move `path` past a bracket, a comma or a colon. Tell whether a key comes next."""
    if token in "{[":
        path.append("" if token == "{" else 0)
    elif token in "}]":
        path.pop()
    elif token == "," and isinstance(path[-1], int):
        path[-1] += 1
    return token in "{," and isinstance(path[-1], str)


def _marked_places(node: Any, path: KeyPath) -> Iterator[Place]:
    for key, child in children(node):
        if key == MARKER:
            yield Place(path, None)
        elif child == MARKER:
            yield Place(path, key)
        else:
            yield from _marked_places(child, (*path, key))
