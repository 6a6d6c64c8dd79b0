"""Ground is counted in source rows, so no step can fake a gain or hide a loss."""

import pytest

from orders import KEY, Orders, field, step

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
