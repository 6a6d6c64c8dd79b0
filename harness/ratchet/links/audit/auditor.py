"""Answers the core's questions about the history of the links. A workspace that has none loads no slow library."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ratchet.core.audit.archive import Archive
from ratchet.core.audit.chains import find_chain
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.change import EVERY_FIELD, Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import Step
from ratchet.core.subject import Subject
from ratchet.core.track import Auditor, Recomputed
from ratchet.links.evidence import LinkEvidence, LinkReceipt
from ratchet.links.rules import RULES, SUBJECT
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of
from ratchet.workspace.git import Tree

if TYPE_CHECKING:
    from ratchet.links.audit.history import History

USE_THE_GATE = "has changed without a receipt. Use ratchet link --worktree before you commit, or ratchet adopt after."


class LinkAuditor(Auditor[LinkReceipt]):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def verify(self, receipt: LinkReceipt, *, call_model: bool) -> Recomputed:
        return self._history.recompute(receipt)

    def check(self, base: CheckBase) -> TrackCheck:
        """No score shows that a hand edit's links are right, so it fails even if it loses no ground."""
        step = Step(
            path=RULES, before=digest_of(base.files, RULES), after=digest_of(self._archive.workspace.disk, RULES)
        )
        if find_chain(step, base.branch_receipts) is None:
            return TrackCheck([Reason(code="not-proven", message=f"{RULES} {USE_THE_GATE}", source=SUBJECT)], "")
        return self._history.check(base) if step.after else TrackCheck([], "")

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> LinkEvidence:
        return self._history.adoption_evidence(head, steps)

    def undo_subject(self, head: Tree, receipt: LinkReceipt, target: Target) -> Subject[Any, LinkEvidence]:
        from ratchet.links.subject import LinkSubject  # noqa: PLC0415 - it loads polars and scipy

        if not receipt.steps:
            cause = f"{receipt.id} changed no rule, and only recorded answers."
            raise InputError(cause, "correct an answer with ratchet link --answers FILE, or name an earlier receipt")
        subject = LinkSubject(self._archive.workspace, target, [f"{SUBJECT}.{EVERY_FIELD}"])
        subject.gap = Gap(kind="request", source=SUBJECT, records=0, message=f"Take back {receipt.id}.")
        return subject

    @cached_property
    def _history(self) -> "History":
        from ratchet.links.audit.history import History  # noqa: PLC0415 - it loads polars and scipy

        return History(self._archive)
