"""`ratchet mcp`, as a real MCP client sees it."""

import asyncio
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters, stdio_client, types

from driver import ADAPTER, CITY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, RATCHET, Space, rule
from ratchet import tracks
from ratchet.agents.guard import MCP_TOOLS
from ratchet.mcp.desk import SUBMITTED, Desk
from ratchet.mcp.server import build_server
from ratchet.mcp.tools import Tools
from ratchet.workspace.workspace import Workspace

TRACE = [{"field": "founded", "input": "1933-01-01", "output": "1933-01-01"}]
CELL = "co-0001"
BRIEF = ("brief", {"subject": "acme"})


def adding(rules, trace=TRACE, **more):
    edit = {"file": ADAPTER, "old_string": "[fields.name]", "new_string": f"{rules}[fields.name]"}
    return {"edits": [edit], "trace": trace, **more}


def served(space, *files, yes=True):
    """The server in this process, which saves its imports."""
    return build_server(Tools(Desk(Workspace(space.root), files, yes)), ThreadPoolExecutor(1))


def talk(server, *steps, **options):
    """Each step is a tool's name and arguments, or something that a person does meanwhile.

    Returns each call's reply, with "error: " before one that failed.
    """

    async def converse():
        replies = []
        async with Client(server, **options) as client:
            for step in steps:
                if callable(step):
                    step()
                    continue
                result = await client.call_tool(*step)
                replies.append("error: " * result.is_error + result.content[0].text)
        return replies

    return asyncio.run(converse())


def edit_gold(space, old, new):
    space.replace("gold/acme.json", old, new)
    space.commit("Edit gold")


def test_the_real_command_takes_a_cycle_to_the_gate_and_says_nothing_of_gold(onboarded):
    edit_gold(onboarded, '"Attribute_5"', '"gold-canary"')
    arguments = ["mcp", "--workspace", str(onboarded.root), "--yes"]
    command = StdioServerParameters(command=str(RATCHET), args=arguments, env=dict(os.environ), cwd=onboarded.outside)
    listed, brief, tried, values, refused, submitted = replies = talk(
        stdio_client(command),
        ("brief", {}),
        BRIEF,
        ("try", adding(DEAD_FOUNDED)),
        ("values", {"column": "Attribute_3"}),
        ("submit", adding(FOUNDED, trace=[])),
        ("submit", adding(FOUNDED, questions=["Is it the founding?"])),
        client_info=types.Implementation(name="Some\x1b[2J\nagent", version="7"),
    )
    assert "- acme: fix" in listed and "You are Ratchet's implementer" in brief and CELL in brief
    assert "dead-mapping" in tried and "Canada" in values
    assert refused.startswith("error: ") and "bad-trace" in refused and submitted == SUBMITTED
    review = onboarded.ratchet("review", "--json").ok().json
    score = review["after"]["sources"]["acme"]["schema_f1"]
    for secret in ("gold-canary", "schema_f1", str(score), review["id"]):
        assert secret not in "".join(replies)
    assert review["questions"] == ["Is it the founding?"]
    effort = onboarded.receipt(onboarded.approve())["proposer"]
    assert (effort["kind"], effort["client"]) == ("mcp", "Some\\x1b[2J agent 7")
    assert (effort["attempts"], effort["tries"]) == (2, 1)


