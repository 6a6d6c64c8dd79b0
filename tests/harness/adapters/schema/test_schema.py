"""Schemas as people write them."""

import json

import pytest

from ratchet.adapters.schema import load_schema, references
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder

RECORD = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}


@pytest.fixture
def load(tmp_path):
    def load(schema, **siblings):
        for name, content in {"schema": schema, **siblings}.items():
            (tmp_path / f"{name}.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return load_schema(Folder(tmp_path), "schema.json")

    return load


@pytest.mark.parametrize(
    "schema",
    [
        RECORD,
        {"oneOf": [RECORD, {"type": "array", "items": RECORD}]},
        {"properties": {"publisher": {"type": "string"}, "records": {"items": RECORD}}},
        {"type": "array", "items": {"$ref": "#/definitions/a~1b"}, "definitions": {"a/b": RECORD}},
        {"properties": {"total": {"type": "integer"}, "rows": {"type": "array", "items": RECORD}}},
        {"properties": {"data": {"properties": {"rows": {"items": RECORD}}}}},
        {"allOf": [{"$ref": "#rec"}, {"required": ["a"]}], "$defs": {"r": RECORD | {"$anchor": "rec"}}},
        {"properties": {"a": {"type": "integer", "required": True, "x-owner": {"$ref": 1}}}},
    ],
)
def test_the_record_is_found(load, schema):
    fields = load(schema).fields.values()
    assert [(field.name, field.kind, field.required) for field in fields] == [("a", "integer", True)]


def test_a_record_with_a_list_of_objects_is_no_wrapper(load):
    fields = load({"properties": {"order": {}, "lines": {"items": RECORD}, "parent": {"$ref": "#"}}}).fields
    assert list(fields) == ["order", "lines[].a", "parent.order", "parent.lines[].a"]


@pytest.mark.parametrize(
    ("written", "spec"),
    [
        ({"anyOf": [{"type": "number"}, {"type": "null"}], "title": "A"}, {"type": "number", "title": "A"}),
        ({"type": ["null", "string"], "enum": ["x", None]}, {"type": "string", "enum": ["x"]}),
        ({"oneOf": [{"const": "x", "title": "X"}, {"const": "y"}]}, {"enum": ["x", "y"]}),
        ({"minimum": 0, "exclusiveMinimum": True, "exclusiveMaximum": False}, {"exclusiveMinimum": 0}),
        ({"allOf": [{"minimum": 1}, {"minimum": 3}]}, {"minimum": 3}),
        ({"pattern": "a", "allOf": [{"pattern": "b"}]}, {"pattern": "a", "allOf": [{"pattern": "b"}]}),
        ({"allOf": [{"maximum": 1}, {"maximum": 3}]}, {"maximum": 1}),
        ({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}, {"enum": [2]}),
        ({"allOf": [{"items": {"minimum": 1}}, {"items": {"maximum": 3}}]}, {"items": {"minimum": 1, "maximum": 3}}),
        ({"allOf": [{"properties": {"x": {}}}, {"properties": {"y": {}}}]}, {"properties": {"x": {}, "y": {}}}),
        ({"if": {}, "allOf": [{"if": {}, "then": False}]}, {"if": {}, "allOf": [{"if": {}, "then": {"not": {}}}]}),
        ({"items": [{}], "additionalItems": False}, {"prefixItems": [{}], "items": {"not": {}}}),
        (True, {}),
        (False, {"not": {}}),
    ],
)
def test_a_field_is_flattened_without_losing_a_constraint(load, written, spec):
    assert load({"properties": {"a": written}}).record.children["a"].field.spec == spec


@pytest.mark.parametrize("ref", ["common.json#/$defs/n", "https://example.com/s/common.json#/$defs/n"])
def test_a_sibling_file_is_read_and_listed(load, ref):
    own = {"$id": "https://example.com/s/schema.json", "properties": {"a": {"$ref": ref}}}
    schema = load(own, common={"$defs": {"n": {"$ref": "#/$defs/m"}, "m": {"type": "number"}}})
    assert (schema.fields["a"].kind, schema.files) == ("number", ("schema.json", "common.json"))


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("string", "field 'a' must be an object"),
        ({"type": "float"}, "the type 'float'"),
        ({"minimum": "0"}, '"minimum" that is not a number'),
        ({"multipleOf": 0}, "not above 0"),
        ({"pattern": "("}, "not a regular expression"),
        ({"$ref": "#/$defs/gone"}, "points at nothing"),
        ({"$ref": "#/properties/a"}, "leads back to itself"),
        ({"$ref": "gone.json"}, "gone.json does not exist"),
        ({"$ref": "../outside.json"}, "outside the workspace"),
        ({"$ref": "https://example.com/a.json"}, "fetches nothing"),
    ],
)
def test_a_broken_field_is_named(load, field, cause):
    with pytest.raises(InputError, match=cause):
        load({"properties": {"a": field}})


@pytest.mark.parametrize(("schema", "cause"), [("{", "not valid JSON"), ("[]", "must be an object"), ({}, "no fields")])
def test_a_broken_schema_is_named(load, schema, cause):
    with pytest.raises(InputError, match=cause):
        load(schema)


def test_references_that_fan_out_are_refused(load, monkeypatch):
    monkeypatch.setattr(references, "_MAX_PARTS", 2000)
    levels = {f"l{at}": {"allOf": [{"$ref": f"#/$defs/l{at + 1}"}] * 9} for at in range(9)} | {"l9": {}}
    with pytest.raises(InputError, match="expands to more than"):
        load({"properties": {"a": {"$ref": "#/$defs/l0"}}, "$defs": levels})


@pytest.mark.parametrize(
    ("name", "spec", "kind"),
    [
        ("billingCountry", {}, "country"),
        ("country_of_origin", {}, "country"),
        ("nationality", {"pattern": "^[A-Z]{3}$"}, "country"),
        ("hq", {"description": "The country where it is based."}, "country"),
        ("origin", {"examples": ["Peru", "Japan"]}, "country"),
        ("country_calling_code", {}, "text"),
        ("country_code", {"examples": ["+44"]}, "text"),
        ("country_manager", {}, "text"),
        ("nationality count", {"type": "integer"}, "integer"),
        ("state", {"description": "State or province of the country.", "examples": ["CA", "GA"]}, "text"),
        ("region", {"description": "ISO 3166-2 code."}, "text"),
        ("native_language", {"examples": ["fr"]}, "language"),
        ("language", {}, "text"),
        ("language", {"examples": ["Python", "Rust"]}, "text"),
        ("language", {"examples": ["en-US"]}, "text"),
        ("phone_country", {}, "text"),
        ("country", {"description": "As a three-letter code.", "format": "iso-alpha-3"}, "country"),
        ("seen", {"examples": ["2024-01-31T10:00:00Z"]}, "datetime"),
        ("void", {"type": "null"}, "nothing"),
        ("year_built", {"type": "integer"}, "year"),
        ("visits_per_year", {"type": "integer"}, "integer"),
        ("due", {"pattern": r"^\d{4}-\d{2}-\d{2}$"}, "date"),
        ("id", {"type": ["integer", "string"]}, "text"),
    ],
)
def test_a_fields_kind_is_recognised(load, name, spec, kind):
    assert load({"properties": {name: {"type": "string"} | spec}}).record.children[name].field.kind == kind
