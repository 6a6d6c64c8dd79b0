import struct
import zipfile

import pytest
import xlwt

from ratchet.readers import ReadOptions
from ratchet.readers.formats.workbook_markup import Place
from ratchet.readers.formats.workbook_xlsb import read_xlsb_markup
from ratchet.readers.table import ContentError
from ratchet.workspace.errors import InputError

STORED = ReadOptions(format="excel")
ODS = "urn:oasis:names:tc:opendocument:xmlns"


@pytest.fixture
def save_xls(tmp_path):
    def save_xls(second_rate):
        book = xlwt.Workbook()
        sheet = book.add_sheet("Rates")
        for column, header in enumerate(["region", "shop", "rate"]):
            sheet.write(0, column, header)
        sheet.write_merge(1, 2, 0, 0, "North")
        for row, (shop, rate) in enumerate([("Alder", 0.15), ("Birch", second_rate)], 1):
            sheet.write(row, 1, shop)
            sheet.write(row, 2, rate, xlwt.easyxf(num_format_str="0%"))
        book.save(tmp_path / "partner.xls")
        return tmp_path / "partner.xls"

    return save_xls


@pytest.fixture
def save_ods(tmp_path):
    def save_ods(*rows, manifest=""):
        body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
        spaces = " ".join(f'xmlns:{name}="{ODS}:{name}:1.0"' for name in ("office", "table", "text"))
        with zipfile.ZipFile(tmp_path / "partner.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", f"<manifest:manifest>{manifest}</manifest:manifest>")
            archive.writestr(
                "content.xml",
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="Rates">{body}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )
        return tmp_path / "partner.ods"

    return save_ods


def cell(text, kind="string", attributes=""):
    return f'<table:table-cell office:value-type="{kind}" {attributes}><text:p>{text}</text:p></table:table-cell>'


def test_an_xls_sheet_is_read_as_shown(save_xls, read):
    path = save_xls(0.2)
    assert read(path)[2] == ["North", "Birch", "20%"]
    assert read(path, STORED)[2] == ["", "Birch", "0.2"]


def test_an_xls_formula_without_a_result_stops_the_read(save_xls, read):
    with pytest.raises(ContentError, match=r"Row 3 .* formula"):
        read(save_xls(xlwt.Formula("C2*2")))


def test_an_ods_sheet_is_read_as_shown(save_ods, read):
    values = [
        cell("12%", "percentage", 'office:value="0.125" table:number-columns-repeated="2"'),
        cell("00501", "float", 'office:value="501"'),
        cell("1,200", "float", 'office:value="1200"'),
        cell("26:30", "time", 'office:time-value="PT26H30M00S"'),
    ]
    path = save_ods(
        map(cell, ["region", "low", "high", "zip", "stock", "took"]),
        [cell("North", attributes='table:number-rows-spanned="2"'), *values],
        ["<table:covered-table-cell/>", *values],
    )
    assert read(path)[2] == ["North", "12.5%", "12.5%", "00501", "1200", "26:30:00"]
    assert read(path, STORED)[2] == ["", "0.125", "0.125", "501", "1200", "PT26H30M00S"]


@pytest.mark.parametrize("result", ["", 'office:value-type="float" office:value="0"'])
def test_an_ods_formula_without_a_result_stops_the_read(save_ods, read, result):
    formula = f'<table:table-cell table:formula="of:=1+1" {result}/>'
    with pytest.raises(ContentError, match=r"Row 2 .* formula"):
        read(save_ods(map(cell, ["sku", "stock"]), [cell("a"), formula], [cell("b"), formula]))


def test_the_formats_of_an_xlsb_sheet_are_found(tmp_path):
    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def record(kind, body):
        return kind + bytes([len(body)]) + body

    with zipfile.ZipFile(tmp_path / "partner.xlsb", "w") as archive:
        archive.writestr("xl/workbook.bin", record(b"\x9c\1", bytes(8) + text("rId1") + text("Rates")))
        archive.writestr("xl/_rels/workbook.bin.rels", '<r><l Id="rId1" Target="sheet.bin"/></r>')
        styles = record(b"\x2f", bytes(4)) + record(b"\x2f", struct.pack("<HH", 0, 9))
        archive.writestr("xl/styles.bin", record(b"\x2f", bytes(4)) + record(b"\xe9\4", b"") + styles)
        archive.writestr("xl/sheet.bin", record(b"\0", b"\1\0\0\0") + record(b"\5", struct.pack("<IId", 2, 1, 0.15)))
        assert read_xlsb_markup(archive, "Rates", {}).formats[Place(2, 2)].show("0.15") == "15%"


def test_a_workbook_with_a_password_says_so(save, save_xls, save_ods, read):
    xls = save_xls(0.2).read_bytes()
    after_start = xls.index(b"\x09\x08\x10\0") + 20
    paths = [
        save(xls[:after_start] + b"\x2f\0\2\0\1\0" + xls[after_start + 6 :], "locked.xls"),
        save(xls.replace("Workbook".encode("utf-16-le") + bytes(16), "EncryptedPackage".encode("utf-16-le")), "a.xlsx"),
        save_ods(
            manifest="<manifest:file-entry><manifest:encryption-data></manifest:encryption-data></manifest:file-entry>"
        ),
    ]
    for path in paths:
        with pytest.raises(InputError, match="protected by a password"):
            read(path)
    with pytest.raises(InputError, match="damaged"):
        read(save(xls[:600], "cut.xls"))
