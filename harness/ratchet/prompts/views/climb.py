"""Shows the result of a climb or a comparison in a terminal: the gain, then all that an average could hide."""

from collections.abc import Sequence

from ratchet.core.views.text import table, value, wrapped
from ratchet.prompts.results import ClimbResult, ConfusionCell, ExampleRow, Metric, PairedComparison, SliceScores
from ratchet.prompts.views import figures
from ratchet.prompts.views.figures import SCORE_NAMES, TEST_NAMES, format_gain, format_score, format_spend

MAX_TABLE_ROWS = 25
MAX_CONFUSIONS = 10
MAX_EXAMPLES = 3
MAX_ANSWER_LENGTH = 76


def result_sections(result: ClimbResult) -> list[list[str]]:
    sides = {}
    if result.proof:
        sides["holdout"] = result.proof.holdout
    if result.train:
        sides["train"] = result.train
    sections = [_verdict(result) + _overall_scores(result, sides), _costs(result)]
    for name, side in sides.items():
        for kind, parts in figures.breakdowns(side):
            score_heading = "recall before" if (result.metric, kind) == ("exact", "class") else "before"
            sections.append(_slices(result.metric, f"{kind} ({name})", score_heading, parts))
    if sides:
        name = "holdout" if result.proof else "train"
        sections.append(_confusion(name, sides[name].confusion))
    spend = format_spend(result.spend)
    if result.look and not result.proof:
        spend += ". That leaves out the look, which is sealed"
    return [
        *sections,
        _examples("Fixed", result.mended),
        _examples("Broken", result.broken),
        _candidates(result),
        wrapped(spend, "Spent     "),
    ]


def warning_lines(warnings: Sequence[str]) -> list[str]:
    return [line for warning in warnings for line in wrapped(warning, "Warning: ", "  ")]


def _verdict(result: ClimbResult) -> list[str]:
    look = result.look
    proof = result.proof
    if look is None:
        return []
    if proof is None:
        return [f"Look {look.k} at the holdout, at a level of {look.alpha:.2g}. Its figures stay sealed."]
    gain = format_gain(result.metric, proof.holdout.gain) + figures.GAIN_UNITS[result.metric]
    interval = " to ".join(format_gain(result.metric, end) for end in proof.interval)
    margin = [f"Proven to lose less than {figures.format_margin(result)}"] if result.margin else []
    return [
        *margin,
        f"Gain on the holdout: {gain} (95% interval {interval})",
        f"p = {proof.p:.2g}, {TEST_NAMES[proof.test]}; look {look.k} needs at most {look.alpha:.2g}",
    ]


def _overall_scores(result: ClimbResult, sides: dict[str, PairedComparison]) -> list[str]:
    if result.train is None:
        return []
    metric = result.metric
    rows = [[SCORE_NAMES[metric], "rows", "before", "after", "fixed", "broken", "unparsed", "failed"]]
    for name, side in sides.items():
        rows.append([name, *_score_cells(metric, side), _arrow(*side.unparsed), _arrow(*side.failed)])
    bench = [format_score(metric, score.bench) for score in result.scores if score and score.bench is not None]
    if bench:
        rows.append(["full bench", f"{sum(side.rows for side in sides.values()):,}", *bench, "", "", "", ""])
    note = [] if result.finalist else ["There is no finalist. These figures are the closest candidate's."]
    return [*note, "", *table(rows)]


def _costs(result: ClimbResult) -> list[str]:
    if result.costs is None:
        return []
    heading = f"cost and latency ({'holdout' if result.proof else 'train'})"
    return table([[heading, "before", "after", "change"], *figures.cost_rows(result.costs)])


def _score_cells(metric: Metric, scores: PairedComparison | SliceScores) -> list[str]:
    before = format_score(metric, scores.before)
    after = format_score(metric, scores.after)
    return [f"{scores.rows:,}", before, after, f"{scores.fixed:,}", f"{scores.broken:,}"]


def _arrow(before: int, after: int) -> str:
    return f"{before:,} -> {after:,}"


def _slices(metric: Metric, heading: str, score_heading: str, ordered: Sequence[SliceScores]) -> list[str]:
    """Those that fall come first, and none of them is left out."""
    shown = ordered[: max(MAX_TABLE_ROWS, sum(scores.falls for scores in ordered))]
    rows = [[heading, "rows", score_heading, "after", "fixed", "broken", ""]]
    for scores in shown:
        rows.append([scores.name, *_score_cells(metric, scores), "worse" if scores.falls else ""])
    lines = table(rows, fit=True)
    if hidden := len(ordered) - len(shown):
        lines.append(f"and {hidden:,} more, none of them worse")
    return lines


def _confusion(side_name: str, cells: Sequence[ConfusionCell]) -> list[str]:
    if not cells:
        return []
    labels = figures.confusion_labels(cells)
    if len(labels) > figures.MAX_MATRIX_CLASSES:
        return _commonest_confusions(side_name, cells)
    answers: list[str | None] = list(labels)
    if any(cell.answer is None for cell in cells):
        answers.append(None)
    counts = {(cell.label, cell.answer): f"{cell.before}>{cell.after}" for cell in cells}
    rows = [["", *((answer or "no label")[:8] for answer in answers)]]
    for label in labels:
        rows.append([label[:16], *(counts.get((label, answer), ".") for answer in answers)])
    return [f"Confusion ({side_name}), before>after: labels down, answers across", *table(rows)]


def _commonest_confusions(side_name: str, cells: Sequence[ConfusionCell]) -> list[str]:
    wrong = figures.commonest_confusions(cells)
    lines = [f"The commonest confusions ({side_name}), before>after; --json has them all"]
    for cell in wrong[:MAX_CONFUSIONS]:
        lines += wrapped(f"{cell.label} taken for {cell.answer or 'no label'}", f"{f'{cell.before}>{cell.after}':>9}  ")
    return lines


def _examples(heading: str, rows: Sequence[ExampleRow]) -> list[str]:
    if not rows:
        return []
    lines = [f"{heading}, on train"]
    for row in rows[:MAX_EXAMPLES]:
        lines.append(f"  {value(row.input, 76)}")
        lines += wrapped(
            f"label {value(row.label, MAX_ANSWER_LENGTH)}: {_reply(row.before)} -> {_reply(row.after)}", "    "
        )
    return lines


def _reply(reply: str | None) -> str:
    return "a failed call" if reply is None else value(reply, MAX_ANSWER_LENGTH)


def _candidates(result: ClimbResult) -> list[str]:
    if not result.candidates:
        return []
    ordered = sorted(result.candidates, key=lambda candidate: (-candidate.rows, -(candidate.gain or 0)))
    rows = [["candidate", "round", "train rows", "gain", ""]]
    for candidate in ordered[:MAX_TABLE_ROWS]:
        status = "dropped" if candidate.dropped else ""
        if candidate == result.finalist:
            status = "finalist"
        gain = "" if candidate.gain is None else format_gain(result.metric, candidate.gain)
        rows.append([candidate.name[:36], str(candidate.round), f"{candidate.rows:,}", gain, status])
    lines = table(rows)
    if len(ordered) > MAX_TABLE_ROWS:
        lines.append(f"and {len(ordered) - MAX_TABLE_ROWS:,} more")
    for candidate in ordered:
        # With no finalist, each of these is a reason of the refusal already.
        if candidate.dropped and result.finalist:
            lines += wrapped(f"{candidate.name} {candidate.dropped}.", "Dropped: ", "  ")
    return lines
