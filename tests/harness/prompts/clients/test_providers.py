"""What is sent through the providers' clients, and what is made of their answers."""

import json

import pytest

from ratchet.prompts.clients.providers import retry_after
from scripted_model import anthropic_reply, openai_reply

PROTOCOLS = ["openai", "anthropic"]


def use(space, protocol, *lines, model="retries = 0", rows=20):
    space.data(space.rows[:rows])
    space.replace("ratchet.toml", '"openai"', f'"{protocol}"')
    space.configure(*lines, model=model)


@pytest.mark.parametrize(("protocol", "limit"), [("openai", "max_completion_tokens"), ("anthropic", "max_tokens")])
def test_the_defaults_suit_current_models_and_an_empty_key_env_sends_no_credential(
    served, model, monkeypatch, protocol, limit
):
    for variable in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(variable, "made-up-secret")
    monkeypatch.setenv(f"{protocol.upper()}_CUSTOM_HEADERS", "X-Gateway-Key: made-up-secret")
    use(served, protocol, model='key_env = ""')
    served.measure().ok()
    _, _, headers, body = model.requests[0]
    assert (body.keys() - {"model", "messages"}, body[limit]) == ({limit}, 4096)
    assert (headers["Authorization"], "made-up-secret" in str(headers)) == (None, False)
    assert protocol in headers["User-Agent"].lower()


def test_options_can_give_the_older_name_of_the_limit(served, model):
    use(served, "openai", model="temperature = 0, options.max_tokens = 9")
    served.measure().ok()
    body = model.requests[0][3]
    assert (body["temperature"], body["max_tokens"], "max_completion_tokens" in body) == (0, 9, False)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_environment_can_name_the_server_and_approval_does_not_need_it(served, server_url, monkeypatch, protocol):
    served.replace("ratchet.toml", f'base_url = "{server_url}", ', "")
    use(served, protocol, rows=40)
    monkeypatch.setenv(variable := f"{protocol.upper()}_BASE_URL", "localhost:1")
    assert f"{variable} must start with http" in served.measure().text
    monkeypatch.setenv(variable, server_url)
    served.write("prompts/intent.md", "skill=0\n{input}\n")
    served.commit("Start lower")
    assert "to small at 127.0.0.1" in served.climb("skill=85").ok().text
    monkeypatch.delenv(variable)
    served.approve()


@pytest.mark.parametrize(
    ("protocol", "body", "cause"),
    [
        ("openai", lambda: openai_reply("billing", "error"), "an error in place of a reply"),
        ("openai", lambda: openai_reply(None), "no content"),
        ("openai", lambda: openai_reply("bill", "length"), "cut off"),
        ("openai", lambda: openai_reply("bill", "content_filter"), "filtered"),
        ("openai", lambda: '{"error": {"code": 502}}', "not an openai reply"),
        ("anthropic", lambda: anthropic_reply([]), "no content"),
        ("anthropic", lambda: anthropic_reply("bill", "max_tokens"), "cut off"),
        ("anthropic", lambda: "<html>", "not an anthropic reply"),
    ],
)
def test_a_reply_that_holds_no_answer_is_a_failed_call_and_is_not_cached(served, model, protocol, body, cause):
    use(served, protocol)
    model.fault = lambda text: (200, {}, body())
    assert cause in served.measure().json["error"]["cause"]
    model.reset()
    assert served.measure().ok().json["score"] == 1


def test_a_candidate_that_rambles_is_dropped_and_the_others_go_on(served, model):
    model.fault = lambda text: (200, {}, openai_reply("Well,", "length")) if "skill=99" in text else None
    candidates = served.climb("skill=99", "skill=90", args=["--subset", 20]).ok().json["prompt"]["candidates"]
    assert "cut off at max_tokens" in candidates[0]["dropped"]


def test_a_spent_quota_stops_the_run_at_once(served, model):
    model.fault = lambda text: (429, {}, json.dumps({"error": {"code": "insufficient_quota"}}))
    assert "The quota for small at" in served.measure().text
    assert len(model.requests) <= 8


def test_a_redirect_is_not_followed(served, model):
    model.fault = lambda text: (307, {"Location": "/v1/elsewhere"}, "")
    assert "HTTP 307" in served.measure().text
    assert {path for _, path, *_ in model.requests} == {"/v1/chat/completions"}


def test_every_retry_counts_against_the_budget(served, model):
    use(served, "openai", "budget.calls = 7", model="retries = 10")
    model.fault = lambda text: (500, {"retry-after-ms": "1"}, "")
    assert ("The budget of 7 calls" in served.measure().text, len(model.requests)) == (True, 7)


def test_the_server_can_say_that_a_retry_is_useless(served, model):
    use(served, "openai", model="concurrency = 1")
    model.fault = lambda text: (500, {"x-should-retry": "false"}, "")
    assert (served.measure().code, len(model.requests)) == (2, 1)


def test_a_wait_in_milliseconds_comes_before_one_in_seconds():
    assert retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert retry_after({"retry-after-ms": "nan", "retry-after": "2"}) == 2


@pytest.mark.parametrize(
    ("protocol", "usage", "dollars"),
    [
        ("anthropic", {"cache_creation_input_tokens": 1000}, 10 + 2 * 5 + 1000 * 2),
        ("anthropic", {"cache_read_input_tokens": 1000}, 10 + 2 * 5 + 1000 * 0.1),
        ("openai", {"prompt_tokens": 1010, "prompt_tokens_details": {"cached_tokens": 1000}}, 10 + 2 * 5 + 1000 * 0.1),
    ],
)
def test_cache_tokens_are_counted_and_priced(served, model, protocol, usage, dollars):
    use(served, protocol, model="price = { input = 1e6, output = 5e6, cache_read = 1e5 }", rows=40)
    reply = anthropic_reply if protocol == "anthropic" else openai_reply
    model.fault = lambda text: (200, {}, reply("billing", **usage))
    spend = served.climb("skill=85").json["prompt"]["spend"]
    assert (spend["input_tokens"], spend["cost_usd"]) == (1010 * len(model.requests), dollars * len(model.requests))


def test_a_reply_that_is_lost_is_charged_the_most_that_it_could_cost(served, model):
    use(served, "openai", "budget.tokens = 25000", model="concurrency = 1, options.max_tokens = 10000")
    model.fault = lambda text: (200, {"retry-after-ms": "1"}, "{")
    assert ("The budget of 25,000 tokens" in served.measure().text, len(model.requests)) == (True, 2)


def test_a_budget_of_tokens_is_not_used_up_by_what_calls_in_flight_might_cost(served):
    use(served, "openai", "budget.tokens = 5000")
    served.measure().ok()
