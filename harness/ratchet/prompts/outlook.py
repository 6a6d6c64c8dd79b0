"""What can be said before any call: the split, what the holdout can prove, and what a climb would take."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ratchet.prompts import statistics
from ratchet.prompts.budget import Cost, estimate
from ratchet.prompts.calls import Caller
from ratchet.prompts.comparing import Paired
from ratchet.prompts.data import Row
from ratchet.prompts.ledger import Ledger
from ratchet.prompts.results import Metric, Slice, alpha_at
from ratchet.prompts.search import stages
from ratchet.prompts.split import Unit, digests, rows_in
from ratchet.prompts.task import Task
from ratchet.workspace.models import Frozen

MATCHES = 0.95
"""The share of the scale from which a class only needs defending."""
FEWEST_ROWS = 10


class Side(Frozen):
    units: int
    rows: int
    classes: dict[str, int]


class Outlook(Frozen):
    name: str
    metric: Metric
    train: Side
    holdout: Side
    k: int
    """Of the next look."""
    alpha: float
    can_pass: bool
    smallest_gain: float | None
    """Under the exact score, the gain that the next look proves four times in five."""
    smallest_effect: float | None
    """Under any score, the same in standard deviations of a unit's difference."""
    warnings: list[str]


class Plan(Outlook):
    candidates: int
    """In a round."""
    rounds: int
    planned_calls: int
    cached_calls: int
    calls: int
    """Still to be made."""
    holdout_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class Room(Frozen):
    """How the incumbent does on one class or group of train."""

    name: str
    rows: int
    score: float
    room: float
    """What the overall score would gain if these rows were perfect."""
    advice: Literal["defend", "room", "too few rows"]


class Probe(Outlook):
    origin: Literal["predictions", "cache"]
    rows: int
    """The train rows that have a reply."""
    score: float | None = None
    room: float | None = None
    unparsed: int = 0
    classes: list[Room] = []
    groups: list[Room] = []


def outlook(task: Task, ledger: Ledger) -> Outlook:
    def side(units: Sequence[Unit]) -> Side:
        labels = Counter(map(task.scorer.label, rows_in(units)))
        return Side(units=len(units), rows=labels.total(), classes={name: labels[name] for name in task.scorer.classes})

    k, units = ledger.next_k(digests(task.split.holdout)), len(task.split.holdout)
    return Outlook(
        name=task.name,
        metric=task.scorer.metric,
        train=side(task.split.train),
        holdout=side(task.split.holdout),
        k=k,
        alpha=alpha_at(k),
        can_pass=statistics.can_pass(units, alpha_at(k)),
        smallest_gain=statistics.smallest_gain(units, alpha_at(k)) if task.scorer.metric == "exact" else None,
        smallest_effect=statistics.smallest_effect(units, alpha_at(k)),
        warnings=task.warnings,
    )


def plan(task: Task, ledger: Ledger, caller: Caller, texts: Sequence[str] | None, count: int, rounds: int) -> Plan:
    """Without the candidates' `texts`, there are `count` of them, each as long as the incumbent."""

    def cost(prompts: Sequence[str] | None, kept: int, rows: Sequence[Row]) -> tuple[int, Cost]:
        if prompts is None:
            return kept * len(rows), estimate(task.model, task.requests(task.incumbent, rows)) * kept
        # Those with the most in the cache are the ones that an earlier run kept.
        costs = [estimate(task.model, caller.missing(task.requests(text, rows))) for text in prompts]
        return kept * len(rows), sum(sorted(costs, key=lambda one: one.calls)[:kept], Cost())

    train, holdout = rows_in(task.split.train), rows_in(task.split.holdout)
    parts, done = [cost([task.incumbent], 1, train)], 0
    for units, kept in stages(task.split.train, count):
        rows = train[done : (done := len(rows_in(units)))]
        parts += [cost(texts, kept, rows), cost(None, kept * (rounds - 1), rows)]
    look = [cost([task.incumbent], 1, holdout), cost(texts, 1, holdout)] if count else []
    planned, total = sum(calls for calls, _ in parts + look), sum((one for _, one in parts + look), Cost())
    return Plan(
        **dict(outlook(task, ledger)),
        candidates=count,
        rounds=rounds,
        planned_calls=planned,
        cached_calls=planned - total.calls,
        calls=total.calls,
        holdout_calls=sum(one.calls for _, one in look),
        input_tokens=total.input_tokens,
        output_tokens=total.output_tokens,
        cost_usd=round(total.dollars, 4) if task.model.price else None,
    )


def probe(task: Task, ledger: Ledger, replies: dict[Row, str], origin: Literal["predictions", "cache"]) -> Probe:
    """Of the holdout it takes only the size, whatever `replies` holds."""
    scorer, known = task.scorer, dict(outlook(task, ledger))
    answered = (Unit(unit.key, tuple(row for row in unit.rows if row in replies)) for unit in task.split.train)
    units = [unit for unit in answered if unit.rows]
    if not units:
        return Probe(**known, origin=origin, rows=0)
    results = [scorer.result(replies[row], row) for row in rows_in(units)]
    found = Paired(scorer, units, results, results).comparison()

    def rooms(slices: Sequence[Slice]) -> list[Room]:
        return sorted(map(room, slices), key=lambda one: -one.room)

    def room(one: Slice) -> Room:
        matches = (one.after - scorer.worst) / (scorer.best - scorer.worst) >= MATCHES
        return Room(
            name=one.name,
            rows=one.rows,
            score=one.after,
            room=(scorer.best - one.after) * one.rows / found.rows,
            advice="too few rows" if one.rows < FEWEST_ROWS else "defend" if matches else "room",
        )

    return Probe(
        **known,
        origin=origin,
        rows=found.rows,
        score=found.after,
        room=scorer.best - found.after,
        unparsed=found.unparsed[1],
        classes=rooms(found.classes),
        groups=rooms(found.groups),
    )
