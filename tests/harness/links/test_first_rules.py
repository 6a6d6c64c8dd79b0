"""No first set of rules lands without evidence."""

import csv
import json
import random
import re

import pytest

from driver import rule
from linked import TABLES, TRUTH, TWO, Linked, is_same, links_in, pair_of
from ratchet.cli.demo import suppliers
from ratchet.links.rules import parse_rules
from ratchet.links.writing import write_rules
from terminal import in_terminal

TEXT = {"type": "string"}


def gold_entities(space, sources=TWO):
    rows = [f"{source},{id_},{entity}\n" for (source, id_), entity in TRUTH.items() if source in sources]
    space.write("gold/links.csv", "source,id,entity\n" + "".join(rows))
    space.commit("Add gold")


def test_rules_land_after_at_most_fifty_answers_and_the_receipt_has_their_precision(unlinked):
    untouched = unlinked.state()
    outcome, asked = unlinked.link().ok(), []
    refusal = unlinked.ratchet("approve")
    assert refusal.code == 1
    assert "Nothing shows yet that these links are right" in refusal.text
    assert "ratchet approve" not in unlinked.ratchet("review").out
    while outcome.json["questions"]:
        asked += map(pair_of, outcome.json["questions"])
        outcome = unlinked.answer(outcome).ok()
    assert len(set(asked)) == len(asked) <= 50
    assert unlinked.state() == untouched

    receipt_id = unlinked.approve()
    sample = unlinked.receipt(receipt_id)["sample"]
    assert sample["precision"] >= 0.9
    assert sample["interval"][0] < sample["precision"] <= sample["interval"][1]
    assert f"Precision {sample['precision']:.0%}" in unlinked.ratchet("show", receipt_id).text
    stored = "".join(path.read_text() for path in (unlinked.root / "receipts").glob("*.json"))
    assert not any(f'"{row["id"]}"' in stored or row["name"] in stored for row in TWO["crm"])
    found, right = links_in(unlinked.entities()), links_in({key: TRUTH[key] for key in TRUTH if key[0] in TWO})
    assert 2 * len(found & right) / (len(found) + len(right)) > 0.95


def test_the_sample_teaches_the_rules_nothing_and_merge_still_honours_it(sampled):
    outcome = sampled.ratchet("review", "--json")
    denied = [pair_of(question) for question in outcome.json["questions"][:5]]
    answered = sampled.answer(outcome, lambda pair: pair not in denied).ok().json
    assert (answered["id"], answered["diff"]) == (outcome.json["id"], outcome.json["diff"])
    assert (answered["sample"]["wrong"], answered["after"]["links"]) == (5, outcome.json["after"]["links"])
    assert "Warning: Only 83% of the links" in sampled.ratchet("review").text
    assert sampled.receipt(sampled.approve())["decision"]["over_warnings"] == ["links.false-links"]
    entities = sampled.entities()
    assert all(entities[pair[:2]] != entities[pair[2:]] for pair in denied)
    assert len(links_in(entities)) == answered["after"]["links"] - 5
    assert "Only 83% of the sampled links" in sampled.ratchet("gaps").text


def test_links_that_nobody_can_confirm_need_a_waiver(sampled):
    outcome = sampled.answer(sampled.ratchet("review", "--json"), lambda pair: "unsure").ok()
    assert outcome.json["sample"]["precision"] < 0.5
    assert "% of the judged links" in sampled.ratchet("approve").text
    sampled.approve("--waive", "links.precision", "--reason", "Checked against the contracts")
    sampled.ratchet("verify").ok()


def test_answers_outlive_a_rejection_until_they_are_forgotten(sampled):
    sampled.answer(sampled.ratchet("review", "--json")).ok()
    sampled.ratchet("reject", "--reason", "Not today").ok()
    assert sampled.link().ok().json["questions"] == []
    assert sampled.link("--forget-answers", "--refit").ok().json["needs_answers"]


