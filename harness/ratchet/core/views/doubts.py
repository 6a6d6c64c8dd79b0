"""What agents leave for the person to weigh: the proposer's questions, and the reviewer's advice."""

from ratchet.core.change import Attempt
from ratchet.core.proposal import Advice, Finding
from ratchet.core.remarks import ASKS


def doubts(attempt: Attempt) -> dict[str, list[str]]:
    """Return the agents' words under a heading of ours. A heading may have none."""
    found = {}
    if attempt.proposal.questions:
        found[ASKS] = attempt.proposal.questions
    if advice := attempt.advice:
        if advice.earlier:
            found["The proposer changed its edits after the reviewing agent found:"] = _texts(advice.earlier)
        found[_heading(advice)] = _texts(advice.findings)
    return found


def _heading(advice: Advice) -> str:
    if advice.failure:
        return f"No agent has reviewed these edits. {advice.failure}"
    if not advice.findings:
        return "The reviewing agent finds nothing wrong in these edits."
    heard = ", which the proposer heard and did not follow" if advice.is_heard else ""
    return f"The reviewing agent's advice on these edits{heard}:"


def _texts(findings: list[Finding]) -> list[str]:
    return [f"{finding.field}: {finding.problem}" if finding.field else finding.problem for finding in findings]
