"""Loads the user's `module:function` from one version of the workspace's files."""

import importlib
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256

Value = TypeVar("Value")


@dataclass(frozen=True)
class Seam:
    name: str
    function: Callable[..., Any]
    digest: str
    """Of its module, and of the workspace's modules that it imports."""

    def __call__(self, *args: object) -> Any:
        return self._guarded(lambda: self.function(*args))

    def listed(self, *args: object) -> list[Any]:
        """A generator runs only as it is read, and its errors are the user's too."""
        given = self(*args)
        if isinstance(given, str):
            raise InputError(f"{self.name} returned one text, not a list.", "mend it, and commit that")
        return self._guarded(lambda: list(given))

    def _guarded(self, work: Callable[[], Value]) -> Value:
        try:
            with aside():
                return work()
        except Exception as error:
            raise InputError(f"{self.name} raised {error!r}.", "mend it, and commit that") from None


class _Importer:
    """Serves imports from `files`, so that code which is on disk but not in them never runs."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.sources: dict[str, bytes] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if (source := self._files.read(file)) is not None:
                self.sources[name] = source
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


def aside() -> AbstractContextManager[object]:
    """What the user's code prints must not end up in `--json`."""
    return redirect_stdout(sys.stderr)


def load(files: Files, name: str) -> Seam:
    """A module that the workspace does not have may be an installed one."""
    module_name, _, attribute = name.partition(":")
    importer = _Importer(files)
    sys.meta_path.insert(0, importer)
    try:
        with aside():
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
    return Seam(name, function, sha256(b"\0".join([name.encode(), *sources])))
