"""`eval` and `gaps`: scores the adapters in the working tree as they are."""

from contextlib import suppress
from typing import TYPE_CHECKING

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.accepted import without_accepted_warnings
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate, require_columns
from ratchet.adapters.evaluation.gaps import find_gaps, rank_gaps
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace

if TYPE_CHECKING:
    from ratchet.adapters.cluster import Cluster


def score_worktree(workspace: Workspace, only: str | None, cluster_address: str | None = None) -> Evaluation:
    if cluster_address is None:
        sources = _load_sources(workspace, only, None)
    else:
        from ratchet.adapters.cluster import Cluster  # noqa: PLC0415 - it loads all that `run` needs

        with Cluster.connect(cluster_address) as cluster:
            sources = _load_sources(workspace, only, cluster)
    evaluation = evaluate(SourceSet(sources), workspace.disk, only)
    for name in evaluation.sources:
        require_columns(sources[name])
    return evaluation


def worktree_gaps(workspace: Workspace, only: str | None) -> list[Gap]:
    sources = _load_sources(workspace, only, None)
    scores = evaluate(SourceSet(sources), None, only).sources
    head = workspace.repo.head()
    scores = {name: without_accepted_warnings(head, name, score) for name, score in scores.items()}
    return rank_gaps(gap for name, score in scores.items() for gap in find_gaps(sources[name], score))


def _load_sources(workspace: Workspace, only: str | None, cluster: "Cluster | None") -> dict[str, Source]:
    """With `only`, the other sources serve as its peers, so one that cannot be read is left out."""
    disk = workspace.disk
    catalog = Catalog(workspace.root, disk, load_config(disk), workspace.cache)
    sources = {name: catalog.source(name, disk) for name in ([only] if only else catalog.config.sources)}
    if cluster:
        cluster.count(sources.values())
    for name in set(catalog.names(disk)) - set(sources):
        with suppress(RatchetError):
            peer = catalog.source(name, disk)
            if cluster:
                cluster.count([peer])
            peer.load()
            sources[name] = peer
    return dict(sorted(sources.items()))
