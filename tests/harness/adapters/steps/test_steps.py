import json
import re

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from ratchet.adapters.steps import growth, pivot
from ratchet.readers import open_table
from ratchet.workspace.errors import DriftError, InputError

PIVOT = {"do": "pivot", "key": ["id"], "names_from": "name", "values_from": "value"}
SPLIT_ITEMS = {"do": "split", "column": "items"}
JOIN = {"do": "join", "table": "codes", "on": {"id": "code"}}
CODES = {"codes": {"file": "adapters/codes.csv"}}


def keys(table):
    return [column.key for column in table.columns]


def types(table):
    return {column.key: column.types for column in table.columns}


@pytest.mark.parametrize(
    "step",
    [
        {"do": "drop", "when": {"gone": ""}, "reason": "Notices"},
        {"do": "fill-down", "columns": "id", "within": "gone"},
        {"do": "unpivot", "except": ["gone"], "values_to": "cell"},
        PIVOT | {"key": ["gone"]},
        {"do": "split", "column": "gone"},
        JOIN | {"on": {"gone": "code"}},
        JOIN | {"on": {"id": "gone"}},
    ],
)
def test_a_missing_column_is_drift_that_names_the_step(reshape, step):
    files = {"adapters/codes.csv": "code,label\na,Apple\n"}
    with pytest.raises(DriftError, match=rf"Step 1 \({step['do']}\) .*column 'gone' is missing"):
        reshape("id,name,value\na,x,1\n", step, tables=CODES, files=files)


def test_headers_are_found_as_rules_find_them(reshape, rows):
    step = {"do": "fill-down", "columns": [["Old name", " brand "]]}
    table = reshape("Brand,n,Brand\nAlder,1,Alder\n,2,\n", step)
    assert rows(table) == [("Alder", "1", "Alder", 2), ("Alder", "2", "Alder", 3)]
    assert table.used_keys == {"Brand#1", "Brand#2"}
    with pytest.raises(DriftError, match=r"Step 1 \(fill-down\).*'Brand#1' and 'Brand#2'"):
        rows(reshape("Brand,n,Brand\nAlder,1,Birch\n", step))


def test_unpivot_makes_a_column_of_each_named_group(reshape, rows):
    step = {"do": "unpivot", "matches": r"^(?P<what>in|out)(_)(?P<year>\d+)?$", "names_to": "*", "values_to": "out_"}
    table = reshape("id,in_2024,out_,note\na,1,,x\n", step)
    assert [column.header for column in table.columns] == ["id", "note", "*", "what", "year", "out_"]
    assert rows(table) == [("a", "x", "in_2024", "in", "2024", "1", 2), ("a", "x", "out_", "out", "", "", 2)]
    assert table.used_keys == set()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"matches": "^z"}, "no column is one that it chooses"),
        ({"matches": "^q", "names_to": "id"}, "add a column 'id', and the table already has one"),
    ],
)
def test_unpivot_refuses_a_table_that_does_not_fit(reshape, step, message):
    with pytest.raises(DriftError, match=message):
        reshape("id,q1\na,1\n", {"do": "unpivot", "values_to": "value", **step})


@pytest.mark.parametrize(("text", "expected"), [("7", "numbers"), ("1.250", "both")])
def test_unpivot_keeps_typed_numbers_apart_from_text_that_looks_like_them(reshape, text, expected):
    frame = pl.DataFrame({"jan": [1.125], "feb": [text]})
    table = reshape(frame, {"do": "unpivot", "except": [], "values_to": "value"})
    assert types(table) == {"value": expected}
    assert table.typed


def test_a_wide_unpivot_gives_bounded_batches(reshape, monkeypatch):
    monkeypatch.setattr(growth, "BATCH_CELLS", 30_000)
    frame = pl.DataFrame({f"day {day}": ["1"] * 50 for day in range(1000)})
    table = reshape(frame, {"do": "unpivot", "matches": "^day", "names_to": "day", "values_to": "value"})
    assert [batch.height for batch in table.numbered_batches()] == [10_000] * 5


def test_pivot_groups_trimmed_and_blank_keys_and_takes_a_value_that_repeats(reshape, rows):
    table = reshape("id,name,value\nb,x,1\n,x,2\n b ,y,3\nb,x, 1\n,y,4\nb,y,\nc,,\n", PIVOT)
    assert keys(table) == ["id", "x", "y"]
    assert rows(table) == [("b", "1", "3", 2, [2, 4, 5, 7]), ("", "2", "4", 3, [3, 6]), ("c", "", "", 8, [8])]


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ("a,x,secret", "different values for one key and name, in source rows 2 and 4"),
        ("a,,secret", "row 4 would lose"),
    ],
)
def test_pivot_loses_no_value_and_quotes_none(reshape, rows, last_row, message):
    with pytest.raises(DriftError, match=message) as raised:
        rows(reshape(f"id,name,value\na,x,1\nb,x,2\n{last_row}\n", PIVOT))
    assert "secret" not in str(raised.value)


