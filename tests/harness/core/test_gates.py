import os
import pty
import subprocess

import pytest

from driver import ADAPTER, CITY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, RATCHET, Space, rule
from ratchet.cli.demo import companies

EMPLOYEES = rule("employees", "Attribute_5", "integer")


def in_terminal(space, *args, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    done = subprocess.run([RATCHET, *args], cwd=space.root, stdin=theirs, capture_output=True, text=True, check=False)
    os.close(ours)
    os.close(theirs)
    return done


def test_with_no_terminal_the_scope_needs_yes(space):
    stopped = space.ratchet("onboard", "sources/acme.csv")
    assert (stopped.code, "--yes" in stopped.err, "adapters/acme.toml" in stopped.err) == (2, True, True)
    assert space.git("for-each-ref", "refs/ratchet") == ""


@pytest.mark.parametrize(("typed", "statuses"), [("n\n", []), ("y\nn\n", ["pending"]), ("y\ny\n", ["approved"])])
def test_a_terminal_asks_at_both_gates(space, typed, statuses):
    in_terminal(space, "onboard", "sources/acme.csv", typed=typed)
    assert [one["status"] for one in space.ratchet("log", "--json").json["attempts"]] == statuses


def test_an_agents_shell_cannot_approve(proposed, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "your own terminal" in proposed.ratchet("approve").err
    assert FOUNDED not in proposed.read(ADAPTER)


def test_a_rejected_change_is_remembered_and_touches_nothing(onboarded):
    untouched = onboarded.state()
    onboarded.add(FOUNDED).ok()
    onboarded.ratchet("reject", "--reason", "That column is the IPO date").ok()
    assert onboarded.state() == untouched
    assert "That column is the IPO date" in onboarded.ratchet("log").out
    assert onboarded.ratchet("approve").code == 2


def test_a_newer_change_replaces_the_pending_one_unless_it_is_refused(onboarded):
    first = onboarded.add(FOUNDED).json["id"]
    assert onboarded.add(DEAD_FOUNDED).code == 1
    assert onboarded.ratchet("review", "--json").json["id"] == first
    assert f"Replaces the pending change {first}" in onboarded.add(EMPLOYEES).text
    onboarded.approve()
    assert onboarded.receipt(first)["status"] == "replaced"


def test_two_pending_sources_are_told_apart_and_both_land(space):
    for name in ("one", "two"):
        space.propose("onboard", "sources/acme.csv", "--name", name, edits=[(f"adapters/{name}.toml", "", CITY)]).ok()
    assert "Several changes are pending" in space.ratchet("approve").err
    space.approve("two")
    space.ratchet("review").ok()
    space.approve()
    assert list(space.ratchet("eval", "--json").json["sources"]) == ["one", "two"]


def test_staged_unstaged_and_untracked_work_survives(space):
    space.write("notes.txt", "staged\n")
    space.git("add", "notes.txt")
    space.write("notes.txt", "staged\nunstaged\n")
    space.write("loose.txt", "untracked\n")
    space.replace("ratchet.toml", "# The policy", "# Our policy")
    before = space.state()
    space.onboard(ID_AND_NAME)
    assert space.git("status", "--porcelain", "-uall") == before[1]
    assert space.git("diff", "--cached") == before[3]
    assert space.read("notes.txt") == "staged\nunstaged\n"
    assert "# Our policy" in space.read("ratchet.toml")
    assert "[sources.acme]" in space.read("ratchet.toml")
    assert "Our policy" not in space.git("show", "HEAD:ratchet.toml")


def test_approval_does_not_overwrite_an_uncommitted_adapter(space):
    space.propose("onboard", "sources/acme.csv").ok()
    space.write(ADAPTER, "# Mine.\n")
    untouched = space.state()
    assert "uncommitted changes" in space.ratchet("approve").err
    assert (space.state(), space.read(ADAPTER)) == (untouched, "# Mine.\n")


def test_worktree_edits_go_through_the_gate(onboarded):
    onboarded.write(ADAPTER, onboarded.read(ADAPTER) + FOUNDED)
    onboarded.propose("fix", "acme", "--worktree").ok()
    assert onboarded.receipt(onboarded.approve())["proposer"]["kind"] == "person"
    assert onboarded.git("status", "--porcelain") == ""


def test_an_unrelated_commit_does_not_make_a_change_stale(proposed):
    proposed.write("notes.txt", "Later.\n")
    proposed.commit("Add notes")
    proposed.approve()
    assert proposed.git("show", "HEAD:notes.txt") == "Later."


def test_new_data_makes_it_stale_until_it_is_reviewed_again(proposed):
    proposed.write("sources/acme.csv", companies.delivery(seed=2))
    stale = proposed.ratchet("approve")
    assert (stale.code, "stale" in stale.err) == (1, True)
    proposed.ratchet("review").ok()
    proposed.approve()


def test_other_values_with_the_same_counts_make_it_stale(proposed):
    proposed.replace("sources/acme.csv", "-01-01", "-02-02")
    assert proposed.ratchet("approve").code == 1


def test_a_change_that_has_gone_dead_cannot_be_approved_or_reviewed_back_to_life(proposed):
    proposed.replace("sources/acme.csv", "-01-01", "/Q1")
    assert proposed.ratchet("approve").code == 1
    assert proposed.ratchet("review", "--json").reasons == {"dead-mapping"}
    assert proposed.ratchet("approve").code == 2


def test_a_commit_to_the_adapter_makes_it_stale(proposed):
    proposed.write(ADAPTER, proposed.read(ADAPTER) + "# By hand.\n")
    proposed.commit("Edit by hand")
    assert proposed.ratchet("approve").code == 1


def test_an_amendment_is_judged_again_and_a_refused_one_is_not_lost(onboarded, monkeypatch):
    first = onboarded.add(FOUNDED).json["id"]
    monkeypatch.setenv("GIT_EDITOR", "perl -pi -e 's/%Y-%m-%d/%Y/; s/^(.fields.id.)/# Mine\\n$1/'")
    assert onboarded.ratchet("review", "--edit", "--json").reasons == {"dead-mapping"}
    monkeypatch.setenv("GIT_EDITOR", "perl -pi -e 's/%Y/iso/'")
    onboarded.ratchet("review", "--edit").ok()
    assert onboarded.receipt(onboarded.approve())["revises"] == first
    assert "# Mine" in onboarded.read(ADAPTER)


def test_a_workspace_can_be_a_folder_of_a_larger_repository(tmp_path):
    top = Space(tmp_path)
    top.git("init")
    top.write("README", "Ours.\n")
    top.commit("Start")
    space = Space.with_companies(tmp_path / "feeds")
    space.onboard(ID_AND_NAME)
    assert "feeds/adapters/acme.toml" in top.git("ls-files")
    assert top.git("status", "--porcelain", "-uno") == ""
    assert [one["status"] for one in space.ratchet("audit", "--json").json["commits"]] == ["covered"]
    assert space.ratchet("verify").code == 0


def test_a_partners_text_cannot_drive_the_terminal(space):
    space.write("sources/odd.csv", 'id,name\x1b[2J\n"\x1b]0;owned\x07","a\u202eb"\n2,c\n')
    adapter = rule("id", "id") + rule("name", "name\x1b[2J")
    space.propose("onboard", "sources/odd.csv", edits=[("adapters/odd.toml", "", adapter)], summary="\x1b[1A\nok").ok()
    review = space.ratchet("review").out
    assert "owned" in review
    assert not set(review) & set("\x1b\x07\u202e")
