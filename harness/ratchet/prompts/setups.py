"""A prompt's set-up: all that decides its replies besides its own file. A change to it needs a receipt.

An audit reads the set-up of old commits, so nothing here runs the user's code, and whatever is broken names nothing.
"""

import ast
import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ratchet.prompts.digests import json_digest
from ratchet.prompts.model_config import FUNCTION
from ratchet.workspace.config import CONFIG, paths_in_table
from ratchet.workspace.files import Files, sha256
from ratchet.workspace.git import NotAFileError
from ratchet.workspace.models import toml_or_empty

SETUP_KEYS = ("config", "base", "depends")
"""The keys of a prompt's table that are part of its set-up, besides its model."""
FREE_MODEL_KEYS = ("key_env", "concurrency", "timeout", "retries", "price")
"""The keys of a model that have no bearing on its replies."""
PATH_PREFIX = f"{CONFIG}#prompts."
HALF = 32


@dataclass(frozen=True)
class Setup:
    settings: Mapping[str, Any]
    files: Mapping[str, str]
    """The SHA-256 of each module that its functions import, and of each file that it depends on."""

    @property
    def digest(self) -> str:
        # A model follows the order of a schema's properties, so the order within a setting counts.
        return json_digest({key: json.dumps(value, default=str) for key, value in self.settings.items()}, self.files)


def setup_path(name: str) -> str:
    """Return the name by which receipts and audits know a prompt's set-up."""
    return f"{PATH_PREFIX}{name}"


def read_setups(files: Files) -> dict[str, Setup]:
    """Return the set-up of each prompt that has one."""
    prompts = toml_or_empty(files.read(CONFIG)).get("prompts")
    setups = {}
    for name, table in prompts.items() if isinstance(prompts, dict) else ():
        if isinstance(table, dict) and (settings := _settings(table)):
            setups[name] = Setup(settings, _file_digests(settings, files))
    return setups


def setup_digests(files: Files) -> dict[str, str]:
    """Return a digest for each set-up. Its second half is of the prompt's text, because a look measures the pair.

    So two branches that each change one of the two do not merge into a pair that seems to have been measured.
    """
    paths = prompt_files(files.read(CONFIG))
    digests = {}
    for name, setup in read_setups(files).items():
        text = (_read(files, paths[name]) if name in paths else None) or b""
        digests[setup_path(name)] = setup.digest[:HALF] + sha256(text)[:HALF]
    return digests


def without_text(digest: str | None) -> str | None:
    """Return the half of a set-up's digest that does not depend on the prompt's text."""
    return digest and digest[:HALF]


def prompt_files(config: bytes | None) -> dict[str, str]:
    """Return the file of each prompt in a version of the config."""
    return paths_in_table(toml_or_empty(config).get("prompts"), "prompt")


def _settings(table: Mapping[str, Any]) -> dict[str, Any]:
    model = dict(table["model"]) if isinstance(table.get("model"), dict) else {}
    if "runner" in table:
        model["runner"] = table["runner"]
    settings = {f"model.{key}": value for key, value in model.items() if key not in FREE_MODEL_KEYS}
    return settings | {key: table[key] for key in SETUP_KEYS if key in table}


def _file_digests(settings: Mapping[str, Any], files: Files) -> dict[str, str]:
    modules = _modules_of(settings.get(key) for key in ("model.runner", "base", "config"))
    for tree in _parsed(files, _module_files(_modules_of([settings.get("config")]))):
        # The config function may name the runner or the base function.
        modules += _modules_of(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    paths = _with_imports(_module_files(modules), files)
    depends = settings.get("depends")
    for path in depends if isinstance(depends, list) else ():
        normalized = posixpath.normpath(str(path))
        paths |= {normalized, *files.under(normalized)}
    return {path: sha256(content) for path in sorted(paths) if (content := _read(files, path)) is not None}


def _modules_of(functions: Iterable[object]) -> list[str]:
    return [name.partition(":")[0] for name in functions if isinstance(name, str) and FUNCTION.fullmatch(name)]


def _module_files(modules: Iterable[str]) -> set[str]:
    """Return every path from which Python could load these modules, or the packages above them."""
    paths = set()
    for module in modules:
        parts = module.split(".")
        for end in range(1, len(parts) + 1):
            stem = "/".join(parts[:end])
            paths |= {f"{stem}.py", f"{stem}/__init__.py"}
    return paths


def _with_imports(paths: set[str], files: Files) -> set[str]:
    found: set[str] = set()
    while waiting := paths - found:
        found |= waiting
        for path in waiting:
            for tree in _parsed(files, [path]):
                paths = paths | _module_files(_imported_modules(tree, path))
    return found


def _imported_modules(tree: ast.Module, path: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.split("/")[: -node.level] if node.level else []
            # What is imported from a package may itself be a module.
            yield from (".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)


def _parsed(files: Files, paths: Iterable[str]) -> Iterator[ast.Module]:
    for path in paths:
        if source := _read(files, path):
            with suppress(SyntaxError, ValueError, RecursionError):
                yield ast.parse(source)


def _read(files: Files, path: str) -> bytes | None:
    try:
        return files.read(path)
    except NotAFileError as error:
        # A link or a submodule counts by where it points.
        return error.oid.encode()
