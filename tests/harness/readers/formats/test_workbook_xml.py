"""Excel 2003 XML is a workbook like any other."""

import pytest

from ratchet.readers import ReadOptions
from ratchet.workspace.errors import DriftError, InputError

SPACE = "urn:schemas-microsoft-com:office:spreadsheet"


def cell(value, kind="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{value}</Data></Cell>'


def book(*sheets):
    styles = '<Styles><Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style></Styles>'
    body = "".join(
        f'<Worksheet ss:Name="S{number}"><Table><Row>{"</Row><Row>".join(rows)}</Row></Table></Worksheet>'
        for number, rows in enumerate(sheets)
    )
    return f'<?xml version="1.0"?><Workbook xmlns="{SPACE}" xmlns:ss="{SPACE}">{styles}{body}</Workbook>'


HEADER = cell("Town") + cell("Day") + cell("Rate")


def test_indexes_merges_types_and_formats_are_applied(save, read):
    rows = [
        cell("Rates of the month", attributes='ss:MergeAcross="2"'),
        HEADER,
        cell("Oslo", attributes='ss:MergeDown="1"')
        + cell("2024-03-05T00:00:00.000", "DateTime")
        + cell(0.15, "Number", 'ss:StyleID="p"'),
        cell(2, "Number", 'ss:Index="3"'),
    ]
    path = save(book([cell("Read me")], rows), "p.xls")
    assert read(path) == [["Town", "Day", "Rate"], ["Oslo", "2024-03-05", "15%"], ["Oslo", "", "2"]]
    with pytest.raises(DriftError, match="has no sheet 'Gone'"):
        read(path, ReadOptions(sheet="Gone"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (cell("a") + cell("b", attributes='ss:Index="1"'), "damaged"),
        (cell("a", attributes='ss:Index="99999999"'), "far"),
    ],
)
def test_a_misplaced_cell_is_refused(save, read, row, cause):
    with pytest.raises(InputError, match=cause):
        read(save(book([HEADER, row])))


def test_an_adapter_that_reads_it_as_xml_still_does(save, read):
    options = ReadOptions(format="xml", records="Workbook/Worksheet/Table/Row")
    assert len(read(save(book([HEADER, HEADER])), options)) == 3
