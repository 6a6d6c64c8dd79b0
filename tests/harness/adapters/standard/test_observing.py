"""The checks on a delivery, for adapters whose rows are not their records."""

import pytest

from orders import KEY, TEXT, Orders, field
from ratchet.adapters.config import Expectations
from ratchet.workspace.errors import InputError
from shaped_feeds import FEEDS, Feed, findings, orders, standard_from

ORDERS = FEEDS["orders"]


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    return standard_from(ORDERS.source(tmp_path_factory.mktemp("orders") / "approved", ORDERS.rows(100)))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("orders", "doubled", "items repeat an earlier item"),
        ("statement", "other sign", "are negative"),
        ("unpivot", "cents", "100 times larger"),
        ("pivot", "month first", "day and month swapped"),
        ("join", "other keys", "customer.name produces 0%"),
    ],
)
def test_a_small_honest_delivery_passes_and_a_damaged_one_does_not(tmp_path, name, damage, message):
    feed = FEEDS[name]
    approved = standard_from(feed.source(tmp_path / "approved", feed.rows(100)))
    assert findings(feed.source(tmp_path / "honest", feed.rows(4, seed=1)), approved) == []
    found = findings(feed.source(tmp_path / "damaged", feed.damage[damage](feed.rows(40, seed=2))), approved)
    assert any(message in finding.message for finding in found)


def test_one_dear_order_of_many_lines_is_not_a_change_of_scale(tmp_path, standard):
    [first, *_] = ORDERS.rows(1)
    lines = [first | {"Line": line, "Amount": f"{900 + line}.50", "N": ""} for line in range(1, 21)]
    assert findings(ORDERS.source(tmp_path / "dear", lines), standard) == []


def test_expect_counts_records_and_takes_one_value_for_each_record_or_item(tmp_path, standard):
    rows = ORDERS.rows(10, seed=3)
    source = ORDERS.source(tmp_path / "next", rows)
    met = Expectations(min_records=10, max_records=10, unique=["id"], may_vary=["images[]", "attributes.colour"])
    assert findings(source, standard, met) == []
    [few, repeated] = findings(source, standard, Expectations(min_records=11, unique=["lines[].id"]))
    assert "has 10 records" in few.message
    assert f"of its {len(rows)} values" in repeated.message
    with pytest.raises(InputError, match="not in the schema"):
        findings(source, standard, Expectations(unique=["lines[].colour"]))


def test_a_key_without_lists_makes_one_record_of_any_number_of_rows(tmp_path):
    feed = Feed(orders, KEY + field("id", "Order") + field("place", "N"), {})
    rows = [{"Order": f"SO-{number}", "N": f"Dock {number % 7}"} for number in range(60)]
    approved = standard_from(feed.source(tmp_path / "approved", rows))
    again = [row | {"N": ""} for row in rows] + rows + rows
    assert findings(feed.source(tmp_path / "next", again), approved, Expectations(unique=["id"])) == []


def test_a_field_may_be_named_like_a_pattern(tmp_path):
    schema = {"properties": {"^a.$": TEXT, "*": TEXT, "^b.$": {"type": "array", "items": TEXT}}}
    folder = Orders(tmp_path, "A,B\n1,x\n1,\n,y\n2,y\n", schema)
    source = folder.source('[record]\nkey = ["^a.$"]\n' + field("^a.$", "A") + field("*", "B") + field("^b.$[]", "B"))
    [finding] = findings(source, standard_from(source), Expectations(unique=["^a.$", "*"]))
    assert "1 of its 3 values" in finding.message


def test_a_key_in_two_files_stops_a_run_until_such_a_delivery_is_approved(tmp_path, standard):
    rows = ORDERS.rows(30, seed=4)
    source = ORDERS.source(tmp_path / "split", rows, [rows[0] | {"Line": 99}])
    assert [finding.kind for finding in findings(source, standard)] == ["split-record"]
    other = ORDERS.source(tmp_path / "other", rows, [rows[-1] | {"Line": 98}])
    assert findings(other, standard_from(source)) == []
