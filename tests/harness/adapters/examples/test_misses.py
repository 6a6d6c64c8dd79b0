"""Which examples an adapter gives, and which record a missed one is compared with."""

import json
import random
from itertools import permutations

import polars as pl
import pytest

from driver import rule
from ratchet.adapters.examples.comparing import TextTable
from ratchet.adapters.examples.misses import FieldDifference, Place, find_misses
from ratchet.adapters.examples.pairing import exact_pairs
from ratchet.adapters.examples.reading import read_examples
from ratchet.adapters.examples.report import refusals

TEXT = {"type": "string"}
PRICE = {"type": "string", "format": "decimal"}
FIELDS = {
    "id": TEXT,
    "status": {"type": "string", "default": "new"},
    "maker": {"type": "object", "properties": {"name": TEXT, "since": {"type": "string", "format": "date"}}},
    "tags": {"type": "array", "items": TEXT},
    "traits": {"type": "object", "additionalProperties": TEXT},
    "variants": {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT, "price": PRICE}}},
    "note": TEXT,
}
ADAPTER = (
    '[record]\nkey = ["id"]\n'
    + rule("id", "Id")
    + rule("status", "Status")
    + rule('"maker.name"', "Maker")
    + rule('"tags[]"', "Tag")
    + rule('"traits.colour"', "Colour")
    + rule('"variants[].sku"', "Sku")
    + rule('"variants[].price"', "Price", "decimal")
)
ROWS = [
    ["Id", "Status", "Maker", "Tag", "Colour", "Sku", "Price"],
    ["cup", "sold", "Orla", "blue", "navy", "c1", "4.50"],
    ["jug", "", "", "", "", "", ""],
    ["cup", "", "", "small", "", "c2", "6"],
]


def misses_of(partners, *examples):
    file = partners.root / "examples.jsonl"
    file.write_text("\n".join(map(json.dumps, examples)))
    return find_misses(read_examples(file, partners.schema), partners.source("shop"))


@pytest.fixture
def shop(partners):
    partners.use_schema(FIELDS)
    partners.write("shop", *ROWS)
    partners.adapter_file("shop").write_text(ADAPTER)
    return partners


def test_examples_are_given_in_any_order_and_with_any_keys_left_out(shop):
    jug = {"status": "new", "maker": None, "tags": [], "variants": [], "traits": {}, "note": None}
    cup = {"tags": ["blue", "small"], "traits": {"colour": "navy"}, "variants": [{"price": 4.5}, {"sku": "c2"}]}
    assert not misses_of(shop, jug, cup)


@pytest.mark.parametrize(
    ("given", "difference"),
    [
        ({"status": None}, ("status", None, None, "sold")),
        ({"note": "old"}, ("note", None, "old", None)),
        ({"maker": {"since": "1999-01-02"}}, ("maker.since", None, "1999-01-02", None)),
        ({"traits": {"size": "S"}}, ("traits.size", None, "S", None)),
        ({"traits": None}, ("traits.colour", None, None, "navy")),
        ({"tags": ["blue"]}, ("tags", None, "[blue]", "[blue\x1fsmall]")),
        ({"variants": [{"sku": "c1"}]}, ("variants[]", None, "1", "2")),
        ({"variants": [{"sku": "c1"}, {"price": "6.01"}]}, ("variants[].price", 2, "6.01", "6")),
    ],
)
def test_a_miss_has_its_record_and_both_values(shop, given, difference):
    (miss,) = misses_of(shop, {"id": "cup", **given})
    assert miss.nearest == Place(1, "shop.csv", [2, 4])
    assert miss.differences == [FieldDifference(*difference)]


def test_two_equal_examples_need_two_records(shop):
    (miss,) = misses_of(shop, {"id": "cup"}, {"id": "cup"})
    assert (miss.example.number, miss.nearest, miss.differences) == (2, None, [])


