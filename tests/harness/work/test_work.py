"""`ratchet work`. Its agents run through the real SDK and its CLI, and only the model is scripted."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from driver import FOUNDED, RATCHET, rule
from ratchet.adapters.config import module_name
from ratchet.adapters.examples.refused import refused_folder
from ratchet.agents import usage
from ratchet.agents.trials import Trials
from ratchet.core import gate, pending, remarks
from ratchet.core.change import Answer, Target
from ratchet.core.cycle import Cycle
from ratchet.core.proposal import Proposal
from ratchet.work import shift
from ratchet.work.journal import open_journal
from ratchet.workspace.workspace import Workspace
from scripted_api import ScriptedAPI, answer, failure, say, text_of, use

AGENT = ("--proposer", "claude")
ID, NAME = rule("id", "id"), rule("name", "name")
BOXES = rule("boxes", "Load", "integer", extract="<([0-9]+)>")
SOME_BOXES = rule("boxes", "Load", "integer", extract="<([0-9]+)> of 40")
READ = use("Read", file_path="schema.json")


def work(space, *args, files=("alder",)):
    paths = sorted((space.root / "sources").iterdir()) if files == "all" else [f"sources/{one}.csv" for one in files]
    return space.ratchet("work", *paths, *args, "--yes", "--json")


def source_of(body):
    return re.search(r"Brief: source (\w+)", text_of(body["messages"]))[1]


def writing(adapter, tool="StructuredOutput", gives=(), **more):
    """A model that answers with this adapter, for whichever source it is asked about. `gives` corrects its trace."""

    def reply(body):
        name = source_of(body)
        rows = {"id": (f"{name}-0", f"{name}-0"), "name": ("Shelf A", "Shelf A"), "boxes": ("<10> of 40", 10)}
        trace = [
            {"field": field, "input": cell, "output": dict(gives).get(field, value)}
            for field, (cell, value) in rows.items()
            if f"[fields.{field}]" in adapter
        ]
        edits = [{"file": f"adapters/{name}.toml", "old_string": "", "new_string": adapter}]
        return use(tool, edits=edits, trace=trace, **more)

    return reply


RIGHT = writing(ID + NAME + BOXES)
TRY_RIGHT = writing(ID + NAME + BOXES, "mcp__ratchet__try")


def configure(space, text):
    space.write("ratchet.toml", f"{space.read('ratchet.toml')}\n[agent]\n{text}\n")
    space.commit("Configure")


def proposers(result):
    return {change["name"]: change["proposer"] for change in result.json["queue"]}


def remarks_of(result):
    return "\n".join(line for remarks in result.json["remarks"] for line in remarks["lines"])


def kept_edits(result):
    """Return the adapter in each file of edits that the remarks name."""
    files = re.findall(r"kept for --edits in (.*)", remarks_of(result))
    return [json.loads(Path(file).read_text())["edits"][0]["new_string"] for file in files]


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
    for secret in ("gold-canary", "schema_f1", "0.666", "0.67"):
        assert not re.search(rf"(?<![\w.]){re.escape(secret)}", api.heard)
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
    without_names = writing(ID + BOXES, questions=["Is a shelf a name?"])
    with ScriptedAPI(writing(ID + NAME + SOME_BOXES), without_names) as api:
        result = work(depots, *AGENT).ok()
    assert len(api.requests) == 2
    review = depots.ratchet("review", "--json").json
    assert review["after"]["sources"]["alder"]["fields"]["boxes"]["produced"] == 3
    refusal, kept, question = result.json["remarks"][0]["lines"]
    assert "name falls from 12 produced values to 0" in refusal and question.endswith("Is a shelf a name?")
    assert review["remarks"] == [refusal, kept, question]
    depots.ratchet("reject", "--reason", "The other edits are right").ok()
    assert kept_edits(work(depots, "--again")) == [ID + BOXES]
    depots.propose("onboard", "sources/alder.csv", "--edits", kept.partition(" in ")[2]).ok()
    assert depots.ratchet("review", "--json").json["remarks"] == []


def test_a_replaced_change_leaves_its_edits_and_its_questions(depots):
    configure(depots, "reviewer = false")
    letters = ID + rule("name", "name", extract="Shelf (.)")
    first = writing(ID + NAME + SOME_BOXES, questions=["Of 40 \ud83d?", "Which shelf?"], summary="\ud83d")
    second = writing(letters + BOXES, gives={"name": "A"}, questions=["Which shelf?"])
    with ScriptedAPI(first, second):
        result = work(depots, *AGENT).ok()
    assert kept_edits(result) == [ID + NAME + SOME_BOXES]
    assert "asks: Of 40 ??" in remarks_of(result) and "Which shelf?" not in remarks_of(result)


def test_the_matcher_rewrites_no_value_of_an_agents(depots):
    letters = ID + rule("name", "name", extract="Shelf ([A-C])")
    with ScriptedAPI(writing(letters, gives={"name": "A"})):
        assert proposers(work(depots, *AGENT).ok()) == {"alder": "claude"}
    depots.write("sources/alder.csv", depots.read("sources/alder.csv") + "alder-99,Shelf D,<3> of 40\n")
    result = work(depots).ok()
    assert (proposers(result), result.json["sources"]) == ({"alder": "claude"}, {"alder": "refused (not-better)"})


def test_without_a_gain_a_change_with_more_doubts_replaces_nothing(depots):
    forties = ID + NAME + rule("boxes", "Load", "integer", extract="of (40)")
    reviews = [answer(findings=[]), answer(findings=[{"field": "boxes", "problem": "The wrong \ud83d number"}])]
    with ScriptedAPI(writing(ID + NAME + SOME_BOXES), writing(forties, gives={"boxes": 40}), reviewer=reviews) as api:
        result = work(depots, *AGENT).ok()
    assert "has more doubts" in remarks_of(result) and kept_edits(result) == [forties]
    assert remarks_of(result).count("The wrong ? number") == 1 and result.json["queue"][0]["findings"] == 0
    assert len(api.reviews) == 2, "The same edits were sent again, and need no further review."


def test_a_rise_in_gold_excuses_lost_values_only_where_the_column_was_wrong(depots):
    depots.write("gold/alder.json", json.dumps({"mapping": {"id": "id", "name": "name", "Load": "boxes"}}))
    depots.write("gold/birch.json", json.dumps({"mapping": {"id": "id", "Load": "boxes"}}))
    configure(depots, "reviewer = false")
    adapters = {"alder": rule("id", "id", extract="(alder-0)") + NAME + BOXES, "birch": ID + BOXES}
    with ScriptedAPI(lambda body: writing(adapters[source_of(body)])(body)):
        result = work(depots, *AGENT, files=adapters).ok()
    assert proposers(result) == {"alder": "matcher", "birch": "claude"}
    assert "id falls from 12 produced values to 1" in remarks_of(result)


def test_broken_gold_costs_nothing_and_a_fault_in_one_cycle_loses_no_answer_and_stops_no_other(depots, monkeypatch):
    depots.write("gold/alder.json", json.dumps({"mapping": {"Load": "no-such-field"}}))
    depots.write("gold/cedar.records.jsonl", "[]")
    configure(depots, "reviewer = false")
    evaluate = Cycle.evaluate

    def failing_for_birch(cycle, proposed):
        if proposed.effort.is_agent and cycle.subject.target.name == "birch":
            raise KeyError("a fault of ours")
        return evaluate(cycle, proposed)

    monkeypatch.setattr(Cycle, "evaluate", failing_for_birch)
    with ScriptedAPI(lambda body: failure(400) if source_of(body) == "elm" else RIGHT(body)) as api:
        result = work(depots, *AGENT, files=["alder", "birch", "cedar", "elm", "fir"])
    failures = result.json["failures"]
    assert (result.code, result.json["status"], proposers(result)["fir"]) == (2, "finished", "claude")
    assert {source_of(body) for body in api.requests} == {"birch", "elm", "fir"}
    assert "no-such-field" in failures["alder"] and "is not an object" in failures["cedar"]
    assert "a fault of ours" in failures["birch"] and "HTTP 400" in failures["elm"]
    [birch] = [change for change in result.json["queue"] if change["name"] == "birch"]
    assert birch["cost_usd"] > 0 and kept_edits(result) == [ID + NAME + BOXES]


def test_a_source_that_cannot_be_read_stops_only_those_whose_files_it_loads(depots):
    depots.write("adapters/normalize_cedar.py", "def f(cell):\n    return cell\n")
    depots.write("adapters/birch.toml", ID + rule("name", "name", "python", function="normalize_cedar:f"))
    depots.write("ratchet.toml", depots.read("ratchet.toml") + '\n[sources.birch]\npath = "gone.csv"\n')
    depots.commit("Add a source whose file is gone")
    result = work(depots, files=["alder", "cedar"])
    assert (result.code, proposers(result)) == (2, {"alder": "matcher"})
    assert set(result.json["failures"]) == {"birch", "cedar"} and "birch: cannot be read, so no" in result.text
    assert "Source birch" in depots.ratchet("approve", "alder").err


def test_a_cycle_is_charged_for_its_own_tries_and_not_for_its_neighbours(depots, monkeypatch):
    """The clock jumps by an hour during the try of alder, and birch has its reply only after that."""
    configure(depots, "reviewer = false")
    hours, birch_has_asked, alder_has_tried, run = [], threading.Event(), threading.Event(), Trials.run
    monkeypatch.setattr(usage, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(hours)))

    def slowly(trials, arguments):
        hours.append(1)
        alder_has_tried.set()
        return run(trials, arguments)

    def reply_to(body):
        if source_of(body) == "alder":
            birch_has_asked.wait(60)
            return say("Never mind.") if hours else TRY_RIGHT(body)
        if birch_has_asked.is_set():
            return RIGHT(body)
        birch_has_asked.set()
        alder_has_tried.wait(60)
        return writing(ID + rule("boxes", "Load", "integer"))(body)

    monkeypatch.setattr(Trials, "run", slowly)
    with ScriptedAPI() as api:
        api.reply_to = reply_to
        assert proposers(work(depots, *AGENT, files=["alder", "birch"]).ok()) == {"alder": "claude", "birch": "claude"}
    efforts = {change.attempt.name: change.attempt.proposer for change in pending.load_all(Workspace(depots.root))}
    assert efforts["birch"].seconds < 3600 < efforts["alder"].seconds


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
        gate.reject(Workspace(depots.root), "birch", Answer(by="A person", how="command"), "No boxes")
        return RIGHT(body)

    configure(depots, "reviewer = false\nparallel = 1")
    with ScriptedAPI(meanwhile) as api:
        assert proposers(work(depots, *AGENT, files=["alder", "birch"]).ok()) == {"alder": "edits"}
        assert len(api.requests) == 1
        assert work(depots, *AGENT, "--again").json["sources"] == {"alder": "a change of yours is pending"}


def test_an_outage_is_waited_out_and_bad_credentials_stop_the_run(depots, monkeypatch):
    monkeypatch.setattr(shift, "PAUSES", (0,))
    configure(depots, "reviewer = false\nparallel = 1")
    with ScriptedAPI(failure(529), say("No idea."), say("None at all."), failure(401)):
        result = work(depots, *AGENT, files=["alder", "birch"])
    assert (result.code, result.json["status"]) == (2, "stopped") and "overloaded" in result.text
    assert "refused the credentials" in result.json["error"]["cause"]
    assert "answered in prose" in result.json["sources"]["birch"]
    with ScriptedAPI(RIGHT) as api:
        result = work(depots, files=["cedar"]).ok()
    assert [source_of(body) for body in api.requests] == ["alder"] and "nothing of cedar" in result.text


def test_ctrl_c_keeps_what_is_done_and_the_next_run_goes_on_with_the_same_budget(depots):
    configure(depots, "reviewer = false\nparallel = 1")
    command = [RATCHET, "work", "sources/alder.csv", "sources/birch.csv", *AGENT, "--dollars", "3", "--yes"]
    with ScriptedAPI(RIGHT, TRY_RIGHT, replace(READ, hangs=True)) as api:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=depots.root, start_new_session=True, **pipes) as running:
            assert api.hanging.wait(60)
            os.killpg(running.pid, signal.SIGINT)
            said = running.communicate(timeout=60)[0]
    assert running.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    with ScriptedAPI(RIGHT) as api:
        result = work(depots, files=[]).ok()
    assert [source_of(body) for body in api.requests] == ["birch"] and "$3 in all, of which $0.0" in result.text
    assert proposers(result) == {"alder": "claude", "birch": "claude"}
    assert kept_edits(result) == [ID + NAME + BOXES]


def test_the_matcher_alone_fixes_gaps_and_says_what_it_could_not_do(onboarded):
    onboarded.write("sources/dated.csv", "id,name,founded\nA,Alder,01/02/2020\nB,Birch,03/04/2020\n")
    assert onboarded.ratchet("work").code == 2
    result = work(onboarded, files=["dated", "absent"])
    assert (result.code, proposers(result), list(result.json["failures"])) == (2, {"acme": "matcher"}, ["absent"])
    assert "no data leaves this machine" in result.text
    listed = onboarded.ratchet("review").ok().text
    assert "Remarks on dated" in listed and "founded.formats" in listed
    assert "(with ratchet onboard sources/dated.csv)" in listed


def test_a_file_that_cannot_be_read_or_has_a_pending_name_fails_every_time(depots):
    depots.write("uk/alder.csv", depots.read("sources/alder.csv"))
    depots.write("broken.xlsx", "no workbook")
    assert list(work(depots, "broken.xlsx").json["failures"]) == ["broken"]
    result = work(depots, "broken.xlsx", "uk/alder.csv", files=[])
    assert (result.code, set(result.json["failures"])) == (2, {"alder", "broken"})
    assert "and so is sources/alder.csv" in result.json["failures"]["alder"]
    assert "--sample" not in depots.ratchet("work", "uk/alder.csv", "sources/alder.csv").err


def test_sources_with_like_names_have_modules_of_their_own():
    modules = [module_name(name) for name in ("a_b", "a-b", "a.b", "A_b")]
    assert modules[0] == "normalize_a_b" and len(set(modules)) == 4 and all(map(str.isidentifier, modules))


def test_a_retirement_takes_the_remarks_and_refused_drafts_of_its_source_alone(onboarded):
    workspace = Workspace(onboarded.root)
    right = onboarded.write("right.jsonl", '{"id": "co-0001", "name": "canary"}\n')
    assert "example-missed" in onboarded.add(FOUNDED, "--example", right).reasons
    onboarded.propose("retire", "acme").ok()
    for name in ("acme", "other"):
        edits = Proposal(edits=[{"file": "a", "old_string": "", "new_string": "b"}])
        remarks.keep(workspace, Target(track="adapter", action="fix", name=name), edits, "Edits")
    assert refused_folder(workspace, "acme").exists()
    onboarded.approve("--waive", "acme.*", "--reason", "The partner has left")
    assert not refused_folder(workspace, "acme").exists()
    assert [one.name for one in remarks.load_all(workspace)] == ["other"]
    assert len(list(workspace.own_folder("remarks").iterdir())) == 2


def test_a_run_that_cannot_start_says_why(onboarded):
    assert "above 0" in onboarded.ratchet("work", "--dollars", "nan").err
    assert "would be called acme" in onboarded.ratchet("work", "elsewhere/acme.csv").err
    with open_journal(Workspace(onboarded.root)):
        assert "is running in this workspace already" in onboarded.ratchet("work").err
