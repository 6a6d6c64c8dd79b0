"""Judges an agent's tries and answers without gold, counts them, and has the words for a refusal."""

from typing import Any, NamedTuple

from ratchet.core.briefing import Briefing, Tool, quoted
from ratchet.core.change import Evidence, Retry
from ratchet.core.proposal import Edit, Proposal, Reason, TraceRow
from ratchet.core.proposer import Feedback
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.models import Frozen

MAX_REASONS = 60
DESCRIPTION = (
    "Judges edits on every record, and says what they give and all the reasons for which they would be refused. "
    "It changes nothing and costs no attempt. Each call starts from the files of the brief, so give all your edits."
)


class TryArguments(Frozen):
    edits: list[Edit]
    trace: list[TraceRow] = []


class Verdict(NamedTuple):
    """What becomes of an answer. One without edits has neither evidence nor reasons."""

    evidence: Evidence | None
    """This is set if it passes."""
    reasons: list[Reason]
    goes_back: bool = False
    """Whether it is refused, and the agent may answer again."""


class Trials:
    """One agent's tries and attempts, whoever runs it."""

    def __init__(self, briefing: Briefing[Any], feedback: Feedback, config: AgentConfig) -> None:
        self._briefing = briefing
        self._feedback = feedback
        self._config = config
        self.count = 0
        self.retries: list[Retry] = []
        self.last_passed: Proposal | None = None

    @property
    def tool(self) -> Tool:
        return Tool("try", DESCRIPTION, TryArguments, self.run)

    @property
    def attempts_left(self) -> int:
        return self._config.attempts - len(self.retries)

    def go_on_from(self, earlier: "Trials") -> None:
        self.count, self.retries, self.last_passed = earlier.count, earlier.retries, earlier.last_passed

    def run(self, arguments: TryArguments) -> str:
        if self.count >= self._config.turns:
            return f"All {self._config.turns} tries are used. Give your answer."
        self.count += 1
        evidence, reasons = self._evaluate(Proposal(edits=arguments.edits, trace=arguments.trace))
        if reasons:
            verdict = ["These edits would be refused:", *reason_lines(reasons)]
        else:
            verdict = ["These edits pass every check that needs no gold. Whether the values are right is yours to see."]
        return "\n".join([*verdict, "", *self._briefing.results(evidence)]).strip()

    def judge(self, answer: Proposal) -> Verdict:
        """A refusal costs an attempt, and goes back unless that was the last. To give no edits is no attempt."""
        if not answer.edits:
            return Verdict(None, [])
        evidence, reasons = self._evaluate(answer)
        if not reasons:
            return Verdict(evidence, [])
        if self.attempts_left <= 1:
            return Verdict(None, reasons)
        self.retries.append(Retry.of(answer, reasons))
        return Verdict(None, reasons, goes_back=True)

    def _evaluate(self, proposal: Proposal) -> tuple[Evidence, list[Reason]]:
        evidence = self._feedback(proposal)
        reasons = self._briefing.reasons(evidence)
        if proposal.edits and not reasons:
            self.last_passed = proposal
        return evidence, reasons


def reason_lines(reasons: list[Reason]) -> list[str]:
    lines = []
    for reason in reasons[:MAX_REASONS]:
        field = f" ({reason.field})" if reason.field else ""
        lines.append(f"- {reason.code}{field}: {quoted(reason.message)}")
    if len(reasons) > MAX_REASONS:
        lines.append(f"- and {len(reasons) - MAX_REASONS:,} more")
    return lines


def refusal_text(reasons: list[Reason]) -> str:
    return "\n".join(["That answer was refused, and nothing of it was applied:", *reason_lines(reasons)])
