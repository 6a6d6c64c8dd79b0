"""What a schema leads one to expect of a field's values."""

import re

import polars as pl

from ratchet.adapters.agreement.values import Values
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words


def is_key(field: FieldSpec) -> bool:
    """Whether the schema says that the field tells records apart. `customer_id` alone may point at another table."""
    said = re.search(r"(?<!not )(?<!non-)(?<!necessarily )\b(unique(ly)?|primary key)\b", field.description, re.I)
    return field.kind in {"text", "integer", "url", "email"} and (words(field.name) == ["id"] or bool(said))


def is_identifier(field: FieldSpec) -> bool:
    """Each partner makes up its own, so sources need not agree on one."""
    return is_key(field) or bool({"id", "identifier"} & {*words(field.name)[-1:], *words(field.title)[-1:]})


def shown_by(field: FieldSpec) -> Values | None:
    """The schema's own examples or allowed values, as a column."""
    given = [value for value in (*field.examples, *field.spec.get("enum", ())) if value is not None]
    if field.kind in {"integer", "number", "year"}:
        numbers = [str(value) for value in given if isinstance(value, int | float)]
        series = pl.Series(numbers, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    elif field.kind in {"date", "datetime"}:
        days = pl.Series([str(value)[:10] for value in given], dtype=pl.String)
        series = days.str.to_date("%Y-%m-%d", strict=False).drop_nulls()
    else:
        series = pl.Series([", ".join(map(str, value)) if isinstance(value, list) else str(value) for value in given])
    return Values(series) if len(series) else None
