"""A climb as a cycle. The search on train is its proposer, and one look at the holdout is its evaluator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

from ratchet.core import applier, history
from ratchet.core.change import Attempt, Change, Effort, FileScope, Scope, Target
from ratchet.core.cycle import ScopeGate, begin_cycle
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposer
from ratchet.core.track import Evaluator, Subject
from ratchet.prompts import mutations, outlook
from ratchet.prompts.budget import Budget
from ratchet.prompts.calls import Caller
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.contest import Contest, Decided
from ratchet.prompts.data import digest
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.search import Mutate, screen
from ratchet.prompts.task import Task
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace

TrainSearch = Callable[[Mutate, int], Proposal]
"""The brief of a climb: it runs candidates on train for some rounds, and returns the edit that gives the finalist."""


@dataclass(frozen=True)
class ClimbOptions:
    """What the command line sets in place of the config."""

    candidates: Path | None = None
    agent: bool = False
    rounds: int | None = None
    max_calls: int | None = None


class HoldoutEvaluator(Evaluator[PromptEvidence]):
    def __init__(self, prompt: CommittedPrompt, contest: Contest) -> None:
        self.head = prompt.head
        self.base = prompt.files
        self._contest = contest

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> PromptEvidence:
        return self._evidence(self._contest.decide() if gold else self._contest.train_result())

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self._evidence(self._contest.train_result())

    def _evidence(self, decided: Decided) -> PromptEvidence:
        evidence = PromptEvidence.of(self._contest.task.name, self.base, decided.evidence)
        return evidence.model_copy(update={"reasons": decided.reasons})


class ClimbSubject(Subject[TrainSearch, PromptEvidence]):
    def __init__(self, prompt: CommittedPrompt, caller: Caller, gap: Gap) -> None:
        self._prompt = prompt
        self._contest = Contest(prompt.task, caller, prompt.ledger)
        self.target = Target(track=TRACK_NAME, action="climb", name=prompt.task.name)
        self.scope = Scope(files=FileScope(change=[prompt.path]), sends=[_what_is_sent(prompt.task)])
        self.gap = gap
        self.brief = self._search
        self.evaluator = HoldoutEvaluator(prompt, self._contest)

    def addressed_gap(self, evidence: PromptEvidence) -> Gap:
        train = evidence.prompt.train if evidence.prompt else None
        return _gap(self._prompt, train.before, train.rows) if train else self.gap

    def _search(self, mutate: Mutate, rounds: int) -> Proposal:
        finalist = self._contest.search(mutate, rounds)
        edits = [] if finalist is None else [applier.rewrite(self._prompt.path, self._prompt.files, finalist)]
        return Proposal(edits=edits)


class Climber(Proposer[TrainSearch]):
    def __init__(self, source: mutations.Mutations, rounds: int, budget: Budget) -> None:
        self.kind = source.effort.kind
        self._source = source
        self._rounds = rounds
        self._budget = budget

    def extend_scope(self, brief: TrainSearch, scope: Scope) -> Scope:
        limits = ", ".join(f"{limit:,} {unit}" for unit, limit in self._budget.limits if limit) or "no limit on calls"
        budget = "; ".join(part for part in (limits, self._source.budget, "one look at the holdout") if part)
        return scope.model_copy(update={"sends": [*scope.sends, *self._source.sends], "budget": budget})

    def propose(self, brief: TrainSearch, feedback: Feedback) -> tuple[Proposal, Effort]:
        self._budget.start()
        proposal = brief(self._source, self._rounds)
        return proposal, self._source.effort


def climb(workspace: Workspace, name: str, options: ClimbOptions, scope_gate: ScopeGate) -> Change[PromptEvidence]:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    _require_editable(prompt)
    limits = prompt.task.config.budget
    with prompt.caller(limits.model_copy(update={"calls": options.max_calls or limits.calls})) as caller:
        source = _mutation_source(prompt, caller, options)
        subject = ClimbSubject(prompt, caller, _gap_from_cache(prompt, caller))
        proposer = Climber(source, _rounds(prompt.task, source, options), caller.budget)
        return begin_cycle(workspace, subject, proposer, scope_gate).run()


def dry_run(workspace: Workspace, name: str, options: ClimbOptions) -> outlook.Plan:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    task = prompt.task
    with prompt.caller() as caller:
        source = _mutation_source(prompt, caller, options)
        candidates = source.foreseen(task.incumbent)
        texts = None
        if candidates is not None:
            # A dry run leaves no receipt, so it must not say what the holdout holds. Only train's guards apply.
            texts = [candidate.text for candidate, problem in screen(task, candidates, holdout=False) if not problem]
        count = mutations.ASKED_FOR if texts is None else len(texts)
        return outlook.plan(task, prompt.ledger, caller, texts, count, _rounds(task, source, options))


def _gap_from_cache(prompt: CommittedPrompt, caller: Caller) -> Gap:
    """No call is made before the scope is agreed, so the gap is known only as far as the cache has replies."""
    scores = [prompt.task.scorer.result(reply, row).score for row, reply in prompt.cached(caller).items()]
    return _gap(prompt, fmean(scores) if scores else None, len(scores))


def _gap(prompt: CommittedPrompt, score: float | None, rows: int) -> Gap:
    if score is None:
        message = f"{prompt.path} has not been measured on train yet."
    else:
        figure = {
            "exact": f"an accuracy of {score:.1%}",
            "absolute-error": f"a mean absolute error of {abs(score):.3f}",
            "custom": f"a mean score of {score:.3f}",
        }[prompt.task.scorer.metric]
        message = f"{prompt.path} has {figure} on {rows:,} train rows."
    return Gap(kind="prompt-errors", source=prompt.task.name, records=0, message=message)


def _mutation_source(prompt: CommittedPrompt, caller: Caller, options: ClimbOptions) -> mutations.Mutations:
    if options.candidates and options.agent:
        raise InputError("--candidates and --proposer claude each bring all the candidates.", "use one of them")
    if options.candidates:
        return mutations.Whole.on_disk(options.candidates)
    if not options.agent:
        return mutations.configured(prompt.task.config.mutations, prompt.head)
    earlier_attempts = digest(sorted(entry.id for entry in history.log(prompt.workspace, prompt.task.name).attempts))
    return mutations.Agent(load_config(prompt.head).agent, prompt.head, caller.budget, caller.replies, earlier_attempts)


def _rounds(task: Task, source: mutations.Mutations, options: ClimbOptions) -> int:
    return (options.rounds or task.config.rounds) if source.repeats else 1


def _what_is_sent(task: Task) -> str:
    model = task.model
    where = model.runner or f"{model.name} at {urlsplit(model.base_url).netloc if model.base_url else model.protocol}"
    return f"the inputs of {len(task.rows):,} rows, without ids or labels, to {where}"


def _require_editable(prompt: CommittedPrompt) -> None:
    """Find out before anything is spent whether the applier would refuse every change to the prompt."""
    head = prompt.head
    edit = applier.rewrite(prompt.path, head, prompt.task.incumbent)
    applied = applier.apply([edit], head, FileScope(change=[prompt.path]), load_config(head).protection, head.is_link)
    if applied.reasons:
        message = applied.reasons[0].message
        raise InputError(f"No change to this prompt could land. {message}", "move it, such as to prompts/")
