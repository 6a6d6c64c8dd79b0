import json
from random import Random

import pytest

from ratchet.prompts.config import ClassFloor
from ratchet.prompts.results import PairedComparison, SliceScores
from ratchet.prompts.scorers.falls import find_falls, find_missed_floor


def scores(name, rows, broken, fixed=0, before=0.8):
    after = before + (fixed - broken) / rows
    return SliceScores(name=name, rows=rows, before=before, after=after, fixed=fixed, broken=broken)


def side(classes):
    totals = {"rows": 1, "before": 0, "after": 0, "fixed": 0, "broken": 0, "units": 1, "error": 0}
    return PairedComparison(**totals, unparsed=(0, 0), failed=(0, 0), classes=classes)


def noisy(random, rows):
    changes = [random.choices((-1, 0, 1), (1, 8, 1), k=rows) for _ in range(77)]
    return [scores(f"c{n}", rows, change.count(-1), change.count(1)) for n, change in enumerate(changes)]


def test_among_77_classes_chance_is_seldom_a_fall_and_a_collapse_is():
    random = Random(0)
    alarms = sum(bool(find_falls(side(noisy(random, 60)), side(noisy(random, 40)))) for _ in range(100))
    assert alarms <= 5
    train, holdout = ([*noisy(random, rows), scores("lost", rows, broken)] for rows, broken in ((14, 10), (10, 7)))
    assert [(fall.name, fall.rows) for fall in find_falls(side(train), side(holdout))] == [("lost", 24)]


def test_a_rise_on_train_does_not_hide_a_fall_on_the_holdout():
    assert find_falls(side([scores("a", 60, 0, 12)]), side([scores("a", 40, 12)]))


def test_a_few_large_drops_outweigh_as_many_tiny_gains():
    graded = SliceScores(name="a", rows=40, before=0.9, after=0.405, fixed=20, broken=20, squares=20.002)
    assert find_falls(side([graded]), side([graded]))


@pytest.mark.parametrize(
    ("floor", "rows", "broken", "is_missed"),
    [
        ({"drop": 0.05}, 20, 2, False),
        ({"drop": 0.05}, 20, 9, True),
        ({"drop": 0.05}, 2000, 160, True),
        ({"recall": 0.9}, 20, 3, False),
        ({"recall": 0.9}, 20, 6, True),
        ({"recall": 1}, 20, 1, True),
    ],
)
def test_a_floor_allows_for_chance(floor, rows, broken, is_missed):
    assert bool(find_missed_floor([scores("a", rows, broken, before=1)], {"a": ClassFloor(**floor)})) == is_missed


def test_a_class_that_falls_lands_only_with_a_waiver_that_the_receipt_must_keep(intent):
    intent.write("prompts/intent.md", "skill=30\n{input}\n")
    intent.commit("Start lower")
    intent.climb("skill=100 lose=account").ok()
    assert "intent.account: its recall falls from 30.3% to 0.0%" in intent.ratchet("approve").text
    receipt = intent.ratchet("approve", "--waive", "intent.account", "--reason", "Closed", "--json").ok().json["id"]
    intent.ratchet("verify", receipt).ok()
    statement = json.loads(intent.read(path := f"receipts/{receipt}.json"))
    statement["predicate"]["decision"]["waived"] = []
    intent.write(path, json.dumps(statement))
    assert "Its waivers are not for the losses" in intent.ratchet("verify", receipt).text
