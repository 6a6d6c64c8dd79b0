"""A climb as a cycle. The search on train is its proposer, and one look at the holdout is its evaluator."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

from ratchet.core import applier, history
from ratchet.core.change import Attempt, Change, FileScope, Scope, Target
from ratchet.core.cycle import ScopeGate, begin_cycle
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.subject import Evaluator, Subject
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.digests import json_digest
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.holdout.gate import GateDecision, PromptGate, TrainOutcome
from ratchet.prompts.operations.plan import ClimbPlan, plan_climb
from ratchet.prompts.search.agent import AgentMutator
from ratchet.prompts.search.candidates import ProposeCandidates
from ratchet.prompts.search.climber import Climber, TrainSearch
from ratchet.prompts.search.mutations import FolderMutator, PromptMutator, configured_mutator
from ratchet.prompts.task import PromptTask
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class ClimbOptions:
    """What the command line sets in place of the config."""

    candidates: Path | None = None
    agent: bool = False
    rounds: int | None = None
    max_calls: int | None = None


class HoldoutEvaluator(Evaluator[PromptEvidence]):
    def __init__(self, prompt: CommittedPrompt, gate: PromptGate) -> None:
        self.head = prompt.head
        self.base = prompt.files
        self._prompt = prompt
        self._gate = gate
        self._outcome = TrainOutcome()

    def search(self, propose: ProposeCandidates, rounds: int) -> Proposal:
        """Search on train for the proposer. The figures stay here, so that they never pass through its hands."""
        self._outcome = self._gate.search(propose, rounds)
        finalist = self._outcome.finalist
        if finalist is None:
            return Proposal(edits=[])
        return Proposal(edits=[applier.rewrite(self._prompt.path, self.base, finalist.candidate.text)])

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> PromptEvidence:
        if not gold:
            return self.evaluate_base(gold=gold)
        return self._evidence(self._gate.decide(self._outcome))

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self._evidence(self._gate.decide_without_look(self._outcome))

    def _evidence(self, decision: GateDecision) -> PromptEvidence:
        evidence = PromptEvidence.of(self._prompt.task.name, self.base, decision.result)
        return evidence.model_copy(update={"reasons": decision.reasons})


class ClimbSubject(Subject[TrainSearch, PromptEvidence]):
    def __init__(self, prompt: CommittedPrompt, client: ModelClient, gap: Gap) -> None:
        self._prompt = prompt
        evaluator = HoldoutEvaluator(prompt, PromptGate(prompt.task, client, prompt.ledger))
        self.target = Target(track=TRACK_NAME, action="climb", name=prompt.task.name)
        self.scope = Scope(files=FileScope(change=[prompt.path]), sends=[_what_is_sent(prompt.task)])
        self.gap = gap
        self.brief = evaluator.search
        self.evaluator = evaluator

    def addressed_gap(self, evidence: PromptEvidence) -> Gap:
        train = evidence.prompt.train if evidence.prompt else None
        return _gap(self._prompt, train.before, train.rows) if train else self.gap


def climb(workspace: Workspace, name: str, options: ClimbOptions, scope_gate: ScopeGate) -> Change[PromptEvidence]:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    _require_editable(prompt)
    limits = prompt.task.config.budget
    with prompt.open_client(limits.model_copy(update={"calls": options.max_calls or limits.calls})) as client:
        mutator = _choose_mutator(prompt, client, options)
        subject = ClimbSubject(prompt, client, _gap_from_cache(prompt, client))
        proposer = Climber(mutator, _rounds(prompt.task, mutator, options), client.budget)
        return begin_cycle(workspace, subject, proposer, scope_gate).run()


def dry_run(workspace: Workspace, name: str, options: ClimbOptions) -> ClimbPlan:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    with prompt.open_client() as client:
        mutator = _choose_mutator(prompt, client, options)
        return plan_climb(prompt.task, prompt.ledger, client, mutator, _rounds(prompt.task, mutator, options))


def _gap_from_cache(prompt: CommittedPrompt, client: ModelClient) -> Gap:
    """No call is made before the scope is agreed, so the gap is known only as far as the cache has replies."""
    replies = prompt.cached_train_replies(client)
    scores = [prompt.task.scorer.score(reply, row).score for row, reply in replies.items()]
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


def _choose_mutator(prompt: CommittedPrompt, client: ModelClient, options: ClimbOptions) -> PromptMutator:
    if options.candidates and options.agent:
        raise InputError("--candidates and --proposer claude each bring all the candidates.", "use one of them")
    if options.candidates:
        return FolderMutator.from_disk(options.candidates)
    if not options.agent:
        return configured_mutator(prompt.task.config.mutations, prompt.head)
    earlier_attempts = history.log(prompt.workspace, prompt.task.name).attempts
    climb_key = json_digest(sorted(entry.id for entry in earlier_attempts))
    return AgentMutator(load_config(prompt.head).agent, prompt.head, client.budget, client.cache, climb_key)


def _rounds(task: PromptTask, mutator: PromptMutator, options: ClimbOptions) -> int:
    return (options.rounds or task.config.rounds) if mutator.has_more_rounds else 1


def _what_is_sent(task: PromptTask) -> str:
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
