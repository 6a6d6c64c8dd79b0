"""Which files need a receipt, and which are policy. It reads history, so it takes a broken file as naming nothing."""

import posixpath
import re
import tomllib
from typing import Any

from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files

ADAPTER = re.compile(r"adapters/([^/]+)\.toml")
ALWAYS = re.compile(r"adapters/([^/]+\.toml|.+\.py)")


def table(data: bytes | None) -> dict[str, Any]:
    try:
        return tomllib.loads((data or b"").decode("utf-8-sig"))
    except ValueError:
        return {}


def vocabularies(adapter: bytes) -> set[str]:
    return set(_paths(table(adapter), "fields", "vocabulary").values())


def has_python(adapter: bytes) -> bool:
    return bool(_paths(table(adapter), "fields", "function"))


def prompts(config: bytes | None) -> dict[str, str]:
    """By prompt, its file."""
    return _paths(table(config), "prompts", "prompt")


def policy(config: bytes) -> set[str]:
    """The schemas and the labelled data that a config names."""
    settings = table(config)
    named = [
        _paths({"top": {"": settings}}, "top", "schema"),
        _paths(settings, "sources", "schema"),
        _paths(settings, "prompts", "data"),
    ]
    return {path for paths in named for path in paths.values()}


def loaded(files: Files) -> set[str]:
    """The governed files that can be anywhere: vocabularies and prompts."""
    adapters = (files.read(path) or b"" for path in files.under("adapters") if ADAPTER.fullmatch(path))
    return set(prompts(files.read(CONFIG)).values()).union(*map(vocabularies, adapters))


def _paths(document: dict[str, Any], section: str, key: str) -> dict[str, str]:
    entries = document.get(section)
    named = (
        ((name, entry.get(key)) for name, entry in entries.items() if isinstance(entry, dict))
        if isinstance(entries, dict)
        else ()
    )
    return {name: posixpath.normpath(path) for name, path in named if isinstance(path, str)}
