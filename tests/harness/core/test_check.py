import hashlib
import json

import pytest

from driver import ADAPTER, CITY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, rule

NO_NULLS = rule("city", "Attribute_4", nulls=["null"])
UPPER = rule("city", "Attribute_4", case="upper")


@pytest.fixture
def branch(onboarded):
    onboarded.git("switch", "-c", "work")
    return onboarded


def reasons(space, *args):
    checked = space.ratchet("check", *args, "--json")
    assert checked.code == bool(checked.json["reasons"])
    return [(reason["code"], reason.get("field")) for reason in checked.json["reasons"]]


@pytest.mark.parametrize("args", [[], ["--base", "main"]])
def test_a_gain_passes_and_a_loss_fails(branch, args):
    branch.write(ADAPTER, branch.read(ADAPTER) + FOUNDED)
    assert reasons(branch, *args) == []
    branch.replace(ADAPTER, CITY, NO_NULLS)
    branch.commit("By hand")
    assert reasons(branch, *args) == [("regression", "city")]


def test_a_branch_cannot_weaken_its_own_evidence(branch):
    branch.replace(ADAPTER, "Attribute_4", "Attribute_2")
    branch.replace("gold/acme.json", '"Attribute_4": "city"', '"Attribute_2": "city"')
    branch.commit("Move the goal")
    assert "schema_f1 falls" in branch.ratchet("check", "--base", "main").text


def test_a_branch_cannot_point_at_an_easier_file(branch):
    branch.write("easy.csv", branch.read("sources/acme.csv").replace(",null,", ",Lyon,"))
    branch.replace("ratchet.toml", "sources/acme.csv", "easy.csv")
    branch.replace(ADAPTER, CITY, NO_NULLS)
    assert reasons(branch, "--base", "main") == [("regression", "city")]


def test_a_waiver_covers_its_own_loss_and_no_further_one(branch):
    branch.propose("fix", "acme", "--allow-loss", "acme.city", edits=[(ADAPTER, CITY, NO_NULLS)]).ok()
    branch.approve("--waive", "acme.city", "--reason", "Junk")
    assert reasons(branch, "--base", "main") == []
    branch.ratchet("check", "--base", "main", "--markdown", summary := branch.outside / "summary.md").ok()
    assert "| acme | city | 600 | 554 |" in summary.read_text()
    branch.replace(ADAPTER, '["null"]', '["null", "Osaka"]')
    assert reasons(branch, "--base", "main") == [("regression", "city")]


def test_rewritten_values_fail_until_a_receipt_waives_them(branch):
    branch.replace(ADAPTER, CITY, UPPER)
    assert reasons(branch, "--base", "main") == [("regression", "city")]
    branch.propose("fix", "acme", "--worktree").ok()
    receipt = branch.approve("--waive", "acme.city", "--reason", "House style")
    branch.ratchet("check", "--base", "main", "--markdown", summary := branch.outside / "summary.md").ok()
    text = summary.read_text()
    assert "| acme | city | Attribute&#95;4, as text | 0 | 0 | 600 |" in text
    assert receipt in text and "halifax" not in text.lower()


@pytest.mark.parametrize(("version", "code"), [(1, 0), (2, 1)])
def test_only_a_receipt_of_the_first_format_rewrites_values_without_a_waiver(branch, version, code):
    branch.propose("fix", "acme", "--set", "city.case=upper").ok()
    path = f"receipts/{branch.approve('--waive', 'acme.city', '--reason', 'House style')}.json"
    statement = json.loads(branch.read(path))
    statement["predicate"]["format_version"] = version
    statement["predicate"]["decision"]["waived"] = statement["predicate"]["scope"]["allow_rewrite"] = []
    branch.write(path, json.dumps(statement))
    branch.git("commit", "--all", "--amend", "--no-edit")
    assert [branch.ratchet(*args).code for args in (["audit"], ["check", "--base", "main"])] == [code, code]


def test_a_waiver_does_not_cover_a_hand_edit_that_came_before_it(branch):
    branch.replace(ADAPTER, CITY, UPPER)
    branch.commit("By hand")
    branch.propose("fix", "acme", "--set", "city.lookup.Osaka=Kobe").ok()
    branch.approve("--waive", "acme.city", "--reason", "It has moved")
    assert reasons(branch, "--base", "main") == [("regression", "city")]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ('"city": {"maxLength": 5, ', [("regression", "city")]),
        ('"city": {"maxLength": 500, ', []),
        ('"town": {', [("bad-edit", None), ("regression", "city"), ("regression", "city")]),
    ],
)
def test_each_side_is_scored_under_its_own_schema(branch, new, expected):
    branch.replace("schema.json", '"city": {', new)
    assert reasons(branch, "--base", "main") == expected


def test_a_hand_edit_under_a_forged_receipt_fails(branch):
    branch.add(FOUNDED).ok()
    receipt = branch.approve()
    branch.write(ADAPTER, branch.read(ADAPTER) + rule("employees", "Attribute_5", "integer"))
    forged = hashlib.sha256(branch.read(ADAPTER).encode()).hexdigest()
    branch.replace(f"receipts/{receipt}.json", branch.receipt(receipt)["steps"][0]["after"], forged)
    branch.git("commit", "--all", "--amend", "--no-edit")
    assert reasons(branch, "--base", "main") == [("mismatch", None)]


