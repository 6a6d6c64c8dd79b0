import csv
import json

import pytest


def errors(space, *args):
    return space.ratchet("prompt", "errors", "intent", *args)


def test_the_failing_train_rows_are_shown_and_exported_and_none_of_the_holdout(climbed, model):
    wrong = {row["id"] for row in climbed.rows if row not in climbed.held and int(row["id"][1:]) % 100 >= 60}
    shown = errors(climbed).ok()
    assert f"on {len(wrong)} of 124 train rows. These are the first 20" in shown.text
    errors(climbed, "--output", output := climbed.outside / "errors.jsonl").ok()
    exported = [json.loads(line) for line in output.read_text().splitlines()]
    assert ({row["id"] for row in exported}, model.requests) == (wrong, [])
    assert exported[0].keys() == {"id", "input", "label", "reply", "score"}


def test_a_reply_stays_text_in_a_spreadsheet_and_in_the_terminal(intent, model):
    model.reply = lambda text: "=cmd()\x1b[2J"
    assert "--measure" in errors(intent).text
    assert "\x1b" not in errors(intent, "--measure").ok().out
    errors(intent, "--output", output := intent.outside / "errors.csv").ok()
    assert {row["reply"][:7] for row in csv.DictReader(output.open())} == {"'=cmd()"}


@pytest.mark.parametrize(
    ("output", "why"),
    [("gold/intent.jsonl", "one of the inputs"), ("errors.txt", "cannot tell"), ("no/errors.csv", "does not exist")],
)
def test_an_export_that_would_do_harm_is_refused(climbed, output, why):
    untouched = climbed.state()
    assert why in errors(climbed, "--output", output).text
    assert climbed.state() == untouched


def test_slices_are_reported_without_moving_a_row_or_reaching_a_receipt(intent):
    intent.data({**row, "customer": ("lisbon", "oslo", "")[n % 3]} for n, row in enumerate(intent.rows))
    intent.configure('columns.slice = "customer"')
    probe = intent.measure().ok().json
    assert {part["name"] for part in probe["slices"]} == {"lisbon", "oslo", "(none)"}
    assert probe["holdout"]["rows"] == len(intent.held)
    assert 'slice "oslo"' in errors(intent).text
    intent.climb("skill=85").ok()
    assert "slice (holdout)" in intent.ratchet("review").text
    assert "oslo" not in intent.read(f"receipts/{intent.approve()}.json")
