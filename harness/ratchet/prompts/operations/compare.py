"""`prompt compare`: puts an edit in the working tree through the gate, against the last commit."""

import json
import posixpath
from dataclasses import dataclass

from ratchet.core import applier
from ratchet.core.change import Attempt, Change, FileScope, Scope, Target
from ratchet.core.cycle import ScopeGate, begin_cycle
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import ReadyEdits
from ratchet.core.subject import Subject
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config import TRACK_NAME, PromptsConfig
from ratchet.prompts.edits import WorkingFiles, deciding_files
from ratchet.prompts.evaluator import ChangedFiles, PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.holdout.gate import PromptGate
from ratchet.prompts.operations.plan import ClimbPlan, plan_climb
from ratchet.prompts.operations.scope import describe_sending, gap_from_cache, score_gap
from ratchet.prompts.results import Margin
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.search.mutations import ReadyCandidate
from ratchet.prompts.setups import read_setups, setup_digests, setup_path
from ratchet.prompts.task import PromptTask
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Recording, read_text
from ratchet.workspace.workspace import Workspace

EDIT = "The edit"


@dataclass(frozen=True)
class Comparison:
    """An edit that is ready to be measured."""

    prompt: CommittedPrompt
    config: str
    """The working tree's config."""
    edited: ChangedFiles
    """The files of the prompt that the person has changed, apart from the config."""
    files: ChangedFiles
    """All that would land."""
    candidate: PromptCandidate
    left_out: list[str]
    """The changes to the data and the config that are neither measured nor landed."""


class ComparisonEvaluator(PromptEvaluator):
    def __init__(self, comparison: Comparison, client: ModelClient) -> None:
        prompt = comparison.prompt
        super().__init__(prompt.head, prompt.task.name, comparison.config, prompt.files)
        self._gate = PromptGate(prompt.task, client, prompt.ledger)
        self._mutator = ReadyCandidate(comparison.candidate)

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        # The time that a person took to agree to the scope does not count against the budget.
        self._gate.client.budget.restart_clock()
        decision = self._gate.decide(self._gate.search(self._mutator.propose, rounds=1))
        return self.evidence(files, decision.result, decision.reasons)


class ComparisonSubject(Subject[None, PromptEvidence]):
    def __init__(self, comparison: Comparison, client: ModelClient) -> None:
        self._task = task = comparison.prompt.task
        removed = [path for path, text in comparison.edited.items() if text is None]
        self.target = Target(track=TRACK_NAME, action="compare", name=task.name, removes=removed)
        self.scope = Scope(
            files=FileScope(change=sorted(comparison.files)),
            sends=describe_sending(task),
            budget=f"{client.budget.describe()}; one look at the holdout",
        )
        self.gap = gap_from_cache(comparison.prompt, client)
        self.brief = None
        self.evaluator = ComparisonEvaluator(comparison, client)

    def addressed_gap(self, evidence: PromptEvidence) -> Gap:
        train = evidence.prompt.train if evidence.prompt else None
        return score_gap(self._task, train.before, train.rows) if train else self.gap


def prepare(workspace: Workspace, name: str, points: float | None) -> Comparison:
    """Find the edit, and stop if it cannot be measured fairly. `points` is the margin."""
    if points is not None and not 0 < points < 100:
        raise InputError("--margin is in points: hundredths of the scale.", "give a number above 0 and below 100")
    head = workspace.repo.head()
    prompt = CommittedPrompt.at(workspace, head, name)
    prompt.require_measurable()
    working = WorkingFiles(workspace, head)
    if name not in load_config(working).section(PromptsConfig).prompts:
        raise InputError(f"The {CONFIG} on disk no longer has the prompt {name}.", "put it back")
    config = read_text(working, CONFIG) or ""
    evaluator = PromptEvaluator(head, name, config, prompt.files)
    edited = _edited_files(working, name)
    files = {**edited, **evaluator.config_and_prompt(list(edited))}
    after = evaluator.after(files)
    setups = {setup_digests(version).get(setup_path(name)) for version in (head, after)}
    if files.keys() <= {CONFIG} and len(setups) == 1:
        raise InputError(
            f"Nothing that decides the replies of {name} differs from the last commit.",
            "edit its prompt, model or runner; if the edit is committed already, git reset --soft HEAD~",
        )
    loaded = Recording(after)
    prompt = prompt.against(loaded, Margin(points=points, span=prompt.task.scorer.span) if points else None)
    _require_two_sides(prompt, edited, loaded)
    assert prompt.task.edit
    prompt.task.edit.require_sendable(prompt.task.rows[0])
    other_text = _other_text(head, name, edited), _other_text(after, name, edited)
    left_out = _left_out(after, working, name)
    if (data := posixpath.normpath(prompt.task.config.data)) in working.changed:
        left_out.append(data)
    candidate = PromptCandidate(EDIT, prompt.task.edit, evaluator.digest_of_edit(files), other_text)
    return Comparison(prompt, config, edited, files, candidate, left_out)


