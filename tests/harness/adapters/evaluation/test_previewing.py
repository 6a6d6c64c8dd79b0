"""Finished records, dropped rows and traced rows, beside what the partner sent."""

import pytest

from orders import KEY, LINE, TEXT, Orders, field, step
from ratchet.adapters.evaluation import previewing
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.notes import review_notes
from ratchet.adapters.sources.source_file import SourceFile

ID = field("id", "Order")
SKU = field("lines[].sku", "Sku")
SPLIT = step("split", 'column = "Sku"\nseparator = "|"')


def drop(value):
    return step("drop", f'when = {{ Order = "{value}" }}\nreason = "Not an order"')


def preview_of(orders, adapter):
    (preview,) = previewing.previews(SourceSet({"orders": orders.source(adapter)}), "orders")
    return preview


def rows_of(sent):
    return {row.row: dict(zip(sent.columns, row.cells, strict=True)) for row in sent.rows}


def test_a_flat_adapter_has_no_preview(tmp_path):
    source = Orders(tmp_path, "Order\nA\n").source(ID)
    assert previewing.previews(SourceSet({"orders": source}), "orders") == []


def test_a_shown_record_is_whole_however_far_apart_its_rows_are(tmp_path, monkeypatch):
    monkeypatch.setattr(previewing, "ROWS_TO_CHOOSE_FROM", 3)
    orders = Orders(tmp_path, "Order,Sku\nA,a\nB,b\nC,c\nD,d\nD,e\n C ,f\n")
    adapter = KEY + ID + SKU
    shown = {one.record: one for one in preview_of(orders, adapter).records}
    assert [one.output for one in shown.values()] == [orders.records(adapter)[record - 1] for record in shown]
    assert rows_of(shown[3].sent) == {4: {"Order": "C", "Sku": "c"}, 7: {"Order": " C ", "Sku": "f"}}


def test_each_case_gets_a_record_and_the_trace_names_its_case(tmp_path):
    orders = Orders(tmp_path, "Order,Out,In\nA,1,\nB,2,\nC,3,\nD,,4\n")
    cases = 'cases = [{ when = { Out = { not = "" } }, column = "Out", sign = "negative" }, { column = "In" }]'
    adapter = ID + field("total", None, "decimal", cases)
    assert [one.output["total"] for one in preview_of(orders, adapter).records] == ["-1.00", "4.00"]
    assert orders.judge(ID, adapter)[1]["total"].traced.case == "case 1 of 2, where Out is not blank, reads Out"


def test_rows_columns_items_and_texts_are_bounded(tmp_path):
    headers = ["*", "^a.$", *(f"c{number}" for number in range(40)), "Order", "Sku"]
    properties = {"id": TEXT, "lines": {"type": "array", "items": LINE}}
    row = ",".join(["x"] * 42 + ["A", "s" * 900])
    orders = Orders(tmp_path, "\n".join([",".join(headers), *[row] * 30]), {"properties": properties})
    (shown,) = preview_of(orders, KEY + ID + SKU).records
    assert (len(shown.sent.rows), shown.sent.more_rows) == (4, 26)
    assert shown.sent.columns == ["*", "^a.$", "c0", "c1", "Order", "Sku"]
    assert shown.output["lines"][-1] == "... and 24 more"
    assert len(shown.model_dump_json()) < 4000


def test_each_dropping_step_shows_its_own_rows(tmp_path):
    orders = Orders(tmp_path, "Order,Sku\nnote,x\nA,a|b\nvoid,y\nvoid,z\nvoid,w\n")
    dropped = preview_of(orders, drop("void") + SPLIT + drop("note") + ID + SKU).dropped
    assert {one.step: list(rows_of(one.sent)) for one in dropped} == {1: [4, 5], 3: [2]}


def test_a_later_file_gives_the_dropped_and_traced_rows_that_the_first_lacks(tmp_path):
    orders = Orders(tmp_path, "Order,Sku\nA,\n")
    orders.deliver("Order,Sku\nvoid,x\nB,a|b\n", "orders2.csv")
    preview = preview_of(orders, drop("void") + SPLIT + ID + SKU)
    assert [(one.file, list(rows_of(one.sent))) for one in preview.dropped] == [("orders2.csv", [2])]
    assert rows_of(preview.traced["lines[].sku"]) == {3: {"Sku": "a|b"}}


@pytest.mark.parametrize(
    ("text", "steps", "sent"),
    [
        ("Order,Sku\nA,a|b\n", SPLIT, {2: {"Sku": "a|b"}}),
        ("Order,Sku,One\nA,all,a\n", step("unpivot", 'columns = ["One"]\nvalues_to = "Item"'), {2: {"One": "a"}}),
        (
            "Order,Name,Value\nA,City,Oslo\nA,Item,a\n",
            step("pivot", 'key = ["Order"]\nnames_from = "Name"\nvalues_from = "Value"'),
            {3: {"Value": "a"}},
        ),
    ],
)
def test_the_trace_has_the_source_row_of_a_cell_that_the_steps_made(tmp_path, text, steps, sent):
    sku = SKU if steps == SPLIT else field("lines[].sku", "Item")
    traced = preview_of(Orders(tmp_path, text), steps + ID + sku).traced
    assert {name: rows_of(rows) for name, rows in traced.items()} == {"lines[].sku": sent}


def test_a_second_look_reads_no_file(tmp_path, monkeypatch):
    orders = Orders(tmp_path, "Order,Sku\nA,a|b\n")
    first = preview_of(orders, SPLIT + ID + SKU)
    monkeypatch.delattr(SourceFile, "open")
    assert preview_of(orders, SPLIT + ID + SKU) == first


def test_the_note_on_committed_values_covers_conditions_constants_and_code_lists(tmp_path):
    orders = Orders(tmp_path, "Order,Shop,Town\nA,S1,Oslo\nvoid,S1,Bergen\n")
    codes = "Code,Label\nS1,Oslo\nS2,Our own words\n"
    orders.deliver(codes, "adapters/shops.csv")
    cases = 'cases = [{ when = { Shop = "S9" }, constant = "Bergen" }, { constant = "Our own words" }]'
    join = step("join", 'table = "shops"\non = { Shop = "Code" }') + '[tables.shops]\nfile = "adapters/shops.csv"\n'
    adapter = drop("void") + join + ID + field("city", None, "text", cases)
    edited = {"adapters/orders.toml": adapter, "adapters/shops.csv": codes}
    notes = review_notes(SourceSet({}), SourceSet({"orders": orders.source(adapter)}), "orders", orders.files, edited)
    assert notes[-2:] == [
        'Commits partner values in adapters/orders.toml: "Bergen", "S9", "void".',
        'Commits partner values in adapters/shops.csv: "Oslo", "S1", "S2".',
    ]
