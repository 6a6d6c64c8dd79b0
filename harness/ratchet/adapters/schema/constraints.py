"""Whether a value satisfies its field's schema: the usual keywords directly, all others through jsonschema."""

import math
import operator
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.schema.decimals import PRECISION, digit_limits, number_limits, text_spec
from ratchet.adapters.schema.formats import FORMATS
from ratchet.adapters.schema.keywords import ASSERTIONS, Spec, compile_pattern
from ratchet.adapters.values.decimals import decimal_text, text_of_decimal

_BOUNDS = {
    "minimum": (operator.ge, "is under the minimum of {}"),
    "maximum": (operator.le, "is over the maximum of {}"),
    "exclusiveMinimum": (operator.gt, "is not above {}"),
    "exclusiveMaximum": (operator.lt, "is not below {}"),
}
_LENGTHS = {
    "minLength": (operator.ge, "is shorter than {} characters"),
    "maxLength": (operator.le, "is longer than {} characters"),
}
_SIZES = {"minItems": (operator.ge, "has fewer than {} items"), "maxItems": (operator.le, "has more than {} items")}
_CHECKED_DIRECTLY = {"type", "enum", "pattern", "format", *_BOUNDS, *_LENGTHS, *_SIZES}

ColumnTest = Callable[[pl.Series], pl.Series]


class _Constraint(NamedTuple):
    test: Callable[[Any], object]
    column_test: ColumnTest | None  # true for the values that are sure to pass; None if polars cannot tell
    reason: str


