"""`prompt errors`: the train rows that the incumbent gets wrong, to read or to export."""

import csv
import json
from pathlib import Path
from typing import TextIO

from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.dataset.reading import cell_text
from ratchet.prompts.dataset.split import round_robin, rows_in
from ratchet.prompts.operations.train_results import ReplyOrigin, train_results
from ratchet.prompts.results import Metric
from ratchet.prompts.search.candidates import describe_error
from ratchet.workspace.config import locate
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import replacing
from ratchet.workspace.models import Frozen
from ratchet.workspace.spreadsheets import defused
from ratchet.workspace.workspace import Workspace

FORMATS = (".jsonl", ".csv")


class FailingRows(Frozen):
    name: str
    metric: Metric
    origin: ReplyOrigin
    rows: int
    """The number of train rows that have a reply."""
    train_rows: int
    errors: list[dict[str, object]]
    """The worst come first, and among equals the labels take turns."""


def failing_rows(
    workspace: Workspace, name: str, predictions: Path | None, output: Path | None, *, measure: bool
) -> FailingRows:
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    task = prompt.task
    if output:
        _require_safe(prompt, output, predictions)
    results, origin = train_results(prompt, predictions, measure=measure)
    if not results:
        raise InputError(f"No reply of {name} is at hand.", f"ratchet prompt errors {name} --measure")
    # Whoever reads these rows can tune a prompt on them.
    prompt.record_split()
    wrong = [row for row, result in results.items() if result.score < task.scorer.best]
    errors = []
    for row in sorted(round_robin(wrong, task.scorer.label), key=lambda row: results[row].score):
        place = {"id": row.id, "slice": row.slice} if row.slice else {"id": row.id}
        errors.append({**describe_error(row, results[row], task.columns), **place})
    if output:
        _export(errors, output)
    train_rows = len(rows_in(task.split.train))
    return FailingRows(
        name=name, metric=task.scorer.metric, origin=origin, rows=len(results), train_rows=train_rows, errors=errors
    )


def _require_safe(prompt: CommittedPrompt, output: Path, predictions: Path | None) -> None:
    if output.suffix.lower() not in FORMATS:
        raise InputError(f"Ratchet cannot tell what to write to {output}.", f"end its name in {' or '.join(FORMATS)}")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output} is a folder, or its folder does not exist.", "name a file in an existing folder")
    workspace = prompt.workspace
    inputs = [Path(locate(prompt.task.config.data, workspace.root)), *([predictions] if predictions else [])]
    is_committed = workspace.location(str(output.resolve())) in prompt.head.entries
    if is_committed or output.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{output} is one of the inputs, or a committed file.", "write somewhere else")


def _export(errors: list[dict[str, object]], output: Path) -> None:
    is_csv = output.suffix.lower() == ".csv"
    # Excel takes a CSV file for UTF-8 only if it has a byte order mark.
    encoding = "utf-8-sig" if is_csv else "utf-8"
    with (
        replacing(output.resolve()) as scratch,
        scratch.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        if is_csv:
            _write_csv(errors, file)
        else:
            file.writelines(f"{json.dumps(error, ensure_ascii=False)}\n" for error in errors)


def _write_csv(errors: list[dict[str, object]], file: TextIO) -> None:
    headers = list(dict.fromkeys(["id", "input", "label", "reply", "score", *(key for row in errors for key in row)]))
    writer = csv.writer(file)
    writer.writerow(map(defused, headers))
    writer.writerows([defused(cell_text(error.get(header))) for header in headers] for error in errors)
