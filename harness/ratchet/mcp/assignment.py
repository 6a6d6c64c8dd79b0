"""One subject that an agent works on: its brief, its tries and its attempts."""

from dataclasses import dataclass
from typing import Any

from ratchet.agents import bundled
from ratchet.agents.handover import Handover
from ratchet.agents.implementer import OutsideAgent
from ratchet.agents.trials import Trials
from ratchet.core import pending, remarks
from ratchet.core.agenda import Agenda
from ratchet.core.briefing import Briefing, Tool, quoted
from ratchet.core.change import Answer, Scope, Target
from ratchet.core.cycle import Cycle
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.subject import Subject
from ratchet.core.unattended import describe_error, note_refusal, submit_if_better
from ratchet.core.views.change import scope_screen
from ratchet.workspace.config import load_config
from ratchet.workspace.workspace import Workspace

HOW_TO_ANSWER = (
    "Give your answer as the arguments of `submit`, and not as a reply. Files that add to the brief follow it."
)


class Offer:
    """A subject as the last commit has it, with all that an agent would get. None of it has been sent."""

    def __init__(self, agenda: Agenda[Any, Any], subject: Subject[Any, Any], recipient: str) -> None:
        self.agenda = agenda
        self.subject = subject
        self.state = agenda.state(subject)
        self.config = load_config(subject.evaluator.head).agent
        self.proposer: OutsideAgent[Any] = OutsideAgent(self.config, agenda.briefing, "mcp", recipient)
        self.scope: Scope = self.proposer.extend_scope(subject.brief, subject.scope)

    def describe_scope(self) -> str:
        """Leave out the gap, which can quote data, and whether a change is pending, which depends on gold."""
        target = self.subject.target
        request = f"An agent asks to {target.action} {target.name}, in place of any change that is pending for it."
        gap = Gap(kind="request", source=target.name, records=0, message=request)
        return "\n".join(scope_screen(target.name, gap, self.scope, None))


@dataclass
class Assignment:
    """An offer whose scope a person has agreed to."""

    workspace: Workspace
    offer: Offer
    agreed: Answer
    is_handed_over: bool
    """Whether the person agreed by opening a briefing."""

    def __post_init__(self) -> None:
        self.trials = Trials(self._briefing, self._cycle.feedback, self.offer.config)

    @property
    def target(self) -> Target:
        return self.offer.subject.target

    @property
    def is_stale(self) -> bool:
        return self.offer.subject.evaluator.head.commit != self.workspace.repo.tip("HEAD")

    def goes_with(self, handover: Handover | None) -> bool:
        """Tell whether the subject's open briefing, or the lack of one, is as it was when this began."""
        return handover.agreed == self.agreed if handover else not self.is_handed_over

    def brief(self, with_instructions: bool) -> str:
        briefing = self._briefing
        parts = [bundled.instructions("implementer", briefing.definitions)] if with_instructions else []
        parts += [HOW_TO_ANSWER, briefing.text]
        parts += [
            f"## File {quoted(path)}\n{text}" for path, text in briefing.files.items() if path not in briefing.retold
        ]
        return "\n\n".join(parts)

    def run(self, name: str, arguments: Any) -> str | None:
        """Run `try` or a tool of the briefing. Return None if there is no such tool."""
        tools: dict[str, Tool] = {tool.name: tool for tool in (self.trials.tool, *self._briefing.tools())}
        return tools[name].run(arguments) if name in tools else None

    def finish(self, proposal: Proposal, client: str) -> None:
        """Judge with gold, for the person alone. Nothing comes back from here, not even an error."""
        trials = self.trials
        unused = None if trials.last_passed is proposal else trials.last_passed
        self.offer.proposer.take_answer(proposal, trials.retries, unused, client=client, tries=trials.count)
        try:
            self._submit()
        except Exception as error:
            cause = describe_error(self.target, error)
            remarks.add(self.workspace, self.target, [f"The edits from {client} could not be judged: {cause}"])

    def _submit(self) -> None:
        """Only a person who has agreed to this very cycle has agreed that it replaces what is pending."""
        cycle = self._cycle
        if self.is_handed_over or self.agreed.how != "option":
            change = cycle.run()
            if change.status == "refused":
                note_refusal(self.workspace, change)
            return
        proposed = cycle.propose()
        with cycle.keeping(proposed):
            earlier = pending.for_subject(self.workspace, self.target)
            submit_if_better(self.offer.agenda, cycle, proposed, earlier.attempt.id if earlier else None)

    @property
    def _briefing(self) -> Briefing[Any]:
        return self.offer.proposer.briefing

    @property
    def _cycle(self) -> Cycle[Any, Any]:
        offer = self.offer
        return Cycle(self.workspace, offer.subject, offer.proposer, offer.scope, self.agreed)
