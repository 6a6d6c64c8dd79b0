"""Finds what there is to do. It reads the data, and sends and writes nothing."""

from dataclasses import dataclass, field
from typing import Any

from ratchet.core import pending
from ratchet.core.agenda import Agenda
from ratchet.core.change import AnyChange, Evidence, Scope, Target
from ratchet.core.cycle import Cycle
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.track import all_tracks
from ratchet.work.journal import Journal, OpenRun, Progress
from ratchet.workspace import progress as reporting
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.workspace import Workspace

BUILT_IN = "built-in"


@dataclass(eq=False)
class Task:
    """The work on one subject. Its data is opened anew for each cycle, since it may have changed."""

    agenda: Agenda[Any, Any]
    target: Target
    gap: Gap
    scope: Scope
    progress: Progress
    proposers: list[str]
    """Those that have yet to finish, in order."""
    draft: Proposal | None = None
    """The best answer so far. Agents see it, so gold has no say in which it is."""
    not_compared: list[str] = field(default_factory=list)
    """The other subjects that cannot be read."""

    def advance_draft(self, cycle: Cycle[Any, Any], proposal: Proposal, evidence: Evidence) -> bool:
        """Make the proposal the draft if it is no worse. Return whether it gains ground and leaves gaps.

        `evidence` is the cycle's feedback, which uses no gold, because the next agent sees the draft, and sees that
        there is a next cycle.
        """
        if evidence.reasons or not proposal.edits:
            return False
        gains = True
        if self.draft and not (old := cycle.feedback(self.draft)).reasons:
            comparison = self.agenda.compare(cycle.subject, old, evidence)
            if comparison.worse or (comparison.rewrites and not cycle.proposer.is_paid):
                return False
            gains = comparison.gains
        self.draft = proposal
        return gains and self.agenda.has_gaps(cycle.subject, evidence)


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    """Why each other subject is not worked on."""
    failures: dict[str, RatchetError] = field(default_factory=dict)


def make_plan(workspace: Workspace, journal: Journal, run: OpenRun, agent: str, again: bool) -> Plan:
    """`agent` names the agent and its model. With `again`, finished work is done anew."""
    agendas = [agenda for track in all_tracks().values() if (agenda := track.agenda(workspace))]
    targets = [(agenda, target) for agenda in agendas for target in agenda.targets(run.files)]
    waiting = {(change.attempt.track, change.attempt.name): change for change in pending.load_all(workspace)}
    plan = Plan()
    for done, (agenda, target) in enumerate(targets):
        reporting.report("Looking for gaps", done / len(targets))
        proposers = [BUILT_IN] if agenda.built_in_proposer() else []
        proposers += [agent] if run.may_send(target) else []
        change = waiting.get((target.track, target.name))
        try:
            found = _task(agenda, target, journal.progress(target), change, proposers, again)
        except RatchetError as error:
            plan.failures[target.name] = error
            continue
        if isinstance(found, Task):
            plan.tasks.append(found)
        else:
            plan.left_alone[target.name] = found
    return plan


def _task(
    agenda: Agenda[Any, Any],
    target: Target,
    earlier: Progress | None,
    change: AnyChange | None,
    proposers: list[str],
    again: bool,
) -> Task | str:
    """Return the task, or why there is none."""
    waiting = change.attempt.id if change else None
    if change and target.location and change.attempt.location not in (None, target.location):
        raise InputError(
            f"{target.location} would be called {target.name}, and so is {change.attempt.location}, which is pending.",
            f"ratchet {target.action} FILE --name NAME",
        )
    if waiting and not (earlier and earlier.pending == waiting):
        return "a change of yours is pending"  # It may hold a person's decisions, which no count would show.
    subject = agenda.subject(target)
    if not agenda.has_gaps(subject, None):
        return "no gaps"
    progress = Progress(state=agenda.state(subject), pending=waiting)
    if earlier and earlier.state == progress.state and not again:
        if earlier.pending != waiting:
            return "the last change was turned down (--again tries once more)"
        progress = earlier
    if left := [proposer for proposer in proposers if proposer not in progress.finished]:
        agenda.check_gold(subject)
        draft = change.attempt.proposal if change else None
        return Task(agenda, target, subject.gap, subject.scope, progress, left, draft, agenda.not_compared(subject))
    return "its change waits for you" if waiting else "tried before (--again tries once more)"
