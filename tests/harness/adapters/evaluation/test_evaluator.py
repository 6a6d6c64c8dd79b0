import csv
import json
import os
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver import ADAPTER, CITY, FOUNDED, ID_AND_NAME, rule
from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.evaluation.gold import GoldMapping, schema_f1, without_joined
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources import chunks, data
from ratchet.adapters.sources.source import Source
from ratchet.cli.demo import companies
from ratchet.workspace import cache
from ratchet.workspace.files import Folder


def score(space):
    return space.ratchet("eval", "--json").ok().json["sources"]["acme"]


def test_gold_scores_are_null_without_gold(onboarded):
    (onboarded.root / "gold/acme.json").unlink()
    assert [score(onboarded)[key] for key in ("schema_f1", "value_recall", "correct_records")] == [None] * 3


@pytest.mark.parametrize(
    ("proposed", "f1"),
    [
        ({("a", "x"), ("b", "y")}, 1),
        ({("a", "x")}, 2 / 3),
        ({("a", "x"), ("c", "y")}, 1),
        ({("a", "y")}, 0),
        (set(), 0),
    ],
)
def test_schema_f1(proposed, f1):
    assert schema_f1(proposed, GoldMapping(mapping={"a": "x", "b": "y"}, also={"c": "y"})) == pytest.approx(f1)


@pytest.mark.parametrize(("columns", "f1"), [("bde", 1), ("cde", 1), ("def", 0.5)])
def test_a_join_is_one_hit_or_one_error(columns, f1):
    gold = GoldMapping(mapping={"a": "x", "b": "y"}, also={"c": "y"})
    pairs = {("a", "x"), *((column, "y") for column in columns)}
    assert schema_f1(without_joined(pairs, gold), gold) == f1


@pytest.mark.parametrize("keys", [[{"id": "co-0001"}, {"id": "co-0002"}], [{"_record": 1}, {"_record": 2}]])
def test_record_level_gold(onboarded, keys):
    answers = [{**keys[0], "country": "CA", "founded": None}, {**keys[1], "country": "ZW"}]
    onboarded.write("gold/acme.records.jsonl", "".join(f"{json.dumps(answer)}\n" for answer in answers))
    found = score(onboarded)
    assert (found["value_recall"], found["correct_records"]) == (0.75 if "id" in keys[0] else 0.5, 0.5)


def test_gaps_rank_by_records_and_group_failures_by_shape(onboarded):
    onboarded.replace("schema.json", '"founded": {', '"website": {"type": "string", "format": "uri"}, "founded": {')
    onboarded.replace("schema.json", '"required": [', '"required": ["website",')
    gaps = onboarded.ratchet("gaps", "--json").json["gaps"]
    assert [
        (gap["kind"], gap["field"] or gap["column"], gap["records"]) for gap in gaps if gap["kind"] != "warning"
    ] == [
        ("unmapped-field", "founded", 600),
        ("unused-column", "Attribute_5", 600),
        ("unused-column", "Attribute_6", 348),
        ("failing-values", "country", 2),
        ("no-column", "website", 600),
    ]
    onboarded.write(ADAPTER, ID_AND_NAME + rule("founded", "Attribute_6", "date", formats=["%Y"]))
    assert "348 acme: founded fails on values of the form '9999-99-99'" in onboarded.ratchet("gaps").text


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["7", " 12 ", "0", "-1", "1.5", "x", "n/a", "", " ", "1e400"]), min_size=1, max_size=30)
)
def test_the_four_counts_add_up(tmp_path_factory, cells):
    root = tmp_path_factory.mktemp("counts")
    (root / "schema.json").write_text(json.dumps(companies.SCHEMA))
    with (root / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "staff"], *enumerate(cells)])
    schema, none = load_schema(Folder(root), "schema.json"), cache.Cache()
    adapter = parse_adapter(rule("employees", "staff", "integer", nulls=["n/a"]), "a.toml", schema)
    tally = Source("a", data.SourceData.at(root / "a.csv", none), adapter, schema, Folder(root), none).tallies[
        "employees"
    ]
    seen = Counter(cell.strip() for cell in cells)
    assert (tally.produced, tally.empty, tally.dropped) == (seen["7"] + seen["12"], seen[""], seen["n/a"])
    assert tally.produced + tally.empty + tally.dropped + tally.failed == len(cells)


def test_a_warning_is_a_gap_of_the_records_that_it_is_about(space):
    space.onboard(ID_AND_NAME)
    space.write(ADAPTER, ID_AND_NAME + CITY)
    [gap] = [gap for gap in space.ratchet("gaps", "--json").json["gaps"] if gap["kind"] == "warning"]
    assert (gap["field"], gap["records"]) == ("city", 46)


def test_a_glob_counts_as_one_file_would(onboarded):
    whole = score(onboarded)
    header, *lines = onboarded.read("sources/acme.csv").splitlines(keepends=True)
    onboarded.write("parts/1.csv", header + "".join(lines[:100]))
    pl.read_csv((header + "".join(lines[100:])).encode()).select(reversed(companies.GOLD)).write_csv(
        onboarded.root / "parts/2.csv"
    )
    onboarded.replace("ratchet.toml", "sources/acme.csv", "parts/*.csv")
    assert score(onboarded) == whole
    [failing] = [gap for gap in onboarded.ratchet("gaps", "--json").json["gaps"] if gap["examples"]]
    assert failing["examples"] == [{"record": 250, "value": "Other", "records": 2, "file": "2.csv", "row": 151}]


@pytest.mark.parametrize("most_distinct", [20, 200_000])
def test_a_file_larger_than_its_sample_counts_as_it_runs(onboarded, monkeypatch, most_distinct):
    monkeypatch.setattr(chunks, "MAX_DISTINCT", most_distinct)
    onboarded.write("sources/acme.csv", companies.delivery(records=30_000))
    onboarded.add(FOUNDED).ok()
    onboarded.approve()
    ran = onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.parquet", "--json").json
    assert score(onboarded)["fields"] == ran["fields"]
    assert ran["fields"]["country"]["failed"] == 120
    assert onboarded.ratchet("verify", ran["receipt"]).code == 0


def test_a_file_rewritten_with_the_same_size_and_time_is_read_again(onboarded, monkeypatch):
    monkeypatch.setattr(data, "SETTLED_NS", 0)
    file = onboarded.root / "sources/acme.csv"
    assert score(onboarded)["fields"]["country"]["failed"] == 2
    stat = file.stat()
    onboarded.replace("sources/acme.csv", ",Other,", ",Japan,")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file.stat().st_size == stat.st_size
    assert score(onboarded)["fields"]["country"]["failed"] == 0


def test_a_corrupt_entry_is_computed_again(onboarded):
    right = score(onboarded)
    entries = list((onboarded.root / ".git/ratchet/cache").iterdir())
    assert any(b'"produced":598' in entry.read_bytes() for entry in entries)
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b'"produced":598', b'"produced":599')[:5000])
    assert score(onboarded) == right


def test_an_upgrade_trusts_no_entry(tmp_path, monkeypatch):
    kept = cache.Cache(tmp_path)
    kept.put("key", b"answer")
    assert kept.get("key") == b"answer"
    monkeypatch.setattr(cache, "code_version", lambda: "next")
    assert kept.get("key") is None
