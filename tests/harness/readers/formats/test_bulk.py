"""The bulk parsers must give what the standard library gives, wherever a file is cut into pieces."""

import csv
import io
import json
import random

import pytest

from ratchet.readers import ReadOptions, loaded_grid, open_table
from ratchet.readers.formats import json_lines
from ratchet.readers.formats.delimited import bulk, pieces
from ratchet.readers.formats.delimited import table as delimited_table
from ratchet.readers.layout import Layout
from ratchet.workspace.errors import InputError, RatchetError

HEADER = ["a", "b", "c"]
SOUND = ["x", "yz", "", "é", " p ", '"q,r"', '"s""t"', '""', "1"]
ODD = ['2"', 'u"v"w', '"two\nlines"', '"cr\r\nlf"', '"a\n\nb"', '"open', '"x"y', '"a"b"c"', "x,y", "m\rn", "\ufeffx"]
ODD_LINES = ["", ",,", " , ,\u00a0", "a,b,c", "Subtotal,,1", "x,y", "x", '"","",""', 'k"l,"m\nn",o"p']
FOOT = "end,of,file\n" * 4


@pytest.fixture
def small_pieces(monkeypatch):
    for name, value in {
        "PIECE_BYTES": 120,
        "HEAD_BYTES": 16,
        "HEAD_LINES": 3,
        "FOOT_LINES": 2,
    }.items():
        monkeypatch.setattr(pieces, name, value)


def random_file(chance):
    lines = [",".join(chance.choices(SOUND, k=3)) for _ in range(40)]
    for _ in range(chance.randrange(3)):
        cells = chance.choices(SOUND, k=3)
        cells[chance.randrange(3)] = chance.choice(ODD)
        lines[chance.randrange(40)] = chance.choice([",".join(cells), ",".join(cells), chance.choice(ODD_LINES)])
    end = chance.choice(["\n", "\n", "\r\n"])
    return "a,b,c\n" + "k,l,m\n" * 8 + end.join(lines) + end + FOOT


def by_the_standard_library(content):
    try:
        rows = list(csv.reader(io.StringIO(content, newline=""), strict=True))
    except csv.Error:
        return None
    rows = [row for row in rows if "".join(row).strip() and row not in (HEADER, ["Subtotal", "", "1"])]
    # The one surplus that is let through is a blank after a last column that has never been blank.
    rows = [row[:3] if not "".join(row[3:]).strip() else row for row in rows]
    return rows if all(len(row) == 3 for row in rows) else None


def cells(table, keys=None, checked=False):
    return [[cell or "" for cell in row] for batch in table.batches(keys, checked=checked) for row in batch.rows()]


@pytest.mark.parametrize("seed", range(2))
def test_csv_is_read_or_refused_as_by_the_standard_library(save, small_pieces, seed):
    chance = random.Random(seed)
    for _ in range(40):
        content = random_file(chance)
        table = open_table(save(content), ReadOptions(multiline=HEADER) if seed % 2 else ReadOptions())
        if (expected := by_the_standard_library(content)) is None:
            with pytest.raises(InputError):
                cells(table)
            continue
        try:
            assert cells(table) == expected, content
        except InputError as error:
            assert seed % 2 == 0 and "swallows" in error.cause and '"open' in content, content
            continue
        position = chance.randrange(3)
        assert cells(table, [HEADER[position]], checked=True) == [[row[position]] for row in expected], content


@pytest.mark.parametrize("delimiter", [",", ", "])
def test_blank_rows_spaces_and_merged_rows_come_out_as_without_polars(save, small_pieces, monkeypatch, delimiter):
    def outcome(path):
        try:
            return cells(table := open_table(path, ReadOptions())), table.skipped
        except InputError as error:
            return error.cause

    chance = random.Random(1)
    odd = [
        "",
        "",
        " ,,",
        "\r",
        ' x,  "a, ""b", y',
        'x,"a\n\nb",y',
        'x,"a,b\n \nc,d",y',
        'x,y,"a,b\nc,d,e\nf"',
        '2", "x,y",z',
    ]
    for _ in range(20):
        lines = random_file(chance).split("\n")
        for line in chance.choices(odd, k=3):
            lines.insert(chance.randrange(10, 45), line)
        path = save("\n".join(lines).replace(",", delimiter))
        in_bulk = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(bulk, "parse", lambda *_: None)
            assert in_bulk == outcome(path), lines


