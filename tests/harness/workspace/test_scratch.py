"""However a command ends, its partial output is gone once the next one has written there."""

import os
import signal
import subprocess
import sys

import pytest

from ratchet.workspace.files import replacing

# Starts as the command does, then waits in the middle of a write.
WRITER = """
import sys, tempfile, time, types
from pathlib import Path
from ratchet.__main__ import main
from ratchet.workspace.files import replacing

def start():
    Path(tempfile.mkdtemp(), "sample").write_text("private")
    with replacing(Path("out.csv").absolute()) as scratch:
        scratch.write_text("private")
        print("writing", flush=True)
        sys.stdin.read()

sys.modules["ratchet.cli.app"] = types.SimpleNamespace(start=start)
main()
"""


@pytest.fixture
def start_writer(tmp_path):
    (tmp_path / "tmp").mkdir()

    def start():
        options = {"cwd": tmp_path, "env": {**os.environ, "TMPDIR": str(tmp_path / "tmp")}}
        child = subprocess.Popen(
            [sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        assert child.stdout.readline() == b"writing\n"
        return child

    return start


def contents(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_stop_leaves_nothing(start_writer, tmp_path, stop):
    if signal.getsignal(stop) == signal.SIG_IGN:
        pytest.skip("the tests run with this signal ignored")
    with start_writer() as child:
        child.send_signal(stop)
        assert child.wait() == 128 + stop
    assert contents(tmp_path) == ["tmp"]


def test_the_next_command_removes_what_a_kill_left(start_writer, tmp_path):
    with start_writer() as child:
        child.kill()
    assert len(contents(tmp_path)) > 1
    with start_writer() as child:
        child.communicate()
    assert contents(tmp_path) == ["out.csv", "tmp"]


def test_the_output_of_a_live_process_is_left_alone(start_writer, tmp_path):
    with start_writer() as child:
        with replacing(tmp_path / "a.csv") as first, replacing(tmp_path / "b.csv") as second:
            first.write_text("a")
            second.write_text("b")
        child.communicate()
    assert (child.returncode, contents(tmp_path)) == (0, ["a.csv", "b.csv", "out.csv", "tmp"])
