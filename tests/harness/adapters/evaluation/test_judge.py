"""Each reason to refuse, beside a change that passes."""

import json

import pytest

from driver import ADAPTER, CITY, COUNTRY, DEAD_FOUNDED, FOUNDED, ID_AND_NAME, rule

DROP_NULLS = [(ADAPTER, CITY, rule("city", "Attribute_4", nulls=["null"]))]
UPPER_CITY = rule("city", "Attribute_4", case="upper")


@pytest.mark.parametrize(
    "rules", ["[fields.founded\n", rule("founded", "Attribute_6", "dat"), rule("age", "Attribute_6")]
)
def test_an_edit_that_leaves_no_valid_adapter_is_a_bad_edit(onboarded, rules):
    refused = onboarded.add(rules)
    assert (refused.code, refused.reasons, refused.json["after"]) == (1, {"bad-edit"}, None)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"input": "1921-01-01", "output": "1921-01-02"}, "does not replay"),
        ({"input": "1521-01-01", "output": "1521-01-01"}, "not in the column"),
        ({"input": "1921-01-01", "error": "ValueError"}, "is an error"),
    ],
)
def test_a_trace_row_that_is_sent_is_checked(onboarded, row, said):
    refused = onboarded.add(FOUNDED, trace=[{"field": "founded", **row}])
    assert refused.reasons == {"bad-trace"}
    assert said in refused.text


def test_a_true_trace_passes_and_cannot_save_a_dead_mapping(onboarded):
    trace = [{"field": "founded", "input": "1921-01-01", "output": "1921-01-01"}]
    assert onboarded.add(DEAD_FOUNDED, trace=trace).reasons == {"bad-trace", "dead-mapping"}
    assert onboarded.add(FOUNDED, trace=trace).code == 0


def test_a_column_that_is_not_there_is_a_dead_mapping(onboarded):
    refused = onboarded.add(rule("founded", "Founded", "date"))
    assert refused.reasons == {"dead-mapping"}
    assert "does not have" in refused.text


def test_a_gain_does_not_pay_for_a_loss(onboarded):
    refused = onboarded.propose("fix", "acme", edits=[(ADAPTER, CITY, FOUNDED)])
    assert [(one["code"], one["field"]) for one in refused.json["reasons"]] == [("regression", "city")]


def test_a_wrong_column_that_yields_as_much_loses_a_gold_score(onboarded):
    refused = onboarded.propose("fix", "acme", edits=[(ADAPTER, "Attribute_4", "Attribute_2")])
    assert refused.reasons == {"regression"}
    assert "schema_f1 falls" in refused.text


def test_a_comment_is_no_progress(onboarded):
    assert onboarded.add("# Tidier.\n").reasons == {"no-progress"}


def test_rewritten_values_are_lost_ground_whatever_else_gains(onboarded):
    refused = onboarded.propose("fix", "acme", "--field", "city", edits=[(ADAPTER, CITY, UPPER_CITY + FOUNDED)])
    assert [(one["code"], one["field"]) for one in refused.json["reasons"]] == [("regression", "city")]
    assert "city has 600 of its 600 values rewritten" in refused.text


def test_a_field_that_a_person_sets_may_be_rewritten_with_a_waiver(onboarded):
    proposed = onboarded.ratchet("fix", "acme", "--set", "city.case=upper", "--yes").ok()
    assert "May rewrite acme.city" in proposed.text
    assert "600 values changed and 0 lost" in proposed.text
    assert 'gave "Halifax", now "HALIFAX"' in proposed.text
    assert "--waive acme.city" in onboarded.ratchet("approve").err
    receipt = onboarded.receipt(onboarded.approve("--waive", "acme.city", "--reason", "House style"))
    assert [(one["measure"], one["before"], one["after"]) for one in receipt["decision"]["waived"]] == [
        ("rewritten", 600, 0)
    ]
    onboarded.ratchet("verify").ok()


def test_a_hand_edit_may_rewrite_the_field_and_may_not_lose_its_values(onboarded):
    onboarded.replace(ADAPTER, CITY, UPPER_CITY)
    assert [one["measure"] for one in onboarded.propose("fix", "acme", "--worktree").ok().json["losses"]] == [
        "rewritten"
    ]
    onboarded.replace(ADAPTER, UPPER_CITY, DROP_NULLS[0][2])
    assert onboarded.propose("fix", "acme", "--worktree").reasons == {"regression"}


def test_an_amendment_may_rewrite_the_field_that_it_edits(onboarded, monkeypatch):
    onboarded.add(FOUNDED).ok()
    monkeypatch.setenv("GIT_EDITOR", "perl -pi -e 's/Attribute_4./$&\\ncase = \"upper\"/'")
    assert "Needs a waiver: acme: city has 600" in onboarded.ratchet("review", "--edit").ok().text


