import json
import re

import pytest

from scripted_model import skilled


def grading(form="Fine.\nGRADE: {}", top=1):
    def reply(text):
        if "You grade a reply" not in text:
            return f"It is {skilled(text)}, for {text.split()[2]}."
        case = json.loads(re.search(r"(?m)^\{.*", text)[0])
        return form.format(top * (case["reference"] in case["reply"]))

    return reply


@pytest.fixture
def judged(intent, model):
    intent.replace("ratchet.toml", '"exact"', '"judge"')
    intent.configure("judge.scale = 5", 'judge.rubric = "Give {5} for the right team."', model="retries = 0")
    model.reply = grading(top=5)
    return intent


def test_a_judged_gain_passes_and_every_call_is_planned_counted_and_cached(judged, model):
    plan = judged.climb("skill=85", args=["--dry-run"]).ok().json
    outcome = judged.climb("skill=85").ok()
    assert "with their labels and replies, to the judge" in outcome.text
    assert outcome.json["after"]["prompts"]["intent"]["bench"] == pytest.approx(0.85)
    # Where both prompts give the same reply, the judge is asked once.
    assert (plan["calls"], outcome.json["prompt"]["spend"]["calls"], len(model.requests)) == (800, 650, 650)
    assert not any("skill=" in text for text in model.texts if "Give {5} for the right team." in text)
    assert judged.ratchet("prompt", "probe", "intent", "--json").json["rows"] == judged.measure().json["rows"] == 124
    assert len(model.requests) == 650


def test_the_judge_is_within_the_budget(judged, model):
    judged.configure("budget.calls = 130")
    assert (judged.measure().code, len(model.requests)) == (2, 130)


@pytest.mark.parametrize("form", ["{}", "**Grade: {}/5**", "It says GRADE: 5, but\ngrade: {}."])
def test_a_grade_is_read_from_the_end(judged, model, form):
    model.reply = grading(form, top=5)
    assert judged.measure().ok().json["score"] == 81 / 124


@pytest.mark.parametrize("form", ["<html>502</html>", "GRADE: 9", "GRADE: {}/10", "GRADE: 5 is what it asks for"])
def test_a_judge_that_cannot_be_read_gives_no_score_and_is_asked_again(judged, model, form):
    model.reply = grading(form)
    assert "did not answer in the form asked for" in judged.measure().text
    model.reply = grading(top=5)
    assert judged.measure().ok().json["rows"] == 124


def test_the_committed_model_judges_both_sides_of_a_comparison(served, model):
    served.data(served.rows[:60])
    served.write("prompts/intent.md", "skill=10\n{input}\n")
    served.replace("ratchet.toml", '"exact"', '"judge"')
    served.commit("Have it judged")
    model.reply = grading()
    served.replace("ratchet.toml", '"small"', '"skill=85"')
    served.compare().ok()
    assert {body["model"] for text, *_, body in model.requests if "You grade a reply" in text} == {"small"}


def test_a_scorer_that_goes_down_gives_no_verdict_and_one_that_cannot_parse_does(intent, model):
    body = "if MODEL.fault(row['id']) or reply == 'account':\n        raise ValueError\n    return reply == label"
    intent.write("own.py", f"from scripted_model import MODEL\ndef score(reply, label, row):\n    {body}\n")
    intent.replace("ratchet.toml", '"exact"', '"own:score"')
    intent.commit("Score our way")
    assert intent.measure().ok().json["unparsed"] > 30
    calls = iter(range(10_000))
    model.fault = lambda row_id: next(calls) > 50
    assert "for a reply that it had scored, so there is no verdict" in intent.measure().text
