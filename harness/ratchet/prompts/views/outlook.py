"""A probe and a dry run, for a terminal."""

from collections.abc import Iterator

from ratchet.core.views.text import count, table, wrapped
from ratchet.prompts.outlook import Outlook, Plan, Probe
from ratchet.prompts.views.climb import MAX_LINES, SCORES, gain, score


def probe_screen(probe: Probe) -> list[str]:
    lines, metric = _sizes(probe, classes=False), probe.metric
    if probe.score is None or probe.room is None:
        next_step = f"ratchet prompt probe {probe.name} --measure, which calls the model, or --predictions FILE"
        return [*lines, "", *_power(probe), "", *wrapped(f"No reply is at hand yet. Next: {next_step}")]
    covered = f"{probe.rows:,} of {count(probe.train.rows, 'train row')}"
    said = f"{SCORES[metric].capitalize()} is {score(metric, probe.score)} on {covered}, from the {probe.origin}."
    lines += ["", *wrapped(f"{said} Replies that do not parse: {probe.unparsed:,}.")]
    for kind, rooms in (("class", probe.classes), ("group", probe.groups)):
        rows = [
            [one.name[:36], f"{one.rows:,}", score(metric, one.score), gain(metric, one.room), one.advice]
            for one in rooms
        ]
        heading = [kind, "rows", "recall" if (metric, kind) == ("exact", "class") else SCORES[metric], "to gain", ""]
        lines += ["", *table([heading, *rows[:MAX_LINES]])] if rows else []
        lines += [f"and {len(rows) - MAX_LINES:,} more with less to gain"] * (len(rows) > MAX_LINES)
    lines += ["", *_power(probe)]
    if probe.smallest_gain is not None and probe.smallest_gain > probe.room:
        lines += wrapped("That is more than there is left to gain. Defend this prompt, or label more rows.")
    return lines


def plan_screen(plan: Plan) -> list[str]:
    cost = "" if plan.cost_usd is None else f", ${plan.cost_usd:,.2f}"
    return [
        *_sizes(plan, classes=True),
        "",
        f"{count(plan.candidates, 'candidate')} in each of at most {count(plan.rounds, 'round')}.",
        *wrapped(
            f"{count(plan.planned_calls, 'call')} planned, {plan.cached_calls:,} of them cached: {plan.calls:,} to "
            f"make, {plan.holdout_calls:,} of those on the holdout. Erring high, that is {plan.input_tokens:,} tokens "
            f"in and {plan.output_tokens:,} out{cost}."
        ),
        "",
        *_power(plan),
        "This was a dry run: no call was made and no look was spent.",
    ]


def _sizes(outlook: Outlook, *, classes: bool) -> list[str]:
    sides = outlook.train, outlook.holdout
    rows = [[outlook.name, "train", "holdout"], ["units", *(f"{side.units:,}" for side in sides)]]
    rows.append(["rows", *(f"{side.rows:,}" for side in sides)])
    if classes:
        rows += [[f"  {name[:36]}", *(f"{side.classes[name]:,}" for side in sides)] for name in outlook.train.classes]
    return table(rows)


def _power(outlook: Outlook) -> Iterator[str]:
    if not outlook.can_pass:
        verdict = "The holdout is too small for any result to reach that."
    elif outlook.smallest_gain is not None:
        verdict = f"It proves a gain of about {outlook.smallest_gain * 100:.1f} points or more four times in five."
    else:
        size = f"{outlook.smallest_effect:.2f} standard deviations of a unit's difference"
        verdict = f"It proves a gain of about {size} or more four times in five."
    yield from wrapped(f"The next look is number {outlook.k}, and needs p of at most {outlook.alpha:.2g}. {verdict}")
    yield from (line for warning in outlook.warnings for line in wrapped(warning, "Warning: ", "  "))
