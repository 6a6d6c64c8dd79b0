"""Turns an attempt into a change: applies its edits, and has the track score and judge them. It writes no file."""

from ratchet.core import applier
from ratchet.core.change import AnyChange, Attempt, Change, EvidenceT
from ratchet.core.proposal import Reason
from ratchet.core.subject import Evaluator
from ratchet.core.track import get_track
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

POLICY_EDITORS = ("person", "ratchet")
"""Those whose edits may reach a schema or gold: a person, and Ratchet when a person has it rename or undo."""


def evaluate_attempt(evaluator: Evaluator[EvidenceT], attempt: Attempt, *, gold: bool = True) -> Change[EvidenceT]:
    head = evaluator.head
    protection = load_config(head).protection
    edits = attempt.proposal.edits
    policy = _policy_in_scope(attempt, head)
    applied = applier.apply(edits, evaluator.base, attempt.scope.files, protection, head.is_link, policy)
    if applied.reasons:
        return refuse(evaluator, attempt, applied.reasons, gold=gold)
    removed = {path: None for path in attempt.removes if evaluator.base.read(path) is not None}
    files = {**applied.files, **removed, **evaluator.config_edits(attempt)}
    by_person = attempt.proposer.kind in POLICY_EDITORS
    if problems := get_track(attempt.track).governance.out_of_scope(head, files, by_person=by_person):
        return refuse(evaluator, attempt, [Reason(code="out-of-scope", message=text) for text in problems], gold=gold)
    evidence = evaluator.evaluate(attempt, files, gold=gold)
    # An agent may be the one who reads the review, so it shows no line of gold.
    diff = applier.diff(head, {path: text for path, text in files.items() if not protection.read.match(path)})
    return Change(attempt, head.commit, evidence.model_copy(update={"files": files, "diff": diff}))


def refuse(
    evaluator: Evaluator[EvidenceT], attempt: Attempt, reasons: list[Reason], *, gold: bool = True
) -> Change[EvidenceT]:
    """Return the change for an attempt that left no candidate to score."""
    evidence = evaluator.evaluate_base(gold=gold)
    return Change(attempt, evaluator.head.commit, evidence.model_copy(update={"reasons": evidence.reasons + reasons}))


def evaluate_again(workspace: Workspace, head: Tree, change: AnyChange) -> AnyChange:
    """Evaluate a pending change on the branch and the data as they are now."""
    return evaluate_attempt(get_track(change.attempt.track).evaluator(workspace, head, change), change.attempt)


def _policy_in_scope(attempt: Attempt, head: Tree) -> list[str]:
    """Return the files that the agreed scope names, other than the track's own. No edit ever reaches the config."""
    if attempt.proposer.kind not in POLICY_EDITORS:
        return []
    governance = get_track(attempt.track).governance
    excluded = {CONFIG, *governance.named_files(head.read(CONFIG) or b"")}
    return [path for path in attempt.scope.files.change if path not in excluded and not governance.governs(path)]
