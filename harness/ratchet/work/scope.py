"""The one scope that a person agrees to for a whole run."""

from collections import defaultdict

from ratchet.agents.credentials import describe_connection
from ratchet.core.views.change import NOTHING_SENT, describe_gap
from ratchet.core.views.text import count, labelled
from ratchet.work.journal import OpenRun
from ratchet.work.plan import Plan
from ratchet.workspace.config import AgentConfig

NOT_COMPARED = "cannot be read, so no change is compared with it. Reviewing one needs it back"
NOT_AGREED = "not in the run that was cut short, so only --proposer claude gives it to an agent"


def work_scope_screen(plan: Plan, run: OpenRun, config: AgentConfig) -> list[str]:
    tasks = plan.tasks
    names_by_reason = defaultdict(list)
    for name, reason in (
        plan.left_alone | dict.fromkeys(plan.failures, "it has an error, which the end gives")
    ).items():
        names_by_reason[reason].append(name)
    first = tasks[0]
    unreadable = dict.fromkeys(name for task in tasks for name in task.not_compared)
    unsent = [task.target.name for task in tasks if run.agent and not run.may_send(task.target)]
    rows = [
        *((task.target.action.capitalize(), f"{task.target.name}: {describe_gap(task.gap)}") for task in tasks),
        *(("Leaves", f"{', '.join(names)}: {reason}") for reason, names in names_by_reason.items()),
        ("Ignores", f"{', '.join(unreadable)}: {NOT_COMPARED}" if unreadable else ""),
        ("May change", f"each one's own files; for {first.target.name}, {', '.join(first.scope.files.change)}"),
        ("May add", ", ".join(first.scope.files.create)),
        *(("Sends", line) for line in (_sends(plan, config) if run.agent else [NOTHING_SENT])),
        ("Sends", f"nothing of {', '.join(unsent)}: {NOT_AGREED}" if unsent else ""),
        ("Budget", _budget(run, config) if run.agent else ""),
        ("Approves", "nothing"),
    ]
    return [f"Scope for {count(len(tasks), 'source')}", *labelled(rows, 13, "  ")]


def _sends(plan: Plan, config: AgentConfig) -> list[str]:
    first, *rest = dict.fromkeys(line for task in plan.tasks for line in task.agenda.sends(config))
    return [f"to {config.model or 'Claude'}: {first}", *rest, describe_connection()]


def _budget(run: OpenRun, config: AgentConfig) -> str:
    spent = f", of which ${run.spent:.2f} is spent" if run.spent else ""
    each = f"each cycle gets {config.turns} turns, {config.seconds:g} s and {count(config.attempts, 'attempt')}"
    return f"${run.dollars:g} in all{spent}; {each}, and {config.parallel} run at a time"
