"""The lines of a brief that state the task, the gaps and the columns."""

from collections.abc import Iterator

from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.excerpt import MAX_COLUMNS, Excerpt, adjacent_rows
from ratchet.adapters.config import adapter_path
from ratchet.core.briefing import quoted
from ratchet.core.change import Scope
from ratchet.core.gaps import Gap
from ratchet.core.views.text import count

NOTATION = "In a shape, 9 is a digit and a is a run of words. A value that ends in ... may be cut."


def join_sections(sections: dict[str, list[str]]) -> str:
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def task_lines(brief: Brief, scope: Scope, files: list[str]) -> Iterator[str]:
    yield f"You may change {', '.join(scope.files.change)}, and add {', '.join(scope.files.create)}."
    yield f"Your folder holds {', '.join(files)}."
    if others := [
        path for path in brief.files.under("adapters") if path.endswith((".py", ".csv")) and path not in files
    ]:
        yield f"These exist, but are not this source's alone and are not shown: {', '.join(others)}."
    yield from request_lines(brief)
    if brief.overrides.left_out:
        yield f"left_out in [answers] must name {quoted(brief.overrides.left_out)}, which the person leaves out."
    if adapter_path(brief.name) in files:
        yield "Each record must keep the values that it has now."
    if scope.allow_loss:
        yield f"The person accepts fewer or other values in {', '.join(scope.allow_loss)}."
    if scope.allow_rewrite:
        yield f"The person accepts other values, but no fewer, in {', '.join(scope.allow_rewrite)}."
    if brief.sample:
        yield "There are two deliveries. The adapter must lose nothing on either, and gain on one."


def request_lines(brief: Brief) -> Iterator[str]:
    """Yield what the person has asked for."""
    overrides = brief.overrides
    if overrides.goal:
        yield f"The person's goal: {overrides.goal}"
    if overrides.only:
        yield f"The work is on the field {overrides.only} alone."
    for column, fields in overrides.pins.items():
        yield f"Column {quoted(column)} must fill {', '.join(fields) or 'no field'}."
    for field, options in overrides.settings.items():
        yield f"The rule for {field} must have these options: {quoted(options)}"


def gap_line(gap: Gap) -> str:
    parts = [f"- {gap.kind}: {quoted(gap.message)}"]
    if gap.records:
        parts.append(count(gap.records, "record"))
    if gap.in_sample:
        parts.append("in the further delivery")
    if gap.examples:
        parts.append(f"such as {quoted([example.value for example in gap.examples])}")
    return "; ".join(parts)


def column_sections(excerpts: dict[str, Excerpt]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for path, excerpt in excerpts.items():
        lines = [f"{excerpt.total:,} {excerpt.unit}. {'' if sections else NOTATION}".strip()]
        if excerpt.total and not excerpt.size:
            lines.append("The values of this table are withheld.")
        elif excerpt.size < excerpt.total:
            lines.append(f"The sample has the first {adjacent_rows(excerpt.size)}, and others from all over, in order.")
        if excerpt.repeated:
            lines.append(f"These come through from the file: {quoted(list(excerpt.repeated)[:MAX_COLUMNS])}")
        lines += excerpt.profiles[:MAX_COLUMNS]
        if len(excerpt.profiles) > MAX_COLUMNS:
            lines.append(f"There are {len(excerpt.profiles):,} columns: Grep {path}.columns.md for the others.")
        sections[f"Columns of {quoted(excerpt.name)}{excerpt.stage} ({path})"] = lines
    return sections
