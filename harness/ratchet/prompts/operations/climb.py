"""A climb as a cycle. The search on train is its proposer, and one look at the holdout is its evaluator."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ratchet.core import applier, history
from ratchet.core.change import Attempt, Change, FileScope, Scope
from ratchet.core.cycle import ScopeGate, begin_cycle
from ratchet.core.proposal import Proposal
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.digests import json_digest
from ratchet.prompts.evaluator import ChangedFiles, PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.holdout.gate import PromptGate, TrainOutcome
from ratchet.prompts.operations.plan import ClimbPlan, plan_climb
from ratchet.prompts.operations.scope import PromptSubject, describe_sending
from ratchet.prompts.search.agent import AgentMutator
from ratchet.prompts.search.candidates import ProposeCandidates
from ratchet.prompts.search.climber import Climber, TrainSearch
from ratchet.prompts.search.mutations import FolderMutator, PromptMutator, configured_mutator
from ratchet.prompts.search.reflection import ReflectingMutator
from ratchet.prompts.task import PromptTask
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace

ProposerName = Literal["claude", "reflect"]


@dataclass(frozen=True)
class ClimbOptions:
    """What the command line sets in place of the config."""

    candidates: Path | None = None
    proposer: ProposerName | None = None
    rounds: int | None = None
    subset: int | None = None
    max_calls: int | None = None


class HoldoutEvaluator(PromptEvaluator):
    def __init__(self, prompt: CommittedPrompt, gate: PromptGate) -> None:
        super().__init__(prompt.head, prompt.task.name, base=prompt.files)
        self._prompt = prompt
        self._gate = gate
        self._outcome = TrainOutcome()

    def search(self, propose: ProposeCandidates, rounds: int) -> Proposal:
        """Search on train for the proposer. The figures stay here, so that they never pass through its hands."""
        self._outcome = self._gate.search(propose, rounds)
        finalist = self._outcome.finalist
        if finalist is None:
            return Proposal(edits=[])
        return Proposal(edits=[applier.rewrite(self._prompt.path, self.base, finalist.candidate.version.text)])

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        if not gold:
            return self.evaluate_base(gold=gold)
        decision = self._gate.decide(self._outcome)
        return self.evidence(files, decision.result, decision.reasons)

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        decision = self._gate.decide_without_look(self._outcome)
        return self.evidence({}, decision.result, decision.reasons)


class ClimbSubject(PromptSubject[TrainSearch]):
    def __init__(self, prompt: CommittedPrompt, client: ModelClient) -> None:
        super().__init__("climb", prompt, client)
        evaluator = HoldoutEvaluator(prompt, PromptGate(prompt.task, client, prompt.ledger))
        self.scope = Scope(files=FileScope(change=[prompt.path]), sends=describe_sending(prompt.task))
        self.brief = evaluator.search
        self.evaluator = evaluator


def climb(workspace: Workspace, name: str, options: ClimbOptions, scope_gate: ScopeGate) -> Change[PromptEvidence]:
    prompt = _load(workspace, name, options)
    _require_editable(prompt)
    with prompt.open_client(options.max_calls) as client:
        mutator = _choose_mutator(prompt, client, options)
        proposer = Climber(mutator, _rounds(prompt.task, mutator, options), client.budget)
        return begin_cycle(workspace, ClimbSubject(prompt, client), proposer, scope_gate).run()


def dry_run(workspace: Workspace, name: str, options: ClimbOptions) -> ClimbPlan:
    prompt = _load(workspace, name, options)
    with prompt.open_client(options.max_calls) as client:
        mutator = _choose_mutator(prompt, client, options)
        return plan_climb(prompt.task, prompt.ledger, client, mutator, _rounds(prompt.task, mutator, options))


def _load(workspace: Workspace, name: str, options: ClimbOptions) -> CommittedPrompt:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    prompt.require_measurable()
    config = prompt.task.config.model_copy(update={"subset": options.subset or prompt.task.config.subset})
    return replace(prompt, task=replace(prompt.task, config=config))


def _choose_mutator(prompt: CommittedPrompt, client: ModelClient, options: ClimbOptions) -> PromptMutator:
    config = prompt.task.config
    if options.candidates and options.proposer:
        raise InputError("--candidates and --proposer each bring all the candidates.", "use one of them")
    if options.candidates:
        return FolderMutator.from_disk(options.candidates)
    if options.proposer is None:
        return configured_mutator(config.mutations, prompt.head)
    earlier_attempts = history.log(prompt.workspace, prompt.task.name).attempts
    climb_key = json_digest(sorted(entry.id for entry in earlier_attempts))
    if options.proposer == "reflect":
        endpoint = Endpoint.for_work("reflect", config.reflect.model, config.model, prompt.head)
        return ReflectingMutator(config.reflect, endpoint, client, climb_key)
    return AgentMutator(load_config(prompt.head).agent, prompt.head, client.budget, client.cache, climb_key)


def _rounds(task: PromptTask, mutator: PromptMutator, options: ClimbOptions) -> int:
    return (options.rounds or task.config.rounds) if mutator.has_more_rounds else 1


def _require_editable(prompt: CommittedPrompt) -> None:
    """Find out before anything is spent whether the applier would refuse every change to the prompt."""
    head = prompt.head
    edit = applier.rewrite(prompt.path, head, prompt.task.incumbent.text)
    applied = applier.apply([edit], head, FileScope(change=[prompt.path]), load_config(head).protection, head.is_link)
    if applied.reasons:
        message = applied.reasons[0].message
        raise InputError(f"No change to this prompt could land. {message}", "move it, such as to prompts/")
