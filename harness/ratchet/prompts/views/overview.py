"""Shows a probe and a dry run in a terminal."""

from collections.abc import Sequence

from ratchet.core.views.text import count, table, wrapped
from ratchet.prompts.operations.overview import SplitOverview
from ratchet.prompts.operations.plan import ClimbPlan
from ratchet.prompts.operations.probe import ProbeReport, SliceHeadroom
from ratchet.prompts.results import Metric
from ratchet.prompts.views.climb import MAX_TABLE_ROWS, warning_lines
from ratchet.prompts.views.figures import SCORE_NAMES, format_gain, format_score


def probe_screen(probe: ProbeReport) -> list[str]:
    lines = _split_sizes(probe, by_class=False)
    if probe.score is None or probe.room is None:
        next_step = f"ratchet prompt probe {probe.name} --measure, which calls the model, or --predictions FILE"
        return [*lines, "", *_power(probe), "", *wrapped(f"No reply is at hand yet. Next: {next_step}")]
    metric = probe.metric
    score_name = SCORE_NAMES[metric]
    summary = (
        f"{score_name.capitalize()} is {format_score(metric, probe.score)} on {probe.rows:,} of "
        f"{count(probe.train.rows, 'train row')}, from the {probe.origin}. "
        f"Replies that do not parse: {probe.unparsed:,}."
    )
    lines += ["", *wrapped(summary)]
    lines += _headroom(metric, "class", "recall" if metric == "exact" else score_name, probe.classes)
    for heading, parts in (("field", probe.fields), ("slice", probe.slices), ("group", probe.groups)):
        lines += _headroom(metric, heading, score_name, parts)
    lines += ["", *_power(probe)]
    if probe.smallest_gain is not None and probe.smallest_gain > probe.room:
        lines += wrapped("That is more than there is left to gain. Defend this prompt, or label more rows.")
    return lines


def plan_screen(plan: ClimbPlan) -> list[str]:
    cost = "" if plan.cost_usd is None else f", ${plan.cost_usd:,.2f}"
    return [
        *_split_sizes(plan, by_class=True),
        "",
        f"{count(plan.candidates, 'candidate')} in each of at most {count(plan.rounds, 'round')}.",
        *wrapped(
            f"{count(plan.planned_calls, 'call')} planned, {plan.cached_calls:,} of them cached: {plan.calls:,} to "
            f"make, {plan.holdout_calls:,} of those on the holdout. That is about {plan.input_tokens:,} tokens "
            f"in and {plan.output_tokens:,} out{cost}."
        ),
        "",
        *_power(plan),
        "This was a dry run: no call was made and no look was spent.",
    ]


def _headroom(metric: Metric, heading: str, score_heading: str, slices: Sequence[SliceHeadroom]) -> list[str]:
    if not slices:
        return []
    rows = [[heading, "rows", score_heading, "to gain", ""]]
    for headroom in slices[:MAX_TABLE_ROWS]:
        score = format_score(metric, headroom.score)
        gain = format_gain(metric, headroom.room)
        rows.append([headroom.name, f"{headroom.rows:,}", score, gain, headroom.advice])
    lines = ["", *table(rows, fit=True)]
    if len(slices) > MAX_TABLE_ROWS:
        lines.append(f"and {len(slices) - MAX_TABLE_ROWS:,} more with less to gain; --json has them all")
    return lines


def _split_sizes(overview: SplitOverview, *, by_class: bool) -> list[str]:
    train = overview.train
    holdout = overview.holdout
    rows = [
        [overview.name, "train", "holdout"],
        ["units", f"{train.units:,}", f"{holdout.units:,}"],
        ["rows", f"{train.rows:,}", f"{holdout.rows:,}"],
    ]
    if by_class:
        rows += [[f"  {name[:36]}", f"{train.classes[name]:,}", f"{holdout.classes[name]:,}"] for name in train.classes]
    return table(rows)


def _power(overview: SplitOverview) -> list[str]:
    if not overview.can_pass:
        power = "The holdout is too small for any result to reach that."
    elif overview.smallest_gain is not None:
        power = f"It proves a gain, or a margin, of about {overview.smallest_gain * 100:.1f} points four times in five."
    else:
        size = f"{overview.smallest_effect:.2f} standard deviations of a unit's difference"
        power = f"It proves a gain of about {size} or more four times in five."
    level = f"The next look is number {overview.k}, and needs p of at most {overview.alpha:.2g}."
    return [*wrapped(f"{level} {power}"), *warning_lines(overview.warnings)]
