import polars as pl
import pytest

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.warnings.bad_values import (
    find_duplicate_keys,
    find_mixed_scales,
    find_placeholders,
    find_wrong_scale,
)


def column(values):
    return ColumnValues(pl.Series(values))


def test_zero_is_a_placeholder_among_coordinates_but_not_among_counts(partners):
    field = partners.schema.fields["span"]
    coordinates = [number + 0.25 for number in range(-40, 40)]
    symptom = find_placeholders(field, column(coordinates + [0.0] * 10))
    assert (symptom.values, symptom.sampled_records) == (["0.0"], 10)
    assert find_placeholders(field, column([*range(1, 30), *[0] * 10])) is None


def test_dry_days_are_true_zeros_however_many(partners):
    field = partners.schema.fields["cost"]
    rain = [tenths / 10 for tenths in range(1, 41)]
    assert find_placeholders(field, column(rain + [0.0] * 60)) is None
    assert find_placeholders(field, column(rain + [0.0] * 1000)) is None
    assert find_placeholders(field, column([10 * 1.5**power for power in range(40)] + [0.0] * 60))


def test_a_word_for_no_value_is_a_placeholder_but_a_short_code_is_not(partners):
    assert find_placeholders(partners.schema.fields["name"], column(["Tower", "NA", "Unknown"])).values == ["Unknown"]


def test_a_nearly_unique_code_has_duplicates_only_if_every_record_was_seen(partners):
    partners.use_schema({"sku": {"type": "string", "pattern": "^K"}})
    field = partners.schema.fields["sku"]
    codes = column([f"K{number}" for number in [*range(99), 7]])
    assert find_duplicate_keys(field, codes, is_whole_source=True).values == ["K7"]
    assert find_duplicate_keys(field, codes, is_whole_source=False) is None


def test_one_wide_range_is_not_two_scales(partners):
    amounts = column([10 ** (step / 10) for step in range(80)])
    assert find_mixed_scales(partners.schema.fields["span"], amounts) is None


@pytest.mark.parametrize(("amount", "direction"), [(0.01, "smaller"), (10.0**7, "larger")])
def test_amounts_far_from_the_examples_are_on_the_wrong_scale(partners, amount, direction):
    symptom = find_wrong_scale(partners.schema.fields["span"], column([amount] * 20), column([310.5]))
    assert f"1,000 times {direction}" in symptom.message
