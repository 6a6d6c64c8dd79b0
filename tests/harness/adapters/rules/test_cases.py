import pytest

from orders import KEY, Orders, field, step
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.gaps import find_gaps
from ratchet.adapters.evaluation.trace import bad_rows
from ratchet.core.proposal import TraceRow
from ratchet.workspace.errors import DriftError, InputError

STATEMENT = "Out,In,Kind\n5.10,,debit\n,5.10,credit\n,,note\nfive,,debit\n"
SIGNED = field(
    "total",
    normalizer="decimal",
    more='cases = [{ when = { Out = { not = "" } }, column = "Out", sign = "negative" }, { column = "In" }]',
)
EITHER_HEADER = field(
    "weight",
    normalizer="number",
    more='to_unit = "g"\ncases = [{ when = { lb = { present = true } }, column = "lb", unit = "lb" }, '
    '{ column = "kg", unit = "kg" }]',
)
TWO_LISTS = (
    step("split", 'column = "A"\nseparator = "|"')
    + step("split", 'column = "B"\nseparator = "|"')
    + KEY
    + field("id", "No")
    + field("lines[].sku", "A")
    + field("notes[]", "B")
)


def test_a_row_takes_the_first_case_that_holds(tmp_path):
    orders = Orders(tmp_path, STATEMENT)
    assert orders.column(SIGNED, "total") == ["-5.10", "5.10", None, None]
    assert orders.yields(SIGNED, "total") == (2, 1, 0, 1)


def test_a_row_with_no_case_is_empty_and_gets_the_default(tmp_path):
    orders = Orders(tmp_path, STATEMENT)
    rule = field("status", "Out", "enum", 'cases = [{ when = { Kind = "credit" }, constant = "paid" }]')
    assert orders.column(rule, "status") == ["open", "paid", "open", "open"]
    assert orders.yields(rule, "status") == (1, 3, 0, 0)
    assert not orders.source(rule).score.fields["status"].constant


def test_a_failure_is_explained_by_its_own_case(tmp_path):
    orders = Orders(tmp_path, 'Land,Sum\nDE,"1,5"\nUS,1.5\nDE,$3\nUS,$3\n')
    cases = 'cases = [{ when = { Land = "US" }, currency = "$" }, { decimal = "," }]'
    rule = field("weight", "Sum", "number", cases)
    assert orders.column(rule, "weight") == [1.5, 1.5, None, 3]
    ((record, _, value, reason),) = orders.apply(rule).rejects.rows()
    assert (record, value) == (3, "$3")
    assert orders.source(rule).tallies["weight"].reasons == {"$3": reason} != {"$3": ""}


def test_a_case_may_bring_another_normalizer_or_time_zone(tmp_path):
    orders = Orders(tmp_path, "Zone,At,W\nOslo,2024-01-05 10:00,2\nLima,2024-01-05 10:00,2.5\n")
    zones = 'cases = [{ when = { Zone = "Oslo" }, timezone = "Europe/Oslo" }, { timezone = "America/Lima" }]'
    kinds = 'cases = [{ when = { Zone = "Oslo" }, normalizer = "integer" }, {}]'
    records = orders.records(field("at", "At", "datetime", zones) + field("weight", "W", "number", kinds))
    assert [(one["at"], one["weight"]) for one in records] == [
        ("2024-01-05T09:00:00Z", 2),
        ("2024-01-05T15:00:00Z", 2.5),
    ]


@pytest.mark.parametrize(("text", "grams"), [("Id,lb\nA,2\nB,4\n", 907.18474), ("Id,kg\nA,2\nB,4\n", 2000)])
def test_one_rule_serves_two_headers_with_different_units(tmp_path, text, grams):
    orders = Orders(tmp_path, text)
    assert orders.column(EITHER_HEADER, "weight")[0] == pytest.approx(grams)
    assert not orders.source(EITHER_HEADER).missing


