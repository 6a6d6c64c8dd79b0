"""The `python` step. Most cases run as in a workspace's tests, where the function is called in the same process."""

import sys
import textwrap
from types import ModuleType

import polars as pl
import pytest

from ratchet.adapters.steps import Reshaping
from ratchet.adapters.steps.python import PythonStep
from ratchet.adapters.table_functions import calling, pieces
from ratchet.readers import ReadOptions
from ratchet.readers.columnar import from_frame
from ratchet.sandbox import inside
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import InMemory

TABLE = {"day": ["Mon", " ", None, "Tue"], "note": ["a", " b", "c", "d"]}
ENDS = ["", "|", "\\", "\\!", "\\|", "||\\\\", "!", "\0", "x"]
PIECE = {"cells": ["a"], "lengths": "1", "numbers": "1"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="The macOS profile has not been tried")


def module_text(body):
    return f"import datetime, decimal, os, random, polars as pl\ndef f(t):\n{textwrap.indent(body, '    ')}\n"


def reshape(body, cells=TABLE, times=1, **options):
    steps = [PythonStep(do="python", function="own:f", **options)] * times
    reshaping = Reshaping(steps, {}, InMemory({"adapters/own.py": module_text(body).encode()}))
    return reshaping.apply(from_frame(pl.DataFrame(cells)), None, ReadOptions())


def rows(table):
    """Each row's cells, and then its source rows."""
    return [(*row[:-2], row[-1]) for batch in table.numbered_batches() for row in batch.rows()]


@pytest.fixture
def unconfined(monkeypatch):
    def reshape_here(body, *args, **options):
        module = ModuleType("adapters.own")
        exec(module_text(body), module.__dict__)
        monkeypatch.setitem(sys.modules, "adapters.own", module)
        return reshape(body, *args, **options)

    monkeypatch.setattr(inside, "active", True)
    return reshape_here


@linux
def test_in_the_sandbox_it_merges_rows_and_cannot_read_gold(tmp_path):
    gold = tmp_path / "gold.csv"
    gold.write_text("answer\n42\n")
    body = f"""
for read in (open, pl.read_csv, lambda path: pl.scan_csv(path).collect()):
    try:
        return read({str(gold)!r})
    except PermissionError:
        pass
entry = (pl.col("day") != "").cum_sum().alias("entry")
return t.group_by(entry).agg(pl.col("day").first(), pl.col("note").str.join("|"), "_row")
"""
    assert rows(reshape(body)) == [("1", "Mon", "a| b|c", [1, 2, 3]), ("2", "Tue", "d", [4])]


@linux
def test_in_the_sandbox_a_crash_names_its_line():
    with pytest.raises(InputError, match=r"Step 1 \(python\).*own:f raised ValueError at adapters/own.py:3: no"):
        reshape("raise ValueError('no')")


@linux
def test_in_the_sandbox_its_time_is_limited(monkeypatch):
    monkeypatch.setattr(calling, "BASE_SECONDS", 0.3)
    with pytest.raises(InputError, match="took more than"):
        reshape("while True: pass")


def test_what_it_returns_becomes_exact_text_in_the_order_that_it_gives(unconfined):
    body = """
return t.tail(2).reverse().lazy().select(
    pl.col("_row").list.first().cast(pl.UInt8), whole=2.0, exact=decimal.Decimal("20000000000000000.10"),
    day=datetime.date(2024, 1, 2), none=None, items=pl.concat_list("note"), sub=pl.struct(ok=True),
)"""
    table = unconfined(body, reason="Only the last two")
    same = "2", "20000000000000000.10", "2024-01-02", ""
    assert rows(table) == [(*same, '["d"]', "true", [4]), (*same, '["c"]', "true", [3])]
    assert [column.header for column in table.columns] == ["whole", "exact", "day", "none", "items", "sub.ok"]
    assert (table.counts.read, table.counts.kept, table.counts.steps[0].dropped) == (4, 2, 2)


