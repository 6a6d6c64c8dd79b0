"""`review --edit`: a person corrects a pending change, and it is judged again."""

import shutil
import subprocess
from pathlib import Path

from ratchet.core import gate, pending
from ratchet.core.applier import rewrite
from ratchet.core.change import AnyChange, Effort, new_id
from ratchet.core.evaluation import evaluate_attempt
from ratchet.core.proposal import Proposal
from ratchet.core.track import get_track
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import decode, read_text
from ratchet.workspace.git import Repo, Tree
from ratchet.workspace.workspace import Workspace


def amend(workspace: Workspace, wanted: str | None) -> AnyChange:
    """Open the change in an editor, and submit the result in its place.

    A refused amendment leaves the change pending, and the next one starts from the text that was refused.
    """
    change = pending.find(workspace, wanted)
    attempt = change.attempt
    track = get_track(attempt.track)
    path = track.amendable_file(attempt)
    if path is None:
        raise InputError(f"A change made by {attempt.action} cannot be amended.", "reject it, and start again")

    head = workspace.repo.head()
    texts = {file: text for file, text in change.evidence.files.items() if file != CONFIG and text is not None}
    original = texts.get(path) or read_text(head, path) or ""
    draft = workspace.repo.state_dir / "drafts" / attempt.id / Path(path).name
    texts[path] = _edit(workspace.repo, draft, original)
    if texts[path] == original:
        return gate.review(workspace, attempt.id)

    base = Tree(workspace.repo, change.base)
    proposal = Proposal(edits=[rewrite(file, base, text) for file, text in texts.items()])
    update = {"id": new_id(), "proposal": proposal, "proposer": Effort(kind="person"), "revises": attempt.id}
    update["advice"] = None
    update["scope"] = attempt.scope.model_copy(update={"allow_edited": True})
    amended = evaluate_attempt(track.evaluator(workspace, head, change), attempt.model_copy(update=update))
    if amended.status == "pending":
        shutil.rmtree(draft.parent)
    gate.submit(workspace, amended)
    return amended


def _edit(repo: Repo, draft: Path, original: str) -> str:
    if not draft.exists():
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(original.encode())
    # As in git, the editor's setting is a shell command, and the file is its argument.
    editor = repo.try_run("var", "GIT_EDITOR")
    if not editor or subprocess.run(["/bin/sh", "-c", f'{editor} "$@"', editor, draft], check=False).returncode:
        raise SetupError("The editor failed or is not set, so the change is as it was.", "set EDITOR")
    return decode(draft.read_bytes(), draft.name)
