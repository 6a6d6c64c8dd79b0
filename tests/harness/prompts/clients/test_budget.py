from collections import Counter

import pytest


def test_a_budget_stops_the_search_short_of_the_holdouts_share_and_reruns_finish_it(intent, model):
    limit = 2 * len(intent.held) + 100
    outcome = intent.climb("skill=85", args=["--max-calls", limit])
    assert (outcome.code, len(model.requests), intent.next_look()) == (2, 100, 1)
    assert [intent.climb("skill=85", args=["--max-calls", limit]).code for _ in range(2)] == [2, 0]
    assert set(Counter(model.texts).values()) == {1}


@pytest.mark.parametrize("limit", ["tokens = 2000", "dollars = 0.001", "seconds = 1e-9"])
def test_a_budget_too_small_for_the_look_spends_nothing(intent, model, limit):
    intent.configure(f"budget.{limit}", model="price = { input = 1, output = 5 }")
    assert f"{limit.split()[0]}" in intent.climb("skill=85").json["error"]["cause"]
    assert model.requests == []
