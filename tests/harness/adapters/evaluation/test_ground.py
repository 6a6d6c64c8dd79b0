"""Ground is counted in source rows, so no step can fake a gain or hide a loss."""

import pytest

from orders import KEY, Orders, field, step
from ratchet.adapters.evaluation.gaps import find_gaps
from ratchet.adapters.standard.describing import standard_entry

ROWS = "No,City,Skus,Jan,Feb\nA,Oslo,nut|nut,5,5\nA,,pin,1,2\nB,Lima,nut|pin,3,\nC,Pune,,4,4\n"
PLAIN = field("id", "No") + field("city", "City")
SKU = field("lines[].sku", "Skus")
SPLIT = step("split", 'column = "Skus"\nseparator = "|"')
UNPIVOT = step("unpivot", 'columns = ["Jan", "Feb"]\nnames_to = "Month"\nvalues_to = "Sold"')
SOLD = field("weight", "Sold", "number")


def drop(when):
    return step("drop", f'when = {{ {when} }}\nreason = "Not wanted"')


@pytest.fixture
def orders(tmp_path):
    return Orders(tmp_path, ROWS)


def counts(change):
    return change.difference.gained, change.difference.lost, change.difference.changed


@pytest.mark.parametrize("repeating", [SPLIT, UNPIVOT])
def test_repeating_rows_gains_nothing(orders, repeating):
    assert orders.source(repeating + PLAIN).records > orders.source(PLAIN).records
    assert orders.judge(PLAIN, repeating + PLAIN)[0] == {("no-progress", None)}


def test_repeated_rows_do_not_make_up_for_a_dropped_one(orders):
    reasons, changes = orders.judge(PLAIN, drop('No = "C"') + UNPIVOT + PLAIN)
    assert reasons == {("regression", None), ("regression", "id"), ("regression", "city")}
    assert counts(changes["city"]) == (0, 1, 0)
    assert [(one.row, one.before, one.after) for one in changes["city"].difference.examples] == [(5, "Pune", None)]


def test_a_row_that_gives_fewer_values_loses_although_it_still_gives_one(orders):
    reasons, changes = orders.judge(UNPIVOT + SOLD, UNPIVOT + drop('Month = "Feb"') + SOLD)
    assert reasons == {("regression", "weight")}
    assert counts(changes["weight"]) == (0, 3, 0)


def test_filling_down_is_a_gain_in_the_rows_that_were_blank(orders):
    reasons, changes = orders.judge(PLAIN, step("fill-down", 'columns = ["City"]') + PLAIN)
    assert (reasons, list(changes), counts(changes["city"])) == (set(), ["city"], (1, 0, 0))


def test_a_further_column_of_an_unpivot_is_a_gain(orders):
    reasons, changes = orders.judge(UNPIVOT.replace('"Jan", ', "") + SOLD, UNPIVOT + SOLD)
    assert (reasons, counts(changes["weight"])) == (set(), (2, 0, 0))


def test_gathering_rows_into_fewer_records_loses_nothing(orders):
    assert orders.judge(SPLIT + PLAIN + SKU, SPLIT + KEY + PLAIN + SKU)[0] == set()


def test_a_key_that_makes_values_conflict_loses_them(orders):
    rules = PLAIN + field("weight", "Jan", "number")
    reasons, changes = orders.judge(rules, KEY + rules)
    assert (reasons, counts(changes["weight"])) == ({("regression", "weight")}, (0, 2, 0))


def test_a_change_to_the_rule_of_the_key_answers_for_the_other_fields(orders):
    reasons, _ = orders.judge(KEY + PLAIN, KEY + field("id", "No", more='lookup = { C = "B" }') + field("city", "City"))
    assert reasons == {("regression", "id"), ("regression", "city")}


def test_splitting_a_cell_rewrites_its_value(orders):
    reasons, changes = orders.judge(SKU, SPLIT + SKU)
    assert (reasons, counts(changes["lines[].sku"])) == ({("regression", "lines[].sku")}, (0, 0, 2))


def test_values_that_change_places_within_a_source_row_are_rewritten(orders):
    swapped = field("city", "Month", more='lookup = { Jan = "Feb", Feb = "Jan" }')
    reasons, changes = orders.judge(UNPIVOT + SOLD + field("city", "Month"), UNPIVOT + SOLD + swapped)
    assert (reasons, counts(changes["city"])) == ({("regression", "city")}, (0, 0, 4))


def test_a_key_that_reorders_the_rows_of_a_source_row_rewrites_nothing(tmp_path):
    orders = Orders(tmp_path, "Skus\nnut\npin|nut\n")
    rules = field("id", "Skus") + SKU
    assert orders.judge(SPLIT + rules, SPLIT + KEY + rules)[0] == set()


def test_a_value_that_the_record_had_from_another_row_is_no_progress(orders):
    filled = step("fill-down", 'columns = ["City"]')
    assert orders.judge(KEY + PLAIN, filled + KEY + PLAIN)[0] == {("no-progress", None)}


def test_to_drop_the_items_that_fail_is_no_progress(tmp_path):
    orders = Orders(tmp_path, "No,Skus\nA,1|many\nB,2\n")
    rule = field("lines[].qty", "Skus", "integer")
    assert orders.judge(SPLIT + rule, SPLIT + drop('Skus = "many"') + rule)[0] == {("no-progress", None)}


def test_a_constant_that_is_no_longer_written_is_lost(tmp_path):
    fee = {"type": "object", "properties": {"unit": {"type": "string"}, "size": {"type": "integer"}}}
    orders = Orders(tmp_path, ROWS, {"type": "object", "properties": {"fee": fee}})
    unit = field("fee.unit", more='constant = "kg"')
    with_size = unit + field("fee.size", "Feb", "integer")
    assert orders.yields(with_size, "fee.unit") == (3, 1, 0, 0)
    assert orders.judge(unit, with_size)[0] == {("regression", "fee.unit")}


def test_items_that_are_gathered_past_the_schemas_limit_are_lost(tmp_path):
    orders = Orders(tmp_path, "No,Skus\n" + "A,nut\n" * 5 + "B,pin\n")
    rules = field("id", "No") + SKU
    assert orders.judge(rules, KEY + rules)[0] == {("regression", "lines[].sku")}
    assert orders.source(KEY + rules).tallies["lines[].sku"].reasons == {
        "nut": "is in a list that has more than 4 items"
    }


def test_a_header_that_a_pivot_made_from_a_cell_stays_out_of_what_a_receipt_keeps(tmp_path):
    orders = Orders(tmp_path, "No,Test,Result\nA,asthma,\nA,gout,yes\nA,pulse,61\n")
    pivot = step("pivot", 'key = ["No"]\nnames_from = "Test"\nvalues_from = "Result"')
    source = orders.source(pivot + field("weight", "pulse", "number"))
    gaps = find_gaps(source, source.score)
    kept = standard_entry(source).model_dump_json() + str([(gap.column, gap.message) for gap in gaps])
    assert "asthma" not in kept and "gout" not in kept
    assert "gout" in [example.value for gap in gaps for example in gap.examples]
