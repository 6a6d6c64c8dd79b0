import json

import pytest

from driver import ADAPTER, FOUNDED


def cities(space, field):
    output = space.outside / "acme.jsonl"
    space.ratchet("run", "acme", "--output", output).ok()
    return [json.loads(line)[field] for line in output.read_text().splitlines()]


def test_a_rename_waits_lands_as_one_change_and_can_be_undone(onboarded):
    onboarded.write("ratchet.toml", onboarded.read("ratchet.toml") + 'expect.may_vary = ["city"]\n')
    onboarded.commit("Let cities vary")
    onboarded.git("switch", "-c", "work")
    values = cities(onboarded, "city")
    untouched = onboarded.state()
    review = onboarded.ratchet("rename", "city", "town", "--yes").ok().text
    assert "acme: city becomes town, with the same 600 values" in review
    assert 'Attribute_4": ' not in review, "the review shows no gold"
    assert onboarded.state() == untouched

    receipt = onboarded.receipt(onboarded.approve())
    assert (receipt["action"], receipt["renamed"]) == ("rename", {"city": "town"})
    assert [step["path"] for step in receipt["steps"]] == [ADAPTER, "gold/acme.json", "schema.json"]
    assert cities(onboarded, "town") == values
    onboarded.add(FOUNDED).ok()
    later = onboarded.approve()
    onboarded.ratchet("check", "--base", "main").ok()

    onboarded.propose("undo", later).ok()
    onboarded.approve("--waive", "acme.*", "--reason", "Too early")
    onboarded.propose("undo", receipt["id"]).ok()
    assert onboarded.receipt(onboarded.approve())["renamed"] == {"town": "city"}
    assert not onboarded.git("diff", "main", "--", "adapters", "gold", "schema.json", "ratchet.toml")
    for command in ("audit", "verify", "check"):
        onboarded.ratchet(command).ok()


def test_a_name_that_would_change_the_values_is_refused(onboarded):
    onboarded.replace("schema.json", '"format": "iso3166-alpha-2",', "")
    onboarded.commit("Leave the form of a country to its name")
    assert onboarded.propose("rename", "country", "country_code").reasons == {"not-a-rename"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("cty", "town", "No committed schema has a field 'cty'"),
        ("city", "name", "has a field 'name' already"),
        ("town", "city", "git revert"),
        ("city", " ", "cannot name a field"),
    ],
)
def test_names_that_cannot_work_are_bad_input(onboarded, old, new, words):
    result = onboarded.ratchet("rename", old, new, "--yes")
    assert result.code == 2
    assert words in result.err


def test_a_field_that_was_renamed_by_hand_points_to_the_command(onboarded):
    onboarded.replace("schema.json", '"city"', '"town"')
    assert "ratchet rename city NEW" in onboarded.ratchet("eval").err
    onboarded.replace(ADAPTER, "fields.city", "fields.town")
    assert "ratchet rename city town" in onboarded.ratchet("fix", "acme", "--worktree", "--yes").text
    assert "ratchet rename city town" in onboarded.ratchet("check", "--base", "main").text


def test_check_follows_a_waiver_through_a_rename_and_excuses_no_further_loss(onboarded):
    onboarded.git("switch", "-c", "work")
    onboarded.propose("fix", "acme", "--set", "city.nulls=null", "--allow-loss", "acme.city").ok()
    onboarded.approve("--waive", "acme.city", "--reason", "Not a city")
    onboarded.propose("rename", "city", "town").ok()
    onboarded.approve()
    assert [loss["field"] for loss in onboarded.ratchet("check", "--base", "main", "--json").ok().json["waived"]] == [
        "town"
    ]
    onboarded.replace(ADAPTER, '"null"', '"null", "Lyon"')
    assert onboarded.ratchet("check", "--base", "main", "--json").reasons == {"regression"}
