"""`review --edit`: a person corrects a pending change, and it is judged again."""

import shutil
import subprocess
from pathlib import Path

from ratchet import gate, pending
from ratchet.adapters.adapter import adapter_path
from ratchet.adapting.bench import Bench, examine
from ratchet.applier import rewrite
from ratchet.core.proposal import Proposal
from ratchet.models.change import Attempt, Change, Effort
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import decode, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def amend(workspace: Workspace, wanted: str | None) -> Change:
    """A refused amendment leaves the change pending, and the next one starts from the text that was refused."""
    change, head = pending.choose(workspace, wanted), workspace.repo.head()
    attempt, path = change.attempt, adapter_path(change.attempt.name)
    if attempt.action not in ("onboard", "fix"):
        raise InputError(
            f"Only an onboarding or a fix can be amended, not {attempt.action}.", "reject it, and start again"
        )
    texts = {file: text for file, text in change.findings.files.items() if file != CONFIG and text is not None}
    draft = workspace.repo.state_dir / "drafts" / attempt.id / Path(path).name
    if not draft.exists():
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes((texts.get(path) or read_text(head, path) or "").encode())
    # As git does it: the editor's setting is a shell command, and the file is its argument.
    editor = workspace.repo.attempt("var", "GIT_EDITOR")
    if not editor or subprocess.run(["/bin/sh", "-c", f'{editor} "$@"', editor, draft], check=False).returncode:
        raise SetupError("The editor failed or is not set, so the change is as it was.", "set EDITOR")
    edited = {**texts, path: decode(draft.read_bytes(), path)}
    if edited[path] == (texts.get(path) or read_text(head, path)):
        return gate.review(workspace, attempt.id, examine)
    proposal = Proposal(edits=[rewrite(file, Tree(workspace.repo, change.base), text) for file, text in edited.items()])
    kept = attempt.model_dump(exclude={"id"})
    amended = Attempt.model_validate(
        {**kept, "proposal": proposal, "proposer": Effort(kind="person"), "revises": attempt.id}
    )
    findings = Bench(workspace, head, amended).examine(amended)
    if not findings.reasons:
        shutil.rmtree(draft.parent)
    return gate.submit(workspace, Change(attempt=amended, base=head.commit, findings=findings))
