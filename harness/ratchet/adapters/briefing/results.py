"""Says what an adapter makes of a source, from evidence that was taken without gold."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import Withheld
from ratchet.adapters.evaluation.scores import SourceScore, Yield
from ratchet.adapters.evidence import FieldChange
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.core.briefing import quoted
from ratchet.core.views.text import inline

MAX_SHAPES = 5
MAX_EXAMPLES = 3


@dataclass(frozen=True)
class Results:
    """One delivery under one adapter."""

    source: Source
    withheld: Withheld
    allowance: Allowance

    def alarms(self) -> Iterator[str]:
        """Yield a line for each field that fails, the worst first."""
        fields = self.source.score.fields
        for field, counts in sorted(fields.items(), key=lambda item: -item[1].failed):
            if self.withheld.hides_counts(field):
                if counts.failed > counts.produced:
                    yield f"FAILING: {field} fails more often than it gives a value."
            elif counts.failed:
                unit = "items" if self.source.score.list_of(field) else "records"
                share = counts.failed / counts.total
                yield f"FAILING: {field} fails on {counts.failed:,} of {counts.total:,} {unit} ({share:.1%})."

    def counts(self, before: SourceScore | None = None) -> Iterator[str]:
        if self.withheld.table:
            what = "figures and values" if self.withheld.hides_counts(None) else "values"
            yield f"The {what} of this adapter are withheld, because {self.withheld.table}."
            if self.withheld.hides_counts(None):
                return
        score = self.source.score
        was = f" (before: {before.records:,})" if before and before.records != score.records else ""
        yield f"{score.records:,} records{was}."
        yield from _row_lines(score)
        for field in dict.fromkeys([*score.fields, *(before.fields if before else ())]):
            old, new = before.fields.get(field) if before else None, score.fields.get(field)
            if field in self.withheld.fields and self.withheld.hides_counts(field):
                yield f"- {field}: withheld, because {self.withheld.why(field)}."
            else:
                change = "" if before is None else " (as before)" if old == new else f" (before: {_yield_text(old)})"
                yield f"- {field}: {_yield_text(new)}{change}"

    def failures(self) -> Iterator[str]:
        for field, tally in self.source.tallies.items():
            if not tally.failures or self.withheld.table or self.withheld.hides_counts(field):
                continue
            if why := self.withheld.why(field):
                yield f"- {field}: its values are withheld, because {why}."
                continue
            rule = self.source.adapter.fields[field]
            for failure in tally.failures[:MAX_SHAPES]:
                values = [example.value for example in failure.examples[:MAX_EXAMPLES]]
                examples = self.allowance.quote(list(values))
                why = inline(explain(rule, tally.reasons[values[0]], self.allowance))
                form = f"{failure.records:,} of the shape {quoted(failure.shape)}"
                yield f"- {field}: {form}, such as {examples}; the first {why}"
            if rest := tally.failed - sum(failure.records for failure in tally.failures[:MAX_SHAPES]):
                yield f"- {field}: {rest:,} of other shapes"

    def warnings(self, score: SourceScore) -> Iterator[str]:
        """A warning's message holds no value. Its `values` may be another source's, and are never shown."""
        for warning in score.warnings:
            if not self.withheld.hides_counts(warning.field):
                message = self.allowance.with_headers(inline(warning.message), headers_of(self.source))
                yield f"- {warning.kind} ({warning.field}): {message}"

    def differences(self, changes: list[FieldChange], withheld_before: Withheld) -> Iterator[str]:
        for change in changes:
            field, difference = change.field, change.difference
            if not (difference.lost or difference.changed) or self.withheld.hides_counts(field):
                continue
            yield f"- {field}: {difference.lost:,} lost, {difference.changed:,} rewritten, {difference.gained:,} gained"
            if not (self.withheld.why(field) or withheld_before.why(field)):
                for example in difference.examples[:MAX_EXAMPLES]:
                    cell, old, new = map(self.allowance.quote, (example.input, example.before, example.after))
                    yield f"  record {example.record:,} reads {cell}: it had {old}, and now has {new}"


def headers_of(source: Source) -> list[str]:
    """Return the names by which a message can call the source's columns."""
    return [name for column in source.columns if not column.from_cells for name in (column.key, column.header)]


def explain(rule: Rule, message: str, allowance: Allowance) -> str:
    """Return a message about one field, within the allowance."""
    runs_python = any(path.endswith(".py") for path in rule.files)
    return allowance.free_text(message) if runs_python else allowance.message(message)


def titled(title: str, lines: Iterator[str]) -> list[str]:
    """Return the lines under their title, or nothing if there are none."""
    found = list(lines)
    return [title, *found] if found else []


def _yield_text(counts: Yield | None) -> str:
    if counts is None:
        return "no rule"
    others = {"empty": counts.empty, "dropped": counts.dropped, "failed": counts.failed}
    return ", ".join(
        [f"{counts.produced:,} produced", *(f"{rows:,} {state}" for state, rows in others.items() if rows)]
    )


def _row_lines(score: SourceScore) -> Iterator[str]:
    if score.skipped:
        yield f"The reader skips these rows, by kind: {quoted(score.skipped)}."
    for number, step in enumerate(score.rows.steps if score.rows else [], 1):
        dropped = f", and drops {step.dropped:,} of the file's rows" if step.dropped else ""
        unmatched = f", and finds no match for {step.unmatched:,}" if step.unmatched else ""
        yield f"Step {number} ({step.step}) turns {step.rows_in:,} rows into {step.rows_out:,}{dropped}{unmatched}."
    for path, items in score.lists.items():
        yield f"{path} has {items.items:,} items in all, and none in {items.records_without:,} records."
