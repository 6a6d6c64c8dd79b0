"""From a climb to a landed prompt, and what auditors can do with it."""

import json

import pytest


def test_a_real_gain_is_reviewed_and_lands_with_its_receipt_without_another_call(climbed, model):
    review = climbed.ratchet("review").ok()
    for part in ("Gain on the holdout: +", "exact McNemar", "full bench 200 60.0% 85.0%", "Confusion", "Mended"):
        assert part in review.text
    assert max(map(len, review.out.splitlines())) <= 80
    assert climbed.read("prompts/intent.md") == "skill=60\n{input}\n"
    receipt = climbed.approve()
    assert climbed.read("prompts/intent.md") == "skill=85\n{input}\n"
    assert climbed.git("status", "--porcelain") == ""
    assert "item " not in "".join(path.read_text() for path in (climbed.root / "receipts").rglob("*.json"))
    assert "Gain on the holdout" in climbed.ratchet("show", receipt).ok().text
    for command in ("audit", "verify", "check", "check --base HEAD~1", "log"):
        climbed.ratchet(*command.split()).ok()
    assert model.requests == []


def test_the_dry_run_counts_the_calls_that_halving_then_makes(intent, model):
    ideas, untouched = [f"skill={skill}" for skill in range(66, 86)], intent.state()
    plan = intent.climb(*ideas, args=["--dry-run"]).ok().json
    assert (model.requests, intent.git("for-each-ref", "refs/ratchet")) == ([], "")
    outcome = intent.climb(*ideas).ok().json
    assert plan["calls"] == len(model.requests) == outcome["prompt"]["spend"]["calls"] < 21 * 200 / 2
    assert sorted(one["rows"] for one in outcome["prompt"]["candidates"]).count(plan["train"]["rows"]) == 5
    assert intent.climb(*ideas, args=["--dry-run"]).ok().json["calls"] == 0
    assert intent.state() == untouched


def test_a_refusal_is_the_same_whatever_happened_on_the_holdout(intent, model, tmp_path):
    def all_that_is_told(space, on_holdout):
        model.reply = lambda text: skilled(text.replace("skill=85", f"skill=85 holdout={on_holdout}"))
        outcome = space.climb("skill=85")
        assert (outcome.code, outcome.reasons) == (1, {"not-proven"})
        shown = space.ratchet("show", outcome.json["id"], "--json").ok().json
        told = [{key: one[key] for key in ("reasons", "before", "after", "prompt")} for one in (outcome.json, shown)]
        return json.dumps(told).replace(shown["prompt"]["look"]["id"], "")

    skilled = model.reply
    intent.git("clone", ".", tmp_path / "twin")
    assert all_that_is_told(intent, 62) == all_that_is_told(type(intent)(tmp_path / "twin"), 5)


