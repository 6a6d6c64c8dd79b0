"""Decides what becomes of a proposal that nobody is there to see. A worse one never takes a pending one's place."""

from dataclasses import replace
from typing import Any, NamedTuple

from ratchet.core import gate, pending
from ratchet.core.change import AnyChange
from ratchet.core.cycle import Cycle
from ratchet.core.evaluation import evaluate_attempt
from ratchet.core.proposal import Proposal, Reason
from ratchet.core.proposer import Proposed
from ratchet.core.queue import describe_gain, note_refusal
from ratchet.work.plan import Task

SAME = "It gives the same values as the pending change."
OVERTAKEN = "A person decided, or submitted another change, while it was being made."


class Outcome(NamedTuple):
    change: AnyChange
    text: str


def advance_draft(task: Task, cycle: Cycle[Any, Any], proposal: Proposal) -> bool:
    """Make the proposal the task's draft if it is no worse. Return whether it gains ground and leaves gaps.

    This uses no gold, because the next agent sees the draft, and sees that there is a next cycle.
    """
    evidence = cycle.feedback(proposal)
    if evidence.reasons or not proposal.edits:
        return False
    gains = True
    if task.draft and not (old := cycle.feedback(task.draft)).reasons:
        comparison = task.agenda.compare(cycle.subject, old, evidence)
        if comparison.worse:
            return False
        gains = comparison.gains
    task.draft = proposal
    return gains and task.agenda.has_gaps(cycle.subject, evidence)


def submit_if_better(task: Task, cycle: Cycle[Any, Any], proposed: Proposed) -> Outcome:
    """Evaluate with gold. The change then waits for a person, or leaves its receipt and a remark."""
    workspace = cycle.workspace
    change = cycle.evaluate(proposed)
    if change.status == "pending":
        problems = _not_better(task, cycle, change)
        if not problems and gate.submit_in_place_of(workspace, task.progress.pending, change):
            return Outcome(change, describe_gain(change))
        reasons = [Reason(code="not-better", message=problem) for problem in problems or [OVERTAKEN]]
        change = replace(change, evidence=change.evidence.model_copy(update={"reasons": reasons}))
    gate.submit(workspace, change)
    note_refusal(workspace, change, is_news=change.evidence.reasons[0].message != SAME)
    codes = dict.fromkeys(reason.code for reason in change.evidence.reasons)
    return Outcome(change, f"refused ({', '.join(codes)})" if proposed.proposal.edits else "it proposes no change")


def _not_better(task: Task, cycle: Cycle[Any, Any], change: AnyChange) -> list[str]:
    earlier = pending.for_subject(cycle.workspace, task.target)
    if earlier is None:
        return []
    current = evaluate_attempt(cycle.subject.evaluator, earlier.attempt)
    if current.status == "refused":
        return []
    comparison = task.agenda.compare(cycle.subject, current.evidence, change.evidence)
    if comparison.worse:
        return [f"Beside the pending change: {sentence}" for sentence in comparison.worse]
    return [] if comparison.gains or comparison.differs else [SAME]
