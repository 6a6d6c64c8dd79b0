"""The list of all that waits for a person."""

from collections.abc import Sequence

from ratchet.core.queue import Queue, QueuedChange
from ratchet.core.views.text import count, join_sections, labelled, paragraphs, wrapped


def queue_screen(queue: Queue) -> list[str]:
    size = len(queue.queue)
    title = "1 change is pending." if size == 1 else f"{size or 'No'} changes are pending."
    remarks = [remark_lines(one.name, one.lines) for one in queue.remarks]
    return join_sections([[title], [line for change in queue.queue for line in _change_lines(change)], *remarks])


def remark_lines(name: str, remarks: Sequence[str]) -> list[str]:
    """Remarks quote agents and data, so they stand behind a bar."""
    return [*wrapped(f"Remarks on {name}:"), *paragraphs(remarks, "| - ", "|   ")] if remarks else []


def _change_lines(change: QueuedChange) -> list[str]:
    cost = "" if change.cost_usd is None else f", ${change.cost_usd:.2f}"
    counts = {
        "warning": change.warnings,
        "question": change.questions,
        "reviewer's finding": change.findings,
        "needed waiver": len(change.waivers),
    }
    doubts = ", ".join(count(number, noun) for noun, number in counts.items() if number)
    title = wrapped(f"{change.action} {change.name}, by {change.proposer}{cost}", f"{change.id}  ")
    return title + labelled([("Gain", change.gain), ("Doubts", doubts or "none")], 8, " " * 14)
