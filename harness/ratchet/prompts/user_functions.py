"""Loads a user's `module:function` from one version of the workspace's files."""

import importlib
import inspect
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256

FIX_FUNCTION = "fix the function, and commit that"


@dataclass(frozen=True, eq=False)
class UserFunction:
    name: str
    function: Callable[..., Any]
    digest: str
    """The digest of its module, and of the workspace's modules that it imports."""
    sources: Mapping[str, bytes]
    """The workspace's files among those."""

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.function).parameters
        except ValueError:  # Some built-in functions have no signature.
            return {}

    def requires(self, name: str) -> bool:
        """Tell whether the function has a parameter of this name with no default."""
        return name in self.parameters and self.parameters[name].default is inspect.Parameter.empty

    def __call__(self, *args: object) -> Any:
        with self._reporting_errors():
            return self.function(*args)

    def call_for_list(self, *args: object) -> list[Any]:
        """Call a function that returns an iterable, and read all of it, since a generator can raise late."""
        returned = self(*args)
        if isinstance(returned, str):
            raise InputError(f"{self.name} returned a string, not a list.", FIX_FUNCTION)
        with self._reporting_errors():
            return list(returned)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            with stdout_to_stderr():
                yield
        except Exception as error:
            raise InputError(f"{self.name} raised {error!r}.", FIX_FUNCTION) from None


class _WorkspaceImporter:
    """Serves imports from `files`, so that code which is on disk but not in them never runs."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.sources: dict[str, bytes] = {}
        self.files: dict[str, bytes] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if (source := self._files.read(file)) is not None:
                self.sources[name] = source
                self.files[file] = source
                return ModuleSpec(name, self, origin=file, is_package=file != f"{stem}.py")  # type: ignore[arg-type]
        # As in Python itself, a folder with no __init__.py gives way to an installed package.
        has_code = any(file.endswith(".py") for file in self._files.under(stem))
        if has_code and not getattr(PathFinder.find_spec(name, path), "origin", None):
            self.sources[name] = b""
            return ModuleSpec(name, self, origin=stem, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        module.__file__ = module.__spec__.origin
        exec(compile(self.sources[module.__name__], module.__file__, "exec"), vars(module))


def stdout_to_stderr() -> AbstractContextManager[object]:
    """Keep what the user's code prints out of the output of `--json`."""
    return redirect_stdout(sys.stderr)


def reply_text(runner: str, reply: object) -> str:
    """Return what a runner gave as plain text."""
    if isinstance(reply, dict | list):
        return json.dumps(reply, ensure_ascii=False, default=str)
    if not isinstance(reply, str | int | float):
        raise InputError(f"{runner} returned {type(reply).__name__}, not text.", FIX_FUNCTION)
    return str(reply.value if isinstance(reply, Enum) else reply)


def load_function(files: Files, name: str) -> UserFunction:
    """Import `module:function` from `files`, or from an installed package if they have no such module."""
    module_name, _, attribute = name.partition(":")
    importer = _WorkspaceImporter(files)
    sys.meta_path.insert(0, importer)
    try:
        with stdout_to_stderr():
            module = importlib.import_module(module_name)
    except Exception as error:
        raise InputError(f"{name} cannot be loaded: {error!r}.", "commit the module, or install it") from None
    finally:
        sys.meta_path.remove(importer)
        for loaded in importer.sources:
            sys.modules.pop(loaded, None)
    function = getattr(module, attribute, None)
    if not callable(function):
        raise InputError(f"{module_name} has no function {attribute!r}.", "correct its name, and commit that")
    sources = list(importer.sources.values())
    if not sources and (installed := getattr(module, "__file__", None)):
        sources = [Path(installed).read_bytes()]
    return UserFunction(name, function, sha256(b"\0".join([name.encode(), *sources])), importer.files)
