"""Follows the steps of receipts from one version of a file to another."""

from collections.abc import Sequence

from ratchet.core.receipts.receipt import Receipt, Step


def steps_for(path: str, receipts: Sequence[Receipt]) -> list[tuple[str, Step]]:
    """Return each step on one file or group of settings, with the id of its receipt."""
    return [(one.id, step) for one in receipts for step in (*one.steps, *one.settings) if step.path == path]


def find_chain(wanted: Step, receipts: Sequence[Receipt]) -> list[str] | None:
    """Return the receipts whose steps lead from one digest of a file to the other, or None if no chain does."""
    links = steps_for(wanted.path, receipts)
    chains: dict[str | None, list[str]] = {wanted.before: []}
    frontier = [wanted.before]
    for digest in frontier:
        for receipt_id, step in links:
            if step.before == digest and step.after not in chains:
                chains[step.after] = [*chains[digest], receipt_id]
                frontier.append(step.after)
    return chains.get(wanted.after)


def describe_breaks(wanted: Step, links: Sequence[tuple[str, Step]]) -> str:
    """Say where, in a squash, the file changed with no receipt."""
    if not links:
        return ""
    breaks = []
    digest = wanted.before
    place = "the start"
    for receipt_id, step in links:
        if step.before != digest:
            breaks.append(f"between {place} and receipt {receipt_id}")
        digest = step.after
        place = f"receipt {receipt_id}"
    if digest != wanted.after:
        breaks.append(f"between {place} and the end")
    return f"{wanted.path} changed with no receipt {', and '.join(breaks)}."
