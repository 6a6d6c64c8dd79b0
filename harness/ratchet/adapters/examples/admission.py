"""Lets a file of examples into a cycle, unless it is one that no proposer may see."""

import os
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.examples.example import Examples
from ratchet.adapters.examples.reading import read_examples
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import sha256
from ratchet.workspace.workspace import Workspace

GOLD_FOLDER = "gold"
_NEXT_STEP = "give other records, since a proposer sees its examples"


def admit_examples(workspace: Workspace, name: str, path: Path, *, with_edited_schema: bool = False) -> Examples:
    """Read the examples of a source, under the last commit's schema or else the one on disk."""
    head = workspace.repo.head()
    catalog = Catalog(
        workspace.root, workspace.disk if with_edited_schema else head, load_config(head), workspace.cache
    )
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"The example file {path} does not exist, or is not a file.", "check the path")
    root = workspace.root.resolve()
    # Either end of a link may be the protected one.
    for place in (Path(os.path.abspath(path)), path.resolve()):  # noqa: PTH100
        if place.is_relative_to(root) and catalog.protection.from_tests.match(place.relative_to(root).as_posix()):
            raise InputError(f"{path} is gold or another protected file, so it cannot give examples.", _NEXT_STEP)
    content = path.read_bytes()
    for files in (head, workspace.disk):
        for gold in files.under(GOLD_FOLDER):
            if _is_copy(content, files.read(gold) or b""):
                raise InputError(f"{path} is a copy of {gold}, and gold cannot give examples.", _NEXT_STEP)
    return replace(read_examples(path, catalog.schema(name), name), sha256=sha256(content))


def _is_copy(content: bytes, gold: bytes) -> bool:
    """Tell whether two files have the same lines, whatever their order and their ends."""
    if not gold.strip() or len(content) > 2 * len(gold):
        return False
    return _lines(content) == _lines(gold)


def _lines(content: bytes) -> set[bytes]:
    return {line.strip() for line in content.removeprefix(BOM_UTF8).splitlines()} - {b""}
