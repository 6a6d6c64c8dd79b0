import json
import subprocess

import pytest

from driver import ADAPTER, CITY, FOUNDED, ID_AND_NAME, Space, rule
from ratchet.workspace.files import sha256

EMPLOYEES = rule("employees", "Attribute_5", "integer")


def statuses(space, *args):
    """Oldest first."""
    audited = space.ratchet("audit", *args, "--json")
    found = [one["status"] for one in reversed(audited.json["commits"])]
    assert audited.code == (0 if set(found) <= {"covered", "adopted"} else 1)
    return found


def by_hand(space, rules=FOUNDED):
    space.write(ADAPTER, space.read(ADAPTER) + rules)
    return space.commit("Edit by hand")


def fixed(space, rules):
    space.add(rules).ok()
    return space.approve()


def cloned(space, *options):
    space.git("clone", *options, f"file://{space.root}", space.outside / "clone")
    return Space(space.outside / "clone")


def test_a_hand_edit_is_uncovered_until_it_is_adopted(onboarded):
    commit = by_hand(onboarded)
    fixed(onboarded, EMPLOYEES)
    assert statuses(onboarded) == ["covered", "uncovered", "covered"]
    assert f"{commit[:12]} uncovered Edit by hand" in onboarded.ratchet("audit").text
    onboarded.ratchet("adopt", "--reason", "It was urgent").ok()
    assert statuses(onboarded) == ["covered", "adopted", "covered"]
    onboarded.ratchet("verify").ok()
    onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.csv").ok()
    assert onboarded.ratchet("adopt", "--reason", "Again").code == 2


def test_a_workspace_written_by_hand_works_and_can_be_adopted(space):
    space.write(ADAPTER, ID_AND_NAME)
    space.write("ratchet.toml", 'schema = "schema.json"\n[sources.acme]\npath = "sources/acme.csv"\n')
    space.commit("By hand")
    for command in ("eval", "gaps", "check", "log", "verify"):
        space.ratchet(command).ok()
    assert space.ratchet("run", "acme", "--output", space.outside / "out.csv", "--json").json["receipt"] is None
    assert statuses(space) == ["uncovered"]
    space.ratchet("adopt", "acme", "--reason", "Ours").ok()
    assert statuses(space) == ["adopted"]
    space.ratchet("verify").ok()


def test_adopting_says_what_the_hand_edit_lost(onboarded):
    onboarded.replace(ADAPTER, CITY, "")
    onboarded.commit("Drop the city")
    assert "city falls from 600" in onboarded.ratchet("adopt", "--reason", "Not needed").text


def test_a_later_fix_does_not_hide_what_a_hand_edit_lost(onboarded):
    onboarded.replace(ADAPTER, CITY, "")
    onboarded.commit("Drop the city")
    assert "was edited by hand" in onboarded.add(FOUNDED).text
    onboarded.approve()
    assert "city falls from 600" in onboarded.ratchet("adopt", "--reason", "Not needed").text
    assert "was edited by hand" not in onboarded.add(EMPLOYEES).text
    onboarded.ratchet("verify").ok()


def test_show_takes_a_commit(onboarded):
    receipt = fixed(onboarded, FOUNDED)
    assert onboarded.ratchet("show", "HEAD", "--json").json["id"] == receipt
    assert "adds no receipt" in onboarded.ratchet("show", by_hand(onboarded, EMPLOYEES)).err


def test_an_old_receipt_does_not_cover_the_same_edit_made_again(onboarded):
    fixed(onboarded, FOUNDED)
    text = onboarded.read(ADAPTER)
    onboarded.ratchet("undo", "acme", "--yes").ok()
    onboarded.approve("--waive", "acme.founded", "--reason", "Too early")
    onboarded.write(ADAPTER, text)
    onboarded.commit("Put it back")
    assert statuses(onboarded) == ["covered", "covered", "covered", "uncovered"]


@pytest.mark.parametrize(("hand_edit", "status"), [(False, "covered"), (True, "uncovered")])
def test_a_squash_is_covered_by_an_unbroken_chain(space, hand_edit, status):
    space.git("switch", "-c", "work")
    space.onboard(ID_AND_NAME)
    if hand_edit:
        by_hand(space, CITY)
    fixed(space, FOUNDED)
    space.propose(
        "fix",
        "acme",
        edits=[(ADAPTER, '["%Y-%m-%d"]', '["%Y-%d-%m"]'), (ADAPTER, "[fields.id]", f"{EMPLOYEES}[fields.id]")],
    ).ok()
    space.approve()
    space.git("switch", "main")
    space.git("merge", "--squash", "work")
    space.commit("Squash")
    clone = cloned(space, "--single-branch")
    assert statuses(clone) == [status]
    assert ("changed with no receipt between receipt" in clone.ratchet("audit").text) == hand_edit
    assert clone.ratchet("verify").code == int(hand_edit)


