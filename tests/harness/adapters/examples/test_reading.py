"""Files of examples as people type and save them."""

from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest

from ratchet.adapters.examples.packing import pack, unpack
from ratchet.adapters.examples.reading import read_examples
from ratchet.adapters.examples.values import comparable, comparable_column
from ratchet.adapters.schema import Schema
from ratchet.workspace.errors import InputError

TEXT = {"type": "string"}
FIELDS = {
    "id": TEXT,
    "sold_on": {"type": "string", "format": "date"},
    "at": {"type": "string", "format": "date-time"},
    "price": {"type": "string", "format": "decimal"},
    "weight": {"type": "number"},
    "units": {"type": "integer"},
    "paid": {"type": "boolean"},
    "kind": {"type": "string", "enum": ["sale", "refund"]},
    "tags": {"type": "array", "items": TEXT},
    "sizes": {"type": "array", "items": {"type": "integer"}},
    "shop": {"type": "object", "properties": {"city": TEXT}},
    "lines": {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT}}},
}
SCHEMA = Schema.of({"type": "object", "properties": FIELDS})
TWO_LINES = {"lines[]": [{"lines[].sku": "x"}, {"lines[].sku": "y"}]}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.jsonl",
            '{"id": 7, "paid": true}\n{"id": "b", "units": NaN}',
            [{"id": "7", "paid": True}, {"id": "b", "units": None}],
        ),
        ("a.json", '{"records": [\n{"id": "007",\n"shop": null}]}', [{"id": "007", "shop.city": None}]),
        ("a.json", '[{"shop": {"city": "Graz"}, "tags": ["a", "b"]}]', [{"shop.city": "Graz", "tags": ["a", "b"]}]),
        ("a.jsonl", '{"lines": [{"sku": "x"}, {"sku": "y"}]}', [TWO_LINES]),
        (
            "a.csv",
            "\ufeffID;Sold on;weight;kind\r\na;31.01.2024;1,5;Sale\r\n",
            [{"id": "a", "sold_on": "2024-01-31", "weight": 1.5, "kind": "sale"}],
        ),
        ("a.csv", ",id,units\n0,'=a,\n1,b,3.0\n", [{"id": "=a", "units": None}, {"id": "b", "units": 3}]),
        ("a.csv", 'id,tags,sizes\na,x; y,"[1, 2]"\n', [{"id": "a", "tags": ["x", "y"], "sizes": [1, 2]}]),
        ("a.csv", "id,lines[].sku\na,x\n,y\nb,\n", [{"id": "a", **TWO_LINES}, {"id": "b", "lines[]": []}]),
        ("a.csv", "_source,_row,id,other\nmine,2,a,\nyours,2,b,x\n", [{"id": "a"}]),
    ],
)
def test_examples_become_values_by_path_and_a_pending_change_keeps_them(save, name, content, expected):
    examples = read_examples(save(content, name), SCHEMA, "mine")
    for records in (examples.records, unpack(pack(examples)).records):
        assert [example.values | example.items for example in records] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "has no examples"),
        ("a.jsonl", '{"id": "a"}\n{"id": "b",}', "not valid JSON.* line 2"),
        ("a.jsonl", '{"id": "a", "id": "b"}', "the key 'id' twice"),
        ("a.json", '[{"id": "a"}, 3]', "Example 2 of a.json is not an object"),
        ("a.jsonl", '{"prise": 1}', "no field 'prise'. The closest is 'price'"),
        ("a.jsonl", '{"id": ["a"]}', "id takes one plain value"),
        ("a.jsonl", '{"id": {}}', "id takes one plain value"),
        ("a.jsonl", r'{"id": "\ud83d"}', "half of a character"),
        ("a.json", '{"ID": "a", "items": [{"id": "x"}]}', "no field 'items'"),
        ("a.jsonl", '{"shop": "Graz"}', "shop is an object"),
        ("a.jsonl", '{"lines": ["x"]}', "lines is a list of objects"),
        ("a.jsonl", '{"sizes": [1]}\n{"sizes": [2, "big"]}', "example 2: 'big' is not a value of sizes"),
        ("a.jsonl", '{"shop": {"city": "a"}, "shop.city": "b"}', "two different values"),
        ("a.csv", "id,kind\na,sale\nb,gift\n", "example 2: 'gift' is not a value of kind.*use one of sale, refund"),
        ("a.csv", "id,sold_on\na,01/02/2024\n", "ambiguous.*write dates as 2024-01-31"),
        ("a.csv", "id,id\na,b\n", "two columns for id"),
        ("a.csv", "_source,id\nyours,a\ntheirs,b\n", "of several sources"),
    ],
)
def test_a_file_that_cannot_be_understood_names_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        read_examples(save(content, name), SCHEMA, "mine")


@pytest.mark.parametrize(
    ("field", "typed", "converted"),
    [
        (
            "price",
            ["100", "-0.00", "1.50", "007.0", "1e3", None],
            [Decimal(n) for n in ("100", "0", "1.5", "7", "1000")] + [None],
        ),
        ("weight", [0.3, 100.0, -0.0, 1e-7, 1e20], [0.1 + 0.2, 100.0, 0.0, 1e-7, 1e20]),
        (
            "at",
            ["2024-01-31T10:00:00+01:00", "2024-01-31T09:00:00.5Z"],
            [datetime(2024, 1, 31, 9, 0, 0, part, UTC) for part in (0, 500_000)],
        ),
        ("tags", [[" a", "b"], None], [["a", "b"], []]),
    ],
)
def test_values_that_are_written_differently_are_the_same_one_by_one_and_as_columns(field, typed, converted):
    spec = SCHEMA.fields[field]
    expected = [comparable(value, spec) for value in typed]
    assert len(set(expected)) == len(expected)
    assert [comparable(value, spec) for value in converted] == expected
    for values in (typed, converted):
        assert comparable_column(pl.Series(values), spec).to_list() == expected