def test_an_example_that_no_record_is_like_counts_against_the_fields_whose_values_are_nowhere(shop):
    misses = misses_of(shop, {"id": "pot", "note": None, "variants": [{"sku": "p1"}, {"sku": "p2"}, {"sku": "p3"}]})
    assert misses.by_field == {"id": 1, "variants[]": 1, "variants[].sku": 1}


def test_a_further_delivery_may_give_an_example_but_not_by_repeating_a_file(shop):
    shop.write("later", ROWS[0], ["pot", *[""] * 6])
    examples = misses_of(shop, {"id": "pot"}, {"id": "jug"}, {"id": "jug"}).examples
    source = shop.source("shop")
    assert len(find_misses(examples, source, source.with_data(shop.data("later")))) == 1
    assert len(find_misses(examples, source, source.with_data(shop.data("shop")))) == 2


def test_a_long_value_is_shown_where_it_differs(shop):
    shop.write("shop", ROWS[0], ["cup", "very " * 30 + "new", *[""] * 5])
    (reason,) = refusals(misses_of(shop, {"id": "cup", "status": "very " * 30 + "old"}), "shop")
    assert 'very old", and record 1 (row 2) has "...very' in reason.message


def test_as_many_examples_are_given_as_any_pairing_could_give():
    rng = random.Random(3)

    def table(rows):
        return TextTable(len(rows), {key: pl.Series([row[key] for row in rows], dtype=pl.String) for key in "abc"}, {})

    def gives(record, example):
        return all(value in (None, record[key]) for key, value in example.items())

    for _ in range(40):
        records = [{key: rng.choice(["", "x"]) for key in "abc"} for _ in range(5)]
        examples = [{key: rng.choice(["", "x", None, None]) for key in "abc"} for _ in range(5)]
        pairs = exact_pairs(table(examples), table(records))
        assert pairs["example"].is_unique().all()
        assert pairs["record"].is_unique().all()
        assert all(gives(records[record], examples[example]) for example, record in pairs.rows())
        assert pairs.height == max(sum(map(gives, order, examples)) for order in permutations(records))


def test_each_record_of_an_old_script_is_compared_with_its_own_row_though_no_field_is_a_key(partners):
    rng = random.Random(5)
    partners.use_schema({"day": TEXT, "shop": TEXT, "till": TEXT, "amount": {"type": "integer"}})
    rows = [[f"d{at % 40}", f"s{at // 40}", f"t{rng.randrange(9)}", at + 1] for at in range(1200)]
    partners.write("shop", ["day", "shop", "till", "amount"], *rows)
    rules = [rule(name, name) for name in ("day", "shop", "till")]
    partners.adapter_file("shop").write_text("".join(rules) + rule("amount", "amount", "integer"))
    old = [{"day": day, "shop": shop, "till": till, "amount": -amount} for day, shop, till, amount in rows[2:]]
    for example in old[:300]:
        example["till"] = "closed"
    old.append({"day": "never", "shop": "none", "till": "t1", "amount": 0})
    rng.shuffle(old)

    misses = misses_of(partners, *old)
    assert dict(misses.differences["field"].value_counts().rows()) == {"amount": 1198, "till": 300}
    assert all(miss.nearest.record == -miss.example.values["amount"] for miss in misses if miss.nearest)
    assert len(misses.without_record) == 1
    assert misses.without_example.to_list() == [0, 1]


def test_a_refusal_names_a_map_and_not_the_key_that_an_example_gave_it(shop):
    reasons = refusals(misses_of(shop, {"id": "cup", "traits": {"colour": "navy", "owner Ada": "yes"}}), "shop")
    assert [reason.field for reason in reasons] == ["traits"]


def test_a_refusal_says_so_if_only_leading_zeros_differ(shop):
    shop.write("shop", ROWS[0], ["cup", "007", *ROWS[1][2:]])
    [reason] = refusals(misses_of(shop, {"id": "cup", "status": "7"}), "shop")
    assert "only in leading zeros" in reason.message
