import json

import pytest

from ratchet.readers import ROW, detect, detect_tables, open_table
from ratchet.workspace.errors import DriftError, InputError

HEADER = ["sku", "stock"]
ROWS = [["a", 1], ["b", 2]]
ITEMS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
READ = [HEADER, ["a", "1"], ["b", "2"]]
NAMES = [{"name": name} for name in HEADER]
CASH = "Date,Text,Amount\n2024-03-04,Bread,-7.40\n2024-03-15,Wages,1830\n"
SHARES = "Symbol,Held\nAB,3\nCD,4\n"


def offered(path):
    return [dict(table.choice.options) for table in detect_tables(path) if table.choice]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", f"Account:,17\n\n{CASH}\n2024-03-16,Rent,unpaid\n\n{CASH}"),
        ("p.csv", "name,team,city\nAnn,Red,Rome\nBob,Blue,Pisa\nZed,,\nCy,Red,\nDi,Red,\n"),
        ("p.csv", "name,mail,town\nAnn,a@x.org,Rome\nBo,b@x.org,Pisa\nZed,,\nCy,ask,\nDi,d@x.org,\n"),
        pytest.param(
            "p.csv", "id,text\n" + "1,a\n" * 1500 + f'2,"Hi\n\nall\n{"so, on. " * 3000}\n\nBye"\n', id="letter"
        ),
        ("p.json", json.dumps({"page": 1, "items": ITEMS})),
        ("p.xml", "<r><i><k>a</k><t>1</t><t>2</t></i><i><k>b</k></i></r>"),
    ],
)
def test_an_ordinary_file_offers_no_choice(save, name, content):
    (table,) = detect_tables(save(content, name))
    assert table.choice is None
    assert table.read == detect(save(content, name))


@pytest.mark.parametrize(
    "document",
    [
        {"sku": ["a", "b"], "stock": [1, 2]},
        {"sku": {"0": "a", "1": "b"}, "stock": {"0": 1, "1": 2}},
        {"columns": HEADER, "index": [0, 1], "data": ROWS},
        {"schema": {"fields": NAMES}, "data": ITEMS},
        {"meta": {"view": {"columns": NAMES}}, "data": ROWS},
        {"schema": {"fields": NAMES}, "rows": [{"f": [{"v": cell} for cell in row]} for row in ROWS]},
        {"majorDimension": "COLUMNS", "values": [["sku", "a", "b"], ["stock", 1, 2]]},
        {"features": [{"type": "Feature", "properties": item} for item in ITEMS]},
    ],
)
def test_json_is_read_in_the_layout_that_it_has(save, read, document):
    path = save(json.dumps(document), "p.json")
    (table,) = detect_tables(path)
    assert read(path, table.read) == READ


def test_columns_of_other_lengths_are_refused(save, read):
    with pytest.raises(InputError, match="differ in length"):
        read(save('{"sku": ["a", "b"], "stock": [1]}', "p.json"), records=".", orient="columns")


@pytest.mark.parametrize(
    ("name", "content", "records"),
    [
        ("p.json", '{"s": [{"n": 7, "e": [{"k": "a"}, {"k": "b"}]}, {"n": 8}, {"n": 9, "e": [{"k": "c"}]}]}', "s[].e"),
        ("p.xml", '<r><s n="7"><e k="a"/><e k="b"/></s><s n="8"/><s n="9"><e k="c"/></s></r>', "r/s[]/e"),
    ],
)
def test_nested_records_are_all_taken_with_the_outer_values(save, read, name, content, records):
    assert {"records": records} in offered(save(content, name))
    assert read(save(content, name), records=records) == [["k", "s.n"], ["a", "7"], ["b", "7"], ["c", "9"]]


def test_the_tables_of_a_dump_are_told_apart_and_its_pairs_are_columns(save, read):
    row = '<table name="{}"><column name="{}">{}</column><column name="{}">{}</column></table>'
    rows = [row.format("goods", "sku", sku, "stock", stock) for sku, stock in ROWS]
    path = save(f"<db>{row.format('users', 'id', 1, 'login', 'jo')}{''.join(rows)}</db>", "p.xml")
    options = {"records": "db/table[@name=goods]", "orient": "names"}
    assert options in offered(path)
    assert [row[1:] for row in read(path, **options)] == READ


@pytest.mark.parametrize("gap", ["\n", "\nCash in March\n", ""])
def test_a_section_keeps_its_row_numbers_and_counts_the_rest(save, gap):
    path = save(SHARES + gap + CASH, "p.csv")
    assert offered(path) == [{"section": "Symbol, Held"}, {"section": "Date, Text, Amount"}]
    options = detect(path, {"section": "Date, Text, Amount"})
    table = open_table(save(f"{SHARES}EF,5\n\n{CASH}\nRates\nTier,From,To,Rate\n", "p.csv"), options)
    assert next(table.numbered_batches())[ROW].to_list() == [7, 8]
    assert {skipped.what: skipped.rows for skipped in table.skipped} == {"other section": 6, "blank": 2}
    with pytest.raises(DriftError, match="has no section"):
        open_table(save(SHARES, "p.csv"), options)


def test_a_first_column_may_name_the_sections(save, read):
    content = "Info,Header,Key,Value\nInfo,Data,Title,March\nGoods,Header,sku,stock\nGoods,Data,a,1\nGoods,Data,b,2\n"
    path = save(f"{content}Goods,Total,,3\n", "p.csv")
    assert offered(path) == [{"section": "Key, Value"}, {"section": "sku, stock"}]
    assert read(path, section="Goods") == read(path, section="sku, stock") == READ
    twins = save(f"{content}Sold,Header,sku,stock\nSold,Data,c,3\n", "p.csv")
    assert offered(twins)[1:] == [{"section": "Goods"}, {"section": "Sold"}]
