import json

import pytest


def test_a_refusal_is_the_same_whatever_happened_on_the_holdout(intent, model, tmp_path):
    def all_that_is_told(space, on_holdout):
        model.reply = lambda text: skilled(text.replace("skill=85", f"skill=85 holdout={on_holdout}"))
        outcome = space.climb("skill=85")
        assert (outcome.code, outcome.reasons) == (1, {"not-proven"})
        shown = space.ratchet("show", outcome.json["id"], "--json").ok().json
        told = [{key: item[key] for key in ("reasons", "before", "after", "prompt")} for item in (outcome.json, shown)]
        return json.dumps(told).replace(shown["prompt"]["look"]["id"], "")

    skilled = model.reply
    intent.git("clone", ".", tmp_path / "twin")
    assert all_that_is_told(intent, 62) == all_that_is_told(type(intent)(tmp_path / "twin"), 5)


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


def test_beating_a_poor_incumbent_but_not_a_fixed_answer_draws_a_warning(climbed):
    assert "one fixed answer" not in climbed.ratchet("review").text
    climbed.write("prompts/intent.md", "skill=2\n{input}\n")
    climbed.commit("Start lower")
    assert "one fixed answer" in climbed.climb("skill=25").ok().text


def test_a_refusal_says_so_when_hardly_a_reply_parses(intent, model):
    model.reply = lambda text: "Happy to help!"
    assert "Most replies on train do not parse" in intent.climb("skill=85").text


def test_a_refusal_says_so_when_no_candidate_is_new(intent):
    assert "No candidate differs from the incumbent" in intent.climb("skill=60").text


def test_a_split_with_no_train_side_is_refused(intent, model):
    intent.data(intent.held)
    intent.commit("Keep only the holdout")
    assert "No unit falls on the train side" in intent.climb("skill=85").text
    assert model.requests == []


def test_a_look_calls_both_prompts_afresh_and_in_turns(climbed, model):
    skilled = model.reply
    # Something outside the workspace has made every prompt better, and train has the incumbent's old replies.
    model.reply = lambda text: skilled(f"{text} skill=85")
    assert climbed.climb("skill=60 useless").reasons == {"not-proven"}
    sides = ["useless" in text for text in model.texts[-2 * len(climbed.held) :]]
    assert sides[:8] == [False, True, True, False] * 2
    assert sides.count(False) == len(climbed.held)
