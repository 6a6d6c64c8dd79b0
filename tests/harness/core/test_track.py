"""A third track, `tests/wordlists`, gets all that the core offers from its own package and one line."""

import json
import re

import pytest

from driver import PROJECT
from ratchet import tracks
from ratchet.core.applier import rewrite
from ratchet.core.change import Answer, Target
from ratchet.core.cycle import begin_cycle
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import ReadyEdits
from ratchet.workspace.workspace import Workspace
from wordlists.track import WordSubject

FRUIT = "wordlists/fruit.txt"


@pytest.fixture
def lists(onboarded, monkeypatch):
    monkeypatch.setitem(tracks.TRACKS, "wordlist", "wordlists")
    onboarded.write("fruit.answers", "apple pear plum\n")
    onboarded.write("ratchet.toml", onboarded.read("ratchet.toml") + '\n[wordlists.fruit]\nanswers = "fruit.answers"\n')
    onboarded.commit("Add a word list")
    return onboarded


def propose(space, text, path=FRUIT):
    """Does what the track's own command would."""
    workspace = Workspace(space.root)
    head = workspace.repo.head()
    subject = WordSubject(head, Target(track="wordlist", action="extend", name="fruit"))
    proposer = ReadyEdits(Proposal(edits=[rewrite(path, head, text)]))
    return begin_cycle(workspace, subject, proposer, lambda *_: Answer(by="Tester", how="option")).run()


def test_its_change_is_reviewed_approved_audited_verified_and_undone(lists):
    refused = propose(lists, "leek\n")
    assert refused.status == "refused"
    assert propose(lists, "apple pear\n").status == "pending"
    assert "words found: 0 -> 2" in lists.ratchet("review", "--html", lists.outside / "review.html").ok().out
    receipt = lists.approve()

    assert lists.read(FRUIT) == "apple pear\n"
    assert lists.receipt(receipt)["failed_first"] == [refused.attempt.id]
    assert "words found: 0 -> 2" in lists.ratchet("show", receipt).ok().out
    assert "extend fruit" in lists.ratchet("log", "fruit").ok().out
    assert lists.ratchet("audit", "--json").ok().json["commits"][0]["receipts"] == [receipt]
    assert lists.ratchet("verify", receipt, "--json").ok().json["receipts"][0]["status"] == "reproduced"
    lists.ratchet("report", "--html", lists.outside / "report.html").ok()
    assert "extend fruit" in (lists.outside / "report.html").read_text()

    lists.ratchet("undo", "fruit", "--yes").ok()
    lists.approve()
    assert not (lists.root / FRUIT).exists()
    lists.ratchet("audit").ok()


def test_a_hand_edit_fails_check_and_audit_until_it_is_adopted(lists):
    propose(lists, "apple pear\n")
    lists.approve()
    assert "no list finds fewer words" in lists.ratchet("check").ok().text
    lists.write(FRUIT, "apple\n")
    lists.commit("Shorten the list")
    assert "fruit finds fewer words" in lists.ratchet("check").text
    assert lists.ratchet("audit").code == 1
    assert "Adopted fruit" in lists.ratchet("adopt", "--reason", "Pears are out of season").ok().out
    lists.ratchet("audit").ok()


def test_its_answers_are_kept_from_every_proposer(lists):
    [reason] = propose(lists, "leek\n", path="fruit.answers").evidence.reasons
    assert (reason.code, "is protected" in reason.message) == ("out-of-scope", True)
    call = {"agent_type": "implementer", "cwd": str(lists.root), "tool_name": "Read"}
    for path, status in {"fruit.answers": 2, "schema.json": 0}.items():
        assert lists.ratchet("guard", stdin=json.dumps({**call, "tool_input": {"file_path": path}})).code == status


def test_a_version_without_the_track_says_so(lists, monkeypatch):
    propose(lists, "apple\n")
    lists.approve()
    monkeypatch.delitem(tracks.TRACKS, "wordlist")
    result = lists.ratchet("log")
    assert (result.code, "has no track 'wordlist'" in result.err) == (2, True)


@pytest.mark.parametrize("package", ["core", "agents", "workspace"])
def test_no_shared_package_names_a_track(package):
    names = re.compile(r"""ratchet\.(adapters|prompts)\b|["'](adapters?|prompts?|sources|onboard|climb)["'/]""")
    files = [path for path in (PROJECT / "harness/ratchet" / package).rglob("*") if path.suffix in (".py", ".html")]
    assert files
    assert [path.name for path in files if names.search(path.read_text())] == []
