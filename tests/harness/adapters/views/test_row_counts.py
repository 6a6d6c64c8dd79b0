"""What the screens say of steps, a record's key and every source row."""

import json
import shlex

from browser import MARKUP, assert_inert, visible
from driver import Space
from orders import KEY, SCHEMA, Orders, field, step
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.previewing import outlines
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.views.previews import flow_lines
from ratchet.adapters.views.scores import moved_figures, yield_table

FIELDS = field("id", "Order") + field("lines[].sku", "Items")
SPLIT = step("split", 'column = "Items"\nseparator = "|"')
SALES = step("keep", 'when = { Kind = "Sale" }\nreason = "Floats move no goods"')
TILL = "Order,Kind,Items\nR-701,Sale,kettle|toaster\nZ-900,Float,coins\nR-702,Sale,teapot\nR-701,Sale,ladle\n"
ACCOUNT = "4 source rows: 3 went into 2 records, 1 dropped by step 1 (keep)."
ITEMS = "Yield under lines[] counts items, not records: 4 items."


def test_a_change_of_steps_shows_what_moved_and_what_stayed(tmp_path):
    orders = Orders(tmp_path, TILL)
    void = step("drop", 'when = { Items = "ladle" }\nreason = "Void"')
    sides = [SourceSet({"orders": orders.source(text + FIELDS)}) for text in (void + SPLIT, SALES + SPLIT + KEY)]
    before, after = (evaluate(side, None) for side in sides)
    lines = flow_lines(before.score("orders"), after.score("orders"), "orders", outlines(*sides, ["orders"])["orders"])
    assert [" ".join(line.split()) for line in lines] == [
        "orders rows in out",
        "- was step 1: drop rows by Items: Void",
        "it dropped 1 source row",
        "+ step 1: keep rows by Kind: Floats move no goods 4 3",
        "drops 1 source row",
        "step 2: split Items at '|' 3 4",
        "+ rows to records, by id 4 4 -> 2",
        "Before: 4 source rows: 3 went into 4 records, 1 dropped by step 1 (drop).",
        f"After: {ACCOUNT}",
    ]
    assert moved_figures(before, after) == [["orders", "(records)", "4", "2"], ["orders", "id", "4", "2"]]


def test_long_paths_and_headers_fit_the_screen():
    counts = Yield(produced=1, empty=0, dropped=0, failed=0)
    lines = yield_table({"variants[].price.amount": counts}, {"variants[].price.amount": "Variant Price Including Tax"})
    assert max(map(len, lines)) <= 80
    assert lines[-1].strip() == "Including Tax"


def test_a_stepped_and_keyed_adapter_goes_through_the_whole_cycle(tmp_path):
    space = Space(tmp_path / "shop")
    space.write("schema.json", json.dumps(SCHEMA))
    space.ratchet("init", "--schema", "schema.json").ok()
    till = tmp_path / "till.csv"
    till.write_text(TILL.replace("teapot", '"' + MARKUP.replace('"', '""') + '\x1b[2J"'))
    edits = [("adapters/till.toml", "", SALES + SPLIT + KEY + FIELDS)]
    (preview,) = space.propose("onboard", till, edits=edits).ok().json["previews"]
    assert [line["sku"] for line in preview["records"][0]["output"]["lines"]] == ["kettle", "toaster", "ladle"]

    page = tmp_path / "review.html"
    review = space.ratchet("review", "--html", page).ok()
    assert "\x1b" not in review.out
    assert max(len(line) for line in review.out.splitlines() if "\\x1b" not in line and "till.csv" not in line) <= 80
    assert 'row 2, as sent: Items "kettle|toaster" record 1, after the steps: "kettle" -> "kettle"' in review.text
    assert_inert(page.read_text())
    for text in (review.text, visible(page.read_text())):
        assert all(part in text for part in (ACCOUNT, ITEMS, "Floats move no goods", "Z-900", "ladle", "<script>"))

    receipt = space.approve()
    space.ratchet("verify").ok()
    space.ratchet("audit").ok()
    output = tmp_path / "till.jsonl"
    for command in (["show", receipt], ["eval"], ["run", "till", "--output", output]):
        text = space.ratchet(*command).ok().text
        assert all(part in text for part in (ACCOUNT, ITEMS, "step 2: split 3 4", "rows to records, by key 4 2"))
    assert json.loads(output.read_text().splitlines()[0]) == preview["records"][0]["output"]
    space.ratchet("report", "--html", page).ok()
    assert ACCOUNT in visible(page.read_text())
    assert "200%" not in visible(page.read_text())

    fewer = [
        ("adapters/till.toml", "[record]", step("drop", 'when = { Items = "toaster" }\nreason = "R"') + "[record]")
    ]
    fewer.append(
        ("adapters/till.toml", 'column = "Items"\nnormalizer', 'column = "Items"\nnulls = ["ladle"]\nnormalizer')
    )
    refused = space.propose("fix", "till", edits=fewer)
    assert refused.reasons == {"regression"}
    advice = space.ratchet("fix", "till", "--edits", tmp_path / "edits.json", "--yes").out.splitlines()[-1]
    options = shlex.split(advice.removeprefix("If that loss is right, add ").removesuffix("."))
    assert "'till.lines[].sku'" in advice
    space.propose("fix", "till", *options, edits=fewer).ok()

    kept = space.read(f"receipts/{receipt}.json") + space.ratchet("show", refused.json["id"], "--json").out
    assert not any(text in kept for text in ("R-701", "Z-900", "kettle", "toaster", "Sale", "Floats", "rows by"))
    assert "kettle" not in space.git("log", "--all", "-p") + page.read_text()
