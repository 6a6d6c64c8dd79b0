"""Takes a person through the queue in a terminal, one change at a time."""

from ratchet.cli.console import read_line, say
from ratchet.cli.gates import acceptance, approve, review_lines
from ratchet.core import gate, remarks
from ratchet.core.change import AnyChange
from ratchet.core.queue import Queue
from ratchet.core.views.queue import remark_lines
from ratchet.core.views.text import WIDTH
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace

STOPPED = "What you have decided stands, and the rest still waits."
CHOICES = {"a": "approve", "r": "reject", "s": "skip", "": "skip", "q": "quit"}


def walk(workspace: Workspace, queue: Queue) -> None:
    """Each change is judged again just before it is shown, so it is seen beside those that were approved before it."""
    if queue.queue and _choose("Go through them? [Y/n] ", {"": "yes", "y": "yes", "n": "no"}) == "no":
        return
    for number, queued in enumerate(queue.queue, 1):
        say(["", f" {number} of {len(queue.queue)} ".center(WIDTH, "-")])
        try:
            change = gate.review(workspace, queued.id)
            say(review_lines(workspace, change))
            if change.status == "pending" and not _decide(workspace, change):
                return
        except RatchetError as error:
            say([f"ratchet: {error}"], stderr=True)
    waiting = {change.name for change in queue.queue}
    for one in queue.remarks:
        if one.name not in waiting:
            say(["", *remark_lines(one.name, one.lines)])
            if _choose("Remove these remarks? [y/N] ", {"": "no", "y": "yes", "n": "no"}) == "yes":
                remarks.clear(workspace, one)


def _decide(workspace: Workspace, change: AnyChange) -> bool:
    """Do as the person says, and return whether they go on."""
    if change.evidence.lack():
        choice = _choose("[r]eject, [s]kip or [q]uit? ", {key: word for key, word in CHOICES.items() if key != "a"})
    else:
        choice = _choose("[a]pprove, [r]eject, [s]kip or [q]uit? ", CHOICES)
    attempt = change.attempt
    if choice == "reject" and (reason := _reason("Why is it rejected?")):
        gate.reject(workspace, attempt.id, acceptance(workspace, "terminal"), reason)
        say([f"Rejected: {attempt.action} {attempt.name}."])
    elif choice == "approve":
        waiver = _reason(f"Why is the loss in {', '.join(change.waivers)} right?") if change.waivers else None
        if waiver or not change.waivers:
            approve(workspace, attempt.id, acceptance(workspace, "terminal"), change.waivers, waiver, as_json=False)
    return choice != "quit"


def _reason(question: str) -> str:
    return read_line(f"{question} (Enter skips the change): ", STOPPED)


def _choose(prompt: str, choices: dict[str, str]) -> str:
    """Return the word whose key, or which itself, the person types."""
    say([""], stderr=True)
    while True:
        typed = read_line(prompt, STOPPED).lower()
        if typed in choices or typed in choices.values():
            return choices.get(typed, typed)
