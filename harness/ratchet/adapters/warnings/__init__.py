"""Signs that a field's values are wrong although they count. They need no gold, and read samples only."""

from collections.abc import Sequence

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.source import Source
from ratchet.adapters.warnings.findings import Finding, Findings
from ratchet.adapters.warnings.inspection import inspect
from ratchet.adapters.warnings.peers import beside_peer
from ratchet.cache import fingerprint
from ratchet.models.evaluation import Caution

MOST_PEERS = 4


def warn(sources: Sequence[Source]) -> dict[str, list[Caution]]:
    sides = [Side(source) for source in sources]
    return {side.name: _cautions(side, side.nearest(sides, MOST_PEERS)) for side in sides}


def _cautions(side: Side, peers: Sequence[Side]) -> list[Caution]:
    """Findings are cached for each source and each pair, so a cycle repeats only those of the source it changed."""
    source = side.source
    found = [*source.cache.value(fingerprint("inspection", source.key), Findings, lambda: inspect(side)).all]
    for peer in peers:
        found += _beside(side, peer)
    by_field: dict[str, dict[str, list[Finding]]] = {field: {} for field in source.schema.fields}
    for finding in found:
        by_field[finding.field].setdefault(finding.kind, []).append(finding)
    cautions = []
    for kinds in by_field.values():
        upheld = [caution for findings in kinds.values() if (caution := _upheld(findings))]
        # Of a column that is the wrong one, or in the wrong unit, there is no need to say that nothing confirms it.
        explained = any(caution.kind.startswith("wrong-") for caution in upheld)
        cautions += [caution for caution in upheld if not (explained and caution.kind == "unconfirmed")]
    return cautions


def _beside(side: Side, peer: Side) -> list[Finding]:
    key = fingerprint("comparison", side.source.key, peer.source.key)
    return side.source.cache.value(key, Findings, lambda: beside_peer(side, peer)).all


def _upheld(findings: Sequence[Finding]) -> Caution | None:
    """The firmest evidence decides, by majority. A source that others bear out is not blamed for one that differs."""
    firmest = [finding for finding in findings if finding.basis == max(other.basis for other in findings)]
    against = [finding for finding in firmest if finding.message]
    if 2 * len(against) <= len(firmest):
        return None
    return Caution(**against[0].model_dump(exclude={"basis"}))