def test_no_link_lands_between_sources_that_share_nothing(tmp_path):
    halves = {name: [row for row in TWO[name] if TRUTH[name, row["id"]] % 2 == side] for side, name in enumerate(TWO)}
    space = Linked.of(tmp_path / "workspace", halves)
    assert "no-links" in space.answer_all(space.link()).json["warnings"]
    space.approve()
    assert links_in(space.entities()) == set()
    suppliers.write_rows(space.root / "sources/crm.csv", TWO["crm"])
    assert space.answer_all(space.link()).json["after"]["links"] > 30


def test_gold_stands_in_for_answers_only_if_it_judges_enough_links(unlinked):
    unlinked.write(
        "gold/links.csv", "left_source,left_id,right_source,right_id,match\nbilling,b1,crm,c1,no\ngone,1,crm,c1,no\n"
    )
    unlinked.commit("Add a little gold")
    thin = unlinked.link().ok().json
    assert thin["needs_answers"]
    assert "Skipped: 1 row of gold/links.csv with no answer, or no such record." in thin["notes"]
    gold_entities(unlinked)
    ample = unlinked.link().ok().json
    assert not ample["needs_answers"]
    assert ample["diff"] == thin["diff"]
    assert "Gold F1 " in unlinked.ratchet("review").text
    unlinked.approve()
    unlinked.ratchet("verify").ok()


def test_gold_of_matches_alone_proves_nothing_and_no_gold_outweighs_a_false_link_in_the_sample(sampled):
    pairs = links_in({record: TRUTH[record] for record in TRUTH if record[0] in TWO})
    sampled.write("gold/links.csv", sampled.answers((*one, *other, "yes") for one, other in pairs).read_text())
    sampled.commit("Add the known matches")
    assert sampled.link().json["needs_answers"]
    gold_entities(sampled)
    outcome = sampled.link().json
    assert not outcome["needs_answers"]
    assert sampled.link("--answers", sampled.answers([(*pair_of(outcome["questions"][0]), "no")])).json["needs_answers"]


def test_a_tiny_move_of_the_cut_draws_no_new_sample_and_parting_a_sampled_pair_does(sampled):
    outcome = sampled.ratchet("review", "--json").json
    text = "\n".join(line[1:] for line in outcome["diff"].splitlines()[3:])
    idle = parse_rules(re.sub(r"(cut = \S+)", r"\g<1>0000001", text))
    idle = idle.model_copy(update={"different": [*idle.different, ("billing", "gone", "crm", "c1")]})
    nudged = sampled.link(edits=[("links.toml", "", write_rules(idle, text))]).json
    assert nudged["questions"] == outcome["questions"]
    rules = parse_rules(text)
    parted = rules.model_copy(update={"different": [*rules.different, pair_of(outcome["questions"][0])]})
    redrawn = sampled.link(edits=[("links.toml", "", write_rules(parted, text))]).json
    assert sum(question in outcome["questions"] for question in redrawn["questions"]) < 20


def test_one_huge_entity_is_a_warning_and_ids_alone_are_enough(tmp_path):
    table = "id\n" + "".join(f"{number}\n" for number in range(20))
    rules = f'sources = ["a", "b"]\nshared_ids = ["a", "b"]\nsame = {[["a", 0, "a", number] for number in range(1, 9)]}'
    space = Linked.by_hand(tmp_path / "w", {"id": TEXT}, {"a": table, "b": table})
    assert "large-entities" in space.link(edits=[("links.toml", "", rules)]).ok().json["warnings"]


