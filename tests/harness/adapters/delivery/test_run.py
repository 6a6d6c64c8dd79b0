import csv
import json
import subprocess
import sys

import polars as pl
import pytest

import ratchet
from driver import ADAPTER, FOUNDED, rule
from ratchet.adapters.delivery.drift import binomial_tail
from ratchet.cli.demo import companies


@pytest.fixture
def ready(extended):
    return extended


def deliver(space, text, output="out.jsonl", *args, name="next.csv"):
    (file := space.outside / name).write_text(text)
    return space.ratchet("run", "acme", file, "--output", space.outside / output, *args)


def test_every_format_has_the_same_records_in_the_schemas_order(ready):
    for output in ("out.jsonl", "out.csv", "out.parquet"):
        ran = deliver(ready, companies.delivery(seed=2), output, "--json").ok().json
    exact = pl.read_parquet(ready.outside / "out.parquet")
    assert exact.columns == list(companies.SCHEMA["properties"])
    assert (exact.schema["employees"], exact.schema["founded"]) == (pl.Int64, pl.Date)
    assert pl.read_ndjson(ready.outside / "out.jsonl", schema=exact.schema).equals(exact)
    assert pl.read_csv(ready.outside / "out.csv", schema=exact.schema).equals(exact)
    assert ran["incomplete"] == exact.filter(pl.col("founded").is_null() | pl.col("country").is_null()).height > 0
    assert ready.receipt(ran["receipt"])["action"] == "fix"


def test_rejects_name_row_field_value_and_reason(ready):
    deliver(ready, companies.delivery(), "out.csv", "--rejects", rejects := ready.outside / "rejects.jsonl").ok()
    rows = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert rows == [
        {"row": row, "field": "country", "value": "Other", "reason": "is not a country"} for row in (250, 500)
    ]


