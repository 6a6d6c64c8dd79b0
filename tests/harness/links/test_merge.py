"""Merged records. Most of these sources share their ids, so that no score has a say."""

import csv
import json
import shutil

import jsonschema
import polars as pl
import pytest

import ratchet
from driver import rule
from linked import Linked, links_in

TEXT = {"type": "string"}
THREE = 'sources = ["a", "b", "c"]\nshared_ids = ["a", "b", "c"]\n'
TWO = 'sources = ["a", "b"]\nshared_ids = ["a", "b"]\n'
NAMED = {"id": TEXT, "name": TEXT}


def by_id(space):
    return {record["id"]: record for record in space.merged("--unapproved")}


def givers(record, field):
    return [giver["source"] for giver in record["_provenance"][field] or []]


def test_each_rule_chooses_its_value_and_says_who_gave_it(tmp_path):
    fields = ["vote", "tie", "priority", "newest", "longest", "only", "none"]
    properties = {"id": TEXT, **dict.fromkeys(fields, TEXT), "seen": {"type": "string", "format": "date"}}
    properties["tags"] = {"type": "array", "items": TEXT, "maxItems": 3}
    header = f"id,{','.join(fields)},seen,tags\n"
    tables = {
        "a": f"{header}1,Lyon,x,x,x,x,,,2020-01-01,p|q\n2,,,,,,,,,p|q\n",
        "b": f"{header}1,Orléans,y,x,y,yyy,,,2024-01-01,Q|r\n2,,,,,,,,,r|s\n",
        "c": f"{header}1,ORLEANS,z,z,z,zz,here,,,\n",
    }
    rules = '[merge]\npriority = {rule = "priority", sources = ["c"]}\nnewest = {rule = "newest", by = "seen"}\n'
    rules += 'longest = {rule = "longest"}\ntags = {rule = "union"}\n'
    adapters = {
        "seen": rule("seen", "seen", "date", formats=["%Y-%m-%d"]),
        "tags": rule("tags", "tags", "list", separator="|"),
    }
    merged = by_id(Linked.by_hand(tmp_path / "w", properties, tables, THREE + rules, adapters))
    assert {field: (merged["1"].get(field), givers(merged["1"], field)) for field in ["id", *fields, "tags"]} == {
        "id": ("1", ["a", "b", "c"]),
        "vote": ("Orléans", ["b"]),
        "tie": ("y", ["b"]),
        "priority": ("z", ["c"]),
        "newest": ("y", ["b"]),
        "longest": ("yyy", ["b"]),
        "only": ("here", ["c"]),
        "none": (None, []),
        "tags": (["p", "q", "r"], ["a", "b"]),
    }
    assert (merged["2"]["tags"], givers(merged["2"], "tags")) == (["p", "q"], ["a"])


def test_a_source_has_one_vote_however_often_it_repeats_itself(tmp_path):
    tables = {"a": "id,name\n1,Old\n2,Old\n3,Old\n", "b": "id,name\n1,New\n", "c": "id,name\n1,New\n"}
    rules = THREE + 'same = [["a", 1, "a", 2], ["a", 2, "a", 3]]\n'
    assert [
        record["name"] for record in Linked.by_hand(tmp_path / "w", NAMED, tables, rules).merged("--unapproved")
    ] == ["New"]


def test_a_default_of_the_schema_does_not_outvote_a_value(tmp_path):
    properties = {"id": TEXT, "status": {"type": "string", "default": "open"}}
    tables = {"a": "id,status\n1,\n2,\n", "b": "id\n1\n2\n", "c": "id,status\n1,closed\n"}
    merged = by_id(Linked.by_hand(tmp_path / "w", properties, tables, THREE))
    assert [(merged[id_]["status"], givers(merged[id_], "status")) for id_ in "12"] == [("closed", ["c"]), ("open", [])]


