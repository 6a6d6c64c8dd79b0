"""One cycle's agents: the implementer answers until its edits pass, and hears once what the reviewer finds."""

from typing import Any

from ratchet.agents import reviewer
from ratchet.agents.session import Session
from ratchet.agents.trials import Trials, Verdict, refusal_text
from ratchet.agents.usage import Account, AgentError, BudgetError, Stopwatch
from ratchet.core.briefing import Briefing
from ratchet.core.change import Effort, Evidence
from ratchet.core.proposal import Advice, Proposal
from ratchet.core.proposer import Feedback, Proposed
from ratchet.workspace.config import CONFIG, AgentConfig

REVIEWERS_SHARE = 0.25
"""The CLI's limit is set when it starts, so this much of the dollars is kept from the implementer."""
LAST_TRY = "The agent gave no answer that passes. These are the last edits that passed its try."


class Team:
    def __init__(
        self, briefing: Briefing[Any], feedback: Feedback, config: AgentConfig, busy: Stopwatch | None = None
    ) -> None:
        self._briefing = briefing
        self._config = config
        self._attempts = 0
        self.trials = Trials(briefing, feedback, config)
        self.account = Account(config, busy=busy)

    @property
    def effort(self) -> Effort:
        counts = {"attempts": self._attempts, "retries": self.trials.retries, "tries": self.trials.count}
        return self.account.usage.effort.model_copy(update=counts)

    async def propose(self) -> Proposed:
        briefing = self._briefing
        tools = [self.trials.tool, *briefing.tools()]
        share = 1 - REVIEWERS_SHARE if self._config.reviewer else 1
        advice = None
        session = Session("implementer", briefing.files, Proposal, self.account, briefing.definitions, tools, share)
        async with session:
            proposal, evidence = await self._first_answer(session)
            if evidence and self._config.reviewer:
                proposal, advice = await self._reviewed(session, proposal, evidence)
        return Proposed(proposal, self.effort, advice, None if evidence else self.trials.last_passed)

    async def _first_answer(self, session: Session[Proposal]) -> tuple[Proposal, Evidence | None]:
        """What has been paid for is judged, even if the agent fails or the budget ends before it is done."""
        questions: list[str] = []
        try:
            proposal, evidence = await self._answer(session, self._briefing.text)
            if evidence or not proposal.edits or self.trials.last_passed is None:
                return proposal, evidence
            questions = proposal.questions
        except AgentError:
            if self.trials.last_passed is None:
                raise
        proposal = self.trials.last_passed.model_copy(update={"summary": LAST_TRY, "questions": questions})
        self._attempts = max(self._attempts, 1)
        return proposal, self._judge(proposal).evidence

    async def _answer(self, session: Session[Proposal], text: str) -> tuple[Proposal, Evidence | None]:
        """Return the agent's last answer, with its evidence if it passes."""
        proposal = await session.ask(text)
        while True:
            self._attempts += bool(proposal.edits)
            verdict = self._judge(proposal)
            if not verdict.goes_back:
                return proposal, verdict.evidence
            try:
                proposal = await session.ask(refusal_text(verdict.reasons))
            except BudgetError:
                self.trials.retries.pop()  # It was the last attempt after all.
                return proposal, None

    def _judge(self, proposal: Proposal) -> Verdict:
        with self.account.working():
            return self.trials.judge(proposal)

    async def _reviewed(
        self, session: Session[Proposal], proposal: Proposal, evidence: Evidence
    ) -> tuple[Proposal, Advice]:
        """Whatever goes wrong from here on, the edits that passed still reach the person."""
        advice = await self._review(evidence, REVIEWERS_SHARE)
        if not advice.findings:
            return proposal, advice
        try:
            revised, evidence_now = await self._answer(session, reviewer.findings_text(advice.findings))
        except AgentError:
            return proposal, advice
        if evidence_now is None:
            questions = list(dict.fromkeys([*proposal.questions, *revised.questions]))
            proposal = proposal.model_copy(update={"questions": questions})
        elif _edited(evidence_now) == _edited(evidence):
            proposal = revised
        else:
            again = await self._review(evidence_now, 1)
            return revised, again.model_copy(update={"earlier": advice.findings})
        return proposal, advice.model_copy(update={"is_heard": True})

    async def _review(self, evidence: Evidence, share: float) -> Advice:
        try:
            return Advice(findings=await reviewer.review(self._briefing, evidence, self.account, share))
        except AgentError as error:
            return Advice(failure=error.summary)


def _edited(evidence: Evidence) -> dict[str, str | None]:
    """Ratchet's own edit of the config names the attempt, and so differs every time."""
    return {path: text for path, text in evidence.files.items() if path != CONFIG}
