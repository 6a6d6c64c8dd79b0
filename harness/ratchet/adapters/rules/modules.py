"""Which of a workspace's `adapters/*.py` a piece of Python can load. The sandbox is given those and no others."""

import re
from collections.abc import Iterable

from ratchet.workspace.files import Files

# Read as text: the scorer does not even compile this code.
IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from|import)\b((?:\\\r?\n|\([^)]*\)|[^\n#(])*)", re.MULTILINE)


def module_path(function: str) -> str:
    """Of a rule's `module:name`."""
    return f"adapters/{function.partition(':')[0]}.py"


def with_imports(files: Files, paths: Iterable[str]) -> list[str]:
    """`paths`, and the modules that their import statements name, directly or through each other."""
    found = list(paths)
    for path in found:
        if path.endswith(".py"):
            text = (files.read(path) or b"").decode("utf-8-sig", errors="replace")
            named = {module_path(word) for line in IMPORT.findall(text) for word in re.findall(r"\w+", line)}
            found += sorted(named.intersection(files.under("adapters")).difference(found))
    return found
