"""A later change is judged by what it splits and joins, and every shared command serves the track."""

import json

import pytest

from browser import MARKUP, assert_inert, browse, visible
from linked import TABLES, TRUTH, TWO, Linked, links_in, pair_of
from ratchet.cli.demo import suppliers
from ratchet.workspace.files import sha256
from scripted_api import ScriptedAPI, answer, use

LONGEST = ("links.toml", 'name = {rule = "vote"}', 'name = {rule = "longest"}')
WAIVER = ("--waive", "links.answers", "--reason", "We link by hand now")


def last_receipt(space):
    return space.git("log", "-1", "--format=%(trailers:key=Ratchet-Receipt,valueonly)")


def test_with_nothing_to_do_link_changes_nothing(linked):
    assert linked.link().reasons == {"no-progress"}
    assert "no uncommitted edits" in linked.link("--worktree").text
    assert "do not go together" in linked.link("--worktree", "--refit").text
    assert "add --proposer claude" in linked.link("--goal", "Link more").text
    assert "nothing that links can lose" in linked.link("--allow-loss", "crm.name").text


def test_splitting_answered_pairs_is_lost_ground_and_undo_brings_them_back(linked):
    rules, start = linked.read("links.toml"), linked.git("rev-parse", "HEAD")
    linked.set_cut(1)
    refused = linked.ratchet("link", "--worktree", "--yes")
    assert refused.code == 1
    for words in (
        "Refused, regression",
        "Split, for example",
        "Answered pairs that turn wrong",
        "--allow-loss links.answers",
    ):
        assert words in refused.text
    difference = linked.link("--worktree", "--allow-loss", "links.answers").ok().json["difference"]
    assert difference["joined"] == 0 < difference["answers_lost"] <= difference["split"]
    assert "needs a waiver" in linked.ratchet("approve").text
    linked.approve(*WAIVER)
    assert linked.ratchet("check", "--base", start, "--json").ok().json["waived"][0]["field"] == "answers"

    assert "turn right" in linked.ratchet("undo", "links", "--yes").ok().text
    linked.approve()
    assert linked.read("links.toml") == rules
    linked.ratchet("verify").ok()
    linked.ratchet("audit").ok()


def test_joining_a_pair_that_was_answered_no_is_lost_ground_even_in_its_own_sample(tmp_path):
    tables = {"a": "id,name\n1,Velmar\n", "b": "id,name\n1,Orrex\n"}
    space = Linked.by_hand(tmp_path / "w", {"id": {"type": "string"}, "name": {"type": "string"}}, tables)
    answers = space.answers([("a", 1, "b", 1, "no")])
    space.link("--answers", answers, edits=[("links.toml", "", 'sources = ["a", "b"]')]).ok()
    space.approve()
    outcome = space.link(edits=[("links.toml", "sources", 'shared_ids = ["a", "b"]\nsources')])
    assert outcome.reasons == {"regression"}
    assert [pair_of(pair) for pair in outcome.json["examples"]["turned_wrong"]] == [("a", "1", "b", "1")]


def test_two_branches_that_disagree_on_a_pair_leave_it_apart_until_someone_who_knows_both_says(tmp_path):
    space = Linked.by_hand(tmp_path / "w", {"id": {"type": "string"}}, {"a": "id\n1\n", "b": "id\n2\n"})
    space.link(edits=[("links.toml", "", 'sources = ["a", "b"]\nshared_ids = ["a", "b"]')]).ok()
    space.approve()

    def land(match):
        space.link("--answers", space.answers([("a", 1, "b", 2, match)])).ok()
        space.approve()

    space.git("branch", "other")
    land("no")
    space.git("switch", "other")
    land("yes")
    space.git("merge", "main")
    assert len(space.merged()) == 2
    land("yes")
    assert len(space.merged()) == 1


def test_a_lower_gold_score_is_lost_ground(linked):
    rows = "".join(f"{source},{id_},{entity}\n" for (source, id_), entity in TRUTH.items())
    linked.write("gold/links.csv", f"source,id,entity\n{rows}")
    linked.commit("Add gold")
    linked.set_cut(1)
    outcome = linked.link("--worktree", "--allow-loss", "links.answers")
    assert [(reason["code"], reason["field"]) for reason in outcome.json["reasons"]] == [("regression", "gold")]


