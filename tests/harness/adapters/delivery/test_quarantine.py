import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ratchet
from driver import rule


def test_a_record_without_a_field_that_was_always_there_is_kept_apart(bills):
    rows = bills.rows(1)
    rows[4]["Net"] = "tbc"
    rows[9]["Net"] = ""
    rows[12]["VAT"] = "exempt"
    ran = bills.run(rows).ok().json
    assert (ran["records"], ran["quarantined"], ran["incomplete"], ran["lacking"]) == (118, 2, 3, ["client"])
    assert {"B1-4", "B1-9"}.isdisjoint(record["id"] for record in bills.written())
    first, second = bills.written(bills.outside / "out.quarantine.jsonl")
    (row,) = first["rows"]
    assert (row["row"], row["cells"]["Net"], row["cells"]["Project"]) == (6, "tbc", rows[4]["Project"])
    assert (first["source"], first["file"], first["reasons"][0]["field"]) == ("bills", "next.csv", "amount")
    assert second["reasons"] == [{"field": "amount", "reason": "is required, and is blank"}]

    assert bills.run(bills.rows(1)).ok().json["quarantine"] is None
    assert not (bills.outside / "out.quarantine.jsonl").exists()


def test_strict_also_holds_back_failed_values_and_any_missing_required_field(bills):
    rows = bills.rows(1)
    rows[12]["VAT"] = "exempt"
    held = bills.outside / "held.jsonl"
    bills.run(rows, "--strict", "--quarantine", held).ok()
    assert [line["reasons"][0]["field"] for line in bills.written(held)] == ["tax", "client", "client", "client"]
    assert len(bills.written()) == 116


def test_a_stopped_delivery_leaves_the_earlier_quarantine_as_it_was(bills):
    (earlier := bills.outside / "out.quarantine.jsonl").write_text("earlier\n")
    assert bills.run([row | {"Net": ""} for row in bills.rows(1)]).code == 1
    assert earlier.read_text() == "earlier\n"


def test_the_quarantine_cannot_take_the_place_of_another_file(bills):
    assert bills.run(None, "--quarantine", bills.output).code == 2
    assert bills.run(None, "--quarantine", "in/bills.csv").code == 2


def test_all_sources_go_in_one_table_or_none_does(bills):
    other = bills.write("in/more.csv", "Invoices of May\n\n" + bills.text(bills.rows(2, 60)))
    rules = rule("id", "No") + rule("amount", "Net", "number")
    receipt = bills.onboard(rules, "more", "in/more.csv")
    output = bills.outside / "all.parquet"
    assert "180 records of 2 sources" in bills.ratchet("run", "--all", "--output", output).ok().out
    table = pl.read_parquet(output)
    assert table.columns[-4:] == ["_source", "_file", "_row", "_receipt"]
    assert table.row(120)[-4:] == ("more", "more.csv", 4, receipt)
    assert ratchet.run_all(output=output, workspace=bills.root).sources["more"].records == 60

    other.write_text(bills.text([row | {"Net": ""} for row in bills.rows(2, 60)]))
    stopped = bills.ratchet("run", "--all", "--output", output)
    assert (stopped.code, "more: " in stopped.err) == (1, True)
    assert pl.read_parquet(output).equals(table)
    assert bills.ratchet("run", "bills", "--all", "--output", output).code == 2


LINES = st.lists(
    st.sampled_from(["record"] * 6 + ["no amount", "bad amount", "bad tax", "blank", "header"]), max_size=25
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    titles=st.sampled_from([[], ["Invoices"], ["Invoices", "", "Sent by finance", ""]]),
    kinds=LINES,
    footer=st.sampled_from([[], ["Source: the ledger"], ["", "Source: the ledger"]]),
    strict=st.booleans(),
)
def test_written_quarantined_and_skipped_rows_add_up_to_the_files_rows(bills, titles, kinds, footer, strict):
    kinds = ["record"] * 5 + kinds + ["record"]
    changes = {"no amount": {"Net": ""}, "bad amount": {"Net": "tbc"}, "bad tax": {"VAT": "exempt"}}
    rows = [row | changes.get(kind, {}) for row, kind in zip(bills.rows(3), kinds, strict=False)]
    header, *records = bills.text(rows).splitlines()
    body = [{"blank": "", "header": header}.get(kind, line) for kind, line in zip(kinds, records, strict=True)]
    lines = [*titles, header, *body, *footer]

    file = bills.file("\n".join(lines) + "\n")
    ran = ratchet.run("bills", file, output=bills.output, workspace=bills.root, strict=strict, force=True)

    assert ran.records + ran.quarantined + sum(ran.skipped.values()) == len(lines) - 1
    held = bills.written(bills.outside / "out.quarantine.jsonl") if ran.quarantine else []
    assert (len(bills.written()), len(held)) == (ran.records, ran.quarantined)
    ids = [record["id"] for record in bills.written()] + [line["rows"][0]["cells"]["No"] for line in held]
    assert sorted(ids) == sorted(
        row["No"] for row, kind in zip(rows, kinds, strict=True) if kind not in ("blank", "header")
    )
    assert all(lines[line["rows"][0]["row"] - 1].startswith(line["rows"][0]["cells"]["No"] + ",") for line in held)
