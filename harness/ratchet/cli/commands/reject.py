"""Drop a pending change, and keep its receipt.

\b
Example:
  ratchet reject --reason "That column is the IPO date"
"""

from ratchet.cli.common import JsonOption, PendingArgument, ReasonOption, open_workspace, report
from ratchet.core import gate
from ratchet.core.change import Answer


def command(reason: ReasonOption, wanted: PendingArgument = None, as_json: JsonOption = False) -> None:
    workspace = open_workspace()
    attempt = gate.reject(workspace, wanted, Answer(by=workspace.repo.identity(), how="command"), reason).attempt
    lines = [f"Rejected {attempt.id}. Its receipt is committed with the next approval, or by ratchet record."]
    report({"id": attempt.id, "status": "rejected"}, lines, as_json)
