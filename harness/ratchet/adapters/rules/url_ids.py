"""Finds the `extract` pattern that takes an id out of a URL, for a field that asks for the bare id."""

import re
from collections.abc import Callable, Collection

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import same_name
from ratchet.adapters.schema.patterns import compile_pattern
from ratchet.adapters.values.words import words

_MAX_URLS = 200
_MIN_FITTING_SHARE = 0.9
_ID_WORDS = {"id", "identifier", "key", "number", "no", "code", "ref", "sku"}
_URL = re.compile(r"(?:[A-Za-z][\w+.-]*://|/\w+/)\S+")
_LAST_SEGMENT = r"^(?:[^?#]*://[^?#]*/|/[^?#]*/)?([^/?#&:]+?)(?:\.(?:json|xml|html?)|/)?(?:[?#].*)?$"


def extract_for_id(cells: Collection[str], field: FieldSpec, header: str) -> str | None:
    """Return a pattern that gives the id of each URL and leaves a bare id alone, or None if that is not called for."""
    urls = [cell for cell in cells if "/" in cell and _URL.fullmatch(cell)][:_MAX_URLS]
    is_id = _test_of_ids(field, header) if urls else None
    if not is_id or any(map(is_id, urls)):
        return None
    # In `/users/5/orders/7` and `?id=7`, each part has a label before it.
    labels = re.findall(r"(?=(/[A-Za-z_-]+/|(?<=[?&])\w+=))", urls[0].split("://")[-1])
    patterns = {label: _after(label) for label in labels} | {"": _LAST_SEGMENT}
    fitting = {label: ids for label, pattern in patterns.items() if (ids := _ids(urls, pattern, is_id))}
    name = {word.removesuffix("s") for word in words(field.name)} - _ID_WORDS
    named = [label for label in fitting if name & {word.removesuffix("s") for word in words(label)}]
    if named or "" in fitting:
        return patterns[named[0] if named else ""]
    return patterns[next(iter(fitting))] if len(fitting) == 1 else None


def _after(label: str) -> str:
    start = "[?&]" if label.endswith("=") else ""
    return rf"^(?:.*{start}{label}|)([^/?#&:]+)(?:[/?#&].*)?$"


def _ids(urls: list[str], pattern: str, is_id: Callable[[str], object]) -> list[str]:
    """Return what the pattern takes from the URLs, if nearly all of it is ids and they are not all one."""
    ids = [part for part in pl.Series(urls).str.extract(pattern) if part and is_id(part)]
    varies = len(set(ids)) > 1 or len(urls) == 1
    return ids if varies and len(ids) >= _MIN_FITTING_SHARE * len(urls) else []


def _test_of_ids(field: FieldSpec, header: str) -> Callable[[str], object] | None:
    """Return a test for what the field's pattern, type or examples show an id to be."""
    if field.kind == "text" and "pattern" in field.spec:
        return compile_pattern(field.spec["pattern"]).matches
    if field.spec.get("format") == "uuid":
        return re.compile("[0-9A-Fa-f-]{36}").fullmatch
    is_id = not _ID_WORDS.isdisjoint(words(f"{field.name} {field.title} {field.description}"))
    if not is_id and not (field.kind == "integer" and same_name(header, field.name)):
        return None
    examples = [str(example) for example in field.examples]
    if field.kind == "integer" or (examples and all(map(str.isdigit, examples))):
        return str.isdigit
    if field.kind != "text" or not examples or not all(re.fullmatch(r"[\w-]*\d[\w-]*", text) for text in examples):
        return None
    return re.compile(r"[\w-]*\d[\w-]*").fullmatch
