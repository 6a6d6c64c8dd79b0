"""Runs versions of a prompt on rows, and scores their replies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median

from ratchet.prompts.clients.client import ModelClient, Stage
from ratchet.prompts.clients.costs import CallCost, priced
from ratchet.prompts.clients.messages import ModelReply, ModelRequest
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.results import RunningCost
from ratchet.prompts.scorers.scorer import ReplyScorer, ScoredReply
from ratchet.prompts.version import PromptVersion

SLOW_SHARE = 0.95


def measure(
    scorer: ReplyScorer,
    client: ModelClient,
    versions: Sequence[PromptVersion],
    rows: Sequence[LabelledRow],
    stage: Stage,
) -> list[list[ScoredReply]]:
    """Return a list of results for each version.

    The versions take turns row by row, and take turns at going first, so that a bad minute falls on all alike.
    """
    requests = [version.requests(rows, stage.look) for version in versions]
    sides = range(len(versions))
    order = [(side, index) for index in range(len(rows)) for side in (reversed(sides) if index % 2 else sides)]
    replies = client.ask([requests[side][index] for side, index in order], stage)

    def ask_judge(questions: Sequence[ModelRequest], is_readable: Callable[[str], bool]) -> list[ModelReply | None]:
        judging = replace(stage, label="The judge", is_trial=False)
        return client.ask([question._replace(occasion=stage.look) for question in questions], judging, is_readable)

    answered = [(rows[index], reply) for (_, index), reply in zip(order, replies, strict=True)]
    results: list[list[ScoredReply]] = [[] for _ in sides]
    for (side, _), result in zip(order, scorer.score_all(answered, ask_judge), strict=True):
        results[side].append(result)
    return results


def score_without_calls(
    scorer: ReplyScorer, client: ModelClient, replies: Mapping[LabelledRow, ModelReply]
) -> dict[LabelledRow, ScoredReply]:
    """Score replies that are at hand. One that a judge has yet to grade is left out."""
    results = scorer.score_all(list(replies.items()), lambda questions, _: list(map(client.cached_reply, questions)))
    return {row: result for row, result in zip(replies, results, strict=True) if result.call}


def expected_cost(
    scorer: ReplyScorer, client: ModelClient, version: PromptVersion, rows: Sequence[LabelledRow], look: str = ""
) -> CallCost:
    """Estimate the calls that `measure` would make. For the judge, a label stands in for a reply yet to come."""
    requests = version.requests(rows, look)
    cached = map(client.cached_reply, requests)
    replies = [
        (row, reply or ModelReply(f"A reply much like: {row.label}")) for row, reply in zip(rows, cached, strict=True)
    ]
    questions = [question._replace(occasion=look) for question in scorer.questions(replies)]
    return client.expected_cost([*requests, *questions])


def running_cost(version: PromptVersion, results: Sequence[ScoredReply]) -> RunningCost | None:
    """Return what a row takes, over the calls that were answered."""
    price = version.endpoint.config.price
    calls = [result.call for result in results if result.call]
    costs = [priced(call.usage, price) for call in calls if call.usage]
    if not costs:
        return None
    seconds = sorted(call.seconds for call in calls)
    return RunningCost(
        input_tokens=fmean(cost.input_tokens for cost in costs),
        output_tokens=fmean(cost.output_tokens for cost in costs),
        dollars=fmean(cost.dollars for cost in costs) if price else None,
        median_seconds=median(seconds),
        slow_seconds=seconds[int(SLOW_SHARE * len(seconds))],
        is_estimate=any(call.usage and call.usage.is_estimate for call in calls),
    )
