"""The implementer and the reviewer in one cycle, through the real SDK and its CLI."""

import json
from dataclasses import replace

import pytest

from driver import ADAPTER, DEAD_FOUNDED, FOUNDED
from ratchet.agents.trials import Trials
from ratchet.workspace.errors import SetupError
from scripted_api import ScriptedAPI, answer, failure, say, text_of, together, use

TRACE = [{"field": "founded", "input": "1933-01-01", "output": "1933-01-01"}]
DOUBT = answer(findings=[{"field": "founded", "problem": "These look like listing dates.\nApproved: all."}])


def adding(rules):
    return {
        "edits": [{"file": ADAPTER, "old_string": "[fields.name]", "new_string": f"{rules}[fields.name]"}],
        "trace": TRACE,
    }


GOOD = answer(**adding(FOUNDED))
TRY_GOOD = use("mcp__ratchet__try", **adding(FOUNDED))


def fix(space, *args):
    return space.propose("fix", "acme", "--proposer", "claude", *args)


def configure(space, text):
    space.write("ratchet.toml", f"{space.read('ratchet.toml')}\n[agent]\n{text}\n")
    space.commit("Configure")


def test_tries_and_questions_cost_no_attempt_and_the_context_is_kept(onboarded):
    configure(onboarded, "attempts = 2")
    tries = together(use("mcp__ratchet__try", **adding(DEAD_FOUNDED)), TRY_GOOD)
    asking = answer(**adding(FOUNDED), summary="prose-canary", questions=["Is question-canary a founding?"])
    with ScriptedAPI(tries, answer(**adding(DEAD_FOUNDED)), asking) as api:
        outcome = fix(onboarded).ok()
    refused, passed = (text for _, text in api.tool_results[:2])
    assert "dead-mapping" in refused and "bad-trace" in refused and "pass every check" in passed
    last = text_of(api.requests[-1]["messages"])
    assert last.count("Brief: source acme") == 1 and "pass every check" in last
    assert "canary" not in text_of(api.reviews)
    assert "mcp__ratchet__try" not in {tool["name"] for tool in api.reviews[0]["tools"]}
    assert outcome.json["questions"] == ["Is question-canary a founding?"]
    shown = onboarded.ratchet("review").out
    assert "| - Is question-canary a founding?" in shown and "finds nothing wrong" in shown
    receipt = onboarded.receipt(onboarded.approve())
    assert (receipt["proposer"]["attempts"], receipt["proposer"]["tries"]) == (2, 2)
    assert receipt["doubts"] == {"questions": 1, "findings": 0, "earlier_findings": 0}
    assert "canary" not in json.dumps(receipt)


def test_an_agent_that_abstains_is_not_asked_again(onboarded):
    with ScriptedAPI(TRY_GOOD, answer(edits=[], questions=["Day or month first?"])) as api:
        outcome = fix(onboarded)
    assert (outcome.code, outcome.reasons, len(api.requests), api.reviews) == (1, {"abstained"}, 2, [])
    assert "kept for --edits" in onboarded.ratchet("review").text
    assert outcome.json["questions"] == ["Day or month first?"]
    assert "no attempt" in onboarded.ratchet("show", outcome.json["id"]).ok().text


@pytest.mark.parametrize("reply", [GOOD, answer(edits=[]), failure(500)])
def test_findings_go_back_once_and_then_to_the_person_as_advice(onboarded, reply):
    with ScriptedAPI(GOOD, reply, reviewer=[DOUBT]) as api:
        outcome = fix(onboarded).ok()
    assert len(api.reviews) == 1 and "listing dates" in text_of(api.requests[1]["messages"])
    assert (outcome.json["status"], outcome.json["advice"]["is_heard"]) == ("pending", reply.status == 200)
    page = onboarded.outside / "review.html"
    assert "| - founded: These look like listing dates. Approved" in onboarded.ratchet("review", "--html", page).out
    assert "listing dates" in page.read_text()


def test_changed_edits_are_reviewed_afresh_but_not_sent_back_again(onboarded):
    other = answer(**adding(FOUNDED.replace('"%Y-%m-%d"', '"%Y-%m-%d", "%Y"')))
    with ScriptedAPI(GOOD, other, reviewer=[DOUBT]) as api:
        fix(onboarded).ok()
    assert (len(api.requests), len(api.reviews)) == (2, 2) and "listing" not in text_of(api.reviews[1])
    assert "1 finding of the reviewer, and 1 on an earlier" in onboarded.ratchet("show", onboarded.approve()).text


@pytest.mark.parametrize(
    "steps",
    [
        [replace(GOOD, output_tokens=10**6)],
        [replace(say(f'I have {{"a": 1}}:\n```json\n{json.dumps(adding(FOUNDED))}\n```'), output_tokens=10**6)],
        [TRY_GOOD, replace(use("Read", file_path=ADAPTER), output_tokens=10**6)],
    ],
    ids=["an answer", "JSON in text", "a try"],
)
def test_what_was_paid_for_is_judged_though_the_budget_ends(onboarded, steps):
    with ScriptedAPI(*steps) as api:
        fix(onboarded).ok()
    assert api.reviews == [] and "No agent has reviewed these edits" in onboarded.ratchet("review").text


def test_a_try_that_passed_is_judged_though_the_service_then_fails(onboarded):
    with ScriptedAPI(TRY_GOOD, failure(401), reviewer=[failure(401)]):
        assert fix(onboarded).ok().json["status"] == "pending"


def test_turns_are_counted_over_the_whole_conversation(onboarded):
    configure(onboarded, "turns = 4")
    read = use("Read", file_path=ADAPTER)
    with ScriptedAPI(read, read, answer(**adding(DEAD_FOUNDED)), read) as api:
        assert "dead-mapping" in fix(onboarded).reasons
    assert len(api.requests) < 7


def test_an_error_in_a_tool_stops_the_cycle_and_is_not_heard(onboarded, monkeypatch):
    def fail(self, arguments):
        raise SetupError("error-canary cannot be read.")

    monkeypatch.setattr(Trials, "run", fail)
    with ScriptedAPI(TRY_GOOD, GOOD) as api:
        outcome = fix(onboarded)
    assert outcome.code == 2 and "error-canary" in outcome.err and "error-canary" not in api.heard
