"""A row keeps its side of the split when the data is exported again."""

import pytest


def train_rows(space, model):
    model.reset()
    space.clear_cache()
    warnings = space.measure().ok().json["warnings"]
    return {int(text.split("item ")[1].split()[0]) for text in model.texts}, " ".join(warnings)


@pytest.mark.parametrize(
    "export",
    [
        lambda at, row: {**row, "id": at},
        lambda at, row: {"input": f"<p>{row['input'].replace('asks', 'ásks,')}?</p>", "label": row["label"]},
    ],
    ids=["row numbers as ids", "other punctuation and no ids"],
)
def test_new_ids_and_cleaned_text_move_no_row_and_give_no_look_back(climbed, model, export):
    before, _ = train_rows(climbed, model)
    climbed.data(export(at, row) for at, row in enumerate(reversed(climbed.rows)))
    climbed.commit("Export again")
    assert train_rows(climbed, model) == (before, "")
    assert climbed.next_look() == 2


def test_a_holdout_that_has_had_no_look_keeps_its_rows_too(intent, model):
    before, _ = train_rows(intent, model)
    intent.data({**row, "id": f"new-{row['id']}"} for row in intent.rows)
    intent.commit("Export again")
    assert train_rows(intent, model) == (before, "")


def test_a_new_salt_says_once_how_many_rows_it_moves(intent, model):
    before, _ = train_rows(intent, model)
    intent.configure('salt = "another"')
    after, warning = train_rows(intent, model)
    assert f"{len(after - before)} of the holdout's rows have moved to train" in warning
    assert train_rows(intent, model) == (after, "")


def test_rows_that_cannot_be_recognised_are_counted(intent, model):
    train_rows(intent, model)
    intent.data([*({**row, "input": f"{row['input']} regards"} for row in intent.rows[:30]), *intent.rows[30:]])
    intent.commit("Keep the signatures")
    assert "30 rows that had a side are gone, and 30 are new" in train_rows(intent, model)[1]
