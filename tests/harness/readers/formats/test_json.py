import pytest

from ratchet.readers import ReadOptions, detect, open_table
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
