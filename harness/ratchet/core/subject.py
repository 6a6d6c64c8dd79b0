"""What one cycle asks of a track: the subject, and the evaluator of changes to it."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from ratchet.core.change import Attempt, Evidence, EvidenceT, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.workspace.files import Recording
from ratchet.workspace.git import Tree

BriefT = TypeVar("BriefT")
EvidenceOut = TypeVar("EvidenceOut", bound=Evidence, covariant=True)


class Evaluator(Protocol[EvidenceOut]):
    """Scores and judges candidates for one subject, against one commit."""

    head: Tree
    base: Recording
    """The files of `head`. The receipt names each one that is read through this."""

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> EvidenceOut:
        """Score the base and the candidate, which is the base with `files` changed, and judge the difference.

        Without `gold`, nothing in the result may derive from right answers, because the proposer will see it.
        """

    def evaluate_base(self, *, gold: bool) -> EvidenceOut:
        """Return the evidence for an attempt that left no candidate to score."""

    def config_edits(self, attempt: Attempt) -> dict[str, str]:
        """Return the text of the config if Ratchet itself changes it, and of any file that it thereby puts to use."""
        return {}


class Subject(Protocol[BriefT, EvidenceT]):
    """The thing that one cycle works on."""

    target: Target
    scope: Scope
    gap: Gap
    """The problem that the cycle starts from."""
    brief: BriefT
    """All that a proposer may see."""
    evaluator: Evaluator[EvidenceT]

    def addressed_gap(self, evidence: EvidenceT) -> Gap:
        """Return the gap that the receipt names, now that the effect of the change is known."""
        return self.gap