def test_a_new_source_is_a_gap_that_work_closes_and_its_links_need_their_own_sample(linked):
    linked.write("links.toml", linked.read("links.toml").replace("[merge]", "# Agreed with billing.\n[merge]"))
    linked.commit("Add a comment")
    linked.ratchet("adopt", "--reason", "Only a comment").ok()
    earlier = linked.entities()
    linked.add_source("registry", TABLES["registry"])
    assert linked.ratchet("gaps", "links").out.endswith("Next: ratchet link\n")
    assert "registry is not in links.toml" in linked.ratchet("merge", "-o", "../out.csv").text

    [queued] = [one for one in linked.ratchet("work", "--yes", "--json").json["queue"] if one["name"] == "links"]
    assert queued["questions"]
    assert linked.ratchet("approve", "links").code == 1
    assert linked.answer_all(linked.link()).json["sample"]["of"] == "added"
    linked.approve("links")
    assert "# Agreed with billing." in linked.read("links.toml")
    now = linked.entities()
    assert sum(now[record] == entity for record, entity in earlier.items()) > 0.95 * len(earlier)
    assert any(one[0] == "crm" and other[0] == "registry" for one, other in links_in(now))


def test_a_new_delivery_can_be_measured_without_a_change_of_rules(linked):
    more = suppliers.invent(140, ("billing", "crm"), seed=2)
    for name, rows in TWO.items():
        extra = [{**row, "id": f"new-{row['id']}"} for row in more[0][name]]
        suppliers.write_rows(linked.root / f"sources/{name}.csv", rows + extra)
    assert "is not that of receipt" in linked.ratchet("merge", "-o", "../out.csv", "--force").ok().text
    assert "unmeasured" in {gap["kind"] for gap in linked.ratchet("gaps", "--json").json["gaps"]}
    outcome = linked.link().ok()
    assert outcome.json["diff"] == ""
    assert 0 < len(outcome.json["questions"]) < 30
    assert linked.ratchet("approve").code == 1
    linked.answer(outcome, lambda pair: True).ok()
    receipt = linked.approve()
    assert "unmeasured" not in {gap["kind"] for gap in linked.ratchet("gaps", "--json").json["gaps"]}
    assert "only recorded answers" in linked.ratchet("undo", receipt, "--yes").text
    linked.ratchet("verify").ok()


def test_a_person_can_take_back_an_answer_that_is_settled_in_the_rules(linked):
    pair = json.loads(
        next(line for line in linked.read("links.toml").splitlines() if line.startswith('    ["')).rstrip(",")
    )
    outcome = linked.link("--answers", linked.answers([(*pair, "no")]))
    assert "The precision in receipt" in outcome.text
    linked.approve()
    assert "To take an answer back" in linked.ratchet("undo", "links", "--yes").text
    assert f"different = [\n    {json.dumps(pair)}" in linked.read("links.toml")
    entities = linked.entities()
    assert entities[tuple(pair[:2])] != entities[tuple(pair[2:])]


def test_a_merge_rule_is_shown_by_the_values_that_it_rewrites_and_needs_no_answers(linked):
    outcome = linked.link(edits=[LONGEST]).ok().json
    assert list(outcome["difference"]["rewritten"]) == ["name"]
    assert "The merge rules rewrite" in linked.ratchet("review").out
    assert linked.link().json["id"] == outcome["id"]
    assert linked.receipt(linked.approve())["proposer"]["kind"] == "edits"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[merge]", "[merge", "not valid TOML"),
        ("[merge]", 'shared_ids = ["crm"]\n[merge]', "two sources or more"),
        ("[merge]", 'leave_out = ["crm"]\n[merge]', "in both"),
        (LONGEST[1], 'name = {rule = "priority", sources = ["erp"]}', "names 'erp', which is not in `sources`"),
        (LONGEST[1], 'name = {rule = "newest"}', "needs `by`"),
        (LONGEST[1], 'name = {rule = "newest", by = "city"}', "neither a date nor a number"),
        (LONGEST[1], 'name = {rule = "union"}', "name is no list"),
        (LONGEST[1], 'name = {same = "name"}', "must not go with a further field"),
        (LONGEST[1], 'title = {rule = "vote"}', "not at the top of the schema"),
        ("[compare.weights]", "[compare.weights]\nid = {equal = 9}", "weighs 'id'"),
    ],
)
def test_rules_that_cannot_run_are_refused_with_the_cause(linked, old, new, message):
    [reason] = linked.link(edits=[("links.toml", old, new)]).json["reasons"]
    assert reason["code"] == "bad-edit"
    assert message in reason["message"]


