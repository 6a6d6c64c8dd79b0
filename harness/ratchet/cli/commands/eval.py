"""Score the adapters in the working tree.

\b
Example:
  ratchet eval acme --json
"""

from contextlib import nullcontext

from ratchet.adapters.evaluation.prehash import hashing_sources
from ratchet.adapters.views.scores import evaluation_screen
from ratchet.cli.common import AnySourceArgument, ClusterOption, JsonOption, open_workspace, report


def command(source: AnySourceArgument = None, cluster: ClusterOption = None, as_json: JsonOption = False) -> None:
    workspace = open_workspace()
    with nullcontext() if cluster else hashing_sources(workspace):
        from ratchet.adapters.evaluation.worktree import score_worktree  # noqa: PLC0415 - polars loads meanwhile
    evaluation = score_worktree(workspace, source, cluster)
    report(evaluation, evaluation_screen(evaluation), as_json)
