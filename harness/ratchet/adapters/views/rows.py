"""Says what became of a source's rows: step by step, under the record's key, and in all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from itertools import zip_longest

from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.previews import Outlines, StepOutline
from ratchet.adapters.steps.counts import StepCount
from ratchet.core.views.text import count

Pair = tuple[int | None, int | None]
"""A step's position before and after a change."""


@dataclass(frozen=True)
class FlowLine:
    """What one step, or the record's key, did. A figure that a change moves has both its values."""

    label: str
    rows_in: str = ""
    rows_out: str = ""
    sign: str = ""
    """This is `+`, `~` or `-` for what a change adds, alters or removes."""
    remarks: list[str] = field(default_factory=list)
    step: int | None = None
    """The step's number after the change."""
    noun: str = "step"


def flow(before: SourceScore | None, after: SourceScore, outlines: Outlines | None = None) -> list[FlowLine]:
    """Return a line for each step and one for the key. Without `outlines`, a step goes by its kind alone."""
    old, new = _steps(before), _steps(after)
    if outlines:
        pairs = list(_pair_up(outlines.before.steps, outlines.after.steps))
    else:
        is_alike = [step.step for step in old] == [step.step for step in new]
        pairs = [(at if is_alike else None, at) for at in range(len(new))]
    lines = []
    for was, now in pairs:
        if now is not None:
            label = outlines.after.steps[now].description if outlines else new[now].step
            sign = _sign(outlines, was, now) if outlines else ""
            lines.append(_step_line(now + 1, label, sign, None if was is None else old[was], new[now]))
        elif outlines and was is not None:
            remarks = [f"it dropped {count(old[was].dropped, 'source row')}"] if old[was].dropped else []
            lines.append(
                FlowLine(f"was step {was + 1}: {outlines.before.steps[was].description}", "", "", "-", remarks)
            )
    return lines + _key_lines(before, after, outlines)


def accounts(before: SourceScore | None, after: SourceScore) -> list[str]:
    """Account for every source row, and also as it was before if that differs. Say nothing if each is one record."""
    if not (after.rows or after.skipped or (before and before.rows)):
        return []
    now = _account(after)
    if before is None or _account(before) == now:
        return [f"{now}."]
    return [f"Before: {_account(before)}.", f"After: {now}."]


def item_notes(score: SourceScore) -> list[str]:
    """Say which fields are counted by the item."""
    notes = []
    for path, counts in score.lists.items():
        without = f", with none in {count(counts.records_without, 'record')}" if counts.records_without else ""
        notes.append(f"{item_note(path, counts.items)}{without}.")
    return notes


def item_note(path: str, items: int) -> str:
    return f"Yield under {path} counts items, not records: {count(items, 'item')}"


def row_figures(score: SourceScore | None) -> Mapping[str, int]:
    """Return the counts of rows, records and items by name. The brackets set them apart from fields."""
    if score is None:
        return {}
    steps = _steps(score)
    return {
        "(source rows that reach a record)": score.kept_rows,
        "(source rows that steps drop)": sum(step.dropped for step in steps),
        "(source rows that the reader skips)": sum(score.skipped.values()),
        "(rows that a join does not match)": sum(step.unmatched for step in steps),
        "(records)": score.records,
    }


def _steps(score: SourceScore | None) -> list[StepCount]:
    return score.rows.steps if score and score.rows else []


def _pair_up(before: Sequence[StepOutline], after: Sequence[StepOutline]) -> Iterator[Pair]:
    """A step that takes the place of another of its kind is that step, altered."""
    old, new = ([step.digest for step in steps] for steps in (before, after))
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for was, now in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            if was is not None and now is not None and before[was].do != after[now].do:
                yield from ((was, None), (None, now))
            else:
                yield was, now


def _sign(outlines: Outlines, was: int | None, now: int) -> str:
    if was is None:
        return "+"
    return "" if outlines.before.steps[was] == outlines.after.steps[now] else "~"


def _step_line(number: int, label: str, sign: str, old: StepCount | None, new: StepCount) -> FlowLine:
    old = old or new
    remarks = []
    if new.dropped or old.dropped:
        remarks.append(f"drops {count(new.dropped, 'source row')}{_was(old.dropped, new.dropped)}")
    if new.unmatched or old.unmatched or new.step == "join":
        unmatched = f"finds no match for {count(new.unmatched, 'row')}" if new.unmatched else "matches every row"
        remarks.append(f"{unmatched}{_was(old.unmatched, new.unmatched, ' unmatched')}")
    if new.skipped_in_table:
        remarks.append(f"the reader skips {count(new.skipped_in_table, 'row')} of its table, as totals or notes")
    rows_in, rows_out = _moved(old.rows_in, new.rows_in), _moved(old.rows_out, new.rows_out)
    return FlowLine(f"step {number}: {label}", rows_in, rows_out, sign, remarks, number)


def _key_lines(before: SourceScore | None, after: SourceScore, outlines: Outlines | None) -> list[FlowLine]:
    old = before or after
    rows, records = _moved(old.table_rows, after.table_rows), _moved(old.records, after.records)
    line = partial(FlowLine, rows_in=rows, rows_out=records, noun="record key")
    if outlines is None:
        gathers = any(score.table_rows != score.records for score in (old, after))
        return [line("rows to records, by key")] if gathers else []
    was, now = (", ".join(side.key) for side in (outlines.before, outlines.after))
    if not now:
        return [line(f"rows to records, no longer by {was}", sign="-")] if was else []
    if was in ("", now):
        return [line(f"rows to records, by {now}", sign="" if was else "+")]
    return [line(f"rows to records, by {now}", sign="~", remarks=[f"it was by {was}"])]


def _account(score: SourceScore) -> str:
    steps = list(enumerate(_steps(score), 1))
    skipped = sum(score.skipped.values())
    total = score.kept_rows + sum(step.dropped for _, step in steps) + skipped
    parts = [f"{score.kept_rows:,} went into {count(score.records, 'record')}"]
    parts += [f"{step.dropped:,} dropped by step {number} ({step.step})" for number, step in steps if step.dropped]
    if skipped:
        kinds = ", ".join(f"{kind} {rows:,}" for kind, rows in score.skipped.items())
        parts.append(f"{skipped:,} skipped by the reader ({kinds})")
    if len(parts) == 1:
        parts.append("none dropped or skipped")
    return f"{count(total, 'source row')}: {', '.join(parts)}"


def _moved(before: int, after: int) -> str:
    return f"{after:,}" if before == after else f"{before:,} -> {after:,}"


def _was(before: int, after: int, what: str = "") -> str:
    return "" if before == after else f" ({before:,}{what} before)"
