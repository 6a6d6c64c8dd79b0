"""`eval` and `gaps`: the adapters in the working tree, as they are."""

from contextlib import suppress

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluator import Side, evaluate, require_columns
from ratchet.adapters.source import Source
from ratchet.config import load_config
from ratchet.errors import RatchetError
from ratchet.gaps import find_gaps, ranked
from ratchet.models.evaluation import Evaluation, Gap
from ratchet.workspace import Workspace


def score(workspace: Workspace, only: str | None) -> Evaluation:
    sources = _sources(workspace, only)
    for name, source in sources.items():
        if only in (None, name):
            require_columns(source)
    return evaluate(Side(sources), workspace.disk, only)


def gaps(workspace: Workspace, only: str | None) -> list[Gap]:
    sources = _sources(workspace, only)
    scores = evaluate(Side(sources), None, only).sources
    return ranked(gap for name, one in scores.items() for gap in find_gaps(sources[name], one))


def _sources(workspace: Workspace, only: str | None) -> dict[str, Source]:
    """Asked about one source, the others are there only to be compared with, so one that is not at hand stays out."""
    disk = workspace.disk
    catalog = Catalog(workspace.root, disk, load_config(disk), workspace.cache)
    if only is None:
        return {name: catalog.source(name, disk) for name in sorted(catalog.config.sources)}
    sources = {only: catalog.source(only, disk)}
    for name in catalog.names(disk):
        with suppress(RatchetError):
            peer = catalog.source(name, disk)
            if name != only:
                _ = peer.values
                sources[name] = peer
    return dict(sorted(sources.items()))
