import pytest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("floors.biling.recall = 0.5", "floors names 'biling', which is not a class"),
        ('mutations = "nowhere:mutate"', "nowhere:mutate cannot be loaded"),
        ('mutations = [{ replace = "a" }]', "replace and with"),
        ('runner = "a:b"', "either a protocol or a runner"),
        ("budget.dollars = 1", "needs model.price"),
        ("rounds = 2", "no candidates to try"),
    ],
)
def test_a_slip_in_the_config_is_named_before_any_call(intent, model, line, message):
    intent.configure(line)
    refused = intent.climb()
    assert (refused.code, model.requests) == (2, [])
    assert message in refused.text


def test_a_mistyped_template_is_named_plainly(intent):
    intent.configure('mutations = [{ apend = "Be brief." }]')
    cause = intent.climb().json["error"]["cause"]
    assert "apend" in cause
    assert "function-after" not in cause


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("http://", "http://me:secret@", "holds no password"),
        ('name = "small"', 'name = ""', "name is missing"),
        ('score = "exact"', "score_range = [1, 0]", "score_range is [worst, best]"),
        ('"exact"', '"absolute-error"', "is not a number"),
        ("prompts/intent.md", "prompts/gone.md", "prompts/gone.md is not committed"),
        ("gold/intent.jsonl", "gold/gone.jsonl", "There is no file gold/gone.jsonl"),
        ("prompts.intent", "prompts.other", "has no prompt 'intent'. There are other."),
        ("model = ", "# model = ", "names no model"),
    ],
)
def test_a_wrong_setting_is_named(intent, old, new, message):
    intent.replace("ratchet.toml", old, new)
    intent.commit("Configure")
    assert message in intent.climb("skill=85").text


def test_a_prompt_without_its_input_is_refused(intent):
    intent.write("prompts/intent.md", "skill=60\n")
    intent.commit("Drop the placeholder")
    assert "has no {input}" in intent.climb("skill=85").text
