import json

import pytest

from driver import ADAPTER, FOUNDED
from ratchet.core.receipts.store import parse_receipt, receipt_path
from ratchet.workspace.errors import InputError


@pytest.fixture
def forged(onboarded):
    """Returns the receipt of a fix, as a function has altered it."""
    onboarded.add(FOUNDED).ok()
    path = receipt_path(onboarded.approve())

    def forged(alter):
        statement = json.loads(onboarded.read(path))
        alter(statement["predicate"])
        return parse_receipt(json.dumps(statement).encode(), path)

    return forged


def test_what_the_gate_cannot_have_issued_shows_without_any_data(forged):
    def counts(receipt):
        return receipt["after"]["sources"]["acme"]["fields"]["city"]

    warning = {"field": "city", "kind": "new", "message": ""}
    problems = {
        "without figures": lambda receipt: receipt.update(after=None),
        "without a person's decision": lambda receipt: receipt.update(decision=None),
        "do not add up": lambda receipt: counts(receipt).update(failed=7),
        "other losses": lambda receipt: counts(receipt).update(produced=counts(receipt)["produced"] - 1, failed=1),
        "leaves out one of its warnings": lambda receipt: receipt["after"]["sources"]["acme"]["warnings"].append(
            warning
        ),
        "did not score": lambda receipt: receipt.update(name="other"),
        "another version": lambda receipt: receipt["steps"][0].update(before="0" * 64),
    }
    assert forged(lambda receipt: None).problems() == []
    for said, alter in problems.items():
        assert any(said in problem for problem in forged(alter).problems()), said
    with pytest.raises(InputError, match="not a word of the adapter track"):
        forged(lambda receipt: receipt["gap"].update(kind="whim"))


def test_a_waived_loss_of_several_fields_holds_in_whatever_order_the_schema_has_them(onboarded):
    drop = '[[steps]]\ndo = "drop"\nwhen = { Attribute_3 = "Canada" }\nreason = "Not ours"\n\n[fields.id]'
    onboarded.propose("fix", "acme", "--allow-loss", "acme.*", edits=[(ADAPTER, "[fields.id]", drop)]).ok()
    onboarded.approve("--waive", "acme.*", "--reason", "They go to another team")
    onboarded.ratchet("audit").ok()
    onboarded.ratchet("verify").ok()
