import csv
import json
import random
from datetime import date, timedelta
from operator import itemgetter

import pytest

from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.gaps import find_gaps
from ratchet.adapters.matcher import propose
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.checking import warn
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Folder

FIELDS = {
    "id": {"type": "string", "description": "Unique identifier.", "examples": ["B-204"]},
    "name": {"type": "string", "description": "Name of the bridge.", "examples": ["Old Kerlin Bridge"]},
    "country": {"type": "string", "description": "Country.", "examples": ["Portugal", "Kenya"]},
    "opened": {"type": "string", "format": "date", "examples": ["1966-08-06"]},
    "span": {"type": "number", "description": "Longest span in metres.", "minimum": 0, "examples": [310.5]},
    "cost": {"type": "integer", "description": "Cost of building it.", "examples": [42000000]},
    "upkeep": {"type": "integer", "description": "Yearly expense.", "examples": [30000000]},
}


def invent(count):
    rng = random.Random(7)
    return [
        {
            "id": f"B-{1000 + 37 * number}",
            "name": "".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(4)).title() + " Bridge",
            "country": rng.choice(["France", "Japan", "Brazil", "Norway", "Kenya", "Canada"]),
            "opened": date(1900, 1, 2) + timedelta(days=rng.randrange(44000)),
            "span": round(rng.lognormvariate(5.5, 0.6), 1),
            "cost": int(rng.lognormvariate(17.5, 1)),
            "upkeep": int(rng.lognormvariate(17.5, 1)),
        }
        for number in range(count)
    ]


class Partners:
    """A folder of invented partners' files about bridges, and the adapters that the matcher writes for them."""

    bridges = invent(800)

    def __init__(self, root):
        self.root = root
        self.files = Folder(root)
        self.cache = Cache(root / "cache")
        (root / "adapters").mkdir()
        self.use_schema(FIELDS)

    def use_schema(self, fields, **keywords):
        (self.root / "schema.json").write_text(json.dumps({"type": "object", "properties": fields, **keywords}))
        self.schema = load_schema(self.files, "schema.json")

    def deliver(self, name, /, rows=slice(120), **changes):
        """Writes a column for each field. A change gives a header its field or a function of the record, or None."""
        columns = {field: field for field in FIELDS} | changes
        cells = {}
        for header, content in columns.items():
            if content is not None:
                get = itemgetter(content) if isinstance(content, str) else content
                cells[header] = [get(record) for record in self.bridges[rows]]
        self.write_columns(name, cells)

    def write_columns(self, name, columns):
        self.write(name, list(columns), *zip(*columns.values(), strict=True))

    def write(self, name, *rows):
        with (self.root / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)

    def data(self, name):
        return SourceData.at(self.root / f"{name}.csv", self.cache)

    def adapter_file(self, name):
        return self.root / adapter_path(name)

    def source(self, name):
        adapter = parse_adapter(self.adapter_file(name).read_text(), adapter_path(name), self.schema)
        return Source(name, self.data(name), adapter, self.schema, self.files, self.cache)

    def sources(self):
        return [self.source(path.stem) for path in sorted((self.root / "adapters").iterdir())]

    def propose(self, name, sample=None, **overrides):
        """Onboards or fixes a source, and applies the edits."""
        return self.apply(name, propose(self.brief(name, sample, **overrides)))

    def brief(self, name, sample=None, **overrides):
        gaps = []
        if self.adapter_file(name).exists():
            sources = {source.name: source for source in self.sources()}
            gaps = find_gaps(sources[name], evaluate(SourceSet(sources), None).sources[name])
        peers = [source for source in self.sources() if source.name != name]
        further = sample and self.data(sample)
        options = Overrides(**overrides)
        return Brief(name, self.schema, self.data(name), further, self.files, peers, gaps, options, self.cache)

    def apply(self, name, proposal):
        file = self.adapter_file(name)
        for edit in proposal.edits:
            text = file.read_bytes().decode() if file.exists() else ""
            assert text.count(edit.old_string) == 1
            file.write_bytes(text.replace(edit.old_string, edit.new_string).encode())
        return proposal

    def onboard(self, name, /, rows=slice(120), pins=None, **changes):
        self.deliver(name, rows, **changes)
        return self.propose(name, pins={column: [field] for column, field in (pins or {}).items()})

    def warnings(self, name, kind):
        return {warning.field: warning for warning in warn(self.sources())[name] if warning.kind == kind}


@pytest.fixture
def partners(tmp_path):
    return Partners(tmp_path)
