"""The reviewer: an agent with a fresh context, which looks in edits that pass for what counts cannot show."""

from typing import Any

from ratchet.agents.session import Session
from ratchet.agents.usage import Account
from ratchet.core.briefing import Briefing, quoted
from ratchet.core.change import Evidence
from ratchet.core.proposal import Finding
from ratchet.workspace.models import Frozen

AGENT = "reviewer"
MAX_FINDINGS = 12


class Review(Frozen):
    findings: list[Finding]


async def review(briefing: Briefing[Any], evidence: Evidence, account: Account, share: float) -> list[Finding]:
    """Return what the reviewer finds, or raise an `AgentError`. It may spend this `share` of the account's dollars."""
    with account.working():
        brief = briefing.for_reviewer(evidence)
    session = Session(AGENT, briefing.files, Review, account, briefing.definitions, briefing.tools(), share)
    async with session:
        return (await session.ask(brief)).findings[:MAX_FINDINGS]


def findings_text(findings: list[Finding]) -> str:
    """Return what the implementer hears."""
    lines = ["Those edits pass. A reviewer, which can be wrong, has read them against the schema and finds:"]
    lines += [f"- {quoted(finding.model_dump(exclude_none=True))}" for finding in findings]
    lines.append(
        "Check each. Nothing has been applied, so answer again in full: with corrected edits, or with the same ones "
        "and a summary that says why they are right."
    )
    return "\n".join(lines)
