import pytest


def test_a_class_that_falls_is_named_and_a_floor_then_stops_the_change(intent):
    intent.write("prompts/intent.md", "skill=30\n{input}\n")
    intent.commit("Start lower")
    intent.climb("skill=100 lose=account").ok()
    review = intent.ratchet("review").ok()
    assert any(line.startswith("account") and line.endswith("worse") for line in review.out.splitlines())
    assert "too good to be true" in review.text
    intent.configure('floors."*".recall = 0.2')
    assert "under its floor" in intent.ratchet("approve").text


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("ratchet.toml", '"small"', '"large"', "model (small -> large)"),
        ("gold/intent.jsonl", "w7 x7", "w7 y7", "measured: data"),
        ("prompts/intent.md", "{input}\n", "{input}\nPlease.\n", "no longer the incumbent"),
    ],
)
def test_a_stale_change_cannot_be_approved(climbed, model, file, old, new, named):
    climbed.replace(file, old, new)
    climbed.commit("Move on")
    refused = climbed.ratchet("approve")
    assert (refused.code, model.requests) == (1, [])
    assert named in refused.text


def test_turning_strict_on_stops_a_pending_change_that_is_overfit(intent):
    intent.climb("skill=99 holdout=72").ok()
    intent.configure("strict = true")
    assert "the config is now strict" in intent.ratchet("approve").text
