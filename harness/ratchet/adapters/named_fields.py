"""Checks the paths that a person names on the command line against the schema."""

from collections.abc import Iterable

from ratchet.adapters.schema import Schema
from ratchet.workspace.errors import InputError


def with_named_fields(schema: Schema, filled: Iterable[str], named: Iterable[str]) -> Schema:
    """Return the schema with a field for each path that an adapter fills, and for each that a person has named.

    Raise InputError if a named path has no place, or would take that of another, as `images` would that of `images[]`.
    """
    paths = list(filled)
    current = schema.for_paths(paths)
    for path in named:
        wider = schema.for_paths([*paths, path])
        if not {*paths, path} <= wider.fields.keys():
            raise InputError(current.explain(path), f"use one of {', '.join(current.fields)}")
        paths.append(path)
        current = wider
    return current