def test_a_hand_edit_stops_merge_check_and_audit_until_it_is_adopted(linked):
    linked.replace(*LONGEST)
    assert "ratchet link --worktree" in linked.ratchet("merge", "-o", "../out.csv").text
    assert linked.ratchet("merge", "-o", "../out.csv", "--unapproved", "--json").ok().json["receipt"] is None
    linked.commit("Prefer long names")
    assert "ratchet adopt" in linked.ratchet("merge", "-o", "../out.csv").text
    assert linked.ratchet("check", "--json").reasons == {"not-proven"}
    assert linked.ratchet("audit").code == 1
    linked.ratchet("adopt", "--reason", "Agreed with billing").ok()
    for command in (["check"], ["audit"], ["verify"], ["merge", "-o", "../out.csv"]):
        linked.ratchet(*command).ok()


def test_a_rename_carries_the_rules_along(linked):
    start, entities = linked.git("rev-parse", "HEAD"), linked.entities()
    assert "known by the field id" in linked.ratchet("rename", "id", "code", "--yes").text
    linked.ratchet("rename", "name", "title", "--yes").ok()
    receipt = linked.approve()
    assert 'title = {rule = "vote"}' in linked.read("links.toml")
    assert linked.entities() == entities
    linked.ratchet("check", "--base", start).ok()
    linked.ratchet("audit", f"{start}..").ok()

    renamed = sha256(linked.read("links.toml").encode())
    linked.set_cut(0)
    linked.replace(f"receipts/{receipt}.json", renamed, sha256(linked.read("links.toml").encode()))
    linked.commit("Lower the cut")
    assert "more than the names of fields in links.toml" in linked.ratchet("verify", receipt).text


def test_rules_that_name_a_field_which_is_gone_fail_closed_and_link_mends_them(linked):
    linked.replace("schema.json", '"name"', '"title"')
    for name in TWO:
        linked.replace(f"adapters/{name}.toml", "[fields.name]", "[fields.title]")
    linked.commit("Rename a field by hand")
    linked.ratchet("adopt", "--reason", "Renamed").ok()
    assert "weighs 'name'" in linked.ratchet("merge", "-o", "../out.csv").text
    assert linked.ratchet("check", "--json").reasons == {"bad-edit"}
    assert linked.ratchet("gaps", "links", "--json").json["gaps"][0]["kind"] == "unfit-rules"
    linked.answer_all(linked.link())
    linked.approve()
    assert "title" in linked.merged()[0]


def test_a_source_that_cannot_be_read_can_be_left_out_and_excuses_no_other_loss(linked):
    linked.add_source("registry", TABLES["registry"][:20])
    linked.answer_all(linked.link())
    linked.approve()
    suppliers.write_rows(linked.root / "sources/registry.csv", TABLES["registry"][:20] * 2)
    assert "cannot be linked as they are" in linked.ratchet("gaps").ok().text
    bare = linked.link(edits=[("links.toml", linked.read("links.toml"), 'sources = ["billing", "crm"]\n')])
    assert bare.reasons == {"regression"}
    assert linked.link("--leave-out", "registry").ok().json["difference"]["split"] == 0


def test_an_undo_that_brings_back_links_which_nobody_has_judged_waits_for_their_sample(unlinked, linked_rules):
    unlinked.write("links.toml", linked_rules)
    unlinked.commit("Add rules by hand")
    unlinked.ratchet("adopt", "--reason", "From another workspace").ok()
    assert "no sample has judged their links" in unlinked.ratchet("merge", "-o", "../out.csv").ok().text
    unlinked.set_cut(1)
    unlinked.link("--worktree").ok()
    unlinked.approve()
    undo = unlinked.ratchet("undo", "links", "--yes", "--json").ok()
    assert undo.json["needs_answers"]
    assert unlinked.answer(undo).ok().json["id"] == undo.json["id"]
    unlinked.approve()


