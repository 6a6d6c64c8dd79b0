import subprocess
import sys

import pytest

from driver import PROJECT, Space
from ratchet.cli.loader import COMMANDS, FOLDER


def imported(*args, cwd=PROJECT):
    script = (
        "import sys\nfrom ratchet.__main__ import main\n"
        "try:\n    main()\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script, *args], cwd=cwd, capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_every_command_file_is_listed():
    paths = (path.relative_to(FOLDER).with_suffix("") for path in FOLDER.rglob("*.py"))
    names = {" ".join(path.parts).removesuffix("__init__").strip() for path in paths}
    assert names - {""} == set(COMMANDS)


def test_help_lists_every_command_and_imports_none(tmp_path):
    listed = Space(tmp_path).ratchet("--help").ok().out + Space(tmp_path).ratchet("prompt", "--help").ok().out
    assert all(f"\n  {command.split()[-1]} " in listed for command in COMMANDS)
    modules = imported("--help")
    assert "typer" in modules
    assert not modules & {"ratchet.cli.commands", "pydantic", "git", "polars"}


@pytest.mark.parametrize("command", ["log", "audit"])
def test_a_command_that_reads_no_data_does_not_load_polars(onboarded, command):
    modules = imported(command, cwd=onboarded.root)
    assert f"ratchet.cli.commands.{command}" in modules
    assert not modules & {"polars", "numpy", "claude_agent_sdk", "ratchet.cli.commands.fix"}


def test_a_mistyped_command_is_exit_2_with_a_suggestion(tmp_path):
    result = Space(tmp_path).ratchet("aprove")
    assert (result.code, "'approve'" in result.err) == (2, True)