def test_row_numbers_are_refused_once_the_rows_may_have_moved(tmp_path):
    tables = {"a": "name\nVelmar Tools\nOrrex Foods\nTalby Paper\n", "b": "name\nTalby Paper\nVelmar Tools\n"}
    space = Linked.by_hand(tmp_path / "w", {"name": TEXT}, tables)
    file = tmp_path / "pairs.csv"
    asked = space.link("--questions", file).ok()
    space.write("sources/a.csv", "name\nOrrex Foods\nTalby Paper\nVelmar Tools\n")
    assert "by their numbers, and its data has changed" in space.answer(asked, lambda pair: "yes").text
    suppliers.write_rows(file, [{**row, "match": "yes"} for row in csv.DictReader(file.open())])
    space.answer_all(space.link("--answers", file), lambda pair: "yes")
    assert links_in(space.entities("--pending")) == {(("a", "2"), ("b", "1")), (("a", "3"), ("b", "2"))}


def test_gold_that_gives_a_record_two_entities_is_named(unlinked):
    unlinked.write("gold/links.csv", "source,id,entity\ncrm,c1,1\ncrm,c1,2\n")
    unlinked.commit("Add gold")
    assert "gold/links.csv cannot be used. Row 3 gives a record a second entity" in unlinked.link().text


def test_the_result_does_not_depend_on_the_order_of_rows_or_sources(unlinked, tmp_path):
    shuffled = {name: random.Random(1).sample(TWO[name], len(TWO[name])) for name in reversed(TWO)}
    other = Linked.of(tmp_path / "other", shuffled)
    ours, theirs = unlinked.link().ok().json, other.link().ok().json
    assert all(ours[key] == theirs[key] for key in ("diff", "questions", "after"))
    assert unlinked.merged("--pending") == other.merged("--pending")


def test_a_record_that_is_parted_does_not_move_on_to_its_runner_up(tmp_path):
    tables = {"a": "id,name\n1,Velmar Tools\n", "b": "id,name\n1,Velmar Tools\n2,Velmar Tool\n"}
    rules = 'sources = ["a", "b"]\n[[compare]]\nsources = ["a", "b"]\ncut = 0.5\nweights.name = {letters = 1}\n'
    space = Linked.by_hand(tmp_path / "w", {"id": TEXT, "name": TEXT}, tables)
    space.answer(space.link(edits=[("links.toml", "", rules)]), lambda pair: "no").ok()
    assert links_in(space.entities("--pending")) == set()


def test_placeholders_long_numbers_and_times_of_day_make_no_copies(tmp_path):
    properties = {"id": TEXT, "name": TEXT, "account": {"type": "integer"}, "at": {**TEXT, "format": "date-time"}}
    rows = ["1,unknown,,", "2,Unknown,,", "3,,9000000000000000001,", "4,,9000000000000000002,"]
    rows += ["5,,,2026-01-01T08:00:00Z", "6,,,2026-01-01T19:30:00Z", "7,Velmar,,", "8,Velmar,,"]
    adapters = {"account": rule("account", "account", "integer"), "at": rule("at", "at", "datetime")}
    weights = "".join(f"weights.{field} = {{equal = 9}}\n" for field in ("name", "account", "at"))
    rules = f'sources = ["a"]\nduplicates = ["a"]\n[[compare]]\nsources = ["a", "a"]\ncut = 0.9\n{weights}'
    space = Linked.by_hand(tmp_path / "w", properties, {"a": "\n".join(["id,name,account,at", *rows])}, rules, adapters)
    assert links_in(space.entities("--unapproved")) == {(("a", "7"), ("a", "8"))}


def test_a_cut_that_waits_for_answers_cannot_land_although_it_links_nothing_today(tmp_path):
    tables = {"a": "id,name\n1,Velmar Tools\n", "b": "id,name\n1,Velmar Foods\n"}
    rules = 'sources = ["a", "b"]\n[[compare]]\nsources = ["a", "b"]\ncut = 0.9\nprovisional = true\n'
    space = Linked.by_hand(tmp_path / "w", {"id": TEXT, "name": TEXT}, tables)
    outcome = space.link(edits=[("links.toml", "", rules + "weights.name = {letters = 1}\n")]).json
    assert (outcome["after"]["links"], outcome["needs_answers"]) == (0, True)


