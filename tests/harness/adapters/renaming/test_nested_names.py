import json

import pytest

from orders import KEY, SCHEMA, Orders, field, step
from ratchet.adapters.renaming.edits import renamed_paths, renamed_texts
from ratchet.adapters.schema_edits import rename_advice
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory

FILES = {
    "ratchet.toml": 'schema = "schema.json"\n[sources.shop]\npath = "x"\nexpect.may_vary = ["<lines>[].<sku>"]\n',
    "schema.json": """{
        "properties": {
            "amount": {}, "sku": {}, "lines.count": {},
            "money": {"anyOf": [{"$ref": "#/$defs/Money"}, {"type": "null"}], "default": {"<amount>": "1"}},
            "<lines>": {"type": "array", "items": {"properties": {"<sku>": {}}, "required": ["<sku>"]}},
            "options": {"type": "object", "additionalProperties": {"type": "string"}},
            "billing": {"$ref": "#/$defs/Party"}, "shipping": {"$ref": "#/$defs/Party"}
        },
        "examples": [{"amount": 1, "money": {"<amount>": "2"}, "<lines>": [{"<sku>": "sku"}]}],
        "$defs": {
            "Money": {"type": "object", "properties": {"<amount>": {"type": "string"}}, "required": ["<amount>"]},
            "Party": {"properties": {"address": {"properties": {"city": {}}}}}
        }}""",
    "adapters/shop.toml": """
        [record]
        key = ["amount", "money.<amount>"]
        [fields."money.<amount>"]
        column = "money.amount"
        [fields."<lines>[].<sku>".lookup]
        [fields."lines.count"]
        [fields."options.<colour>"]
        """,
    "gold/shop.json": '{"mapping": {"money.amount": "money.<amount>", "B": "<lines>[].<sku>", "C": "lines.count"}}',
    "gold/shop.records.jsonl": '{"amount": 1, "money": {"<amount>": "amount"}, "<lines>": [{}, {"<sku>": "a"}]}\n'
    '{"money.<amount>": "2", "options": {"<colour>": "red"}}\n',
}


def texts(renamed=""):
    """The files, in which the name that is marked as `renamed` has become `other`."""
    marked = {path: text.replace(f"<{renamed}>", "other") for path, text in FILES.items()}
    return {path: text.replace("<", "").replace(">", "") for path, text in marked.items()}


BEFORE = InMemory({path: text.encode() for path, text in texts().items()})


@pytest.mark.parametrize("old", ["money.amount", "lines", "lines[].sku", "options.colour"])
def test_a_name_changes_wherever_it_means_that_part(old):
    name = old.rpartition(".")[2]
    assert texts() | renamed_texts(BEFORE, old, old.removesuffix(name) + "other") == texts(name)


def test_each_path_below_a_list_is_on_record():
    assert renamed_paths(BEFORE, "lines", "all") == {"lines": "all", "lines[]": "all[]", "lines[].sku": "all[].sku"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("billing.address", "billing.place", "shares its definition with shipping.address"),
        ("shipping.address.city", "shipping.address.town", "shares its definition with billing.address.city"),
        ("sku", "money.sku", "would move it"),
        ("money.amount", "value", "ratchet rename money.amount money.value"),
        ("lines[].sku", "items[].sku", "ratchet rename lines items"),
    ],
)
def test_a_move_or_a_shared_definition_is_refused(old, new, words):
    with pytest.raises(InputError) as error:
        renamed_texts(BEFORE, old, new)
    assert words in str(error.value)


def test_the_advice_names_a_list_once_and_never_a_move(tmp_path):
    def advice(schema):
        return [line.partition("use: ")[2] for line in rename_advice(old, Orders(tmp_path, "", schema).schema)]

    old = Orders(tmp_path).schema
    assert advice(json.loads(json.dumps(SCHEMA).replace('"lines"', '"goods"'))) == ["ratchet rename lines goods"]
    assert advice(json.loads(json.dumps(SCHEMA).replace('"city"', '"sku"').replace('"currency"', '"city"'))) == [
        "ratchet rename city sku",
        "ratchet rename 'lines[].currency' 'lines[].city'",
    ]


def test_a_list_and_a_key_are_renamed_under_steps(space):
    space.write("schema.json", json.dumps(SCHEMA))
    space.write("sources/shop.csv", "Order,Item\nA,bolt\n,nut\nB,pin\n")
    space.commit("Take orders")
    adapter = step("fill-down", 'columns = "Order"') + KEY + field("id", "Order") + field("lines[].sku", "Item")
    space.onboard(adapter, "shop", "sources/shop.csv")
    space.git("switch", "-c", "work")
    for old, new in (("lines", "goods"), ("id", "order")):
        space.propose("rename", old, new).ok()
        space.approve()
    output = space.outside / "shop.jsonl"
    space.ratchet("run", "shop", "--output", output).ok()
    record = json.loads(output.read_text().splitlines()[0])
    assert (record["order"], [item["sku"] for item in record["goods"]]) == ("A", ["bolt", "nut"])
    space.ratchet("check", "--base", "main").ok()


def test_a_maps_key_is_renamed_although_the_schema_does_not_change(space):
    sizes = {"type": "object", "additionalProperties": {"type": "string"}}
    space.write("schema.json", json.dumps({"properties": {"sizes": sizes}}))
    space.write("sources/shop.csv", "Order,Size\nA,big\nB,small\n")
    space.commit("Take sizes")
    space.onboard(field("sizes.eu", "Size"), "shop", "sources/shop.csv")
    space.propose("rename", "sizes.eu", "sizes.uk").ok()
    space.approve()
    space.ratchet("verify").ok()
