"""Lets a file of examples into a cycle, unless it is one that no proposer may see."""

import os
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.examples.example import Examples
from ratchet.adapters.examples.reading import parse_examples, read_examples
from ratchet.adapters.examples.values import comparable
from ratchet.adapters.schema import Schema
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
    gold = [(own, files.read(own) or b"") for files in (head, workspace.disk) for own in files.under(GOLD_FOLDER)]
    gold = list(dict.fromkeys(gold))
    _refuse_copies(path, [own for own, held in gold if _is_copy(content, held)])
    schema = catalog.schema(name)
    examples = read_examples(path, schema, name)
    records = [(own, held) for own, held in gold if own.endswith(".jsonl")]
    _refuse_copies(path, [own for own, held in records if _has_same_records(examples, held, schema)])
    return replace(examples, sha256=sha256(content))


def _refuse_copies(path: Path, originals: list[str]) -> None:
    if originals:
        raise InputError(f"{path} is a copy of {originals[0]}, and gold cannot give examples.", _NEXT_STEP)


def _has_same_records(examples: Examples, gold: bytes, schema: Schema) -> bool:
    """Tell whether the examples are the gold's records, in whatever format and order."""
    try:
        answers = parse_examples(GOLD_FOLDER, gold.decode(errors="replace"), schema)
    except InputError:
        return False  # It is another schema's gold. The error would quote it.
    return len(examples.records) <= 2 * len(answers.records) and _said(examples, schema) == _said(answers, schema)


def _said(examples: Examples, schema: Schema) -> set[frozenset[tuple[str, int, str]]]:
    """Return the values of each example, by field and item. A table cannot tell a null from a key that is left out."""
    specs = schema.for_paths(examples.fields).fields
    said = set()
    for example in examples.records:
        holders = [(0, example.values), *(item for items in example.items.values() for item in enumerate(items))]
        values = [(path, at, value) for at, own in holders for path, value in own.items()]
        said.add(frozenset((path, at, text) for path, at, one in values if (text := comparable(one, specs[path]))))
    return said


def _is_copy(content: bytes, gold: bytes) -> bool:
    """Tell whether two files have the same lines, whatever their order and their ends."""
    if not gold.strip() or len(content) > 2 * len(gold):
        return False
    return _lines(content) == _lines(gold)


def _lines(content: bytes) -> set[bytes]:
    return {line.strip() for line in content.removeprefix(BOM_UTF8).splitlines()} - {b""}
