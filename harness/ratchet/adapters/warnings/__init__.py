"""Warns of fields whose values are probably wrong although they convert. It needs no gold, and reads only samples."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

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


def warn(sources: Sequence[Source], *, count: Collection[str] = ()) -> dict[str, list[FieldWarning]]:
    """Return each source's warnings, by its name.

    A caller that also needs the yield of some sources names them in `count`. Each is then counted here, which takes
    its sample in the same pass, while another thread checks the sources before it.
    """
    everyone = [SampledSource(source) for source in sources]
    compared_with = {sampled: [sampled, *sampled.closest_peers(everyone, MAX_PEERS)] for sampled in everyone}
    checks: dict[tuple[SampledSource, SampledSource], Future[list[Vote]]] = {}
    with ThreadPoolExecutor(1) as pool:
        for position, latest in enumerate(everyone):
            if latest.name in count:
                latest.source.count()
            for sampled, other in _pairs_with(latest, everyone[:position]):
                if other in compared_with[sampled]:
                    checks[sampled, other] = pool.submit(_check, sampled, other)
    warnings = {}
    for sampled in everyone:
        votes = []
        for other in compared_with[sampled]:
            votes += checks[sampled, other].result()
        source = sampled.source
        warnings[sampled.name] = [
            *decide_warnings(source.schema.fields, votes),
            *guess_warnings(source),
            *missing_required(source),
        ]
    return warnings


def _pairs_with(latest: SampledSource, earlier: list[SampledSource]) -> list[tuple[SampledSource, SampledSource]]:
    """Pair a source with each earlier one in both directions, and then with itself."""
    pairs = []
    for other in earlier:
        pairs += [(latest, other), (other, latest)]
    return [*pairs, (latest, latest)]


def _check(sampled: SampledSource, other: SampledSource) -> list[Vote]:
    """Check a source against a peer, or alone. Votes are cached, so a cycle repeats only its own source's checks."""

    def compute() -> VoteList:
        return VoteList(votes=check_alone(sampled) if other is sampled else compare_with_peer(sampled, other))

    cache_key = fingerprint("votes", sampled.source.key, other.source.key)
    return sampled.source.cache.value(cache_key, VoteList, compute).votes