def test_a_small_file_or_a_sheet_comes_out_the_same_in_bulk_as_row_by_row(save, monkeypatch):
    def outcome(path, min_bulk_bytes):
        monkeypatch.setattr(delimited_table, "MIN_BULK_BYTES", min_bulk_bytes)
        try:
            table = open_table(path, ReadOptions(odd_rows="ask"))
            return [batch.fill_null("").rows() for batch in table.numbered_batches()], table.skipped
        except RatchetError as error:
            return error.cause

    def as_sheet(content, min_rows):
        monkeypatch.setattr(loaded_grid, "MIN_ROWS_FOR_POLARS", min_rows)
        rows = [(row + [""] * 3)[:3] for row in csv.reader(io.StringIO(content, newline=""))]
        try:
            table = loaded_grid.load_grid("a.xlsx", rows, Layout(odd_rows="ask"), ())
            return [batch.rows() for batch in table.numbered_batches()], table.skipped
        except RatchetError as error:
            return error.cause

    in_bulk, read = [], delimited_table.DelimitedTable._read_plain_file
    monkeypatch.setattr(
        delimited_table.DelimitedTable, "_read_plain_file", lambda *args: in_bulk.append(read(*args)) or in_bulk[-1]
    )
    chance = random.Random(2)
    tops = ["", "", "Orders\n\n", "Records: 30\n", "Records: 31\n", '"Two\nlines"\n', "Old\r"]
    odd = ["", "", "North,,", ",,4650", "Subtotal,,465", "A9,x", 'A9,"x\ny",1', "id,item,amount", 'A9,="07",1']
    feet = ["", "", "\n", "\n", "\n\n", "\nTotal,,4650\n", "\nTotal,,1\n", "\n\nPrinted on Monday,,", "\nA99,x"]
    for _ in range(120):
        lines = [f"A{number},item {number},{number * 10}" for number in range(1, 31)]
        for line in chance.choices(odd, k=chance.choice([0, 0, 1])):
            lines.insert(chance.randrange(31), line)
        content = chance.choice(tops) + "id,item,amount\n" + "\n".join(lines) + chance.choice(feet)
        path = save(content.replace("\n", chance.choice(["\n", "\r\n"])))
        assert outcome(path, 0) == outcome(path, 1 << 20), content
        assert as_sheet(content, 0) == as_sheet(content, 1000), content
    assert sum(frame is not None for frame in in_bulk) > 15


@pytest.mark.parametrize("records", ['x, "q, r", z\n', "x, y, z\n\n, ,\n", 'x, y,"a,b,c\nd,e,f\ng"\n'])
def test_spaces_blank_rows_and_prose_do_not_need_the_strict_parser(save, small_pieces, monkeypatch, records):
    results, parse = [], bulk.parse
    monkeypatch.setattr(bulk, "parse", lambda *args: results.append(parse(*args)) or results[-1])
    assert len(cells(open_table(save("a, b, c\n" + records * 100), ReadOptions()))) == 100
    assert sum(result is not None for result in results) > 5


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("checked", [False, True])
def test_ordinary_records_do_not_need_the_strict_parser(save, small_pieces, monkeypatch, end, checked):
    name = "parse_columns" if checked else "parse"
    results, parser = [], getattr(bulk, name)
    monkeypatch.setattr(bulk, name, lambda *args: results.append(parser(*args)) or results[-1])
    table = open_table(save("a,b,c" + end + f'x,"q,""r",{end}' * 100), ReadOptions())
    assert cells(table, ["b"], checked) == [['q,"r']] * 100
    assert len(results) > 5 and None not in results


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (b"x,y\n", "short"),
        (b'x,"y,z\nx,y",z\n', "swallows"),
        (b"x,y,z,z\n", "more values"),
        (b"x,\xe9,z\n", "encoding"),
    ],
)
def test_a_fault_deep_in_a_file_is_named_by_its_line(save, small_pieces, fault, message):
    content = b"a,b,c\n" + b"k,l,m\n" * 50 + b'k,"l\nl",m\n' + b"k,l,m\n" * 50 + fault + b"k,l,m\n" * 50
    with pytest.raises(Exception, match=f"Line 104 .*{message}"):
        cells(open_table(save(content), ReadOptions()))


