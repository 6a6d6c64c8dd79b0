"""Answers the core's questions about the history of prompts."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ratchet.core.audit.archive import Archive
from ratchet.core.audit.chains import steps_for
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.audit.coverage import CommitRange
from ratchet.core.change import FileScope, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt, Step
from ratchet.core.subject import Subject
from ratchet.core.track import Auditor, Recomputed
from ratchet.prompts.audit.verify import differences
from ratchet.prompts.config_edits import ConfigEdit
from ratchet.prompts.evaluator import PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.prompts.setups import PATH_PREFIX, prompt_files, setup_digests, setup_path, without_text
from ratchet.prompts.views.figures import describe_receipt
from ratchet.prompts.working_files import WorkingFiles
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of
from ratchet.workspace.git import Tree

USE_THE_GATE = "has changed without a receipt. Use ratchet prompt compare before you commit, or ratchet adopt after."


class UndoSubject(Subject[None, PromptEvidence]):
    def __init__(self, head: Tree, receipt: PromptReceipt, target: Target) -> None:
        message = f"Take back {receipt.id}. The earlier prompt is not measured again."
        edit = ConfigEdit(values=receipt.earlier_values) if receipt.file else None
        self.target = target
        paths = [step.path for step in receipt.steps]
        self.scope = Scope(files=FileScope(change=[*paths, CONFIG] if receipt.earlier_values else paths))
        self.gap = Gap(kind="request", source=target.name, records=0, message=message)
        self.brief = None
        self.evaluator = PromptEvaluator(head, target.name, edit)


class PromptAuditor(Auditor[PromptReceipt]):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def verify(self, receipt: PromptReceipt, *, call_model: bool) -> Recomputed:
        return Recomputed(list(differences(self._archive, receipt, call_model=call_model)))

    def check(self, base: CheckBase) -> TrackCheck:
        """Find each prompt and set-up that differs from the base's, with no chain of receipts between the two."""
        prompts = prompt_files(self._archive.workspace.disk.read(CONFIG))
        changed = dict(self._changed_setups(base)) | dict(self._changed_files(base, prompts))
        reasons = [
            Reason(code="not-proven", message=f"{what} {USE_THE_GATE}", source=name) for name, what in changed.items()
        ]
        notes = [describe_receipt(receipt) for receipt in store.of_type(base.branch_receipts, PromptReceipt)]
        return TrackCheck(reasons, "no prompt has changed without a receipt" if prompts else "", notes=notes)

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> PromptEvidence:
        return PromptEvidence.of(name, None)

    def undo_subject(self, head: Tree, receipt: PromptReceipt, target: Target) -> UndoSubject:
        change = receipt.setup_change
        if change and change[1] != without_text(setup_digests(head).get(setup_path(receipt.name))):
            cause = f"The model or the code of {receipt.name} has changed since {receipt.id}."
            raise InputError(cause, f"edit it back by hand, then ratchet prompt compare {receipt.name}")
        return UndoSubject(head, receipt, target)

    def _changed_files(self, base: CheckBase, prompts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        # Prompts are matched by name, or pointing the config at another file would get round the check.
        base_paths = prompt_files(base.files.read(CONFIG))
        for receipt in store.of_type(base.base_receipts, PromptReceipt):
            if written := [receipt.file] if receipt.file else [step.path for step in receipt.steps if step.after]:
                base_paths[receipt.name] = written[-1]
        for name, path in prompts.items():
            start = digest_of(base.files, base_paths.get(name, path))
            approved = _last_digest(path, start, digest_of(base.files, path), base.branch_receipts)
            if digest_of(self._archive.workspace.disk, path) != approved:
                yield name, path

    def _changed_setups(self, base: CheckBase) -> Iterator[tuple[str, str]]:
        workspace = self._archive.workspace
        head = workspace.repo.head()
        if base.base_receipts:
            starts = self._approved_setups(head, store.of_type(base.base_receipts, PromptReceipt))
        else:
            # A prompt that the branch adds starts from the set-up that its first receipt records.
            steps = [step for receipt in reversed(base.branch_receipts) for step in receipt.settings]
            starts = {step.path: first for step in steps if (first := step.before or step.after)}
            starts |= setup_digests(base.files)
        current = setup_digests(WorkingFiles(workspace, head)) if starts else {}
        for path, start in starts.items():
            name = path.removeprefix(PATH_PREFIX)
            approved = _last_digest(path, start, start, base.branch_receipts, without_text)
            # The receipts of version 0.1.0 know nothing of pairs.
            pairs = [step.after for _, step in steps_for(path, base.base_receipts or base.branch_receipts)]
            if approved and without_text(current.get(path)) != approved:
                yield name, f"The model, system text, code or depends of {name}"
            elif approved and pairs and current.get(path) not in pairs:
                yield name, f"The text and the model of {name} were never measured together, so their pairing"

    def _approved_setups(self, head: Tree, receipts: Sequence[PromptReceipt]) -> dict[str, str]:
        """Return each set-up as the receipts left it. Where none records it, git tells how it stood after the last."""
        recorded = {path: digest for path, digest in store.approved_settings(receipts).items() if digest}
        setups = setup_digests(head) | recorded
        last_receipts = {setup_path(receipt.name): receipt for receipt in receipts}
        for path, receipt in last_receipts.items():
            if path in setups and path not in recorded and not head.repo.is_shallow:
                commit = head.repo.run("rev-list", "-1", head.commit, "--", store.receipt_path(receipt.id))
                # The changes come newest first, so the oldest has the last word.
                for change in CommitRange.read(head.repo, f"{commit}..{head.commit}").coverage():
                    if change.step.path == path and change.step.before:
                        setups[path] = change.step.before
        return setups


def _last_digest(
    path: str,
    start: str | None,
    at_base: str | None,
    receipts: Sequence[Receipt],
    part: Callable[[str | None], str | None] = lambda digest: digest,
) -> str | None:
    """Follow the receipts' steps on a file or a set-up, from the prompt's base version or from the file's own.

    `part` picks what is compared of each digest. An adoption answers for how things stand, whatever came before.
    """
    reached = {part(start), part(at_base), None}
    last = part(start)
    for receipt in receipts:
        for _, step in steps_for(path, [receipt]):
            before, after = part(step.before), part(step.after)
            # A climb leaves the set-up as it is, which must not undo a change to that from another branch.
            is_no_change = before == after and step in receipt.settings
            if receipt.status == "adopted" or (before in reached and not is_no_change):
                last = after
                reached.add(last)
    return last
