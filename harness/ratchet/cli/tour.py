"""`demo`: builds a sample workspace, and types real commands into it."""

import os
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import typer

from ratchet.cli.console import say
from ratchet.demo import companies
from ratchet.errors import InputError
from ratchet.git import Repo
from ratchet.review.text import wrapped

LEFT_OUT = " ".join(f"--map Attribute_{number}=" for number in (3, 4, 5, 6))
SOURCE = companies.SOURCE
# What is said, the command, and the exit status that the story depends on.
ADAPTER_STEPS = [
    (
        "A partner has sent a file with anonymous headers. We start with two of its columns.",
        "init --schema schema.json",
        0,
    ),
    ("", f"onboard sources/{SOURCE}.csv --map Attribute_1=id --map Attribute_2=name {LEFT_OUT} --yes", 0),
    ("Only a person accepts a change. Here the demo stands in for you.", "approve", 0),
    ("Every further cycle starts from a gap.", "gaps", 0),
    (
        "Someone maps three more columns, and all three are right, so schema_f1 leaps. But the rule for founded "
        "expects a bare year, and no record would get a value.",
        f"fix {SOURCE} --edits dead-change.json --yes",
        1,
    ),
    (
        "The same columns again, but the matcher tries each rule on the real values first.",
        f"fix {SOURCE} --map Attribute_3=country --map Attribute_4=city --map Attribute_6=founded --yes",
        0,
    ),
    ("", "approve", 0),
    ("What was scored is what ships.", f"run {SOURCE} --output companies.jsonl --rejects rejects.csv", 0),
    ("Each attempt has left a receipt, and anyone with the data can compute its figures again.", "log", 0),
    ("", "verify", 0),
]


def tour(app: typer.Typer, folder: Path | None) -> Path:
    root = _repository(folder)
    # The workspace is the demo's own, so approving in it decides nothing of the user's.
    os.environ.pop("CLAUDECODE", None)
    with chdir(root):
        for remark, command, expected in ADAPTER_STEPS:
            say(["", *(wrapped(remark, "# ", "# ") if remark else []), f"$ ratchet {command}"])
            status = app(shlex.split(command), prog_name="ratchet", standalone_mode=False) or 0
            assert status == expected, f"ratchet {command} ended with {status}"
    return root


def _repository(folder: Path | None) -> Path:
    if folder and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty.", "name a new folder")
    root = (folder or Path(tempfile.mkdtemp(prefix="ratchet-demo-"))).resolve()
    root.mkdir(parents=True, exist_ok=True)
    companies.write(root)
    (root / "dead-change.json").write_text(companies.dead_change(), encoding="utf-8")
    (root / ".gitignore").write_text("/*.jsonl\n/rejects.csv\n", encoding="utf-8")
    repo = Repo(root)
    repo.run("init", "--quiet", "--initial-branch=main")
    settings = {"user.name": "Ratchet demo", "user.email": "demo@example.com", "commit.gpgsign": "false"}
    for key, value in {**settings, "core.hooksPath": ".git/hooks"}.items():
        repo.run("config", key, value)
    repo.run("add", "--all", "--force")
    repo.run("commit", "--quiet", "--message", "Add invented data")
    return root
