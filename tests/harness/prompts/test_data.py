import hashlib
import re
from collections import Counter

import pytest

from ratchet.prompts import scoring
from ratchet.prompts.config import Columns
from ratchet.prompts.data import read_table, render, rows_of
from ratchet.prompts.split import digests, interleaved, near_duplicates, split, units_of
from ratchet.workspace.errors import InputError

SALT = "ratchet-split-v1"


def rows(*records, **columns):
    return rows_of(records, Columns(**columns), "data", bytes)


def many(numbers):
    return rows(*({"id": f"r{n}", "input": f"text {n}", "label": "ab"[n % 5 == 0]} for n in numbers))


def held(found, salt=SALT, **options):
    return {unit.key for unit in split(units_of(found), salt, 0.4, **options).holdout}


def test_the_split_is_the_published_hash():
    first = {f"r{n}": hashlib.sha256(f"{SALT}\nr{n}".encode()).hexdigest()[:16] for n in range(300)}
    assert held(many(range(300))) == {key for key, digits in first.items() if int(digits, 16) < 0.4 * 2**64}


def test_neither_order_nor_new_rows_move_a_row():
    before = held(many(range(100)))
    assert held(many(reversed(range(300)))) & {f"r{n}" for n in range(100)} == before


def test_a_row_that_was_trained_on_is_never_holdout_under_any_salt():
    found = many(range(100))
    trained = digests(split(units_of(found), SALT, 0.4).train)
    assert held(found, "other", trained=trained) == held(found) & held(found, "other") != held(found, "other")


def test_groups_and_shared_inputs_make_one_unit_under_the_smallest_key():
    found = rows(
        {"id": "z", "input": "Where is  it", "label": "a"},
        {"id": "y", "input": "where is it", "label": "a", "group": "g"},
        {"id": "x", "input": "other", "label": "a", "group": "g"},
        {"id": "w", "input": "alone", "label": "a"},
    )
    assert {unit.key: [row.id for row in unit.rows] for unit in units_of(found)} == {"g": ["x", "y", "z"], "w": ["w"]}


def test_balancing_gives_a_rare_class_half_of_a_prefix():
    ordered = interleaved(units_of(many(range(100))), lambda row: row.label)
    assert Counter(unit.rows[0].label for unit in ordered[:30]) == {"a": 15, "b": 15}


def test_near_duplicates_count_unless_they_are_grouped():
    texts = "please send my new card to the office", "please send my new card to the office today", "hello there"
    records = [{"input": text, "label": "a"} for text in texts]
    assert near_duplicates(units_of(rows(*records))) == 2
    assert near_duplicates(units_of(rows(*({**one, "group": "g"} for one in records)))) == 0


def test_a_prompt_gets_columns_once_and_never_the_answer():
    [row] = rows({"id": "1", "input": r"{topic} \1", "topic": "cards", "label": "a", "group": "g", "prediction": "a"})
    rest = '{id} {label} {group} {prediction} {"json": 1}'
    assert render(f"{{input}} {{topic}} {rest}", row) == rf"{{topic}} \1 cards {rest}"


def test_a_spreadsheets_export_reads_as_json_lines_do():
    saved = "Text;Label\r\ncafé;a\r\nthé; b\r\n".encode("utf-8-sig")
    found = rows(*read_table(saved, "data.csv"), input="text")
    assert [(row.input, row.label) for row in found] == [("café", "a"), ("thé", "b")]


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


@pytest.mark.parametrize(
    ("reply", "score", "answer"),
    [(" Credit cards.\n", 1, "credit_cards"), ("WORK", 0, "work"), ("credit_cards or work", 0, None), ("", 0, None)],
)
def test_an_exact_score_forgives_only_spelling(reply, score, answer):
    found = rows(*({"input": str(n), "label": ("credit_cards", "work")[n % 2]} for n in range(6)))
    assert scoring.exact(found).result(reply, found[0])[:2] == (score, answer)


@pytest.mark.parametrize(
    ("reply", "score", "parses"),
    [("2", 0, True), ("Grade: 3.5.", -1.5, True), ("900", -4, True), ("3/4", -4, False), ("nan", -4, False)],
)
def test_a_grade_scores_minus_its_error_and_no_less_than_the_scale(reply, score, parses):
    found = rows(*({"input": str(grade), "label": grade} for grade in (2, 1, 5.0)))
    result = scoring.absolute_error(found).result(reply, found[0])
    assert (result.score, result.answer is not None) == (score, parses)


@pytest.mark.parametrize(
    ("label", "reply", "score"), [(1.0, "1", 1), (1, "1.0", 1), (True, "True", 1), ("1.10", "1.1", 0), (10, "1.0", 0)]
)
def test_a_label_that_is_no_text_is_matched_as_people_read_it(label, reply, score):
    found = rows({"input": "a", "label": label})
    assert scoring.exact(found).result(reply, found[0]).score == score


def test_data_that_is_an_lfs_pointer_is_named_as_one(intent):
    intent.write("gold/intent.jsonl", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n")
    intent.commit("Clone without LFS")
    assert "git lfs pull" in intent.climb("skill=85").text
