import tomllib

import polars as pl
import pytest

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.steps import Reshaping
from ratchet.readers import from_frame, open_table
from ratchet.workspace.files import InMemory
from ratchet.workspace.models import parse


class StepsOfAdapter(Adapter):
    def reshaping(self, files=None):
        content = {path: text.encode() for path, text in (files or {}).items()}
        return Reshaping(self.steps, self.tables, InMemory(content))


@pytest.fixture(scope="session")
def parse_steps():
    """Parses `[read]`, `[[steps]]` and `[tables]`, from TOML or from a dict."""
    return lambda given: parse(StepsOfAdapter, tomllib.loads(given) if isinstance(given, str) else given, "acme.toml")


@pytest.fixture
def reshape(tmp_path, parse_steps):
    """Opens a text, a file or a DataFrame through some steps."""

    def reshape(source, *steps, name="feed.csv", files=None, **rest):
        adapter = parse_steps({"steps": list(steps), **rest})
        reshaping = adapter.reshaping(files)
        if isinstance(source, pl.DataFrame):
            return reshaping.apply(from_frame(source), None, adapter.read)
        if isinstance(source, str):
            (tmp_path / name).write_text(source)
            source = tmp_path / name
        table = open_table(source, reshaping.read_options(adapter.read), reshaping.wanted([]))
        return reshaping.apply(table, source, adapter.read)

    return reshape


@pytest.fixture(scope="session")
def rows():
    """Reads a table to its end, as tuples of its cells and then its source rows. A blank cell is `""`."""

    def rows(table, keys=None):
        read = [row for batch in table.numbered_batches(keys) for row in batch.iter_rows()]
        return [tuple("" if cell is None else cell for cell in row) for row in read]

    return rows
