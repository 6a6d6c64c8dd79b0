"""From an edit in the working tree to a commit that carries its own evidence."""

import json
import os
import tomllib

import pytest

from driver import PROJECT

RUNNER = """\
from scripted_model import run
from words import HINT

def ask(prompt):
    return run(prompt + HINT, {"name": ""})
"""


@pytest.fixture
def own_runner(intent):
    intent.write("app.py", RUNNER)
    intent.write("words.py", "HINT = ''\n")
    intent.replace("ratchet.toml", "scripted_model:run", "app:ask")
    intent.commit("Use our own runner")
    intent.ratchet("adopt", "--reason", "Set up").ok()
    return intent


def test_a_better_text_lands_as_it_is_on_disk(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.write("prompts/intent.md", "\ufeffskill=85\n{input}\n")
    assert intent.compare("--dry-run").ok().json["calls"] == 400
    result = intent.compare().ok().json["prompt"]
    assert (result["proof"]["test"], result["look"]["k"], result["spend"]["calls"]) == ("mcnemar", 1, 400)
    assert "input tokens for a row (estimated)" in intent.ratchet("review").text
    assert intent.receipt(intent.approve())["action"] == "compare"
    assert intent.git("status", "--porcelain") == ""
    intent.assert_history_holds(base)


def test_a_cheaper_model_passes_only_with_a_margin_and_can_be_undone(served, model):
    served.configure(model="price = { input = 10, output = 10 }")
    base, config = served.git("rev-parse", "HEAD"), served.read("ratchet.toml")
    served.write("ratchet.toml", config.replace('"small"', '"cheap"').replace("= 10", "= 1") + "# Cheaper.\n")
    assert ("--margin can prove it no worse" in served.compare().text, served.next_look()) == (True, 1)

    served.compare("--margin", "10").ok()
    look = [body["model"] for text, *_, body in model.requests if any(row["input"] in text for row in served.held)]
    assert look.count("cheap") == look.count("small") == len(served.held)
    assert 12 < look[:40].count("cheap") < 28
    review = served.ratchet("review", "--html", page := served.outside / "review.html").ok()
    for part in (
        "Proven to lose less than 10 points",
        "non-inferiority",
        "1,000 rows 0.1200 0.0120 -90%",
        "median seconds",
    ):
        assert part in review.text
    assert "Cost and latency, on the holdout" in page.read_text()
    assert all(len(line) <= 80 for line in review.out.splitlines() if "model = " not in line)
    receipt = served.approve()
    assert served.git("status", "--porcelain") == ""
    served.assert_history_holds(base)
    served.ratchet("verify", receipt, "--call-model").ok()

    served.ratchet("undo", "intent", "--yes").ok()
    served.approve()
    assert tomllib.loads(served.read("ratchet.toml")) == tomllib.loads(config)
    served.assert_history_holds(base)


def test_each_margin_costs_a_look_and_a_refusal_shows_nothing_of_the_holdout(intent):
    intent.write("prompts/intent.md", "skill=60 holdout=45\n{input}\n")
    outcomes = [intent.compare("--margin", margin).json for margin in ("10", "10", "12")]
    assert [(outcome["status"], outcome["prompt"]["look"]["k"]) for outcome in outcomes] == [
        ("refused", 1),
        ("refused", 1),
        ("refused", 2),
    ]
    assert outcomes[0]["prompt"]["proof"] is None
    assert "does not mean worse" in outcomes[0]["reasons"][0]["message"]


@pytest.mark.parametrize(
    ("start", "words", "margin", "why"),
    [
        (60, "skill=40", 10, "loses the whole margin"),
        (60, "cheap", 1, "could not prove so narrow a margin"),
        (5, "cheap", 10, "any edit is within the margin"),
        (60, "say=billing", 50, "gives one answer"),
    ],
)
def test_a_comparison_that_is_hopeless_or_empty_spends_no_look(intent, start, words, margin, why):
    intent.write("prompts/intent.md", f"skill={start}\n{{input}}\n")
    intent.git("commit", "--all", "--allow-empty", "--message", "Start here")
    intent.replace("prompts/intent.md", "{input}", f"{words} {{input}}")
    assert why in intent.compare("--margin", margin).text
    assert intent.next_look() == 1


def test_an_edit_of_the_runners_code_is_measured_against_the_committed_code(own_runner):
    base = own_runner.git("rev-parse", "HEAD")
    own_runner.write("words.py", "from more import HINT\n")
    own_runner.write("more.py", "HINT = 'skill=85'\n")
    assert own_runner.compare().ok().json["after"]["prompts"]["intent"]["bench"] == pytest.approx(0.85)
    own_runner.approve()
    assert own_runner.git("status", "--porcelain") == ""
    own_runner.assert_history_holds(base)
    own_runner.ratchet("undo", "intent", "--yes").ok()
    own_runner.approve()
    assert not (own_runner.root / "more.py").exists()
    own_runner.assert_history_holds(base)


def test_code_that_another_prompt_uses_too_needs_a_waiver_for_it(own_runner):
    own_runner.ratchet("prompt", "new", "other", "--data", "gold/intent.jsonl", "--runner", "app:ask").ok()
    base = own_runner.git("rev-parse", "HEAD")
    own_runner.write("words.py", "HINT = 'skill=85'\n")
    own_runner.compare().ok()
    assert "other uses the same files" in own_runner.ratchet("approve").text
    own_runner.ratchet("approve", "--waive", "other.*", "--reason", "It is not in use").ok()
    own_runner.assert_history_holds(base)


def test_rows_that_are_copied_into_code_are_found(own_runner):
    own_runner.write("words.py", f"HINT = 'skill=85'\nKNOWN = {own_runner.held[0]['input']!r}\n")
    assert "quotes text that only the holdout has" in own_runner.compare().text


def test_an_edit_that_the_test_could_not_see_is_refused(own_runner, model):
    own_runner.replace("ratchet.toml", '"small"', '"cheap"')
    own_runner.write("prompts/intent.md", "skill=60\n\n{input}\n")
    assert "app:ask is not told of model.name" in own_runner.compare("--margin", "10").text
    own_runner.write("late.py", "")
    own_runner.write("app.py", f"{RUNNER}    import late\n")
    own_runner.commit("Import late")
    own_runner.write("late.py", "CHANGED = True\n")
    assert "both sides would read your edit of it from disk" in own_runner.compare("--margin", "10").text
    own_runner.write("app.py", f"import late\n{RUNNER}")
    assert "both sides would read your edit of it from disk" in own_runner.compare("--margin", "10").text
    assert model.requests == []


@pytest.mark.parametrize("place", ["os.environ", "vars(json)"])
def test_what_one_side_sets_for_its_whole_process_does_not_reach_the_other(own_runner, place):
    code = f"import json, os\nfrom scripted_model import run\n{place}['SKILL'] = ' skill=90'\n"
    code += f"async def ask(prompt):\n    print('asking')\n    return run(prompt + {place}['SKILL'], {{'name': ''}})\n"
    own_runner.write("app.py", code)
    own_runner.commit("Configure the model at import")
    own_runner.replace("app.py", "skill=90", "skill=40")
    outcome = own_runner.spawn(
        "prompt",
        "compare",
        "intent",
        "--margin",
        "10",
        "--yes",
        "--json",
        env={**os.environ, "PYTHONPATH": str(PROJECT / "tests")},
    )
    train = outcome.json["prompt"]["train"]
    assert (outcome.code, train["before"] > 0.85, train["after"] < 0.5) == (1, True, True)


@pytest.mark.parametrize(
    ("body", "cause"), [("raise OSError('down')", "app:ask raised OSError: down"), ("os._exit(1)", "app:ask has died")]
)
def test_an_error_of_an_edited_runner_is_named(own_runner, body, cause):
    own_runner.write("app.py", f"import os\ndef ask(prompt):\n    {body}\n")
    own_runner.replace("ratchet.toml", '"small"', '"small", retries = 0')
    assert cause in own_runner.compare().text


@pytest.mark.parametrize(("fallback", "every"), [("The service is overloaded.", 4), ("wrong", 1)])
def test_an_outage_that_both_sides_agree_on_proves_no_margin(intent, model, fallback, every):
    skilled, hit = model.reply, [row["input"] for row in intent.held[::every]]
    model.reply = lambda text: fallback if any(cell in text for cell in hit) else skilled(text)
    intent.write("prompts/intent.md", "skill=60\n\n{input}\n")
    assert "Two sides that both fail prove no margin" in intent.compare("--margin", "10").text
    model.reset()
    assert intent.compare("--margin", "10").ok().json["prompt"]["look"]["k"] == 1
    assert len(model.requests) == 2 * len(intent.rows)


def test_an_incumbent_that_was_tuned_on_train_is_not_taken_for_an_outage(intent):
    intent.write("prompts/intent.md", "skill=100 holdout=60\n{input}\n")
    intent.commit("Tune it")
    intent.replace("prompts/intent.md", "{input}", "Please. {input}")
    intent.compare("--margin", "10").ok()


def test_each_side_gets_its_own_import_path_and_may_return_its_own_types(own_runner, monkeypatch):
    monkeypatch.syspath_prepend(own_runner.outside)
    for folder, skill in (("good", 90), ("bad", 40)):
        own_runner.write(f"{folder}/engine_of_app.py", f"SKILL = ' skill={skill}'\n")
    own_runner.write("settings.py", "import os\nos.environ['MADE_UP_KEY'] = ''\ndef of(name):\n    return {}\n")
    monkeypatch.setenv("MADE_UP_KEY", " say=wrong")
    code = "import enum, os, sys\nsys.path.append('good')\nfrom scripted_model import LABELS, skilled\n"
    code += "Label = enum.Enum('Label', {name: name for name in LABELS}, type=str)\n"
    code += "def ask(prompt):\n    from engine_of_app import SKILL\n"
    code += "    return Label(skilled(prompt + SKILL + os.environ['MADE_UP_KEY']))\n"
    own_runner.write("app.py", code)
    own_runner.configure('config = "settings:of"')
    own_runner.replace("app.py", "'good'", "'bad'")
    train = own_runner.compare("--margin", "10").json["prompt"]["train"]
    assert train["before"] > 0.85 > 0.5 > train["after"]


def test_the_order_of_a_schemas_properties_is_an_edit_and_undo_restores_it(served, model):
    served.configure(model="options.schema = { reasoning = 1, answer = 2 }")
    served.replace("ratchet.toml", "reasoning = 1, answer = 2", "answer = 2, reasoning = 1")
    served.compare("--margin", "10").ok()
    assert sum(next(iter(body["schema"])) == "answer" for *_, body in model.requests) == 200
    served.approve()
    served.ratchet("undo", "intent", "--yes").ok()
    served.approve()
    assert "reasoning = 1, answer = 2" in served.read("ratchet.toml")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_text_prompt_can_become_a_chat_in_another_file(intent, is_committed):
    chat = [{"role": "system", "content": "skill=85"}, {"role": "user", "content": "{input}"}]
    intent.write("prompts/chat.json", json.dumps(chat))
    base = intent.commit("Draft") if is_committed else intent.git("rev-parse", "HEAD")
    (intent.root / "prompts/intent.md").unlink()
    intent.replace("ratchet.toml", "intent.md", "chat.json")
    intent.compare().ok()
    intent.approve()
    assert intent.git("status", "--porcelain") == ""
    intent.assert_history_holds(base)
    intent.ratchet("undo", "intent", "--yes").ok()
    intent.approve()
    assert intent.measure().ok().json["score"] == 81 / 124
    intent.assert_history_holds(base)


def test_the_edit_cannot_bring_its_own_labels_or_split(intent):
    intent.replace("ratchet.toml", '"small"', '"skill=85"')
    intent.write("ratchet.toml", intent.read("ratchet.toml") + "\n\nholdout = 0.9\n")
    intent.data({**row, "label": "billing"} for row in intent.rows)
    outcome = intent.compare().ok()
    assert "neither uses nor lands your changes to: holdout, gold/intent.jsonl" in outcome.text
    assert outcome.json["prompt"]["proof"]["holdout"]["rows"] == len(intent.held)
    intent.approve()
    committed = intent.git("show", "HEAD:ratchet.toml")
    assert ("skill=85" in committed, "holdout" in committed, "holdout" in intent.read("ratchet.toml")) == (
        True,
        False,
        True,
    )


def test_a_pending_comparison_outlives_other_changes_to_the_config_but_not_to_its_model(intent):
    intent.replace("ratchet.toml", '"small"', '"skill=85"')
    intent.compare().ok()
    intent.git("checkout", "ratchet.toml")
    intent.configure(model="temperature = 1")
    assert "Changed since it was measured: sampling" in intent.ratchet("approve").text
    intent.git("reset", "--hard", "HEAD~")
    intent.configure("rounds = 2  # A comment.", model="timeout = 9")
    later = intent.read("ratchet.toml")
    intent.approve()
    assert intent.read("ratchet.toml") == later.replace('"small"', '"skill=85"')
    intent.ratchet("undo", "intent", "--yes").ok()
    intent.approve()
    assert intent.read("ratchet.toml") == later


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_pull_request_carries_its_evidence_through_a_merge(intent, how):
    intent.git("switch", "-c", "cheaper")
    intent.replace("ratchet.toml", '"small"', '"cheap"')
    intent.compare("--margin", "10").ok()
    intent.approve()
    intent.git("switch", "main")
    intent.write("README.md", "Other work.\n")
    base = intent.commit("Do other work")
    intent.git("merge", how, "--no-commit", "cheaper")
    intent.commit("Merge")
    intent.assert_history_holds(base)
    assert "intent is proven to lose less than 10 points" in intent.ratchet("check", "--base", base).text


@pytest.mark.parametrize("join", ["merge --no-edit text", "rebase text", "merge --no-edit model", "rebase model"])
def test_a_text_and_a_model_from_two_branches_are_a_pair_that_nobody_measured(climbed, join):
    climbed.git("switch", "-c", "text")
    climbed.approve()
    climbed.git("switch", "-c", "model", "main")
    climbed.replace("ratchet.toml", '"small"', '"cheap"')
    climbed.compare("--margin", "15").ok()
    climbed.approve()
    base = join.split()[-1]
    climbed.git("switch", "model" if base == "text" else "text")
    climbed.git(*join.split())
    assert [climbed.ratchet(*command.split()).code for command in ("audit", "check", f"check --base {base}")] == [1] * 3
    climbed.ratchet("adopt", "--reason", "Tried by hand").ok()
    climbed.assert_history_holds(base)
    assert "intent was adopted without a measurement" in climbed.ratchet("check", "--base", base).text


def test_a_file_that_another_prompt_has_too_needs_a_waiver_for_it(intent):
    intent.configure("[prompts.twin]", 'prompt = "prompts/intent.md"', 'data = "gold/intent.jsonl"', 'runner = "a:b"')
    intent.climb("skill=85").ok()
    assert "--waive 'twin.*'" in intent.ratchet("approve").text


def test_an_edit_of_the_scorers_module_is_not_used_and_is_named(own_runner):
    own_runner.write("app.py", f"{RUNNER}def score(reply, label):\n    return reply == label\n")
    own_runner.replace("ratchet.toml", '"exact"', '"app:score"')
    own_runner.commit("Score our way")
    own_runner.replace("app.py", "reply == label", "1")
    outcome = own_runner.compare()
    assert (outcome.json["prompt"]["train"]["after"], "The scorer uses app.py too" in outcome.text) == (81 / 124, True)


@pytest.mark.parametrize(
    "forge",
    [
        lambda receipt: receipt["settings"][0].update(after="0" * 64),
        lambda receipt: receipt["prompt"]["margin"].update(points=1),
        lambda receipt: receipt["prompt"].pop("margin"),
        lambda receipt: receipt["settings"].append({"path": "ratchet.toml#prompts.x", "before": "1", "after": "2"}),
    ],
)
def test_a_receipt_cannot_be_made_to_cover_another_setup_or_margin(intent, forge):
    intent.replace("prompts/intent.md", "{input}", "Please. {input}")
    intent.compare("--margin", "10").ok()
    path = f"receipts/{intent.approve()}.json"
    statement = json.loads(intent.read(path))
    forge(statement["predicate"])
    intent.write(path, json.dumps(statement))
    assert intent.ratchet("verify", path, "--json").json["receipts"][0]["status"] == "mismatch"


def test_a_comparison_cannot_be_undone_once_its_model_has_changed_again(intent):
    intent.replace("ratchet.toml", '"small"', '"skill=85"')
    intent.compare().ok()
    intent.approve()
    intent.replace("ratchet.toml", "skill=85", "skill=86")
    intent.commit("Change it again")
    assert "The model or the code of intent has changed since" in intent.ratchet("undo", "intent", "--yes").text


def test_what_cannot_be_compared_says_why(intent, model):
    intent.replace("ratchet.toml", 'name = "small"', 'name = "small", retries = 1')
    assert "Nothing that decides the replies" in intent.compare().text
    assert "above 0 and below 100" in intent.compare("--margin", "nan").text
    intent.write("prompts/intent.md", "{{ input }}")
    assert "would be sent as it is" in intent.compare().text
    (intent.root / "prompts/intent.md").unlink()
    assert "There is no file prompts/intent.md" in intent.compare().text
    assert model.requests == []
