from ratchet.adapters.evaluation.scores import Evaluation, FieldWarning, SourceScore
from ratchet.adapters.evidence import AdapterEvidence, AdapterRegime


def with_warning(message):
    warning = FieldWarning(field="city", kind="disagrees", message=message)
    scores = Evaluation(sources={"acme": SourceScore(records=1, mapping={}, fields={}, warnings=[warning])})
    return AdapterEvidence(regime=AdapterRegime(evaluator="1"), before=scores, after=scores, affected=["acme"])


def test_an_approval_rests_on_what_a_warning_said_unless_another_version_worded_it():
    reviewed = with_warning("3% differ from beta.")
    current = with_warning("90% differ from beta.")
    assert reviewed.figures(across_versions=False) != current.figures(across_versions=False)
    assert reviewed.figures(across_versions=True) == current.figures(across_versions=True)
