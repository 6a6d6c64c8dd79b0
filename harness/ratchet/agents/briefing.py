"""All that an agent is given. A track prepares it before the scope gate, which can then say what will be sent."""

import json
from dataclasses import dataclass

from ratchet.core.proposal import Proposal, Reason
from ratchet.workspace.files import Files

MAX_REASONS = 12


@dataclass(frozen=True)
class Briefing:
    text: str
    files: dict[str, str]
    """The files in the agent's folder, by path."""
    sends: list[str]
    """The lines in which the scope gate says what is sent."""
    definitions: Files
    """The workspace's files, in which a definition of the agent takes the place of Ratchet's own."""


def quoted(value: object) -> str:
    """Write a value as one line of JSON, which text from the user's data cannot break out of."""
    return json.dumps(value, ensure_ascii=False)


def refusal_text(proposal: Proposal, reasons: list[Reason]) -> str:
    """Return what is added to the brief after an attempt that was refused."""
    answer = quoted(proposal.model_dump(exclude_defaults=True))
    lines = ["\n\n## An earlier answer, refused and not applied", answer, "Why:"]
    for reason in reasons[:MAX_REASONS]:
        field = f" ({reason.field})" if reason.field else ""
        lines.append(f"- {reason.code}{field}: {quoted(reason.message)}")
    return "\n".join(lines)
