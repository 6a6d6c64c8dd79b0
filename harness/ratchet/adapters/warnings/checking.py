"""Warns of fields whose values are probably wrong although they convert. It needs no gold, and reads only samples."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.guesses import guess_warnings
from ratchet.adapters.warnings.missing_required import missing_required
from ratchet.adapters.warnings.peers import compare_with_peer
from ratchet.adapters.warnings.single_source import check_alone
from ratchet.adapters.warnings.votes import Vote, VoteList, decide_warnings
from ratchet.workspace.cache import fingerprint

MAX_PEERS = 4
_VOTES: WeakKeyDictionary[Source, dict[str, list[Vote]]] = WeakKeyDictionary()
"""A source's votes, by the key of the source that it was checked against. One cycle asks for them several times."""


def warn(
    sources: Sequence[Source], *, only: str | None = None, count: Collection[str] = ()
) -> dict[str, list[FieldWarning]]:
    """Return each source's warnings, by its name. With `only`, the other sources serve as its peers.

    A caller that also needs the yield of some sources names them in `count`. Each is then counted here, which takes
    its sample in the same pass, while another thread checks the sources before it.
    """
    everyone = [SampledSource(source) for source in sources]
    warned = [sampled for sampled in everyone if only in (None, sampled.name)]
    compared_with = {sampled: [sampled, *sampled.closest_peers(everyone, MAX_PEERS)] for sampled in warned}
    waiting = _pairs_by_later_source(everyone, compared_with)
    with ThreadPoolExecutor(1) as pool:
        checks = []
        for latest in everyone:
            if latest.name in count:
                latest.source.count()
            checks += [pool.submit(_check, *pair) for pair in waiting[latest] if not _is_checked(*pair)]
    for check in checks:
        check.result()
    warnings = {}
    for sampled, others in compared_with.items():
        source = sampled.source
        votes = [vote for other in others for vote in _VOTES[source][other.source.key]]
        warnings[sampled.name] = [
            *decide_warnings(source.schema.fields, votes),
            *guess_warnings(source),
            *missing_required(source),
        ]
    return warnings


def _pairs_by_later_source(
    everyone: list[SampledSource], compared_with: dict[SampledSource, list[SampledSource]]
) -> dict[SampledSource, list[tuple[SampledSource, SampledSource]]]:
    """Return for each source the pairs that can be checked once it has been read, and not before."""
    positions = {sampled: position for position, sampled in enumerate(everyone)}
    pairs = defaultdict(list)
    for sampled, others in compared_with.items():
        for other in others:
            pairs[max(sampled, other, key=positions.__getitem__)].append((sampled, other))
    return pairs


def _is_checked(sampled: SampledSource, other: SampledSource) -> bool:
    known = _VOTES.setdefault(sampled.source, {})
    return bool(known) and other.source.key in known


def _check(sampled: SampledSource, other: SampledSource) -> None:
    """Check a source against a peer, or alone. Votes are cached, so a cycle repeats only its own source's checks."""

    def compute() -> VoteList:
        return VoteList(votes=check_alone(sampled) if other is sampled else compare_with_peer(sampled, other))

    cache_key = fingerprint("votes", sampled.source.key, other.source.key)
    _VOTES[sampled.source][other.source.key] = sampled.source.cache.value(cache_key, VoteList, compute).votes