def test_no_amount_is_given_another_record_s_currency(tmp_path):
    properties = {**NAMED, "price": {"type": "number"}, "currency": TEXT}
    header = "id,name,price,currency\n"
    tables = {
        "a": f"{header}1,Velmar lathe,900,USD\n2,Orrex drill,5,USD\n",
        "b": f"{header}1,Velmar lathe,,EUR\n2,Orrex drill,,EUR\n",
        "c": f"{header}1,Velmar lathe,800,EUR\n2,Orrex drill,,EUR\n",
    }
    space = Linked.by_hand(tmp_path / "w", properties, tables, adapters={"price": rule("price", "price", "number")})
    assert "mixed-units" in space.link(edits=[("links.toml", "", THREE)]).json["warnings"]
    space.ratchet("reject", "--reason", "It mixes currencies").ok()
    line = 'price = {rule = "vote", same = "currency"}'
    assert f"+{line}" in space.link().ok().json["diff"]
    space.write("links.toml", THREE + '[merge]\nprice = {rule = "priority", sources = ["c"], same = "currency"}\n')
    assert {id_: (one.get("price"), one["currency"]) for id_, one in by_id(space).items()} == {
        "1": (800, "EUR"),
        "2": (5, "USD"),
    }


def test_only_amounts_go_with_a_currency_and_merge_counts_those_that_it_leaves_out(tmp_path):
    properties = {**NAMED, "founded": {"type": "integer"}, "fee": {"type": "number"}, "currency": TEXT}
    tables = {
        "a": "id,name,fee,currency\n1,Velmar,,USD\n2,Orrex,,EUR\n3,Talby,7,USD\n",
        "b": "id,name,founded,fee\n1,Velmar,1990,5\n3,Talby,,\n",
    }
    adapters = {"founded": rule("founded", "founded", "integer"), "fee": rule("fee", "fee", "number")}
    space = Linked.by_hand(tmp_path / "w", properties, tables, adapters=adapters)
    lines = 'founded = {rule = "vote"}\n+fee = {rule = "vote", same = "currency"}'
    assert lines in space.link().ok().json["diff"]
    space.write("links.toml", f"{TWO}[merge]\n{lines.replace('+', '')}\n")
    assert [by_id(space)["1"].get(field) for field in ("founded", "fee", "currency")] == [1990, 5, None]
    space.replace("links.toml", 'founded = {rule = "vote"}', 'founded = {same = "currency"}')
    space.replace("sources/b.csv", "3,Talby,,", "3,Talby,2001,")
    assert (
        "1 merged record got no founded" in space.ratchet("merge", "-o", "../out.csv", "--unapproved", "--force").text
    )


def test_a_tie_goes_to_the_record_that_the_others_bear_out_and_capitals_lose_to_mixed_case(tmp_path):
    tables = {
        "a": "id,name,city\n1,Velmar Canada,Halifax\n2,ORREX,\n",
        "b": "id,name,city\n1,Velmar,Lyon\n2,Orrex,\n",
        "c": "id,name\n1,Velmar\n",
    }
    merged = by_id(Linked.by_hand(tmp_path / "w", {**NAMED, "city": TEXT}, tables, THREE))
    assert (merged["1"]["city"], merged["2"]["name"]) == ("Lyon", "Orrex")


def test_a_file_of_entities_names_records_without_ids_by_their_keys(tmp_path):
    space = Linked.by_hand(tmp_path / "w", NAMED, {"a": "name\nVelmar\nOrrex\n"}, 'sources = ["a"]')
    listed = tmp_path / "listed.csv"
    space.merged("--unapproved", "--entities", listed)
    listed.write_text(listed.read_text().replace(",e-", ",kept-"))
    first = space.merged("--unapproved", "--entities", listed)
    shutil.rmtree(space.root / ".git/ratchet/links")
    space.write("sources/a.csv", "name\nOrrex\nVelmar\n")
    again = space.merged("--unapproved", "--entities", listed)
    assert [(one["_entity"], one["name"]) for one in again] == [(one["_entity"], one["name"]) for one in first]
    assert all(one["_entity"].startswith("kept-") for one in again)


def test_a_sign_at_the_end_of_a_value_is_part_of_it_and_a_placeholder_has_no_vote(tmp_path):
    tables = {"a": "id,name\n1,A-\n2,unknown\n", "b": "id,name\n1,A\n2,unknown\n", "c": "id,name\n1,A\n2,Orrex\n"}
    merged = by_id(Linked.by_hand(tmp_path / "w", NAMED, tables, THREE))
    assert (merged["1"]["name"], merged["2"]["name"]) == ("A", "Orrex")


