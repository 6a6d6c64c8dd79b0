"""The acceptance gate, which both tracks share: a change waits here, and leaves with a receipt."""

import shlex
from collections.abc import Callable

from ratchet import landing, pending
from ratchet.core.gaps import Gap
from ratchet.models.change import Answer, Change, Findings, Scope, Target
from ratchet.receipts import looks, store
from ratchet.receipts.issuing import issue
from ratchet.receipts.statement import Decision, Receipt, Status, serialize
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import EvidenceError, InputError
from ratchet.workspace.files import encoded
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

Agree = Callable[[Gap, Scope], Answer]
"""The scope gate: a person's answer, or an exception."""
Examine = Callable[[Workspace, Tree, Change], Findings]
"""A track's way to examine a change again, on the branch and the data as they are now."""


def submit(workspace: Workspace, change: Change) -> Change:
    """A change that passed waits, in place of any earlier one for its source. A refused one leaves its receipt."""
    with workspace.locked():
        if change.status == "refused":
            workspace.repo.update_refs(_closing(workspace, change, "refused"))
            return change
        refs: dict[str, str | None] = {pending.ref(workspace, change): pending.commit(workspace, change)}
        earlier = replaced_by(workspace, change.attempt)
        if earlier and earlier.attempt.id != change.attempt.id:
            refs |= _closing(workspace, earlier, "replaced")
        workspace.repo.update_refs(refs)
    return change


def replaced_by(workspace: Workspace, target: Target) -> Change | None:
    """The pending change that a new one for this source or prompt would replace."""
    changes = pending.waiting(workspace)
    return next((one for one in changes if (one.attempt.track, one.attempt.name) == (target.track, target.name)), None)


def review(workspace: Workspace, wanted: str | None, examine: Examine) -> Change:
    """The change with its evidence as of now. From here on, approval is bound to that evidence."""
    change, head = pending.choose(workspace, wanted), workspace.repo.head()
    current = Change(attempt=change.attempt, base=head.commit, findings=examine(workspace, head, change))
    if current != change:
        with workspace.locked():
            # Another command may have decided it meanwhile.
            pending.choose(workspace, change.attempt.id)
            refs = {pending.ref(workspace, change): pending.commit(workspace, current)}
            workspace.repo.update_refs(_closing(workspace, current, "refused") if current.findings.reasons else refs)
    return current


def approve(
    workspace: Workspace, wanted: str | None, examine: Examine, answer: Answer, waive: list[str], reason: str | None
) -> tuple[Receipt, str]:
    """Lands the change and its receipt as one commit, and returns the receipt and the commit."""
    with workspace.locked():
        shown, head = pending.choose(workspace, wanted), workspace.repo.head()
        change = Change(attempt=shown.attempt, base=head.commit, findings=examine(workspace, head, shown))
        _require_same(shown, change)
        _require_waivers(change, waive, reason)
        decision = Decision(answer=answer, reason=reason, waived=change.findings.losses, over_warnings=change.warnings)
        receipt = issue(change, head, "approved", decision)
        [receipt], commit = land(workspace, head, [receipt], encoded(change.findings.files))
    return receipt, commit


def reject(workspace: Workspace, wanted: str | None, answer: Answer, reason: str) -> Change:
    with workspace.locked():
        change = pending.choose(workspace, wanted)
        workspace.repo.update_refs(_closing(workspace, change, "rejected", Decision(answer=answer, reason=reason)))
    return change


def land(
    workspace: Workspace, head: Tree, receipts: list[Receipt], files: dict[str, bytes | None]
) -> tuple[list[Receipt], str]:
    """Commits `files` with their receipts and with those that were held back. The caller has the lock."""
    history = store.every(workspace)
    sequence = 1 + max((earlier.sequence or 0 for earlier in history), default=0)
    receipts = [
        one.model_copy(update={"sequence": sequence, "failed_first": _failed_first(history, one)}) for one in receipts
    ]
    issued = {store.receipt_path(receipt.id): serialize(receipt) for receipt in receipts}
    commit = landing.land(workspace.repo, head, {**files, **_held_files(workspace, head), **issued}, _message(receipts))
    _tidy(workspace, commit)
    return receipts, commit


def record(workspace: Workspace) -> list[str]:
    """Commits the receipts that were held back, and returns their paths."""
    with workspace.locked():
        head = workspace.repo.head()
        files = _held_files(workspace, head)
        if files:
            attempts = sum(not path.startswith(looks.FOLDER) for path in files)
            what = f"{attempts} attempt{'s' * (attempts > 1)} that did not land" if attempts else "the ledger of looks"
            message = f"Record {what}\n"
            _tidy(workspace, landing.land(workspace.repo, head, files, message))
    return sorted(files)


