"""A pending change can be shown, and its values stay out of git and go when their source does."""

import subprocess

from driver import FOUNDED, rule

PRIVATE = "Zelda Quixote"


def propose_private_source(space):
    rows = "".join(f"P{number},{PRIVATE} {number}\n" for number in range(30))
    (file := space.outside / "private.csv").write_text(f"ref,who\n{rows}")
    edit = ("adapters/private.toml", "", rule("id", "ref") + rule("name", "who"))
    return space.propose("onboard", file, "--name", "private", edits=[edit]).ok()


def places_with_the_value(space):
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=space.root)
    places = {"objects"} if PRIVATE.encode() in objects else set()
    state = space.root / ".git/ratchet"
    for path in state.rglob("*"):
        if path.is_file() and not path.is_symlink() and PRIVATE.encode() in path.read_bytes():
            places.add(path.relative_to(state).parts[0])
    return places


def retire(space, name):
    space.propose("retire", name).ok()
    space.approve(name, "--waive", f"{name}.*", "--reason", "The contract has ended")


def test_a_value_never_enters_git_and_is_gone_after_retire(onboarded):
    assert PRIVATE in propose_private_source(onboarded).out
    assert places_with_the_value(onboarded) == {"cache", "pending"}
    receipt = onboarded.approve()
    assert places_with_the_value(onboarded) == {"cache"}

    waiting = onboarded.add(FOUNDED).ok().json["id"]
    retire(onboarded, "private")
    assert PRIVATE in onboarded.ratchet("show", receipt).ok().out
    assert places_with_the_value(onboarded) == set()
    assert "private" not in onboarded.ratchet("show", waiting, "--json").ok().json["after"]["sources"]
    assert onboarded.approve() == waiting


def test_evidence_that_a_retirement_cannot_renew_is_emptied_until_the_next_review(onboarded):
    waiting = propose_private_source(onboarded).json["id"]
    onboarded.propose("retire", "acme").ok()
    away = (onboarded.outside / "private.csv").rename(onboarded.outside / "away.csv")
    onboarded.approve("acme", "--waive", "acme.*", "--reason", "The contract has ended")
    assert places_with_the_value(onboarded) == set()
    away.rename(onboarded.outside / "private.csv")
    assert "stale" in onboarded.ratchet("approve").err
    onboarded.ratchet("review").ok()
    assert onboarded.approve() == waiting


def test_a_change_outlives_the_rewriting_of_its_base(proposed):
    proposed.git("commit", "--amend", "-m", "Reworded")
    proposed.git("reflog", "expire", "--expire=now", "--all")
    proposed.git("gc", "--quiet", "--prune=now")
    proposed.ratchet("reject", "--reason", "Not now").ok()
    assert not list(proposed.root.glob(".git/ratchet/pending/*/*"))


def test_show_takes_the_id_of_a_pending_change(onboarded):
    change_id = onboarded.add(FOUNDED).ok().json["id"]
    shown = onboarded.ratchet("show", change_id[:6], "--json").ok().json
    assert (shown["id"], shown["status"]) == (change_id, "pending")
