"""One cycle on a source: gap, scope gate, proposer, examination, and the wait at the acceptance gate."""

import time
from collections.abc import Callable, Sequence

from ratchet import gate
from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.data import Data
from ratchet.bench import Bench
from ratchet.errors import InputError
from ratchet.gaps import answered, starting_gaps
from ratchet.models.change import EVERY_FIELD, Answer, Attempt, Change, Effort, Grant, Scope, Target
from ratchet.models.evaluation import Gap
from ratchet.models.proposal import Proposal, Reason
from ratchet.proposers.brief import Brief, Wishes
from ratchet.proposers.proposer import Proposer
from ratchet.protection import Screened
from ratchet.workspace import Workspace

Agree = Callable[[Gap, Scope], Answer]
"""The scope gate: a person's answer, or an exception."""


def run(
    workspace: Workspace, target: Target, proposer: Proposer, agree: Agree, wishes: Wishes, allow_loss: Sequence[str]
) -> Change:
    head = workspace.repo.head()
    bench = Bench(workspace, head, target)
    _check_names(bench, target, wishes, allow_loss)
    brief = _brief(bench, target, wishes)
    scope = proposer.terms(brief, Scope(files=grant(target.name), allow_loss=list(allow_loss)))
    agreed = agree(brief.gaps[0], scope)

    def attempt(proposal: Proposal, effort: Effort) -> Attempt:
        return Attempt(
            **dict(target), gap=brief.gaps[0], scope=scope, agreed=agreed, proposer=effort, proposal=proposal
        )

    def feedback(proposal: Proposal) -> list[Reason]:
        reasons = bench.examine(attempt(proposal, Effort(kind=proposer.kind)), gold=False).reasons
        # A gain in a gold score alone is progress, and only the last examination can see that.
        return [reason for reason in reasons if reason.code != "no-progress"]

    started = time.monotonic()
    proposal, effort = proposer.propose(brief, feedback)
    final = attempt(proposal, effort.model_copy(update={"seconds": round(time.monotonic() - started, 2)}))
    findings = bench.examine(final)
    final = final.model_copy(update={"gap": answered(brief.gaps, target, findings)})
    return gate.submit(workspace, Change(attempt=final, base=head.commit, findings=findings))


def grant(name: str) -> Grant:
    return Grant(change=[adapter_path(name), "adapters/*.py"], create=["tests/adapters/test_*.py"])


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