def test_a_rewrite_that_the_first_release_left_pending_needs_only_its_waiver(onboarded):
    onboarded.propose("fix", "acme", "--set", "city.case=upper").ok()
    [file] = onboarded.root.glob(".git/ratchet/pending/*/*.json")
    stored = json.loads(file.read_text())
    del stored["attempt"]["scope"]["allow_rewrite"]
    stored["findings"]["losses"] = []
    stored["findings"]["regime"]["evaluator"] = "0.1.0+0123456789ab"
    file.write_text(json.dumps(stored))
    assert "city has 600 of its 600 values rewritten" in onboarded.ratchet("approve").text
    onboarded.approve("--waive", "acme.city", "--reason", "House style")


def test_a_loss_needs_both_the_scope_and_a_waiver_with_a_reason(onboarded):
    assert onboarded.propose("fix", "acme", edits=DROP_NULLS).reasons == {"regression"}
    assert onboarded.propose("fix", "acme", "--allow-loss", "acme.name", edits=DROP_NULLS).reasons == {"regression"}
    assert onboarded.propose("fix", "acme", "--allow-loss", "acme.town", edits=DROP_NULLS).code == 2
    onboarded.propose("fix", "acme", "--allow-loss", "acme.city", edits=DROP_NULLS).ok()
    assert onboarded.ratchet("approve").code == 1
    assert onboarded.ratchet("approve", "--waive", "acme.city").code == 2
    assert onboarded.ratchet("approve", "--waive", "acme.name", "--reason", "Junk").code == 2
    receipt = onboarded.receipt(onboarded.approve("--waive", "acme.city", "--reason", "Junk"))
    assert receipt["scope"]["allow_loss"] == ["acme.city"]
    assert receipt["decision"]["reason"] == "Junk"
    assert [(one["field"], one["before"], one["after"]) for one in receipt["decision"]["waived"]] == [
        ("city", 600, 554)
    ]


def test_a_receipt_names_the_gap_that_the_change_answers(onboarded):
    onboarded.add(rule("employees", "Attribute_5", "integer")).ok()
    gap = onboarded.receipt(onboarded.approve())["gap"]
    assert (gap["kind"], gap["column"], gap["records"]) == ("unused-column", "Attribute_5", 600)


def test_a_gap_whose_field_is_edited_to_no_effect_is_not_the_one_that_is_named(onboarded):
    useless = (ADAPTER, COUNTRY, rule("country", "Attribute_3", "country", nulls=["Atlantis"]))
    assert onboarded.propose("fix", "acme", "--field", "country", edits=[useless]).json["gap"]["field"] == "country"
    edits = [useless, (ADAPTER, CITY, CITY + FOUNDED)]
    assert onboarded.propose("fix", "acme", "--field", "country", edits=edits).ok().json["gap"]["field"] == "founded"


def test_a_warning_that_was_approved_over_is_no_gap_and_a_new_one_is(onboarded):
    def warned():
        gaps = onboarded.ratchet("gaps", "--json").json["gaps"]
        return {gap["field"] for gap in gaps if gap["kind"] == "warning"}

    assert onboarded.ratchet("eval", "--json").json["sources"]["acme"]["warnings"]
    assert warned() == set()
    onboarded.replace(ADAPTER, "Attribute_1", "Attribute_3")
    assert "id" in warned()


def test_gold_comes_from_the_last_commit(onboarded):
    onboarded.replace("gold/acme.json", '"Attribute_4": "city"', '"Attribute_2": "city"')
    refused = onboarded.propose("fix", "acme", edits=[(ADAPTER, "Attribute_4", "Attribute_2")])
    assert refused.reasons == {"regression"}
    assert "will not see your changes to gold/acme.json" in refused.err


def test_after_a_change_of_schema_each_source_is_mended_in_turn_and_loses_nothing_unseen(onboarded):
    onboarded.onboard(ID_AND_NAME + CITY, "other")
    for file in ("schema.json", "gold/acme.json"):
        onboarded.replace(file, '"city"', '"town"')
    onboarded.commit("Rename a field")
    renamed = (ADAPTER, "[fields.city]", "[fields.town]")
    stripped = onboarded.propose("fix", "acme", edits=[renamed, (ADAPTER, COUNTRY, "")])
    assert ("regression", "country") in [(one["code"], one["field"]) for one in stripped.json["reasons"]]
    for name in ("acme", "other"):
        onboarded.propose("fix", name, edits=[(f"adapters/{name}.toml", *renamed[1:])]).ok()
        onboarded.approve()
    for command in ("verify", "check", "audit"):
        onboarded.ratchet(command).ok()


def test_a_new_layout_is_no_cover_for_a_loss(onboarded):
    onboarded.replace("sources/acme.csv", ",", ";")
    edits = [(ADAPTER, "[fields.id]", '[read]\ndelimiter = ";"\n[fields.id]'), *DROP_NULLS]
    assert onboarded.propose("fix", "acme", edits=edits).reasons == {"regression"}
    onboarded.propose("fix", "acme", "--allow-loss", "acme.city", edits=edits).ok()


def test_a_source_that_cannot_be_scored_fails_the_cycle(onboarded):
    other = onboarded.outside / "other.csv"
    other.write_text(onboarded.read("sources/acme.csv"))
    onboarded.onboard(ID_AND_NAME, "other", other)
    other.unlink()
    stopped = onboarded.add(FOUNDED)
    assert stopped.code == 2
    assert "Source other" in stopped.err
