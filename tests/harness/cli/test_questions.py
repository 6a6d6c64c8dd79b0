import json
import tomllib

import pytest

from driver import rule
from ratchet.cli import gates, source_cycle
from terminal import in_terminal, press_ctrl_c

SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "booked": {"type": "string", "format": "date"},
        "status": {"enum": ["open", "closed"]},
    },
}
RETITLE = "\x1b]0;owned\x07"
ROWS = [f"A{number},0{number}/11/2024,{status}" for number, status in enumerate(["open", "closed", RETITLE] * 3, 1)]
ONBOARD = ("onboard", "sources/bank.csv")
GUESS = '[[guesses]]\nfield = "id"\nabout = "column"\n'


@pytest.fixture
def bank(space):
    space.write("schema.json", json.dumps(SCHEMA))
    space.write("sources/bank.csv", "\n".join(["id,booked,status", *ROWS, ""]))
    space.commit("Add a bank")
    return space


@pytest.fixture
def typing(monkeypatch):
    """Lets a command in this process take its standard input for a terminal."""
    monkeypatch.setattr(source_cycle, "can_ask_questions", lambda: True)
    monkeypatch.setattr(gates, "in_terminal", lambda: True)


def test_a_person_onboards_a_file_by_answering_in_a_terminal(bank):
    with in_terminal(bank, *ONBOARD) as (screen, process):
        screen.answer("Agree to this scope?", "y\n")
        screen.answer("Enter stops): ", "7\n")
        screen.answer("Enter stops): ", "2\n")
        screen.answer("skips the rest): ", "2\n")
        screen.answer("Approve it now?", "y\n")
        screen.answer("Approved", "")
        assert process.wait(60) == 0
    assert b'"01/11/2024" -> "2024-01-11"' in screen.text and RETITLE.encode() not in screen.text
    assert b"Type the number of a choice." in screen.text
    fields = tomllib.loads(bank.read("adapters/bank.toml"))["fields"]
    assert (fields["booked"]["formats"], fields["status"]["lookup"]) == (["%m/%d/%Y"], {RETITLE: "closed"})


def test_ctrl_c_leaves_everything_as_it_was(bank):
    untouched = bank.state()
    with in_terminal(bank, *ONBOARD) as (screen, process):
        screen.answer("Agree to this scope?", "y\n")
        screen.answer("Enter stops): ", "1\n")
        screen.answer("skips the rest): ", "")
        press_ctrl_c(process)
        screen.answer("Stopped. Nothing was changed.", "")
        assert process.wait(60) == 130
    assert (bank.state(), bank.git("for-each-ref", "refs/ratchet")) == (untouched, "")


@pytest.mark.parametrize(
    ("options", "typed", "code"),
    [([], "y\n1\n", 130), ([], "y\n\n", 2), ([], "y\n1\ns\nn\n", 0), (["--json"], "y\n1\n", 2), (["--yes"], "1\n", 2)],
)
def test_the_ways_not_to_answer(bank, typing, options, typed, code):
    assert bank.ratchet(*ONBOARD, *options, stdin=typed).code == code
    assert bool(bank.git("for-each-ref", "refs/ratchet")) == (code == 0)


def test_to_confirm_a_guess_is_progress_and_a_rename_takes_the_answer_along(bank, typing):
    bank.onboard(rule("id", "id") + GUESS + '[answers]\nno_column = ["booked", "status"]\n', "bank", ONBOARD[1])
    bank.ratchet("fix", "bank", stdin="y\n1\ny\n").ok()
    for old, new in (("id", "ref"), ("status", "state")):
        bank.ratchet("rename", old, new, "--yes").ok()
        bank.approve()
    answers = {"no_column": ["booked", "state"], "confirmed": {"ref": ["column"]}}
    assert tomllib.loads(bank.read("adapters/bank.toml"))["answers"] == answers
    assert bank.ratchet("gaps", "--json").json["gaps"][0]["kind"] == "unused-column"


def test_an_answer_that_rewrites_approved_values_needs_a_wider_scope_and_a_waiver(bank, typing):
    bank.onboard(rule("id", "booked") + GUESS + '[answers]\nno_column = ["booked", "status"]\n', "bank", ONBOARD[1])
    fixed = bank.ratchet("fix", "bank", stdin="y\n2\ny\n").ok()
    assert "Your answers widen the scope." in fixed.text and "--waive bank.id" in fixed.text


def test_a_column_that_was_left_out_stays_out_until_it_is_mapped(bank):
    bank.propose(*ONBOARD, "--map", "booked=", "--map", "status=").ok()
    bank.approve()
    assert bank.ratchet("gaps", "--json").json["gaps"] == []
    assert bank.propose("fix", "bank").reasons == {"no-progress"}
    bank.propose("fix", "bank", "--map", "status=status").ok()
    bank.approve()
    assert tomllib.loads(bank.read("adapters/bank.toml"))["answers"] == {"left_out": ["booked"]}
