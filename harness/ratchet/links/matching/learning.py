"""Learns the weights and the cut of one comparison, with no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from ratchet.links.matching.rivals import Mask, Ranking
from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Floats

ROUNDS = 2
"""Each round learns from the labels of the last, so more of them drift towards look-alikes."""
RIDGE = 2.0
"""How hard the weights are pulled to their starting values, which are all that a tiny file has."""
MAX_EXAMPLES = 2_000
"""More examples than this count as this many: the labels are guesses, and their errors do not average out."""
RIVALS = 0.5
"""The share of its rivals' log-odds that a pair loses."""
CLEAR_LEAD = 1.5
SUREST_SHARE = 0.6
"""The examples of a match are this share of the pairs that lead their runners-up by `CLEAR_LEAD`."""
PLAUSIBLE = -4.0
PLAUSIBLE_WITHIN = -1.0
"""No pair with lower starting log-odds is an example. Duplicates in one source have one style, so are more alike."""
STRONG = 1.0
"""A match with higher starting log-odds is strong."""
REPEATED_SHARE = 0.33
"""A source has duplicates if this share of its strong matches have a second. Look-alikes alone reach a quarter."""
CROWDED_SHARE = 0.25
MIN_CROWD = 0.05
"""Within one source, duplicates come in groups if this share of strong matches, and of all records, have a second."""
NEGATIVES_PER_POSITIVE = 5
"""Among groups, mismatches outweigh matches by no more than this, or the cut would rise with the size of the file."""
GROUP_START = -1.0
"""Groups are first drawn at these starting log-odds: generously, so that a poor copy is not taken for a mismatch."""
DENSE, THIN = 0.5, 0.05
"""A pair is a match, or a mismatch, if this share of the pairs between its records' neighbours are linked."""
DOUBT = 5
"""It is added to the count of strong matches, since a few of them prove nothing."""
CUT_BASE, CUT_SLOPE = -0.3, 1.4
"""The log-odds of the cut fall as those of the overlap rise: where most records have a partner, a poor pair will do."""
ONE_TO_MANY_MARGIN = 2.0
"""Where a record may have many partners, a look-alike is not beaten by the true one, so the cut must stop it."""
WITHIN_CUT = 0.75
"""The cut for one source with few duplicates, where a record's nearest neighbour is usually another entity."""


@dataclass(frozen=True)
class TrainingSet:
    """Candidate pairs, with a row of `features` for each. The first feature is 1, and the others speak for a match."""

    pairs: Positions
    features: Floats
    start: Floats
    """The weights before anything is learned."""
    evidence: Floats
    """The log-odds that a pair is more alike than chance explains. Among many records, a common name is not."""
    complete: Mask
    """Whether all of a record's pairs are in the sample."""
    copied: Mask
    """Whether a record stands for several."""
    boundary: int
    """How many of the records are of the first source."""
    within: bool

    def odds(self, weights: Floats) -> Floats:
        # A matrix product would start threads, whose number changes the order of the sums.
        odds: Floats = np.einsum("ij,j->i", self.features, weights)
        return odds

    def ranking(self, weights: Floats) -> Ranking:
        odds = self.odds(weights)
        return Ranking(self.pairs, odds, odds.min(initial=PLAUSIBLE))


@dataclass(frozen=True)
class Learned:
    weights: Floats
    rivals: tuple[float, float]
    cut: float
    duplicates: tuple[bool, bool]
    """Like `rivals`, it has an item for each of the two sources, in the order of their names."""


def learn(sample: TrainingSet, known: Sequence[bool]) -> Learned:
    """Take clear winners for matches and their runners-up for mismatches, unless both sides have duplicates.

    `known` says of each source whether a person has said that it has some.
    """
    repeated = _repeated(sample)
    # A few duplicates leave most runners-up mismatches. They only rule out that a rival counts against a pair.
    duplicates = repeated[0] or known[0], repeated[1] or known[1]
    if all(repeated):
        return Learned(_learn_from_groups(sample), (0, 0), 0.5, repeated)
    # A record's runner-up is a true example of a mismatch only if it comes from a source with no duplicates.
    sides = [side for side in (0, 1) if not repeated[1 - side]]
    plausible = sample.odds(sample.start) > (PLAUSIBLE_WITHIN if sample.within else PLAUSIBLE)
    plausible &= sample.evidence > 0
    weights = sample.start
    for _ in range(ROUNDS):
        ranking, winners, scores = _winners(sample, weights, [0, 1])
        leads = sample.odds(weights) - ranking.rival_odds[:, sides].mean(axis=1)
        clear = np.flatnonzero(winners & plausible & (leads > CLEAR_LEAD))
        surest = clear[np.argsort(-scores[clear], kind="stable")[: round(SUREST_SHARE * len(clear))]]
        runners_up = ranking.rival[surest][:, sides].ravel()
        by_chance = np.flatnonzero(winners & (sample.evidence < 0))
        others = np.concatenate([runners_up[runners_up < len(sample.pairs)], by_chance])
        weights = _fit(sample, surest, others, 1 / len(sides))
    share = RIVALS / len(sides)
    if sample.within:
        return Learned(weights, (share, share), WITHIN_CUT, (True, True))
    rivals = 0 if duplicates[0] else share, 0 if duplicates[1] else share
    _, winners, scores = _winners(sample, weights, sides)
    # The overlap is the share of the records that have a partner, in the source whose records can have only one.
    sizes = [int(part.sum()) for part in np.split(sample.complete, [sample.boundary])]
    overlap = (expit(np.minimum(scores, sample.evidence)[winners]).sum() + 1) / (min(sizes[side] for side in sides) + 2)
    cut = CUT_BASE - CUT_SLOPE * logit(np.clip(overlap, 0.02, 0.95))
    if any(duplicates):
        cut += ONE_TO_MANY_MARGIN
    return Learned(weights, rivals, float(expit(cut)), duplicates)