def test_a_pivot_is_computed_once_for_any_number_of_reads(reshape, rows):
    table = reshape("id,name,value\na,x,1\n", PIVOT)
    first = rows(table)
    table.original.numbered_batches = None
    assert rows(table) == first
    assert table.counts.kept == 1


def test_a_name_cannot_pass_for_the_column_of_source_rows(reshape, rows):
    frame = pl.DataFrame({"id": ["a", "a"], "name": ["\0rows", "\0row"], "value": ["7", "8"]})
    assert rows(reshape(frame, PIVOT)) == [("a", "7", "8", 1, [1, 2])]


def test_a_pivot_that_is_too_wide_or_too_sparse_is_refused(reshape, rows, monkeypatch):
    ids = pl.int_range(20_001, eager=True)
    frame = pl.DataFrame({"id": ids, "name": ids, "value": ids})
    with pytest.raises(DriftError, match="more than 20,000 columns"):
        reshape(frame, PIVOT)
    monkeypatch.setattr(pivot, "FREE_CELLS", 0)
    with pytest.raises(DriftError, match="101 new columns would be nearly all blank"):
        rows(reshape(frame.head(101), PIVOT))


def test_split_flattens_objects_and_lists_within_them(reshape, rows):
    orders = [
        {"id": 1, "items": [{"sku": "A", "cost": {"net": 1.125}, "tags": ["x", "y"]}, {"sku": "B", "cost": None}]},
        {"id": 2, "items": []},
        {"id": 3, "items": {"sku": "C", "tags": "z"}},
    ]
    table = reshape(json.dumps(orders), SPLIT_ITEMS, {"do": "split", "column": "items.tags"}, name="feed.json")
    assert rows(table, ["id", "items.sku", "items.cost.net", "items.tags"]) == [
        ("1", "A", "1.125", "x", 1),
        ("1", "A", "1.125", "y", 1),
        ("1", "B", "", "", 1),
        ("2", "", "", "", 2),
        ("3", "C", "", "z", 3),
    ]
    assert "items.cost" not in keys(table)
    assert types(table)["items.cost.net"] == "numbers"
    assert table.used_keys == {"items", "items.tags"}


@pytest.mark.parametrize(("items", "expected"), [("[1.50, 2]", "numbers"), ('[1.50, "2.500"]', "both")])
def test_split_keeps_the_digits_and_the_types_of_plain_items(reshape, rows, items, expected):
    table = reshape(f'[{{"items": {items}}}]', SPLIT_ITEMS, name="feed.json")
    assert rows(table)[0] == ("1.50", 1)
    assert types(table) == {"items": expected}


def test_text_that_is_split_beside_typed_numbers_is_not_taken_for_them(reshape):
    step = SPLIT_ITEMS | {"separator": "|"}
    assert types(reshape('[{"items": 1.5}, {"items": "1.125|2"}]', step, name="feed.json")) == {"items": "both"}


@pytest.mark.parametrize("further", ["", '<item sku="B">Birch</item>'])
def test_xml_gives_the_same_columns_whether_or_not_a_record_has_two_items(reshape, rows, further):
    text = f'<all><order id="1"><item sku="A">Alder</item>{further}</order><order id="2"/></all>'
    table = reshape(text, {"do": "split", "column": "item"}, name="feed.xml")
    second = [("1", "Birch", "B", 1)] if further else []
    assert rows(table, ["id", "item", "item.sku"]) == [("1", "Alder", "A", 1), *second, ("2", "", "", 2)]


@pytest.mark.parametrize(("item", "key"), [("<sku>[new] A</sku>", "items.sku"), ("[new] A", "items")])
def test_xml_in_which_no_record_has_two_items_is_left_as_it_is(reshape, rows, item, key):
    text = f"<all><order><items>{item}</items></order><order><items/></order></all>"
    assert rows(reshape(text, SPLIT_ITEMS, name="feed.xml"), [key]) == [("[new] A", 1), ("", 2)]


@pytest.mark.parametrize("cell", ["a|b", "[1; 2]", "7"])
def test_text_that_is_not_a_list_needs_a_separator(reshape, cell):
    with pytest.raises(DriftError, match=r"not hold a JSON list in source row 3\. Next: give the step a separator"):
        reshape(f"id,items\na,[1]\nb,{cell}\n", SPLIT_ITEMS)


