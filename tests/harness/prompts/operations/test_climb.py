"""From a climb to a landed prompt."""


def test_a_real_gain_is_reviewed_and_lands_with_its_receipt_without_another_call(climbed, model):
    review = climbed.ratchet("review").ok()
    for part in ("Gain on the holdout: +", "exact McNemar", "full bench 200 60.0% 85.0%", "Confusion", "Fixed"):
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


def test_the_demo_says_that_its_model_is_a_stand_in(intent):
    shown = intent.ratchet("demo", "--prompts", intent.outside / "demo").ok().text
    for part in ("is a stand-in", "Not proven", "look 2 needs", "reproduced"):
        assert part in shown


def test_the_scope_gives_the_score_once_the_cache_holds_it(intent):
    def scope():
        return intent.ratchet("prompt", "climb", "intent", "--candidates", intent.ideas("skill=85")).text

    assert "has not been measured" in scope()
    result = intent.ratchet("prompt", "probe", "intent", "--measure", "--json").ok().json
    assert f"an accuracy of {result['score']:.1%} on {result['rows']} train rows" in scope()


def test_a_protected_prompt_is_found_before_anything_is_spent(intent, model):
    intent.replace("ratchet.toml", "write = []", 'write = ["prompts/"]')
    intent.commit("Freeze the prompts")
    assert "is protected" in intent.climb("skill=85").text
    assert model.requests == []
