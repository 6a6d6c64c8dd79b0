"""Rows with one key are one record."""

import json
from unittest.mock import patch

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from orders import KEY, Orders, field, step
from ratchet import load_adapter
from ratchet.adapters import grouping
from ratchet.adapters.evaluation.gold import mapping_score
from ratchet.adapters.evaluation.gold_records import record_scores
from ratchet.readers import columnar

ROWS = """\
No,City,Sku,Qty,Note
A,Oslo,nut,1,
B,Lima,nut,2,fragile
A,,bolt,many,
A,n/a,,,urgent
,Pune,nail,1,
,Pune,nail,1,
B,Cusco,pin,3,gift
"""
RULES = (
    field("id", "No")
    + field("city", "City", more='nulls = ["n/a"]')
    + field("notes[]", "Note")
    + field("lines[].sku", "Sku")
    + field("lines[].qty", "Qty", "integer")
    + field("lines[].currency", more='constant = "EUR"')
)


def line(sku, **more):
    return {"sku": sku, **more, "currency": "EUR"}


def test_a_record_takes_the_place_of_its_first_row_and_a_row_with_no_key_stands_alone(tmp_path):
    orders = Orders(tmp_path, ROWS)
    alone = {"city": "Pune", "status": "open", "notes": [], "lines": [line("nail", qty=1)]}
    assert orders.records(KEY + RULES) == [
        {"id": "A", "city": "Oslo", "status": "open", "notes": ["urgent"], "lines": [line("nut", qty=1), line("bolt")]},
        {"id": "B", "status": "open", "notes": ["fragile", "gift"], "lines": [line("nut", qty=2), line("pin", qty=3)]},
        alone,
        alone,
    ]
    assert orders.apply(KEY + RULES).source_rows.to_list() == [[2, 4, 5], [3, 8], [6], [7]]


def test_yield_is_counted_for_each_record_or_for_each_item(tmp_path):
    orders = Orders(tmp_path, ROWS)
    assert orders.yields(KEY + RULES, "city") == (3, 0, 0, 1)
    assert orders.yields(KEY + RULES, "lines[].qty") == (5, 0, 0, 1)
    assert orders.yields(KEY + RULES, "lines[].currency") == (6, 0, 0, 0)
    score = orders.source(KEY + RULES).score
    assert (score.records, score.rows.read, score.ground["id"], score.ground["city"]) == (4, 7, 5, 3)
    assert score.shares()["notes[]"] == (3, 5)


def test_two_values_in_one_record_fail_at_the_row_that_differs(tmp_path):
    orders = Orders(tmp_path, ROWS)
    reason = "differs from the value in an earlier row of its record"
    assert (2, "city", "Cusco", reason) in orders.apply(KEY + RULES).rejects.rows()
    tally = orders.source(KEY + RULES).tallies["city"]
    assert [(one.record, one.row) for one in tally.failures[0].examples] == [(2, 8)]
    assert tally.reasons == {"Cusco": reason}


def test_an_item_whose_only_value_fails_is_left_out_and_still_counted(tmp_path):
    orders = Orders(tmp_path, "No,Qty\nA,1\nA,many\n")
    adapter = KEY + field("id", "No") + field("lines[].qty", "Qty", "integer")
    assert orders.column(adapter, "lines") == [[{"qty": 1}]]
    assert orders.yields(adapter, "lines[].qty") == (1, 0, 0, 1)


def test_a_record_does_not_span_files_and_is_numbered_over_all(tmp_path):
    orders = Orders(tmp_path, ROWS)
    orders.deliver("No,City,Sku,Qty,Note\nA,Oslo,nut,1,\nC,Oslo,nut,few,\n", "orders2.csv")
    source = orders.source(KEY + RULES)
    assert source.records == 6
    examples = source.tallies["lines[].qty"].failures[0].examples
    assert [(one.file, one.record, one.row) for one in examples] == [("orders.csv", 1, 4), ("orders2.csv", 6, 3)]


