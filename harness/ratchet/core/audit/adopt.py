"""`adopt`: a person takes responsibility for governed files that have no receipt, and for deleted receipts."""

from collections import defaultdict
from dataclasses import dataclass, field

from ratchet.core import landing
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.coverage import CommitRange, Deletion
from ratchet.core.change import Answer, Attempt, Change, Effort, Evidence, FileScope, Scope
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.receipts import store
from ratchet.core.receipts.issuing import issue
from ratchet.core.receipts.receipt import Decision, Receipt, Step
from ratchet.core.track import all_tracks, get_track
from ratchet.core.views.text import count
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

Owner = tuple[str, str]
"""A track, and the name of one of its subjects."""


@dataclass
class Claim:
    """What a person answers for in one subject."""

    steps: list[Step] = field(default_factory=list)
    settings: list[Step] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)

    def describe(self) -> str:
        sentences = []
        if paths := sorted({step.path for step in (*self.steps, *self.settings)}):
            sentences.append(f"{', '.join(paths)} was committed without a receipt.")
        if self.deletions:
            sentences.append(f"{count(len(self.restored), 'file')} in receipts/ had been deleted.")
        return " ".join(sentences)

    @property
    def restored(self) -> list[str]:
        return sorted({deletion.path for deletion in self.deletions})


def adopt(workspace: Workspace, only: str | None, answer: Answer, reason: str) -> tuple[list[Receipt], str]:
    """Land one receipt for each subject, all in one commit. Return the receipts and the commit.

    That commit also puts back the receipts that were deleted, so that the record is whole again.
    """
    with workspace.locked():
        head = workspace.repo.head()
        committed = store.load_committed(head)
        archive = Archive(workspace, committed, workspace.cache)
        receipts = []
        files: dict[str, bytes] = {}
        for (track, name), claim in _claims(head, committed).items():
            if only is not None and name != only:
                continue
            gap = Gap(kind="request", source=name, records=0, message=claim.describe())
            evidence = get_track(track).auditor(archive).adoption_evidence(head, name, claim.steps)
            receipt = adoption_receipt(head, track, gap, claim.steps, evidence, Decision(answer=answer, reason=reason))
            receipts.append(receipt.model_copy(update={"restored": claim.restored, "settings": claim.settings}))
            files |= {deleted.path: deleted.content for deleted in claim.deletions if deleted.path not in head.entries}
        if not receipts:
            raise InputError(f"No commit changes {only or 'a governed file'} without a receipt.", "see ratchet audit")
        return receipts, landing.land(workspace, head, receipts, files)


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


def _claims(head: Tree, committed: list[Receipt]) -> dict[Owner, Claim]:
    """Return all that needs adopting. Each file's steps run from the oldest to the file as it is now."""
    commit_range = CommitRange.read(head.repo, head.commit)
    deletions = commit_range.deletions()
    history = store.landed([*committed, *(deletion.receipt for deletion in deletions if deletion.receipt)])
    claims: dict[Owner, Claim] = defaultdict(Claim)
    for coverage in reversed(commit_range.coverage()):
        if coverage.status == "uncovered" and coverage.track:
            claim = claims[_owner(head, coverage.track, coverage.step.path)]
            (claim.settings if coverage.is_settings else claim.steps).append(coverage.step)
    for deletion in deletions:
        if answering := _answering_receipt(deletion, deletions, history):
            claims[answering.track, answering.name].deletions.append(deletion)
    for path, track in _lacking_a_receipt(head, commit_range.governed_files(), history, deletions).items():
        claim = claims[_owner(head, track, path)]
        if all(step.path != path for step in claim.steps):
            current = digest_of(head, path)
            claim.steps.append(Step(path=path, before=current, after=current))
    for claim in claims.values():
        claim.steps += _steps_to_the_present(head, claim.steps)
    _claim_present_settings(head, history, claims)
    return claims


def _claim_present_settings(head: Tree, history: list[Receipt], claims: dict[Owner, Claim]) -> None:
    """Add a step for each group of settings that neither the receipts nor the claims leave as it is now."""
    accepted = store.approved_settings(history)
    accepted |= {step.path: step.after for claim in claims.values() for step in claim.settings}
    for name, track in all_tracks().items():
        for path, current in track.governance.settings(head).items():
            if accepted.get(path) not in (None, current):
                claims[_owner(head, name, path)].settings.append(Step(path=path, before=current, after=current))


def _lacking_a_receipt(
    head: Tree, governed: dict[str, str], history: list[Receipt], deletions: list[Deletion]
) -> dict[str, str]:
    """Return the track of each file that has lost a receipt, or that is not as its last receipt left it.

    After a merge, every commit can be covered while the receipt that landed last names another version.
    """
    approved = {path: step.after for path, step in store.last_steps(history).items()}
    lost = store.last_steps(deletion.receipt for deletion in deletions if deletion.receipt)
    return {
        path: track for path, track in governed.items() if path in lost or approved.get(path) != digest_of(head, path)
    }


def _owner(head: Tree, track: str, path: str) -> Owner:
    return track, get_track(track).governance.owner(head, path)


def _answering_receipt(deletion: Deletion, deletions: list[Deletion], history: list[Receipt]) -> Receipt | None:
    """Return the landed receipt whose subject answers for a deletion: its own, one deleted with it, or the last."""
    alongside = [other.receipt for other in deletions if other.commit == deletion.commit]
    candidates = [deletion.receipt, *alongside, *reversed(history)]
    return next((receipt for receipt in candidates if receipt and receipt.landed), None)


def _steps_to_the_present(head: Tree, steps: list[Step]) -> list[Step]:
    """Return a step that names the present version of each file that these steps leave in another."""
    further = []
    for path, last in {step.path: step.after for step in steps}.items():
        current = digest_of(head, path)
        if last != current:
            further.append(Step(path=path, before=current, after=current))
    return further