def to_json(value: object) -> JsonValue:
    """Return one of a converter's values as `run` writes it."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return text_of_decimal(value)
    if isinstance(value, list | pl.Series):
        return [to_json(item) for item in value]
    assert value is None or isinstance(value, str | int | float)
    return value


class Constraints:
    """What one spec demands of values of one type. The type itself is for the converter to check."""

    def __init__(self, spec: Spec, dtype: pl.DataType, normalizer: str) -> None:
        self._is_temporal = dtype.is_temporal()
        self._direct = _direct_constraints(spec, dtype, normalizer)
        if dtype.is_decimal():
            spec = text_spec(spec)
        other_keywords = (spec.keys() & ASSERTIONS) - _CHECKED_DIRECTLY
        if "prefixItems" not in spec:
            # The list normalizer checks each item, and so can say which constraint an item broke.
            other_keywords.discard("items")
        self._validate = _jsonschema_validator(spec) if other_keywords else None
        self.vectorised = not other_keywords and all(constraint.column_test for constraint in self._direct)
        self.is_empty = not (other_keywords or self._direct)

    def violation(self, value: Any) -> str:
        """Return the first constraint that the value breaks, in words, or an empty string."""
        if self.is_empty:
            return ""
        if self._is_temporal:
            value = to_json(value)
        for test, _, reason in self._direct:
            if not test(value):
                return reason
        return self._validate(to_json(value)) if self._validate else ""

    def sure_to_pass(self, values: pl.Series) -> list[pl.Series]:
        """Return for each constraint a mask of the values that are sure to meet it. They must be `vectorised`."""
        if self._is_temporal and self._direct:
            layout = "%Y-%m-%d" if values.dtype == pl.Date else "%Y-%m-%dT%H:%M:%S%.6fZ"
            values = values.dt.to_string(layout).str.replace(r"\.0+Z", "Z")
        return [column_test(values) for _, column_test, _ in self._direct if column_test]


def _direct_constraints(spec: Spec, dtype: pl.DataType, normalizer: str) -> list[_Constraint]:
    if isinstance(dtype, pl.Decimal):
        of_text = _direct_constraints(text_spec(spec), pl.String(), normalizer)
        return [*_decimal_limits(spec, dtype.scale), *map(_on_decimal_text, of_text)]
    constraints = []
    if dtype.is_numeric():
        constraints += _limits(spec, _BOUNDS, lambda value: value, lambda column: column)
    elif isinstance(dtype, pl.List):
        constraints += _limits(spec, _SIZES, len, lambda column: column.list.len())
    elif dtype != pl.Boolean:
        constraints += _limits(spec, _LENGTHS, len, lambda column: column.str.len_chars())
        constraints += _pattern_and_format(spec, normalizer)
    if "enum" in spec:
        constraints.append(_membership(spec["enum"], dtype))
    return constraints


def _limits(
    spec: Spec, keywords: dict[str, tuple[Any, str]], measure: Callable[[Any], Any], measure_column: ColumnTest
) -> list[_Constraint]:
    def constraint(limit: float, compare: Callable[[Any, Any], Any], reason: str) -> _Constraint:
        def column_test(column: pl.Series) -> pl.Series:
            return pl.select(compare(pl.lit(measure_column(column)), limit)).to_series()

        # Beyond 2**53 polars would compare integers and floats as floats.
        is_exact = abs(limit) < 2**53
        return _Constraint(
            lambda value: compare(measure(value), limit), column_test if is_exact else None, reason.format(limit)
        )

    return [constraint(spec[keyword], *keywords[keyword]) for keyword in keywords if keyword in spec]


def _decimal_limits(spec: Spec, scale: int) -> list[_Constraint]:
    """Return the limits on a decimal's value and digits. Its type already holds it to the schema's places."""
    limits = number_limits(spec)
    constraints = [
        _decimal_bound(Fraction(limits[keyword]), scale, compare, reason.format(f"{limits[keyword]:f}"))
        for keyword, (compare, reason) in _BOUNDS.items()
        if keyword in limits
    ]
    if step := limits.get("multipleOf"):
        constraints.append(_decimal_step(step, scale))
    digits = digit_limits(spec)
    if digits.whole is not None:
        reason = f"has more than {digits.whole} digits before the decimal mark"
        constraints.append(_decimal_bound(Fraction(10**digits.whole), scale, operator.lt, reason))
        constraints.append(_decimal_bound(Fraction(-(10**digits.whole)), scale, operator.gt, reason))
    if digits.total is not None:
        constraints.append(_decimal_digits(digits.total, scale))
    return constraints


def _decimal_bound(limit: Fraction, scale: int, compare: Callable[[Any, Any], Any], reason: str) -> _Constraint:
    """A column is compared as the whole numbers that it stores, so that polars rounds nothing."""
    to_whole = math.ceil if compare in (operator.ge, operator.lt) else math.floor
    stored = max(-(10**PRECISION), min(to_whole(limit * 10**scale), 10**PRECISION))
    return _Constraint(
        lambda value: compare(value, limit),
        lambda column: compare(column.to_physical(), pl.Series([stored], dtype=pl.Int128)),
        reason,
    )


def _decimal_step(step: Decimal, scale: int) -> _Constraint:
    stored = min((Fraction(step) * 10**scale).numerator, 10**PRECISION)
    return _Constraint(
        lambda value: Fraction(value) % Fraction(step) == 0,
        lambda column: column.to_physical() % pl.Series([stored], dtype=pl.Int128) == 0,
        f"is not a multiple of {step:f}",
    )


def _decimal_digits(limit: int, scale: int) -> _Constraint:
    def test(value: Decimal) -> bool:
        whole, _, places = f"{value:f}".partition(".")
        return len(whole.lstrip("-0") + places.rstrip("0")) <= limit

    def column_test(column: pl.Series) -> pl.Series:
        digits = column.cast(pl.String).str.strip_chars_start("-0")
        if not scale:
            return digits.str.len_bytes() <= limit
        return digits.str.strip_chars_end("0").str.len_bytes() <= limit + len(".")

    return _Constraint(test, column_test, f"has more than {limit} digits")


def _on_decimal_text(constraint: _Constraint) -> _Constraint:
    test, column_test, reason = constraint
    return _Constraint(
        lambda value: test(text_of_decimal(value)),
        (lambda column: column_test(decimal_text(column, column.dtype))) if column_test else None,
        reason,
    )


def _pattern_and_format(spec: Spec, normalizer: str) -> list[_Constraint]:
    constraints = []
    if pattern := spec.get("pattern"):
        compiled = compile_pattern(pattern)
        column_test = _contains(compiled.for_polars)
        constraints.append(_Constraint(compiled.matches, column_test, f"does not match the pattern {pattern}"))
    string_format = FORMATS.get(spec.get("format", ""))
    if string_format and string_format.met_by != normalizer:
        reason = f"is not in the format {spec['format']}"
        constraints.append(_Constraint(string_format.accepts, _contains(string_format.sure_pattern), reason))
    return constraints


def _contains(pattern: str | None) -> ColumnTest | None:
    return (lambda column: column.str.contains(pattern)) if pattern else None


def _membership(enum: list[Any], dtype: pl.DataType) -> _Constraint:
    reason = "is not one of the schema's values"
    if dtype == pl.String:
        texts = [member for member in enum if isinstance(member, str)]
        return _Constraint(set(texts).__contains__, lambda column: column.is_in(texts), reason)
    # In Python true equals 1; in JSON it does not.
    members = [member for member in enum if isinstance(member, bool) == (dtype == pl.Boolean)]
    return _Constraint(lambda value: to_json(value) in members, None, reason)


def _jsonschema_validator(spec: Spec) -> Callable[[JsonValue], str]:
    validator = _validator_class()(spec)

    def violation(value: JsonValue) -> str:
        error = next(validator.iter_errors(value), None)
        return f'breaks the schema\'s "{error.validator}"' if error else ""

    return violation


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators  # noqa: PLC0415  It is slow to import.

    def keyword(types: tuple[type, ...], holds: Callable[[Any, Any], object]) -> Callable[..., Iterator[Any]]:
        def check(validator: object, argument: Any, value: Any, schema: object) -> Iterator[ValidationError]:
            if type(value) in types and not holds(argument, value):
                yield ValidationError("")

        return check

    overrides = {
        # This compares the decimals as they were written: in floats, 0.07 is no multiple of 0.01.
        "multipleOf": keyword((int, float), lambda step, value: _exact(value) % _exact(step) == 0),
        "pattern": keyword((str,), lambda pattern, value: compile_pattern(pattern).matches(value)),
        "format": keyword((str,), lambda name, value: name not in FORMATS or FORMATS[name].accepts(value)),
    }
    return validators.extend(Draft202012Validator, overrides)  # type: ignore[no-untyped-call]


def _exact(number: float) -> Fraction:
    return Fraction(Decimal(repr(number)))
