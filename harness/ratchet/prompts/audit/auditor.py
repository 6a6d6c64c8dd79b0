"""Answers the core's questions about the history of prompts."""

from collections.abc import Sequence

from ratchet.core.audit.archive import Archive
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.change import FileScope, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt, Step
from ratchet.core.subject import Subject
from ratchet.core.track import Auditor, Recomputed
from ratchet.prompts.audit.governance import prompt_files
from ratchet.prompts.audit.recheck import UnmeasuredEvaluator
from ratchet.prompts.audit.verify import differences
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import digest_of
from ratchet.workspace.git import Tree


class UndoSubject(Subject[None, PromptEvidence]):
    def __init__(self, head: Tree, receipt: PromptReceipt, target: Target) -> None:
        message = f"Take back {receipt.id}. The earlier prompt is not measured again."
        self.target = target
        self.scope = Scope(files=FileScope(change=[step.path for step in receipt.steps]))
        self.gap = Gap(kind="request", source=target.name, records=0, message=message)
        self.brief = None
        self.evaluator = UnmeasuredEvaluator(head, target.name)


class PromptAuditor(Auditor[PromptReceipt]):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def verify(self, receipt: PromptReceipt, *, call_model: bool) -> Recomputed:
        return Recomputed(list(differences(self._archive, receipt, call_model=call_model)))

    def check(self, base: CheckBase) -> TrackCheck:
        """Find each prompt that differs from the base's, with no chain of receipts between the two."""
        disk = self._archive.workspace.disk
        # Prompts are matched by name, or pointing the config at another file would get round the check.
        base_paths = prompt_files(base.files.read(CONFIG))
        for receipt in store.of_type(base.base_receipts, PromptReceipt):
            if written := [step.path for step in receipt.steps if step.after]:
                base_paths[receipt.name] = written[-1]
        prompts = prompt_files(disk.read(CONFIG))
        reasons = []
        for name, path in prompts.items():
            start = digest_of(base.files, base_paths.get(name, path))
            approved = _last_digest(path, start, digest_of(base.files, path), base.branch_receipts)
            if digest_of(disk, path) != approved:
                message = (
                    f"{path} has changed without a receipt. Use ratchet prompt climb, or commit and ratchet adopt."
                )
                reasons.append(Reason(code="not-proven", message=message, source=name))
        return TrackCheck(reasons, "no prompt has changed without a receipt" if prompts else "")

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> PromptEvidence:
        return PromptEvidence.of(name, None)

    def undo_subject(self, head: Tree, receipt: PromptReceipt, target: Target) -> UndoSubject:
        return UndoSubject(head, receipt, target)


def _last_digest(path: str, start: str | None, at_base: str | None, receipts: Sequence[Receipt]) -> str | None:
    """Follow the receipts' steps on a file, from the prompt's base version or from the file's own."""
    reached = {start, at_base, None}
    last = start
    for receipt in receipts:
        for step in receipt.steps:
            if step.path == path and step.before in reached:
                last = step.after
                reached.add(last)
    return last
