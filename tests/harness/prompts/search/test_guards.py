import pytest


@pytest.mark.parametrize(
    ("idea", "code", "why"),
    [
        ("say=billing", "anomaly", "gives one answer"),
        ("say=perhaps", "anomaly", "do not parse"),
        ("skill=90 as in: ITEM 1 asks, w1 x1", "anomaly", "copies a train input"),
        ("skill=90 {why}", "anomaly", "uses the column {why}"),
        ("skill=90 {inptu}", "anomaly", "has a placeholder that no column fills"),
        ("skill=90 \0", "anomaly", "is not plain text"),
        ("skill=100 lose=account", "regression", "takes account from"),
        ("skill=60 again", "not-proven", "No candidate beats"),
    ],
)
def test_a_candidate_that_trips_a_guard_on_train_costs_no_look(intent, idea, code, why):
    assert "r1" not in [row["id"] for row in intent.held]
    intent.data({**row, "why": row["label"]} for row in intent.rows)
    intent.configure("floors.account.drop = 0.05")
    outcome = intent.climb(idea)
    assert (outcome.code, intent.next_look()) == (1, 1)
    assert any(item["code"] == code and why in item["message"] for item in outcome.json["reasons"])


def test_quoting_the_holdout_drops_that_candidate_alone_and_draws_a_warning(intent, model):
    outcome = intent.climb("skill=85", f"skill=99 {intent.held[0]['input']}").ok()
    assert "A candidate quoted the holdout" in outcome.text
    assert not any("skill=99" in text for text in model.texts)


def test_a_copy_of_any_column_that_the_prompt_uses_is_dropped(intent):
    intent.data({**row, "body": f"all about case number {row['id']}"} for row in intent.rows)
    intent.configure('fill = ["body"]')
    assert "copies a train input" in intent.climb("skill=90 {body} all about case number r1").text


def test_declared_examples_may_be_quoted_and_leave_the_score(intent):
    intent.configure('few_shot = ["r1"]')
    outcome = intent.climb("{input} skill=85 like item 1 asks w1 x1").ok().json["prompt"]
    assert outcome["train"]["rows"] + outcome["proof"]["holdout"]["rows"] == 199
