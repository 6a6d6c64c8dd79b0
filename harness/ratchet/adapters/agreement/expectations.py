"""What a schema leads one to expect of a field's values."""

import re
from collections.abc import Mapping

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import AMOUNT_KINDS, numbers_among
from ratchet.adapters.values.words import words

KEY_KINDS = ("text", "integer", "url", "email")
IDENTIFYING_WORDS = {"identifier", "number", "no", "reference", "ref", "code", "key", "slug", "unique"}
SAYS_UNIQUE = re.compile(r"(?<!not )(?<!non-)(?<!necessarily )\b(unique(ly)?|primary key)\b", re.IGNORECASE)
SAYS_PARTNERS_OWN = re.compile(r"\w['\u2019]s (own )?(identifier|id|code)\b", re.IGNORECASE)


def is_amount(field: FieldSpec) -> bool:
    return field.kind in AMOUNT_KINDS


def is_key(field: FieldSpec) -> bool:
    """Return whether the schema says that the field is unique. `customer_id` alone may point at another table."""
    if field.kind not in KEY_KINDS or field.list_path or len(field.keys) > 1:
        return False
    return words(field.name) == ["id"] or bool(SAYS_UNIQUE.search(field.description))


def is_identifier(field: FieldSpec) -> bool:
    """Return whether the field holds identifiers. Each partner makes up its own, so sources need not agree on them."""
    last_words = words(field.name)[-1:] + words(field.title)[-1:]
    return is_key(field) or "id" in last_words or "identifier" in last_words


def is_partners_own(field: FieldSpec) -> bool:
    """Return whether the description says that each partner has its own values: "The supplier's code for it"."""
    return bool(SAYS_PARTNERS_OWN.search(field.description))


def identifying_field(specs: Mapping[str, FieldSpec], list_path: str | None = None) -> str | None:
    """Return the field that tells the records apart, or the items of a list, if the schema suggests one."""
    own = [spec for spec in specs.values() if spec.list_path == list_path and spec.kind in KEY_KINDS]
    own = [spec for spec in own if list_path or len(spec.keys) == 1]
    for spec in sorted(own, key=lambda spec: not spec.required_in_parent):
        says_so = not IDENTIFYING_WORDS.isdisjoint(words(f"{spec.name} {spec.description}"))
        if is_identifier(spec) or is_partners_own(spec) or (spec.required_in_parent and says_so):
            return spec.name
    return next((spec.name for spec in own[:1] if spec.required_in_parent and spec.kind == "text"), None)


def example_values(field: FieldSpec) -> ColumnValues | None:
    """Return the schema's examples and allowed values as a column, or None if it gives none."""
    given = [value for value in (*field.examples, *field.spec.get("enum", ())) if value is not None]
    if is_amount(field) or field.kind == "year":
        numbers = [str(value) for value in numbers_among(given, field)]
        series = pl.Series(numbers, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    elif field.kind in {"date", "datetime"}:
        days = pl.Series([str(value)[:10] for value in given], dtype=pl.String)
        series = days.str.to_date("%Y-%m-%d", strict=False).drop_nulls()
    else:
        series = pl.Series([", ".join(map(str, value)) if isinstance(value, list) else str(value) for value in given])
    return ColumnValues(series) if len(series) else None
