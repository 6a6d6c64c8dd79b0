import pytest

from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.config import DatasetColumns
from ratchet.prompts.dataset.reading import build_rows
from ratchet.prompts.scorers.scorer import AbsoluteErrorScorer, ExactScorer


def rows(*records):
    return build_rows(records, DatasetColumns(), "data", bytes)


@pytest.mark.parametrize(
    ("reply", "score", "answer"),
    [(" Credit cards.\n", 1, "credit_cards"), ("WORK", 0, "work"), ("credit_cards or work", 0, None), ("", 0, None)],
)
def test_an_exact_score_forgives_only_spelling(reply, score, answer):
    data = rows(*({"input": str(n), "label": ("credit_cards", "work")[n % 2]} for n in range(6)))
    assert ExactScorer(data).score(ModelReply(reply), data[0])[:2] == (score, answer)


@pytest.mark.parametrize(
    ("reply", "score", "parses"),
    [("2", 0, True), ("Grade: 3.5.", -1.5, True), ("900", -4, True), ("3/4", -4, False), ("nan", -4, False)],
)
def test_a_grade_scores_minus_its_error_and_no_less_than_the_scale(reply, score, parses):
    data = rows(*({"input": str(grade), "label": grade} for grade in (2, 1, 5.0)))
    result = AbsoluteErrorScorer(data).score(ModelReply(reply), data[0])
    assert (result.score, result.answer is not None) == (score, parses)


@pytest.mark.parametrize(
    ("label", "reply", "score"), [(1.0, "1", 1), (1, "1.0", 1), (True, "True", 1), ("1.10", "1.1", 0), (10, "1.0", 0)]
)
def test_a_label_that_is_no_text_is_matched_as_people_read_it(label, reply, score):
    data = rows({"input": "a", "label": label})
    assert ExactScorer(data).score(ModelReply(reply), data[0]).score == score
