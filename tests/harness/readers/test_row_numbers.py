"""Each record carries the number by which a person would find it in its file."""

import json
import random

import openpyxl
import polars as pl
import pytest

from ratchet.readers import ROW, ReadOptions, columnar, from_frame, open_table, table
from ratchet.readers.formats import json_lines
from ratchet.readers.formats.delimited import bulk, pieces

NOTES = ["plain", "", '"a, b"', '"say ""hi"""', "é"]
BROKEN_NOTES = ['"two{end}lines"', '"a{end}{end}b"', '"bare\nbreak"']
NOT_RECORDS = ["", "", ",,", "  "]
RARE_LINES = ["id,note,units", "Subtotal,,5", "# checked"]


def row_numbers(opened, key, checked=False):
    """Return each record's cell under `key`, with its row number."""
    return [row for batch in opened.numbered_batches([key], checked=checked) for row in batch.select(key, ROW).rows()]


def untidy_file(chance):
    """Return a file of records r0, r1 and so on, among rows that are not records."""
    end = chance.choice(["\n", "\n", "\r\n", "\r\n", "\r"])
    breaks, blanks, rare = (chance.choice([0, 0, 0.03, 0.3]) for _ in range(3))
    lines = chance.choice([[], ["sep=,"], ["Stock report", ""], ["", '"Stock', 'report"', "Printed 2024-06-30"]])
    lines.append("id,note,units")
    for number in range(chance.randrange(8, 150)):
        note = chance.choice(BROKEN_NOTES if chance.random() < breaks else NOTES).format(end=end)
        lines.append(f"r{number},{note},1")
        while chance.random() < blanks:
            lines.append(chance.choice(NOT_RECORDS))
        if chance.random() < rare / 5:
            lines.append(chance.choice(RARE_LINES))
    # The last piece is only FOOT_LINES long here, and a footer is judged by the records above it.
    lines += chance.choice([[], ["r900,plain,1", "r901,plain,1", "r902,plain,1", "", "Counts are as of Friday"]])
    return end.join(lines) + chance.choice([end, ""])


@pytest.mark.parametrize("seed", range(2))
def test_each_row_number_is_the_line_on_which_its_record_starts(save, monkeypatch, seed):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 300)
    monkeypatch.setattr(pieces, "HEAD_BYTES", 160)
    monkeypatch.setattr(pieces, "FOOT_LINES", 6)
    in_bulk, parse = [], bulk.parse
    monkeypatch.setattr(bulk, "parse", lambda *args: in_bulk.append(parse(*args)) or in_bulk[-1])
    chance = random.Random(seed)
    for _ in range(30):
        content = untidy_file(chance)
        first_cells = [line.partition(",")[0] for line in content.splitlines()]
        expected = [(cell, line) for line, cell in enumerate(first_cells, 1) if cell[:1] == "r" and cell[1:].isdigit()]
        opened = open_table(save(content.encode()), ReadOptions(), [["id"], ["units"]])
        assert row_numbers(opened, "id") == expected, content
        assert row_numbers(opened, "id", checked=True) == expected, content
    parsed = [piece for piece in in_bulk if piece]
    assert None in in_bulk, "no piece needed the strict parser"
    assert any(piece.blank_rows for piece in parsed), "no piece with blank rows was read in bulk"
    assert any(piece.lines > piece.frame.height + piece.blank_rows for piece in parsed), "nor one with line breaks"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_json_lines_are_numbered_by_line(save, monkeypatch, end):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 200)
    chance = random.Random(0)
    lines, expected = [], []
    for number in range(400):
        price = "1.50" if chance.random() < 0.05 else "2"
        lines.append(f'{{"id": "r{number}", "price": {price}}}')
        expected.append((f"r{number}", len(lines)))
        if chance.random() < 0.05:
            lines.append(" ")
    assert row_numbers(open_table(save(end.join(lines).encode(), "p.jsonl"), ReadOptions()), "id") == expected


def test_a_workbook_is_numbered_by_the_rows_of_its_sheet(tmp_path):
    book = openpyxl.Workbook()
    cells = {"B3": "Stock report", "B5": "id", "C5": "units", "B6": "a", "C6": 1, "B9": "b\nc", "C9": 2}
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "p.xlsx")
    assert row_numbers(open_table(tmp_path / "p.xlsx", ReadOptions()), "id") == [("a", 6), ("b\nc", 9)]


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("p.json", json.dumps({"items": [{"id": cell} for cell in "abc"]}, indent=2), 1),
        ("p.json", '[["id", "units"], ["a", 1], ["b", 2], ["c", 3]]', 2),
        ("p.xml", '<r>\n<made>today</made>\n<i id="a"/>\n<i id="b"/>\n<i id="c"/></r>', 1),
    ],
)
def test_a_document_is_numbered_by_position(save, monkeypatch, name, content, first):
    monkeypatch.setattr(table, "BATCH_ROWS", 2)
    expected = [("a", first), ("b", first + 1), ("c", first + 2)]
    assert row_numbers(open_table(save(content, name), ReadOptions()), "id") == expected


def test_parquet_and_data_frames_are_numbered_by_position(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "WINDOW_ROWS", 7)
    frame = pl.DataFrame({"id": range(1, 51)})
    frame.write_parquet(tmp_path / "p.parquet", row_group_size=10)
    for opened in (open_table(tmp_path / "p.parquet", ReadOptions()), from_frame(frame)):
        assert row_numbers(opened, "id") == [(str(number), number) for number in range(1, 51)]
        assert pl.concat(opened.numbered_batches([]))[ROW].to_list() == list(range(1, 51))
        assert sum(batch.height for batch in opened.batches([])) == 50


def test_no_header_can_take_the_place_of_the_row_numbers(save):
    [batch] = open_table(save(json.dumps([{ROW: "x"}]), "p.json"), ReadOptions()).numbered_batches()
    assert batch.rows() == [("x", 1)]