def compare(comparison: Comparison, max_calls: int | None, scope_gate: ScopeGate) -> Change[PromptEvidence]:
    prompt = comparison.prompt
    edits = [applier.rewrite(path, prompt.head, text) for path, text in comparison.edited.items() if text is not None]
    with prompt.open_client(max_calls) as client:
        subject = ComparisonSubject(comparison, client)
        return begin_cycle(prompt.workspace, subject, ReadyEdits(Proposal(edits=edits)), scope_gate).run()


def dry_run(comparison: Comparison) -> ClimbPlan:
    prompt = comparison.prompt
    with prompt.open_client() as client:
        return plan_climb(prompt.task, prompt.ledger, client, ReadyCandidate(comparison.candidate), rounds=1)


def _edited_files(working: WorkingFiles, name: str) -> dict[str, str | None]:
    head = working.head
    edited: dict[str, str | None] = {path: None for path in deciding_files(head, name) if working.read(path) is None}
    for path in deciding_files(working, name):
        if (content := working.read(path)) is None:
            raise InputError(f"There is no file {path}, or git ignores it.", "put it there, or correct its path")
        if content != head.read(path):
            read_text(working, path)  # This raises if it is not text.
            # Any byte order mark stays, so that what lands is the very file on disk.
            edited[path] = content.decode()
    return edited


def _require_two_sides(prompt: CommittedPrompt, edited: ChangedFiles, loaded: Recording) -> None:
    """Refuse an edit whose effect the test could not see, since under a margin it would pass whatever it does."""
    for path, text in edited.items():
        if text is not None and prompt.head.read(path) is not None and path not in loaded.digests:
            raise InputError(
                f"{path} is not loaded along with the runner, so both sides would read your edit of it from disk.",
                "import it at the top of the module; or keep both versions under two names, and use the new one",
            )
    if _makes_the_same_calls(prompt.task):
        raise InputError(
            f"{prompt.task.incumbent.endpoint.describe()} would be called exactly as before.",
            "give the runner a parameter `model`, which then gets the model's settings, or edit the runner itself",
        )


def _makes_the_same_calls(task: PromptTask) -> bool:
    assert task.edit
    old, new = task.incumbent.endpoint, task.edit.endpoint
    if old.runner is None or new.runner is None or new.runner.requires("model"):
        return False
    prompts = [version.messages if version.is_chat else version.full_text for version in (task.incumbent, task.edit)]
    return prompts[0] == prompts[1] and (old.runner.digest, old.depends) == (new.runner.digest, new.depends)


def _other_text(files: Files, name: str, edited: ChangedFiles) -> str:
    setup = read_setups(files).get(name)
    if setup is None:
        return ""
    code = [(files.read(path) or b"").decode(errors="replace") for path in setup.files if path in edited]
    return "\n".join([json.dumps(setup.settings, ensure_ascii=False, default=str), *code])


def _left_out(after: Files, working: Files, name: str) -> list[str]:
    landed, wanted = load_config(after).document, load_config(working).document
    old, new = landed["prompts"][name], wanted["prompts"][name]
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return keys or ([] if landed == wanted else [f"the rest of {CONFIG}"])