def test_an_item_may_not_replace_a_value_of_its_row(reshape, rows):
    text = '[{"items": [{"n": "1"}], "items.n": "2"}]'
    with pytest.raises(DriftError, match=re.escape("source row 1 would replace the value of column 'items.n'")):
        rows(reshape(text, SPLIT_ITEMS, name="feed.json"))


@pytest.mark.parametrize(
    ("items", "height", "message"),
    [(400, 1, "source row 1 would become more than 100,000 rows"), (300, 20, "more than 1,000,000 rows and 5,000")],
)
def test_steps_that_multiply_each_others_rows_are_refused(reshape, items, height, message):
    cells = ["|".join("x" * items)] * height
    splits = [{"do": "split", "column": column, "separator": "|"} for column in "ab"]
    with pytest.raises(DriftError, match=rf"Step 2 \(split\).*{message}"):
        list(reshape(pl.DataFrame({"a": cells, "b": cells}), *splits).batches())


def test_blank_keys_match_nothing_and_are_no_repeats(reshape, rows):
    files = {"adapters/codes.csv": "code,label\n,None\n a ,Apple\n,Other\nb,Birch\n"}
    table = reshape("id,n\na,1\n,2\nz,3\n b,4\n", JOIN, tables=CODES, files=files)
    assert rows(table, ["codes.label"]) == [("Apple", 2), ("", 3), ("", 4), ("Birch", 5)]
    assert table.counts.steps[0].unmatched == 2
    assert table.used_keys == {"id", "codes.code", "codes.label"}


def test_a_key_that_repeats_in_the_other_table_is_refused(reshape):
    files = {"adapters/codes.csv": "code,label\na,Apple\nb,Birch\na ,Ash\n"}
    with pytest.raises(DriftError, match="in the table 'codes', source rows 2 and 4 repeat a key of 'code'"):
        reshape("id,n\nb,1\n", JOIN, tables=CODES, files=files)


def test_a_code_list_without_rows_matches_nothing(reshape, rows):
    table = reshape("id,n\nb,1\n", JOIN, tables=CODES, files={"adapters/codes.csv": "code,label\n"})
    assert rows(table) == [("b", "1", "", "", 2)]


def test_a_join_reads_another_records_path_on_several_columns(reshape, rows):
    document = {
        "lines": [{"id": 1, "kind": "x"}, {"id": 1, "kind": "y"}],
        "rates": [{"code": 1, "kind": "y", "rate": 1.125}, {"code": 1, "kind": "z", "rate": 2}],
    }
    step = JOIN | {"on": {"id": "code", "kind": "kind"}}
    options = {"read": {"records": "lines"}, "tables": {"codes": {"records": "rates"}}}
    table = reshape(json.dumps(document), step, name="feed.json", **options)
    assert rows(table, ["codes.rate"]) == [("", 1), ("1.125", 2)]
    assert types(table)["codes.rate"] == "numbers"
    with pytest.raises(InputError, match="a DataFrame has no other part"):
        reshape(pl.DataFrame(document["lines"]), step, **options)


def test_a_joined_sheet_may_have_the_same_header_on_a_line_of_its_own(reshape, rows, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, first, price in (("New", 2, 5), ("Old", 0, 4)):
            sheet = book.add_worksheet(name)
            sheet.write_row(first, 0, ["id", "price"])
            sheet.write_row(first + 1, 0, ["a", price])
    options = {"read": {"sheet": "New", "header_line": 3}, "tables": {"codes": {"sheet": "Old"}}}
    assert rows(reshape(tmp_path / "book.xlsx", JOIN | {"on": {"id": "id"}}, **options)) == [("a", "5", "a", "4", 4)]


def test_a_step_that_fills_down_is_given_the_headings(reshape, rows):
    report = "day,shop,units\nMarch,,\n2024-03-01,Elm,1\n2024-03-02,Oak,2\n"
    step = {"do": "fill-down", "columns": ["shop"]}
    assert len(rows(reshape(report, step))) == 3
    assert len(rows(reshape(report, step, read={"odd_rows": "ask"}))) == 2


def test_a_formula_without_a_result_stops_an_unpivot_that_does_not_name_its_column(tmp_path, parse_steps):
    book = openpyxl.Workbook()
    for row in (["shop", "jan", "feb"], ["North", 1, 2], ["South", 3, "=2+2"], ["West", 5, 6]):
        book.active.append(row)
    book.save(tmp_path / "sales.xlsx")
    adapter = parse_steps({"steps": [{"do": "unpivot", "except": ["shop"], "values_to": "sold"}]})
    with pytest.raises(DriftError, match="column 'feb', is a formula"):
        open_table(tmp_path / "sales.xlsx", adapter.read, adapter.reshaping().wanted([["sold"]]))
