"""References, recursion and wrappers."""

import json

import pytest

from ratchet.adapters.schema import load_schema
from ratchet.adapters.schema.wrappers import record_with_fields
from ratchet.workspace.files import Folder

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
LIST = {"type": "array", "items": {"properties": {"inner": TEXT}}}


@pytest.fixture
def fields(tmp_path):
    def fields(properties, **keywords):
        (tmp_path / "schema.json").write_text(json.dumps({"properties": properties, **keywords}))
        return load_schema(Folder(tmp_path), "schema.json").fields

    return fields


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


@pytest.mark.parametrize(
    ("target", "own"),
    [
        ("urn:example:n", {"$id": "urn:example:n", **ref("value"), "$defs": {"value": INTEGER}}),
        ("#/$defs/own", {"$id": "n.json", **ref("value"), "$defs": {"value": INTEGER}}),
        ("n.json#/$defs/value", {"$id": "n.json", "$defs": {"value": INTEGER}}),
        ("#n", {"$id": "#n", **INTEGER}),
        ("#/$defs/own", {"$id": "https://example.com/n", **ref("number")}),
    ],
)
def test_a_reference_is_read_from_the_nearest_id(fields, target, own):
    definitions = {"value": TEXT, "number": INTEGER, "own": own}
    assert fields({"a": {"$ref": target}}, **{"$defs": definitions})["a"].spec == INTEGER


@pytest.mark.parametrize(
    "definitions",
    [
        {"v": {"anyOf": [TEXT, {"type": "array", "items": ref("v")}]}},
        {"v": {"type": "object", "additionalProperties": ref("v")}},
        {"v": {"oneOf": [ref("cat"), TEXT]}, "cat": {"allOf": [ref("v"), {"properties": {"name": TEXT}}]}},
        {name: {"properties": {"arg": {"anyOf": list(map(ref, "mnopqrstuv"))}}} for name in "mnopqrstuv"},
    ],
)
def test_a_recursive_field_leaves_the_others_usable(fields, definitions):
    assert fields({"tree": ref("v"), "id": INTEGER}, **{"$defs": definitions})["id"].kind == "integer"


def test_a_value_of_two_branches_of_one_of_is_not_allowed(fields):
    branches = [{"enum": ["a", "b", 1]}, {"enum": ["b", "c", 1.0, True]}]
    assert fields({"a": {"oneOf": branches}})["a"].spec == {"enum": ["a", "c", True]}


@pytest.mark.parametrize("holder", ["results", "data", "rows", "records"])
@pytest.mark.parametrize("own", ["id", "patient", "metal", "response_id"])
def test_a_record_may_have_a_list_with_a_wrappers_name(fields, holder, own):
    assert own in fields({own: TEXT, "status": TEXT, holder: LIST})


def test_a_wrapper_has_only_facts_about_the_delivery(fields):
    facts = dict.fromkeys(("metaInfo", "total_pages", "has_more", "request_id", "license"), TEXT)
    assert list(fields(facts | {"data": LIST})) == ["inner"]


def test_a_mark_settles_which_object_is_the_record(fields):
    assert "status" in fields({"status": TEXT, "data": LIST}, **{"x-record": True})
    assert list(fields({"region": TEXT, "data": {"items": LIST["items"] | {"x-record": True}}})) == ["inner"]


def test_an_adapter_may_still_fill_the_records_inside_a_list_with_a_usual_name():
    outer = {"properties": {"region": TEXT, "data": LIST}}
    assert record_with_fields(outer, ["inner"]) == LIST["items"]
    assert record_with_fields(outer, ["region"]) is None
    assert record_with_fields(outer, ["region", "data[].inner"]) is None