@pytest.mark.parametrize("way", [["merge", "--no-edit", "work"], ["rebase", "work"], ["cherry-pick", "work"]])
def test_two_branches_with_receipts_join_and_stay_covered(onboarded, way):
    onboarded.onboard(ID_AND_NAME, "other")
    onboarded.git("switch", "-c", "work")
    fixed(onboarded, FOUNDED)
    onboarded.git("switch", "main")
    onboarded.propose("fix", "other", edits=[("adapters/other.toml", "[fields.id]", f"{CITY}[fields.id]")]).ok()
    onboarded.approve()
    onboarded.git(*way)
    assert statuses(onboarded) == ["covered"] * 4
    onboarded.ratchet("verify").ok()
    onboarded.ratchet("check").ok()


def test_a_merge_that_slips_in_an_edit_or_drops_a_receipt_is_found(onboarded):
    onboarded.git("switch", "-c", "work")
    fixed(onboarded, FOUNDED)
    onboarded.git("switch", "main")
    onboarded.git("merge", "--no-ff", "--no-commit", "work")
    by_hand(onboarded, EMPLOYEES)
    assert statuses(onboarded)[-1] == "uncovered"
    onboarded.git("reset", "--hard", "HEAD^")
    onboarded.git("merge", "--no-ff", "--no-edit", "--strategy=ours", "work")
    assert statuses(onboarded)[-1] == "tampered"


@pytest.mark.parametrize("delete", [True, False])
def test_a_deleted_or_altered_receipt_is_tampering(onboarded, delete):
    [path] = onboarded.git("ls-files", "receipts").split()
    (onboarded.root / path).unlink() if delete else onboarded.replace(path, "Tester", "Someone")
    onboarded.commit("Tidy")
    assert statuses(onboarded) == ["covered", "tampered"]
    assert statuses(onboarded, "HEAD^") == ["covered"]


def test_a_forged_figure_is_a_mismatch(onboarded):
    [path] = onboarded.git("ls-files", "receipts").split()
    onboarded.replace(path, '"produced": 598', '"produced": 600')
    assert "do not add up" in onboarded.ratchet("verify").text
    onboarded.replace(path, '"failed": 2', '"failed": 0')
    verified = onboarded.ratchet("verify", "--json")
    assert (verified.code, verified.json["receipts"][0]["status"]) == (1, "mismatch")
    assert "country.produced is 598; the receipt says 600" in verified.text


def forge(space, text):
    """Commits an adapter with a copy of the last receipt, its digests made to fit."""
    start, receipt = space.git("rev-parse", "HEAD"), fixed(space, FOUNDED)
    forged = space.read(f"receipts/{receipt}.json").replace(sha256(space.read(ADAPTER).encode()), sha256(text.encode()))
    space.git("reset", "--hard", start)
    space.write(ADAPTER, text)
    space.write(f"receipts/{receipt}.json", forged)
    space.commit("Fix acme")
    return receipt


def test_a_forged_receipt_gets_past_audit_and_not_past_verify(onboarded):
    receipt = forge(onboarded, ID_AND_NAME)
    assert statuses(onboarded) == ["covered", "covered"]
    assert onboarded.ratchet("verify", receipt, "--json").json["receipts"][0]["status"] == "mismatch"


def test_a_receipt_of_a_refusal_covers_nothing(onboarded):
    onboarded.propose("fix", "acme", edits=[(ADAPTER, CITY, "")])
    [path] = onboarded.ratchet("record", "--json").json["committed"]
    onboarded.git("reset", "--soft", "HEAD^")
    onboarded.replace(ADAPTER, CITY, "")
    onboarded.commit("Drop the city")
    assert statuses(onboarded) == ["covered", "uncovered"]
    onboarded.replace(path, '"status": "refused"', '"status": "approved"')
    onboarded.git("commit", "--all", "--amend", "--no-edit")
    assert statuses(onboarded) == ["covered", "uncovered"]


