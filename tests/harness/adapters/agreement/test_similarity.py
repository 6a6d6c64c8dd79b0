import polars as pl
import pytest

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.similarity import distribution_similarity, form_similarity, typicality


def profile(values):
    return ColumnValues(pl.Series(values)).profile


def test_a_profile_counts_blanks_and_repeats_and_ignores_bare_punctuation():
    result = profile(["Oslo", "oslo", "Oslo", "--", " ", None])
    assert (result.count, result.filled_share, result.distinct_share) == (4, 4 / 6, 3 / 4)
    assert result.common_values == {"oslo": 1}


@pytest.mark.parametrize(
    ("reference", "similar", "different"),
    [
        (["AB-1234"], ["XY-9876"], ["Old Town"]),
        (["Lisboa"], ["Málaga"], ["Москва"]),
        ([4200], [5100], [0.42]),
    ],
)
def test_values_of_the_same_form_are_more_similar(reference, similar, different):
    assert form_similarity(profile(similar), profile(reference)) > 0.8
    assert form_similarity(profile(different), profile(reference)) < 0.6


@pytest.mark.parametrize(("start", "expected"), [(0, 1), (50, 0.5), (100, 0)])
def test_distributions_are_as_similar_as_they_overlap(start, expected):
    shifted = profile(list(range(start, start + 100)))
    assert distribution_similarity(shifted, profile(list(range(100)))) == pytest.approx(expected, abs=0.02)


def test_an_example_is_typical_of_amounts_around_it_and_never_of_text():
    example = profile([500])
    assert typicality(example, profile(list(range(100, 900)))) > 0.9
    assert typicality(example, profile([1, 2, 3])) == 0
    assert typicality(example, profile(["five hundred"])) == 0