def _winners(sample: TrainingSet, weights: Floats, sides: list[int]) -> tuple[Ranking, Mask, Floats]:
    """Return the ranking, which pairs are the best of their records on these sides, and every pair's final log-odds."""
    ranking = sample.ranking(weights)
    winners = (ranking.leads & sample.complete[sample.pairs])[:, sides].all(axis=1)
    return ranking, winners, sample.odds(weights) - RIVALS * ranking.rival_odds[:, sides].mean(axis=1)


def _repeated(sample: TrainingSet) -> tuple[bool, bool]:
    """Return, for each source, whether a strong match often has a second one in it."""
    ranking, winners, _ = _winners(sample, sample.start, [0, 1])
    strong = (sample.odds(sample.start) > STRONG) & (sample.evidence > 0)
    # A rival that chance explains is no second match.
    rival_odds = np.where(np.append(sample.evidence, 0)[ranking.rival] > 0, ranking.rival_odds, -np.inf)
    if sample.within:
        ends = ranking.leads & sample.complete[sample.pairs] & strong[:, None]
        needed = max(CROWDED_SHARE * (ends.sum() + DOUBT), MIN_CROWD * sample.complete.sum())
        crowded = bool((rival_odds[ends] > STRONG).sum() > needed)
        return crowded, crowded
    strong &= winners
    shares = []
    for side in (0, 1):
        # A look-alike has a better partner of its own, and a duplicate does not.
        loyal = np.append(ranking.leads[:, side], False)[ranking.rival[strong, 1 - side]]
        second = (loyal & (rival_odds[strong, 1 - side] > 0)) | sample.copied[sample.pairs[strong, side]]
        shares.append(float(second.sum() / (strong.sum() + DOUBT)))
    return shares[0] > REPEATED_SHARE, shares[1] > REPEATED_SHARE


def _learn_from_groups(sample: TrainingSet) -> Floats:
    """Learn where runners-up are matches too: a pair is one if most of its records' neighbours are linked."""
    count, (left, right) = len(sample.complete), sample.pairs.T
    weights, linked = sample.start, (sample.odds(sample.start) > GROUP_START) & (sample.evidence > 0)
    for _ in range(ROUNDS):
        links = sparse.csr_array((np.ones(linked.sum()), (left[linked], right[linked])), shape=(count, count))
        links += links.T
        if sample.within:
            links += sparse.eye_array(count)
        paths = (links @ links)[left].multiply(links[right]).sum(axis=1)
        density = paths / links.sum(axis=1)[sample.pairs].prod(axis=1).clip(1)
        matches, others = np.flatnonzero(density >= DENSE), np.flatnonzero(density < THIN)
        weights = _fit(sample, matches, others, min(1, NEGATIVES_PER_POSITIVE * len(matches) / max(len(others), 1)))
        linked = (sample.odds(weights) > 0) & (sample.evidence > 0)
    return weights


def _fit(sample: TrainingSet, matches: Positions, others: Positions, worth_of_other: float) -> Floats:
    """Return the weights of a logistic regression in which none but the first is negative."""
    from scipy.optimize import minimize  # noqa: PLC0415 - it is slow to load, and only a first `link` fits

    features = sample.features[np.concatenate([matches, others])]
    labels = np.arange(len(features)) < len(matches)
    worth = np.where(labels, 1.0, worth_of_other)
    worth *= MAX_EXAMPLES / max(worth.sum(), MAX_EXAMPLES)
    ridge = np.where(np.arange(len(sample.start)) > 0, RIDGE, RIDGE / 4)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, moved = np.einsum("ij,j->i", features, weights), weights - sample.start
        value = (worth * (np.logaddexp(0, odds) - odds * labels)).sum() + (ridge * moved**2).sum() / 2
        return value, np.einsum("i,ij->j", worth * (expit(odds) - labels), features) + ridge * moved

    bounds = [(None, None), *[(0, None)] * (len(sample.start) - 1)]
    weights: Floats = minimize(loss, sample.start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights
