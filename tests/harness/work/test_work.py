"""`ratchet work`. Its agents run through the real SDK and its CLI, and only the model is scripted."""

import json
import os
import re
import signal
import subprocess
import threading
from dataclasses import replace

import pytest

from driver import RATCHET, rule
from ratchet.work import shift
from ratchet.work.journal import open_journal
from ratchet.workspace.workspace import Workspace
from scripted_api import ScriptedAPI, answer, failure, say, text_of, use

AGENT = ("--proposer", "claude")
ID, NAME = rule("id", "id"), rule("name", "name")
BOXES = rule("boxes", "Load", "integer", extract="<([0-9]+)>")
READ = use("Read", file_path="schema.json")


def work(space, *args, files=("alder",)):
    paths = sorted((space.root / "sources").iterdir()) if files == "all" else [f"sources/{one}.csv" for one in files]
    return space.ratchet("work", *paths, *args, "--yes", "--json")


def source_of(body):
    return re.search(r"Brief: source (\w+)", text_of(body["messages"]))[1]


def writing(adapter, **more):
    """A model that answers with this adapter, for whichever source it is asked about."""

    def reply(body):
        name = source_of(body)
        rows = {"id": (f"{name}-0", f"{name}-0"), "name": ("Shelf A", "Shelf A"), "boxes": ("<10> of 40", 10)}
        trace = [
            {"field": field, "input": cell, "output": value}
            for field, (cell, value) in rows.items()
            if f"[fields.{field}]" in adapter
        ]
        edits = [{"file": f"adapters/{name}.toml", "old_string": "", "new_string": adapter}]
        return answer(edits=edits, trace=trace, **more)

    return reply


RIGHT = writing(ID + NAME + BOXES)


def configure(space, text):
    space.write("ratchet.toml", f"{space.read('ratchet.toml')}\n[agent]\n{text}\n")
    space.commit("Configure")


def proposers(result):
    return {change["name"]: change["proposer"] for change in result.json["queue"]}


def test_seven_sources_leave_seven_changes_that_are_approved_in_turn(depots):
    depots.write("gold/alder.json", json.dumps({"mapping": {"id": "id", "Load": "boxes", "gold-canary": "name"}}))
    depots.commit("Add gold")
    untouched = depots.state()
    three_at_once = threading.Barrier(3, timeout=60)
    with ScriptedAPI(RIGHT) as api:
        reply_to = api.reply_to

        def after_two_others(body):
            if not api.requests:
                three_at_once.wait()
            return reply_to(body)

        api.reply_to = after_two_others
        result = work(depots, *AGENT, files="all").ok()
    assert (result.json["status"], list(proposers(result).values())) == ("finished", ["claude"] * 7)
    assert (len(api.requests), len(api.reviews), depots.state()) == (7, 7, untouched)
    assert "gold-canary" not in api.heard and "schema_f1" not in api.heard
    assert result.err.count("Scope for") == 1 and "$1 in all" in result.text
    assert result.json["spent_usd"] == pytest.approx(sum(change["cost_usd"] for change in result.json["queue"]))

    listed = depots.ratchet("review").ok().text
    assert "7 changes are pending" in listed and "3 fields added, 36 values gained, schema_f1 0.67" in listed
    for name in proposers(result):
        depots.approve(name)
    depots.ratchet("audit").ok()
    assert set(work(depots, *AGENT, files="all").ok().json["sources"].values()) == {"no gaps"}


def test_it_stops_at_its_budget_with_what_it_has(depots):
    configure(depots, "reviewer = false\nparallel = 2")
    with ScriptedAPI(lambda body: replace(RIGHT(body), output_tokens=10_000)) as api:
        result = work(depots, *AGENT, "--dollars", "0.55", files="all").ok()
    assert (result.json["status"], len(api.requests)) == ("budget-spent", 2)
    assert 0.3 < result.json["spent_usd"] <= 0.55
    assert sorted(proposers(result).values()) == ["claude"] * 2 + ["matcher"] * 5


def test_it_goes_on_while_it_gains_and_keeps_the_better_change(depots):
    configure(depots, "reviewer = false")
    some_boxes = rule("boxes", "Load", "integer", extract="<([0-9]+)> of 40")
    without_names = writing(ID + BOXES, questions=["Is a shelf a name?"])
    with ScriptedAPI(writing(ID + NAME + some_boxes), without_names) as api:
        result = work(depots, *AGENT).ok()
    assert len(api.requests) == 2
    review = depots.ratchet("review", "--json").json
    assert review["after"]["sources"]["alder"]["fields"]["boxes"]["produced"] == 3
    refusal, kept, question = result.json["remarks"][0]["lines"]
    assert "name falls from 12 produced values to 0" in refusal and question.endswith("Is a shelf a name?")
    assert review["remarks"] == [refusal, kept, question]
    depots.propose("onboard", "sources/alder.csv", "--edits", kept.partition(" in ")[2]).ok()
    assert depots.ratchet("review", "--json").json["remarks"] == []


