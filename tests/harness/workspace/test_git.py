"""Ratchet's commits are made as `git commit` would make them, in whatever repository it finds."""

import os
import shutil
import signal

import pytest

from driver import ADAPTER, FOUNDED, ID_AND_NAME
from ratchet.workspace.errors import SetupError
from ratchet.workspace.git import Repo

ROT13 = "tr a-zA-Z n-za-mN-ZA-M"


def set_filter(space, patterns, **commands):
    for way, command in commands.items():
        space.git("config", f"filter.secret.{way}", command)
    space.write(".gitattributes", "".join(f"{pattern} filter=secret\n" for pattern in patterns))


def test_files_go_through_a_filter_that_came_after_their_first_receipt(onboarded):
    set_filter(onboarded, ["adapters/*", "receipts/*"], clean=ROT13, smudge=ROT13)
    onboarded.git("add", "--renormalize", ".")
    onboarded.commit("Encrypt")
    onboarded.write(ADAPTER, onboarded.read(ADAPTER) + "# Mine\n")
    onboarded.add(FOUNDED).ok()
    receipt = onboarded.approve()
    assert "normalizer" not in onboarded.git("cat-file", "blob", f"HEAD:{ADAPTER}")
    assert "approved" not in onboarded.git("cat-file", "blob", f"HEAD:receipts/{receipt}.json")
    assert FOUNDED in onboarded.read(ADAPTER)
    assert onboarded.read(ADAPTER).endswith("# Mine\n")
    onboarded.git("checkout", ADAPTER)
    assert onboarded.git("status", "--porcelain") == ""
    onboarded.ratchet("audit").ok()
    onboarded.ratchet("verify").ok()
    onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.csv").ok()


@pytest.mark.parametrize(
    ("commands", "cause"),
    [({}, "not set up"), ({"clean": "false"}, "hash-object failed"), ({"clean": ROT13}, "as it was reviewed")],
)
def test_a_filter_that_is_missing_fails_or_alters_the_file_is_refused(space, commands, cause):
    set_filter(space, ["adapters/*"], **commands)
    repo = Repo(space.root)
    with pytest.raises(SetupError, match=cause):
        repo.filters.store(b"text\n", ADAPTER)


def test_hooks_in_the_config_and_in_the_folder_both_run(onboarded):
    onboarded.git("config", "hook.note.event", "commit-msg")
    onboarded.git("config", "hook.note.command", "echo Configured >>")
    onboarded.write(".git/hooks/commit-msg", 'echo Filed >> "$1"\n').chmod(0o755)
    onboarded.git("commit", "--allow-empty", "-m", "By git")
    # An older git runs only the one in the folder.
    added_by_git = onboarded.git("log", "-1", "--format=%B").removeprefix("By git")
    onboarded.add(FOUNDED).ok()
    onboarded.approve()
    assert "Filed" in added_by_git
    assert onboarded.git("log", "-1", "--format=%B").endswith(added_by_git)


def test_a_sha256_repository(space):
    shutil.rmtree(space.root / ".git")
    space.git("init", "--object-format=sha256")
    space.commit("Start")
    space.onboard(ID_AND_NAME)
    space.ratchet("audit").ok()
    assert space.git("status", "--porcelain") == ""


def test_under_a_hook_it_finds_its_own_repository_and_leaves_the_environment_alone(space, monkeypatch):
    head = space.git("rev-parse", "HEAD")
    space.git("init", space.outside / "other")
    monkeypatch.setenv("GIT_DIR", str(space.outside / "other/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(space.outside / "other/.git/index"))
    environment = dict(os.environ)
    tree = Repo(space.root).head()
    assert (tree.commit, tree.read("schema.json")) == (head, (space.root / "schema.json").read_bytes())
    assert dict(os.environ) == environment


def test_the_head_is_read_afresh_each_time(space):
    repo = Repo(space.root)
    assert repo.head().commit == space.git("rev-parse", "HEAD")
    for name, upkeep in (("loose", "status"), ("packed", "gc"), ("loose again", "status")):
        space.write("notes.txt", name)
        commit = space.commit(name)
        space.git(upkeep)
        assert repo.head().commit == commit
    assert repo.tip("refs/heads/other") is None
    space.git("switch", "-c", "other", "HEAD^")
    assert repo.head().commit == repo.tip("refs/heads/other") == space.git("rev-parse", "main^")


@pytest.mark.filterwarnings("error")
def test_the_head_is_found_after_ctrl_c_has_ended_the_process_that_reads_objects(space):
    repo = Repo(space.root)
    head = repo.head()
    reader = repo._contents._running.proc
    reader.send_signal(signal.SIGINT)
    reader.wait()
    assert repo.head() == head
    assert head.read("schema.json")
