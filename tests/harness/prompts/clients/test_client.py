"""Protocols, keys and failures."""

import base64
import time
from email.utils import formatdate

import pytest

from ratchet.prompts.clients.providers import retry_after
from ratchet.prompts.dataset.split import hash_position


@pytest.mark.parametrize(
    ("protocol", "path"),
    [("openai", "/v1/chat/completions"), ("anthropic", "/v1/messages")],
)
def test_each_protocol_carries_text_an_image_and_a_key_that_reaches_no_file(served, model, monkeypatch, protocol, path):
    monkeypatch.setenv(f"{protocol.upper()}_API_KEY", "made-up-secret")
    served.data({**row, "photo": "photos/one.png"} for row in served.rows[:20])
    served.write("gold/photos/one.png", "pixels")
    served.replace("ratchet.toml", '"openai"', f'"{protocol}"')
    served.configure('columns.images = "photo"', model='system = "Be brief."')
    assert served.measure().ok().json["score"] == 1
    _, asked, headers, body = model.requests[0]
    image, text = body["messages"][-1]["content"]
    pixels = base64.b64encode(b"pixels").decode()
    assert image in (
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{pixels}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": pixels}},
    )
    assert (asked, text["type"], headers["Authorization"].split()[-1]) == (path, "text", "made-up-secret")
    assert "Be brief." in (body.get("system"), body["messages"][0]["content"])
    assert not any(b"made-up-secret" in file.read_bytes() for file in served.root.rglob("*") if file.is_file())


def test_a_refused_key_stops_at_once_and_is_not_repeated(served, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-secret")
    model.fault = lambda text: (401, {}, "made-up-secret is no key")
    stopped = served.measure()
    assert (stopped.code, len(model.requests) <= 8) == (2, True)
    assert "HTTP 401: [key] is no key" in stopped.text


def test_a_missing_key_is_named_before_any_call(served, model):
    served.configure(model='key_env = "TEAM_KEY"')
    assert "TEAM_KEY is not set" in served.measure().text
    assert model.requests == []


def test_a_retry_waits_as_long_as_it_is_told(served, model):
    times = []

    def limited(text):
        if "item 1 " in text:
            times.append(time.monotonic())
            return (429, {"retry-after": "1"}, "") if len(times) == 1 else None

    model.fault = limited
    assert served.measure().ok().json["rows"] == 200 - len(served.held)
    assert times[1] - times[0] >= 1
    assert retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) == pytest.approx(100, abs=20)
    assert retry_after({"retry-after": "soon"}) is None


@pytest.mark.parametrize("fault", [(500, {}, "down"), (200, {}, "<html>"), (200, {}, '{"choices": []}')])
def test_an_outage_gives_no_verdict_and_is_not_cached(served, model, fault):
    served.configure(model="retries = 0")
    model.fault = lambda text: fault if "skill=85" in text and "0 asks" in text else None
    stopped = served.climb("skill=85")
    assert (stopped.code, served.next_look()) == (2, 1)
    assert "no verdict" in stopped.text
    model.fault = lambda text: None
    assert served.climb("skill=85").ok().json["after"]["prompts"]["intent"]["bench"] == pytest.approx(0.85)


def test_a_few_failed_calls_stay_in_the_count_and_never_help_the_finalist(served, model):
    served.configure(model="retries = 0")
    wrong = next(row["input"] for row in served.held if int(row["id"][1:]) % 100 > 90)
    failing = f"skill=60\n{wrong}\n", "skill=85\nitem 1 asks w1 x1\n"
    model.fault = lambda text: (500, {}, "") if text in failing else None
    result = served.climb("skill=85", "skill=70").ok().json["prompt"]
    train, holdout = result["train"], result["proof"]["holdout"]
    assert (train["failed"], train["broken"], holdout["failed"], holdout["broken"]) == ([0, 1], 1, [1, 0], 1)
    assert train["rows"] + holdout["rows"] == 200
    assert sum("failed" in warning for warning in result["warnings"]) == 2


def test_an_error_on_the_holdout_does_not_quote_the_server(served, model):
    model.fault = lambda text: (400, {}, text) if any(row["input"] in text for row in served.held) else None
    stopped = served.climb("skill=85")
    assert "HTTP 400" in stopped.text
    assert "item" not in stopped.text


def test_replies_of_a_model_that_was_swapped_behind_its_name_are_not_pooled(served, model):
    served.measure().ok()
    model.name, model.requests = "small-2", []
    outcome = served.climb("skill=85").ok()
    assert "from small-1 to small-2" in outcome.text
    assert sum("skill=60" in text for text in model.texts) == 200


def test_one_row_that_always_fails_does_not_stop_a_small_stage(served, model):
    train = (row for row in served.rows if row not in served.held)
    first = min(train, key=lambda row: hash_position("ratchet-split-v1", row["id"]))
    model.fault = lambda text: (400, {}, "filtered") if first["input"] in text else None
    assert served.climb("skill=85").ok().json["prompt"]["train"]["failed"] == [1, 1]


def test_a_request_that_the_server_will_never_take_is_not_just_to_be_run_again(served, model):
    model.fault = lambda text: (400, {}, "too long") if "skill=85" in text else None
    assert served.climb("skill=85").json["error"]["next_step"].startswith("fix the candidate")


def test_a_wait_of_over_ten_minutes_stops_the_run(served, model):
    model.fault = lambda text: (429, {"retry-after": "3600"}, "")
    assert "asks for a wait of 3,600 s" in served.measure().text


def test_a_damaged_cache_says_what_to_delete(served):
    served.write(".git/ratchet/replies/replies.sqlite", "not a database" * 100)
    assert served.measure().json["error"]["next_step"].endswith("replies.sqlite*")


def test_a_key_that_no_header_could_carry_is_refused_before_any_call(served, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-sécret")
    assert "holds characters that no key has" in served.measure().text
    assert model.requests == []
