from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from ratchet.links.counting import common, count_links, interval, sample_links
from ratchet.links.keys import keys_of

PARTITIONS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=12)


def links(entity):
    return {(one, other) for one, other in combinations(range(len(entity)), 2) if entity[one] == entity[other]}


def keys(size):
    return keys_of("source", map(str, range(size)))


@settings(max_examples=40)
@given(PARTITIONS)
def test_counts_and_samples_agree_with_listing_every_pair(pairs):
    new, old = np.array(pairs).T
    assert count_links(new) == len(links(new))
    assert count_links(common(new, old)) == len(links(new) & links(old))
    sampled = sample_links(new, keys(len(new)), "seed", 100, apart=old).tolist()
    assert sorted(map(tuple, sampled)) == sorted(links(new) - links(old))


def test_the_links_of_a_huge_entity_are_drawn_in_proportion_to_their_number():
    entity = np.concatenate([np.zeros(400, int), np.repeat(np.arange(1, 101), 40)])
    drawn = Counter(entity[sample_links(entity, keys(len(entity)), "seed", 2000)[:, 0]] == 0)
    assert drawn[True] / 2000 == pytest.approx(400 * 399 / 2 / count_links(entity), abs=0.03)


@pytest.mark.parametrize("right", [0, 22, 30])
def test_the_interval_is_the_exact_binomial_one(right):
    assert interval(right, 0, 30, 10_000) == pytest.approx(tuple(binomtest(right, 30).proportion_ci()))


def test_unsure_answers_widen_the_interval_and_a_whole_population_needs_none():
    assert interval(22, 4, 30, 10_000) == (interval(22, 0, 30, 10_000)[0], interval(26, 0, 30, 10_000)[1])
    assert interval(9, 0, 10, 10) == (0.9, 0.9)
