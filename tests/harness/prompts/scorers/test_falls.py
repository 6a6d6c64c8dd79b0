import json
from random import Random

import pytest

from ratchet.prompts.config import ClassFloor
from ratchet.prompts.results import SliceScores
from ratchet.prompts.scorers.falls import find_falls, find_missed_floor


def scores(name, rows, broken, fixed=0, before=0.8):
    after = before + (fixed - broken) / rows
    return SliceScores(name=name, rows=rows, before=before, after=after, fixed=fixed, broken=broken)


def noisy(random, rows):
    changes = [random.choices((-1, 0, 1), (1, 8, 1), k=rows) for _ in range(77)]
    return [scores(f"c{n}", rows, change.count(-1), change.count(1)) for n, change in enumerate(changes)]


def test_among_77_classes_chance_is_seldom_a_fall_and_a_collapse_is():
    random = Random(0)
    alarms = sum(bool(find_falls(noisy(random, 60), noisy(random, 40))) for _ in range(100))
    assert alarms <= 5
    train, holdout = ([*noisy(random, rows), scores("lost", rows, broken)] for rows, broken in ((14, 10), (10, 7)))
    assert [(fall.name, fall.rows) for fall in find_falls(train, holdout)] == [("lost", 24)]


def test_a_rise_on_train_does_not_hide_a_fall_on_the_holdout():
    assert find_falls([scores("a", 60, 0, 12)], [scores("a", 40, 12)])


def test_a_few_large_drops_outweigh_as_many_tiny_gains():
    graded = SliceScores(name="a", rows=40, before=0.9, after=0.405, fixed=20, broken=20, squares=20.002)
    assert find_falls([graded], [graded])


@pytest.mark.parametrize(
    ("floor", "rows", "broken", "is_missed"),
    [
        ({"drop": 0.05}, 20, 2, False),
        ({"drop": 0.05}, 20, 9, True),
        ({"drop": 0.05}, 2000, 160, True),
        ({"recall": 0.9}, 20, 3, False),
        ({"recall": 0.9}, 20, 6, True),
        ({"recall": 0.99}, 20, 1, False),
        ({"recall": 1}, 20, 1, True),
    ],
)
def test_a_floor_allows_for_chance(floor, rows, broken, is_missed):
    assert bool(find_missed_floor([scores("a", rows, broken, before=1)], {"a": ClassFloor(**floor)})) == is_missed


def test_a_class_that_falls_lands_only_with_a_waiver_that_the_receipt_must_keep(intent):
    intent.write("prompts/intent.md", "skill=30\n{input}\n")
    intent.commit("Start lower")
    intent.climb("skill=100 lose=account").ok()
    assert "intent.account: its recall over all rows falls from 30.3% to 0.0%" in intent.ratchet("approve").text
    receipt = intent.ratchet("approve", "--waive", "intent.account", "--reason", "Closed", "--json").ok().json["id"]
    intent.ratchet("verify", receipt).ok()
    statement = json.loads(intent.read(path := f"receipts/{receipt}.json"))
    statement["predicate"]["decision"]["waived"] = []
    intent.write(path, json.dumps(statement))
    assert "Its waivers are not for the losses" in intent.ratchet("verify", receipt).text


def test_a_common_label_among_many_rare_ones_is_guarded_and_a_slice_that_falls_is_named(intent, model):
    rows = [{**row, "label": f"rare {n}" if n % 5 else "fraud"} for n, row in enumerate(intent.rows)]
    intent.data({**row, "slice": "globex" if row["label"] == "fraud" else "initech"} for row in rows)
    intent.commit("Use a long tail")

    def reply(text):
        label = rows[int(text.split()[2])]["label"]
        return label if (label == "fraud") != ("blunt" in text) else f"not {label}"

    model.reply = reply
    intent.climb("blunt").ok()
    assert "These slices fall beyond chance: globex (100.0% to 0.0%)" in intent.ratchet("review").text
    assert "--waive intent.fraud" in intent.ratchet("approve").text
