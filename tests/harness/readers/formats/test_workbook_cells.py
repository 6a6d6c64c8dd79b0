import openpyxl
import pytest
import xlsxwriter

from ratchet.readers import ReadOptions, detect, widen_options
from ratchet.readers.table import ContentError

HEADER = ["region", "sku", "stock"]
ROWS = [["North", "a", 1], ["South", "b", 2], ["West", "c", 4]]
READ = [HEADER, *([str(cell) for cell in row] for row in ROWS)]
PINNED = ReadOptions(format="excel")


@pytest.fixture
def save(tmp_path):
    def save(cells=(), merge="", formats=(), rows=(HEADER, *ROWS)):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for place, value in dict(cells).items():
            book.active[place] = value
        for place, code in dict(formats).items():
            book.active[place].number_format = code
        for area in merge.split():
            book.active.merge_cells(area)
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


def test_a_merged_label_fills_its_records(save, read):
    path = save(merge="A2:A3")
    assert read(path)[2] == ["North", "b", "2"]
    assert detect(path).describe() == "a workbook, cells as shown, a merged cell fills each record"
    assert read(save({"A2": 1041}, merge="A2:A3"))[2] == ["1041", "b", "2"]


def test_a_merged_amount_is_not_counted_twice_in_silence(save, read):
    options = detect(save(merge="A2:A3"))
    path = save(merge="A2:A3 C2:C3")
    with pytest.raises(ContentError, match=r"Row 3 .* 'stock'.* more than once"):
        read(path, options)
    assert read(path, options, wanted=["region", "sku"])[2] == ["North", "b", ""]
    assert read(path, merged="once")[2] == ["North", "b", ""]
    assert read(path, merged="all")[2] == ["North", "b", "1"]


def test_a_merged_header_names_each_column_that_has_values(save, read):
    rows = [
        ["Stock in May"],
        ["name", None, "stock", None, "sku"],
        ["Ann", "Lee", 1, None, "a"],
        ["Bo", "Wu", 2, None, "b"],
    ]
    path = save(rows=rows, merge="A1:E1 A2:B2 C2:D2 C3:D3 C4:D4")
    assert read(path)[:2] == [["name#1", "name#2", "stock", "#4", "sku"], ["Ann", "Lee", "1", "", "a"]]
    assert read(path, PINNED)[0] == ["name", "#2", "stock", "#4", "sku"]


def test_where_cells_are_read_as_stored_a_merged_one_needs_an_option(save, read):
    path = save(merge="A2:A3")
    with pytest.raises(ContentError, match=r"Row 3 .* merged"):
        read(path, PINNED)
    assert read(path, merged="first")[2] == ["", "b", "2"]
    assert read(path, widen_options(PINNED, path, [["region"]], {"merged": "fill"}))[2] == ["North", "b", "2"]


def test_a_merged_title_stops_nothing(save, read):
    assert read(save(merge="A1:C2", rows=[["Stock by region"], [], HEADER, *ROWS])) == READ


def test_leading_zeros_of_a_format_are_kept(save, read):
    path = save(formats={"C2": "00000", "C3": "0.00"})
    with pytest.raises(ContentError, match="leading zeros"):
        read(path, PINNED)
    assert read(path, cells="stored", zeros="keep") == read(path)
    assert [row[2] for row in read(path)] == ["stock", "00001", "2", "4"]
    assert read(path, zeros="drop") == READ


def test_without_stops_the_stored_values_are_read(save, read):
    path = save({"C4": "=1+1"}, merge="A2:A3", formats={"C2": "00000"})
    assert read(path, PINNED.without_stops())[1:] == [["North", "a", "1"], ["", "b", "2"], ["West", "c", ""]]


def test_a_percentage_is_shown_unless_the_adapter_reads_what_is_stored(save, read):
    options = detect(save())
    path = save({"C2": 0.15, "C3": 0.12345}, formats={"C2": "0%", "C3": "0.0%"})
    assert [row[2] for row in read(path, options)[1:]] == ["15%", "12.345%", "4"]
    assert [row[2] for row in read(path, PINNED)[1:]] == ["0.15", "0.12345", "4"]


def test_a_currency_is_shown_where_a_column_has_several(save, read):
    euros, pounds = "#,##0.00 [$€-407]", '"£"#,##0.00'
    assert read(save({"B2": 5}, formats={"B2": pounds, "C2": euros, "C3": euros}))[1] == ["North", "5", "1"]
    assert [row[2] for row in read(save(formats={"C2": euros, "C3": pounds}))[1:]] == ["1 €", "£ 2", "4"]


def test_a_total_is_known_although_its_format_adds_a_word(save, read):
    path = save({"A5": "Total", "C5": 7}, formats={f"C{row}": '0" kg"' for row in range(2, 6)})
    assert [row[2] for row in read(path)] == ["stock", "1 kg", "2 kg", "4 kg"]


def test_a_column_of_zeros_beside_true_results_stops_the_read(tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "partner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["net", "gross"])
        for row in (1, 2):
            sheet.write_formula(row, 0, "=2+3", None, 5)
            sheet.write_formula(row, 1, "=2*3")
    with pytest.raises(ContentError, match="column 'gross', is a formula"):
        read(tmp_path / "partner.xlsx")
    assert read(tmp_path / "partner.xlsx", PINNED)[1] == ["5", "0"]


def test_a_title_in_two_merged_parts_is_no_header(save, read):
    rows = [["Acme Ltd", None, "Stock report"], [*HEADER, "bin"], *([*row, "x"] for row in ROWS)]
    assert read(save(rows=rows, merge="A1:B1 C1:D1"))[0] == [*HEADER, "bin"]
