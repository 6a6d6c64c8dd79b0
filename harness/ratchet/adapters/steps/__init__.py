"""The steps that reshape a table before any field is filled.

Each name is imported when it is first used, so that a receipt can load `counts` without polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratchet.adapters.steps.reshaped_table import ReshapedTable
    from ratchet.adapters.steps.reshaping import Reshaping
    from ratchet.adapters.steps.tables import TableOptions

__all__ = ["STEPS", "ReshapedTable", "Reshaping", "TableOptions"]

STEPS = {
    "drop": "drop:DropStep",
    "keep": "keep:KeepStep",
    "fill-down": "fill_down:FillDownStep",
    "unpivot": "unpivot:UnpivotStep",
    "pivot": "pivot:PivotStep",
    "split": "split:SplitStep",
    "join": "join:JoinStep",
    "python": "python:PythonStep",
}
"""For each `do`, the module in this package and its subclass of `BaseStep`."""

_MODULES = {"ReshapedTable": "reshaped_table", "Reshaping": "reshaping", "TableOptions": "tables"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
