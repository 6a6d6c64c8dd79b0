"""Shows the result of `run` in a terminal."""

import shlex

from ratchet.adapters.delivery.run import RunResult
from ratchet.adapters.views.scores import yield_table
from ratchet.core.views.text import count, wrapped


def run_screen(run: RunResult) -> list[str]:
    under = f"under receipt {run.receipt}" if run.receipt else "with an adapter that no receipt covers"
    lines = [f"Wrote {count(run.records, 'record')} to {run.output}, {under}.", *yield_table(run.fields, {})]
    if run.incomplete:
        lines += wrapped(f"Records that lack a required field ({', '.join(run.lacking)}): {run.incomplete:,}.")
    for column, field in run.unread.items():
        fix = shlex.join(["ratchet", "fix", run.source, "--sample", "FILE", "--map", f"{column}={field}"])
        lines += wrapped(f"No rule fills {field}, although a column has its name. If that has values: {fix}", "", "  ")
    if run.defused:
        lines.append(f"{count(run.defused, 'cell')} got a leading ' so that no spreadsheet runs it as a formula.")
    return lines
