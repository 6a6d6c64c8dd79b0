"""`run` with an adapter that has steps, a code list and a record's key."""

import json
import shlex
import shutil

import pytest

from driver import Space
from shaped_feeds import STEPPED_ORDERS, as_csv, in_workspace


@pytest.fixture(scope="module")
def template(clean_environment, tmp_path_factory):
    return in_workspace(tmp_path_factory.mktemp("shop") / "workspace", STEPPED_ORDERS, STEPPED_ORDERS.rows(60)).root


@pytest.fixture
def shop(template, tmp_path):
    return Space(shutil.copytree(template, tmp_path / "workspace", symlinks=True))


def run(shop, rows, *options):
    (shop.outside / "next.csv").write_text(as_csv(rows))
    return shop.ratchet("run", "shop", shop.outside / "next.csv", "--output", shop.outside / "out.jsonl", *options)


def quarantined(shop):
    return [json.loads(line) for line in (shop.outside / "out.quarantine.jsonl").read_text().splitlines()]


def line(order, **cells):
    usual = {"Day": "20/03/2024", "Customer": "C001", "Line": "1", "Qty": "2", "Amount": "9.50", "N": "Elm"}
    return {"Order": order} | usual | cells


def test_the_quarantine_has_all_of_a_records_source_rows_as_they_were_sent(shop):
    first, last = line("SO-1", Day=""), line("SO-1", Day="", Line="2")
    rows = [line("SO-0", Customer="TEST"), first, *STEPPED_ORDERS.rows(40, seed=1), last]
    result = run(shop, rows, "--json").ok().json
    assert (result["records"], result["quarantined"], result["skipped"]) == (40, 1, {"dropped": 1})
    [record] = quarantined(shop)
    assert record["rows"] == [{"row": 3, "cells": first}, {"row": len(rows) + 1, "cells": last}]
    assert record["reasons"] == [{"field": "day", "reason": "is required, and is blank"}]


def test_strict_sets_aside_a_record_with_an_item_that_lacks_a_required_field(shop):
    rows = [line("SO-1"), line("SO-1", Line="2", Qty=""), *STEPPED_ORDERS.rows(40, seed=1)]
    assert run(shop, rows, "--strict", "--json").ok().json["records"] == 40
    [record] = quarantined(shop)
    assert [row["row"] for row in record["rows"]] == [2, 3]
    assert [reason["field"] for reason in record["reasons"]] == ["lines[].qty"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"Customer": "TEST"}, "The steps keep"),
        ({"Line": "", "Qty": "", "Amount": "", "N": ""}, "30 records with no item"),
    ],
    ids=["dropped rows", "no items"],
)
def test_the_command_that_a_stopped_run_prints_lowers_the_bar(shop, cells, message):
    rows = STEPPED_ORDERS.rows(10, seed=1) + [line(f"SO-{number}", **cells) for number in range(30)]
    stopped = " ".join(run(shop, rows).err.split())
    assert message in stopped
    command = shlex.split(stopped.partition("the standard: ratchet ")[2])
    shop.ratchet(*command, "--yes").ok()
    shop.approve(*("--waive" if word == "--allow-loss" else word for word in command[4:]), "--reason", "It is right")
    run(shop, rows).ok()