def test_rules_that_are_not_valid_are_a_gap_and_can_be_fitted_anew(linked):
    linked.write("links.toml", "sources = [")
    linked.commit("Break the rules")
    assert "links.toml is not valid" in linked.ratchet("gaps", "links").ok().text
    assert "or ratchet link --refit" in linked.link().text
    assert linked.link("--refit").ok().json["after"]["links"]


def test_verify_finds_a_precision_that_the_answers_do_not_give(linked):
    receipt = last_receipt(linked)
    linked.write(f"receipts/{receipt}.json", linked.read(f"receipts/{receipt}.json").replace(' same"', ' different"'))
    [result] = linked.ratchet("verify", receipt, "--json").json["receipts"]
    assert result["status"] == "mismatch"
    assert any(detail.startswith("sample.right is") for detail in result["details"])
    statement = json.loads(linked.read(f"receipts/{receipt}.json"))
    statement["predicate"]["sample"] = None
    linked.write(f"receipts/{receipt}.json", json.dumps(statement))
    assert "neither a sample nor gold has judged" in linked.ratchet("verify", receipt).text


def test_undoing_the_first_rules_removes_them_and_keeps_the_answers(linked):
    linked.ratchet("undo", "links", "--yes").ok()
    assert "nothing to preview" in linked.ratchet("merge", "--pending", "-o", "../out.csv").text
    linked.approve()
    assert "There is no links.toml" in linked.ratchet("merge", "-o", "../out.csv").text
    linked.ratchet("verify").ok()
    assert linked.link().ok().json["questions"] == []


def test_a_workspace_without_rules_is_left_alone_by_gaps_and_work(unlinked):
    assert "links" not in {gap["source"] for gap in unlinked.ratchet("gaps", "--json").json["gaps"]}
    assert "links" not in unlinked.ratchet("work", "--yes", "--json").json["sources"]
    assert unlinked.ratchet("gaps", "links", "--json").json["gaps"][0]["kind"] == "unlinked"
    assert "There is no source 'erp'" in unlinked.ratchet("gaps", "erp").text


def test_the_pages_show_the_links_and_keep_a_partner_s_text_as_text(linked):
    for name, rows in TWO.items():
        suppliers.write_rows(linked.root / f"sources/{name}.csv", [{**row, "city": f"{name}{MARKUP}"} for row in rows])
    linked.link(edits=[LONGEST]).ok()
    linked.ratchet("review", "--html", "../review.html").ok()
    dom = browse(linked.outside / "review.html")
    assert_inert(dom)
    assert all(words in visible(dom) for words in ("The largest entities", "Linked records differ in", MARKUP))
    linked.ratchet("report", "--html", "../report.html").ok()
    report = visible((linked.outside / "report.html").read_text())
    assert "Precision" in report
    assert not any(row["name"] in report for row in TWO["crm"])


def test_an_agent_edits_through_the_gate_but_settles_no_pair_and_sees_no_answer(linked):
    def edits(old, new):
        return [{"file": "links.toml", "old_string": old, "new_string": new}]

    settling = edits("same = [\n", 'same = [\n    ["billing", "b1", "crm", "c1"],\n')
    script = [
        use("mcp__ratchet__try", edits=settling),
        answer(edits=edits(*LONGEST[1:]), questions=["Why?"]),
        answer(findings=[]),
    ]
    with ScriptedAPI(*script) as api:
        outcome = linked.link("--proposer", "claude", "--goal", "Keep legal forms").ok().json
    assert outcome["proposer_questions"] == ["Why?"]
    assert all(
        words in api.heard for words in ("Keep legal forms", "Only a person may change `same`", "edits to `links.toml`")
    )
    assert "Precision" not in api.heard
    assert not any(line[:16] in api.heard for line in linked.receipt(last_receipt(linked))["answers"])
