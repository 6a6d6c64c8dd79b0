"""The unit that a name or a schema states."""

import pytest

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import stated_unit


@pytest.mark.parametrize(
    ("name", "description", "unit"),
    [
        ("area_km2", "", "km**2"),
        ("area", "The area in square miles.", "mile**2"),
        ("speed", "Top speed (km/h) on a level road.", "km/h"),
        ("yield", "The harvest in kg per day.", None),
        ("price_per_kg", "", None),
        ("wait_min", "", None),
    ],
)
def test_a_field_states_its_unit(name, description, unit):
    assert stated_unit(FieldSpec(name, {"type": "number", "description": description})) == unit
