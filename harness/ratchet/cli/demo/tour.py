"""`demo`: builds a sample workspace, and types real commands into it."""

import io
import json
import os
import shlex
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from ratchet.cli.app import app
from ratchet.cli.console import say
from ratchet.cli.demo import companies, suppliers, tickets
from ratchet.core.views.text import wrapped
from ratchet.workspace.errors import InputError
from ratchet.workspace.git import Repo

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
PROMPT_STEPS = [
    ("The model in this demo is a stand-in that matches words (standin.py). All else is the real code.", "init", 0),
    (
        "A first prompt routes invented support tickets, and we have labels for them.",
        "prompt new route --data gold/tickets.jsonl --from first-prompt.md --runner standin:reply --model stand-in",
        0,
    ),
    ("Where is there room, and what could the holdout prove?", "prompt probe route --measure", 0),
    (
        "One of these candidates scores higher on train. The holdout cannot tell so small a gain from luck, so it is "
        "refused, and the look is spent all the same.",
        "prompt climb route --candidates small-ideas --yes",
        1,
    ),
    ("A larger gain passes, although the second look is stricter.", "prompt climb route --candidates ideas --yes", 0),
    ("Only a person accepts a change. Here the demo stands in for you.", "approve", 0),
    ("Each attempt has left a receipt, and the statistics can be redone without the model.", "log", 0),
    ("", "verify", 0),
]
PAIRS = Path("pairs.csv")
LINK_STEPS = [
    (
        "Three partners list many of the same suppliers, with no key in common. Their adapters are written already.",
        "adopt --reason 'Written for the demo'",
        0,
    ),
    (
        "Ratchet proposes rules without any labels. They cannot land until a person has judged some of their links.",
        f"link --yes --questions {PAIRS}",
        0,
    ),
    ("Only a person accepts a change. Here the demo stands in for you.", "approve", 0),
    ("Each merged record says where its values came from.", "merge --output merged.jsonl --entities entities.csv", 0),
    ("The receipt keeps the answers, so anyone with the data can compute the precision again.", "verify", 0),
]
Step = tuple[str, str, int] | Callable[[], None]


def tour(folder: Path | None, *, prompts: bool = False, links: bool = False) -> Path:
    steps: Sequence[Step] = PROMPT_STEPS if prompts else ADAPTER_STEPS
    write: Callable[[Path], None] = tickets.write if prompts else _write_companies
    if links:
        steps, write = [*LINK_STEPS[:2], _answer_the_pairs, *LINK_STEPS[2:]], suppliers.write
    root = _create_repository(folder, write)
    # The workspace is the demo's own, so approving in it decides nothing of the user's.
    os.environ.pop("CLAUDECODE", None)
    with chdir(root):
        for step in steps:
            if callable(step):
                step()
            else:
                _type(*step)
    return root


def _type(remark: str, command: str, expected: int) -> None:
    say(["", *(wrapped(remark, "# ", "# ") if remark else []), f"$ ratchet {command}"])
    _run(command, expected)


def _run(command: str, expected: int) -> None:
    status = app(shlex.split(command), prog_name="ratchet", standalone_mode=False) or 0
    assert status == expected, f"ratchet {command} ended with {status}"


def _answer_the_pairs() -> None:
    """Answer round after round without showing the reviews between, and then show the last."""
    truth, answered = suppliers.invent()[1], 0
    outcome = {"questions": [None]}
    while outcome["questions"]:
        answered += suppliers.answer(PAIRS, truth)
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            _run(f"link --yes --answers {PAIRS} --questions {PAIRS} --json", 0)
        outcome = json.loads(printed.getvalue())
    remark = (
        "In a terminal, ratchet link shows each pair side by side and asks. The demo invented these suppliers, so it "
        f"has answered {answered} pairs itself, through --answers {PAIRS}."
    )
    _type(remark, "review", 0)


def _write_companies(root: Path) -> None:
    companies.write(root)
    (root / "dead-change.json").write_text(companies.dead_change(), encoding="utf-8")
    (root / ".gitignore").write_text("/*.jsonl\n/rejects.csv\n", encoding="utf-8")


def _create_repository(folder: Path | None, write: Callable[[Path], None]) -> Path:
    if folder and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty.", "name a new folder")
    root = (folder or Path(tempfile.mkdtemp(prefix="ratchet-demo-"))).resolve()
    root.mkdir(parents=True, exist_ok=True)
    write(root)
    repo = Repo(root)
    repo.run("init", "--quiet", "--initial-branch=main")
    settings = {"user.name": "Ratchet demo", "user.email": "demo@example.com", "commit.gpgsign": "false"}
    for key, value in {**settings, "core.hooksPath": ".git/hooks"}.items():
        repo.run("config", key, value)
    repo.run("add", "--all", "--force")
    repo.run("commit", "--quiet", "--message", "Add invented data")
    return root
