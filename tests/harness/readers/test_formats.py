import gzip
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from ratchet.readers import columnar, detect, from_frame, layouts, limits, open_table, widen
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

STOCK = [["sku", "stock"], ["a", 1], ["b", 2]]
READ = [["sku", "stock"], ["a", "1"], ["b", "2"]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "partner.xlsx")
        return tmp_path / "partner.xlsx"

    return workbook


def test_typed_cells_become_exact_text(workbook, read):
    row = [
        "007",
        12.0,
        1.23e-10,
        1.2345678901234e17,
        True,
        date(2024, 3, 5),
        datetime(2024, 3, 5, 9, 30),
        time(9),
        "#DIV/0!",
    ]
    texts = [
        "007",
        "12",
        "1.23e-10",
        "1.2345678901234e+17",
        "true",
        "2024-03-05",
        "2024-03-05T09:30:00",
        "09:00:00",
        "#DIV/0!",
    ]
    assert read(workbook(Data=[list("abcdefghi"), row]))[1] == texts


def test_a_table_is_found_among_titles_totals_and_other_sheets(workbook, read):
    rows = [[None, "Stock report"], [], *([None, *row] for row in STOCK), [None, "Total", 3]]
    path = workbook(Notes=[["Read me"], ["Counts are weekly"]], Data=rows, Hidden=STOCK, Empty=[])
    assert read(path) == READ
    assert detect(path).sheet == "Data"


def test_two_sheets_with_tables_are_ambiguous(workbook, read):
    path = workbook(May=STOCK[:2], June=STOCK)
    with pytest.raises(AmbiguityError, match=r"'May', 'June'.*--read sheet="):
        detect(path)
    assert read(path, sheet="June") == READ


def test_a_lone_sheet_may_be_renamed_but_a_chosen_one_may_not(workbook, read):
    lone, chosen = detect(workbook(May=STOCK)), detect(workbook(May=STOCK, Notes=[["Hello"]]))
    assert read(workbook(June=STOCK), lone) == READ
    with pytest.raises(DriftError, match="no sheet 'May'"):
        open_table(workbook(June=STOCK), chosen)


def test_a_workbook_after_csv_is_a_further_layout(save, workbook, read):
    old, new = save("sku,stock\na,1\nb,2\n"), workbook(Data=STOCK)
    with pytest.raises(DriftError, match="is a workbook, but the adapter expects CSV"):
        open_table(new, detect(old))
    options = widen(detect(old), new, [["sku"]])
    assert read(old, options) == read(new, options) == READ


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", '[{"sku": "a", "stock": 1}, {"stock": 2, "sku": "b"}]'),
        ("p.json", '{"errors": [], "page": {"items": [{"sku": "a", "stock": 1}, {"sku": "b", "stock": 2}]}}'),
        ("p.json", '[["sku", "stock"], ["a", 1], ["b", 2]]'),
        ("p.json", '[{"sku": "a", "stock": 1}, {"sku": "b", "stock": 2}]'.encode("utf-16")),
        ("p.json", '{"sku": "a", "stock": 1}\n{"sku": "b", "stock": 2}'),
        ("p.jsonl.gz", gzip.compress(b'\xef\xbb\xbf{"sku": "a", "stock": 1}\r\n\r\n{"sku": "b", "stock": 2}\r\n')),
        ("p.xml", '<r><made>today</made><i sku="a"><stock>1</stock></i><i sku="b"><stock>2</stock></i></r>'),
        ("p.xml", '<n:r xmlns:n="u"><n:l><n:i sku="a" stock="1"/><n:i n:sku="b" stock="2"/></n:l></n:r>'),
        ("p.xls", "sku\tstock\na\t1\nb\t2\n"),
    ],
)
def test_documents_give_the_same_table(save, read, name, content):
    assert read(save(content, name)) == READ


@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_json_keeps_digits_nesting_late_keys_and_repeated_keys(save, read, name):
    lines = [
        '{"id": 12345678901234567890123, "at": null, "n": 1.10}',
        '{"at": {"city": "Oslo"}, "n": 1, "n": 2, "l": [1.0]}',
    ]
    assert read(save("\n".join(lines) if name == "p.jsonl" else f"[{','.join(lines)}]", name)) == [
        ["id", "n#1", "at.city", "n#2", "l"],
        ["12345678901234567890123", "1.10", "", "", ""],
        ["", "1", "Oslo", "2", "[1.0]"],
    ]


def test_json_records_may_be_held_under_their_ids(save, read):
    assert read(save('{"a": {"stock": 1}, "b": {"stock": 2}}', "p.json")) == [["key", "stock"], *READ[1:]]


