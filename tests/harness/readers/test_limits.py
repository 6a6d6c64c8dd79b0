"""A file that would exhaust the machine is refused early, and the host's own limits are left alone."""

import csv
import json

import pytest

from ratchet.readers import detect, formats, limits, nested, open_table, opening
from ratchet.workspace.errors import InputError, RatchetError

ITEMS = [{"id": "a]", "note": 'say "k":1.50, \\', "price": 1.5, "at": {"x": [1, {"y": 2}]}}, {"id": "é{", "more": None}]


def test_the_limit_on_cells_is_not_the_hosts(save, read):
    before = csv.field_size_limit()
    assert len(read(save("id,note\na," + "x" * (before + 1) + "\n"))[1][1]) == before + 1
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(("name", "joined"), [("p.jsonl", "\n".join), ("p.json", lambda lines: f"[{','.join(lines)}]")])
def test_a_new_key_in_every_record_is_refused(save, read, name, joined):
    with pytest.raises(InputError, match="2,500 different keys"):
        read(save(joined([f'{{"k{number}": 1}}' for number in range(2500)]), name))


def test_a_line_of_nothing_but_delimiters_is_refused_before_it_is_split(save, read):
    with pytest.raises(InputError, match="columns, which is the limit"):
        read(save("id,note\na,b\n" + "," * (limits.MAX_DELIMITERS + 1) + "\n"))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ITEMS * 9).replace("1.5,", "1.50,"),
        json.dumps({"tags": ["a"], "page": {"count": 18, "items": ITEMS * 9}}, indent=2),
        json.dumps({"count": 17, "items": ITEMS * 9}),
        json.dumps({"items": ITEMS * 9, "others": ITEMS}),
        json.dumps([["id", "units"], *[["a", 1]] * 9]),
        json.dumps({f"k{number}": ITEMS[0] for number in range(9)}),
        json.dumps([*ITEMS * 9, 5]),
        json.dumps(ITEMS * 9)[:-30],
        json.dumps(ITEMS * 9).replace("}, {", "} {", 1),
        json.dumps(ITEMS * 9).replace('", "more', '" "more'),
        json.dumps(ITEMS * 9).replace("say ", "say\n"),
    ],
    ids=range(11),
)
def test_a_large_document_is_read_or_refused_as_a_small_one_is(save, read, monkeypatch, content):
    def outcome():
        monkeypatch.setattr(opening, "_last_loaded", opening._LastLoaded())
        try:
            return read(save(content, "p.json"))
        except RatchetError as error:
            return error.cause

    parsed_whole = outcome()
    monkeypatch.setattr(formats.json, "MIN_STREAMED_CHARACTERS", 0)
    monkeypatch.setattr(formats.json_lists, "PIECE_BYTES", 300)
    assert outcome() == parsed_whole


@pytest.mark.parametrize(
    ("document", "options"),
    [
        ({"orders": [{"no": number, "lines": ITEMS} for number in range(9)]}, {"records": "orders[].lines"}),
        ([{"type": "Feature", "properties": item} for item in ITEMS * 9], {"orient": "features"}),
        ({"columns": ["id", "price"], "data": [["a", 1.5]] * 40 + [["b", "1.125"]]}, {"orient": "names"}),
    ],
    ids=["nested", "features", "names"],
)
def test_a_long_list_in_another_layout_needs_no_whole_tree(save, monkeypatch, document, options):
    def outcome():
        monkeypatch.setattr(opening, "_last_loaded", opening._LastLoaded())
        table = open_table(path, detect(path, options))
        return [(column, column.types) for column in table.columns], [batch.rows() for batch in table.batches()]

    path = save(json.dumps(document), "p.json")
    parsed_whole = outcome()
    monkeypatch.setattr(formats.json, "MIN_STREAMED_CHARACTERS", 0)
    monkeypatch.setattr(formats.json_lists, "PIECE_BYTES", 200)
    monkeypatch.setattr(nested, "BATCH_RECORDS", 7)
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 20)
    assert outcome() == parsed_whole


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("items.xml", "<items><item><sku>a</sku></item><item><sku>b</sku></item></items>"),
        ("keyed.json", '{"a": {"stock": 1}, "b": {"stock": 2}}'),
        ("rows.json", '[["sku", "stock"], ["a", 1], ["b", 2]]'),
    ],
)
def test_a_large_tree_is_read_only_on_request(tmp_path, monkeypatch, read, name, content):
    monkeypatch.setattr(limits, "MAX_XML_BYTES", 20)
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 20)
    path = tmp_path / name
    path.write_text(content)
    with pytest.raises(InputError, match="unchecked=size"):
        read(path)
    assert len(read(path, unchecked="size")) == 3
