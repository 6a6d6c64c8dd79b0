"""`verify` for prompts. It redoes the statistics from the recorded outcomes, and calls the model only if asked."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.core.receipts import store
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config_edits import ConfigEdit
from ratchet.prompts.dataset.split import KnownSides, group_into_units, split_units
from ratchet.prompts.digests import json_digest, text_digest
from ratchet.prompts.evidence import PromptReceipt
from ratchet.prompts.holdout.git_store import GitLedgerStore
from ratchet.prompts.holdout.ledger import Ledger, LookEntry
from ratchet.prompts.holdout.look import measure_holdout
from ratchet.prompts.results import ClimbResult, HoldoutProof, Margin, alpha_at
from ratchet.prompts.scorers import statistics
from ratchet.prompts.task import MARGIN, configured_part, describe_regime_change
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Overlay, read_text

CHECK_OUT = "check out the commit that brought the receipt"


def differences(archive: Archive, receipt: PromptReceipt, *, call_model: bool) -> Iterator[str]:
    """Yield a sentence for each claim of the receipt that does not hold."""
    if receipt.action == "undo":
        revised = [other for other in store.of_type(archive.receipts, PromptReceipt) if other.id == receipt.revises]
        if not any(_reverses(receipt, other) for other in revised):
            yield f"Its step is not the reverse of that of {receipt.revises}."
    result = receipt.prompt
    if result is None or result.look is None:
        return
    ledger = Ledger.read(GitLedgerStore(archive.workspace))
    entry = next((look for look in ledger.looks if look.id == result.look.id), None)
    if entry is None:
        raise MissingInputError(f"The ledger has no look {result.look.id}.", "fetch the branch that it was made on")
    yield from _compare_with_ledger(result, entry, ledger)
    if result.proof:
        yield from _recompute(result.proof, entry.alpha, result.fingerprint, result.margin)
        if call_model:
            yield from _measure_again(archive, receipt, result, entry)


def _reverses(undo: PromptReceipt, undone: PromptReceipt) -> bool:
    expected = []
    for step in undone.steps:
        # An undo restores the incumbent's text, without any byte order mark that its file had.
        restored = undone.prompt.incumbent if undone.prompt and undone.action == "climb" else step.before
        if step.after != restored:
            expected.append((step.path, step.after, restored))
    steps = [(step.path, step.before, step.after) for step in undo.steps if step.before != step.after]
    return expected == steps and undo.setup_change == undone.setup_change[::-1]


def _compare_with_ledger(result: ClimbResult, entry: LookEntry, ledger: Ledger) -> Iterator[str]:
    finalist = result.finalist.sha256 if result.finalist else None
    claimed = (result.look, result.incumbent, finalist, result.fingerprint)
    if claimed != (entry.look, entry.incumbent, entry.finalist, entry.fingerprint):
        yield "The ledger has another look, other prompts or another fingerprint."
    if json_digest(result.regime) != result.fingerprint:
        yield "Its regime does not have its fingerprint."
    if result.regime.get(MARGIN) != (result.margin.describe() if result.margin else None):
        yield "Its margin is not the one that the look was spent on."
    if result.proof is None:
        return
    if ledger.verdict(entry.id) != "passed":
        yield "The ledger does not say that this look passed."
    # Two clones can each take the same k. Once they are merged, the later look must hold at its true level.
    k = ledger.current_k(entry)
    if result.proof.p > alpha_at(k):
        yield f"The ledger shows it to be look {k} at that holdout, and at that level it does not pass."


def _recompute(proof: HoldoutProof, alpha: float, seed: str, margin: Margin | None) -> Iterator[str]:
    if not proof.outcomes:
        yield "It records no outcomes."
        return
    test, p = statistics.paired_test(proof.outcomes, alpha, seed, margin)
    if test != proof.test:
        yield f"Its outcomes call for the {test} test."
    # A p can be tiny, so it gets no absolute tolerance.
    yield from _compare_figure("p", proof.p, p, tolerance=0)
    for name, claimed, recomputed in _figures(proof, seed):
        yield from _compare_figure(name, claimed, recomputed, tolerance=1e-8)


def _compare_figure(name: str, claimed: float, recomputed: float, tolerance: float) -> Iterator[str]:
    if not math.isclose(claimed, recomputed, rel_tol=1e-6, abs_tol=tolerance):
        yield f"{name} is {recomputed:.6g}; the receipt says {claimed:.6g}."


def _figures(proof: HoldoutProof, seed: str) -> Iterable[tuple[str, float, float]]:
    """Yield the name of each figure besides p, its value in the receipt, and its value when computed again."""
    outcomes = proof.outcomes
    holdout = proof.holdout
    low, high = statistics.bootstrap_interval(outcomes, seed)
    rows = sum(outcome.units * outcome.rows for outcome in outcomes)
    yield "The interval's low end", proof.interval[0], low
    yield "The interval's high end", proof.interval[1], high
    yield "The count of units", holdout.units, sum(outcome.units for outcome in outcomes)
    yield "The count of rows", holdout.rows, rows
    yield "The score before", holdout.before, math.fsum(outcome.units * outcome.before for outcome in outcomes) / rows
    yield "The score after", holdout.after, math.fsum(outcome.units * outcome.after for outcome in outcomes) / rows
    if holdout.classes:
        before = math.fsum(scores.before * scores.rows for scores in holdout.classes)
        after = math.fsum(scores.after * scores.rows for scores in holdout.classes)
        yield "Over the classes, the score before", holdout.before, before / max(holdout.rows, 1)
        yield "Over the classes, the score after", holdout.after, after / max(holdout.rows, 1)


def _measure_again(archive: Archive, receipt: PromptReceipt, result: ClimbResult, entry: LookEntry) -> Iterator[str]:
    """Run both versions on the same holdout, without the cache. The replies may differ, but the test must pass."""
    assert result.proof
    head = archive.workspace.repo.head()
    earlier_config = ConfigEdit(values=receipt.earlier_values).applied_to(head, receipt.name)
    before = Overlay(archive.overlay(head, receipt.regime.files), {CONFIG: earlier_config.encode()})
    after = archive.overlay(before, {step.path: step.after for step in receipt.steps})
    prompt = CommittedPrompt.at(archive.workspace, head, receipt.name, entry.regime["gate version"], before)
    if receipt.action == "compare":
        prompt = prompt.against(Overlay(after, {CONFIG: head.read(CONFIG)}), result.margin)
    task = prompt.task
    finalist = task.edit or replace(task.incumbent, text=read_text(after, task.incumbent.path) or "")
    if text_digest(task.incumbent.text) != entry.incumbent:
        yield "Its step does not start from the prompt that was the incumbent on the holdout."
        return
    inputs = set(entry.inputs)
    known = KnownSides(train={row.digest for row in task.rows} - inputs, holdout=inputs)
    split = split_units(group_into_units(task.rows), task.config.salt, task.config.holdout, known, task.config.few_shot)
    task = replace(task, split=split)
    _require_same_regime(configured_part(entry.regime), task.configured_regime, CHECK_OUT)
    with prompt.open_client(use_cache=False) as client:
        paired = measure_holdout(task, client, finalist, entry.id)
        _require_same_regime(entry.regime, task.regime(client), "verify it without --call-model")
    _, p = statistics.paired_test(paired.outcomes(), entry.alpha, entry.fingerprint, result.margin)
    if p > entry.alpha:
        yield f"Measured again, the gain is {paired.gain:.3f} with p = {p:.2g}; it was {result.proof.holdout.gain:.3f}."


def _require_same_regime(measured: dict[str, str], current: dict[str, str], next_step: str) -> None:
    if changed := describe_regime_change(measured, current):
        raise MissingInputError(f"Changed since it was measured: {changed}.", next_step)
