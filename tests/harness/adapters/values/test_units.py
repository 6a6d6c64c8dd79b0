"""The everyday units convert as Pint would convert them."""

import pytest

from ratchet.adapters.values.units import UNITS_BY_SPELLING, conversion, conversion_by_pint

UNITS = sorted({*UNITS_BY_SPELLING.values(), "mW", "mWh"})


@pytest.mark.parametrize("other", ["ft", "hectare", "lb", "cl", "hour", "knot", "degC", "kW", "kWh"])
def test_the_table_of_sizes_agrees_with_pint(other):
    for unit in set(UNITS) - {other}:
        assert conversion(unit, other) == conversion_by_pint(unit, other), unit


def test_a_temperature_has_an_offset_and_a_rare_unit_is_left_to_pint():
    assert conversion("degC", "degF") == conversion_by_pint("degC", "degF")
    assert conversion("nautical_mile", "m") == (1852, 0)
