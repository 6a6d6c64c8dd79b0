import math
from collections import Counter
from random import Random

import numpy as np
import pytest
from scipy import stats

from ratchet.prompts.results import Margin, UnitOutcome, alpha_at
from ratchet.prompts.scorers import statistics


def outcomes(differences):
    return [UnitOutcome(units=n, rows=1, before=0.5, after=0.5 + d) for d, n in sorted(Counter(differences).items())]


def noise(size, shift):
    random = Random(size)
    return [round(random.gauss(shift, 0.2), 1) for _ in range(size)]


@pytest.mark.parametrize(("fixed", "broken"), [(24, 11), (6, 0), (0, 5), (7, 7), (1300, 1200)])
def test_mcnemar_is_the_one_sided_binomial_test(fixed, broken):
    expected = stats.binomtest(fixed, fixed + broken, alternative="greater").pvalue
    assert statistics.mcnemar(fixed, broken) == pytest.approx(expected)


def test_no_difference_proves_nothing():
    assert statistics.mcnemar(0, 0) == statistics.sign_flip([0, 0, 0], 0.025, "") == 1


@pytest.mark.parametrize(("size", "tolerance"), [(2, 1e-12), (9, 1e-12), (13, 1e-12), (60, 0.015)])
def test_the_sign_flip_agrees_with_scipy(size, tolerance):
    differences = noise(size, 0.04)
    options = {"permutation_type": "samples", "alternative": "greater", "rng": 1}
    expected = stats.permutation_test((differences,), np.sum, **options).pvalue
    assert statistics.sign_flip(differences, 0.025, "seed") == pytest.approx(expected, abs=tolerance)


def test_a_sampled_p_is_never_zero_and_can_reach_a_strict_level():
    assert statistics.sign_flip([0.1] * 50, 0.025, "seed") == 1 / 10_000
    assert 0 < statistics.sign_flip([0.1] * 50, alpha_at(30), "seed") < alpha_at(30)


def test_rows_in_one_group_count_as_one_piece_of_evidence():
    assert statistics.paired_test([UnitOutcome(units=30, rows=1, before=0, after=1)], 0.025, "") == ("mcnemar", 2**-30)
    assert statistics.paired_test([UnitOutcome(units=3, rows=10, before=0, after=10)], 0.025, "") == (
        "sign-flip",
        1 / 8,
    )


def test_the_interval_and_the_error_agree_with_scipy():
    differences = noise(150, 0.05)
    expected = stats.bootstrap((differences,), np.mean, method="percentile", rng=1).confidence_interval
    assert statistics.bootstrap_interval(outcomes(differences), "seed") == pytest.approx(tuple(expected), abs=0.003)
    assert statistics.standard_error(differences, [1] * 150) == pytest.approx(stats.sem(differences))


def test_any_number_of_looks_stays_under_five_percent():
    assert alpha_at(1) == 0.025
    assert sum(map(alpha_at, range(1, 10_000))) < 0.05


@pytest.mark.parametrize("gain", [0.10, 0.05])
def test_the_holdout_that_is_asked_for_has_about_the_power_promised(gain):
    deviation = (gain + 0.1 - gain**2) ** 0.5
    units = statistics.units_needed(gain, deviation, 0.025, right_or_wrong=True)
    draws = np.random.default_rng(1).multinomial(units, [0.05 + gain, 0.05, 0.9 - gain], 2000)
    power = np.mean([statistics.mcnemar(int(fixed), int(broken)) <= 0.025 for fixed, broken, _ in draws])
    assert 0.77 < power < 0.86
    assert statistics.smallest_gain(units, 0.025) == pytest.approx(gain, abs=0.002)


def right_or_wrong(units, fixed, broken):
    counts = {(0, 1): fixed, (1, 0): broken, (1, 1): units - fixed - broken}
    return [UnitOutcome(units=n, rows=1, before=before, after=after) for (before, after), n in counts.items() if n]


@pytest.mark.parametrize(("units", "fixed", "broken"), [(200, 0, 0), (200, 0, 3), (200, 10, 12), (1000, 60, 50)])
def test_non_inferiority_is_tangos_score_test_for_right_or_wrong_rows(units, fixed, broken):
    """Tango (1998) solves for the share of fixed rows under the hypothesis in closed form."""
    margin = 0.05
    linear = -fixed - broken + (2 * units + fixed - broken) * margin
    constant = -fixed * margin * (1 - margin)
    share = (-linear + math.sqrt(linear**2 - 8 * units * constant)) / (4 * units)
    z = (fixed - broken + units * margin - 0.5) / math.sqrt(units * (2 * share + margin * (1 - margin)))
    p = statistics.non_inferiority(right_or_wrong(units, fixed, broken), Margin(points=5, span=1))
    assert p == pytest.approx(stats.norm.sf(z), rel=1e-6)


@pytest.mark.parametrize(("units", "points"), [(30, 20), (60, 5), (60, 10)])
def test_a_model_that_is_worse_by_the_margin_passes_at_most_as_often_as_the_level(units, points):
    margin = Margin(points=points, span=1)
    counts = [(fixed, broken) for fixed in range(units + 1) for broken in range(units + 1 - fixed)]
    passing = [
        (fixed, broken, units - fixed - broken)
        for fixed, broken in counts
        if statistics.non_inferiority(right_or_wrong(units, fixed, broken), margin) <= 0.025
    ]
    for share in (1e-9, 0.01, 0.03, 0.1, 0.2, 0.39):
        shares = [share, share + margin.score, 1 - 2 * share - margin.score]
        assert 0 < stats.multinomial.pmf(passing, units, shares).sum() <= 0.025


def test_a_few_large_groups_that_agree_prove_no_margin():
    groups = [UnitOutcome(units=9, rows=50, before=40, after=40)]
    assert statistics.non_inferiority(groups, Margin(points=10, span=1)) > 0.025
