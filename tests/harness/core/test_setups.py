"""Repositories as people really have them."""

import subprocess

import pytest

from driver import ADAPTER, CITY, COUNTRY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, RATCHET, Space, rule


def test_windows_line_ends_in_the_checkout(onboarded):
    onboarded.git("config", "core.autocrlf", "true")
    (file := onboarded.root / ADAPTER).unlink()
    onboarded.git("checkout", ADAPTER)
    assert b"\r\n" in file.read_bytes()
    onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.csv").ok()
    file.write_bytes(file.read_bytes() + FOUNDED.replace("\n", "\r\n").encode())
    assert "\r" not in onboarded.propose("fix", "acme", "--worktree").ok().json["diff"]
    onboarded.approve()
    assert onboarded.git("status", "--porcelain") == ""


def test_each_worktree_has_its_own_pending_changes(onboarded):
    onboarded.git("worktree", "add", "-b", "other", onboarded.outside / "other")
    other = Space(onboarded.outside / "other")
    mine, theirs = onboarded.add(FOUNDED).json["id"], other.add(rule("employees", "Attribute_5", "integer")).json["id"]
    assert (onboarded.approve(), other.approve()) == (mine, theirs)


def test_a_detached_head_is_named_and_takes_no_receipt_with_it(onboarded):
    onboarded.git("switch", "--detach")
    refused = onboarded.add(DEAD_FOUNDED).json["id"]
    onboarded.add(FOUNDED).ok()
    assert "git switch -c" in onboarded.ratchet("approve").ok().err
    onboarded.git("switch", "main")
    assert refused in onboarded.ratchet("log").out


@pytest.mark.parametrize("first", [True, False])
def test_two_branches_that_each_onboard_a_source_merge(space, first):
    if not first:
        space.onboard(ID_AND_NAME)
    space.git("branch", "work")
    space.onboard(CITY, "one")
    space.git("switch", "work")
    space.onboard(COUNTRY, "two")
    space.git("merge", "--no-edit", "main")
    assert {"one", "two"} <= space.ratchet("eval", "--json").ok().json["sources"].keys()
    for command in ("audit", "verify", "check"):
        space.ratchet(command).ok()


def test_files_that_git_ignores(space):
    space.write(".gitignore", "adapters/\ngold/*.jsonl\n")
    space.commit("Ignore")
    space.write(ADAPTER, ID_AND_NAME)
    space.write("gold/acme.records.jsonl", "")
    proposed = space.propose("onboard", "sources/acme.csv", "--worktree").ok()
    assert "will not see your changes to gold/acme.records.jsonl" in proposed.err


def test_a_git_lfs_pointer_is_no_delivery(onboarded):
    onboarded.write("sources/acme.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    assert "git lfs pull" in onboarded.ratchet("eval").err


def test_a_stray_file_among_the_receipts_stops_nothing(onboarded):
    onboarded.write("receipts/notes.json", "{}")
    onboarded.commit("Add notes")
    onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.csv").ok()
    onboarded.write(f"receipts/{'a' * 12}.json", "{}")
    onboarded.commit("Add a broken receipt")
    assert "is not a receipt" in onboarded.ratchet("audit").text


@pytest.mark.parametrize(("ending", "status"), [("| true", 0), (">&-", 0), ("--json >/dev/full", 2)])
def test_output_that_goes_nowhere(onboarded, ending, status):
    command = ["bash", "-o", "pipefail", "-c", f"{RATCHET} audit {ending}"]
    done = subprocess.run(command, cwd=onboarded.root, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
