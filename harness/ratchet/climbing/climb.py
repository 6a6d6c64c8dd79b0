"""One climb: gap, scope gate, search, one look at the holdout, and the wait at the acceptance gate."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

from ratchet import applier, gate, history
from ratchet.climbing.examining import findings
from ratchet.climbing.subject import Subject
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.models.change import Attempt, Change, Effort, Grant, Scope, Target
from ratchet.models.prompt import Limits
from ratchet.prompts import outlook
from ratchet.prompts.calls import Caller
from ratchet.prompts.contest import Contest
from ratchet.prompts.data import digest
from ratchet.prompts.search import screen
from ratchet.prompts.task import Task
from ratchet.proposers import mutations
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Recording
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class Options:
    """What the command line says over the config."""

    candidates: Path | None = None
    agent: bool = False
    rounds: int | None = None
    max_calls: int | None = None


def climb(workspace: Workspace, target: Target, options: Options, agree: gate.Agree) -> Change:
    subject = Subject.at(workspace, workspace.repo.head(), target.name)
    task, grant = subject.task, Grant(change=[subject.path])
    _require_editable(subject, grant)
    with subject.caller(_limits(task, options)) as caller:
        source = _source(subject, caller, options)
        gap = _known_gap(subject, caller)
        budget = [f"{limit:,} {unit}" for unit, limit in caller.budget.limits if limit] or ["no limit on calls"]
        scope = Scope(
            files=grant,
            sends=[_sent(task), *source.sends],
            budget="; ".join(filter(None, [", ".join(budget), source.budget, "one look at the holdout"])),
        )
        agreed, started = agree(gap, scope), caller.budget.start()
        decided = Contest(task, caller, subject.ledger).run(source, _rounds(task, source, options))
    if train := decided.evidence.train:
        gap = _gap(subject, train.before, train.rows)
    edits = [] if decided.finalist is None else [applier.rewrite(subject.path, subject.files, decided.finalist)]
    attempt = Attempt(
        **dict(target),
        gap=gap,
        scope=scope,
        agreed=agreed,
        proposer=source.effort.model_copy(update={"seconds": round(time.monotonic() - started, 2)}),
        proposal=Proposal(edits=edits),
    )
    found = findings(subject.head, subject.files, attempt, decided.evidence, decided.reasons)
    return gate.submit(workspace, Change(attempt=attempt, base=subject.head.commit, findings=found))


def dry_run(workspace: Workspace, name: str, options: Options) -> outlook.Plan:
    subject = Subject.at(workspace, workspace.repo.head(), name)
    task = subject.task
    with subject.caller() as caller:
        source = _source(subject, caller, options)
        foreseen = source.foreseen(task.incumbent)
        # Only the guards on train: a dry run leaves no receipt, so it must not say what the holdout holds.
        texts = (
            None
            if foreseen is None
            else [one.text for one, fault in screen(task, foreseen, holdout=False) if not fault]
        )
        count = mutations.ASKED_FOR if texts is None else len(texts)
        return outlook.plan(task, subject.ledger, caller, texts, count, _rounds(task, source, options))


def undo(workspace: Workspace, target: Target, proposal: Proposal, agree: gate.Agree) -> Change:
    """Going back to an earlier prompt is a person's decision. It claims no gain, so it spends no look."""
    head = workspace.repo.head()
    message = f"Take back {target.revises}. The earlier prompt is not measured again."
    gap = Gap(kind="request", source=target.name, records=0, message=message)
    scope = Scope(files=Grant(change=[edit.file for edit in proposal.edits]))
    attempt = Attempt(
        **dict(target),
        gap=gap,
        scope=scope,
        agreed=agree(gap, scope),
        proposer=Effort(kind="ratchet"),
        proposal=proposal,
    )
    found = findings(head, Recording(head), attempt, None, [])
    return gate.submit(workspace, Change(attempt=attempt, base=head.commit, findings=found))


def _known_gap(subject: Subject, caller: Caller) -> Gap:
    """As far as the cache can tell, since no call is made before the scope is agreed."""
    replies = subject.cached(caller)
    scores = [subject.task.scorer.result(reply, row).score for row, reply in replies.items()]
    return _gap(subject, fmean(scores) if scores else None, len(scores))


def _gap(subject: Subject, score: float | None, rows: int) -> Gap:
    standing = "has not been measured on train yet"
    if score is not None:
        figure = {
            "exact": f"an accuracy of {score:.1%}",
            "absolute-error": f"a mean absolute error of {abs(score):.3f}",
            "custom": f"a mean score of {score:.3f}",
        }[subject.task.scorer.metric]
        standing = f"has {figure} on {rows:,} train rows"
    return Gap(kind="prompt-errors", source=subject.task.name, records=0, message=f"{subject.path} {standing}.")


def _source(subject: Subject, caller: Caller, options: Options) -> mutations.Mutations:
    if options.candidates and options.agent:
        raise InputError("--candidates and --proposer claude each bring all the candidates.", "use one of them")
    if options.candidates:
        return mutations.Whole.on_disk(options.candidates)
    if not options.agent:
        return mutations.configured(subject.task.config.mutations, subject.head)
    occasion = digest(sorted(one.id for one in history.log(subject.workspace, subject.task.name).attempts))
    return mutations.Agent(load_config(subject.head).agent, subject.head, caller.budget, caller.replies, occasion)


def _limits(task: Task, options: Options) -> Limits:
    limits = task.config.budget
    return limits.model_copy(update={"calls": options.max_calls or limits.calls})


def _rounds(task: Task, source: mutations.Mutations, options: Options) -> int:
    return (options.rounds or task.config.rounds) if source.repeats else 1


def _sent(task: Task) -> str:
    model = task.model
    where = model.runner or f"{model.name} at {urlsplit(model.base_url).netloc if model.base_url else model.protocol}"
    return f"the inputs of {len(task.rows):,} rows, without ids or labels, to {where}"


def _require_editable(subject: Subject, grant: Grant) -> None:
    """Found before anything is spent."""
    edit = applier.rewrite(subject.path, subject.head, subject.task.incumbent)
    protection = load_config(subject.head).protection
    if reasons := applier.apply([edit], subject.head, grant, protection, subject.head.is_link).reasons:
        raise InputError(f"No change to this prompt could land. {reasons[0].message}", "move it, to prompts/ say")
