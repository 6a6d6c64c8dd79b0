"""`prompt climb --dry-run`: counts the calls that a climb would make, and makes none."""

from collections.abc import Sequence
from typing import NamedTuple

from ratchet.prompts.clients.budget import CallCost, estimated_total
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.operations.overview import SplitOverview, split_overview
from ratchet.prompts.search.agent import CANDIDATES_PER_ROUND
from ratchet.prompts.search.halving import halving_stages
from ratchet.prompts.search.mutations import PromptMutator
from ratchet.prompts.search.screening import screen
from ratchet.prompts.task import PromptTask


class ClimbPlan(SplitOverview):
    candidates: int
    """The number in each round."""
    rounds: int
    planned_calls: int
    cached_calls: int
    calls: int
    """The planned calls that the cache does not answer."""
    holdout_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class _PlannedBatch(NamedTuple):
    requests: int
    cost: CallCost
    """The cost of those requests that the cache does not answer."""


def plan_climb(task: PromptTask, ledger: Ledger, client: ModelClient, mutator: PromptMutator, rounds: int) -> ClimbPlan:
    texts = _first_round(task, mutator)
    candidates = CANDIDATES_PER_ROUND if texts is None else len(texts)
    train = rows_in(task.split.train)
    holdout = rows_in(task.split.holdout)

    search = [_plan_batch(task, client, [task.incumbent], 1, train)]
    rows_done = 0
    for units, kept in halving_stages(task.split.train, candidates):
        new_rows = rows_in(units)[rows_done:]
        rows_done += len(new_rows)
        search.append(_plan_batch(task, client, texts, kept, new_rows))
        search.append(_plan_batch(task, client, None, kept * (rounds - 1), new_rows))
    look = []
    if candidates:
        look.append(_plan_batch(task, client, [task.incumbent], 1, holdout))
        look.append(_plan_batch(task, client, texts, 1, holdout))

    planned = sum(batch.requests for batch in search + look)
    total = sum((batch.cost for batch in search + look), CallCost())
    return ClimbPlan(
        **dict(split_overview(task, ledger)),
        candidates=candidates,
        rounds=rounds,
        planned_calls=planned,
        cached_calls=planned - total.calls,
        calls=total.calls,
        holdout_calls=sum(batch.cost.calls for batch in look),
        input_tokens=total.input_tokens,
        output_tokens=total.output_tokens,
        cost_usd=round(total.dollars, 4) if task.model.price else None,
    )


def _first_round(task: PromptTask, mutator: PromptMutator) -> list[str] | None:
    """Return the prompts that the first round would run, or None if it would take a call to know them."""
    candidates = mutator.preview(task.incumbent)
    if candidates is None:
        return None
    # A dry run leaves no receipt, so it must not say what the holdout holds. Only train's guards apply.
    return [candidate.text for candidate, problem in screen(task, candidates, holdout=False).items() if not problem]


def _plan_batch(
    task: PromptTask, client: ModelClient, prompts: Sequence[str] | None, count: int, rows: Sequence[LabelledRow]
) -> _PlannedBatch:
    """Plan to run `count` of the prompts on the rows. Unknown prompts are taken to be as long as the incumbent."""
    if prompts is None:
        cost = estimated_total(task.model, task.requests(task.incumbent, rows)) * count
    else:
        costs = [estimated_total(task.model, client.uncached(task.requests(prompt, rows))) for prompt in prompts]
        # Those with the most replies in the cache are the ones that an earlier run kept.
        costs.sort(key=lambda prompt_cost: prompt_cost.calls)
        cost = sum(costs[:count], CallCost())
    return _PlannedBatch(count * len(rows), cost)