def test_verify_finds_a_past_delivery_in_git_or_in_a_folder(onboarded):
    file = onboarded.outside / "other.csv"
    file.write_text(onboarded.read("sources/acme.csv") + "co-9,Late Ltd,Japan,Osaka,1,\n")
    receipt = onboarded.onboard(ID_AND_NAME, "other", file)
    onboarded.replace("sources/acme.csv", "Halifax", "Regina")
    onboarded.commit("A new delivery")
    onboarded.ratchet("verify").ok()
    (archive := onboarded.outside / "archive").mkdir()
    file.rename(archive / "renamed.bak")
    file.write_text("changed\n")
    missing = onboarded.ratchet("verify", receipt, "--json")
    assert (missing.code, missing.json["receipts"][0]["status"]) == (1, "cannot-reproduce")
    onboarded.ratchet("verify", "--data", archive).ok()


def test_policy_changes_are_listed_and_do_not_fail(onboarded):
    onboarded.replace("gold/acme.json", '"Attribute_4": "city",', "")
    commit = onboarded.commit("Weaken gold")
    audited = onboarded.ratchet("audit", "HEAD~2..", "--json").ok().json
    assert [(one["commit"], one["files"]) for one in audited["policy"]] == [(commit, ["gold/acme.json"])]


def test_a_vocabulary_is_governed_once_an_adapter_loads_it(space):
    space.write("cities.txt", "Halifax\n")
    space.commit("Add cities")
    space.onboard(ID_AND_NAME + rule("city", "Attribute_4", "enum", vocabulary="cities.txt"))
    space.write("cities.txt", "Halifax\nOsaka\n")
    space.commit("Add a city")
    assert statuses(space) == ["covered", "uncovered"]
    assert "cities.txt differs" in space.ratchet("run", "acme", "--output", space.outside / "out.csv").err


def test_a_shallow_clone_is_named(onboarded):
    stopped = cloned(onboarded, "--depth=1").ratchet("audit")
    assert (stopped.code, "shallow" in stopped.err) == (2, True)


def test_the_pre_commit_hook_stops_a_hand_edit_and_lets_an_approval_through(onboarded):
    onboarded.write(".git/hooks/pre-commit", "#!/bin/sh\nexec ratchet audit --staged\n").chmod(0o755)
    fixed(onboarded, FOUNDED)
    onboarded.write(ADAPTER, ID_AND_NAME)
    with pytest.raises(AssertionError, match="uncovered"):
        onboarded.git("commit", "--all", "-m", "By hand")


def test_approval_is_signed_where_git_signs(onboarded):
    key = onboarded.outside / "key"
    try:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    except FileNotFoundError:
        pytest.skip("ssh-keygen is not installed")
    signers = onboarded.outside / "signers"
    signers.write_text(f"tester@example.com {key.with_suffix('.pub').read_text()}")
    settings = {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": key,
        "gpg.ssh.allowedSignersFile": signers,
    }
    for setting in settings.items():
        onboarded.git("config", *setting)
    fixed(onboarded, FOUNDED)
    assert [one["signature"] for one in onboarded.ratchet("audit", "--json").json["commits"]] == ["good", "none"]


def test_a_receipt_holds_no_partner_value_and_show_looks_it_up(onboarded):
    edits = [(ADAPTER, "Secret old_string", "x")]
    onboarded.propose("fix", "acme", edits=edits, summary="Secret prose")
    onboarded.add(rule("founded", "Attribute_4", "date"), trace=[{"field": "founded", "input": "Halifax"}])
    onboarded.propose("fix", "acme", edits=[(ADAPTER, '"country"\n', '"country"\nlookup = { Other = "Japan" }\n')]).ok()
    assert 'Commits partner values in adapters/acme.toml: "Other"' in onboarded.ratchet("review").text
    onboarded.approve()
    onboarded.propose("fix", "acme", "--allow-loss", "acme.country", edits=[(ADAPTER, '"Japan"', '"France"')]).ok()
    receipt = onboarded.approve("--waive", "acme.country", "--reason", "A correction")
    texts = [path.read_text() for path in (onboarded.root / "receipts").iterdir()]
    assert len(texts) == 5
    for word in ("Secret", "Halifax", "Other", "Canada", "Japan", "co-0001", "Quenico"):
        assert not any(word in text for text in texts), word
    assert 'country, record 1 (row 2): "Canada"' in onboarded.ratchet("show", receipt).out
    assert json.loads(texts[0])["_type"] == "https://in-toto.io/Statement/v1"
