"""Show where a prompt has room, and what its holdout can prove.

Free and read-only, unless you add --measure.

\b
Example:
  ratchet prompt probe intent --predictions last-week.csv
"""

from ratchet.cli.common import JsonOption, PromptArgument, open_workspace, report
from ratchet.cli.gates import note_uncommitted_inputs
from ratchet.cli.prompt_options import MeasureOption, PredictionsOption
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.operations.probe import probe
from ratchet.prompts.views.overview import probe_screen


def command(
    name: PromptArgument,
    predictions: PredictionsOption = None,
    measure: MeasureOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    note_uncommitted_inputs(workspace, TRACK_NAME, name)
    result = probe(workspace, name, predictions, measure=measure)
    report(result, probe_screen(result), as_json)
