"""`ratchet review` takes a person through the queue."""

from driver import rule
from terminal import in_terminal


def test_a_person_goes_through_the_queue_in_a_terminal(depots):
    depots.onboard(rule("id", "id") + rule("name", "name"), "alder", "sources/alder.csv")
    without_names = [("adapters/alder.toml", rule("name", "name"), "")]
    depots.propose("fix", "alder", "--allow-loss", "alder.name", edits=without_names).ok()
    depots.write("sources/bare.csv", "colour\n\x1b]0;owned\x07\n")
    worked = depots.ratchet("work", *(f"sources/{name}.csv" for name in ("birch", "cedar", "elm", "bare")), "--yes")
    assert worked.code == 2 and "Not done: bare" in worked.text
    choose = "[q]uit? "
    with in_terminal(depots, "review") as (screen, process):
        screen.answer("Go through them?", "\n")
        screen.answer(choose, "a\n")
        screen.answer("Why is the loss in alder.name right?", "They are shelves\n")
        screen.answer(choose, "yes\n")
        screen.answer(choose, "approve\n")
        screen.answer(choose, "r\n")
        screen.answer("Why is it rejected?", "It has no boxes\n")
        screen.answer(choose, "\n")
        screen.answer("Remove these remarks?", "y\n")
        assert process.wait(60) == 0
    assert b"1 needed waiver" in screen.text and b"\x1b]0;" not in screen.text
    attempts = depots.ratchet("log", "--json").json["attempts"]
    decided = {attempt["name"]: (attempt["status"], attempt["reason"]) for attempt in reversed(attempts)}
    assert decided == {
        "alder": ("approved", "They are shelves"),
        "birch": ("approved", None),
        "cedar": ("rejected", "It has no boxes"),
        "elm": ("pending", None),
    }
    assert depots.ratchet("review", "--json").json["status"] == "pending"
