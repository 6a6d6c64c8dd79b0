"""`--dry-run`: counts the calls that a climb or a comparison would make, and makes none."""

from collections.abc import Sequence
from typing import NamedTuple

from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.clients.costs import CallCost
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.holdout.gate import NEW_LOOK
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.measuring import expected_cost
from ratchet.prompts.operations.overview import SplitOverview, split_overview
from ratchet.prompts.scorers.judge import JudgeScorer
from ratchet.prompts.search.halving import halving_stages
from ratchet.prompts.search.mutations import PromptMutator
from ratchet.prompts.search.screening import screen
from ratchet.prompts.task import PromptTask
from ratchet.prompts.version import PromptVersion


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
    versions = _first_round(task, mutator)
    candidates = mutator.unknown_candidates if versions is None else len(versions)
    train = rows_in(task.searched)
    holdout = rows_in(task.split.holdout)

    search = [_plan_batch(task, client, [task.incumbent], 1, train)]
    search.append(_PlannedBatch(mutator.calls_per_round * rounds, CallCost(calls=mutator.calls_per_round * rounds)))
    rows_done = 0
    for units, kept in halving_stages(task.searched, candidates):
        new_rows = rows_in(units)[rows_done:]
        rows_done += len(new_rows)
        search.append(_plan_batch(task, client, versions, kept, new_rows))
        search.append(_plan_batch(task, client, None, kept * (rounds - 1), new_rows))
    look = []
    if candidates:
        look.append(_plan_batch(task, client, [task.incumbent], 1, holdout, NEW_LOOK))
        look.append(_plan_batch(task, client, versions, 1, holdout, NEW_LOOK))

    planned = sum(batch.requests for batch in search + look)
    total = sum((batch.cost for batch in search + look), CallCost())
    overview = split_overview(task, ledger)
    if not client.budget.has_room(total):
        warning = f"That is more than the budget of {client.budget.describe()}. The look's share must fit in one run."
        overview = overview.model_copy(update={"warnings": [warning, *overview.warnings]})
    return ClimbPlan(
        **dict(overview),
        candidates=candidates,
        rounds=rounds,
        planned_calls=planned,
        cached_calls=planned - total.calls,
        calls=total.calls,
        holdout_calls=sum(batch.cost.calls for batch in look),
        input_tokens=total.input_tokens,
        output_tokens=total.output_tokens,
        cost_usd=round(total.dollars, 4) if total.dollars or task.incumbent.endpoint.config.price else None,
    )


def _first_round(task: PromptTask, mutator: PromptMutator) -> list[PromptVersion] | None:
    """Return the prompts that the first round would run, or None if it would take a call to know them."""
    candidates = mutator.preview(task.incumbent)
    if candidates is None:
        return None
    # A dry run leaves no receipt, so it must not say what the holdout holds. Only train's guards apply.
    return [candidate.version for candidate, problem in screen(task, candidates, holdout=False).items() if not problem]


def _plan_batch(
    task: PromptTask,
    client: ModelClient,
    versions: Sequence[PromptVersion] | None,
    count: int,
    rows: Sequence[LabelledRow],
    look: str = "",
) -> _PlannedBatch:
    """Plan to run `count` of the versions on the rows. Unknown ones are taken to be as long as the incumbent."""
    if versions is None:
        cost = expected_cost(task.scorer, client, task.incumbent, rows, NEW_LOOK) * count
    else:
        costs = [expected_cost(task.scorer, client, version, rows, look) for version in versions]
        # Those with the most replies in the cache are the ones that an earlier run kept.
        costs.sort(key=lambda version_cost: version_cost.calls)
        cost = sum(costs[:count], CallCost())
    calls_per_row = 2 if isinstance(task.scorer, JudgeScorer) else 1
    return _PlannedBatch(count * len(rows) * calls_per_row, cost)
