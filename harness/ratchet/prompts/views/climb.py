"""The evidence for a change to a prompt, for a terminal: the gain, then all that an average could hide."""

from collections.abc import Iterator, Sequence

from ratchet.core.views.text import count, table, value, wrapped
from ratchet.prompts.results import ClimbResult, Comparison, Metric, Shown, Slice, Spend

TESTS = {"mcnemar": "exact McNemar", "sign-flip": "sign-flip over units"}
SCORES = {"exact": "accuracy", "absolute-error": "mean absolute error", "custom": "mean score"}
MAX_LINES, MATRIX_CLASSES, MAX_EXAMPLES = 25, 6, 3


def score(metric: Metric, mean: float) -> str:
    """An error is shown as people know it, without the minus that makes higher better."""
    return f"{mean:.1%}" if metric == "exact" else f"{abs(mean) if metric == 'absolute-error' else mean:.3f}"


def gain(metric: Metric, amount: float) -> str:
    return f"{amount * 100:+.1f}" if metric == "exact" else f"{amount:+.3f}"


def evidence_sections(evidence: ClimbResult) -> list[list[str]]:
    metric, train, proof = evidence.metric, evidence.train, evidence.proof
    sides = {name: side for name, side in (("holdout", proof and proof.holdout), ("train", train)) if side}
    sections = [list(_headline(evidence))]
    for name, side in sides.items():
        sections += [_slices(metric, f"{kind} ({name})", one) for kind, one in _breakdowns(side)]
    sections += [list(_confusion(name, side)) for name, side in list(sides.items())[:1]]
    sections += [list(_examples(*shown)) for shown in (("Mended", evidence.mended), ("Broken", evidence.broken))]
    sealed = ". That leaves out the look, which is sealed" * bool(evidence.look and not proof)
    return [*sections, list(_candidates(evidence)), wrapped(spent(evidence.spend) + sealed, "Spent     ")]


def warning_section(evidence: ClimbResult) -> list[str]:
    return [line for warning in evidence.warnings for line in wrapped(warning, "Warning: ", "  ")]


def spent(spend: Spend) -> str:
    cost = "" if spend.cost_usd is None else f", ${spend.cost_usd:.4f}"
    tokens = count(spend.input_tokens + spend.output_tokens, "token")
    return f"{count(spend.calls, 'call')}, {tokens}{cost}; {spend.cached:,} from the cache"


def _headline(evidence: ClimbResult) -> Iterator[str]:
    metric, train, proof, look = evidence.metric, evidence.train, evidence.proof, evidence.look
    if proof and look:
        low, high = (gain(metric, end) for end in proof.interval)
        unit = {"exact": " points", "absolute-error": " less error", "custom": ""}[metric]
        yield f"Gain on the holdout: {gain(metric, proof.holdout.gain)}{unit} (95% interval {low} to {high})"
        yield f"p = {proof.p:.2g}, {TESTS[proof.test]}; look {look.k} needs at most {look.alpha:.2g}"
    elif look:
        yield f"Look {look.k} at the holdout, at a level of {look.alpha:.2g}. Its figures stay sealed."
    if train is None:
        return
    if evidence.finalist is None:
        yield "There is no finalist. These figures are the closest candidate's."
    sides = {"holdout": proof.holdout, "train": train} if proof else {"train": train}
    rows = [[SCORES[metric], "rows", "before", "after", "fixed", "broken", "unparsed", "failed"]]
    for name, side in sides.items():
        counts = [f"{side.fixed:,}", f"{side.broken:,}", *(f"{a:,} -> {b:,}" for a, b in (side.unparsed, side.failed))]
        rows.append([name, f"{side.rows:,}", score(metric, side.before), score(metric, side.after), *counts])
    if benches := [score(metric, one.bench) for one in evidence.scores if one and one.bench is not None]:
        rows.append(["full bench", f"{sum(side.rows for side in sides.values()):,}", *benches, "", "", "", ""])
    yield from ("", *table(rows))


def _breakdowns(side: Comparison) -> Iterator[tuple[str, list[Slice]]]:
    yield from ((kind, slices) for kind, slices in (("class", side.classes), ("group", side.groups)) if slices)


def _slices(metric: Metric, heading: str, slices: Sequence[Slice]) -> list[str]:
    """Those that fall come first, and none of them is left out."""
    ordered = sorted(slices, key=lambda one: one.gain)
    shown = ordered[: max(MAX_LINES, sum(one.falls for one in ordered))]
    what = "recall " * (metric == "exact" and heading.startswith("class"))
    rows = [[heading, "rows", f"{what}before", "after", "fixed", "broken", ""]]
    for one in shown:
        scores = score(metric, one.before), score(metric, one.after)
        rows.append([one.name[:28], f"{one.rows:,}", *scores, f"{one.fixed:,}", f"{one.broken:,}", "worse" * one.falls])
    rest = len(ordered) - len(shown)
    return table(rows) + [f"and {rest:,} more, none of them worse"] * bool(rest)


def _confusion(name: str, side: Comparison) -> Iterator[str]:
    if not side.confusion:
        return
    labels = sorted({label for cell in side.confusion for label in (cell.label, cell.answer) if label is not None})
    cells = {(cell.label, cell.answer): f"{cell.before}>{cell.after}" for cell in side.confusion}
    if len(labels) > MATRIX_CLASSES:
        wrong = sorted((cell for cell in side.confusion if cell.label != cell.answer), key=lambda cell: -cell.after)
        rows = [[one.label[:28], (one.answer or "no label")[:28], cells[one.label, one.answer]] for one in wrong[:10]]
        yield f"The commonest confusions ({name}), before>after; --json has them all"
        yield from table([["label", "answer", "rows"], *rows], left=2)
        return
    answers = [*labels, *([None] if any(answer is None for _, answer in cells) else [])]
    yield f"Confusion ({name}), before>after: labels down, answers across"
    yield from table(
        [
            ["", *((answer or "no label")[:8] for answer in answers)],
            *([label[:16], *(cells.get((label, answer), ".") for answer in answers)] for label in labels),
        ]
    )


def _examples(heading: str, rows: Sequence[Shown]) -> Iterator[str]:
    if rows:
        yield f"{heading}, on train"
    for row in rows[:MAX_EXAMPLES]:
        before, after = ("a failed call" if reply is None else value(reply, 24) for reply in (row.before, row.after))
        yield f"  {value(row.input, 76)}"
        yield from wrapped(f"label {value(row.label, 24)}: {before} -> {after}", "    ")


def _candidates(evidence: ClimbResult) -> Iterator[str]:
    if not evidence.candidates:
        return
    ordered = sorted(evidence.candidates, key=lambda one: (-one.rows, -(one.gain or 0)))
    rows = [["candidate", "round", "train rows", "gain", ""]]
    for one in ordered[:MAX_LINES]:
        fate = "finalist" if one == evidence.finalist else "dropped" * bool(one.dropped)
        moved = "" if one.gain is None else gain(evidence.metric, one.gain)
        rows.append([one.name[:36], str(one.round), f"{one.rows:,}", moved, fate])
    yield from table(rows)
    if len(ordered) > MAX_LINES:
        yield f"and {len(ordered) - MAX_LINES:,} more"
    # With no finalist, each of these is a reason of the refusal already.
    for one in (one for one in ordered if one.dropped and evidence.finalist):
        yield from wrapped(f"{one.name} {one.dropped}.", "Dropped: ", "  ")