def test_gold_scores_the_leaves_of_finished_records(tmp_path):
    orders = Orders(tmp_path, "No,Sku,Price,Note\nA,nut,1.5,x\nA,pin,2,\nB,nut,3,\n")
    adapter = KEY + field("id", "No") + field("notes[]", "Note") + field("lines[].sku", "Sku")
    adapter += field("lines[].price", "Price", "decimal")
    answers = [
        {"id": "A", "status": "open", "city": None, "lines": [{"sku": "nut", "price": "1.500"}, {"price": 2}]},
        {"id": "B", "notes": [], "lines": [{"sku": "nut", "price": "4"}, {"sku": "pin"}]},
    ]
    (tmp_path / "gold").mkdir()
    orders.deliver("\n".join(map(json.dumps, answers)), "gold/orders.records.jsonl")
    mapping = {"No": "id", "Sku": "lines[].sku", "Price": "lines[].price", "Note": "notes"}
    orders.deliver(json.dumps({"mapping": mapping}), "gold/orders.json")
    scores = record_scores(orders.source(adapter), orders.files)
    assert (scores.value_recall, scores.correct_records) == (7 / 9, 1 / 2)
    assert mapping_score(orders.source(adapter), orders.files) == 1


CELLS = st.tuples(
    st.sampled_from(["A", "B", "C", ""]),
    st.sampled_from(["Oslo", "Lima", "n/a", ""]),
    st.sampled_from(["nut", "nut|pin", "skip", ""]),
    st.sampled_from(["1", "many", ""]),
    st.sampled_from(["gift", ""]),
)
STEPS = [
    step("fill-down", 'columns = ["No"]'),
    step("drop", 'when = { Sku = "skip" }\nreason = "Not sold"'),
    step("split", 'column = "Sku"\nseparator = "|"'),
]


@settings(max_examples=15)
@given(st.lists(CELLS, min_size=1, max_size=14), st.lists(st.sampled_from(STEPS), max_size=3), st.integers(1, 4))
def test_records_account_for_every_row_however_the_table_is_cut(tmp_path_factory, rows, steps, size):
    root = tmp_path_factory.mktemp("orders")
    Orders(root).deliver("".join(steps) + KEY + RULES, "adapters/orders.toml")
    adapter = load_adapter(root / "adapters/orders.toml", root / "schema.json")
    table = pl.DataFrame(rows, schema=["No", "City", "Sku", "Qty", "Note"], orient="row")

    whole = adapter.apply(table)
    with patch.object(columnar, "WINDOW_ROWS", size), patch.multiple(grouping, BATCH_ROWS=size, MAX_CELLS_IN_MEMORY=9):
        cut = adapter.apply(table)

    assert cut.records.equals(whole.records)
    assert cut.rejects.equals(whole.rejects)
    assert (cut.fields, cut.rows, cut.source_rows.to_list()) == (whole.fields, whole.rows, whole.source_rows.to_list())
    reached = {row for numbers in whole.source_rows for row in numbers}
    assert len(reached) + whole.skipped.get("dropped", 0) == len(rows)
    assert whole.fields["city"].total == whole.records.height


def test_an_adapter_with_no_rules_gives_a_record_for_each_row(tmp_path):
    assert Orders(tmp_path, ROWS).records("[fields]") == [{"status": "open"}] * 7


def test_a_default_with_a_fraction_fills_a_field_that_is_read_as_whole_numbers(tmp_path):
    orders = Orders(tmp_path, "No,Qty\nA,2\nB,\n", {"properties": {"share": {"type": "number", "default": 0.5}}})
    assert orders.column(field("share", "Qty", "integer"), "share") == [2, 0.5]


def test_a_named_property_is_held_to_the_patterns_that_match_its_name(tmp_path):
    schema = {"properties": {"qty": {"type": "integer"}}, "patternProperties": {"^q": {"minimum": 0}}}
    assert Orders(tmp_path, "No,Qty\nA,2\nB,-1\n", schema).column(field("qty", "Qty", "integer"), "qty") == [2, None]
