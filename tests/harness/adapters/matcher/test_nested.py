"""The matcher under a nested schema, and on adapters with steps, cases and a record's key."""

import pytest

from orders import DECIMAL, TEXT, field, step
from ratchet.workspace.errors import InputError

ITEM = {"type": "object", "properties": {"name": TEXT, "quantity": {"type": "integer"}}}
FIELDS = {
    "id": TEXT,
    "booked": {"type": "string", "format": "date"},
    "city": TEXT,
    "money": {"type": "object", "properties": {"amount": DECIMAL}},
    "customer": {"type": "object", "properties": {"name": {**TEXT, "title": "Name"}}},
    "options": {"type": "object", "additionalProperties": TEXT},
    "images": {"type": "array", "items": TEXT},
    "items": {"type": "array", "items": ITEM},
}
HEADER = ["Order", "Kind", "Sum", "Day", "Colour", "Image", "City"]
ROWS = [
    ["A-1", "in", "2.50", "2024-01-31", "Red", "a.png", "Oslo"],
    ["", "in", "2.50", "2024-01-31", "Red", "b.png", "Oslo"],
    ["A-2", "out", "7.25", "2024-02-01", "Blue", "c.png", "Lima"],
]
SIGNED = 'cases = [\n    { when = { Kind = "out" }, sign = "negative" },  # Refunds.\n    {},\n]'
ADAPTER = "".join(
    [
        "# Only the first row has the order.\n",
        step("fill-down", 'columns = ["Order"]'),
        '[record]\nkey = ["id"]\n',
        field("id", "Order"),
        field("money.amount", "Sum", "decimal", SIGNED),
        field("options.colour", "Colour"),
        field("images[]", "Image"),
    ]
)


@pytest.fixture
def shop(partners):
    partners.use_schema(FIELDS)
    partners.write("shop", HEADER, *ROWS)
    return partners


@pytest.fixture
def written(shop):
    shop.adapter_file("shop").write_text(ADAPTER)
    return shop


def text(partners):
    return partners.adapter_file("shop").read_text()


def test_a_header_names_a_nested_field_by_the_end_of_its_path(shop):
    shop.write("shop", ["Customer name", "Item name", "Amount", "Quantity"], ["Ada", "Bolt", "2.50", "3"])
    shop.propose("shop")
    assert shop.source("shop").mapping == {
        "money.amount": "Amount",
        "customer.name": "Customer name",
        "items[].name": "Item name",
        "items[].quantity": "Quantity",
    }
    assert '[fields."money.amount"]\n' in text(shop)


def test_onboarding_takes_keys_of_maps_items_and_cases(shop):
    cases = '[{when = {Kind = "out"}, sign = "negative"}, {}]'
    pins = {"Colour": ["options.colour"], "Image": ["images[]"], "Sum": ["money.amount"]}
    shop.propose("shop", pins=pins, settings={"money.amount": {"cases": cases}})
    assert {"options.colour", "images[]"} <= shop.source("shop").mapping.keys()
    assert SIGNED.replace("  # Refunds.", "") in text(shop)
    assert list(map(float, shop.source("shop").values["money.amount"])) == [2.5, 2.5, -7.25]


def test_cases_that_name_their_columns_need_no_other(written):
    cases = '[{when = {Kind = "in"}, column = "City"}]'
    written.propose("shop", settings={"options.to": {"cases": cases}})
    assert text(written).endswith(
        'normalizer = "text"\ncases = [\n    { when = { Kind = "in" }, column = "City" },\n]\n'
    )


def test_a_fix_keeps_all_that_the_adapter_has(written):
    written.propose("shop")
    assert text(written).startswith(ADAPTER.rstrip())
    assert written.source("shop").mapping["city"] == "City"


@pytest.mark.parametrize("overrides", [{"pins": {"Image": []}}, {"settings": {"images[]": {"nulls": "none"}}}])
def test_a_comment_stays_above_the_table_that_it_introduces(shop, overrides):
    last = "# Where it was sold.\n" + field("city", "City")
    shop.adapter_file("shop").write_text(ADAPTER + last)
    assert shop.propose("shop", **overrides).edits
    assert f"\n\n{last}" in text(shop)


def test_a_column_that_varies_within_a_record_fills_no_plain_field(written):
    written.write("shop", HEADER, ROWS[0], [*ROWS[1][:-1], "Bonn"], ROWS[2])
    written.propose("shop", only="city")
    assert text(written) == ADAPTER


def test_a_rule_whose_cases_only_give_a_sign_follows_a_sample(written):
    header = [name.replace("Sum", "Sum total") for name in HEADER]
    written.write("next", header, *ROWS, ["A-3", "out", "N/A", "2024-02-02", "Red", "d.png", "Oslo"])
    written.propose("shop", sample="next")
    rule = written.source("shop").adapter.fields["money.amount"]
    assert (rule.column, rule.nulls) == (["Sum", "Sum total"], ["N/A"])
    assert SIGNED in text(written)


def test_a_null_token_may_not_hide_that_the_wrong_case_was_chosen(shop):
    shop.write("shop", ["Debit", "Credit"], ["2.50", ""], ["N/A", "4.00"])
    cases = 'cases = [{ when = { Debit = { not = "" } }, column = "Debit" }, { column = "Credit" }]'
    shop.adapter_file("shop").write_text(field("money.amount", None, "decimal", cases))
    proposal = shop.propose("shop")
    assert not proposal.edits
    assert "money.amount is left as it is, because its rule has cases" in proposal.summary


@pytest.mark.parametrize(
    ("pins", "words"),
    [
        ({"City": ["items.name"]}, "items is a list, so the path needs []"),
        ({"City": ["customer"]}, "such as customer.name"),
        ({"City": ["images"]}, "images and images[] both fill images"),
        ({"City": ["money.amount"]}, "has cases, which --map would lose"),
        ({"Kind": []}, "the cases of money.amount need it"),
        ({"Order": []}, "which is in record.key"),
    ],
)
def test_a_pin_that_would_do_damage_is_explained(written, pins, words):
    with pytest.raises(InputError) as error:
        written.propose("shop", pins=pins)
    assert words in error.value.cause
