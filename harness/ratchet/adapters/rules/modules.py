"""Which of a workspace's `adapters/*.py` a piece of Python can load. The sandbox is given those and no others."""

import re
from collections.abc import Iterable

from ratchet.workspace.files import Files

FUNCTION_NAME = r"^\w+:\w+$"

# Imports are found in the text, because the scorer does not even compile this code.
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from|import)\b((?:\\\r?\n|\([^)]*\)|[^\n#(])*)", re.MULTILINE)


def module_path(function: str) -> str:
    """Return the file that holds a rule's `module:name`."""
    return f"adapters/{function.partition(':')[0]}.py"


def with_imports(files: Files, paths: Iterable[str]) -> list[str]:
    """Return `paths`, and the modules that their import statements name, directly or through each other."""
    reachable = list(paths)
    for path in reachable:  # The list grows as the loop runs.
        if path.endswith(".py"):
            code = (files.read(path) or b"").decode("utf-8-sig", errors="replace")
            imported_words = re.findall(r"\w+", " ".join(_IMPORT.findall(code)))
            modules = {module_path(word) for word in imported_words}.intersection(files.under("adapters"))
            reachable += sorted(modules.difference(reachable))
    return reachable
