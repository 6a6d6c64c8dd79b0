"""What `work` and `mcp` ask of a track, whose cycles they start without a command of its own."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from ratchet.core.briefing import Briefing, ToolSpec
from ratchet.core.change import EvidenceT, Scope, Target
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Proposer
from ratchet.core.subject import Subject
from ratchet.workspace.config import AgentConfig

BriefT = TypeVar("BriefT")


class Comparison(NamedTuple):
    """One candidate beside another for the same subject."""

    worse: list[str]
    """A sentence for each way in which it is worse."""
    gains: bool
    """Whether some count or score is better."""
    differs: bool
    """Whether any of its output is different."""
    rewrites: bool = False
    """Whether it changes or takes away any value that the other gives."""


class Agenda(Protocol[BriefT, EvidenceT]):
    def targets(self, files: Sequence[str]) -> list[Target]:
        """Return a target for each of these new files that the track takes, and then one for each of its subjects.

        The files are as `Workspace.location` gives them.
        """

    def subject(self, target: Target) -> Subject[BriefT, EvidenceT]:
        """Return the subject, with a scope that shares no file with that of another."""

    def requested_subject(self, target: Target, options: Mapping[str, Any]) -> Subject[BriefT, EvidenceT]:
        """Return the subject of a briefing that a person opened with these options of the track's own command."""
        return self.subject(target)

    def tools(self) -> list[ToolSpec]:
        """Return the tools that its briefings have. An MCP client asks for them before there is a briefing."""
        return []

    def not_compared(self, subject: Subject[BriefT, EvidenceT]) -> list[str]:
        """Return the other subjects that its evaluator does without, because they cannot be read."""
        return []

    def check_gold(self, subject: Subject[BriefT, EvidenceT]) -> None:
        """Raise a `RatchetError` if the right answers could score no change, so that none is paid for."""
        subject.evaluator.evaluate_base(gold=True)

    def state(self, subject: Subject[BriefT, EvidenceT]) -> str:
        """Return a digest of what a proposer would start from. While it stays the same, `work` does not try again."""

    def briefing(
        self, brief: BriefT, scope: Scope, config: AgentConfig, draft: Proposal | None = None
    ) -> Briefing[EvidenceT]:
        """Return what agents are given. `draft` is the best answer so far, which they are to improve on."""

    def sends(self, config: AgentConfig) -> list[str]:
        """Return the most that any briefing sends, for a scope that is agreed before there is one."""

    def built_in_proposer(self) -> Proposer[BriefT] | None:
        """Return the proposer that costs nothing and goes first."""
        return None

    def has_gaps(self, subject: Subject[BriefT, EvidenceT], evidence: EvidenceT | None) -> bool:
        """Tell whether anything is left to do, as the subject is or with a change that was evaluated without gold."""

    def compare(self, subject: Subject[BriefT, EvidenceT], old: EvidenceT, new: EvidenceT) -> Comparison:
        """Compare two changes that passed. Either both were evaluated with gold, or neither."""
