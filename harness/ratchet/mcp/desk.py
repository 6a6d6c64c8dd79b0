"""What one server has open, and who has agreed to it. An agent names a subject, and never a path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ratchet.agents.handover import RECORDS, Handover, Handovers
from ratchet.agents.implementer import ANY_CLIENT
from ratchet.agents.trials import refusal_text
from ratchet.core import remarks
from ratchet.core.agenda import Agenda
from ratchet.core.briefing import ToolSpec, quoted
from ratchet.core.change import Answer, Target
from ratchet.core.proposal import Proposal
from ratchet.core.track import all_tracks
from ratchet.core.unattended import describe_error
from ratchet.mcp.assignment import Assignment, Offer
from ratchet.mcp.errors import AgreementNeededError, ToolError
from ratchet.workspace.workspace import Workspace

HOW_TO_AGREE = (
    "A person must agree to this scope before any data is sent. Ask them to start this server with --yes, "
    "or to open a briefing in their terminal: ratchet fix SOURCE --subagent brief, "
    "or ratchet onboard FILE --subagent brief. Then call brief again."
)
HAS_ENDED = "This subject has had its cycle, and a further one needs a new agreement."
HAS_CHANGED = "The scope has changed since it was agreed."
SUBMITTED = (
    "Your edits are with the person, who finds the outcome with `ratchet review`. You will not hear it. "
    "This subject is closed."
)
ABSTAINED = "You have proposed no change. Your summary and questions are with the person. This subject is closed."
LAST_ATTEMPT = "That was the last attempt. It is on record, and this subject is closed."
FAILED = "Ratchet could not do that. The cause can quote data, so it is for the person, in `ratchet review`."


class Caller(NamedTuple):
    client: str
    agreed_scope: str | None = None
    """The text of a scope to which the person has just agreed in that client."""


class Desk:
    """With `yes`, the person has agreed beforehand to one cycle on each subject as it stands."""

    def __init__(self, workspace: Workspace, files: Sequence[str], yes: bool) -> None:
        self._workspace = workspace
        self._files = files
        self._yes = yes
        self._handovers = Handovers(workspace.root, workspace.own_folder(RECORDS))
        self._open: dict[str, Assignment] = {}
        self._ended: dict[str, str] = {}
        """The state that each subject was in when its cycle ended. More cycles on it would be more looks at gold."""

    def tools(self) -> list[ToolSpec]:
        return [tool for agenda in self._agendas().values() for tool in agenda.tools()]

    def targets(self) -> dict[str, Target]:
        """Return what can be worked on, by the name that an agent uses for it."""
        found = [target for agenda in self._agendas().values() for target in agenda.targets(self._files)]
        found += [handover.target for handover in self._handovers.load_all()]
        targets: dict[str, Target] = {}
        for target in {(target.track, target.name): target for target in found}.values():
            targets[f"{target.track}/{target.name}" if target.name in targets else target.name] = target
        return targets

    def list_subjects(self) -> str:
        lines = [f"- {name}: {target.action}" for name, target in self.targets().items()]
        if not lines:
            return "There is nothing to work on. A person can name new files on this server's command line."
        return "\n".join(["Call brief with one of these as its subject:", *lines])

    def brief(self, name: str, with_instructions: bool, caller: Caller) -> str:
        """A briefing counts the values that it has shown, so to ask again makes no new one."""
        assignment = self._current(name, caller) if name in self._open else self._assign(name, caller)
        return assignment.brief(with_instructions)

    def run(self, name: str | None, tool: str, arguments: Any, caller: Caller) -> str:
        assignment = self._current(self._name(name), caller)
        with self._hiding_failures(assignment.target):
            reply = assignment.run(tool, arguments)
        if reply is None:
            raise ToolError(f"{assignment.target.name} has no tool {tool}.")
        return reply

    def submit(self, name: str | None, proposal: Proposal, caller: Caller) -> str:
        name = self._name(name)
        assignment = self._current(name, caller)
        target = assignment.target
        trials = assignment.trials
        if trials.attempts_left <= 0:
            raise ToolError("All attempts have been refused.")
        with self._hiding_failures(target):
            _, reasons, goes_back = trials.judge(proposal)
        if goes_back:
            if assignment.is_handed_over:
                self._handovers.refuse(target.name, proposal, reasons)
            raise ToolError(f"{refusal_text(reasons)}\nAttempts left: {trials.attempts_left}.")
        del self._open[name]
        self._ended[name] = assignment.offer.state
        if assignment.is_handed_over:
            self._handovers.close(target.name)
        assignment.finish(proposal, caller.client)
        if reasons:
            raise ToolError(f"{refusal_text(reasons)}\n{LAST_ATTEMPT}")
        return SUBMITTED if proposal.edits else ABSTAINED

    def _name(self, name: str | None) -> str:
        if name is None and len(self._open) == 1:
            [name] = self._open
        if name is None or name not in self._open:
            raise ToolError(f"Give a subject whose brief you have had. These are open: {quoted(list(self._open))}.")
        return name

    def _current(self, name: str, caller: Caller) -> Assignment:
        """Return an open assignment, made anew if there has been a commit or a person has changed its briefing."""
        assignment = self._open[name]
        handover = self._handover(assignment.target)
        if assignment.is_stale or not assignment.goes_with(handover):
            return self._assign(name, caller)
        if handover:
            assignment.trials.retries = list(handover.retries)
        return assignment

    def _assign(self, name: str, caller: Caller) -> Assignment:
        targets = self.targets()
        if name not in targets:
            self._open.pop(name, None)
            raise ToolError(f"There is no subject {quoted(name)}. These can be worked on: {quoted(list(targets))}.")
        target, earlier = targets[name], self._open.get(name)
        agenda, handover = self._agendas()[target.track], self._handover(target)
        with self._hiding_failures(target):
            if handover:
                offer = Offer(agenda, agenda.requested_subject(target, handover.options), ANY_CLIENT)
            else:
                offer = Offer(agenda, agenda.subject(target), f"the model of {caller.client}")
        agreed = self._agreement(name, offer, handover, caller)
        assignment = Assignment(self._workspace, offer, agreed, is_handed_over=handover is not None)
        if earlier and earlier.goes_with(handover):
            assignment.trials.go_on_from(earlier.trials)
        if handover:
            assignment.trials.retries = list(handover.retries)
            self._handovers.keep(handover.model_copy(update={"scope": offer.scope, "agreed": agreed}))
        self._open[name] = assignment
        return assignment

    def _agreement(self, name: str, offer: Offer, handover: Handover | None, caller: Caller) -> Answer:
        """Return the answer that covers this very scope."""
        earlier = self._open.get(name)
        if handover and handover.scope == offer.scope:
            return handover.agreed
        if not handover and earlier and earlier.offer.scope == offer.scope:
            return earlier.agreed
        scope = offer.describe_scope()
        if caller.agreed_scope == scope:
            return Answer(by=self._workspace.repo.identity(), how="client")
        has_ended = not (earlier or handover) and self._ended.get(name) == offer.state
        if self._yes and not has_ended:
            return Answer(by=self._workspace.repo.identity(), how="option")
        why = HAS_ENDED if has_ended else HAS_CHANGED if earlier or handover else ""
        raise AgreementNeededError(scope, f"{why} {HOW_TO_AGREE}".strip())

    def _handover(self, target: Target) -> Handover | None:
        handover = self._handovers.find(target.name)
        return handover if handover and handover.target.track == target.track else None

    def _agendas(self) -> dict[str, Agenda[Any, Any]]:
        return {name: agenda for name, track in all_tracks().items() if (agenda := track.agenda(self._workspace))}

    @contextmanager
    def _hiding_failures(self, target: Target) -> Iterator[None]:
        """An error can quote a cell before the scope is agreed, or one that the scope leaves out."""
        try:
            yield
        except Exception as error:
            remarks.add(
                self._workspace, target, [f"An agent's call through MCP failed: {describe_error(target, error)}"]
            )
            raise ToolError(FAILED) from None
