from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from ratchet.readers import detect, open_table, widen_options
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
    options = widen_options(detect(old), new, [["sku"]])
    assert read(old, options) == read(new, options) == READ


def test_a_duration_has_hours_minutes_and_seconds(workbook, read):
    path = workbook(Data=[["job", "took"], ["a", timedelta(hours=30)], ["b", -timedelta(seconds=90.5)]])
    assert read(path)[1:] == [["a", "30:00:00"], ["b", "-0:01:30.5"]]
    assert read(path, cells="stored")[1] == ["a", "PT108000S"]


def test_a_hidden_sheet_is_read_only_if_it_is_named(workbook, read):
    path = workbook(Empty=[], Hidden=STOCK)
    with pytest.raises(InputError, match=r"no visible sheet.*--read sheet="):
        read(path)
    assert read(path, sheet="hidden") == READ


def test_a_sheet_that_is_refused_does_not_give_way_to_a_lesser_one(workbook, read):
    path = workbook(Notes=[["Read me"], ["Counts are weekly"]], Data=[[1, 2], [3, 4], [5, 6]])
    with pytest.raises(AmbiguityError, match=r"sheet 'Data'.* no header row"):
        read(path)


@pytest.mark.parametrize("first", [{"Data": STOCK}, {"Data": STOCK, "Notes": [["Hello"]]}], ids=["lone", "pinned"])
def test_a_new_sheet_with_the_same_header_stops_the_read(workbook, read, first):
    options = detect(workbook(**first))
    assert read(workbook(**first, Key=[["code", "meaning"], ["a", "b"]], Blank=STOCK[:1]), options, ["sku"]) == READ
    path = workbook(**first, More=[["Continued"], *STOCK])
    with pytest.raises(DriftError, match=r"'More' .* same header.*other_sheets=More"):
        read(path, options, ["sku"])
    widened = widen_options(options, path, [["sku"]], {"other_sheets": "Mo*"})
    assert (read(path, widened, ["sku"]), widened.also) == (READ, [])


@pytest.mark.parametrize("cell", ["CA1048576", "A1048576", "XFD5000"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(workbook, read, cell):
    book = openpyxl.load_workbook(path := workbook(Data=STOCK))
    book.active[cell].number_format = "0.00"
    book.save(path)
    assert read(path) == READ
    book.active[cell] = "x"
    book.save(path)
    with pytest.raises(InputError, match="stray cells"):
        read(path)


def test_a_sheet_is_loaded_again_only_for_columns_that_its_header_lacks(workbook, read, monkeypatch):
    path = workbook(Stock=[["item", "count"], ["sku", "units"], ["a", 1], ["b", 2]])
    options = detect(path, {"header_line": "1", "odd_rows": "keep", "header_rows": "1"})
    with monkeypatch.context() as patch:
        patch.setattr("ratchet.readers.formats.workbook.load_sheet", None)
        assert read(path, options, wanted=["item"])[0] == ["item", "count"]
    assert read(path, options, wanted=["sku", "units"])[0] == ["sku", "units"]
