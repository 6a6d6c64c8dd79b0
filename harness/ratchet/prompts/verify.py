"""`verify` for prompts: the statistics again from the recorded outcomes, and the model again only when asked."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.core.receipts import store
from ratchet.prompts import statistics
from ratchet.prompts.committed import CommittedPrompt, GitShelf
from ratchet.prompts.contest import on_holdout
from ratchet.prompts.data import digest
from ratchet.prompts.evidence import PromptReceipt
from ratchet.prompts.ledger import Ledger, Looked
from ratchet.prompts.results import ClimbResult, Comparison, Proof, alpha_at
from ratchet.prompts.split import split, units_of
from ratchet.prompts.task import REPORTED, changes, text_digest
from ratchet.workspace.files import decode


def differences(archive: Archive, receipt: PromptReceipt, *, call_model: bool) -> Iterator[str]:
    evidence = receipt.prompt
    receipts = store.of_type(archive.receipts, PromptReceipt)
    if receipt.action == "undo" and not any(_reverses(receipt, one) for one in receipts if one.id == receipt.revises):
        yield f"Its step is not the reverse of that of {receipt.revises}."
    if evidence is None or evidence.look is None:
        return
    ledger = Ledger(GitShelf(archive.workspace))
    looked = next((one for one in ledger.looks if one.id == evidence.look.id), None)
    if looked is None:
        raise MissingInputError(f"The ledger has no look {evidence.look.id}.", "fetch the branch that it was made on")
    yield from _against_ledger(evidence, looked, ledger)
    if evidence.proof:
        yield from _recomputed(evidence.proof, looked.alpha, evidence.fingerprint)
        if call_model:
            yield from _measured_again(archive, receipt, evidence.proof, looked)


def _reverses(undo: PromptReceipt, undone: PromptReceipt) -> bool:
    # The incumbent's digest is of its text, which is what comes back: a byte order mark does not.
    back = [(one.path, one.after, undone.prompt.incumbent if undone.prompt else one.before) for one in undone.steps]
    return back == [(one.path, one.before, one.after) for one in undo.steps]


def _against_ledger(evidence: ClimbResult, looked: Looked, ledger: Ledger) -> Iterator[str]:
    claimed = evidence.look, evidence.incumbent, evidence.finalist and evidence.finalist.sha256, evidence.fingerprint
    if claimed != (looked.look, looked.incumbent, looked.finalist, looked.fingerprint):
        yield "The ledger has another look, other prompts or another fingerprint."
    if digest(evidence.regime) != evidence.fingerprint:
        yield "Its regime does not have its fingerprint."
    if evidence.proof and ledger.verdict(looked.id) != "passed":
        yield "The ledger does not say that this look passed."
    # Two clones can each take the same k. Once they are merged, the later look must hold at its true level.
    if evidence.proof and evidence.proof.p > alpha_at(k := ledger.k_of(looked)):
        yield f"The ledger shows it to be look {k} at that holdout, and at that level it does not pass."


def _recomputed(proof: Proof, alpha: float, seed: str) -> Iterator[str]:
    outcomes, holdout = proof.outcomes, proof.holdout
    if not outcomes:
        yield "It records no outcomes."
        return
    test, p = statistics.paired_test(outcomes, alpha, seed)
    rows, (low, high) = sum(one.units * one.rows for one in outcomes), statistics.interval(outcomes, seed)
    figures = {
        "p": (proof.p, p),
        "The interval's low end": (proof.interval[0], low),
        "The interval's high end": (proof.interval[1], high),
        "The count of units": (holdout.units, sum(one.units for one in outcomes)),
        "The count of rows": (holdout.rows, rows),
        "The score before": (holdout.before, math.fsum(one.units * one.before for one in outcomes) / rows),
        "The score after": (holdout.after, math.fsum(one.units * one.after for one in outcomes) / rows),
        **_class_totals(holdout),
    }
    if test != proof.test:
        yield f"Its outcomes call for the {test} test."
    for what, (claimed, found) in figures.items():
        if not math.isclose(claimed, found, rel_tol=1e-6, abs_tol=0 if what == "p" else 1e-8):
            yield f"{what} is {found:.6g}; the receipt says {claimed:.6g}."


def _class_totals(side: Comparison) -> dict[str, tuple[float, float]]:
    return {
        f"Over the classes, the score {when}": (
            getattr(side, when),
            math.fsum(getattr(one, when) * one.rows for one in side.classes) / max(side.rows, 1),
        )
        for when in ("before", "after")
        if side.classes
    }


def _measured_again(archive: Archive, receipt: PromptReceipt, proof: Proof, looked: Looked) -> Iterator[str]:
    """The same two prompts on the same holdout, archive the cache. A model may waver, but the verdict must hold."""
    committed = CommittedPrompt.at(archive.workspace, archive.workspace.repo.head(), receipt.name)
    [step] = receipt.steps
    assert step.before and step.after
    before, after = (decode(archive.content(step.path, one), step.path) for one in (step.before, step.after))
    if (text_digest(before), text_digest(after)) != (looked.incumbent, looked.finalist):
        yield "Its step is not between the two prompts that met on the holdout."
        return
    config, held = committed.task.config, set(looked.inputs)
    trained = {row.digest for row in committed.task.rows} - held
    sides = split(units_of(committed.task.rows), config.salt, config.holdout, trained, config.few_shot)
    task = replace(committed.task, incumbent=before, split=sides)
    _require_regime(looked, task.regime(looked.regime[REPORTED]))
    with committed.caller(cached=False) as caller:
        paired = on_holdout(task, caller, after)
        _require_regime(looked, task.regime(caller.reported))
    _, p = statistics.paired_test(paired.outcomes(), looked.alpha, looked.fingerprint)
    if p > looked.alpha:
        yield f"Measured again, the gain is {paired.gain:.3f} with p = {p:.2g}; it was {proof.holdout.gain:.3f}."


def _require_regime(looked: Looked, regime: dict[str, str]) -> None:
    if changed := changes(looked.regime, regime):
        raise MissingInputError(
            f"Changed since it was measured: {changed}.", "check out the commit that brought the receipt"
        )