def test_one_source_alone_is_deduplicated(tmp_path):
    tables, truth = suppliers.invent(60, ("crm", "crm"))
    space = Linked.of(tmp_path / "workspace", tables)
    assert space.link().ok().json["after"]["sources"]["crm"]["may_repeat"]
    found, right = links_in(space.entities("--pending")), links_in(truth)
    assert 2 * len(found & right) / (len(found) + len(right)) > 0.85


def test_a_source_that_is_said_to_have_duplicates_is_compared_with_itself_too(unlinked):
    copies = [{**row, "id": f"again-{row['id']}", "name": row["name"].lower()} for row in TWO["crm"][:15]]
    suppliers.write_rows(unlinked.root / "sources/crm.csv", TWO["crm"] + copies)
    assert "no linked source 'erp'" in unlinked.link("--duplicates", "erp").text
    assert (
        "If crm has duplicates, run this before you answer: ratchet link --duplicates crm" in unlinked.link().ok().text
    )
    assert unlinked.link("--duplicates", "crm").ok().json["after"]["sources"]["crm"]["links"]["crm"] == 15
    assert unlinked.link("--refit").ok().json["after"]["sources"]["crm"]["links"]["crm"] == 15


def test_a_record_without_an_id_keeps_its_answer_when_the_rows_move(tmp_path):
    rules = 'sources = ["a", "b"]\n'
    space = Linked.by_hand(
        tmp_path / "w", {"name": TEXT, "city": TEXT}, {"a": "name\nVelmar\nOrrex\n", "b": "name\nTalby\nVM\n"}
    )
    space.link(edits=[("links.toml", "", rules)]).ok()
    assert "go by their numbers" in space.link("--answers", space.answers([("a", 1, "b", 2, "yes")])).ok().text
    space.approve()
    space.write("sources/a.csv", "name\nOrrex\nVelmar\n")
    assert links_in(space.entities()) == {(("a", "2"), ("b", "2"))}
    space.write("adapters/a.toml", rule("name", "name") + rule("city", "name"))
    space.commit("Fill a further field")
    assert "cut records without ids off from their answers" in space.ratchet("merge", "-o", "../out.csv").text
    assert "not in the data: 1 answer" in space.ratchet("merge", "-o", "../out.csv", "--force").ok().text
    space.link().ok()
    space.approve()
    assert "is not that of receipt" not in space.ratchet("merge", "-o", "../out.csv").ok().text


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"a": "id,name\n1,Velmar\n", "b": "id,city\n1,Lyon\n"}, "a has no field in common with another source"),
        ({"a": "id,name\n7,Velmar\n8,Orrex\n7,Talby\n"}, 'a has the id "7" in records 1 and 3'),
        ({"a": "id\n1\n2\n"}, "a fills no field but id"),
        ({"a": "id,name\n"}, "a has no records"),
        ({}, "There is no source to link"),
    ],
)
def test_sources_that_cannot_be_linked_get_a_clear_error(tmp_path, tables, message):
    result = Linked.by_hand(tmp_path / "w", dict.fromkeys(("id", "name", "city"), TEXT), tables).link()
    assert result.code == 2
    assert message in result.text


def test_a_source_of_another_schema_must_be_left_out(unlinked):
    unlinked.write("other.json", unlinked.read("schema.json"))
    unlinked.add_source("registry", TABLES["registry"])
    unlinked.write("ratchet.toml", unlinked.read("ratchet.toml") + 'schema = "other.json"\n')
    unlinked.commit("Give it its own schema")
    assert "ratchet link --leave-out registry" in unlinked.link().text
    assert "no source 'nobody' to leave out" in unlinked.link("--leave-out", "nobody").text
    assert '+leave_out = ["registry"]' in unlinked.link("--leave-out", "registry").ok().json["diff"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("billing", "b1", "crm", "c1", "maybe")], 'Row 2 of answers.csv has the match "maybe"'),
        ([("billing", "b1", "crm", "1", "yes")], 'names the id "1", which no record of crm has'),
        ([("billing", "b1", "erp", "c1", "yes")], 'names the source "erp"'),
        ([("crm", "c1", "crm", "c1", "yes")], "pairs a record with itself"),
        ([("billing", "b1", "crm", "c1", "yes"), ("crm", "c1", "billing", "b1", "no")], "Rows 2 and 3"),
        ([("billing", "b1", "crm", "c1", "")], "has no answers"),
        ([("billing", "b1", "crm", "c1", "no")] * 10_001, "has over 10,000 pairs"),
    ],
)
def test_a_file_of_answers_that_cannot_be_used_is_named(unlinked, rows, message):
    result = unlinked.link("--answers", unlinked.answers(rows))
    assert result.code == 2
    assert message in result.text


