"""The options that several `prompt` commands share."""

from pathlib import Path
from typing import Annotated

import typer

PredictionsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Recorded replies, in the columns id and prediction.")
]
MeasureOption = Annotated[bool, typer.Option("--measure", help="Call the model for train rows not yet cached.")]
MaxCallsOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Stop there; a rerun resumes. The look needs room in one run.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Count the calls, and make none.")]
