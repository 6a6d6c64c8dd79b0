"""Runs prompts on rows, and scores their replies."""

from collections.abc import Sequence

from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.task import PromptTask


def measure(
    task: PromptTask,
    client: ModelClient,
    prompts: Sequence[str],
    rows: Sequence[LabelledRow],
    progress_label: str,
    *,
    holdout: bool = False,
) -> list[list[ScoredReply]]:
    """Run each prompt on the rows, all in one batch, and return a list of results for each prompt."""
    requests = [request for prompt in prompts for request in task.requests(prompt, rows)]
    replies = iter(client.ask(requests, progress_label, holdout=holdout))
    results = []
    for _ in prompts:
        results.append([task.scorer.score(next(replies), row) for row in rows])
    return results