def test_a_signal_ends_a_server_that_waits_for_its_client(space):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([RATCHET, "mcp"], cwd=space.root, bufsize=0, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert server.wait(timeout=20) == 143


def test_the_replies_are_the_same_whether_gold_passes_refuses_or_is_broken(onboarded, tmp_path):
    refusing, broken = (Space(shutil.copytree(onboarded.root, tmp_path / name, symlinks=True)) for name in "ab")
    edit_gold(refusing, '"Attribute_6"', '"Attribute_7"')
    edit_gold(broken, '"founded"', '"gold-canary"')
    steps = [BRIEF, ("try", adding(FOUNDED)), ("submit", adding(FOUNDED)), ("brief", {}), BRIEF]
    first, second, third = (talk(served(space), *steps) for space in (onboarded, refusing, broken))
    assert first == second == third and first[2] == SUBMITTED and "has had its cycle" in first[4]
    assert "Pending change" in onboarded.ratchet("review").text
    assert "was refused" in refusing.ratchet("review").text
    assert "could not be judged: gold/acme.json" in broken.ratchet("review").text


def test_under_yes_a_submission_replaces_only_what_it_betters_and_the_reply_does_not_say(onboarded):
    def submit(rules, trace=TRACE):
        assert talk(served(onboarded), BRIEF, ("submit", adding(rules, trace)))[1] == SUBMITTED
        return onboarded.ratchet("review", "--json").json

    only_1933 = rule("founded", "Attribute_6", "date", formats=["%Y-%m-%d"], extract="(1933.*)")
    poorer, better = submit(only_1933), submit(FOUNDED)
    kept = submit(only_1933)
    assert poorer["id"] != better["id"] == kept["id"] and "founded falls from" in "".join(kept["remarks"])
    persons = onboarded.add(only_1933).ok().json["id"]
    assert submit(FOUNDED)["id"] == persons


def test_a_column_that_the_person_leaves_out_must_be_recorded_and_the_change_can_be_approved(onboarded):
    opened = onboarded.propose("fix", "acme", "--map", "Attribute_5=", "--subagent", "brief").ok()
    recorded = adding(f'{FOUNDED}[answers]\nleft_out = ["Attribute_5"]\n')
    steps = [BRIEF, ("submit", adding(FOUNDED))]
    brief, refused, _ = talk(served(onboarded, yes=False), *steps, ("submit", recorded))
    assert "must name 'Attribute_5'" in refused and "second agent" not in opened.text
    assert "## Schema" in brief and '## File "schema.json"' not in brief
    onboarded.approve()
    assert 'left_out = ["Attribute_5"]' in onboarded.read(ADAPTER)


def test_without_an_agreement_there_is_only_the_scope(onboarded):
    scope, tried = talk(served(onboarded, yes=False), BRIEF, ("try", adding(FOUNDED, subject="acme")))
    assert "May change" in scope and "--yes" in scope and "Attribute_" not in scope and CELL not in scope
    assert tried.startswith("error: Give a subject whose brief")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_person_can_agree_in_a_client_that_asks(onboarded, mode):
    answers = [("accept", {"agree": True}), ("accept", {"agree": False}), ("decline", None)]

    async def person(context, params):
        assert "Scope for acme" in params.message
        action, content = answers.pop()
        return types.ElicitResult(action=action, content=content)

    steps = [BRIEF, BRIEF, BRIEF, ("submit", adding(FOUNDED))]
    *declined, brief, _ = talk(served(onboarded, yes=False), *steps, mode=mode, elicitation_callback=person)
    assert all("did not agree" in reply for reply in declined) and CELL in brief
    assert "in an MCP client" in onboarded.ratchet("show", onboarded.approve()).text


def test_an_open_briefing_brings_its_agreement_options_and_attempts(onboarded):
    right = onboarded.write("right.jsonl", '{"id": "co-0001", "founded": "1933-01-01"}\n')
    options = ("fix", "acme", "--goal", "Only the founding", "--map", "Attribute_5=", "--example", right, "--subagent")
    onboarded.propose(*options, "brief").ok()
    onboarded.add(FOUNDED, *options[2:], "check")
    hidden = adding(rule("employees", "Attribute_5", "integer"))
    brief, refused, last, again = talk(served(onboarded, yes=False), BRIEF, *[("submit", hidden)] * 2, BRIEF)
    assert "Only the founding" in brief and "may not read column" in refused and "Attempts left: 1" in refused
    assert '"founded": "1933-01-01"}' in brief and "last attempt" in last and "must agree" in again
    assert not (onboarded.root / ".ratchet/briefing").exists()
    assert "refused" in onboarded.ratchet("log").text


def test_a_commit_is_taken_up_unless_it_widens_the_scope(onboarded):
    def commit(path, old, new):
        return lambda: (onboarded.replace(path, old, new), onboarded.commit("Meanwhile"))

    onboarded.propose("fix", "acme", "--subagent", "brief").ok()
    edit = {"edits": [{"file": ADAPTER, "old_string": "# Mine", "new_string": FOUNDED}], "trace": TRACE}
    _, before, after, widened = talk(
        served(onboarded, yes=False),
        BRIEF,
        ("try", edit),
        commit(ADAPTER, CITY, f"{CITY}# Mine"),
        ("try", edit),
        commit("ratchet.toml", "[protect]", "[agent]\nrecords = 500\n[protect]"),
        ("try", edit),
    )
    assert "bad-edit" in before and "These edits pass" in after and "The scope has changed" in widened


def test_several_subjects_are_open_at_once_and_an_abstention_reaches_the_person(onboarded):
    onboarded.write("globex.csv", onboarded.read("sources/acme.csv"))
    onboarded.write("empty.csv", "")
    first = next(iter(onboarded.read("globex.csv").splitlines()[1:])).split(",")
    trace = [
        {"field": field, "input": cell, "output": cell} for field, cell in zip(("id", "name"), first, strict=False)
    ]
    new = {"edits": [{"file": "adapters/globex.toml", "old_string": "", "new_string": ID_AND_NAME}], "trace": trace}
    abstention = {"edits": [], "questions": ["Which day is first?"]}
    *_, failed, unnamed, abstained, submitted = talk(
        served(onboarded, "globex.csv", "empty.csv"),
        BRIEF,
        ("brief", {"subject": "globex"}),
        ("brief", {"subject": "empty"}),
        ("submit", abstention),
        ("submit", abstention | {"subject": "acme"}),
        ("submit", new),
    )
    assert "it is for the person" in failed and '["acme", "globex"]' in unnamed
    assert "no change" in abstained and submitted == SUBMITTED
    queue = onboarded.ratchet("review").text
    assert "Which day is first?" in queue and "globex" in queue and "empty.csv" in queue


def test_a_bad_call_is_a_clear_error_and_the_server_goes_on(onboarded):
    *errors, listed = talk(
        served(onboarded),
        ("approve", {}),
        ("brief", {"subject": "gold/acme.json"}),
        ("brief", {"subject": 3}),
        ("submit", {"edits": [{"file": "x"}]}),
        lambda: (onboarded.write("ratchet.toml", "["), onboarded.commit("Break the config")),
        ("brief", {}),
        lambda: onboarded.git("revert", "--no-edit", "HEAD"),
        ("brief", {}),
    )
    causes = ["no tool", "no subject", "subject", "old_string", "this server's log"]
    assert all(reply.startswith("error: ") and cause in reply for reply, cause in zip(errors, causes, strict=True))
    assert "- acme: fix" in listed


def test_the_guard_knows_exactly_the_tools_that_are_listed(space):
    async def listed():
        async with Client(served(space)) as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())
    assert {f"mcp__ratchet__{tool.name}" for tool in tools} == set(MCP_TOOLS)
    assert all("subject" in tool.input_schema["properties"] for tool in tools)


def test_it_serves_a_track_that_it_does_not_know(onboarded, monkeypatch):
    monkeypatch.setitem(tracks.TRACKS, "wordlist", "wordlists")
    onboarded.write("fruit.answers", "apple pear plum\n")
    onboarded.write("ratchet.toml", onboarded.read("ratchet.toml") + '\n[wordlists.acme]\nanswers = "fruit.answers"\n')
    onboarded.commit("Add a word list")
    words = {"edits": [{"file": "wordlists/acme.txt", "old_string": "", "new_string": "apple\n"}]}
    steps = [("brief", {"subject": "wordlist/acme"}), ("values", {"column": "a"}), ("submit", words)]
    brief, values, submitted = talk(served(onboarded), *steps)
    assert "Put a word on each line" in brief and "has no tool values" in values and submitted == SUBMITTED
    assert "words found: 0 -> 1" in onboarded.ratchet("review").text