def recover(workspace: Workspace) -> str | None:
    """Settles a commit that was interrupted, and says how it ended."""
    repo = workspace.repo
    if repo.resolve(landing.journal(repo)) is None:
        return None
    with workspace.locked(wait=False) as ours:
        commit = repo.resolve(landing.journal(repo))
        if commit is None or not ours:
            return None
        subject = repo.run("log", "-1", "--format=%s", "--no-show-signature", commit)
        if landing.resume(repo, commit):
            _tidy(workspace, commit)
            return f'An interrupted command had landed "{subject}" as {commit[:12]}. Your files now match it.'
        landing.close(repo, {})
        return f'An interrupted command had not landed "{subject}". What was pending is still pending.'


def _closing(
    workspace: Workspace, change: Change, status: Status, decision: Decision | None = None
) -> dict[str, str | None]:
    receipt = issue(change, Tree(workspace.repo, change.base), status, decision)
    blob = workspace.repo.store(serialize(receipt))
    return {store.held_ref(workspace, receipt.id): blob, pending.ref(workspace, change): None}


def _held_files(workspace: Workspace, head: Tree) -> dict[str, bytes | None]:
    files = {store.receipt_path(receipt_id): data for receipt_id, data in store.held(workspace).items()}
    return {path: data for path, data in {**files, **looks.held(workspace)}.items() if path not in head.entries}


def _tidy(workspace: Workspace, commit: str) -> None:
    """Drops the refs of every attempt whose receipt is in `commit`."""
    entries = Tree(workspace.repo, commit).entries
    # A commit on a detached HEAD may be left behind, and the attempts that failed should not go with it.
    folders = [workspace.refs("pending"), *[workspace.refs("receipts")] * (not workspace.repo.detached)]
    refs = ((folder, name) for folder in folders for name in workspace.repo.refs(folder))
    landing.close(
        workspace.repo, {f"{folder}/{name}": None for folder, name in refs if store.receipt_path(name) in entries}
    )


def _require_same(shown: Change, current: Change) -> None:
    def evidence(change: Change) -> object:
        findings, base = change.findings, change.findings.regime.files
        texts = {path: (base.get(path), text) for path, text in findings.files.items() if path != CONFIG}
        figures = [side and side.of(findings.affected) for side in (findings.before, findings.after)]
        return texts, figures, findings.losses, findings.fields

    if current.findings.reasons or evidence(shown) != evidence(current):
        now = f" It would now be refused: {current.findings.reasons[0].message}" if current.findings.reasons else ""
        raise EvidenceError(
            f"The evidence for {shown.attempt.id} is stale: the branch or the data has changed since.{now}",
            f"ratchet review {shown.attempt.id}",
        )


def _require_waivers(change: Change, waive: list[str], reason: str | None) -> None:
    losses = change.findings.losses
    if needless := [key for key in waive if not any(loss.within([key]) for loss in losses)]:
        raise InputError(f"This change loses nothing in {needless[0]}.", "leave that --waive out")
    if unwaived := sorted({loss.key for loss in losses if not loss.within(waive)}):
        raise EvidenceError(f"This change gives ground back in {', '.join(unwaived)}.", approve_command(change))
    if losses and not reason:
        raise InputError("A waiver needs a reason, which the receipt keeps.", approve_command(change))


def approve_command(change: Change) -> str:
    waivers = "".join(f" --waive {shlex.quote(key)}" for key in change.waivers)
    return f"ratchet approve {change.attempt.id}{waivers}{' --reason TEXT' if waivers else ''}"


def _failed_first(history: list[Receipt], receipt: Receipt) -> list[str]:
    same = [one for one in history if (one.track, one.name) == (receipt.track, receipt.name)]
    claimed = {earlier for one in same for earlier in one.failed_first}
    return [one.id for one in same if not one.landed and one.id not in claimed]


def _message(receipts: list[Receipt]) -> str:
    fields = list(dict.fromkeys(row.field for one in receipts for row in one.trace if row.source == one.name))
    detail = f": {', '.join(fields)}" if receipts[0].action == "fix" and 0 < len(fields) <= 3 else ""
    subject = f"{receipts[0].action.capitalize()} {', '.join(one.name for one in receipts)}{detail}"
    gaps, trailers = [one.gap.message for one in receipts], [f"Ratchet-Receipt: {one.id}" for one in receipts]
    return "".join(f"{' '.join(line.split())}\n" for line in (subject, "", *gaps, "", *trailers))
