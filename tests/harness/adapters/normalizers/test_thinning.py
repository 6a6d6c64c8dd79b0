"""A long column is fitted from a few of its cells only where the others could change nothing."""

from datetime import date, timedelta

import polars as pl
import pytest

from ratchet.adapters.normalizers import thinning
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values import date_order
from ratchet.workspace.files import InMemory

TEXT, NUMBER, INTEGER = ({"type": name} for name in ("string", "number", "integer"))
WHOLE = [str(number) for number in range(500)]
LONG = [str(10**12 + number) for number in range(500)]
NAMES = [f"Shop {number}" for number in range(500)]
DAYS = [date(2020, 1, 1) + timedelta(days) for days in range(1500)]


def with_rare(cells, *rare):
    """Put the rare cells where no even spread looks."""
    return pl.Series([cells[0], *rare, *cells[1:]])


def fitted(cells, spec, name="id", header="id"):
    found = fit(header, cells, FieldSpec(name, spec), InMemory({}))
    return found.rule, found.produced, found.failed, found.dropped, str(found.problem)


@pytest.mark.parametrize(
    ("spec", "cells", "rare", "is_thinned"),
    [
        (INTEGER | {"maximum": 100}, WHOLE, [], True),
        (INTEGER, WHOLE, ["N/A", "soon", "", None], True),
        (INTEGER, LONG, [], True),
        (INTEGER, LONG, ["7"], True),
        (INTEGER, LONG, ["-1000000000000"], True),
        (INTEGER, LONG, ["+1000000000100"], True),
        (NUMBER, WHOLE, ["1,5"], True),
        (NUMBER, [f"{cell},250" for cell in WHOLE[1:]], ["1,5"], True),
        (NUMBER, [f"{cell}.250" for cell in WHOLE[1:]], ["1.5"], True),
        (NUMBER, WHOLE, ["1,250"], False),
        (NUMBER, WHOLE, ["1,5", "2.5"], False),
        (NUMBER, WHOLE, ["€5"], False),
        (NUMBER, WHOLE, ["½"], False),
        (INTEGER, WHOLE, ["'5"], False),
        (NUMBER, NAMES, [], False),
        (TEXT, NAMES, [], True),
        (TEXT, LONG, [], True),
        (TEXT, LONG, ["A7"], True),
        (TEXT, [" "] * 500, [LONG[0]], True),
        (TEXT, NAMES, [" Null "], False),
        (TEXT, NAMES, ["'=1"], False),
        (TEXT, LONG, ["1.2E+12"], False),
        (TEXT | {"examples": ["12"]}, WHOLE, ["https://example.com/items/7"], False),
        (TEXT | {"pattern": "^[0-9]{5}$"}, WHOLE, [], False),
    ],
)
def test_thinning_changes_no_fit(spec, cells, rare, is_thinned, monkeypatch):
    column, field = with_rare(cells, *rare), FieldSpec("id", spec)
    kept = thinning.telling_cells(column.drop_nulls(), field.kind, field)
    assert (len(kept) < 100) is is_thinned
    quick = fitted(column, spec)
    monkeypatch.setattr(thinning, "MIN_CELLS", 10**6)
    assert quick == fitted(column, spec)


def test_one_large_share_among_small_ones_shows_a_percentage():
    rule, *_ = fitted(with_rare(["0.5"] * 500, "12.5"), NUMBER | {"maximum": 1}, "share", "Share %")
    assert rule.scale == 0.01


@pytest.mark.parametrize(
    ("days", "rare", "doubt"),
    [
        (DAYS, [], "None"),
        (DAYS, ["31/02/2021"], "None"),
        (DAYS, ["12/31/2021"], "mixes day-first and month-first"),
        ([day for day in DAYS if day.day <= 12], ["31/12/2021"], "None"),
        ([day for day in DAYS if day.day <= 12], [], "is ambiguous"),
    ],
)
def test_every_date_of_a_long_column_has_a_say_in_their_order(days, rare, doubt, monkeypatch):
    column, spec = with_rare([f"{day:%d/%m/%Y}" for day in days], *rare), TEXT | {"format": "date"}
    quick = fitted(column, spec)
    assert doubt in quick[-1]
    monkeypatch.setattr(date_order, "_MIN_CELLS_TO_PROBE", 10**6)
    assert quick == fitted(column, spec)
