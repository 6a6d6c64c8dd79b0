"""Remove a source and its adapter, through the gate.

\b
Example:
  ratchet retire acme
"""

from ratchet.adapters.config import TRACK_NAME, adapter_path
from ratchet.cli.common import JsonOption, SourceArgument, YesOption, open_workspace
from ratchet.cli.source_cycle import SourceRequest
from ratchet.core.change import EVERY_FIELD, Target
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import ReadyEdits


def command(source: SourceArgument, yes: YesOption = False, as_json: JsonOption = False) -> None:
    target = Target(track=TRACK_NAME, action="retire", name=source, removes=[adapter_path(source)])
    request = SourceRequest(open_workspace(), target, yes, as_json, allow_loss=[f"{source}.{EVERY_FIELD}"])
    request.run_with(ReadyEdits(Proposal(edits=[]), "ratchet"))
