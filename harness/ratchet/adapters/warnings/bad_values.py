"""Finds bad values in one field: placeholders, duplicate keys, garbled text, and amounts on the wrong scale.

Each function takes values, and a rule only to word its advice. It returns None if it finds no problem.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.expectations import is_amount, is_identifier, is_key
from ratchet.adapters.agreement.profiles import ColumnProfile
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.measures import numbers_among
from ratchet.adapters.values.words import words
from ratchet.adapters.warnings.advice import how_to_set, set_option

MIN_VALUES = 20
MAX_SHOWN_VALUES = 3
MIN_OFF_SCALE_FACTOR = 1000
# What Windows-1252 makes of the second and later bytes of a character in UTF-8.
_TAIL = r"[\x{A0}-\x{BF}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
# A lost character, a control character, or UTF-8 that was read as Windows-1252: Latin letters, then other scripts.
GARBLED = (
    r"[\x{FFFD}\x00-\x08\x0E-\x1F\x{80}-\x{9F}]"
    rf"|Â[\x{{A0}}-\x{{BF}}]|Ã{_TAIL}|â€|[a-z][ÄÅ]{_TAIL}|[ÄÅ]{_TAIL}[a-z]|á[º»]{_TAIL}"
    rf"|(?:[Î-Ù]{_TAIL}){{2}}|(?:[à-í]{_TAIL}{{2}}){{2}}|ðŸ"
)
IMPOSSIBLE_DATES = r"^(000[01]-01-01|9999-)"
EPOCH_DATES = r"^(1753-01-01|1899-12-3[01]|1900-01-01|1970-01-01)"
PLACEHOLDER_AMOUNTS = r"^(-1|-99|-?999+)(\.[09]+)?$"
ZEROS = ["0", "0.0"]
MAX_NEAR_ZERO = 3
KINDS_WITH_FEW_VALUES = {"boolean", "enum", "country", "language", "year", "date"}
WORDS_FOR_ONE_VALUE = {"currency", "unit"}
"""A whole feed often has one of these."""


class Symptom(NamedTuple):
    """A problem that a field's sample shows."""

    message: str
    values: Sequence[str] = ()
    """A few values that show it."""
    sampled_records: int | None = None
    """How many of the sample's records have it, or None if it is about the field as a whole."""


