"""Shows the train rows that a prompt gets wrong in a terminal."""

from collections.abc import Mapping
from pathlib import Path

from ratchet.core.views.text import count, join_sections, labelled, value, wrapped
from ratchet.prompts.operations.failing_rows import FailingRows

MAX_SHOWN = 20
MAX_CELL_LENGTH = 400
LABEL_WIDTH = 8


def errors_screen(failing: FailingRows, output: Path | None) -> list[str]:
    errors = failing.errors
    summary = f"{failing.name} misses the best score on {len(errors):,} of {count(failing.rows, 'train row')}."
    if failing.rows < failing.train_rows:
        summary += f" {failing.train_rows - failing.rows:,} more have no reply in the {failing.origin}."
    if output:
        return wrapped(f"{summary} Wrote them to {output}.")
    if len(errors) > MAX_SHOWN:
        summary += f" These are the first {MAX_SHOWN}; --output FILE writes them all."
    sections = [_error_lines(error, with_score=failing.metric != "exact") for error in errors[:MAX_SHOWN]]
    return join_sections([*sections, wrapped(summary)])


def _error_lines(error: Mapping[str, object], *, with_score: bool) -> list[str]:
    keys = [key for key in dict.fromkeys(["id", *error]) if with_score or key != "score"]
    width = max(LABEL_WIDTH, *(len(key) + 2 for key in keys))
    return labelled([(key, value(error[key], MAX_CELL_LENGTH)) for key in keys], width)