def test_a_default_has_no_vote_where_rows_are_gathered_either(tmp_path):
    properties = {"id": TEXT, "status": {"type": "string", "default": "open"}, "tags": {"type": "array", "items": TEXT}}
    tables = {"a": "id,status,tags[]\n1,,x\n1,,y\n2,held,\n", "b": "id,status,tags[]\n1,closed,\n2,,z\n"}
    adapters = {"id": '[record]\nkey = ["id"]\n' + rule("id", "id")}
    merged = by_id(Linked.by_hand(tmp_path / "w", properties, tables, TWO, adapters))
    assert [(merged[id_]["status"], merged[id_]["tags"]) for id_ in "12"] == [("closed", ["x", "y"]), ("held", ["z"])]


def test_a_preview_that_is_not_approved_renames_no_entity(tmp_path):
    space = Linked.by_hand(tmp_path / "w", NAMED, dict.fromkeys("ab", "id,name\n1,Velmar\n2,Orrex\n"), TWO)
    listed = tmp_path / "listed.csv"
    first = space.merged("--unapproved", "--entities", listed)
    space.link(edits=[("links.toml", "shared_ids", 'same = [["a", 1, "a", 2]]\nshared_ids')]).ok()
    assert len(space.merged("--pending", "--entities", listed)) == 1
    assert space.merged("--unapproved", "--entities", listed) == first


def test_rules_that_linked_nothing_when_they_were_approved_do_not_start_to_link_unseen(tmp_path):
    space = Linked.by_hand(tmp_path / "w", NAMED, {"a": "id,name\n1,Velmar\n", "b": "id,name\n2,Orrex\n"})
    space.link(edits=[("links.toml", "", TWO)]).ok()
    space.approve()
    space.write("sources/b.csv", "id,name\n1,Orrex\n")
    assert "no link has been judged" in space.ratchet("merge", "-o", "../out.csv").text
    space.answer(space.link(), lambda pair: "no").ok()
    space.approve()
    assert len(space.merged()) == 2


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_an_object_is_taken_whole_and_the_record_is_valid(tmp_path, suffix):
    address = {"type": "object", "properties": {"street": TEXT, "city": TEXT}}
    lines = {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT}, "required": ["sku"]}}
    properties = {
        "id": TEXT,
        "address": address,
        "lines": lines,
        "extra": {"type": "object", "additionalProperties": TEXT},
    }
    header = "id,address.street,address.city,lines[].sku,extra.colour\n"
    tables = {"a": f"{header}1,=1 Mill Road,,,red\n2,,,,\n", "b": f"{header}1,9 Quay,Lyon,X1,\n"}
    space = Linked.by_hand(tmp_path / "w", properties, tables, required=["id"])
    conflicts = space.link(edits=[("links.toml", "", TWO)]).ok().json["after"]["conflicts"]
    assert conflicts == {"address.street": {"compared": 1, "differing": 1}}
    output = tmp_path / f"merged.{suffix}"
    result = ratchet.merge(output=output, workspace=space.root, pending=True)
    assert (result.entities, result.merged, result.defused) == (2, 1, suffix == "csv")
    if suffix == "jsonl":
        records = {record["id"]: record for record in map(json.loads, output.read_text().splitlines())}
        assert [records["1"][key] for key in properties] == [
            "1",
            {"street": "=1 Mill Road"},
            [{"sku": "X1"}],
            {"colour": "red"},
        ]
        for record in records.values():
            jsonschema.validate(record, json.loads(space.read("schema.json")))
    elif suffix == "csv":
        row = next(row for row in csv.DictReader(output.open()) if row["id"] == "1")
        assert (row["address.street"], json.loads(row["_provenance.lines"])) == (
            "'=1 Mill Road",
            [{"source": "b", "id": "1"}],
        )
    else:
        assert pl.read_parquet(output).filter(id="1")["address"].item() == {"street": "=1 Mill Road", "city": None}


