import hashlib
import re
from collections import Counter

import pytest

from ratchet.prompts.config import DatasetColumns
from ratchet.prompts.dataset.reading import build_rows, read_records
from ratchet.prompts.dataset.split import (
    KnownSides,
    balance_classes,
    count_near_duplicates,
    group_into_units,
    input_digests,
    split_units,
)
from ratchet.prompts.templates import render
from ratchet.workspace.errors import InputError

SALT = "ratchet-split-v1"


def rows(*records, **columns):
    return build_rows(records, DatasetColumns(**columns), "data", bytes)


def many(numbers):
    return rows(*({"id": f"r{n}", "input": f"text {n}", "label": "ab"[n % 5 == 0]} for n in numbers))


def held(data, salt=SALT, **options):
    return {unit.key for unit in split_units(group_into_units(data), salt, 0.4, **options).holdout}


def test_the_split_is_the_published_hash():
    first = {f"r{n}": hashlib.sha256(f"{SALT}\nr{n}".encode()).hexdigest()[:16] for n in range(300)}
    assert held(many(range(300))) == {key for key, digits in first.items() if int(digits, 16) < 0.4 * 2**64}


def test_neither_order_nor_new_rows_move_a_row():
    before = held(many(range(100)))
    assert held(many(reversed(range(300)))) & {f"r{n}" for n in range(100)} == before


def test_a_row_that_was_trained_on_is_never_holdout_under_any_salt():
    data = many(range(100))
    trained = input_digests(split_units(group_into_units(data), SALT, 0.4).train)
    assert (
        held(data, "other", known=KnownSides(train=trained)) == held(data) & held(data, "other") != held(data, "other")
    )


def test_groups_and_shared_inputs_make_one_unit_under_the_smallest_key():
    data = rows(
        {"id": "z", "input": "Where is  it", "label": "a"},
        {"id": "y", "input": "where is it", "label": "a", "group": "g"},
        {"id": "x", "input": "other", "label": "a", "group": "g"},
        {"id": "w", "input": "alone", "label": "a"},
    )
    assert {unit.key: [row.id for row in unit.rows] for unit in group_into_units(data)} == {
        "g": ["x", "y", "z"],
        "w": ["w"],
    }


def test_balancing_gives_a_rare_class_half_of_a_prefix():
    ordered = balance_classes(group_into_units(many(range(100))), lambda row: row.label)
    assert Counter(unit.rows[0].label for unit in ordered[:30]) == {"a": 15, "b": 15}


def test_near_duplicates_count_unless_they_are_grouped():
    texts = "please send my new card to the office", "please send my new card to the office today", "hello there"
    records = [{"input": text, "label": "a"} for text in texts]
    assert count_near_duplicates(group_into_units(rows(*records))) == 2
    assert count_near_duplicates(group_into_units(rows(*({**record, "group": "g"} for record in records)))) == 0


def test_a_prompt_gets_columns_once_and_never_the_answer():
    [row] = rows({"id": "1", "input": r"{topic} \1", "topic": "cards", "label": "a", "group": "g", "prediction": "a"})
    rest = '{id} {label} {group} {prediction} {"json": 1}'
    assert render(f"{{input}} {{topic}} {rest}", row.fields) == rf"{{topic}} \1 cards {rest}"


def test_a_spreadsheets_export_reads_as_json_lines_do():
    saved = "Text;Label\r\ncafé;a\r\nthé; b\r\n".encode("utf-8-sig")
    data = rows(*read_records(saved, "data.csv"), input="text")
    assert [(row.input, row.label) for row in data] == [("café", "a"), ("thé", "b")]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "has no rows"),
        ([{"text": "x", "label": "a"}], "no column 'input'; it has text, label"),
        ([{"input": "x", "label": "a"}, {"input": "y", "label": None}], "Record 2 of data has no label"),
        ([{"input": " ", "label": "a"}], "has no input"),
        ([{"id": 1, "input": "x", "label": "a"}, {"id": "1", "input": "y", "label": "a"}], "the id '1' 2 times"),
    ],
)
def test_data_that_cannot_be_used_says_why(records, message):
    with pytest.raises(InputError, match=re.escape(message)):
        rows(*records)


@pytest.mark.parametrize(("cell", "message"), [("[a.png", "a broken list of images"), ('["a.txt"]', "is not an image")])
def test_a_bad_cell_of_images_says_why(cell, message):
    with pytest.raises(InputError, match=message):
        rows({"photo": cell, "label": "a"}, images="photo")


def test_the_label_cannot_also_be_the_input():
    with pytest.raises(InputError, match="are one column"):
        rows({"label": "a"}, input="label")