def test_a_made_up_version_fails_and_one_that_a_squash_dropped_does_not(branch):
    branch.add(FOUNDED + "# The year alone would do.\n").ok()
    first = branch.approve()
    edits = [(ADAPTER, "# The year alone would do.\n", rule("employees", "Attribute_5", "integer"))]
    branch.propose("fix", "acme", edits=edits).ok()
    last = branch.approve()
    branch.git("reset", "--soft", "main")
    branch.commit("Squash")
    assert f"Receipt {first} is not verified" in branch.ratchet("check", "--base", "main").ok().text

    receipt = branch.receipt(last)
    for digest in (receipt["regime"]["files"]["schema.json"], receipt["steps"][0]["after"]):
        branch.replace(f"receipts/{last}.json", digest, "0" * 64)
        branch.git("commit", "--all", "--amend", "--no-edit")
        assert reasons(branch, "--base", "main") == [("mismatch", None)]
        branch.replace(f"receipts/{last}.json", "0" * 64, digest)


def test_a_version_that_a_rebase_dropped_is_named(branch):
    branch.onboard(ID_AND_NAME, "other")
    branch.add(FOUNDED).ok()
    receipt = branch.approve()
    branch.git("switch", "main")
    employees = rule("employees", "Attribute_5", "integer")
    branch.propose("fix", "acme", edits=[(ADAPTER, "[fields.id]", employees + "[fields.id]")]).ok()
    branch.approve()
    branch.git("rebase", "main", "work")
    assert f"Receipt {receipt} is not verified" in branch.ratchet("check", "--base", "main").ok().text


def test_a_receipt_whose_delivery_is_elsewhere_is_named(branch):
    sample = branch.outside / "march.csv"
    sample.write_text(branch.read("sources/acme.csv").replace("Halifax", "Regina"))
    branch.add(FOUNDED, "--sample", sample).ok()
    receipt = branch.approve()
    (folder := branch.outside / "archive").mkdir()
    sample.rename(folder / sample.name)
    assert f"Receipt {receipt} is not verified" in branch.ratchet("check", "--base", "main").ok().text
    assert branch.ratchet("check", "--base", "main", "--data", folder, "--json").ok().json["verified"] == [receipt]


def test_a_source_that_the_branch_adds_is_scored(branch):
    branch.onboard(ID_AND_NAME, "other")
    assert branch.ratchet("check", "--base", "main", "--json").ok().json["after"]["sources"]["other"]["records"] == 600
    branch.write("adapters/other.toml", ID_AND_NAME + DEAD_FOUNDED)
    assert reasons(branch, "--base", "main") == [("dead-mapping", "founded")]


@pytest.mark.parametrize("args", [[], ["--base", "main"]])
def test_a_source_removed_without_a_receipt_fails(branch, args):
    branch.write("ratchet.toml", 'schema = "schema.json"\n')
    assert reasons(branch, *args) == [("regression", None)]


def test_a_branch_may_add_a_field_and_loosen_one(onboarded):
    (branch := onboarded).git("rm", "-r", "gold")
    branch.commit("Do without gold")
    branch.replace("schema.json", '"founded": {', '"year": {"type": "integer"}, "founded": {')
    branch.write(ADAPTER, branch.read(ADAPTER) + rule("year", "Attribute_6", "year"))
    assert reasons(branch, "--base", "main") == []
    branch.replace("schema.json", '"minimum": 1', '"minimum": -1')
    branch.write(ADAPTER, branch.read(ADAPTER) + rule("employees", "Attribute_5", "integer", scale=-0.001, decimals=0))
    scored = branch.ratchet("check", "--base", "main", "--json").json["after"]["sources"]["acme"]["fields"]
    assert scored["year"]["produced"] == 348 and scored["employees"]["produced"] > 0


def test_a_new_layout_is_no_cover_for_dropping_a_field(branch):
    branch.replace("sources/acme.csv", ",", ";")
    branch.write(ADAPTER, '[read]\ndelimiter = ";"\n' + branch.read(ADAPTER).replace(CITY, ""))
    assert set(reasons(branch, "--base", "main")) == {("regression", "city")}


def test_a_fall_that_comes_from_the_data_is_said_and_no_records_is_no_pass(branch):
    branch.replace("sources/acme.csv", ",Japan,", ",Atlantis,")
    assert "against 100% approved: run stops" in branch.ratchet("check").ok().text
    branch.write("sources/acme.csv", branch.read("sources/acme.csv").splitlines(keepends=True)[0])
    assert branch.ratchet("check").code == 2


def test_missing_data_is_no_pass(branch):
    (branch.root / "sources/acme.csv").unlink()
    assert branch.ratchet("check", "--base", "main").code == 2


def test_retiring_goes_through_the_gate_and_can_be_undone(branch):
    adapter = branch.read(ADAPTER)
    branch.ratchet("retire", "acme", "--yes").ok()
    assert branch.ratchet("approve").code == 1
    retired = branch.approve("--waive", "acme.*", "--reason", "The contract has ended")
    assert "acme" not in branch.read("ratchet.toml") + branch.git("ls-files", "adapters")
    assert reasons(branch, "--base", "main") == reasons(branch) == []
    branch.ratchet("undo", retired, "--yes").ok()
    assert branch.receipt(branch.approve())["revises"] == retired
    assert branch.read(ADAPTER) == adapter
    for command in ("audit", "verify", "eval"):
        assert "acme" in branch.ratchet(command).ok().out or command == "verify"


def test_a_source_whose_file_is_gone_can_be_retired(branch):
    (branch.root / "sources/acme.csv").unlink()
    branch.ratchet("retire", "acme", "--yes").ok()
    branch.approve()
    assert reasons(branch, "--base", "main") == []
    branch.ratchet("audit").ok()


def test_only_the_last_change_to_a_file_can_be_undone(branch):
    [first] = branch.git("ls-files", "receipts").split()
    branch.add(FOUNDED).ok()
    branch.approve()
    assert "undo the later changes first" in branch.ratchet("undo", first, "--yes").err
