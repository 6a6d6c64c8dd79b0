"""The resolver keeps whether null is allowed."""

import json

import pytest
from jsonschema import Draft202012Validator

from ratchet.adapters.schema.keywords import NULLABLE, without_null_marks
from ratchet.adapters.schema.references import RefResolver
from ratchet.workspace.files import Folder

TEXT, NULL, EITHER = {"type": "string"}, {"type": "null"}, {"type": ["string", "null"]}
DEFINITIONS = {"$defs": {"text": TEXT, "either": EITHER}}


def resolve(folder, schema):
    (folder / "schema.json").write_text(json.dumps(schema | DEFINITIONS))
    return RefResolver(Folder(folder)).resolve_file("schema.json")


@pytest.mark.parametrize(
    "field",
    [
        *(True, False, {}, TEXT, NULL, EITHER, {"minLength": 1}, {"not": NULL}, {"not": TEXT}),
        *({"enum": ["a"]}, {"enum": ["a", None]}, TEXT | {"enum": ["a", None]}, {"const": None}, {"const": 0}),
        *({"anyOf": [TEXT, NULL]}, {"anyOf": [TEXT]}, {"oneOf": [TEXT, NULL]}, {"oneOf": [EITHER, NULL]}),
        *({"allOf": [EITHER, {}]}, {"allOf": [EITHER, TEXT]}, {"if": NULL, "then": False}, {"if": TEXT, "then": False}),
        *({"$ref": "#/$defs/text"}, {"$ref": "#/$defs/either"}, TEXT | {"$ref": "#/$defs/either"}),
    ],
)
def test_the_mark_agrees_with_jsonschema(tmp_path, field):
    record = resolve(tmp_path, {"properties": {"a": field, "b": {"items": field, "additionalProperties": field}}})
    plain, holder = record["properties"].values()
    is_allowed = Draft202012Validator(DEFINITIONS | {"allOf": [field]}).is_valid(None)
    assert [NULLABLE in spec for spec in (plain, holder["items"], holder["additionalProperties"])] == [is_allowed] * 3
    assert NULLABLE not in json.dumps(without_null_marks(record))


def test_openapi_allows_null_with_a_keyword(tmp_path):
    assert NULLABLE in resolve(tmp_path, {"nullable": True, "allOf": [{"$ref": "#/$defs/text"}]})


def test_a_field_that_is_described_twice_allows_null_only_if_both_do(tmp_path):
    parts = [{"properties": {"a": EITHER, "b": EITHER}}, {"properties": {"a": TEXT, "b": {}, "c": EITHER}}]
    fields = resolve(tmp_path, {"allOf": parts})["properties"]
    assert [name for name, spec in fields.items() if NULLABLE in spec] == ["b", "c"]
