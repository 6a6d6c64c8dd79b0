"""Finds the change of unit or scale that would explain why two columns disagree."""

from typing import Any

from ratchet.adapters.agreement.compare import LinearMap
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import rounding, stated_unit, unit_rounding
from ratchet.adapters.values.units import UNITS_BY_SPELLING, comparable, conversion

USUAL_SCALES = (100, 10**3, 10**6, 10**9, 10**12, 0.01, 1e-3, 1e-6, 1e-9, 1e-12)
MAX_UNIT_RATIO = 1.03
MAX_SCALE_RATIO = 2


def conversion_options(observed: LinearMap, field: FieldSpec) -> dict[str, Any]:
    """Return the rule options that do what `observed` does. They are empty unless it is a usual unit or scale."""
    if to_unit := stated_unit(field):
        units = {unit for unit in UNITS_BY_SPELLING.values() if unit != to_unit and comparable(unit, to_unit)}
        for unit in sorted(units):
            linear = conversion(unit, to_unit)
            if linear and _is_near(LinearMap(*map(float, linear)), observed, MAX_UNIT_RATIO):
                return {"unit": unit, "to_unit": to_unit, **unit_rounding(field, [unit], to_unit)}
    if observed.has_large_factor:
        for scale in USUAL_SCALES:
            if _is_near(LinearMap(scale), observed, MAX_SCALE_RATIO):
                return {"scale": scale, **rounding(field)}
    return {}


def _is_near(exact: LinearMap, observed: LinearMap, max_ratio: float) -> bool:
    factor_is_near = 1 / max_ratio < exact.factor / observed.factor < max_ratio
    return factor_is_near and abs(exact.offset - observed.offset) <= abs(exact.offset) / 5
