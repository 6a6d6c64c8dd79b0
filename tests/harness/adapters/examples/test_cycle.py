"""`--example` on `onboard` and `fix`, whoever proposes."""

import csv
import hashlib
import json
import shlex
import subprocess

import pytest

from driver import ADAPTER, CITY, ID_AND_NAME, rule

SOURCE = "Attribute_1,Attribute_2,Attribute_3,Attribute_4\nc1,Ada,France,Lyon\nc2,Bo,Japan,Osaka\nc3,=Cy(),Japan,null\n"
ONBOARD = ("onboard", "sources/small.csv", "--name", "small")
EDITS = [("adapters/small.toml", "", ID_AND_NAME + CITY)]


def examples(space, *records):
    path = space.outside / "examples.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def acme(space):
    with (space.root / "sources/acme.csv").open() as file:
        return [{"id": row[0], "name": row[1], "city": row[3]} for row in list(csv.reader(file))[1:]]


@pytest.fixture
def small(space):
    space.write("sources/small.csv", SOURCE)
    return space


def test_a_change_is_approved_on_the_examples_that_it_was_given_and_its_receipt_has_none_of_their_values(small):
    file = examples(small, {"name": "Bo", "city": "Osaka"}, {"id": "c1"})
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    small.propose(*ONBOARD, "--example", file, edits=EDITS).ok()
    file.unlink()
    assert "gives 2 of the 2 in examples.jsonl. Records with no example: 1" in small.ratchet("review").ok().text

    receipt_id = small.approve()
    assert small.receipt(receipt_id)["examples"] == {"sha256": digest, "count": 2, "missed": 0, "missed_before": None}
    assert "Osaka" not in small.read(f"receipts/{receipt_id}.json")
    assert f"2, of which it gives 2; SHA-256 {digest[:12]}" in small.ratchet("show", receipt_id).text
    small.ratchet("verify", receipt_id).ok()


def test_approval_fails_if_the_file_no_longer_gives_the_examples(small):
    small.propose(*ONBOARD, "--example", examples(small, {"id": "c2", "city": "Osaka"}), edits=EDITS).ok()
    small.replace("sources/small.csv", "Osaka", "Kobe")
    approval = small.ratchet("approve")
    assert approval.code == 1
    assert 'example 1 has "Osaka", and record 2 (row 3) has "Kobe"' in approval.text


def test_a_refusal_shows_where_an_old_script_differs_and_its_draft_can_be_taken(small):
    old = examples(small, {"id": "c3", "name": "Cy", "city": "null"}, {"id": "c9", "name": "Di"}, {"id": "c1"})
    edits = small.outside / "edits.json"
    edits.write_text(json.dumps({"edits": [{"file": EDITS[0][0], "old_string": "", "new_string": EDITS[0][2]}]}))
    refused = small.ratchet(*ONBOARD, "--example", old, "--edits", edits, "--yes")
    assert refused.code == 1
    assert "example-missed: name differs in 1 of 3 examples." in refused.text
    assert 'example 1 has "Cy", and record 3 (row 4) has "=Cy()"' in refused.text
    assert "Examples with no record: 1. Records with no example: 1, namely record 2 (row 3)" in refused.text
    assert "Cy" not in small.ratchet("show", refused.out.split()[2].rstrip(":"), "--json").ok().out

    file, copy, again = [line.strip() for line in refused.out.splitlines()[-9:] if line.startswith("  ")][-3:]
    with (small.root / file).open() as table:
        value, no_record, no_example = csv.DictReader(table)
    assert list(value.values()) == ["value", "name", "", "Cy", "'=Cy()", "1", "3", "small.csv", "4"]
    assert (no_record["example"], no_example["rows"]) == ("2", "3")
    subprocess.run(shlex.split(copy), cwd=small.root, check=True)
    small.propose(*shlex.split(again)[1:]).ok()
    assert small.receipt(small.approve())["status"] == "approved"


def test_a_missed_example_lets_a_fix_rewrite_its_field_with_a_waiver_and_no_other(onboarded):
    first = acme(onboarded)[0]
    file = examples(onboarded, {"id": first["id"], "name": first["name"].upper()})

    def in_upper_case(field, column):
        return ADAPTER, rule(field, column), rule(field, column, case="upper")

    edits = [in_upper_case("name", "Attribute_2")]
    wider = onboarded.propose("fix", "acme", "--example", file, edits=[*edits, in_upper_case("city", "Attribute_4")])
    assert [(reason["code"], reason["field"]) for reason in wider.json["reasons"]] == [("regression", "city")]

    gap = onboarded.propose("fix", "acme", "--example", file, edits=edits).ok().json["gap"]
    assert (gap["kind"], gap["field"], gap["records"]) == ("example-missed", "name", 1)
    assert "needs a waiver" in onboarded.ratchet("approve").text
    receipt_id = onboarded.approve("--waive", "acme.name", "--reason", "As the examples have it")
    assert onboarded.receipt(receipt_id)["examples"]["missed_before"] == 1
    onboarded.ratchet("verify", receipt_id).ok()


def test_an_agent_is_shown_a_few_examples_as_the_gate_says_and_hears_which_it_misses(onboarded):
    file = examples(onboarded, *({**record, "employees": 5} for record in acme(onboarded)))
    briefed = onboarded.propose("fix", "acme", "--example", file, "--subagent", "brief").ok()
    assert "Sends 20 of your 600 examples" in briefed.text
    assert onboarded.read(briefed.json["brief"]).count('"employees": 5}') == 20

    trace = [{"field": "employees", "input": "1"}]
    rules = '[fields.employees]\nconstant = 6\nnormalizer = "integer"\n\n'
    checked = onboarded.add(rules, "--example", file, "--subagent", "check", trace=trace)
    assert "employees differs in 600 of 600 examples" in checked.out
    assert not (onboarded.root / ".git/ratchet/refused").exists()


def test_an_agent_that_reads_a_column_that_is_left_out_is_not_told_its_values(onboarded):
    first = acme(onboarded)[0]
    file = examples(onboarded, {"id": first["id"], "name": "Another"})
    options = ("fix", "acme", "--example", file, "--map", "Attribute_2=", "--subagent")
    onboarded.propose(*options, "brief").ok()
    checked = onboarded.propose(*options, "check", edits=[(ADAPTER, CITY, f"{CITY}# A comment\n")])
    assert "out-of-scope" in checked.reasons
    assert first["name"] not in checked.out


@pytest.mark.parametrize("how", ["itself", "link", "copy", "table"])
def test_gold_is_refused_as_examples(small, how):
    gold = small.write("gold/small.records.jsonl", '{"id": "c1"}\n{"id": "c2"}\n')
    file = gold if how == "itself" else small.outside / "mine.jsonl"
    if how == "link":
        file.symlink_to(gold)
    elif how == "copy":
        file.write_bytes(b'{"id": "c2"}\r\n{"id": "c1"}')
    elif how == "table":
        file = file.with_suffix(".csv")
        file.write_text("ID\nc2\nc1\n")
    refused = small.propose(*ONBOARD, "--example", file)
    assert refused.code == 2
    assert "gold" in refused.text and "cannot give examples" in refused.text
