"""Shows the result of `run` in a terminal."""

import shlex

from ratchet.adapters.delivery.results import RunAllResult, RunResult, RunTotals
from ratchet.adapters.delivery.run import describe_findings
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.views.previews import flow_lines
from ratchet.adapters.views.rows import item_note
from ratchet.adapters.views.scores import yield_table
from ratchet.core.views.text import count, join_sections, paragraphs, wrapped


def run_screen(run: RunResult) -> list[str]:
    heading = f"Wrote {count(run.records, 'record')} to {run.output}, {_authority(run)}."
    return [heading, *_details(run), *_defused(run)]


def run_all_screen(run: RunAllResult) -> list[str]:
    sections = [[f"Wrote {count(run.records, 'record')} of {count(len(run.sources), 'source')} to {run.output}."]]
    for name, source in run.sources.items():
        sections.append([f"{name}: {count(source.records, 'record')}, {_authority(source)}.", *_details(source)])
    return join_sections([*sections, _defused(run)])


def _authority(run: RunResult) -> str:
    if run.forced:
        return "forced in spite of signs of damage"
    return f"under receipt {run.receipt}" if run.receipt else "with an adapter that no receipt covers"


def _details(run: RunResult) -> list[str]:
    sentences = []
    if run.forced:
        sentences.append(f"{describe_findings(run.forced)} --force wrote it this once.")
    if run.quarantined:
        sentences.append(f"Quarantined {count(run.quarantined, 'record')} in {run.quarantine}.")
    if run.incomplete:
        sentences.append(f"Written records that lack a required field ({', '.join(run.lacking)}): {run.incomplete:,}.")
    lines = [*yield_table(run.fields, {}), *_row_lines(run), *paragraphs([*sentences, *run.notes])]
    for column, field in run.unread.items():
        fix = shlex.join(["ratchet", "fix", run.source, "--sample", "FILE", "--map", f"{column}={field}"])
        lines += wrapped(f"No rule fills {field}, although a column has its name. If that has values: {fix}", "", "  ")
    return lines


def _row_lines(run: RunResult) -> list[str]:
    """Say which yield is by the item, and account for the source rows unless each is simply one record."""
    records = run.records + run.quarantined
    lists = {f"{field.partition('[]')[0]}[]": counts.total for field, counts in run.fields.items() if "[]" in field}
    skipped = {kind: rows for kind, rows in run.skipped.items() if kind != "dropped"}
    rows = run.rows if run.rows.steps or run.rows.rows != records else None
    score = SourceScore(records=records, mapping={}, fields={}, skipped=skipped, rows=rows)
    notes = [f"{item_note(path, items)}." for path, items in lists.items()]
    return paragraphs(notes, "", "  ") + flow_lines(None, score)


def _defused(run: RunTotals) -> list[str]:
    if not run.defused:
        return []
    return [f"{count(run.defused, 'cell')} got a leading ' so that no spreadsheet runs it as a formula."]