@pytest.mark.parametrize(
    ("idea", "code", "why"),
    [
        ("say=billing", "anomaly", "gives one answer"),
        ("say=perhaps", "anomaly", "do not parse"),
        ("skill=90 as in: ITEM 1 asks, w1 x1", "anomaly", "copies a train input"),
        ("skill=90 {why}", "anomaly", "uses the column {why}"),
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
    assert any(one["code"] == code and why in one["message"] for one in outcome.json["reasons"])


def test_quoting_the_holdout_refuses_every_candidate(intent, model):
    outcome = intent.climb("skill=85", f"skill=85 {intent.held[0]['input']}")
    assert (outcome.reasons, intent.next_look()) == ({"anomaly"}, 1)
    assert not any("skill=85" in text for text in model.texts)


def test_declared_examples_may_be_quoted_and_leave_the_score(intent):
    intent.configure('few_shot = ["r1"]')
    outcome = intent.climb("{input} skill=85 like item 1 asks w1 x1").ok().json["prompt"]
    assert outcome["train"]["rows"] + outcome["proof"]["holdout"]["rows"] == 199


def test_a_class_that_falls_is_named_and_a_floor_then_stops_the_change(intent):
    intent.write("prompts/intent.md", "skill=30\n{input}\n")
    intent.commit("Start lower")
    intent.climb("skill=100 lose=account").ok()
    review = intent.ratchet("review").ok()
    assert any(line.startswith("account") and line.endswith("worse") for line in review.out.splitlines())
    assert "too good to be true" in review.text
    intent.configure('floors."*".recall = 0.2')
    assert "under its floor" in intent.ratchet("approve").text


def test_a_floor_that_is_missed_only_on_the_holdout_is_a_plain_refusal(intent, model):
    skilled, held = model.reply, {row["input"] for row in intent.held if row["label"] == "account"}
    model.reply = lambda text: skilled(text.replace("=100", "=60") if text.split("\n")[1] in held else text)
    intent.configure("floors.account.recall = 0.9")
    outcome = intent.climb("skill=100")
    assert (outcome.reasons, intent.next_look()) == ({"not-proven"}, 2)
    assert "account" not in json.dumps(outcome.json["reasons"])


@pytest.mark.parametrize("strict", [False, True])
def test_a_gain_that_shrinks_on_the_holdout_warns_or_refuses(intent, strict):
    intent.configure(f"strict = {json.dumps(strict)}")
    outcome = intent.climb("skill=99 holdout=72")
    assert outcome.reasons == ({"overfit"} if strict else set())
    assert "fitted noise" in outcome.text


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


def test_templates_build_on_the_best_so_far(intent):
    steps = '{ replace = "=60", with = "=70" }, { replace = "=70", with = "=85" }, { prepend = "say=billing" }'
    intent.configure(f"mutations = [{steps}]", "rounds = 9", "balanced = true")
    outcome = intent.climb().ok().json
    assert "+skill=85" in outcome["diff"]
    assert (outcome["prompt"]["finalist"]["round"], intent.next_look()) == (2, 2)


def test_grades_in_groups_are_tested_by_group(intent, model):
    intent.data({**row, "label": at % 5, "group": f"topic{at // 10}"} for at, row in enumerate(intent.rows))
    intent.replace("ratchet.toml", '"exact"', '"absolute-error"')
    intent.commit("Grade")
    model.reply = lambda text: str(int(text.split()[2]) % 5 + (0.25 if "careful" in text else 1))
    proof = intent.climb("careful").ok().json["prompt"]["proof"]
    assert (proof["test"], proof["p"]) == ("sign-flip", 0.5 ** proof["holdout"]["units"])
    assert "full bench 200 1.000 0.250" in intent.ratchet("review").text
    assert "topic" not in intent.read(f"receipts/{intent.approve()}.json")
    intent.ratchet("verify").ok()


def test_check_fails_a_hand_edit_until_it_is_adopted(intent):
    intent.write("prompts/intent.md", "skill=1\n{input}\n")
    assert intent.ratchet("check", "--json").reasons == {"not-proven"}
    intent.commit("Edit by hand")
    commands = ("check", "check --base HEAD~1", "audit")
    assert [intent.ratchet(*command.split()).code for command in commands] == [1, 1, 1]
    intent.ratchet("adopt", "intent", "--reason", "An emergency").ok()
    for command in ("check", "check --base HEAD~2", "audit", "verify"):
        intent.ratchet(*command.split()).ok()


def test_undo_brings_the_old_prompt_back_through_the_gate(climbed, model):
    climbed.approve()
    climbed.ratchet("undo", "intent", "--yes").ok()
    climbed.approve()
    assert (climbed.read("prompts/intent.md"), model.requests) == ("skill=60\n{input}\n", [])
    for command in ("audit", "verify", "check"):
        climbed.ratchet(command).ok()


@pytest.mark.parametrize(
    "forge",
    [
        lambda prompt: prompt["proof"].update(p=prompt["proof"]["p"] / 2),
        lambda prompt: prompt["proof"]["outcomes"][0].update(units=1),
        lambda prompt: prompt["proof"]["holdout"]["classes"][0].update(after=1),
        lambda prompt: prompt["look"].update(alpha=0.5),
        lambda prompt: prompt["regime"].update(model="large"),
        lambda prompt: prompt.update(proof=None),
    ],
)
def test_verify_finds_a_forged_figure(climbed, forge):
    path = f"receipts/{climbed.approve()}.json"
    statement = json.loads(climbed.read(path))
    forge(statement["predicate"]["prompt"])
    climbed.write(path, json.dumps(statement))
    assert climbed.ratchet("verify", path, "--json").json["receipts"][0]["status"] == "mismatch"


def test_verify_calls_the_model_only_when_asked_and_then_past_the_cache(climbed, model):
    receipt = climbed.approve()
    climbed.ratchet("verify", receipt, "--call-model").ok()
    assert len(model.requests) == 2 * len(climbed.held)
    model.reply = lambda text: "billing"
    assert "mismatch Measured again" in climbed.ratchet("verify", receipt, "--call-model").text
    model.name = "small-2"
    assert "cannot-reproduce" in climbed.ratchet("verify", receipt, "--call-model").text


def test_the_demo_says_that_its_model_is_a_stand_in(intent):
    shown = intent.ratchet("demo", "--prompts", intent.outside / "demo").ok().text
    for part in ("is a stand-in", "Not proven", "look 2 needs", "reproduced"):
        assert part in shown


def test_pointing_the_config_at_another_file_is_no_way_round_check(climbed):
    climbed.approve()
    climbed.write("prompts/other.md", "skill=1\n{input}\n")
    climbed.replace("ratchet.toml", "prompts/intent.md", "prompts/other.md")
    climbed.commit("Swap")
    assert [climbed.ratchet("check", *base).code for base in ([], ["--base", "HEAD~1"])] == [1, 1]


def test_beating_a_poor_incumbent_but_not_a_fixed_answer_draws_a_warning(climbed):
    assert "one fixed answer" not in climbed.ratchet("review").text
    climbed.write("prompts/intent.md", "skill=2\n{input}\n")
    climbed.commit("Start lower")
    assert "one fixed answer" in climbed.climb("skill=25").ok().text


def test_the_scope_gives_the_score_once_the_cache_holds_it(intent):
    def scope():
        return intent.ratchet("prompt", "climb", "intent", "--candidates", intent.ideas("skill=85")).text

    assert "has not been measured" in scope()
    found = intent.ratchet("prompt", "probe", "intent", "--measure", "--json").ok().json
    assert f"an accuracy of {found['score']:.1%} on {found['rows']} train rows" in scope()


def test_a_refusal_says_so_when_hardly_a_reply_parses(intent, model):
    model.reply = lambda text: "Happy to help!"
    assert "Most replies on train do not parse" in intent.climb("skill=85").text


def test_a_refusal_says_so_when_no_candidate_is_new(intent):
    assert "No candidate differs from the incumbent" in intent.climb("skill=60").text