def test_csv_defuses_formulas_and_leaves_numbers_and_phone_numbers(ready):
    names = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-5.5", "+1 (555) 010-0100", "-", "Plain"]
    lines = "".join(f"co-{number},{name},Japan,Osaka,1,1999-01-01\n" for number, name in enumerate(names))
    text = f"{','.join(companies.GOLD)}\n{lines}"
    assert "4 cells got a leading '" in deliver(ready, text, "out.csv").out
    with (ready.outside / "out.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == [f"'{name}" for name in names[:4]] + names[4:]
    deliver(ready, text).ok()
    assert pl.read_ndjson(ready.outside / "out.jsonl")["name"].to_list() == names


def test_lists_and_instants_are_written_exactly(space):
    instant = {"type": "string", "format": "date-time"}
    space.write(
        "schema.json",
        json.dumps({"properties": {"at": instant, "tags": {"type": "array", "items": {"type": "string"}}}}),
    )
    space.write("b.csv", 'at,tags\n2024-03-01T10:30:00+01:00,"a;b ""c"""\n2024-03-01T09:30:00.25Z,\n')
    space.commit("Another schema")
    space.onboard(rule("at", "at", "datetime") + rule("tags", "tags", "list"), "b", "b.csv")
    for output in ("out.jsonl", "out.csv"):
        space.ratchet("run", "b", "--output", output).ok()
    assert list(map(json.loads, space.read("out.jsonl").splitlines())) == [
        {"at": "2024-03-01T09:30:00Z", "tags": ["a", 'b "c"']},
        {"at": "2024-03-01T09:30:00.250Z"},
    ]
    assert json.loads(pl.read_csv(space.root / "out.csv")["tags"][0]) == ["a", 'b "c"']


def test_a_column_that_moved_or_was_added_is_fine(ready):
    moved = pl.read_csv(companies.delivery().encode()).select(*reversed(companies.GOLD), extra=1)
    deliver(ready, moved.write_csv(), "moved.jsonl").ok()
    deliver(ready, companies.delivery()).ok()
    assert (ready.outside / "moved.jsonl").read_text() == (ready.outside / "out.jsonl").read_text()


NEXT = companies.delivery(seed=2)
DRIFTS = {
    "renamed": (NEXT.replace("Attribute_6", "Founded"), "no column 'Attribute_6'"),
    "new format": (NEXT.replace("-01-01", "/01/31"), "founded produces 0% of 600 records"),
    "new delimiter": (NEXT.replace(",", ";"), "next.csv"),
}


@pytest.mark.parametrize("drift", DRIFTS)
def test_a_drifted_delivery_writes_nothing_and_its_fix_holds_on_both_files(ready, drift):
    text, said = DRIFTS[drift]
    (output := ready.outside / "out.jsonl").write_text("earlier\n")
    stopped = deliver(ready, text)
    assert (stopped.code, said in stopped.err, output.read_text()) == (1, True, "earlier\n")
    assert not list(ready.outside.glob(".ratchet*"))
    ready.ratchet(*stopped.err.rpartition("Next: ratchet ")[2].split(), "--yes").ok()
    receipt = ready.receipt(ready.approve())
    assert receipt["gap"]["in_sample"]
    assert receipt["after"]["sources"] == receipt["before"]["sources"]
    deliver(ready, text).ok()
    ready.ratchet("verify", "--data", ready.outside).ok()


def test_a_fix_for_the_new_file_may_not_break_the_old_one(ready):
    (sample := ready.outside / "next.csv").write_text(DRIFTS["new format"][0])
    refused = ready.propose("fix", "acme", "--sample", sample, edits=[(ADAPTER, "%Y-%m-%d", "%Y/%m/%d")])
    assert refused.reasons == {"regression"}


def test_a_source_replaced_by_another_layout_can_be_mended_but_not_stripped(ready):
    ready.write("sources/acme.csv", DRIFTS["new delimiter"][0])
    stripped = [(ADAPTER, FOUNDED, ""), (ADAPTER, "[fields.id]", '[read]\ndelimiter = ";"\n[fields.id]')]
    assert ready.propose("fix", "acme", edits=stripped).reasons == {"regression"}
    ready.propose("fix", "acme").ok()
    ready.approve()
    ready.ratchet("verify").ok()


def test_a_column_named_for_a_field_that_no_rule_fills_is_pointed_out(ready):
    ran = deliver(ready, NEXT.replace("Attribute_5", "Employees")).ok()
    assert "--map Employees=employees" in ran.text


def test_no_records_is_drift_and_a_few_blanks_are_noise(ready):
    header = f"{','.join(companies.GOLD)}\n"
    assert deliver(ready, header).code == 1
    assert deliver(ready, header + "co-1,A,Japan,Osaka,1,\nco-2,B,,Osaka,1,\nco-3,C,Japan,Osaka,1,\n").code == 0


def test_the_tolerance_is_that_of_the_committed_config(ready):
    text = NEXT.replace(",Japan,", ",Atlantis,")
    assert deliver(ready, text).code == 1
    ready.write("ratchet.toml", ready.read("ratchet.toml") + "[drift]\npoints = 30\n")
    assert deliver(ready, text).code == 1
    ready.commit("Allow more drift")
    assert deliver(ready, text).code == 0


@pytest.mark.parametrize(
    ("hits", "trials", "share", "chance"), [(0, 2, 0.95, 0.0025), (2, 10, 0.5, 56 / 1024), (5, 10, 0.5, 1)]
)
def test_the_binomial_tail(hits, trials, share, chance):
    assert binomial_tail(hits, trials, share) == pytest.approx(chance)


def test_an_adapter_that_differs_from_its_receipt_needs_unapproved(ready):
    ready.write(ADAPTER, ready.read(ADAPTER) + rule("employees", "Attribute_5", "integer"))
    assert "--worktree" in deliver(ready, NEXT).err
    ready.commit("By hand")
    assert deliver(ready, NEXT).code == 1
    assert deliver(ready, NEXT, "out.jsonl", "--unapproved", "--json").json["receipt"] is None


@pytest.mark.parametrize("output", ["next.csv", "out.xlsx", "gone/out.csv"])
def test_an_unusable_output_is_refused(ready, output):
    assert deliver(ready, NEXT, output).code == 2
    assert (ready.outside / "next.csv").read_text() == NEXT


@pytest.mark.parametrize("output", ["sources/acme.csv", "parts/1.csv", "parts/new.csv", "gold/acme.records.jsonl"])
def test_no_output_takes_the_place_of_any_source_or_of_gold(ready, output):
    ready.write("parts/1.csv", NEXT)
    ready.write("ratchet.toml", ready.read("ratchet.toml") + '[sources.other]\npath = "parts/*.csv"\n')
    untouched = ready.state()
    assert deliver(ready, NEXT, ready.root / output).code == 2
    assert (ready.state(), ready.read("parts/1.csv")) == (untouched, NEXT)


def test_the_api_gives_what_run_gives_from_a_file_or_a_frame(ready):
    ran = deliver(ready, NEXT, "out.parquet", "--json").json
    adapter = ratchet.load_adapter(ready.root / ADAPTER)
    for data in (ready.outside / "next.csv", pl.read_csv(NEXT.encode(), try_parse_dates=True)):
        result = adapter.apply(data)
        assert result.records.equals(pl.read_parquet(ready.outside / "out.parquet"))
        assert result.rejects["row"].to_list() == [250, 500]
        assert {field: counts.model_dump() for field, counts in result.fields.items()} == ran["fields"]
    with pytest.raises(ratchet.DriftError, match="Attribute_2"):
        adapter.apply(pl.DataFrame({"Attribute_1": ["x"]}))


def test_the_api_needs_neither_git_nor_the_sdk(ready):
    script = (
        "import sys, ratchet\n"
        "result = ratchet.load_adapter('adapters/acme.toml', schema='schema.json').apply('sources/acme.csv')\n"
        "print(result.records.height, sorted({'git', 'claude_agent_sdk', 'typer'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ready.root, env={}, capture_output=True, text=True, check=True
    )
    assert done.stdout == "600 []\n"


def test_the_rows_of_a_glob_that_is_not_the_sources_own_stay_out_of_the_cache(ready):
    for day in (2, 3):
        (ready.outside / f"day-{day}.csv").write_text(companies.delivery(seed=day).replace("co-", f"unseen-{day}-"))
    ready.ratchet("run", "acme", ready.outside / "day-*.csv", "--output", ready.outside / "out.csv", "--force").ok()
    assert "unseen-3-" in (ready.outside / "out.csv").read_text()
    entries = [path.read_bytes() for path in (ready.root / ".git/ratchet/cache").iterdir()]
    assert entries and not any(b"unseen-" in entry for entry in entries)
