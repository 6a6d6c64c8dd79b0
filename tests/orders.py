"""An invented feed of orders with nested records, for tests that need no git repository."""

import json

from ratchet import load_adapter
from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.judge import judge
from ratchet.adapters.records import as_json
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Folder

TEXT = {"type": "string"}
DECIMAL = {"anyOf": [{"type": "number"}, {"type": "string"}]}
LINE = {
    "type": "object",
    "required": ["sku"],
    "properties": {"sku": TEXT, "qty": {"type": "integer"}, "price": DECIMAL, "currency": TEXT},
}
SCHEMA = {
    "type": "object",
    "required": ["id", "lines"],
    "properties": {
        "id": TEXT,
        "city": TEXT,
        "total": DECIMAL,
        "weight": {"type": "number"},
        "at": {"type": "string", "format": "date-time"},
        "status": {"enum": ["open", "paid"], "default": "open"},
        "notes": {"type": "array", "items": TEXT},
        "lines": {"type": "array", "minItems": 1, "maxItems": 4, "items": LINE},
    },
}
KEY = '[record]\nkey = ["id"]\n'


def field(path, column=None, normalizer="text", more=""):
    reads = f"column = {json.dumps(column)}\n" if column else ""
    return f'[fields."{path}"]\n{reads}normalizer = "{normalizer}"\n{more}\n'


def step(do, options):
    return f'[[steps]]\ndo = "{do}"\n{options}\n'


class Orders:
    def __init__(self, root, text="", schema=SCHEMA):
        self.root = root
        self.files = Folder(root)
        self.cache = Cache(root / "cache")
        (root / "adapters").mkdir(exist_ok=True)
        (root / "schema.json").write_text(json.dumps(schema))
        self.schema = load_schema(self.files, "schema.json")
        self.deliver(text)

    def deliver(self, text, name="orders.csv"):
        (self.root / name).write_text(text)

    def source(self, adapter):
        parsed = parse_adapter(adapter, "adapters/orders.toml", self.schema)
        data = SourceData.at(self.root / "orders*.csv", self.cache)
        return Source("orders", data, parsed, self.schema, self.files, self.cache)

    def apply(self, adapter):
        (self.root / "adapters/orders.toml").write_text(adapter)
        return load_adapter(self.root / "adapters/orders.toml", self.root / "schema.json").apply(
            self.root / "orders.csv"
        )

    def records(self, adapter):
        return as_json(self.apply(adapter).records, self.source(adapter).schema.record)

    def column(self, adapter, name):
        return [record.get(name) for record in self.records(adapter)]

    def yields(self, adapter, path):
        """The produced, empty, dropped and failed counts, on which the evaluator and a conversion must agree."""
        counts = self.source(adapter).score.fields[path]
        assert self.apply(adapter).fields[path] == counts
        return counts.produced, counts.empty, counts.dropped, counts.failed

    def judge(self, before, after):
        """The judge's reasons against a change of adapter, and what happens to each field."""
        sides = [SourceSet({"orders": self.source(adapter)}) for adapter in (before, after)]
        changes = field_changes(*sides)
        verdict = judge(*(evaluate(side, None) for side in sides), changes, [], must_improve=True)
        return {(reason.code, reason.field) for reason in verdict.reasons}, {one.field: one for one in changes}
