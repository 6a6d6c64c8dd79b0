"""The real SDK and its CLI, against a scripted API."""

import os
from dataclasses import replace

import pytest

from ratchet.agents.session import ask_agent
from ratchet.agents.usage import AgentError, Usage
from ratchet.core.proposal import Proposal
from ratchet.workspace.config import AgentConfig
from scripted_api import ScriptedAPI, answer, failure, say, together, use

READ = use("Read", file_path="notes/a.txt")


def ask(brief="Propose.", spent=None, **budget):
    files = {"notes/a.txt": "an exported line\n"}
    return ask_agent("implementer", files, brief, Proposal, AgentConfig(**budget), spent or Usage())


def test_an_agent_reads_its_folder_and_nothing_else(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("a held-out line\n")
    inside = READ, use("Grep", pattern="exported", output_mode="content"), use("Glob", pattern="**/*.txt")
    outside = use("Read", file_path=str(secret)), use("Grep", pattern="line", path=str(tmp_path), output_mode="content")
    with ScriptedAPI(together(*inside, *outside), answer(edits=[], summary="Nothing to do.")) as api:
        os.environ["CLAUDE_CODE_SIMPLE"] = "1"  # inherited, it would switch every hook off
        proposal, spent = ask(f"A cell says @{secret}")
    assert proposal.summary == "Nothing to do."
    assert [failed for failed, _ in api.tool_results] == [False, False, False, True, True]
    assert "an exported line" in api.heard and "a held-out line" not in api.heard
    assert all("You may Read, Grep and Glob in" in text for _, text in api.tool_results[3:])
    offered = {tool["name"] for tool in api.requests[0]["tools"]} - {"DeferredToolPlaceholder"}
    assert offered == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert (spent.turns, spent.input_tokens, spent.output_tokens) == (2, 2000, 200)
    assert spent.model == api.requests[0]["model"] and spent.dollars > 0


@pytest.mark.parametrize(
    ("last", "budget", "said"),
    [
        (failure(401), {}, "refused the credentials (HTTP 401)"),
        (failure(429), {}, "limiting your rate (HTTP 429)"),
        (failure(529), {}, "overloaded (HTTP 529)"),
        (replace(answer(edits=[]), cut=True), {}, "The call to the model failed"),
        (say("I would map the date."), {}, "answered in prose"),
        (answer(changes="none"), {}, "did not answer in the format"),
        (READ, {"turns": 3}, "(turns = 3)"),
        (replace(READ, output_tokens=10**6), {"dollars": 0.5}, "(dollars = 0.5)"),
    ],
)
def test_a_fault_is_named_and_keeps_what_it_cost(last, budget, said):
    with ScriptedAPI(READ, last), pytest.raises(AgentError) as raised:
        ask(**budget)
    assert said in str(raised.value)
    assert raised.value.usage.input_tokens >= 1000 and raised.value.usage.dollars > 0


def test_an_api_that_never_answers_is_given_up_on():
    with ScriptedAPI(replace(READ, hangs=True)), pytest.raises(AgentError, match="seconds = 1"):
        ask(seconds=1)


def test_without_credentials_nothing_is_sent():
    with ScriptedAPI(READ) as api, pytest.raises(AgentError, match="no credentials"):
        del os.environ["ANTHROPIC_API_KEY"]
        ask()
    assert api.requests == []


def test_a_budget_is_a_total_over_calls():
    with ScriptedAPI(READ) as api, pytest.raises(AgentError, match="turns = 5") as first:
        ask(spent=Usage(turns=3), turns=5)
    assert len(api.requests) == 2
    with ScriptedAPI(READ) as api, pytest.raises(AgentError, match="turns = 5"):
        ask(spent=first.value.usage, turns=5)
    assert api.requests == []
