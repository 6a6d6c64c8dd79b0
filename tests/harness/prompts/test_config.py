import pytest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("floors.biling.recall = 0.5", "floors names 'biling', which is not a class"),
        ('mutations = "nowhere:mutate"', "nowhere:mutate cannot be loaded"),
        ('mutations = [{ replace = "a" }]', "replace and with"),
        ('runner = "a:b"', "either a protocol or a runner"),
        ("budget.dollars = 1", "needs model.price"),
        ("judge.scale = 5", "judge is used only with score"),
        ('depends = ["gone.md"]', "depends names gone.md"),
        ('depends = ["."]', "not the whole workspace"),
        ("rounds = 2", "no candidates to try"),
    ],
)
def test_a_slip_in_the_config_is_named_before_any_call(served, model, line, message):
    served.configure(line)
    refused = served.climb()
    assert (refused.code, model.requests) == (2, [])
    assert message in refused.text


def test_a_mistyped_template_is_named_plainly(served):
    served.configure('mutations = [{ apend = "Be brief." }]')
    cause = served.climb().json["error"]["cause"]
    assert "apend" in cause
    assert "function-after" not in cause


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("http://", "http://me:secret@", "holds no password"),
        ('name = "small"', 'name = "small", options.stream = true', "options cannot set stream"),
        ('"exact"', '"json"', "is not a JSON object"),
        ('name = "small"', 'name = ""', "name is missing"),
        ('score = "exact"', "score_range = [1, 0]", "score_range is [worst, best]"),
        ('"exact"', '"absolute-error"', "is not a number"),
        ("prompts/intent.md", "prompts/gone.md", "prompts/gone.md is not committed"),
        ("gold/intent.jsonl", "gold/gone.jsonl", "There is no file gold/gone.jsonl"),
        ("prompts.intent", "prompts.other", "has no prompt 'intent'. There are other."),
        ("model = ", "# model = ", "has no model"),
    ],
)
def test_a_wrong_setting_is_named(served, old, new, message):
    served.replace("ratchet.toml", old, new)
    served.commit("Configure")
    assert message in served.climb("skill=85").text


def test_a_prompt_without_its_input_is_refused(served):
    served.write("prompts/intent.md", "skill=60\n")
    served.commit("Drop the placeholder")
    assert "has no {input}" in served.climb("skill=85").text
