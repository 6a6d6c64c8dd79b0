"""Web pages that are sent as workbooks."""

import pytest

from ratchet.readers import detect, open_table
from ratchet.workspace.errors import AmbiguityError, InputError

READ = [["Bin", "Part"], ["1", "Écrou & vis à tête"], ["2", "Pêne dormant"]]
HEADER = "<tr><th>Bin</th><th>Part</th></tr>"
BODY = "<tr><td>1</td><td><b>Écrou</b> &amp;\n vis à tête&nbsp;</td></tr><tr><td>2<td>Pêne dormant"
TABLE = f"<table>{HEADER}{BODY}</table>"
MHTML = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="B"\n\n--B\nContent-Type: text/html\n\n{}\n--B--\n'
)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        f"Stores<br>{TABLE}",
        f"<html>{TABLE}</html>".encode("utf-16"),
        f'<meta charset="macintosh">{TABLE}'.encode("mac-roman"),
        f'<meta charset="iso-8859-1">{TABLE}',
        TABLE.encode("cp1252"),
        f"<table><tr><td>Logo<td>Menu<tr><td><td>{TABLE}</table>",
        f"<table>{HEADER}</table><table>{BODY}</table>",
        f"<table><tr><td colspan=2>Parts in the stores<tr>{HEADER}{BODY}</table>",
        MHTML.format(TABLE),
        f"{TABLE}<table><tr><td>5551234<td>Call us</table>",
    ],
    ids=range(11),
)
def test_a_page_gives_its_table(save, read, content):
    assert read(save(content, "p.xls")) == READ


def test_a_cell_may_span_rows_and_hold_lines(save, read):
    page = "<table><tr><th>Town<th>Shop<tr><td rowspan=2>Oslo<td>Quay<br>North<tr><td>Mill</table>"
    assert read(save(page))[1:] == [["Oslo", "Quay\nNorth"], ["Oslo", "Mill"]]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("850<sup>2</sup>", "850²"),
        ("<sub><b>1</b></sub>850", "₁850"),
        ("850<span style='vertical-align: super'>2</span>", "850²"),
        ("850<sup><a href='#n1'>1</a></sup>", "850"),
        ("850<a href='#n1'><sup>1</sup></a>", "850"),
        ("<div style='DISPLAY : none'>00<i hidden>8</i></div>850", "850"),
    ],
)
def test_marks_and_sort_keys_do_not_join_a_number(save, read, cell, text):
    assert read(save(f"<table><tr><th>Town<th>Size<tr><td>Oslo<td>{cell}</table>"))[1] == ["Oslo", text]


def test_one_of_several_tables_is_pinned_by_its_headers(save, read):
    path = save(f"<table><tr><th>Depot<th>Staff<tr><td>North<td>4</table>{TABLE}")
    with pytest.raises(AmbiguityError, match="section=Bin, Part"):
        detect(path)
    options = detect(path, {"section": "Bin, Part"})
    assert read(path, options) == read(save(TABLE, "next.xls"), options) == READ
    assert [(rows.what, rows.rows) for rows in open_table(path, options).skipped] == [("other section", 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(TABLE[:-12], "cut off"), ("<html><table><tr><td>Sign in</table></html>", "no table of records")],
)
def test_a_page_without_its_records_is_refused(save, read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content))


def test_a_cell_of_csv_may_hold_a_table(save, read):
    assert read(save(f'sku,body\na,"{TABLE}"\n'))[1] == ["a", TABLE]
