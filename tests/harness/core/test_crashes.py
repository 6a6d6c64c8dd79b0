"""However `approve` ends, the change has landed with its receipt or not at all, and nothing of the user's is lost."""

import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from driver import ADAPTER, FOUNDED, RATCHET, Space

# Runs `approve`, and kills it just before its Nth write to a ref, the index or a file of the user's.
KILLED = """
import os, signal, sys
from pathlib import Path
from ratchet.cli import app
from ratchet.workspace import git

left = int(sys.argv.pop())
def fatal(original, counts):
    def step(*args, **options):
        global left
        if counts(args, options) and (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **options)
    return step
writes = ("commit-tree", "update-ref", "update-index")
git.Repo.raw = fatal(git.Repo.raw, lambda args, options: args[1] in writes and not options.get("index"))
Path.replace = fatal(Path.replace, lambda args, options: ".git" not in args[0].parts)
app.start()
"""


@pytest.fixture
def waiting(onboarded):
    onboarded.write("staged.txt", "staged\n")
    onboarded.git("add", "staged.txt")
    onboarded.write("loose.txt", "untracked\n")
    onboarded.add(FOUNDED).ok()
    return onboarded


def landed(space):
    """Checks that it is all or nothing, and says which."""
    newest = space.ratchet("log", "--json").ok().json["attempts"]
    done = newest[0]["status"] == "approved"
    assert [one["status"] for one in newest] == ["approved" if done else "pending", "approved"]
    assert (FOUNDED in space.read(ADAPTER), len(space.git("ls-files", "receipts").split())) == (done, 1 + done)
    assert space.git("status", "--porcelain", "-uall") == "A  staged.txt\n?? loose.txt"
    return done


def test_approve_killed_at_each_of_its_steps(waiting):
    endings = []
    for steps in itertools.count():
        space = Space(shutil.copytree(waiting.root, waiting.outside / f"copy-{steps}", symlinks=True))
        argv = [sys.executable, "-c", KILLED, "approve", str(steps)]
        status = subprocess.run(argv, cwd=space.root, capture_output=True, check=False).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        said = space.ratchet("log").err
        endings.append((landed(space), said))
        if not endings[-1][0]:
            space.approve()
            assert landed(space)
    assert [done for done, _ in endings] == [False] * 3 + [True] * 5
    assert "had not landed" in endings[2][1]
    assert all("had landed" in said for done, said in endings if done)


def test_two_approvals_at_once_land_one_commit(waiting):
    running = [subprocess.Popen([RATCHET, "approve"], cwd=waiting.root) for _ in range(2)]
    assert sorted(one.wait() for one in running) == [0, 2]
    assert landed(waiting)


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg"])
def test_a_failing_hook_leaves_the_change_pending(waiting, hook):
    file = waiting.write(f".git/hooks/{hook}", "#!/bin/sh\necho 'No Fridays'; exit 1\n")
    file.chmod(0o755)
    stopped = waiting.ratchet("approve")
    assert (stopped.code, "No Fridays" in stopped.err, landed(waiting)) == (2, True, False)
    file.unlink()
    waiting.approve()


def test_a_hook_cannot_add_to_what_was_reviewed(waiting):
    waiting.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add loose.txt\n").chmod(0o755)
    assert waiting.ratchet("approve").code == 2
    assert not landed(waiting)


def test_a_commit_made_meanwhile_is_not_overwritten(waiting):
    script = '#!/bin/sh\ngit update-ref HEAD "$(git commit-tree "HEAD^{tree}" -p HEAD -m Meanwhile)"\n'
    waiting.write(".git/hooks/pre-commit", script).chmod(0o755)
    assert waiting.ratchet("approve").code == 2
    assert (landed(waiting), waiting.git("log", "-1", "--format=%s")) == (False, "Meanwhile")


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], capture_output=True, check=False
    ).returncode:
        pytest.skip("this user cannot mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_fills_up_at_any_point(waiting, small_disk):
    endings = set()
    for pages in range(0, 16):
        space = Space(shutil.copytree(waiting.root, small_disk / "copy", symlinks=True))
        free = os.statvfs(small_disk)
        (filler := small_disk / "filler").write_bytes(bytes((free.f_bavail - pages) * free.f_bsize))
        code = space.ratchet("approve").code
        filler.unlink()
        endings.add((code, landed(space)))
        shutil.rmtree(space.root)
    assert endings == {(2, False), (2, True), (0, True)}
