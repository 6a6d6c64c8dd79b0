from ratchet.adapters.evaluation.scores import Evaluation, FieldWarning, SourceScore
from ratchet.adapters.evidence import AdapterEvidence, AdapterRegime


def with_warning(kind, message):
    warning = FieldWarning(field="city", kind=kind, message=message)
    scores = Evaluation(sources={"acme": SourceScore(records=1, mapping={}, fields={}, warnings=[warning])})
    return AdapterEvidence(regime=AdapterRegime(evaluator="1"), before=scores, after=scores, affected=["acme"])


def test_an_approval_rests_on_the_kinds_of_warning_and_not_on_their_words():
    reviewed = with_warning("wrong-column", "It differs from beta.")
    reworded = with_warning("wrong-column", "It differs from beta and gamma.")
    assert reviewed.figures(across_versions=False) == reworded.figures(across_versions=False)
    assert reviewed.warning_keys() == reworded.warning_keys()
    assert reviewed.warning_keys() != with_warning("wrong-unit", "It differs from beta.").warning_keys()
