"""The conversion that would explain a disagreement between two columns."""

from typing import Any

from ratchet.adapters.agreement.compare import FAR, Line
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import rounding, stated_unit
from ratchet.adapters.values.units import COMMON, comparable, conversion

POWERS = (100, 10**3, 10**6, 10**9, 10**12, 0.01, 1e-3, 1e-6, 1e-9, 1e-12)


def converting(line: Line, field: FieldSpec) -> dict[str, Any] | None:
    """The options of a rule that would do what `line` does, if it is a change of unit or a power of ten."""
    far = not 1 / FAR < line.factor < FAR

    def close(factor: float, offset: float = 0.0, within: float = 1.03) -> bool:
        return 1 / within < factor / line.factor < within and abs(offset - line.offset) <= abs(offset) / 5

    if to_unit := stated_unit(field):
        for unit in sorted({unit for unit in COMMON.values() if unit != to_unit and comparable(unit, to_unit)}):
            if (linear := conversion(unit, to_unit)) and close(*map(float, linear)):
                return {"unit": unit, "to_unit": to_unit, **rounding(field)}
    scale = next((power for power in POWERS if far and close(power, within=2)), None)
    return {"scale": scale, **rounding(field)} if scale else None
