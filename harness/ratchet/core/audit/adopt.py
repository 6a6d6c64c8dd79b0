"""`adopt`: a person takes responsibility for governed files that were committed without a receipt."""

from collections import defaultdict

from ratchet.core import landing
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.coverage import CommitRange
from ratchet.core.change import Answer, Attempt, Change, Effort, Evidence, FileScope, Scope
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.receipts import store
from ratchet.core.receipts.issuing import issue
from ratchet.core.receipts.receipt import Decision, Receipt, Step
from ratchet.core.track import get_track
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def adopt(workspace: Workspace, only: str | None, answer: Answer, reason: str) -> tuple[list[Receipt], str]:
    """Land one receipt for each subject, all in one commit. Return the receipts and the commit."""
    with workspace.locked():
        head = workspace.repo.head()
        archive = Archive(workspace, store.load_committed(head), workspace.cache)
        receipts = []
        for (track, name), steps in _uncovered_steps(head).items():
            if only is not None and name != only:
                continue
            paths = ", ".join(sorted({step.path for step in steps}))
            gap = Gap(kind="request", source=name, records=0, message=f"{paths} was committed without a receipt.")
            evidence = get_track(track).auditor(archive).adoption_evidence(head, name, steps)
            receipts.append(adoption_receipt(head, track, gap, steps, evidence, Decision(answer=answer, reason=reason)))
        if not receipts:
            raise InputError(f"No commit changes {only or 'a governed file'} without a receipt.", "see ratchet audit")
        return receipts, landing.land(workspace, head, receipts, {})


def adoption_receipt(
    head: Tree, track: str, gap: Gap, steps: list[Step], evidence: Evidence, decision: Decision
) -> Receipt:
    """Return the receipt for steps that a person answers for, and that no judge has seen."""
    attempt = Attempt(
        track=track,
        action="adopt",
        name=gap.source,
        gap=gap,
        scope=Scope(files=FileScope(change=sorted({step.path for step in steps}))),
        agreed=decision.answer,
        proposer=Effort(kind="person"),
        proposal=Proposal(edits=[]),
    )
    decision = decision.model_copy(update={"over_warnings": evidence.warning_keys()})
    receipt = issue(Change(attempt, head.commit, evidence), head, "adopted", decision)
    return receipt.model_copy(update={"steps": steps})


def _uncovered_steps(head: Tree) -> dict[tuple[str, str], list[Step]]:
    """Return the steps by track and subject. Each file's steps run from the oldest to the file as it is now."""
    by_subject: dict[tuple[str, str], list[Step]] = defaultdict(list)
    for coverage in reversed(CommitRange.read(head.repo, head.commit).coverage()):
        if coverage.status == "uncovered" and coverage.track:
            owner = get_track(coverage.track).governance.owner(head, coverage.step.path)
            by_subject[coverage.track, owner].append(coverage.step)
    for steps in by_subject.values():
        last_digests = {step.path: step.after for step in steps}
        for path, last in last_digests.items():
            current = digest_of(head, path)
            if last != current:
                steps.append(Step(path=path, before=current, after=current))
    return by_subject
