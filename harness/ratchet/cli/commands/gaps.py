"""List what is missing or failing, by records affected.

\b
Example:
  ratchet gaps acme
"""

from ratchet.adapters.evaluation.worktree import worktree_gaps
from ratchet.adapters.views.scores import gaps_screen
from ratchet.cli.common import AnySourceArgument, JsonOption, open_workspace, report


def command(source: AnySourceArgument = None, as_json: JsonOption = False) -> None:
    gaps = worktree_gaps(open_workspace(), source)
    report({"gaps": gaps}, gaps_screen(gaps), as_json)
