"""Decides what becomes of a proposal that nobody is there to see. A worse one never takes a pending one's place."""

import shlex
from dataclasses import replace
from typing import Any

from ratchet.core import gate, pending, remarks
from ratchet.core.agenda import Agenda
from ratchet.core.change import AnyChange, Attempt, Target
from ratchet.core.cycle import Cycle
from ratchet.core.evaluation import evaluate_attempt
from ratchet.core.proposal import Reason
from ratchet.core.proposer import Proposed
from ratchet.core.views.doubts import doubts
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace

BY_HAND = ("person", "edits")
SAME = "It gives the same values as the pending change."
OVERTAKEN = "A person decided, or submitted another change, while it was being made."
PERSONS = "The pending change holds a person's decisions."
REWRITES_AGENT = "It would rewrite values that an agent has given."
UNREVIEWED = "It gains nothing on the pending change, and no agent has reviewed its other values."
MORE_DOUBTS = "It gains nothing on the pending change, and has more doubts."


def submit_if_better(
    agenda: Agenda[Any, Any], cycle: Cycle[Any, Any], proposed: Proposed, expected: str | None
) -> AnyChange:
    """Evaluate with gold. The change then takes the place of the `expected` one, or leaves a receipt and remarks."""
    workspace = cycle.workspace
    change = cycle.evaluate(proposed)
    if change.status == "pending":
        earlier = pending.for_subject(workspace, change.attempt)
        problems = _not_better(agenda, cycle, earlier, change) if earlier else []
        if not problems and gate.submit_in_place_of(workspace, expected, change):
            if earlier and earlier.attempt.proposer.is_agent:
                what = f"The edits of attempt {earlier.attempt.id}, which was replaced,"
                remarks.keep(workspace, change.attempt, earlier.attempt.proposal, what)
            _drop_repeats(workspace, change.attempt)
            return change
        reasons = [Reason(code="not-better", message=problem) for problem in problems or [OVERTAKEN]]
        change = replace(change, evidence=change.evidence.model_copy(update={"reasons": reasons}))
    gate.submit(workspace, change)
    note_refusal(workspace, change)
    return change


def note_refusal(workspace: Workspace, change: AnyChange) -> None:
    """Leave remarks on an agent's refused attempt. Edits that give nothing new are not kept."""
    attempt, why = change.attempt, change.evidence.reasons[0].message
    proposal = attempt.proposal
    if not attempt.proposer.is_agent:
        return
    if not proposal.edits and proposal.summary:
        remarks.add(workspace, attempt, [f"The agent proposes no change: {proposal.summary}"])
    elif proposal.edits and why != SAME:
        remarks.add(workspace, attempt, [f"Attempt {attempt.id}, by {attempt.proposer.kind}, was refused. {why}"])
        remarks.keep(workspace, attempt, proposal, "Its edits")
    headings = {text: heading for heading, texts in doubts(attempt).items() for text in texts}
    remarks.add(workspace, attempt, [f"{heading} {text}" for text, heading in headings.items()])
    _drop_repeats(workspace, attempt)


def describe_error(target: Target, error: Exception) -> str:
    """A next step that names only options is read away from any command, so name the one that takes them."""
    if not isinstance(error, RatchetError):
        return f"{type(error).__name__}: {error}"
    if "--" in error.next_step and "ratchet " not in error.next_step:
        return f"{error} (with ratchet {target.action} {shlex.quote(target.location or target.name)})"
    return str(error)


def _drop_repeats(workspace: Workspace, target: Target) -> None:
    if change := pending.for_subject(workspace, target):
        remarks.drop(workspace, target, [text for texts in doubts(change.attempt).values() for text in texts])


def _not_better(agenda: Agenda[Any, Any], cycle: Cycle[Any, Any], earlier: AnyChange, change: AnyChange) -> list[str]:
    old, new = earlier.attempt, change.attempt
    if old.proposer.kind in BY_HAND or _request(old) != _request(new):
        return [PERSONS]
    current = evaluate_attempt(cycle.subject.evaluator, old)
    if current.status == "refused":
        return []
    comparison = agenda.compare(cycle.subject, current.evidence, change.evidence)
    if comparison.worse:
        return [f"Beside the pending change: {sentence}" for sentence in comparison.worse]
    if comparison.rewrites and old.proposer.is_agent and not new.proposer.is_agent:
        return [REWRITES_AGENT]
    if comparison.gains:
        return []
    if not comparison.differs:
        return [SAME]
    if new.advice is None or new.advice.failure:
        return [UNREVIEWED]
    return [MORE_DOUBTS] if _count_doubts(change) > _count_doubts(current) else []


def _request(attempt: Attempt) -> tuple[object, ...]:
    """Return what a person asked for, which no count would show."""
    asked = [getattr(attempt, key) for key in Target.model_fields]
    return (*asked, attempt.scope.allow_loss, attempt.scope.allow_rewrite)


def _count_doubts(change: AnyChange) -> int:
    attempt = change.attempt
    findings = attempt.advice.findings if attempt.advice else []
    return len(findings) + len(attempt.proposal.questions) + len(change.evidence.warning_keys())
