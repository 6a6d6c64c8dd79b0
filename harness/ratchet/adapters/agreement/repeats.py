"""Tells the values that a partner gave separately from those that only the shape of the table repeats."""

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.steps.unpivot import UnpivotStep
from ratchet.adapters.values.cells import unnamed


def once_per_group(values: pl.Series, groups: pl.Series) -> pl.Series:
    """Return the values, with null for each that an earlier row of its group has too."""
    is_first = pl.DataFrame({"group": groups, "value": values}).hash_rows().is_first_distinct()
    return values.zip_with(is_first, unnamed(values).clear(1))


def may_be_unique(adapter: Adapter, field: FieldSpec) -> bool:
    """Tell whether a repeat in the field could be a fault.

    An id in an object or an item names something else than the record, a record's key is what its rows share, and a
    header that an unpivot made a cell comes with every source row.
    """
    if field.list_path or len(field.keys) > 1 or field.name in adapter.key:
        return False
    headers = [header for names in adapter.fields[field.name].inputs for header in names]
    unpivots = [step for step in adapter.steps if isinstance(step, UnpivotStep)]
    return not any(step.makes(header) and header != step.values_to for step in unpivots for header in headers)