@pytest.mark.parametrize(
    ("rule", "text", "gone"), [(EITHER_HEADER, "Id,oz\nA,2\n", "kg"), (SIGNED, "Id,Out\nA,2\n", "In")]
)
def test_a_column_that_a_case_may_read_must_be_there(tmp_path, rule, text, gone):
    orders = Orders(tmp_path, text)
    assert list(orders.source(rule).missing.values()) == [gone]
    with pytest.raises(DriftError, match=f"has no column '{gone}'"):
        orders.apply(rule)


def test_a_column_that_chooses_a_case_is_not_unused(tmp_path):
    source = Orders(tmp_path, STATEMENT).source(field("city", "Out", more='cases = [{ when = { Kind = "debit" } }]'))
    gaps = find_gaps(source, evaluate(SourceSet({"orders": source}), None).sources["orders"])
    assert [gap.column for gap in gaps if gap.kind == "unused-column"] == ["In"]


@pytest.mark.parametrize(
    ("cell", "output", "problem"),
    [("5.10", "-5.1", None), ("5.10", 5.1, None), ("5.10", "7", "does not replay"), ("6", "6", "is not in the column")],
)
def test_a_trace_row_replays_under_a_case_that_reads_its_cell(tmp_path, cell, output, problem):
    source = Orders(tmp_path, STATEMENT).source(SIGNED)
    reasons = bad_rows([source], [TraceRow(field="total", input=cell, output=output)], [])
    assert [problem in reason.message for reason in reasons] == ([True] if problem else [])


def test_a_row_function_gets_its_columns_and_is_traced_with_them(tmp_path):
    orders = Orders(tmp_path, "Id,Qty,Each\nA,3, 0.10\nB,,\nC,2,\n")
    code = "from decimal import Decimal\ndef total(row):\n    return int(row['Qty']) * Decimal(row['Each'] or 1)\n"
    orders.deliver(code, "adapters/sums.py")
    rule = field("total", None, "python", 'columns = ["Qty", "Each"]\nrow_function = "sums:total"')
    assert orders.column(rule, "total") == ["0.30", None, "2.00"]
    row = TraceRow(field="total", input='{"Each": "0.10", "Qty": "3"}', output="0.30")
    assert not bad_rows([orders.source(rule)], [row], [])


@pytest.mark.parametrize(
    ("adapter", "message"),
    [
        (field("city", "A", more='cases = [{}, { when = { A = "x" } }]'), "case 1 has no when"),
        (field("city", more='cases = [{ when = { A = "x" } }]'), "case 1: give exactly one of column"),
        (field("city", "A", more='cases = [{ sign = "flip" }]'), "case 1: the text normalizer does not take sign"),
        (field("city", "A", more='cases = [{ wen = { A = "x" } }]'), "case 1: unknown key wen"),
        (field("city", "A", more="cases = [{ cases = [{}] }]"), "cannot have cases of its own"),
        (field("total", "A", more='cases = [{ when = { A = "x" }, normalizer = "decimal" }, {}]'), "different types"),
        ('[fields.lines.sku]\ncolumn = "A"\nnormalizer = "text"\n', "needs quotes"),
        (TWO_LISTS, "both lists would repeat their items"),
        (
            step("fill-down", 'columns = "A"') + step("keep", "when = { A = { matches = '(?<=x)' } }"),
            "step 2 .*look-around",
        ),
        (field("lines.sku", "A"), r"needs \[\]"),
        ('[record]\nkey = ["A"]\n' + field("id", "A"), "A key is made of fields"),
        ('[record]\nkey = ["lines[].sku"]\n' + field("lines[].sku", "A"), "a value for each item"),
    ],
)
def test_an_adapter_that_cannot_work_says_why(tmp_path, adapter, message):
    with pytest.raises(InputError, match=message):
        Orders(tmp_path, "A,B\nx,1\n").source(adapter).compile()