def test_xml_children_that_repeat_are_lists_in_every_record(save, read):
    content = '<r><i><p unit="kg">1</p><t>x</t><t>y</t></i><i><p>A <b>big</b> one</p><t>z</t></i></r>'
    table = read(save(content, "p.xml"))
    assert table == [["p", "p.unit", "t", "p.b"], ["1", "kg", '["x", "y"]', ""], ["A big one", "", '["z"]', "big"]]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("p.json", '{"old": [{"n": 1}], "new": [{"n": 2}, {"n": 3}]}', "new"),
        ("p.xml", '<r><old n="0"/><old n="1"/><new n="2"/><new n="3"/></r>', "r/new"),
    ],
)
def test_two_lists_of_records_are_ambiguous(save, read, name, content, place):
    with pytest.raises(AmbiguityError, match="--read records="):
        detect(save(content, name))
    options = detect(save(content, name), {"records": place})
    assert read(save(content, name), options) == [["n"], ["2"], ["3"]]
    with pytest.raises(DriftError, match=place):
        open_table(save(content.replace("new", "next"), name), options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.json", '[\n{"a": 1},\n]', "Line [23] .* trailing comma"),
        ("p.json", '[{"a": 1}, 2]', "Item 2"),
        ("p.json", "12", "no records"),
        ("p.json", '[{"a": "\\ud83d"}]', "half of a character"),
        ("p.json", "[" * 100_000, "nested more than 64"),
        ("p.json", "[" + '{"a":' * 70 + "1" + "}" * 70 + "]", "nested more than 64"),
        ("p.jsonl", '{"a": 1}\n' * 200 + '{"a": ', "Line 201 "),
        ("p.jsonl", '{"a": 1, "b": 2}\n' * 200 + '{"a": 1 "b": 2}\n', "Line 201 "),
        ("p.jsonl", '{"a": 1}\n[1]\n', "Line 2 .* not an object"),
        ("p.xml", '<!DOCTYPE r [<!ENTITY e "text">]><r><i>&e;</i></r>', "entities are not expanded"),
        ("p.xml", "<r><i></r>", "not valid XML"),
        ("p.xml", "<a>" * 70 + "</a>" * 70, "nested more than 64"),
        ("p.xlsx", b"\xd0\xcf\x11\xe0" + b"\0" * 600, "damaged"),
        ("p.xlsx", b"PK\3\4 cut off", "damaged"),
        ("p.parquet", b"PAR1 cut off here", "damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_document_is_refused_with_its_cause(save, read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content, name))


@pytest.mark.parametrize("limit", ["WHOLE_BYTES", "CELL_CHARACTERS"])
def test_a_document_over_a_limit_is_refused(save, read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="1,000"):
        read(save(gzip.compress(b'[{"a": "' + b"x" * 2000 + b'"}]'), "p.json.gz"))


def test_parquet_and_data_frames_become_the_same_exact_text(tmp_path, read):
    columns = {
        "id": (2**63 - 1, "9223372036854775807"),
        "whole": (12.0, "12"),
        "ratio": (0.1 + 0.2, "0.30000000000000004"),
        "price": (Decimal("19.90"), "19.90"),
        "paid": (True, "true"),
        "due": (date(2024, 3, 5), "2024-03-05"),
        "at": (datetime(2024, 3, 5, 9, 30, 0, 500, UTC), "2024-03-05T09:30:00.000500+00:00"),
        "tags": (["a", "b, c"], '["a","b, c"]'),
        "raw": (b"\xff\x00", "ff00"),
        "^place$": ({"city": "Oslo"}, "Oslo"),
    }
    frame = pl.DataFrame({name: [value, None] for name, (value, _) in columns.items()})
    frame.write_parquet(tmp_path / "p[1].parquet")
    texts = [text for _, text in columns.values()]
    assert read(tmp_path / "p[1].parquet") == [[*list(columns)[:-1], "^place$.city"], texts, [""] * len(texts)]
    assert [batch.rows() for batch in from_frame(frame).batches()] == [[tuple(texts), (None,) * len(texts)]]


def test_a_document_is_loaded_again_only_if_its_bytes_or_what_is_asked_of_them_changed(save, read, monkeypatch):
    loads, load = [], layouts.READERS["json"]
    monkeypatch.setitem(layouts.READERS, "json", lambda *args: loads.append(args) or load(*args))
    assert read(save('{"items": [{"a": 1}]}', "p.json"), wanted=["a"]) == [["a"], ["1"]]
    assert len(loads) == 1
    assert read(save('{"items": [{"a": 2}]}', "p.json")) == [["a"], ["2"]]
    rows = save('[["x", "y"], ["a", "b"], ["c", "d"]]', "p.json")
    assert read(rows)[0] == ["x", "y"]
    assert read(rows, wanted=["a", "b"])[0] == ["a", "b"]


def test_parquet_windows_cut_across_row_groups(tmp_path, read, monkeypatch):
    monkeypatch.setattr(columnar, "WINDOW_ROWS", 7)
    pl.DataFrame({"a": range(50)}).write_parquet(tmp_path / "p.parquet", row_group_size=10)
    assert read(tmp_path / "p.parquet") == [["a"], *([str(n)] for n in range(50))]