def find_wrong_scale(
    field: FieldSpec, values: ColumnValues, examples: ColumnValues, rule: Rule | None = None
) -> Symptom | None:
    """Look for amounts that are nearly all a thousand times smaller or larger than the schema's examples."""
    amounts = _amounts(field, values)
    expected = _amounts(field, examples)
    if len(amounts) < MIN_VALUES or not expected:
        return None
    if amounts[len(amounts) * 9 // 10] * MIN_OFF_SCALE_FACTOR < expected[0]:
        direction = "smaller"
    elif amounts[len(amounts) // 10] > expected[-1] * MIN_OFF_SCALE_FACTOR:
        direction = "larger"
    else:
        return None
    return Symptom(
        f"Nine in ten values of {field.name} are over {MIN_OFF_SCALE_FACTOR:,} times {direction} than the schema's "
        f"examples. To convert them, use {_setting(field, rule, 'scale=FACTOR')}."
    )


def find_mixed_scales(field: FieldSpec, values: ColumnValues) -> Symptom | None:
    """Look for two peaks, a thousandfold apart, with a gap between. Amounts on one scale have one, however wide."""
    amounts = _amounts(field, values)
    if len(amounts) < MIN_VALUES:
        return None
    counts = Counter(math.floor(math.log10(amount)) for amount in amounts)
    peaks = [exponent for exponent in sorted(counts) if counts[exponent] >= max(3, 0.03 * len(amounts))]
    for low, high in combinations(peaks, 2):
        if high - low < 3:
            continue
        valley = min(range(low + 1, high), key=counts.__getitem__)
        if 4 * (counts[valley] + 0.5) < min(counts[low], counts[high]):
            small = sum(amount < 10**valley for amount in amounts)
            medians = (amounts[small // 2], amounts[(small + len(amounts)) // 2])
            return Symptom(
                f"{small / len(amounts):.0%} of the values of {field.name} are about {10 ** (high - low):,} times "
                "smaller than the rest, with few in between. The column seems to mix two scales: ask the partner.",
                [f"{amount:.15g}" for amount in medians],
            )
    return None


def _setting(field: FieldSpec, rule: Rule | None, setting: str) -> str:
    return how_to_set(field.name, rule, setting) if rule else set_option(field.name, setting)


def _amounts(field: FieldSpec, values: ColumnValues) -> list[float]:
    return values.profile.absolute_numbers if is_amount(field) and not is_identifier(field) else []


class _Mode(NamedTuple):
    """The most frequent value of a column."""

    value: str
    records: int
    is_spike: bool
    """Whether it is far more frequent than any other value."""


def find_placeholders(field: FieldSpec, values: ColumnValues, rule: Rule | None = None) -> Symptom | None:
    """Look for values that stand for "no value", such as -999 or 1970-01-01. There must be at least one value."""
    is_spike = _has_spike(values.profile)
    if not is_spike and values.series.dtype.is_numeric():
        return None  # Only the commonest amount can be a placeholder.
    present = values.text.drop_nulls().rename("value")
    counts = present.value_counts()
    # Of several values that are as frequent any will do, since none of them is a spike.
    value, records = counts.row(counts["count"].arg_max() or 0)
    mode = _Mode(value, records, is_spike)
    if values.series.dtype.is_temporal():
        is_suspect = _is_placeholder_date(mode)
    elif values.is_quantity:
        is_varied = counts.height >= MIN_VALUES or field.kind == "year"
        is_suspect = _is_placeholder_amount(values, mode) & is_varied
    else:
        is_suspect = _is_placeholder_text() & (field.kind in {"text", "decimal"})
    if (
        _should_vary(field)
        and not _has_constant(rule)
        and len(present) >= MIN_VALUES
        and mode.records >= 0.95 * len(present)
    ):
        is_suspect |= pl.col("value") == mode.value
    if values.is_quantity and _runs_down_to_zero(values):
        is_suspect &= ~pl.col("value").is_in(ZEROS)
    placeholders = counts.filter(is_suspect & ~pl.col("value").is_in(_values_in_schema(field)))
    if placeholders.is_empty():
        return None
    records = int(placeholders["count"].sum())
    return Symptom(
        f"{records:,} of {len(present):,} sampled values of {field.name} look like a placeholder for a missing value. "
        f"If they are, drop them with {_setting(field, rule, 'nulls=VALUE')} and --allow-loss.",
        placeholders.sort("count", "value", descending=True)["value"].head(MAX_SHOWN_VALUES).to_list(),
        records,
    )


def _has_spike(profile: ColumnProfile) -> bool:
    most, runner_up, *_ = [*profile.top_counts, 1]
    return most >= max(3, 5 * runner_up)


def _is_placeholder_date(mode: _Mode) -> pl.Expr:
    value = pl.col("value")
    is_spike_on_epoch = value.str.contains(EPOCH_DATES) & (value == mode.value) & mode.is_spike
    return value.str.contains(IMPOSSIBLE_DATES) | is_spike_on_epoch


def _is_placeholder_amount(values: ColumnValues, mode: _Mode) -> pl.Expr:
    value = pl.col("value")
    is_extreme = float(mode.value) in (values.series.min(), values.series.max())
    min_zero_share = 0.05 if _zero_is_unlikely(values) else 0.5
    is_special_number = value.str.contains(PLACEHOLDER_AMOUNTS) & is_extreme
    is_frequent_zero = value.is_in(ZEROS) & (mode.records >= min_zero_share * values.text.count())
    return (is_special_number | is_frequent_zero) & (value == mode.value) & mode.is_spike


def _is_placeholder_text() -> pl.Expr:
    # Short words, such as NA, are also codes.
    tokens = [token for token in USUAL_NULLS if token == "null" or not token.isalpha() or len(token) > 4]
    return pl.col("value").str.to_lowercase().is_in(tokens)


def _zero_is_unlikely(values: ColumnValues) -> bool:
    """A count runs down to 0 by way of 1 and 2. A price or a year does not, and a coordinate is never exactly 0."""
    profile = values.profile
    if min(profile.numbers, default=0) < 0 and profile.integer_share < 0.5:
        return True
    amounts = profile.absolute_numbers
    return bool(amounts) and amounts[len(amounts) // 20] > max(MAX_NEAR_ZERO, amounts[len(amounts) // 2] / 20)


def _runs_down_to_zero(values: ColumnValues) -> bool:
    """Tell whether the other values come close to zero, as rainfall does. Any number of zeros is then true."""
    amounts = values.profile.absolute_numbers
    return bool(amounts) and amounts[len(amounts) // 20] <= MAX_NEAR_ZERO and not _zero_is_unlikely(values)


def _should_vary(field: FieldSpec) -> bool:
    if field.kind == "text" and not WORDS_FOR_ONE_VALUE.isdisjoint(words(field.name)[-2:]):
        return False
    return field.kind not in KINDS_WITH_FEW_VALUES and "const" not in field.spec and "enum" not in field.spec


def _has_constant(rule: Rule | None) -> bool:
    """Tell whether a case supplies a value, which is then meant to repeat."""
    return rule is not None and any(case.rule.constant is not None for case in rule.all_cases)


def _values_in_schema(field: FieldSpec) -> list[str]:
    """Return the field's examples and its default, as text. An integer is also given as a float."""
    given = [value for value in (*field.examples, field.spec.get("default")) if value is not None]
    if field.kind == "decimal":
        given += numbers_among(given, field)
    return [str(value) for value in given] + [f"{value}.0" for value in given if type(value) is int]


def is_code(field: FieldSpec) -> bool:
    return is_identifier(field) or (field.kind in {"text", "country"} and "pattern" in field.spec)


def find_duplicate_keys(field: FieldSpec, values: ColumnValues, *, is_whole_source: bool) -> Symptom | None:
    """Look for repeats in a field that should be unique. `is_whole_source` says that `values` has every record."""
    distinct_share = values.profile.distinct_share
    # A code that is nearly unique was meant to be unique. A sample cannot show that.
    is_nearly_unique = is_code(field) and distinct_share >= 0.98 and is_whole_source
    if distinct_share == 1 or not (is_key(field) or is_nearly_unique):
        return None
    present = values.text.drop_nulls()
    repeats = present.filter(~present.is_first_distinct())
    return Symptom(
        f"{len(repeats):,} of {len(present):,} sampled values of {field.name} repeat that of an earlier record. "
        "If the field should be unique, ask the partner.",
        repeats.unique(maintain_order=True).head(MAX_SHOWN_VALUES).to_list(),
        len(repeats),
    )


def find_garbled_text(field: FieldSpec, values: ColumnValues) -> Symptom | None:
    if values.is_quantity:
        return None
    garbled = values.text.filter(values.text.str.contains(GARBLED))
    if garbled.is_empty():
        return None
    with_context = f"((?s:.){{0,20}}(?:{GARBLED})(?s:.){{0,12}})"
    return Symptom(
        f"{len(garbled):,} of {values.profile.count:,} sampled values of {field.name} have lost or garbled characters. "
        "The encoding may be wrong: try --read encoding=NAME, or ask the partner.",
        garbled.head(MAX_SHOWN_VALUES).str.extract(with_context).to_list(),
        len(garbled),
    )
