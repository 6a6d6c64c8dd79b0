"""The command line's side of `work`: one scope gate, a line for each cycle, and the queue at the end."""

import math
from dataclasses import dataclass

import typer

from ratchet.adapters.config import AdapterConfig
from ratchet.cli.common import report
from ratchet.cli.console import say
from ratchet.cli.gates import agree, note_uncommitted_inputs
from ratchet.core.queue import load_queue
from ratchet.core.views.queue import queue_screen
from ratchet.core.views.text import join_sections, paragraphs, wrapped
from ratchet.work.journal import Journal, OpenRun, open_journal
from ratchet.work.plan import Plan, make_plan
from ratchet.work.scope import work_scope_screen
from ratchet.work.shift import Shift, Status
from ratchet.workspace.config import Config, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace

ENDINGS: dict[Status, str] = {
    "finished": "",
    "budget-spent": "The budget is spent. The same command goes on from here, with a new one.",
    "interrupted": "Interrupted. ratchet work goes on from here, with what is left of the budget.",
    "stopped": "ratchet work goes on from here, with what is left of the budget.",
}


@dataclass(frozen=True)
class WorkRequest:
    workspace: Workspace
    files: list[str]
    proposer: str | None
    dollars: float | None
    again: bool
    yes: bool
    as_json: bool

    def run(self) -> None:
        if self.dollars is not None and not 0 < self.dollars < math.inf:
            raise InputError("--dollars must be a number above 0.", "give one, or leave it out")
        workspace = self.workspace
        config = load_config(workspace.repo.head())
        with open_journal(workspace) as journal:
            run = self._open_run(journal, config)
            agent = f"claude {config.agent.model or ''}".strip()
            plan = make_plan(workspace, journal, run, agent, self.again)
            shift = None
            status: Status = "finished"
            if plan.tasks:
                for track in dict.fromkeys(task.target.track for task in plan.tasks):
                    note_uncommitted_inputs(workspace, track, "")
                agreed = agree(workspace.repo.identity(), work_scope_screen(plan, run, config.agent), self.yes)
                run = run.agreed_for(task.target for task in plan.tasks)
                shift = Shift(workspace, journal, run, config.agent, agreed, _tell)
                status = shift.work(plan.tasks)
            else:
                journal.set_open_run(None)
        self._report(plan, shift, status)

    def _open_run(self, journal: Journal, config: Config) -> OpenRun:
        """A run that was cut short goes on with its files and its budget, unless options give others.

        Its agent goes on only with the subjects that it was agreed to for.
        """
        is_default_agent = config.section(AdapterConfig).proposer == "claude"
        earlier = OpenRun(files=[], agent=is_default_agent, dollars=config.agent.dollars)
        if journal.open_run and not self.again:
            earlier = journal.open_run
            say(["This goes on with a run that was cut short. --again would start afresh."], stderr=True)
        return OpenRun(
            files=list(dict.fromkeys([*earlier.files, *map(self.workspace.location, self.files)])),
            agent=self.proposer == "claude" if self.proposer else earlier.agent,
            dollars=self.dollars or earlier.dollars,
            spent=earlier.spent,
            only=None if self.proposer or is_default_agent else earlier.only,
        )

    def _report(self, plan: Plan, shift: Shift | None, status: Status) -> None:
        queue = load_queue(self.workspace)
        failures = {name: str(error) for name, error in plan.failures.items()} | (shift.failures if shift else {})
        spent = shift.purse.spent if shift else 0
        data = {
            "status": status,
            "spent_usd": round(spent, 6),
            "sources": {**plan.left_alone, **(shift.outcomes if shift else {})},
            "failures": failures,
            "error": shift and shift.error and {"cause": shift.error.cause, "next_step": shift.error.next_step},
            **dict(queue),
        }
        if shift is None:
            start = ["There is nothing to work on.", *_by_name(plan.left_alone, "  ")]
        else:
            start = [f"Spent ${spent:.2f} of ${shift.purse.dollars:g}."] if shift.run.agent else []
        ending = [str(shift.error)] if shift and shift.error else []
        ending += filter(None, [ENDINGS[status], "Next: ratchet review" if queue.queue else ""])
        sections = [start, queue_screen(queue), _by_name(failures, "Not done: "), paragraphs(ending)]
        say([""] if shift else [], stderr=True, end="\n" if shift else "")
        report(data, join_sections(sections), self.as_json)
        if status == "interrupted":
            raise typer.Exit(130)
        if status == "stopped" or failures:
            raise typer.Exit(2)


def _by_name(texts: dict[str, str], start: str) -> list[str]:
    return paragraphs((f"{name}: {text}" for name, text in texts.items()), start, "    ")


def _tell(text: str) -> None:
    say(wrapped(text, "", "  "), stderr=True)
