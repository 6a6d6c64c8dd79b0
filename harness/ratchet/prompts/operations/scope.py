"""What a climb and a comparison tell a person before any call: the gap, and what is sent where."""

from statistics import fmean

from ratchet.core.change import Target
from ratchet.core.gaps import Gap
from ratchet.core.subject import BriefT, Subject
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.scorers.judge import JudgeScorer
from ratchet.prompts.task import PromptTask
from ratchet.prompts.views.figures import SCORE_NAMES, format_score


class PromptSubject(Subject[BriefT, PromptEvidence]):
    def __init__(self, action: str, prompt: CommittedPrompt, client: ModelClient) -> None:
        self._task = prompt.task
        self.target = Target(track=TRACK_NAME, action=action, name=prompt.task.name)
        self.gap = _gap_from_cache(prompt, client)

    def addressed_gap(self, evidence: PromptEvidence) -> Gap:
        train = evidence.prompt.train if evidence.prompt else None
        return _score_gap(self._task, train.before, train.rows) if train else self.gap


def _gap_from_cache(prompt: CommittedPrompt, client: ModelClient) -> Gap:
    """No call is made before the scope is agreed, so the gap is known only as far as the cache has replies."""
    scores = [result.score for result in prompt.cached_train_results(client).values()]
    return _score_gap(prompt.task, fmean(scores) if scores else None, len(scores))


def _score_gap(task: PromptTask, score: float | None, rows: int) -> Gap:
    metric = task.scorer.metric
    path = task.incumbent.path
    if score is None:
        message = f"{path} has not been measured on train yet."
    else:
        figure = f"{'an' if metric == 'exact' else 'a'} {SCORE_NAMES[metric]} of {format_score(metric, score)}"
        message = f"{path} has {figure} on {rows:,} train rows."
    return Gap(kind="prompt-errors", source=task.name, records=0, message=message)


def describe_sending(task: PromptTask) -> list[str]:
    models = dict.fromkeys(version.endpoint.describe() for version in (task.incumbent, task.edit) if version)
    sends = [f"the inputs of {len(task.rows):,} rows, without ids or labels, to {' and to '.join(models)}"]
    if isinstance(task.scorer, JudgeScorer):
        sends.append(f"the same rows with their labels and replies, to the judge, {task.scorer.endpoint.describe()}")
    return sends
