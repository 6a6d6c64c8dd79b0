"""Show the train rows that a prompt gets wrong, with its replies.

Free, unless you add --measure. It never shows a row of the holdout.

\b
Example:
  ratchet prompt errors intent --output errors.csv
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PromptArgument, open_workspace, report
from ratchet.cli.gates import note_uncommitted_inputs
from ratchet.cli.prompt_options import MeasureOption, PredictionsOption
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.operations.failing_rows import failing_rows
from ratchet.prompts.views.failing_rows import errors_screen


def command(
    name: PromptArgument,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all of them, as .jsonl or .csv.")] = None,
    predictions: PredictionsOption = None,
    measure: MeasureOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    note_uncommitted_inputs(workspace, TRACK_NAME, name)
    result = failing_rows(workspace, name, predictions, output, measure=measure)
    report(result, errors_screen(result, output), as_json)
