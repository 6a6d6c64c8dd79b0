"""From converted rows to records, and from those to files."""

import csv
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from jsonschema import Draft202012Validator

from ratchet.adapters.delivery.writing import open_writer
from ratchet.adapters.records import RecordBuilder, as_json, conformed, stacked
from ratchet.adapters.records.column_types import unfilled_type
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED
from ratchet.adapters.schema import load_schema
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
MONEY = {"anyOf": [{"type": "number"}, {"type": "string"}]}
MOMENT = {"type": "string", "format": "date-time"}
BAD, BLANK, SKIPPED, SILENT = ("failed",), ("empty",), ("dropped",), ("no say",)
STATES = {BAD: FAILED, BLANK: EMPTY, SKIPPED: DROPPED, SILENT: None}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def list_of(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def map_of(values, **keywords):
    return {"type": "object", "additionalProperties": values, **keywords}


def optional(spec):
    return {"anyOf": [spec, {"type": "null"}]}


class Batch:
    def __init__(self, spec, cells, numbers=None, constants=(), dtypes=None, strict=False):
        schema = load_schema(InMemory({"s.json": json.dumps(spec).encode()}), "s.json").for_paths(cells)
        dtypes = {path: unfilled_type(schema.fields[path]) for path in cells} | (dtypes or {})
        values = {path: [None if isinstance(cell, tuple) else cell for cell in cells[path]] for path in cells}
        states = {path: [STATES[c] if isinstance(c, tuple) else PRODUCED for c in cells[path]] for path in cells}
        builder = RecordBuilder(schema, dtypes, cells.keys() - set(constants), strict=strict)
        built = builder.build(
            pl.DataFrame([pl.Series(values[path], dtype=dtypes[path]).alias(path) for path in cells]),
            pl.DataFrame(states, schema=dict.fromkeys(cells, pl.UInt8)),
            pl.Series(numbers) if numbers else None,
        )
        assert built.records.schema == builder.empty.schema
        self.tree, self.empty, self.records = builder.tree, builder.empty, built.records
        self.json = as_json(built.records, builder.tree)
        self.problems = built.problems.drop("reason").rows()

    def write(self, path):
        with open_writer(path, self.empty, self.tree) as writer:
            writer.write(self.records)
            writer.finish()
        return path


def test_a_default_fills_what_is_empty_dropped_or_unfilled_but_not_what_failed():
    spec = record(
        "state",
        state=TEXT | {"default": "new"},
        since={"type": "string", "format": "date", "default": "2020-01-31"},
        size=INTEGER | {"minimum": 1, "default": 0},
        fee=record(amount=MONEY) | {"default": {"amount": 1.5}},
    )
    batch = Batch(spec, {"state": ["old", BLANK, SKIPPED, BAD]})
    assert [one.get("state") for one in batch.json] == ["old", "new", "new", None]
    assert batch.json[3] == {"since": "2020-01-31", "fee": {"amount": "1.50"}}
    assert batch.records["since"][0] == date(2020, 1, 31)
    assert batch.problems == [(3, "state", "lacking")]


def test_a_list_or_a_map_that_may_not_be_null_is_empty():
    spec = record("a", a=list_of(TEXT), b=map_of(TEXT), c=optional(list_of(TEXT)), d=list_of(TEXT, minItems=1))
    assert Batch(spec, {"a": [BLANK, BAD]}).json == [{"a": [], "b": {}, "c": None}, {"b": {}, "c": None}]


def test_an_optional_list_is_left_out_if_its_one_cell_is_blank():
    spec = record(a=list_of(TEXT), b=list_of(TEXT))
    assert Batch(spec, {"a": [BLANK], "b[]": [SILENT]}).json == [{"b": []}]


def test_a_constant_or_a_default_keeps_no_optional_object():
    fee = record("amount", amount=INTEGER, unit=TEXT, note=TEXT, kind=TEXT | {"default": "flat"})
    cells = {"fee.amount": [2, BAD, BLANK], "fee.unit": ["kg"] * 3, "fee.note": [BLANK, BLANK, "x"]}
    batch = Batch(record(fee=optional(fee)), cells, constants=["fee.unit"])
    assert batch.json[:2] == [{"fee": {"amount": 2, "unit": "kg", "kind": "flat"}}, {"fee": None}]
    assert batch.problems == [(2, "fee.amount", "lacking")]
    assert Batch(record(fee=fee), {"fee.unit": ["kg"]}, constants=["fee.unit"]).json[0]["fee"]["unit"] == "kg"


def test_rows_are_gathered_into_lists():
    parts = list_of(record("sku", sku=TEXT, size=INTEGER), minItems=1, maxItems=2, uniqueItems=True)
    spec = record("parts", id=TEXT, tags=list_of(TEXT, uniqueItems=True), parts=parts)
    cells = {
        "id": [SILENT, "a", "b", "c", SILENT, SILENT],
        "tags[]": ["x", "x", BLANK, "z", BAD, "y"],
        "parts[].sku": ["p", BAD, BAD, "q", "q", "r"],
        "parts[].size": [BLANK, 4, BAD, 1, 1, 1],
    }
    batch = Batch(spec, cells, [3, 3, 4, 9, 9, 9])
    assert batch.json[:2] == [{"id": "a", "tags": ["x"], "parts": [{"sku": "p"}, {"size": 4}]}, {"id": "b", "tags": []}]
    assert batch.json[2]["tags"] == ["z", "y"]
    assert batch.problems == [(0, "parts[].sku", "lacking"), (1, "parts", "lacking"), *[(2, "parts", "list")] * 2]


@pytest.mark.parametrize(
    "keywords",
    [
        {"dependentRequired": {"a": ["b"]}},
        {"dependencies": {"a": {"required": ["b"]}}},
        {"if": {"properties": {"a": {"const": "x"}}}, "then": {"required": ["b"]}},
    ],
)
def test_keywords_across_fields_are_checked_only_if_strict(keywords):
    spec = record(a=TEXT if "if" not in keywords else optional(TEXT), b=TEXT) | keywords
    cells = {"a": ["x", "x", BLANK], "b": ["y", BLANK, BLANK]}
    assert Batch(spec, cells).problems == []
    assert Batch(spec, cells, strict=True).problems == [(1, None, "record")]


def test_each_format_has_the_nested_values(tmp_path):
    spec = record(fee=record(amount=MONEY, note=TEXT), log=list_of(record(at=MOMENT, by=TEXT)), tags=map_of(TEXT))
    cells = {
        "fee.amount": [Decimal("-1.5")],
        "fee.note": ["=A1"],
        "log[].at": [datetime(2020, 1, 31, tzinfo=UTC)],
        "tags.a": ["x"],
        "tags.b": [BLANK],
    }
    batch = Batch(spec, cells)
    log = '[{"at":"2020-01-31T00:00:00Z"}]'
    line = f'{{"fee":{{"amount":"-1.50","note":"=A1"}},"log":{log},"tags":{{"a":"x"}}}}\n'
    assert batch.write(tmp_path / "out.jsonl").read_text() == line
    rows = list(csv.DictReader(batch.write(tmp_path / "out.csv").read_text().splitlines()))
    assert rows == [{"fee.amount": "-1.50", "fee.note": "'=A1", "log": log, "tags": '{"a":"x"}'}]
    stored = pl.read_parquet(batch.write(tmp_path / "out.parquet"))
    assert stored.equals(batch.records)
    assert (
        stored.schema["tags"] == Batch(spec, {"fee.note": ["x"]}).empty.schema["tags"] == pl.Map(pl.String, pl.String)
    )


def test_sources_with_different_schemas_share_a_table():
    first = Batch(record(day=TEXT, parts=list_of(record(size=INTEGER))), {"parts[].size": [1, BLANK]})
    second = Batch(record(parts=list_of(record(sku=TEXT, size={"type": "number"})), id=TEXT), {"id": ["a"]})
    empty = stacked({"first": first.empty, "second": second.empty})
    records = conformed(first.records, empty)
    assert records.schema == conformed(second.records, empty).schema == empty.schema
    assert as_json(records, first.tree) == [{"parts": [{"size": 1.0}], "id": None}, {"parts": [], "id": None}]
    third = Batch(record(day=TEXT, parts=list_of(record(size=TEXT))), {"parts[].size": ["S"]})
    with pytest.raises(InputError, match=r"parts\[\].size is Int64 in first and String in third"):
        stacked({"first": first.empty, "third": third.empty})


LEAVES = [
    (TEXT, ["a", 'say "hi",', "\\\n\x01é", ',"a":null'], "d"),
    (INTEGER, [1, 2], 7),
    ({"type": "number"}, [0.5, 1e30, -3.0], 2),
    ({"type": "boolean"}, [True, False], False),
    ({"type": "string", "format": "date"}, [date(2020, 1, 31)], "2021-01-01"),
    (MONEY, [Decimal("1.5"), Decimal(-3)], "0"),
    (MOMENT, [datetime(2020, 1, 31, tzinfo=UTC)], "never"),
    (list_of(MONEY), [[Decimal(1)], []], [2]),
]


def random_part(rng, path, samples, depth):
    """Return a schema, and add to `samples` the values of each path that an adapter fills."""
    shapes = ["leaf", "leaf", "object", "map", *([] if "[]" in path else ["list"])] if depth < 3 else ["leaf"]
    shape = rng.choice(shapes) if path else "object"
    if shape == "leaf":
        spec, values, default = rng.choice(LEAVES[:-1] if path.endswith("[]") else LEAVES)
        if rng.random() < 0.85:
            samples[path] = values
        spec = spec | ({"default": default} if rng.random() < 0.3 else {})
    elif shape == "list":
        keywords = rng.choice([{}, {"minItems": 1}, {"minItems": 2}, {"maxItems": 1}, {"uniqueItems": True}])
        spec = list_of(random_part(rng, f"{path}[]", samples, depth + 1), **keywords)
    elif shape == "map":
        below = {}
        spec = map_of(random_part(rng, f"{path}.k", below, depth + 1))
        samples |= below | {f"{path}.l{name[len(path) + 2 :]}": values for name, values in below.items()}
    else:
        keys = rng.sample(["a", "b", "*", "^a$", "position", ',"'], 3)
        parts = {key: random_part(rng, f"{path}.{key}" if path else key, samples, depth + 1) for key in keys}
        spec = record(*rng.sample(keys, rng.choice([0, 0, 1])), **parts) | {"additionalProperties": False}
        spec |= rng.choice([{}, {}, {"minProperties": 2}, {"dependentRequired": {keys[0]: [keys[1]]}}])
    return optional(spec) if path and rng.random() < 0.3 else spec


@pytest.mark.parametrize("seed", range(13))
def test_what_is_written_is_valid_unless_a_problem_names_it(tmp_path, seed):
    rng = random.Random(seed)
    samples = {}
    while not samples:
        spec = random_part(rng, "", samples, 0)
    numbers = sorted(rng.choices(range(12), k=20))
    is_first = [number not in numbers[:row] for row, number in enumerate(numbers)]
    cells = {
        path: [rng.choice([*values * 3, BLANK, BAD]) if first or "[]" in path else SILENT for first in is_first]
        for path, values in samples.items()
    }
    batch = Batch(spec, cells, numbers, constants=rng.sample(list(cells), 1), strict=True)
    written = [json.loads(line) for line in batch.write(tmp_path / "out.jsonl").read_text().split("\n")[:-1]]
    assert written == batch.json
    assert len(written) == len(set(numbers)) == pl.read_csv(batch.write(tmp_path / "out.csv")).height
    assert pl.read_parquet(batch.write(tmp_path / "out.parquet")).schema == batch.empty.schema
    validator = Draft202012Validator(spec, format_checker=Draft202012Validator.FORMAT_CHECKER)
    invalid = {position for position, one in enumerate(written) if not validator.is_valid(one)}
    assert invalid <= {position for position, _, _ in batch.problems}
    # A required field that may be null is valid without a value, and still counts as lacking.
    assert invalid >= {position for position, _, kind in batch.problems if kind != "lacking"}
