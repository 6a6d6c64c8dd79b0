"""Formats the figures that the terminal and the pages share."""

from collections.abc import Callable, Sequence

from ratchet.core.views.text import count
from ratchet.prompts.evidence import PromptReceipt
from ratchet.prompts.results import (
    ClimbResult,
    ConfusionCell,
    Metric,
    ModelSpend,
    PairedComparison,
    RunningCost,
    SliceScores,
)
from ratchet.prompts.scorers.falls import find_falls

TEST_NAMES = {
    "mcnemar": "exact McNemar",
    "sign-flip": "sign-flip over units",
    "non-inferiority": "paired non-inferiority",
}
SCORE_NAMES = {
    "exact": "accuracy",
    "absolute-error": "mean absolute error",
    "json": "share of fields right",
    "judge": "mean grade",
    "custom": "mean score",
}
GAIN_UNITS = {"exact": " points", "json": " points", "judge": " points", "absolute-error": " less error", "custom": ""}
SHARES = ("exact", "json", "judge")
"""The metrics whose scores are shown as percentages."""
MAX_MATRIX_CLASSES = 6


def format_score(metric: Metric, mean: float) -> str:
    if metric in SHARES:
        return f"{mean:.1%}"
    if metric == "absolute-error":
        # An error is shown as people know it, without the minus that makes higher better.
        return f"{abs(mean):.3f}"
    return f"{mean:.3f}"


def format_gain(metric: Metric, gain: float) -> str:
    return f"{gain * 100:+.1f}" if metric in SHARES else f"{gain:+.3f}"


def format_spend(spend: ModelSpend) -> str:
    cost = "" if spend.cost_usd is None else f", ${spend.cost_usd:.4f}"
    tokens = count(spend.input_tokens + spend.output_tokens, "token")
    return f"{count(spend.calls, 'call')}, {tokens}{cost}; {spend.cached:,} from the cache"


def format_margin(result: ClimbResult) -> str:
    if result.margin is None:
        return ""
    points = f"{result.margin.points:g} point{'' if result.margin.points == 1 else 's'}"
    return points if result.metric in SHARES else f"{points} ({result.margin.score:.3g} of the score)"


def describe_receipt(receipt: PromptReceipt) -> str:
    """Say in one sentence what a change that has landed rests on."""
    result = receipt.prompt
    if result is None or result.proof is None:
        how = "undone" if receipt.action == "undo" else "adopted"
        return f"{receipt.name} was {how} without a measurement (receipt {receipt.id})."
    holdout = result.proof.holdout
    claim = f"to lose less than {format_margin(result)}" if result.margin else "better"
    scores = f"{format_score(result.metric, holdout.before)} to {format_score(result.metric, holdout.after)}"
    sentence = f"{receipt.name} is proven {claim}: its {SCORE_NAMES[result.metric]} goes from {scores}"
    sentence += f" on {count(holdout.rows, 'holdout row')}"
    if losses := receipt.losses():
        sentence += f", with a waiver for {', '.join(loss.key for loss in losses)}"
    return f"{sentence} (receipt {receipt.id})."


def warnings(result: ClimbResult) -> list[str]:
    """Return the result's warnings, and one for slices that fall. No receipt keeps that, since it names them."""
    falls = find_falls(result.train.slices, result.proof.holdout.slices) if result.train and result.proof else []
    metric = result.metric
    named = [f"{one.name} ({format_score(metric, one.before)} to {format_score(metric, one.after)})" for one in falls]
    return [*result.warnings, *([f"These slices fall beyond chance: {', '.join(named)}."] if named else [])]


def breakdowns(side: PairedComparison) -> list[tuple[str, list[SliceScores]]]:
    """Return each way in which the rows are grouped, with the parts that fall most first."""
    kinds = {"class": side.classes, "field": side.fields, "slice": side.slices, "group": side.groups}
    return [(kind, sorted(parts, key=lambda scores: scores.gain)) for kind, parts in kinds.items() if parts]


def confusion_labels(cells: Sequence[ConfusionCell]) -> list[str]:
    return sorted({cell.label for cell in cells} | {cell.answer for cell in cells if cell.answer is not None})


def commonest_confusions(cells: Sequence[ConfusionCell]) -> list[ConfusionCell]:
    return sorted((cell for cell in cells if cell.label != cell.answer), key=lambda cell: (-cell.after, -cell.before))


def cost_rows(costs: tuple[RunningCost, RunningCost]) -> list[list[str]]:
    """Return a row for each figure: its name, its values before and after, and the change."""
    note = " (estimated)" if any(cost.is_estimate for cost in costs) else ""
    figures: list[tuple[str, Callable[[RunningCost], float | None], str]] = [
        (f"dollars for 1,000 rows{note}", lambda cost: cost.dollars and cost.dollars * 1000, ",.4f"),
        (f"input tokens for a row{note}", lambda cost: cost.input_tokens, ",.1f"),
        (f"output tokens for a row{note}", lambda cost: cost.output_tokens, ",.1f"),
        ("median seconds", lambda cost: cost.median_seconds, ",.3f"),
        ("seconds for 95% of rows", lambda cost: cost.slow_seconds, ",.3f"),
    ]
    rows = []
    for name, figure, style in figures:
        before, after = map(figure, costs)
        shown = ["no price" if amount is None else format(amount, style) for amount in (before, after)]
        rows.append([name, *shown, f"{after / before - 1:+.0%}" if before and after is not None else ""])
    return rows
