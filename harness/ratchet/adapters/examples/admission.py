"""Lets a file of examples into a cycle."""

from pathlib import Path

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.examples.example import Examples
from ratchet.adapters.examples.reading import read_examples
from ratchet.workspace.config import load_config
from ratchet.workspace.workspace import Workspace


def admit_examples(workspace: Workspace, name: str, path: Path) -> Examples:
    """Read the examples of a source, under the last commit's schema."""
    head = workspace.repo.head()
    catalog = Catalog(workspace.root, head, load_config(head), workspace.cache)
    return read_examples(path.expanduser(), catalog.schema(name), name)