def test_a_record_that_would_break_the_schema_is_held_back_with_its_reason(tmp_path):
    properties = dict.fromkeys(("id", "name", "iban", "card"), TEXT)
    tables = {"a": "id,name,iban\n1,Velmar,DE1\n2,,\n3,,\n", "b": "id,name,card\n1,Velmar,4111\n2,Orrex,\n"}
    schema = {"required": ["id", "name"], "not": {"required": ["iban", "card"]}}
    space = Linked.by_hand(tmp_path / "w", properties, tables, TWO, **schema)
    assert "Held back in" in space.ratchet("merge", "-o", "../merged.jsonl", "--unapproved").ok().text
    assert list(by_id(space)) == ["2"]
    held = map(json.loads, (tmp_path / "merged.quarantine.jsonl").read_text().splitlines())
    assert {line["record"]["id"]: line["reasons"][0]["field"] for line in held} == {"1": None, "3": "name"}


def test_an_entity_keeps_its_name_as_records_come_go_join_and_part(tmp_path):
    ids = range(1, 13)
    table = "id,name\n" + "".join(f"{id_},Supplier {id_}\n" for id_ in ids)
    space = Linked.by_hand(tmp_path / "w", NAMED, {"a": table, "b": "id,name\n99,Other\n", "c": table}, THREE)
    first = space.entities("--unapproved")
    space.write("sources/b.csv", table)
    space.write("sources/a.csv", "id,name\n1,Supplier 1\n")
    second = space.entities("--unapproved")
    assert all(second["b", str(id_)] == first["a", str(id_)] for id_ in ids)

    space.write("links.toml", THREE + 'same = [["c", 1, "c", 2]]\n')
    joined = space.ratchet("merge", "-o", "../out.csv", "--unapproved", "--json").json
    assert (joined["new_entities"], joined["retired_entities"]) == (0, 1)
    assert space.entities("--unapproved")["c", "2"] == first["c", "1"]
    space.write("links.toml", 'sources = ["a", "b", "c"]\n')
    parted = space.entities("--unapproved")
    assert len(set(parted.values())) == len(parted)
    assert first["c", "5"] in (parted["b", "5"], parted["c", "5"])


def test_a_fresh_clone_takes_the_names_from_the_last_file_of_entities(tmp_path):
    space = Linked.by_hand(tmp_path / "w", NAMED, {"a": "id,name\n=1,Velmar\n", "b": "id,name\n=1,Velmar\n"}, TWO)
    listed = space.write("../listed.csv", "source,id,entity\na,'=1,SUPPLIER-7\ngone,4,SUPPLIER-8\n")
    assert space.merged("--unapproved", "--entities", listed)[0]["_entity"] == "SUPPLIER-7"
    listed.write_text("my,notes\n1,2\n")
    assert (
        "merge takes the earlier entities from it"
        in space.ratchet("merge", "-o", "../o.csv", "--entities", listed, "--unapproved").text
    )
    assert listed.read_text() == "my,notes\n1,2\n"


def test_records_said_to_differ_stay_apart_although_they_share_an_id(tmp_path):
    tables = dict.fromkeys("ab", "id,name\n1,Velmar\n2,Orrex\n,Talby\n")
    space = Linked.by_hand(tmp_path / "w", NAMED, tables, TWO + 'different = [["a", 1, "b", 1]]\n')
    assert links_in(space.entities("--unapproved")) == {(("a", "2"), ("b", "2"))}
    assert "1 pair said to differ" in space.ratchet("merge", "-o", "../out.csv", "--unapproved").text


def test_a_damaged_delivery_or_an_unsafe_output_leaves_everything_as_it_was(linked):
    output = linked.write("../merged.csv", "earlier")
    assert "is a partner's file" in linked.ratchet("merge", "-o", output, "--entities", "sources/crm.csv").text
    assert "No change to links.toml is pending" in linked.ratchet("merge", "-o", output, "--pending").text
    linked.replace("sources/crm.csv", "id,name", "id,title")
    stopped = linked.ratchet("merge", "-o", output)
    assert (stopped.code, output.read_text()) == (1, "earlier")
    assert "crm: crm.csv has no column 'name'" in stopped.text
