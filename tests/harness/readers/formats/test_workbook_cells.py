import openpyxl
import pytest
import xlsxwriter

from ratchet.readers import ReadOptions, widen_options
from ratchet.readers.table import ContentError

HEADER = ["region", "sku", "stock"]
ROWS = [["North", "a", 1], ["South", "b", 2], ["West", "c", 4]]
READ = [HEADER, *([str(cell) for cell in row] for row in ROWS)]
PINNED = ReadOptions(format="excel")


@pytest.fixture
def save(tmp_path):
    def save(cells=(), merge=None, formats=(), rows=(HEADER, *ROWS)):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for place, value in dict(cells).items():
            book.active[place] = value
        for place, code in dict(formats).items():
            book.active[place].number_format = code
        if merge:
            book.active.merge_cells(merge)
        book.save(tmp_path / "partner.xlsx")
        return tmp_path / "partner.xlsx"

    return save


@pytest.fixture
def save_with_results(tmp_path):
    def save_with_results(*results):
        with xlsxwriter.Workbook(tmp_path / "partner.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, HEADER)
            for number, (row, result) in enumerate(zip(ROWS, results, strict=True), 1):
                sheet.write_row(number, 0, row[:2])
                sheet.write_formula(number, 2, "=1+1", None, result)
        return tmp_path / "partner.xlsx"

    return save_with_results


def test_a_formula_without_a_result_stops_the_read(save, read):
    path = save({"C3": "=1+1"})
    with pytest.raises(ContentError, match=r"Row 3 .* column 'stock', is a formula"):
        read(path)
    assert read(path, unchecked="formula")[2] == ["South", "b", ""]
    assert read(path, PINNED, wanted=["region", "sku"])[2] == ["South", "b", ""]


def test_a_row_of_nothing_but_formulas_is_not_lost(save, read):
    with pytest.raises(ContentError, match="row 5"):
        read(save({"A5": "=A4", "B5": "=B4", "C5": "=C4"}))


@pytest.mark.parametrize("label", ["Total", None])
def test_a_total_without_a_result_stops_nothing(save, read, label):
    assert read(save({"A5": label, "C5": "=SUM(C2:C4)"})) == READ


def test_zeros_that_stand_in_for_results_stop_the_read(save_with_results, read):
    with pytest.raises(ContentError, match="formula"):
        read(save_with_results(0, 0, 0))
    assert [row[2] for row in read(save_with_results(0, 2, 4))] == ["stock", "0", "2", "4"]


def test_a_cell_merged_over_records_is_settled_by_an_option(save, read):
    path = save(merge="A2:A3")
    with pytest.raises(ContentError, match=r"Row 3 .* merged"):
        read(path)
    assert read(path, merged="first")[2] == ["", "b", "2"]
    assert read(path, widen_options(PINNED, path, [["region"]], {"merged": "fill"}))[2] == ["North", "b", "2"]


def test_a_merged_title_stops_nothing(save, read):
    assert read(save(merge="A1:C2", rows=[["Stock by region"], [], HEADER, *ROWS])) == READ


def test_leading_zeros_of_a_format_are_settled_by_an_option(save, read):
    path = save(formats={"C2": "00000", "C3": "0.00"})
    with pytest.raises(ContentError, match="leading zeros"):
        read(path)
    assert [row[2] for row in read(path, zeros="keep")] == ["stock", "00001", "2", "4"]
    assert read(path, zeros="drop") == READ


def test_without_stops_the_stored_values_are_read(save, read):
    path = save({"C4": "=1+1"}, merge="A2:A3", formats={"C2": "00000"})
    assert read(path, PINNED.without_stops())[1:] == [["North", "a", "1"], ["", "b", "2"], ["West", "c", ""]]
