import json

import pytest


@pytest.mark.parametrize(
    "forge",
    [
        lambda prompt: prompt["proof"].update(p=prompt["proof"]["p"] / 2),
        lambda prompt: prompt["proof"]["outcomes"][0].update(units=1),
        lambda prompt: prompt["proof"]["holdout"]["classes"][0].update(after=1),
        lambda prompt: prompt["look"].update(alpha=0.5),
        lambda prompt: prompt["regime"].update(model="large"),
        lambda prompt: prompt["proof"].update(outcomes=[]),
        lambda prompt: prompt["proof"].update(test="sign-flip"),
        lambda prompt: prompt["finalist"].update(sha256="0" * 64),
        lambda prompt: prompt.update(proof=None),
    ],
)
def test_verify_finds_a_forged_figure(climbed, forge):
    path = f"receipts/{climbed.approve()}.json"
    statement = json.loads(climbed.read(path))
    forge(statement["predicate"]["prompt"])
    climbed.write(path, json.dumps(statement))
    assert climbed.ratchet("verify", path, "--json").json["receipts"][0]["status"] == "mismatch"


def test_verify_calls_the_model_only_when_asked_and_then_past_the_cache(served, model):
    served.climb("skill=85").ok()
    receipt = served.approve()
    model.reset()
    served.ratchet("verify", receipt, "--call-model").ok()
    assert len(model.requests) == 2 * len(served.held)
    model.reply = lambda text: "billing"
    assert "mismatch Measured again" in served.ratchet("verify", receipt, "--call-model").text
    model.name = "small-2"
    assert "cannot-reproduce" in served.ratchet("verify", receipt, "--call-model").text
