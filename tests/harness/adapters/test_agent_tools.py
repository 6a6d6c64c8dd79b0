"""What the brief, `try`, `values` and the reviewer's brief show of a source, and what they keep back."""

import re

import polars as pl
import pytest

from bank import DAY, ID, ISO_DAY, PATH, SIGNED, UNSIGNED, Sight, new_files, write_bank
from orders import field, step
from ratchet.adapters.briefing.allowance import USED_UP, Allowance
from ratchet.adapters.briefing.ranges import find_ordering
from scripted_api import ScriptedAPI, answer, text_of, use

DROP_FEES = step("drop", 'when = { Type = "FEE" }\nreason = "prose-reason"')
FILE = "sources/bank.csv"
TRACE = [{"field": "id", "input": "ref-0000", "output": "ref-0000"}]


@pytest.fixture
def bank(space):
    write_bank(space)
    return space


def test_the_brief_has_codes_ranges_a_spread_and_the_best_answer_with_its_gaps(bank):
    told = Sight(bank, ID + ISO_DAY).briefing
    assert '{"CREDIT": 1000, "DEBIT": 499, "FEE": 1}' in told.text and 'from "1.50" to "1500.50"' in told.text
    rows = [int(row) for row in re.findall(r"ref-(\d+)", told.files["sample/records.jsonl"])]
    assert (rows[:5], rows[-1]) == ([0, 1, 2, 3, 4], 1499)
    assert all(7 <= sum(row // 375 == quarter for row in rows) <= 14 for quarter in range(4))
    assert told.text.count(ISO_DAY.strip()) == 1 and "The best answer so far" in told.text
    assert "- day: 400 produced, 1,100 failed" in told.text and "day fails on values of the form" in told.text
    assert set(re.findall(r"(?<!/)adapters/[\w.]+\.(?:py|csv)", told.text)) == {
        "adapters/normalize_bank.py",
        "adapters/bank.NAME.csv",
        "adapters/bank.shops.csv",
    }
    assert "up to 500 more values" in told.sends[-2] and "second agent" in told.sends[-1]


def test_try_leads_with_what_fails_and_shows_steps_and_records(bank):
    heard = Sight(bank).tried(DROP_FEES + ID + ISO_DAY + SIGNED)
    assert "\n\nFAILING: day fails on 1,099 of 1,499 records (73.3%)." in heard
    assert "Step 1 (drop) turns 1,500 rows into 1,499" in heard and 'drop:\nrow 779: {"Ref": "ref-0777"' in heard
    assert '- day: 1,099 of the shape "99.99.9999", such as ["' in heard
    assert '"Type": "DEBIT", "Sum": "1.50"' in heard and '"amount": "-1.50"' in heard and 'fails in ["day"]' in heard


def test_try_gives_every_refusal_at_once(bank):
    sight = Sight(bank)
    wrong = step("drop", "") + step("melt", "") + field("nope", "Ref") + field("gone", "Ref")
    wrong += "".join(field(name, "Ref", "text", f"{name}_typo = 1") for name in ("id", "day", "amount", "memo"))
    heard = sight.tried(wrong)
    assert all(part in heard for part in ("step 1", "step 2", "'nope'", "'gone'", "id_typo", "memo_typo"))
    heard = sight.tried("".join(field(name, "Ref", "python", f'function = "{name}:f"') for name in ("id", "memo")))
    assert "adapters/id.py" in heard and "adapters/memo.py" in heard


def test_try_says_what_is_rewritten_or_that_nothing_changes_in_either_delivery(bank):
    bank.onboard(ID + UNSIGNED, "bank", FILE)
    bank.write("later.csv", "Ref,Day,Type,Sum,Private\nlate-1,,DEBIT,lots,x\n")
    sight = Sight(bank, "", action="fix", sample="later.csv")
    heard = sight.tried([{"file": PATH, "old_string": UNSIGNED, "new_string": SIGNED}])
    assert "amount: 0 lost, 499 rewritten" in heard and 'it had "1.50", and now has "-1.50"' in heard
    assert "- id: 1,500 produced (as before)" in heard and "NOTHING CHANGES" not in heard
    assert "fails on 1 of 1 records (100.0%). In the further delivery." in heard
    assert "NOTHING CHANGES" in sight.tried([{"file": PATH, "old_string": ID, "new_string": f"# Note\n{ID}"}])
    assert '"lots" 1' in sight.values("Sum", delivery="further")


def test_values_narrows_pages_and_follows_the_steps_that_were_tried(bank):
    sight = Sight(bank)
    assert '1,500 distinct.\nShapes and their rows: "999.99" 900' in sight.values("sum")
    assert 'Range: from "1.50" to "1500.50"' in sight.values("Sum")
    assert sight.values("Ref", contains="F-01", page=3).endswith('"ref-0198" 1\n"ref-0199" 1')
    assert "1,100 rows match, with 28 distinct" in sight.values("Day", shape="99.99.9999")
    assert "0 rows match" in sight.values("Day", contains="May")
    assert '"Ref", "Day"' in sight.values("Nope") and "no further" in sight.values("Ref", delivery="further")
    sight.tried(DROP_FEES + ID)
    assert "FEE" not in sight.values("Type") and '"FEE" 1' in sight.values("Type", steps="before")


def test_once_the_allowance_is_used_up_there_are_only_counts_and_shapes(bank):
    sight = Sight(bank, values=20)
    had = set(re.findall(r"ref-\d{4}", sight.briefing.files["sample/records.jsonl"]))
    listed = sight.values("Ref")
    assert "<a-9999> 1" in listed and listed.endswith(USED_UP)
    raising = new_files(
        field("id", "Ref", "python", 'function = "own:f"'), own="def f(cell):\n    raise KeyError(cell)"
    )
    failing = sight.tried(field("day", "Ref", "date"))
    assert "1,500 of the shape" in failing and "a message that could quote values" in sight.tried(raising)
    assert len(set(re.findall(r"ref-\d{4}", listed + failing + sight.values("Ref", page=9))) - had) == 14
    sight.review(new_files(ID))
    shown = listed + sight.values("Ref") + sight.review(new_files(ID))
    assert 14 < len(set(re.findall(r"ref-\d{4}", shown)) - had) <= 20


def test_a_row_that_is_made_the_header_counts_against_the_allowance(bank):
    bank.write(FILE, "Ref,Memo,Day\n" + "".join(f"k{row}k,secret{row}z,day{row}y\n" for row in range(300)))
    adapter = "[read]\nheader_line = 151\nheader_rows = 3\n" + field("id", "k149k k150k k151k")
    for values in (0, 500):
        sight = Sight(bank, values=values)
        replies = [sight.tried(adapter), sight.values("?"), sight.review(new_files(adapter))]
        assert "secret149z" not in sight.briefing.text
        assert ["secret149z" in reply for reply in replies] == [bool(values)] * 3


def test_a_long_text_is_cut_or_counted_by_its_length():
    allowance = Allowance(3)
    assert len(allowance.quote("x" * 900)) == 202 and allowance.free_text("y" * 300).startswith("<")
    assert Allowance(0).with_headers("column Secret fits better", ["Other", "Secret"]).startswith("<")
    assert allowance.message("acme's 'one' is \"two\", not \"3rd") == "acme's 'one' is \"two\", not <9a>"


def test_a_column_that_is_left_out_shows_by_no_route(bank):
    sight = Sight(bank, None, pins={"Private": []})
    assert "differ from the brief's: header_line." in sight.tried("[read]\nheader_line = 2\n")
    row_function = '[fields.memo]\ncolumns = ["Ref", "Private"]\nnormalizer = "python"\nrow_function = "own:f"\n'
    routes = [
        ID + field("day", "private", "date"),
        ID + field("memo", "Ref", more='cases = [{ when = { Private = "canary" } }, { column = "Day" }]'),
        step("unpivot", 'except = ["Ref"]\nvalues_to = "cell"') + field("day", "cell", "date"),
        step("drop", 'when = { Private = { matches = "1$" } }\nreason = "r"') + ID,
        '[read]\ncolumns = ["a", "b", "c", "d", "e"]\n' + field("day", "e", "date"),
        '[read]\ndelimiter = "|"\n' + field("day", "Ref,Day,Type,Sum,Private", "date"),
        new_files(ID + row_function, own="def f(row):\n    raise KeyError(row)"),
        new_files(step("python", 'function = "own:f"') + ID, own="def f(table):\n    raise KeyError(table.row(0))"),
    ]
    heard = [sight.tried(route, [("day", "canary-1", "x")]).replace('"canary-1"', "") for route in routes]
    assert all("left out" in reply for reply in heard) and "1,200" not in heard[3]
    assert '"id": "ref-0000"' in heard[0] and "- day: withheld" in heard[0]
    heard += [sight.values(column) for column in ("Private", "private", "cell", "e")]
    heard += [sight.tried(DROP_FEES + ID), sight.review(new_files(ID)), sight.briefing.text]
    assert "canary-" not in "".join([*heard, *sight.briefing.files.values()])


def test_a_column_that_the_answers_leave_out_stays_out(bank):
    answers = '[answers]\nleft_out = ["Private"]\n'
    bank.onboard(ID + field("day", "Private", "date", 'lookup = { canary-0 = "2024-01-01" }') + answers, "bank", FILE)
    sight = Sight(bank, "", action="fix")
    heard = sight.tried([{"file": PATH, "old_string": answers, "new_string": UNSIGNED}])
    assert not re.search("canary-[1-4]", heard + sight.briefing.text + sight.values("Private"))
    heard = sight.tried([{"file": PATH, "old_string": bank.read(PATH), "new_string": ID + DAY}])
    assert "Only a person may take 'Private' out" in heard and "rewritten" in heard and "canary" not in heard


def test_the_draft_can_be_copied_with_its_answers(bank):
    bank.write(FILE, "id,memo,x,x\n" + "".join(f"r{row},Note {row},1,2\n" for row in range(9)))
    sight = Sight(bank, None, pins={"x": []})
    draft = re.search(r"It adds .*?```\n(.*?)```", sight.briefing.text, re.DOTALL)[1]
    assert "[answers]" in draft
    assert sight.tried(draft, [("id", "r0", "r0"), ("memo", "Note 0", "Note 0")]).startswith("These edits pass")


def test_the_reviewer_gets_each_case_and_none_of_the_implementers_prose(bank):
    code = '"""prose-module"""\ndef f(cell):\n    "prose-function"\n    assert cell, "prose"\n    if not cell:\n'
    code += '        raise ValueError("prose-error")\n    return cell.lower()  # prose-comment\n'
    memo = field(
        "memo", "Type", "python", 'function = "own:f"\ncases = [{ when = { Type = "X" }, fail = "prose" }, {}]'
    )
    edits = new_files(f"# prose-toml\n{DROP_FEES}{ID}{SIGNED}{memo}", own=code)
    told = Sight(bank, goal="Sign the sums").review(edits)
    assert "prose" not in told and "+    return cell.lower()" in told and '+sign = "negative"' in told
    assert all(part in told for part in ("Sign the sums", "Money out is negative.", '"FEE": 1', '"memo": "credit"'))
    assert 'case 1 of 2, where Type is "DEBIT", reads Sum: "1.50" -> "-1.50"' in told and '"2.50" -> "2.50"' in told


@pytest.mark.parametrize(
    ("cells", "name", "extremes"),
    [
        (["$9.50", "(1,200.00)", "n/a", "30-"], "numbers", ["(1,200.00)", "$9.50"]),
        (["1.200,50 EUR", "-3,5", "20"], "numbers with a decimal comma", ["-3,5", "1.200,50 EUR"]),
        (["12/31/2023 10:00", "01/02/2024"], "dates %m/%d/%Y", ["12/31/2023 10:00", "01/02/2024"]),
        (["01/03/24", "02/01/24"], "dates %d/%m/%y, though they also read as dates %m/%d/%y", ["02/01/24", "01/03/24"]),
    ],
)
def test_a_range_says_how_the_cells_were_read(cells, name, extremes):
    ordering = find_ordering(pl.Series(cells))
    assert (ordering.name, ordering.extremes(pl.Series(cells))) == (name, extremes)


def onboard(space):
    return space.propose("onboard", FILE, "--proposer", "claude").ok().json


def test_an_implementer_that_hears_from_try_of_a_failing_rule_mends_it(bank):
    trace = [*TRACE, {"field": "day", "input": "2024-01-01", "output": "2024-01-01"}]

    def decide(request):
        said = text_of(request["messages"])
        heard = "FAILING: day fails on 1,100 of 1,500 records" in said and 'of the shape "99.99.9999"' in said
        return answer(edits=new_files(ID + (DAY if heard else ISO_DAY)), trace=trace)

    with ScriptedAPI(use("mcp__ratchet__try", edits=new_files(ID + ISO_DAY), trace=trace), decide):
        change = onboard(bank)
    assert change["after"]["sources"]["bank"]["fields"]["day"]["produced"] == 1500


def test_an_implementer_that_hears_from_the_reviewer_of_a_wrong_sign_mends_it(bank):
    def implement(request):
        rule, output = (SIGNED, "-1.50") if "DEBIT gives +1.50" in text_of(request["messages"]) else (UNSIGNED, "1.50")
        return answer(
            edits=new_files(ID + rule), trace=[*TRACE, {"field": "amount", "input": "1.50", "output": output}]
        )

    def review(request):
        said = text_of(request["messages"])
        debit = re.search(r'row \d+: .*"DEBIT".*\n  gives .*"amount": "([\d.]+)"', said)
        is_wrong = debit and "Money out is negative." in said
        return answer(findings=[{"field": "amount", "problem": f"DEBIT gives +{debit[1]}"}] if is_wrong else [])

    with ScriptedAPI(implement, reviewer=[review]) as api:
        onboard(bank)
    bank.approve()
    assert bank.read(PATH) == ID + SIGNED and len(api.reviews) == 2
