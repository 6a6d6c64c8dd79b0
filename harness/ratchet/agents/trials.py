"""The `try` tool, which judges edits without gold and writes nothing, and the words for a refusal."""

from typing import Any

from ratchet.core.briefing import Briefing, Tool, quoted
from ratchet.core.proposal import Edit, Proposal, Reason, TraceRow
from ratchet.core.proposer import Feedback
from ratchet.workspace.models import Frozen

MAX_REASONS = 60
DESCRIPTION = (
    "Judges edits on every record, and says what they give and all the reasons for which they would be refused. "
    "It changes nothing and costs no attempt. Each call starts from the files of the brief, so give all your edits."
)


class TryArguments(Frozen):
    edits: list[Edit]
    trace: list[TraceRow] = []


class Trials:
    def __init__(self, briefing: Briefing[Any], feedback: Feedback, limit: int) -> None:
        self._briefing = briefing
        self._feedback = feedback
        self._limit = limit
        self.count = 0
        self.last_passed: Proposal | None = None

    @property
    def tool(self) -> Tool:
        return Tool("try", DESCRIPTION, TryArguments, self.run)

    def run(self, arguments: TryArguments) -> str:
        if self.count >= self._limit:
            return f"All {self._limit} tries are used. Give your answer."
        self.count += 1
        proposal = Proposal(edits=arguments.edits, trace=arguments.trace)
        evidence = self._feedback(proposal)
        if reasons := self._briefing.reasons(evidence):
            verdict = ["These edits would be refused:", *reason_lines(reasons)]
        else:
            verdict = ["These edits pass every check that needs no gold. Whether the values are right is yours to see."]
            if proposal.edits:
                self.last_passed = proposal
        return "\n".join([*verdict, "", *self._briefing.results(evidence)]).strip()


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