def test_any_header_and_any_cut_into_pieces_come_through(unconfined, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100)
    cells = {header: [f'{header}\n"é{end}' for end in ENDS] for header in ("*", "^a.$", "", "0")}
    table = unconfined("return t", cells, times=2)
    assert [column.header for column in table.columns] == list(cells)
    assert rows(table) == [(*row, [number]) for number, row in enumerate(zip(*cells.values(), strict=True), 1)]


def test_a_table_may_have_no_rows(unconfined):
    assert rows(unconfined("return t", pl.DataFrame(schema={"a": pl.String}))) == []
    assert unconfined("return t.clear()", reason="None is a record").counts.steps[0].dropped == 4


def test_it_is_called_once_and_gives_the_same_each_time(unconfined):
    body = "f.calls = getattr(f, 'calls', 0) + 1\nreturn t.unique('note').with_columns(chance=random.random())"
    cells = {"note": [str(number) for number in range(50)]}
    table = unconfined(body, cells)
    assert rows(table) == rows(table) and sys.modules["adapters.own"].f.calls == 1
    assert rows(table) == rows(unconfined(body, cells))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pass", "returned None, and not a polars.DataFrame"),
        ("return t.drop('_row')", "no column _row"),
        ("return t.select('_row')", "no column but _row"),
        ("return t.with_columns(_row=pl.lit('1'))", "not of whole numbers"),
        ("return t.with_columns(_row=None)", "empty or has a null"),
        ("return t.with_columns(pl.col('_row').shift(-1))", "empty or has a null, first in row 4"),
        ("return t.with_columns(pl.col('_row').list.head(0))", "empty or has a null"),
        ("return t.with_columns(pl.concat_list('_row', None))", "empty or has a null"),
        ("return t.with_columns(_row=5)", "5 in _row, which is not a number that it was given"),
        ("return t.with_columns(_row=-1)", "-1 in _row"),
        ("return pl.concat([t] * 3)", "more than 10 rows"),
        ("return t.with_columns(_row=[1, 2, 3, 4] * 2)", "more than 20 numbers in _row"),
        ("return t.with_columns(note=pl.lit('x' * 300_000))", "more than 1 MB"),
    ],
)
def test_a_result_that_cannot_be_accounted_for_is_refused(unconfined, monkeypatch, body, cause):
    for name, limit in {"MAX_ROWS": 10, "MAX_ROW_NUMBERS": 20, "MAX_TABLE_BYTES": 10**6}.items():
        monkeypatch.setattr(calling, name, limit)
    with pytest.raises(InputError, match=cause):
        unconfined(body)


def test_a_missing_column_or_a_row_lost_without_a_reason_is_drift(unconfined):
    with pytest.raises(DriftError, match="amount"):
        unconfined("return t.lazy().select('amount', '_row')")
    with pytest.raises(DriftError, match="source rows 3 and 4, and gives no reason"):
        rows(unconfined("return t.head(2)"))


def test_a_table_that_it_cannot_be_given_is_refused_before_it_runs(monkeypatch):
    with pytest.raises(InputError, match="has a column of that name"):
        reshape("return t", {"_row": ["1"]})
    monkeypatch.setattr(calling, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="whole table in memory, and this one has more than 3 rows"):
        reshape("return t")


@pytest.mark.parametrize(
    "piece",
    [
        None,
        *(PIECE | {"cells": cells} for cells in ([], [["a"]], [1], ["a|b"], ["\ud800"])),
        *(PIECE | {"lengths": lengths} for lengths in ("", "0", "2", "1|0", [1])),
        *(PIECE | {"numbers": numbers} for numbers in (1, "", "null", "1.5", "1|2", str(2**63))),
    ],
)
def test_only_a_piece_of_a_table_is_taken_from_the_sandbox(piece):
    assert pieces.from_piece(PIECE, 1).rows() == [("a", [1])]
    with pytest.raises(ValueError, match=r"."):
        pieces.from_piece(piece, 1)
