"""A few answers move the cuts. Each comparison here has 200 pairs, with log-odds that fall evenly from 10 to -10."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.tuning import Pair, tune

SIZE = 200
SCORES = expit(np.linspace(10, -10, SIZE))


def comparisons(cuts: Sequence[float]) -> tuple[pl.DataFrame, MatchRules]:
    left = np.arange(SIZE * len(cuts))
    scores = np.tile(SCORES, len(cuts))
    scored = pl.DataFrame({"comparison": left // SIZE, "left": left, "right": left + len(left), "score": scores})
    compare = [Comparison(sources=("a", f"b{n}"), cut=cut, provisional=True, weights={}) for n, cut in enumerate(cuts)]
    return scored, MatchRules(compare=compare)


def tuned(cuts: Sequence[float], answer: Callable[[Pair, int], bool | None]) -> list[float]:
    """Return the cuts once all is answered. `answer` is told the pair, and how many were asked before it."""
    scored, rules = comparisons(cuts)
    answers: dict[Pair, bool | None] = {}
    for _ in range(3):
        tuning = tune(scored, rules, answers)
        assert tuning.rules == rules or not tuning.questions
        for pair in tuning.questions:
            answers[pair] = answer(pair, len(answers))
    tuning = tune(scored, rules, answers)
    assert not tuning.questions
    assert tuning.asked == list(answers)
    assert len(answers) <= 20
    assert not any(comparison.provisional for comparison in tuning.rules.compare)
    held_out = dict.fromkeys(scored.select("left", "right").rows(), True)
    assert tune(scored, rules, held_out | answers) == tuning
    return [comparison.cut for comparison in tuning.rules.compare]


def links(cuts: Sequence[float], matches: Sequence[int], mistake: int | None = None) -> list[int]:
    """Return how many links each comparison makes, if so many of its best pairs are matches."""
    found = tuned(cuts, lambda pair, number: (pair[0] % SIZE < matches[pair[0] // SIZE]) != (number == mistake))
    return [int((cut < SCORES).sum()) for cut in found]


def test_sources_that_share_nothing_end_at_a_cut_of_one() -> None:
    assert tuned([0.5], lambda *_: False) == [1]


@pytest.mark.parametrize(("matches", "error"), [(100, 5), (5, 5), (40, 10), (160, 15)])
def test_a_good_estimate_is_kept_and_a_bad_one_is_mended(matches: int, error: int) -> None:
    assert links([0.5], [matches])[0] == pytest.approx(matches, abs=error)


@pytest.mark.parametrize("mistake", [0, 3, 9, 19])
def test_one_mistaken_answer_does_little_harm(mistake: int) -> None:
    assert links([0.5], [100], mistake)[0] == pytest.approx(100, abs=10)
    assert links([0.5], [0], mistake)[0] <= 5


def test_one_of_three_sources_shares_nothing() -> None:
    assert links([0.5] * 3, [0, 100, 0]) == [0, pytest.approx(100, abs=10), 0]


def test_many_comparisons_share_the_questions_by_their_estimates() -> None:
    found = links([0.5] * 36 + [0.95] * 9, [100] * 36 + [0] * 9)
    assert found == [pytest.approx(100, abs=10)] * 36 + [0] * 9


def test_nothing_is_linked_if_the_person_can_confirm_no_pair() -> None:
    assert tuned([0.3], lambda *_: None) == [1]


def test_a_source_that_shares_nothing_is_found_although_its_estimate_is_like_the_others() -> None:
    found = links([0.5] * 7, [*[SIZE // 2] * 6, 0])
    assert found[-1] == 0 < min(found[:-1])


def test_a_settled_cut_is_left_alone() -> None:
    scored, rules = comparisons([0.5])
    rules = MatchRules(compare=[rules.compare[0].model_copy(update={"provisional": False})])
    tuning = tune(scored, rules, {})
    assert (tuning.questions, tuning.asked, tuning.rules) == ([], [], rules)
