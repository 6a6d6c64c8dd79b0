"""Nested schemas, and the paths that name their leaves."""

import json
import pickle

import pytest

from driver import Space
from ratchet.adapters.schema import load_schema
from ratchet.workspace.files import InMemory

TEXT = {"type": "string"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def list_of(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def map_of(values, **keywords):
    return {"type": "object", "additionalProperties": values, **keywords}


def load(spec):
    return load_schema(InMemory({"schema.json": json.dumps(spec).encode()}), "schema.json")


PRICE = record("amount", amount={"type": "number"}, currency=TEXT)
PART = record("sku", sku=TEXT, price=PRICE, tags=list_of(TEXT), bins=list_of(PRICE), options=map_of(TEXT))
SCHEMA = load(
    record(
        *("code", "state", "cost", "parts", "photos"),
        code=TEXT,
        state={"enum": ["new", "old"], "default": "new"},
        cost=PRICE,
        rebate={"anyOf": [PRICE, {"type": "null"}]},
        photos=list_of(TEXT),
        parts=list_of(PART, minItems=1),
        prices=map_of(PRICE),
        extra=map_of(True),
        labels=map_of(TEXT, propertyNames={"pattern": "^[a-z.]+$"}),
        grid=list_of(list_of(TEXT)),
        payer={"oneOf": [record(iban=TEXT), record(card=TEXT)]},
    )
)


def test_the_fields_are_the_leaves_in_order():
    assert list(SCHEMA.fields) == [
        *("code", "state", "cost.amount", "cost.currency", "rebate.amount", "rebate.currency", "photos"),
        *("parts[].sku", "parts[].price.amount", "parts[].price.currency", "parts[].tags"),
    ]
    assert list(SCHEMA.unfillable) == ["parts[].bins", "grid", "payer"]
    assert SCHEMA.fields["parts[].price.amount"].list_path == "parts[]"
    assert pickle.loads(pickle.dumps(SCHEMA)) == SCHEMA


def test_a_field_is_required_if_every_record_must_give_it_a_value():
    assert [path for path, field in SCHEMA.fields.items() if field.required] == ["code", "cost.amount", "parts[].sku"]
    assert SCHEMA.fields["rebate.amount"].required_in_parent
    assert load(record("a", a={"type": "integer", "default": "none"})).fields["a"].required


@pytest.mark.parametrize(
    "path",
    ["photos[]", "parts[].options.colour", "prices.eu.amount", "extra.a.b", "extra.sizes[]", "labels.app.version"],
)
def test_an_adapter_may_name_more_leaves(path):
    schema = SCHEMA.for_paths(["code", path])
    assert path in schema.fields
    assert schema.for_paths(["code", path]) is schema


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("cost", "is an object, and a rule fills one of its fields, such as cost.amount"),
        ("extra", "is a map"),
        ("parts.sku", "needs []: parts[].sku"),
        ("parts[].tags[]", "two []"),
        ("parts[].bins[].amount", "within an item of parts"),
        ("photos[]", "both fill photos"),
        ("photos[].url", "holds plain values"),
        ("code[]", "not a list"),
        ("labels.UPPER", "does not allow the key 'UPPER'"),
        ("cost.amuont", "The closest is 'cost.amount'"),
    ],
)
def test_a_path_with_no_place_is_explained(path, reason):
    assert SCHEMA.for_paths(["photos", path]) is SCHEMA
    assert reason in SCHEMA.explain(path)


def test_a_literal_name_keeps_its_path():
    schema = load(record(order=record(date=TEXT, id=TEXT), **{"order.date": {"type": "integer"}}))
    assert schema.fields["order.date"].keys == ("order.date",)
    assert list(schema.unfillable) == ["order.date"]


def test_an_object_that_may_also_be_text_can_be_filled_with_text():
    assert list(load({"properties": {"a": {"properties": {"b": TEXT}}}}).for_paths(["a"]).fields) == ["a"]


def test_the_kind_of_a_nested_field_is_read_from_its_last_keys():
    schema = load(record(country=record(code=TEXT, manager=TEXT), a=record(b=record(c=record(country=TEXT)))))
    assert [field.kind for field in schema.fields.values()] == ["country", "text", "country"]


def test_merging_adds_what_only_the_other_schema_has():
    own = load(record(id=TEXT, parts=list_of(record(sku=TEXT))))
    other = load(record(id={"type": "integer"}, parts=list_of(record("size", size=TEXT))))
    merged = own.merged(other).fields
    assert (merged["id"].kind, merged["parts[].size"].required_in_parent) == ("text", True)
    assert "parts[].sku" in merged


@pytest.mark.parametrize("outer", ["status", "patient"])
def test_an_adapter_settles_whether_the_schema_is_a_wrapper(outer):
    schema = load(record(**{outer: TEXT}, results=list_of(record(level=TEXT))))
    assert list(schema.for_paths(["level"]).fields) == ["level"]
    assert list(schema.for_paths([outer, "results[].level"]).fields) == [outer, "results[].level"]
    assert schema.for_paths([outer, "level"]) is schema


def test_init_and_doctor_name_what_nothing_can_fill(tmp_path):
    folder = Space(tmp_path)
    folder.write("schema.json", json.dumps(record("grid", id=TEXT, grid=list_of(list_of(TEXT), minItems=1))))
    sentence = "Nothing can fill grid: it is a list of lists. It is required, so no record will be valid."
    assert folder.ratchet("init", "--schema", "schema.json", "--json").json["unfillable"] == [sentence]
    [check] = [check for check in folder.ratchet("doctor", "--json").json["checks"] if check["name"] == "schema"]
    assert (check["status"], check["message"]) == ("partial", f"schema.json: {sentence}")