def test_a_large_file_loses_only_its_title_and_total(save, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 20)
    body = "".join(f'r{n},"Name, {n}",2\n' for n in range(200_000))
    table = open_table(save(f"Report\n\nid,name,units\n{body}Total,,400000\n" + ",,\n" * 500), ReadOptions())
    assert cells(table, ["id"]) == cells(table, ["id"], checked=True) == [[f"r{n}"] for n in range(200_000)]
    assert [(skipped.what, skipped.line) for skipped in table.skipped][-1] == ("total", 200_004)


VALUES = ["null", "true", "0", "-0", "-12", "1.50", "12.0", "0.000000000001", "-0.5", "1e3", "NaN", "1234567890123.45"]
VALUES += ["12345678901234567890123", "0.1234567890123456789", '""', '"é\\n\\"\\ud83d\\ude00"', '"007"', "{}"]
VALUES += ["[]", '["a","é, b"]', '[1.50, "\\""]', '{"x": 1}', '{"x": "y", "z": null}']


def test_json_lines_read_the_same_in_bulk_as_one_by_one(save, read, monkeypatch):
    chance = random.Random(0)
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 4000)

    def line():
        keys = [key for key in ["a", "é", "c", "^.*$"] if chance.random() < 0.8]
        keys += chance.choices(["a", "c.x", "late"], k=chance.random() < 0.05)
        return "{" + ", ".join(f"{json.dumps(key)}: {chance.choice(VALUES)}" for key in keys) + "}\n"

    path = save("".join(line() for _ in range(2000)), "partner.jsonl")
    in_bulk = read(path)
    monkeypatch.setattr(json_lines.table, "matches", lambda lines, _: lines.is_null())
    assert in_bulk == read(path)


def test_a_key_that_changes_far_down_is_read_in_every_piece(save, read, monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 200)
    path = save('{"a":1}\n' * 200 + '{"a":{"b":2.5}}\r\n' * 200 + '{"c":"x"}', "partner.jsonl")
    assert read(path) == [["a", "a.b", "c"], *[["1", "", ""]] * 200, *[["", "2.5", ""]] * 200, ["", "", "x"]]
    with pytest.raises(InputError, match="Line 201 "):
        read(save('{"a":1,"b":2}\n' * 200 + '{"a":1"b":2}\n' + '{"a":1,"b":2}\n' * 200, "partner.jsonl"))


def test_a_comment_is_skipped_when_only_some_columns_are_read(save, small_pieces):
    table = open_table(save("a,b,c\n" + "k,l,m\n" * 50 + "# checked\n" + "k,l,m\n" * 50), ReadOptions())
    assert cells(table, ["a"], checked=True) == [["k"]] * 100


@pytest.mark.parametrize("seed", range(2))
def test_spaces_around_a_quoted_cell_change_nothing_on_either_path(save, small_pieces, seed):
    chance = random.Random(seed)
    quoted = {'"q,r"': "q,r", '"s"" ,""t"': 's" ,"t', '" u "': " u ", '"v\n"" ,w"': 'v\n" ,w'}
    for _ in range(10):
        rows = [[chance.choice(["x", "y", *quoted]) for _ in HEADER] for _ in range(30)]
        padding = ["{}"] * chance.choice([1, 20]) + ["{} ", "{}  ", " {}", " {} "][: chance.choice([2, 4])]
        lines = [
            ",".join(chance.choice(padding).format(cell) if cell in quoted else cell for cell in row) for row in rows
        ]
        body = "\n".join(lines).replace(' "v', '"v')
        content = "a,b,c\n" + "k,l,m\n" * 8 + body + "\n" + FOOT
        table = open_table(save(content), ReadOptions(multiline=HEADER))
        expected = [[quoted.get(cell, cell) for cell in row] for row in rows]
        assert cells(table)[8:-4] == expected, content
        assert cells(table, ["b"], checked=True)[8:-4] == [[row[1]] for row in expected], content
    with pytest.raises(InputError, match="text after a closing quote"):
        cells(open_table(save(content + 'x,"y" z,1\n' + FOOT), ReadOptions(multiline=HEADER)))
