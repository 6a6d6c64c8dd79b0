import pytest

from driver import ADAPTER, CITY, ID_AND_NAME
from ratchet.adapters.governance import AdapterGovernance

CITY_SPEC = '"description": "City of its head office.",'
BETA = "adapters/beta.toml"


@pytest.fixture
def two_sources(onboarded):
    onboarded.onboard(ID_AND_NAME + CITY, "beta")
    onboarded.git("switch", "-c", "work")
    return onboarded


def test_a_stricter_schema_needs_scope_and_a_waiver_for_every_source(two_sources):
    space = two_sources
    space.replace("schema.json", CITY_SPEC, f'{CITY_SPEC} "maxLength": 6,')
    refused = space.propose("fix", "acme", "--worktree", "--allow-loss", "acme.city")
    assert [(one["code"], one["source"]) for one in refused.json["reasons"]] == [("regression", "beta")]

    proposed = space.propose("fix", "acme", "--worktree", "--allow-loss", "acme.city", "--allow-loss", "beta.city").ok()
    assert "will not see" not in proposed.err
    assert space.ratchet("approve").code == 1
    receipt = space.receipt(space.approve("--waive", "acme.city", "--waive", "beta.city", "--reason", "Labels"))
    assert [step["path"] for step in receipt["steps"]] == ["schema.json"]
    assert not space.git("status", "--porcelain")
    space.ratchet("check", "--base", "main").ok()

    space.propose("undo", receipt["id"]).ok()
    space.approve()
    assert "maxLength" not in space.read("schema.json")
    for command in ("audit", "verify"):
        space.ratchet(command).ok()


def test_a_field_is_dropped_from_the_schema_and_all_of_its_adapters_at_once(two_sources):
    space = two_sources
    space.git("rm", "gold/acme.json")
    space.commit("Drop gold")
    space.replace("schema.json", '"city"', '"spare"')
    space.replace(ADAPTER, CITY, "")
    allowed = ("--allow-loss", "acme.city", "--allow-loss", "beta.city")
    assert "adapters/beta.toml fills 'city'" in space.propose("fix", "acme", "--worktree", *allowed).text
    space.replace(BETA, CITY, "")
    space.propose("fix", "acme", "--worktree", *allowed).ok()
    space.approve("--waive", "acme.city", "--waive", "beta.city", "--reason", "Private")
    for command in ("audit", "verify"):
        space.ratchet(command).ok()


def test_a_field_that_the_config_names_cannot_be_dropped(onboarded):
    onboarded.write("ratchet.toml", onboarded.read("ratchet.toml") + 'expect.unique = ["employees"]\n')
    onboarded.commit("Expect something")
    onboarded.replace("schema.json", '"employees"', '"spare"')
    assert "expect.unique names 'employees'" in onboarded.propose("fix", "acme", "--worktree").text


def test_an_edit_that_changes_no_value_needs_no_gain_and_only_a_person_brings_it(onboarded):
    edit = ("schema.json", 'head office.",\n      "examples', 'seat.",\n      "examples')
    onboarded.replace(*edit)
    assert onboarded.propose("fix", "acme", edits=[edit]).reasons == {"out-of-scope"}
    assert onboarded.propose("fix", "acme", "--worktree").ok().json["losses"] == []
    receipt_id = onboarded.approve()
    onboarded.replace(f"receipts/{receipt_id}.json", '"kind": "person"', '"kind": "claude"')
    assert "which such a change may not edit" in onboarded.ratchet("verify", receipt_id).text


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ('  "city": {"type": ["string", "null"], "description": "Its \\"seat\\".", "maxLength": 6},\n', True),
        ('"required": ["id", "city"]}', True),
        ('"city": {"enum": ["Lyon"]}', False),
        ('"default": {"name": "Ann"}', False),
        ('    "Lyon",\n', False),
    ],
)
def test_a_receipt_keeps_the_way_back_to_a_schema_unless_that_quotes_values(line, is_kept):
    assert AdapterGovernance().holds_no_data("schema.json", [line]) is is_kept
    assert not AdapterGovernance().holds_no_data("gold/acme.json", [line])
