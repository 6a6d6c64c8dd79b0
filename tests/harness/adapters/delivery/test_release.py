import shutil
import subprocess
import sys

import pytest

import ratchet


def test_an_uncommitted_schema_is_not_used_unless_asked_for(bills):
    approved = bills.run().ok().json
    bills.replace("schema.json", "alpha-2", "alpha-3")
    ran = bills.run().ok().json
    assert (ran["receipt"], len(bills.written()[0]["land"])) == (approved["receipt"], 2)
    assert "schema.json has uncommitted changes" in ran["notes"][0]
    ran = bills.run(None, "--unapproved").ok().json
    assert (ran["receipt"], len(bills.written()[0]["land"])) == (None, 3)


def test_a_receipt_is_named_only_while_the_schema_says_the_same_of_the_filled_fields(bills):
    bills.replace("schema.json", '"memo"', '"comment"')
    bills.commit("Change a field that no rule fills")
    assert bills.run().ok().json["receipt"]
    bills.replace("schema.json", '"required": [', '"required": ["tax", ')
    bills.commit("Require one that a rule fills")
    ran = bills.run().ok().json
    assert (ran["receipt"], "The schema has changed" in ran["notes"][0]) == (None, True)


def test_deleting_the_receipts_does_not_free_an_adapter(bills):
    bills.git("rm", "-r", "receipts")
    bills.commit("Delete the receipts")
    refused = bills.run()
    assert (refused.code, "deleted the receipts" in refused.text) == (1, True)
    assert bills.run(None, "--unapproved").ok().json["receipt"] is None


@pytest.fixture
def exported(bills):
    shutil.rmtree(bills.root / ".git")
    return bills


def test_the_command_and_the_function_agree_in_an_exported_tree(bills):
    rows = bills.rows(1)
    rows[0]["Net"] = ""
    in_git = bills.run(rows).ok().json
    shutil.rmtree(bills.root / ".git")
    assert bills.run(rows).ok().json == in_git
    result = ratchet.run("bills", bills.file(rows), output=bills.output, workspace=bills.root)
    assert result.model_dump(mode="json") == in_git
    assert not (bills.root / ".git").exists()


def test_an_exported_tree_is_held_to_the_standard_where_there_is_no_git(exported):
    exported.file([row | {"Net": row["Net"].replace(".", "")} for row in exported.rows(1)])
    (exported.root / "in/bills.csv").unlink()
    script = "import ratchet; ratchet.run('bills', '../next.csv', output='../out.csv')"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=exported.root, env={"PATH": ""}, capture_output=True, text=True, check=False
    )
    assert "DriftError: The delivery is unlike the approved ones. " in done.stderr


def test_an_exported_tree_may_lie_in_another_repository(exported):
    subprocess.run(["git", "init", "-q", exported.outside], check=True)
    assert exported.run().ok().json["receipt"]


def test_an_exported_tree_needs_its_receipts_and_the_adapter_that_they_name(exported):
    exported.replace(exported.ADAPTER, '"Net"', '"VAT"')
    assert "differs from its last receipt" in exported.run().text
    shutil.rmtree(exported.root / "receipts")
    with pytest.raises(ratchet.EvidenceError, match="No receipt covers"):
        ratchet.run("bills", output=exported.output, workspace=exported.root)
