"""Works through a plan: the built-in proposer goes first, and agents take what is left, several at a time.

All agents share one event loop, so Ratchet judges one proposal at a time. The other cycles' clocks stop meanwhile.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from ratchet.agents.implementer import Implementer, as_no_answer
from ratchet.agents.usage import AgentError, AgentInterruptedError, BudgetError, RequestError, ServiceError, Stopwatch
from ratchet.core import pending, remarks
from ratchet.core.change import Answer
from ratchet.core.cycle import Cycle, begin_cycle
from ratchet.core.proposer import NoAnswerError, Proposed, Proposer
from ratchet.core.queue import describe_gain
from ratchet.core.unattended import describe_error, submit_if_better
from ratchet.work.journal import Journal, OpenRun
from ratchet.work.plan import BUILT_IN, Task
from ratchet.work.purse import Purse, Share
from ratchet.workspace import progress
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import AmbiguityError, InputError, RatchetError
from ratchet.workspace.workspace import Workspace

Status = Literal["finished", "budget-spent", "interrupted", "stopped"]
TICK_SECONDS = 1
PAUSES = (15, 60, 300)
"""The seconds to wait before each further try, while the model's service is down."""


@dataclass
class Shift:
    workspace: Workspace
    journal: Journal
    run: OpenRun
    config: AgentConfig
    agreed: Answer
    tell: Callable[[str], None]
    outcomes: dict[str, str] = field(default_factory=dict)
    """The last thing that was said of each subject."""
    failures: dict[str, str] = field(default_factory=dict)
    """The error that ended the work on each subject. The next run tries it again."""
    error: RatchetError | None = None
    """What stopped the run."""

    def __post_init__(self) -> None:
        self.purse = Purse(self.run.dollars, self.run.spent)
        self._busy = Stopwatch()
        self._waiting: deque[Task] = deque()
        self._outages: Counter[Task] = Counter()
        self._underfunded: set[Task] = set()

    def work(self, tasks: list[Task]) -> Status:
        self.journal.set_open_run(self.run)
        try:
            for done, task in enumerate(tasks):
                progress.report("Matching", done / len(tasks))
                self._use_built_in(task)
            self._waiting.extend(task for task in tasks if task.proposers)
            if self._waiting:
                asyncio.run(self._use_agents())
        except KeyboardInterrupt:
            self.workspace.repo.reopen()
            return "interrupted"
        finally:
            self._save_spending()
        if self.error:
            return "stopped"
        self.journal.set_open_run(None)
        return "budget-spent" if self._waiting else "finished"

    def _use_built_in(self, task: Task) -> None:
        proposer = task.agenda.built_in_proposer()
        if proposer is None or BUILT_IN not in task.proposers:
            return
        try:
            cycle = self._begin(task, proposer)
            proposed = cycle.propose()
            # It costs nothing, so a change that would be refused is not worth a receipt.
            evidence = cycle.feedback(proposed.proposal)
            if evidence.reasons or not proposed.proposal.edits:
                self._say(task, proposer.kind, "it finds nothing to improve")
            else:
                task.advance_draft(cycle, proposed.proposal, evidence)
                self._submit(task, cycle, proposed)
                if task.draft is proposed.proposal and not task.agenda.has_gaps(cycle.subject, evidence):
                    return self._finish(task)
        except AmbiguityError as error:
            self._remark(task, proposer.kind, error)
        except Exception as error:
            task.proposers.remove(BUILT_IN)
            return self._fail(task, proposer.kind, error)
        task.proposers.remove(BUILT_IN)
        self._record(task, finished=[*task.progress.finished, BUILT_IN])

    async def _use_agents(self) -> None:
        running: dict[asyncio.Task[None], Task] = {}
        total = len(self._waiting)
        try:
            while not self.error:
                self._start_cycles(running)
                if not running:
                    break
                names = ", ".join(task.target.name for task in running.values())
                share_done = 1 - (len(self._waiting) + len(running)) / total
                progress.report(f"${self.purse.spent:.2f} of ${self.purse.dollars:g}: {names}", share_done)
                done, _ = await asyncio.wait(running, timeout=TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                for finished in done:
                    del running[finished]
                    finished.result()
                self._save_spending()
        finally:
            for cycle in running:
                cycle.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _start_cycles(self, running: dict[asyncio.Task[None], Task]) -> None:
        while cycles := min(len(self._waiting), self.config.parallel - len(running)):
            share = self.purse.take_share(cycles)
            if share is None:
                break
            task = self._waiting.popleft()
            running[asyncio.create_task(self._agent_cycle(task, share))] = task

    async def _agent_cycle(self, task: Task, share: Share) -> None:
        """A task that has more to do goes to the back, so that every subject has a turn before any has a second."""
        try:
            if outages := self._outages[task]:
                await asyncio.sleep(PAUSES[outages - 1])
            goes_on = await self._ask_agents(task, share)
        except Exception as error:
            self._fail(task, Implementer.kind, error)
            return
        finally:
            self.purse.settle(share)
        if goes_on:
            self._waiting.append(task)

    async def _ask_agents(self, task: Task, share: Share) -> bool:
        """Run one cycle, and return whether the task is to have another."""
        waiting = pending.for_subject(self.workspace, task.target)
        if (waiting.attempt.id if waiting else None) != task.progress.pending:
            self._say(task, Implementer.kind, "not asked, since a person has decided or replaced its change")
            return False
        config = self.config.model_copy(update={"dollars": share.dollars})
        implementer: Implementer[Any] = Implementer(config, partial(task.agenda.briefing, draft=task.draft))
        with self._busy.running():
            cycle = self._begin(task, implementer)
        team = implementer.team(cycle.feedback, self._busy)
        share.meter = lambda: team.account.usage
        try:
            with as_no_answer(team):
                proposed = await team.propose()
        except NoAnswerError as failure:
            with self._busy.running():
                cycle.record_failure(failure)
            return self._after_failure(task, failure.error)
        with self._busy.running(), cycle.keeping(proposed):
            goes_on = task.advance_draft(cycle, proposed.proposal, cycle.feedback(proposed.proposal))
            self._submit(task, cycle, proposed)
        self.failures.pop(task.target.name, None)
        if not goes_on:
            self._finish(task)
        return goes_on

    def _after_failure(self, task: Task, error: Exception) -> bool:
        if isinstance(error, AgentInterruptedError):
            return False
        if isinstance(error, ServiceError):
            self._outages[task] += 1
            if not error.may_pass or self._outages[task] > len(PAUSES):
                self.error = error
            else:
                self._say(task, Implementer.kind, f"{error.summary} It waits {PAUSES[self._outages[task] - 1]} s.")
            return True
        if isinstance(error, BudgetError) and error.limit == "dollars":
            self._say(task, Implementer.kind, "its share of the budget ended before it had an answer")
            is_first_time = task not in self._underfunded
            self._underfunded.add(task)
            return is_first_time
        if isinstance(error, RequestError) or not isinstance(error, AgentError):
            raise error
        self._remark(task, Implementer.kind, error)
        self._finish(task)
        return False

    def _begin(self, task: Task, proposer: Proposer[Any]) -> Cycle[Any, Any]:
        subject = task.agenda.subject(task.target)
        if task.agenda.state(subject) != task.progress.state:
            raise InputError(f"{task.target.name} has changed since this run began.", "run ratchet work again")
        return begin_cycle(self.workspace, subject, proposer, lambda *_: self.agreed)

    def _submit(self, task: Task, cycle: Cycle[Any, Any], proposed: Proposed) -> None:
        change = submit_if_better(task.agenda, cycle, proposed, task.progress.pending)
        if change.status == "pending":
            self._record(task, pending=change.attempt.id)
            text = describe_gain(change)
        elif proposed.proposal.edits:
            text = f"refused ({', '.join(dict.fromkeys(reason.code for reason in change.evidence.reasons))})"
        else:
            text = "it proposes no change"
        self._say(task, cycle.proposer.kind, text)

    def _finish(self, task: Task) -> None:
        """Note that none of the task's proposers has anything more to do."""
        self._record(task, finished=list(dict.fromkeys([*task.progress.finished, BUILT_IN, *task.proposers])))
        task.proposers = []

    def _record(self, task: Task, **progress: object) -> None:
        task.progress = task.progress.model_copy(update=progress)
        self.journal.set_progress(task.target, task.progress)

    def _save_spending(self) -> None:
        self.journal.set_open_run(self.run.model_copy(update={"spent": self.purse.spent}))

    def _fail(self, task: Task, proposer: str, error: Exception) -> None:
        """Even a fault of ours ends only the work on one subject."""
        self._remark(task, proposer, error)
        self.failures[task.target.name] = self.outcomes[task.target.name]

    def _remark(self, task: Task, proposer: str, error: Exception) -> None:
        text = describe_error(task.target, error)
        remarks.add(self.workspace, task.target, [text])
        self._say(task, proposer, text)

    def _say(self, task: Task, proposer: str, text: str) -> None:
        self.outcomes[task.target.name] = text
        self.tell(f"{task.target.name}, {proposer}: {text}")
