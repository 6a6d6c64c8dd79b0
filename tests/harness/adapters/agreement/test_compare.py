import random

import polars as pl
import pytest

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import LinearMap, LinkedComparer
from ratchet.adapters.agreement.conversions import conversion_options
from ratchet.adapters.agreement.links import LinkedRows

AMOUNTS = [float(number) for number in random.Random(1).sample(range(10, 900), 40)]
NAMES = [f"Café {first}{second}" for first in "abcde" for second in "fghij"]


def agreement(ours, theirs):
    rows = list(range(len(ours)))
    comparer = LinkedComparer(LinkedRows(ours=rows, theirs=rows))
    return comparer.agreement(ColumnValues(pl.Series(ours)), ColumnValues(pl.Series(theirs)))


def test_text_agrees_apart_from_case_accents_and_punctuation():
    result = agreement([name.upper().replace("É ", "E-") for name in NAMES], NAMES)
    assert (result.records, result.share, result.strength) == (25, 1, 1)


def test_text_that_contains_the_other_agrees_with_half_the_strength():
    result = agreement([f"{name} Ltd" for name in NAMES], NAMES)
    assert (result.share, result.strength) == (1, 0.5)


def test_a_list_agrees_with_its_items_written_out():
    assert agreement([[name, "bar"] for name in NAMES], [f"{name}; bar" for name in NAMES]).share == 1


@pytest.mark.parametrize("value", ["same", 5.0])
def test_constant_columns_agree_only_by_chance(value):
    result = agreement([value] * 20, [value] * 20)
    assert (result.share, result.strength) == (1, 0)


def test_too_few_records_with_both_values_show_nothing():
    assert agreement(NAMES[:7] + [None] * 18, NAMES) is None


@pytest.mark.parametrize(("factor", "share"), [(1.02, 1), (1.05, 0)])
def test_amounts_agree_within_three_percent(factor, share):
    amounts = [amount - 450.5 for amount in AMOUNTS]
    assert agreement([amount * factor for amount in amounts], amounts).share == pytest.approx(share, abs=0.1)


def test_years_are_not_close_merely_because_they_are_large():
    years = list(range(1990, 2020))
    assert agreement([year + 5 for year in years], years).share == 0


def test_raw_cells_are_compared_as_amounts():
    assert agreement([f"${amount * 100:,.2f}" for amount in AMOUNTS], [amount * 100 for amount in AMOUNTS]).share == 1


@pytest.mark.parametrize(("factor", "offset"), [(1000, 0), (0.3048, 0), (1.8, 320)])
def test_a_steady_factor_and_offset_are_found(factor, offset):
    result = agreement(AMOUNTS, [amount * factor + offset for amount in AMOUNTS])
    assert result.linear_map == pytest.approx((factor, offset))


def test_amounts_that_rise_together_on_a_curve_have_strength_but_no_linear_map():
    result = agreement(AMOUNTS, [1.02**amount for amount in AMOUNTS])
    assert result.linear_map is None
    assert result.strength == pytest.approx(0.5, abs=0.05)


def test_records_that_are_a_thousandfold_off_are_counted():
    assert agreement([amount * 1000 for amount in AMOUNTS[:4]] + AMOUNTS[4:], AMOUNTS).off_scale_records == 4


@pytest.mark.parametrize(
    ("field", "factor", "options"),
    [
        ("span", 0.305, {"unit": "ft", "to_unit": "m"}),
        ("cost", 1200, {"scale": 1000, "decimals": 0}),
        ("cost", 3, {}),
        ("cost", 30, {}),
    ],
)
def test_only_a_usual_unit_or_scale_explains_a_factor(partners, field, factor, options):
    assert conversion_options(LinearMap(factor), partners.schema.fields[field]) == options
