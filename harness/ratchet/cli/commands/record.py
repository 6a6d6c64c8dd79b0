"""Commit the receipts of refused and rejected attempts now.

\b
Example:
  ratchet record
"""

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core import landing


def command(as_json: JsonOption = False) -> None:
    paths = landing.record(open_workspace())
    report({"committed": paths}, [f"Committed {path}" for path in paths] or ["Every receipt is committed."], as_json)
