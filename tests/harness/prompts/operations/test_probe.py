import pytest


def test_a_probe_is_free_and_says_what_to_defend(intent, model):
    predictions = (
        f"{row['id']},{'billing' if row in intent.held or row['label'] != 'account' else 'account'}\n"
        for row in intent.rows
    )
    file, untouched = intent.outside / "predictions.csv", intent.state()
    file.write_text("id,prediction\n" + "".join(predictions))
    assert "No reply is at hand" in intent.ratchet("prompt", "probe", "intent").ok().text
    result = intent.ratchet("prompt", "probe", "intent", "--predictions", file, "--json").ok().json
    advice = {item["name"]: (item["score"], item["advice"]) for item in result["classes"]}
    assert advice == {"delivery": (0, "room"), "billing": (1, "defend"), "account": (1, "defend")}
    assert (model.requests, intent.state(), intent.git("for-each-ref", "refs/ratchet")) == ([], untouched, "")


def test_a_probe_reads_the_cache_for_train_alone(climbed, model):
    result = climbed.ratchet("prompt", "probe", "intent", "--json").ok().json
    assert (result["origin"], result["rows"], model.requests) == ("cache", 200 - len(climbed.held), [])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('{"id": "r1"}', [], "needs the columns id and prediction"),
        ('{"id": "r1", "prediction": "a"}\n{"id": "r1", "prediction": "b"}', [], "some id more than once"),
        ('{"id": "other", "prediction": "a"}', [], "is an id of gold/intent.jsonl"),
        ("", ["--measure"], "use one of them"),
    ],
)
def test_predictions_that_cannot_be_used_say_why(intent, content, options, message):
    file = intent.outside / "predictions.jsonl"
    file.write_text(content)
    assert message in intent.ratchet("prompt", "probe", "intent", "--predictions", file, *options).text


def test_a_column_of_predictions_is_used_and_a_long_table_is_cut(intent):
    intent.data({**row, "label": f"c{n % 30}", "prediction": f"c{n % 30}"} for n, row in enumerate(intent.rows))
    intent.commit("Record predictions")
    screen = intent.ratchet("prompt", "probe", "intent").ok().text
    for part in ("100.0%", "from the predictions", "more with less to gain", "more than there is left to gain"):
        assert part in screen
