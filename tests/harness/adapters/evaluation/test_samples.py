import re

import pytest

from driver import ADAPTER, FOUNDED, rule
from ratchet.cli.demo import companies

BOTH_FORMATS = rule("founded", "Attribute_6", "date", formats=["%Y-%m-%d", "%d.%m.%Y"])
EMPLOYEES = rule("employees", "Attribute_5", "integer")
DROP_FORMAT = [(ADAPTER, BOTH_FORMATS, FOUNDED + EMPLOYEES)]


@pytest.fixture
def sample(onboarded, save):
    """An approved sample, outside the workspace, that alone needs the second date format."""
    rows = [line.split(",") for line in companies.delivery(seed=2).splitlines()]
    dotted = [[*row[:5], ".".join(reversed(row[5].split("-")))] for row in rows]
    path = save("".join(",".join(row) + "\n" for row in dotted), "march.csv")
    onboarded.add(BOTH_FORMATS, "--sample", path).ok()
    onboarded.approve()
    return path


def test_what_an_approved_sample_needs_goes_only_with_a_waiver(onboarded, sample):
    refused = onboarded.propose("fix", "acme", edits=DROP_FORMAT)
    assert [(one["code"], one["field"]) for one in refused.json["reasons"]] == [("regression", "founded")]
    assert "In acme's approved sample march.csv, founded has" in refused.text

    onboarded.propose("fix", "acme", "--allow-loss", "acme.founded", edits=DROP_FORMAT).ok()
    assert onboarded.ratchet("approve").code == 1
    receipt_id = onboarded.approve("--waive", "acme.founded", "--reason", "They have stopped")
    assert str(sample.parent) not in onboarded.read(f"receipts/{receipt_id}.json")
    onboarded.ratchet("verify").ok()

    sample.unlink()
    assert "march.csv" in onboarded.ratchet("verify", receipt_id).ok().text


def test_the_review_says_when_a_sample_is_gone(onboarded, sample):
    assert [one["file"]["name"] for one in onboarded.add(EMPLOYEES).ok().json["earlier_samples"]] == ["march.csv"]
    sample.write_text("Another file of the same name\n")
    assert "stale" in onboarded.ratchet("approve").err
    assert "Not checked: acme's approved sample march.csv is missing" in onboarded.ratchet("review").ok().text
    onboarded.approve()


def test_a_change_that_cannot_read_an_approved_sample_loses_all_of_it(onboarded, sample):
    onboarded.write("sources/acme.csv", companies.delivery().replace(",", "\t"))
    edits = [(ADAPTER, "[fields.id]", '[read]\ndelimiter = "\\t"\n\n[fields.id]')]
    refused = onboarded.propose("fix", "acme", edits=edits)
    assert refused.reasons == {"regression"}
    assert "march.csv" in refused.text
    onboarded.propose("fix", "acme", "--allow-loss", "acme.*", edits=edits).ok()
    onboarded.ratchet("verify", onboarded.approve("--waive", "acme.*", "--reason", "They send tabs now")).ok()
    onboarded.ratchet("check", "--base", "HEAD^").ok()


def test_a_sample_goes_with_the_change_that_is_undone(onboarded, sample):
    assert onboarded.propose("undo", "acme").ok().json["earlier_samples"] == []
    onboarded.approve("--waive", "acme.*", "--reason", "The wrong partner's file")
    onboarded.ratchet("check", "--base", "HEAD^").ok()
    assert onboarded.add(FOUNDED).ok().json["earlier_samples"] == []


def failures(space, *args):
    return [(one["code"], one["field"]) for one in space.ratchet("check", *args, "--json").json["reasons"]]


def test_check_and_adopt_see_a_hand_edit_that_only_a_sample_shows(onboarded, sample):
    onboarded.git("switch", "-c", "work")
    onboarded.replace(ADAPTER, BOTH_FORMATS, FOUNDED)
    onboarded.commit("By hand")
    assert failures(onboarded) == failures(onboarded, "--base", "main") == [("regression", "founded")]
    assert "acme (sample): founded falls" in onboarded.ratchet("adopt", "--reason", "Mine").ok().text
    onboarded.ratchet("verify").ok()

    (folder := onboarded.outside / "archive").mkdir()
    sample.rename(folder / sample.name)
    assert "sample march.csv is missing" in onboarded.ratchet("check", "--base", "main").ok().text
    assert failures(onboarded, "--base", "main", "--data", folder) == [("regression", "founded")]


def test_a_waiver_in_a_sample_covers_no_hand_edit(onboarded, sample):
    onboarded.git("switch", "-c", "work")
    day = re.search(r"\d\d\.\d\d\.\d{4}", sample.read_text())[0]
    fewer = BOTH_FORMATS + f'nulls = ["{day}"]\n'
    onboarded.propose("fix", "acme", "--allow-loss", "acme.founded", edits=[(ADAPTER, BOTH_FORMATS, fewer)]).ok()
    onboarded.approve("--waive", "acme.founded", "--reason", "A placeholder")
    assert "Waived by a receipt: acme (sample)" in onboarded.ratchet("check", "--base", "main").ok().text
    onboarded.replace(ADAPTER, fewer, FOUNDED)
    assert failures(onboarded, "--base", "main") == [("regression", "founded")]
