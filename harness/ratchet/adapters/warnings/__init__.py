"""Signs that a field's values are wrong although they count. They need no gold, and read samples only."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.findings import Finding, Findings
from ratchet.adapters.warnings.inspection import inspect
from ratchet.adapters.warnings.peers import beside_peer
from ratchet.workspace.cache import fingerprint

MAX_PEERS = 4


def warn(
    sources: Sequence[Source], read: Callable[[Source], object] = lambda source: None
) -> dict[str, list[FieldWarning]]:
    """`read` is called on each source in turn. Meanwhile another thread looks at those that have been read."""
    sides = [Side(source) for source in sources]
    peers = {side: side.nearest(sides, MAX_PEERS) for side in sides}
    looks: dict[tuple[Side, Side], Future[list[Finding]]] = {}
    with ThreadPoolExecutor(1) as pool:
        for count, side in enumerate(sides, 1):
            read(side.source)
            for one, other in dict.fromkeys(pair for ready in sides[:count] for pair in ((side, ready), (ready, side))):
                if other is one or other in peers[one]:
                    looks[one, other] = pool.submit(_look, one, other)
    return {
        side.name: _cautions(side, [one for other in (side, *peers[side]) for one in looks[side, other].result()])
        for side in sides
    }


def _look(side: Side, other: Side) -> list[Finding]:
    """Findings are cached for each source and each pair, so a cycle repeats only those of the source it changed."""
    key = fingerprint("findings", side.source.key, other.source.key)
    return side.source.cache.value(
        key, Findings, lambda: inspect(side) if other is side else beside_peer(side, other)
    ).all


def _cautions(side: Side, found: Sequence[Finding]) -> list[FieldWarning]:
    by_field: dict[str, dict[str, list[Finding]]] = {field: {} for field in side.source.schema.fields}
    for finding in found:
        by_field[finding.field].setdefault(finding.kind, []).append(finding)
    cautions = []
    for kinds in by_field.values():
        upheld = [caution for findings in kinds.values() if (caution := _upheld(findings))]
        # Of a column that is the wrong one, or in the wrong unit, there is no need to say that nothing confirms it.
        explained = any(caution.kind.startswith("wrong-") for caution in upheld)
        cautions += [caution for caution in upheld if not (explained and caution.kind == "unconfirmed")]
    return cautions


def _upheld(findings: Sequence[Finding]) -> FieldWarning | None:
    """The firmest evidence decides, by majority. A source that others bear out is not blamed for one that differs."""
    firmest = [finding for finding in findings if finding.basis == max(other.basis for other in findings)]
    against = [finding for finding in firmest if finding.message]
    if 2 * len(against) <= len(firmest):
        return None
    return FieldWarning(**against[0].model_dump(exclude={"basis"}))
