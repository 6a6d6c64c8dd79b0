"""Counts and samples links. A link is any two records of one entity, however they came to be in it."""

import numpy as np
from scipy.special import betaincinv

from ratchet.links.keys import Keys, keys_of, mixed
from ratchet.links.matching.table import Positions

CONFIDENCE = 0.95
MAX_NEIGHBOURS = 100
"""An entity's links grow with the square of its size, so in a larger one each record is paired with only so many."""


def count_links(entity: Positions) -> int:
    sizes = np.unique(entity, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def common(one: Positions, other: Positions) -> Positions:
    """Return the entities whose links are in both."""
    both: Positions = one * (other.max(initial=0) + 1) + other
    return both


def sample_links(entity: Positions, keys: Keys, seed: str, size: int, apart: Positions | None = None) -> Positions:
    """Return a random sample of the links, or with `apart` of those whose records it has in different entities.

    A link's place in the draw comes from its records' keys, so the sample of a later delivery keeps what it can.
    """
    order = np.lexsort((keys, entity))
    _, starts, sizes = np.unique(entity[order], return_index=True, return_counts=True)
    ends, sizes = np.repeat(starts + sizes, sizes), np.repeat(sizes, sizes)
    reach = np.minimum(sizes - 1, MAX_NEIGHBOURS)
    share_drawn = reach * (2 * sizes - reach - 1) / np.maximum(sizes * (sizes - 1), 1)
    salted = mixed(keys ^ keys_of("sample", [seed])[0])
    pairs, draws = np.empty((0, 2), np.int64), np.empty(0)
    places = np.arange(len(order))
    for step in range(1, int(reach.max(initial=0)) + 1):
        places = places[places + step < ends[places]]
        at = places if apart is None else places[apart[order[places]] != apart[order[places + step]]]
        found = np.stack([order[at], order[at + step]], axis=1)
        pairs = np.concatenate([pairs, found])
        draws = np.concatenate([draws, mixed(salted[found].sum(axis=1)) * share_drawn[at]])
        lowest = np.argsort(draws, kind="stable")[:size]
        pairs, draws = pairs[lowest], draws[lowest]
    return np.sort(pairs, axis=1)


def interval(right: int, unsure: int, answered: int, population: int) -> tuple[float, float]:
    """Return the Clopper-Pearson interval of a precision. An unsure answer widens it on both sides."""
    most = right + unsure
    if answered >= population:
        return right / answered, most / answered
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(right, answered - right + 1, tail) if right else 0
    high = betaincinv(most + 1, answered - most, 1 - tail) if most < answered else 1
    return float(low), float(high)
