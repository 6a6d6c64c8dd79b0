import json

import pytest

from ratchet.adapters.renaming.edits import renamed_texts
from ratchet.workspace.files import InMemory

CONFIG = 'schema = "schema.json"\n[sources.fee]\npath = "fee"\n'
PLAIN = '{"properties": {"@": {}}}'


def assert_renames(templates, new="charge", written=None):
    """Each @ stands where the field is named. Any other "fee" must stay."""
    templates = {"ratchet.toml": CONFIG, "schema.json": PLAIN, **templates}
    files = InMemory({path: text.replace("@", "fee").encode() for path, text in templates.items()})
    expected = {path: text.replace("@", new) for path, text in templates.items() if "@" in text}
    assert renamed_texts(files, "fee", new) == expected | (written or {})


@pytest.mark.parametrize(
    "schema",
    [
        '{ "title":"fee",\r\n\t"required" : [ "id","@" ], "properties":{"id":{"enum":["fee",1.50]},"@":{}}}',
        '{"properties": {"@": {}, "tax": {"properties": {"fee": {}}, "required": ["fee"]}}}',
        '{"properties": {"count": {}, "data": {"items": {"properties": {"@": {}}, "required": ["@"]}}}}',
        '{"items": {"$ref": "#/$defs/fee"}, "$defs": {"fee": {"properties": {"@": {}}}}}',
        '{"properties": {"@": {"type": "number"}, "tip": {"$ref": "#/properties/@"}}}',
        '{"allOf": [{"properties": {"@": {}}}, {"properties": {"id": {}}, "required": ["@"]}]}',
        '{"properties": {"@": {}, "id": {}}, "if": {"required": ["id"]}, "then": {"required": ["@"]}}',
        '{"properties": {"@": {}, "id": {}}, "dependentRequired": {"@": ["id"], "id": ["@"]}}',
        '{"properties": {"@": {}, "id": {}}, "examples": [{"@": 1, "id": "fee"}]}',
    ],
)
def test_a_schema_changes_only_where_it_names_the_records_field(schema):
    assert_renames({"schema.json": schema})


def test_a_schema_may_lie_in_several_files():
    assert_renames({"schema.json": '{"$ref": "parts/record.json", "required": ["@"]}', "parts/record.json": PLAIN})


@pytest.mark.parametrize(
    "adapter",
    [
        '# The fee.\n[fields.@]  # fee\ncolumn = "fee"\n\n[fields.@.lookup]\nfee = "fee"\n[fields.fees]\n',
        '[fields]\n@ = { column = "fee" }\n',
        'fields."@".column = """\n[fields.fee]\n"""\n',
    ],
)
def test_an_adapter_keeps_its_columns_values_and_comments(adapter):
    assert_renames({"adapters/fee.toml": adapter})


def test_a_name_is_quoted_where_toml_needs_it():
    written = {"adapters/fee.toml": '[fields."net.fee"]\n'}
    assert_renames({"adapters/fee.toml": "[fields.@]\n"}, "net.fee", written)


def test_gold_keeps_its_columns_and_values():
    mapping = '{"mapping": {"fee": "@"}, "also": {"Cost": "@"}}'
    assert_renames({"gold/fee.json": mapping, "gold/fee.records.jsonl": '{"@": 1}\n\n{"id": "fee", "@": ["fee"]}\n'})


def test_the_config_changes_only_where_it_names_the_field():
    assert_renames({"ratchet.toml": CONFIG + 'expect = { unique = ["id", "@"], may_vary = ["@"] }  # fee\n'})


def test_a_source_with_another_schema_is_left_alone():
    config = CONFIG + '[sources.other]\npath = "other.csv"\nschema = "other.json"\n'
    other = {"other.json": json.dumps({"properties": {"id": {}}}), "gold/other.json": '{"mapping": {"A": "fee"}}'}
    assert_renames({"ratchet.toml": config, **other})
