"""Warnings for adapters with steps, cases, a record's key and nested fields."""

import shlex

import pytest

from orders import KEY, TEXT, Orders, field, step
from ratchet.adapters.warnings.checking import warn
from shaped_feeds import FEEDS, doubled, edited

WEIGHT = {"type": "number", "description": "Weight in grams."}
LINE = {"type": "object", "properties": {"sku": TEXT, "title": TEXT, "weight": WEIGHT}}
SCHEMA = {"properties": {"id": TEXT, "title": TEXT, "currency": TEXT, "lines": {"type": "array", "items": LINE}}}


def warnings_of(source):
    return {(warning.field, warning.kind): warning for warning in warn([source])[source.name]}


def warnings_for(root, text, adapter):
    return warnings_of(Orders(root, text, SCHEMA).source(adapter))


@pytest.mark.parametrize("name", FEEDS)
def test_what_the_shape_of_a_feed_repeats_is_no_warning(tmp_path, name):
    assert warnings_of(FEEDS[name].source(tmp_path / "feed", FEEDS[name].rows(30))) == {}


def test_an_id_in_two_source_rows_is_still_a_duplicate_after_an_unpivot(tmp_path):
    feed = FEEDS["unpivot"]
    assert warnings_of(feed.source(tmp_path / "feed", doubled(feed.rows(5))))["id", "duplicate-key"].records == 5


def test_an_id_that_comes_from_the_headers_is_no_duplicate(tmp_path):
    unpivot = step("unpivot", 'except = ["Day"]\nnames_to = "Shop"\nvalues_to = "Sold"')
    assert warnings_for(tmp_path, "Day,S1,S2\nMon,1,2\nTue,3,4\n", unpivot + field("id", "Shop")) == {}


def test_a_value_counts_once_in_a_record_and_one_currency_is_no_placeholder(tmp_path):
    text = "No,Title,Money\n" + "1,unknown,EUR\n" * 30 + "".join(f"{n},Box {n},EUR\n" for n in range(2, 30))
    found = warnings_for(tmp_path, text, KEY + field("id", "No") + field("title", "Title") + field("currency", "Money"))
    assert [warning.message[:22] for warning in found.values()] == ["1 of 29 sampled values"]


def test_a_unit_in_a_case_is_stated_unless_the_header_rules_that_case_out(tmp_path):
    cases = 'cases = [{ when = { Old = { present = true } }, column = "Old", unit = "lb" }, { column = "New" }]'
    adapter = field("lines[].weight", None, "number", f'to_unit = "g"\n{cases}')
    assert warnings_for(tmp_path, "No,Old\n1,2\n", adapter) == {}
    message = warnings_for(tmp_path, "No,New\n1,2\n", adapter)["lines[].weight", "unconfirmed"].message
    assert message.endswith(f"--set {shlex.quote('lines[].weight.unit=UNIT')}.")


def test_a_header_is_compared_with_the_end_of_a_path(tmp_path):
    text = "Name,Title,Sku\nBox,Lid,A1\n"
    assert warnings_for(tmp_path, text, field("title", "Name") + field("lines[].title", "Title")) == {}
    found = warnings_for(tmp_path, text, field("lines[].title", "Sku"))
    assert "named like the field lines[].sku" in found["lines[].title", "wrong-column"].message


def test_a_join_that_matches_few_of_the_rows_that_have_a_key(tmp_path):
    feed = FEEDS["join"]
    rows = feed.rows(20)
    other_keys = warnings_of(feed.source(tmp_path / "other", edited("Customer", str.lower)(rows)))
    assert "matches only 0 of 20 rows" in other_keys["customer.name", "unmatched-join"].message
    assert warnings_of(feed.source(tmp_path / "blank", rows[:3] + edited("Customer", lambda _: "")(rows[3:]))) == {}


def test_a_key_in_several_files(tmp_path):
    feed = FEEDS["orders"]
    rows = feed.rows(5)
    assert warnings_of(feed.source(tmp_path / "feed", rows, rows[:1]))["id", "split-record"].values == [
        rows[0]["Order"]
    ]
