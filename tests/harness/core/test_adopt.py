"""One `adopt` answers for a revert, a merge or deleted receipts, and then the audit passes and `run` works."""

from driver import ADAPTER, DEAD_FOUNDED, FOUNDED, rule


def adopt(space):
    [receipt] = space.ratchet("adopt", "--reason", "On purpose", "--json").ok().json["receipts"]
    space.ratchet("audit").ok()
    assert space.ratchet("adopt", "--reason", "Again").code == 2
    return receipt


def run(space):
    return space.ratchet("run", "acme", "--output", space.outside / "out.csv", "--json").ok().json


def test_a_revert_is_adopted_and_its_receipts_come_back(onboarded):
    refused = onboarded.add(DEAD_FOUNDED).json["id"]
    onboarded.add(FOUNDED).ok()
    reverted = onboarded.approve()
    onboarded.git("revert", "--no-edit", "HEAD")
    assert onboarded.ratchet("audit").code == 1
    adoption = adopt(onboarded)
    assert onboarded.receipt(adoption)["restored"] == sorted(f"receipts/{name}.json" for name in (refused, reverted))
    assert onboarded.receipt(adoption)["sequence"] > onboarded.receipt(reverted)["sequence"]
    assert FOUNDED not in onboarded.read(ADAPTER)
    assert run(onboarded)["receipt"] == adoption
    onboarded.ratchet("verify").ok()

    onboarded.git("rm", f"receipts/{reverted}.json")
    onboarded.commit("Delete it again")
    assert onboarded.ratchet("audit").code == 1


def test_the_revert_of_an_onboarding_is_adopted(onboarded):
    onboarded.git("revert", "--no-edit", "HEAD")
    adopt(onboarded)
    onboarded.ratchet("verify").ok()


def test_an_adapter_whose_receipts_were_deleted_gets_a_new_one(onboarded):
    onboarded.git("rm", "-r", "receipts")
    onboarded.commit("Tidy")
    adoption = adopt(onboarded)
    assert run(onboarded)["receipt"] == adoption


def test_an_altered_receipt_cannot_be_adopted(onboarded):
    [path] = onboarded.git("ls-files", "receipts").split()
    onboarded.replace(path, "Tester", "Someone")
    onboarded.commit("Alter")
    onboarded.git("rm", path)
    onboarded.commit("Hide")
    onboarded.ratchet("adopt", "--reason", "On purpose").ok()
    assert not (onboarded.root / path).exists()
    assert onboarded.ratchet("audit").code == 1


def test_a_clean_merge_of_two_approved_branches_runs_once_adopted(onboarded):
    onboarded.git("branch", "work")
    onboarded.add(FOUNDED).ok()
    onboarded.approve()
    onboarded.git("switch", "work")
    employees = rule("employees", "Attribute_5", "integer")
    onboarded.propose("fix", "acme", edits=[(ADAPTER, "[fields.city]", f"{employees}[fields.city]")]).ok()
    onboarded.approve()
    onboarded.git("merge", "--no-edit", "main")
    adopt(onboarded)
    assert {"founded", "employees"} <= run(onboarded)["fields"].keys()