def test_questions_go_to_a_spreadsheet_and_come_back(sampled):
    file = sampled.outside / "pairs.csv"
    assert "Put yes, no or unsure in its column match" in sampled.link("--questions", file).ok().text
    rows = list(csv.DictReader(file.open()))
    assert all(row["name (left)"] and row["name (right)"] and not row["match"] for row in rows)
    headers = ["Left Source", "Left ID", "Right Source", "Right ID", "Match"]
    pairs = [tuple(row.values())[:4] for row in rows]
    lines = [";".join(cells) for cells in (headers, *((*pair, f" {is_same(pair)}".upper()) for pair in pairs))]
    file.write_bytes("\r\n".join(lines).encode("utf-16"))
    assert "exists, and would be lost" in sampled.link("--questions", file).text
    assert "is a partner's file" in sampled.link("--questions", "sources/crm.csv").text
    assert "has no column left_source" in sampled.link("--answers", "sources/crm.csv").text
    outcome = sampled.link("--answers", file, "--questions", file).ok()
    assert outcome.json["sample"]["unanswered"] == 0
    assert "No pair is open" in outcome.err


def test_keys_keep_the_pairs_right_when_a_spreadsheet_changes_the_ids(sampled):
    file = sampled.outside / "pairs.csv"
    sampled.link("--questions", file).ok()
    rows = [{**row, "match": "yes", "left_id": "4.00012E+18"} for row in csv.DictReader(file.open())]
    suppliers.write_rows(file, [{**rows[0], "right_id": rows[1]["right_id"]}])
    assert "In row 2, right_id and right_key name different records" in sampled.link("--answers", file).text
    suppliers.write_rows(file, rows)
    assert sampled.link("--answers", file).ok().json["sample"]["unanswered"] == 0


def test_an_agent_s_shell_cannot_answer(sampled, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only a person answers" in sampled.answer(sampled.ratchet("review", "--json")).text


def test_a_terminal_shows_each_pair_side_by_side_and_keeps_what_is_typed(sampled):
    earlier = sampled.ratchet("review", "--json").json
    first, second = earlier["questions"][:2]
    with in_terminal(sampled, "link") as (screen, process):
        screen.answer("Agree to this scope?", "y\n")
        for typed in ("", "n", "b", "y", "u", "s"):
            screen.answer("[s]top: ", f"{typed}\n")
        screen.answer("keep its receipt", "")
        assert process.wait(60) == 0
    shown = screen.text.decode().splitlines()
    for pair in (first, second):
        assert any(pair["left"]["values"]["name"] in line and pair["right"]["values"]["name"] in line for line in shown)
    sample = sampled.ratchet("review", "--json").json["sample"]
    assert (sample["right"] - earlier["sample"]["right"], sample["wrong"], sample["unsure"]) == (1, 0, 1)


def test_the_demo_links_three_partners(space):
    folder = space.outside / "demo"
    assert "95% interval" in space.ratchet("demo", "--links", folder).ok().text
    merged = [json.loads(line) for line in (folder / "merged.jsonl").read_text().splitlines()]
    assert abs(len(merged) - len(set(suppliers.invent()[1].values()))) < 10
    assert "two demos" in space.ratchet("demo", "--links", "--prompts").text
