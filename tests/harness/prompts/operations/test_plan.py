def test_the_dry_run_counts_the_calls_that_halving_then_makes(intent, model):
    ideas, untouched = [f"skill={skill}" for skill in range(66, 86)], intent.state()
    plan = intent.climb(*ideas, args=["--dry-run"]).ok().json
    assert (model.requests, intent.git("for-each-ref", "refs/ratchet")) == ([], "")
    outcome = intent.climb(*ideas).ok().json
    assert plan["calls"] == len(model.requests) == outcome["prompt"]["spend"]["calls"] < 21 * 200 / 2
    assert sorted(item["rows"] for item in outcome["prompt"]["candidates"]).count(plan["train"]["rows"]) == 5
    assert intent.climb(*ideas, args=["--dry-run"]).ok().json["calls"] == 2 * len(intent.held)
    assert intent.state() == untouched


def test_a_dry_run_warns_of_a_budget_that_is_too_small_and_of_a_lone_label(intent):
    intent.data([*intent.rows, {"id": "x", "input": "item 0", "label": "biling"}])
    intent.commit("Add a row")
    shown = intent.climb("skill=85", args=["--dry-run", "--max-calls", 300]).ok().text
    assert ("more than the budget of 300 calls" in shown, "may be misspelt: biling" in shown) == (True, True)


def test_a_dry_run_allows_for_candidates_that_an_agent_has_yet_to_write(intent):
    plan = intent.climb(args=["--proposer", "claude", "--dry-run"]).ok().json
    assert (plan["candidates"], plan["holdout_calls"]) == (8, 2 * len(intent.held))
