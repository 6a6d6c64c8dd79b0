"""Answers the core's questions about the history of prompts."""

from collections.abc import Iterator, Mapping, Sequence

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
from ratchet.prompts.audit.verify import differences
from ratchet.prompts.edits import WorkingFiles
from ratchet.prompts.evaluator import PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.prompts.setups import PATH_PREFIX, setup_digests, setup_path
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, digest_of
from ratchet.workspace.git import Tree

USE_THE_GATE = "has changed without a receipt. Use ratchet prompt compare before you commit, or ratchet adopt after."


class UndoSubject(Subject[None, PromptEvidence]):
    def __init__(self, head: Tree, receipt: PromptReceipt, target: Target, config: str | None) -> None:
        message = f"Take back {receipt.id}. The earlier prompt is not measured again."
        self.target = target
        paths = [step.path for step in receipt.steps]
        self.scope = Scope(files=FileScope(change=[*paths, CONFIG] if config else paths))
        self.gap = Gap(kind="request", source=target.name, records=0, message=message)
        self.brief = None
        self.evaluator = PromptEvaluator(head, target.name, config)


class PromptAuditor(Auditor[PromptReceipt]):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def verify(self, receipt: PromptReceipt, *, call_model: bool) -> Recomputed:
        return Recomputed(list(differences(self._archive, receipt, call_model=call_model)))

    def check(self, base: CheckBase) -> TrackCheck:
        """Find each prompt and set-up that differs from the base's, with no chain of receipts between the two."""
        prompts = prompt_files(self._archive.workspace.disk.read(CONFIG))
        changed = [*self._changed_files(base, prompts), *self._changed_setups(base)]
        reasons = [Reason(code="not-proven", message=f"{what} {USE_THE_GATE}", source=name) for name, what in changed]
        return TrackCheck(reasons, "no prompt has changed without a receipt" if prompts else "")

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> PromptEvidence:
        return PromptEvidence.of(name, None)

    def undo_subject(self, head: Tree, receipt: PromptReceipt, target: Target) -> UndoSubject:
        if receipt.file is None:
            return UndoSubject(head, receipt, target, None)
        path = setup_path(receipt.name)
        if any(step.after != setup_digests(head).get(path) for step in receipt.settings if step.path == path):
            cause = f"The model or the code of {receipt.name} has changed since {receipt.id}."
            raise InputError(cause, "undo the later changes first; ratchet log lists them")
        config = decode(self._archive.content(CONFIG, receipt.regime.files[CONFIG]), CONFIG)
        return UndoSubject(head, receipt, target, config)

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
        # Without a base commit, a set-up that no receipt records yet is compared with the last commit's.
        starts = setup_digests(head if base.base_receipts else base.files)
        starts |= {path: digest for path, digest in store.approved_settings(base.base_receipts).items() if digest}
        current = setup_digests(WorkingFiles(workspace, head)) if starts else {}
        for path, start in starts.items():
            approved = _last_digest(path, start, start, base.branch_receipts)
            if approved and current.get(path) != approved:
                name = path.removeprefix(PATH_PREFIX)
                yield name, f"The model, system text, code or depends of {name}"


def _last_digest(path: str, start: str | None, at_base: str | None, receipts: Sequence[Receipt]) -> str | None:
    """Follow the receipts' steps on a file or a set-up, from the prompt's base version or from the file's own."""
    reached = {start, at_base, None}
    last = start
    for receipt in receipts:
        # An approval that only records the set-up must not undo a change to it from another branch.
        settings = [step for step in receipt.settings if step.before != step.after or receipt.status == "adopted"]
        for step in (*receipt.steps, *settings):
            if step.path == path and step.before in reached:
                last = step.after
                reached.add(last)
    return last
