"""One cycle on a source: gap, scope gate, proposer, examination, and the wait at the acceptance gate."""

import time
from collections.abc import Callable, Sequence

from ratchet import gate
from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.data import Data
from ratchet.adapting.bench import Bench, grant
from ratchet.adapting.gaps import answered, starting_gaps
from ratchet.errors import InputError
from ratchet.models.change import EVERY_FIELD, Answer, Attempt, Change, Effort, Findings, Scope, Target
from ratchet.models.evaluation import Gap
from ratchet.models.proposal import Proposal, Reason
from ratchet.proposers.brief import Brief, Wishes
from ratchet.proposers.disclosure import audible
from ratchet.proposers.proposer import Proposer, Unanswered
from ratchet.protection import Screened
from ratchet.workspace import Workspace

Agree = Callable[[Gap, Scope], Answer]
"""The scope gate: a person's answer, or an exception."""


class Cycle:
    """Made, it has passed the scope gate."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        proposer: Proposer,
        agree: Agree,
        wishes: Wishes,
        losses: Sequence[str],
    ) -> None:
        self._workspace, self._target, self._proposer = workspace, target, proposer
        self._bench = Bench(workspace, workspace.repo.head(), target)
        _check_names(self._bench, target, wishes, losses)
        self._brief = _brief(self._bench, target, wishes)
        self._scope = proposer.terms(self._brief, Scope(files=grant(target.name), allow_loss=list(losses)))
        self._agreed = agree(self._brief.gaps[0], self._scope)

    def finish(self) -> Change:
        started = time.monotonic()
        try:
            proposal, effort = self._proposer.propose(self._brief, self.feedback)
        except Unanswered as failure:
            self._record(failure)
            raise failure.error from None
        attempt = self._attempt(proposal, effort.model_copy(update={"seconds": round(time.monotonic() - started, 2)}))
        findings = self._examine(attempt, gold=True)
        gap = answered(self._brief.gaps, self._target, findings)
        return self._submit(attempt.model_copy(update={"gap": gap}), findings)

    def feedback(self, proposal: Proposal) -> list[Reason]:
        findings = self._examine(self._attempt(proposal, Effort(kind=self._proposer.kind)), gold=False)
        # A gain in a gold score alone is progress, and only the last examination can see that.
        reasons = [reason for reason in findings.reasons if reason.code != "no-progress"]
        return audible(reasons, self._brief, findings.files)

    def _examine(self, attempt: Attempt, *, gold: bool) -> Findings:
        findings = self._bench.examine(attempt, gold=gold)
        unheeded = _unheeded(self._brief, findings) if self._proposer.kind == "claude" else []
        return findings.model_copy(update={"reasons": findings.reasons + unheeded})

    def _record(self, failure: Unanswered) -> None:
        """What was paid for stays on record. After a colon comes what the API or the agent said, which does not."""
        if failure.effort.input_tokens or failure.effort.output_tokens:
            self._workspace.repo.reopen()
            reason = Reason(code="no-answer", message=failure.error.cause.partition(":")[0])
            self._submit(self._attempt(Proposal(edits=[]), failure.effort), self._bench.refuse([reason]))

    def _attempt(self, proposal: Proposal, effort: Effort) -> Attempt:
        terms = {"gap": self._brief.gaps[0], "scope": self._scope, "agreed": self._agreed}
        return Attempt(**dict(self._target), **terms, proposer=effort, proposal=proposal)

    def _submit(self, attempt: Attempt, findings: Findings) -> Change:
        return gate.submit(self._workspace, Change(attempt=attempt, base=self._bench.head.commit, findings=findings))


def _brief(bench: Bench, target: Target, wishes: Wishes) -> Brief:
    catalog = bench.catalog
    return Brief(
        name=target.name,
        schema=catalog.schema(target.name),
        data=Data(()) if bench.retires else bench.data,
        sample=bench.sample,
        files=Screened(bench.head, catalog.protection.read),
        peers=list(bench.peers.values()),
        gaps=starting_gaps(bench.before, target, wishes),
        wishes=wishes,
        cache=catalog.cache,
    )


def _unheeded(brief: Brief, findings: Findings) -> list[Reason]:
    """The matcher keeps to `--map` by construction. An agent has only been asked to."""
    if findings.after is None:
        return []
    reads = {one.field: one.reads.split(" + ") for one in findings.fields if one.source == brief.name}
    mapping, faults = findings.after.sources[brief.name].mapping, []
    for column, pinned in brief.wishes.pins.items():
        filled = [field for field, header in mapping.items() if column in (header, *reads.get(field, []))]
        faults += [f"{field} must read column {column!r}." for field in pinned if field not in filled]
        faults += [f"{field} may not read column {column!r}." for field in filled if not pinned]
    return [Reason(code="out-of-scope", message=fault, source=brief.name) for fault in faults]


def _check_names(bench: Bench, target: Target, wishes: Wishes, allow_loss: Sequence[str]) -> None:
    """A name that was mistyped is found before anything is spent."""
    catalog, name = bench.catalog, target.name
    exists = bench.head.read(adapter_path(name)) is not None
    if target.action == "onboard" and exists:
        raise InputError(f"{name} has an adapter already.", f"ratchet fix {name} --sample FILE, or another --name")
    if not target.location:
        catalog.config.source(name)
        if not exists:
            raise InputError(f"{adapter_path(name)} is not committed.", f"ratchet onboard FILE --name {name}")
    fields = catalog.schema(name).fields
    if wishes.only not in (None, *fields):
        raise InputError(f"The schema has no field {wishes.only!r}.", f"use one of {', '.join(fields)}")
    known = {f"{one}.{field}" for one in catalog.config.sources for field in (*catalog.schema(one).fields, EVERY_FIELD)}
    if unknown := [key for key in allow_loss if key not in known]:
        raise InputError(f"--allow-loss {unknown[0]} names no field of a source.", "write it as SOURCE.FIELD")
