"""`eval` and `gaps`: the adapters in the working tree, as they are."""

from contextlib import suppress

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate, require_columns
from ratchet.adapters.evaluation.gaps import find_gaps, ranked
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace


def score(workspace: Workspace, only: str | None, cluster: Cluster | None = None) -> Evaluation:
    sources = _sources(workspace, only, cluster)
    evaluation = evaluate(SourceSet(sources), workspace.disk, only)
    for name in evaluation.sources:
        require_columns(sources[name])
    return evaluation


def gaps(workspace: Workspace, only: str | None) -> list[Gap]:
    sources = _sources(workspace, only, None)
    scores = evaluate(SourceSet(sources), None, only).sources
    return ranked(gap for name, one in scores.items() for gap in find_gaps(sources[name], one))


def _sources(workspace: Workspace, only: str | None, cluster: Cluster | None) -> dict[str, Source]:
    """Asked about one source, the others are there only to be compared with, so one that is not at hand stays out."""
    disk = workspace.disk
    catalog = Catalog(workspace.root, disk, load_config(disk), workspace.cache)
    sources = {name: catalog.source(name, disk) for name in ([only] if only else catalog.config.sources)}
    if cluster:
        cluster.score(sources.values())
    for name in set(catalog.names(disk)) - set(sources):
        with suppress(RatchetError):
            peer = catalog.source(name, disk)
            if cluster:
                cluster.score([peer])
            peer.load()
            sources[name] = peer
    return dict(sorted(sources.items()))
