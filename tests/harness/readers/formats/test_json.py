import pytest

from ratchet.readers import ReadOptions, detect, open_table
from ratchet.readers.formats import json_lines
from ratchet.readers.formats.json_lines import shape, table
from ratchet.workspace.errors import DriftError, InputError

READ = [["sku", "stock"], ["a", "1"], ["b", "2"]]


@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_json_keeps_digits_nesting_late_keys_and_repeated_keys(save, read, name):
    lines = [
        '{"id": 12345678901234567890123, "at": null, "n": 1.10}',
        '{"at": {"city": "Oslo"}, "n": 1, "n": 2, "l": [1.0]}',
    ]
    assert read(save("\n".join(lines) if name == "p.jsonl" else f"[{','.join(lines)}]", name)) == [
        ["id", "n#1", "at.city", "n#2", "l"],
        ["12345678901234567890123", "1.10", "", "", ""],
        ["", "1", "Oslo", "2", "[1.0]"],
    ]


def test_json_records_may_be_held_under_their_ids(save, read):
    assert read(save('{"a": {"stock": 1}, "b": {"stock": 2}}', "p.json")) == [["key", "stock"], *READ[1:]]


def test_rows_may_hold_nulls_and_nested_values(save, read):
    content = '[["sku", "tags"], ["a", null], ["b", {"x": [1.0, true]}]]'
    assert read(save(content, "p.json")) == [["sku", "tags"], ["a", ""], ["b", '{"x": [1.0, true]}']]


def test_a_lone_object_is_one_record_until_it_wraps_a_list(save, read):
    options = detect(save('{"sku": "a", "stock": 1}', "p.json"))
    assert read(save('{"sku": "a", "stock": 1}\n{"sku": "b", "stock": 2}', "p.json"), options) == READ
    with pytest.raises(DriftError, match="does not have its records at"):
        open_table(save('{"items": [{"sku": "a"}]}', "p.json"), options)


def test_a_comment_is_named_as_the_cause(save, read):
    with pytest.raises(InputError, match=r"Line 2 .* allows no comment"):
        read(save('[{"a": 1},\n// more\n{"a": 2}]', "p.json"))


def test_bytes_outside_the_pinned_encoding_are_named_by_their_line(save):
    with pytest.raises(DriftError, match=r"Line 2 .* not in the encoding utf-8"):
        open_table(save(b'[\n{"a": "\xe9"}]', "p.json"), ReadOptions())


LISTS = ['[ 1.50 ,"a, b:[" ]', '[{"k" :"\\"\\\\\\n","l":[ {"m":null} ]},{}]', "[[],[1e5]]", '["é"]']


def test_lists_and_sparse_keys_are_read_in_bulk_as_python_would(save, read, monkeypatch):
    # No line shows whether `b` comes before `c`, until the third.
    lines = [
        '{"a": 1, "b": 2}',
        '{"a": 1, "c": 3}',
        '{"b": 2, "c": 3}',
        *(f'{{"a": 0.10, "l": {one}}}' for one in LISTS),
    ]
    path = save("\n".join(lines * 3), "p.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(table, "record_frame", None)
        in_bulk = read(path)
    monkeypatch.setattr(table, "matches", lambda lines, _: lines.is_null())
    assert in_bulk == read(path)
    assert in_bulk[4] == ["0.10", "", "", '[1.50, "a, b:["]']


def test_a_list_with_another_spelling_or_a_fault_is_left_to_python(save, read):
    lines = '{"l": ["a"]}\n' * 120
    assert read(save(lines + '{"l": ["\\u00e9\\/"]}', "p.jsonl"))[-1] == ['["é/"]']
    for fault in ('["a",]', '["a" "b"]', "[01]", '["\\x"]'):
        with pytest.raises(InputError, match="Line 121 "):
            read(save(f'{lines}{{"l": {fault}}}', "p.jsonl"))


UNIFORM = '{"s": " a,: }", "at": {"n": 1.50, "e": ""}, "b":true , "z":null}\r\n'


def test_lines_that_are_all_alike_are_cut_at_their_quotes(save, read, monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 300)
    monkeypatch.setattr(shape.ObjectShape, "read", None)
    assert read(save(UNIFORM * 20, "p.jsonl"))[1:] == [[" a,: }", "1.50", "", "true", ""]] * 20


@pytest.mark.parametrize(
    "change",
    [
        ('" a,', '"\\"a,'),
        ('""', "null"),
        ("1.50", '"1.125"'),
        ("true", "0.5"),
        ("null", "[]"),
        ('"z"', '"b"'),
        ('"z"', '"y"'),
    ],
)
@pytest.mark.parametrize("count", [1, 12])
def test_a_line_that_is_not_alike_is_read_as_python_would(save, monkeypatch, change, count):
    def outcome():
        opened = open_table(path, ReadOptions())
        return [(one, one.types) for one in opened.columns], [row for batch in opened.batches() for row in batch.rows()]

    monkeypatch.setattr(json_lines, "PIECE_BYTES", 300)
    path = save(UNIFORM * 10 + UNIFORM.replace(*change) * count + UNIFORM * 5, "p.jsonl")
    in_bulk = outcome()
    monkeypatch.setattr(table, "matches", lambda lines, _: lines.is_null())
    assert in_bulk == outcome()
