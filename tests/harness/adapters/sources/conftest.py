import json

import pytest

from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Folder

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}, "units": {"type": "integer"}}}
# An option makes the rule for units costly enough that its distinct cells are counted first.
ADAPTER = """
[fields.id]
column = "id"
normalizer = "text"

[fields.units]
column = "units"
normalizer = "integer"
nulls = ["n/a"]
"""


@pytest.fixture
def source_at(tmp_path):
    """Return a function that opens the files of a glob afresh, with a cache that lasts for the test."""
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    files, cache = Folder(tmp_path), Cache(tmp_path / "cache")
    schema = load_schema(files, "schema.json")
    adapter = parse_adapter(ADAPTER, "stock.toml", schema)
    return lambda pattern: Source("stock", SourceData.at(tmp_path / pattern, cache), adapter, schema, files, cache)