def test_gold_keeps_a_pending_change_and_no_agent_can_tell(depots):
    depots.write("gold/alder.json", json.dumps({"mapping": {"id": "id", "name": "name"}}))
    configure(depots, "reviewer = false")
    some_boxes = rule("boxes", "Load", "integer", extract="<([0-9]+)> of 4[0]")
    with ScriptedAPI(writing(ID + NAME + some_boxes), answer(edits=[])) as api:
        result = work(depots, *AGENT).ok()
    assert proposers(result) == {"alder": "matcher"} and "schema_f1 falls" in result.json["remarks"][0]["lines"][0]
    assert "4[0]" in text_of(api.requests[1]["messages"]) and "schema_f1" not in api.heard


def test_questions_wait_for_the_morning_and_are_not_paid_for_twice(depots):
    with ScriptedAPI(answer(edits=[], summary="Load is unclear.", questions=["Which figure is the boxes?"])) as api:
        work(depots, *AGENT).ok()
        assert work(depots, *AGENT).json["sources"] == {"alder": "its change waits for you"}
        assert len(api.requests) == 1
        assert "Which figure is the boxes?" in depots.ratchet("review").ok().out
        depots.ratchet("reject", "--reason", "Not without boxes").ok()
        assert "turned down" in work(depots, *AGENT).json["sources"]["alder"]
        assert proposers(work(depots, "--again")) == {"alder": "matcher"}


def test_a_persons_pending_change_is_left_alone_even_if_it_comes_meanwhile(depots):
    def meanwhile(body):
        (depots.outside / "own.json").write_text(
            json.dumps({"edits": [{"file": "adapters/alder.toml", "old_string": "", "new_string": ID}]})
        )
        depots.spawn("onboard", "sources/alder.csv", "--edits", depots.outside / "own.json", "--yes").ok()
        return RIGHT(body)

    configure(depots, "reviewer = false")
    with ScriptedAPI(meanwhile):
        assert proposers(work(depots, *AGENT).ok()) == {"alder": "edits"}
        assert work(depots, *AGENT, "--again").json["sources"] == {"alder": "a change of yours is pending"}


def test_an_outage_is_waited_out_and_bad_credentials_stop_the_run(depots, monkeypatch):
    monkeypatch.setattr(shift, "PAUSES", (0,))
    configure(depots, "reviewer = false\nparallel = 1")
    with ScriptedAPI(failure(529), say("No idea."), say("None at all."), failure(401)):
        result = work(depots, *AGENT, files=["alder", "birch"])
    assert (result.code, result.json["status"]) == (2, "stopped") and "overloaded" in result.text
    assert "refused the credentials" in result.json["error"]["cause"]
    assert "answered in prose" in result.json["sources"]["birch"]


def test_ctrl_c_keeps_what_is_done_and_the_next_run_goes_on_with_the_same_budget(depots):
    configure(depots, "reviewer = false\nparallel = 1")
    command = [RATCHET, "work", "sources/alder.csv", "sources/birch.csv", *AGENT, "--dollars", "3", "--yes"]
    with ScriptedAPI(RIGHT, READ, replace(READ, hangs=True)) as api:
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=depots.root, start_new_session=True, **pipes) as running:
            signal.signal(signal.SIGINT, previous)
            assert api.hanging.wait(60)
            os.killpg(running.pid, signal.SIGINT)
            said = running.communicate(timeout=60)[0]
    assert running.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    with ScriptedAPI(RIGHT) as api:
        result = work(depots, files=[]).ok()
    assert [source_of(body) for body in api.requests] == ["birch"] and "$3 in all, of which $0.0" in result.text
    assert proposers(result) == {"alder": "claude", "birch": "claude"}


def test_the_matcher_alone_fixes_gaps_and_says_what_it_could_not_do(onboarded):
    onboarded.write("sources/dated.csv", "id,name,founded\nA,Alder,01/02/2020\nB,Birch,03/04/2020\n")
    assert onboarded.ratchet("work").code == 2
    result = work(onboarded, files=["dated", "absent"])
    assert (result.code, proposers(result), list(result.json["failures"])) == (2, {"acme": "matcher"}, ["absent"])
    assert "no data leaves this machine" in result.text
    listed = onboarded.ratchet("review").ok().text
    assert "Remarks on dated" in listed and "founded.formats" in listed


def test_a_run_that_cannot_start_says_why(onboarded):
    assert "above 0" in onboarded.ratchet("work", "--dollars", "nan").err
    assert "would be called acme" in onboarded.ratchet("work", "elsewhere/acme.csv").err
    with open_journal(Workspace(onboarded.root)):
        assert "is running in this workspace already" in onboarded.ratchet("work").err
