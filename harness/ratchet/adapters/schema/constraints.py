"""Whether a value satisfies its field's schema: the usual keywords directly, all others through jsonschema."""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.normalizers.texts import EMAIL, PLAIN_EMAIL
from ratchet.adapters.schema.keywords import ASSERTIONS, Spec, matcher
from ratchet.adapters.values.registers import COUNTRIES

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
_DIRECT = {"type", "enum", "pattern", "format", *_BOUNDS, *_LENGTHS, *_SIZES}
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+").fullmatch


def to_json(value: object) -> JsonValue:
    """One of a converter's values as `run` writes it."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | pl.Series):
        return [to_json(item) for item in value]
    assert value is None or isinstance(value, str | int | float)
    return value


def _parses(shape: str, parse: Callable[[str], object]) -> Callable[[str], bool]:
    def test(text: str) -> bool:
        with suppress(ValueError):
            return bool(re.fullmatch(shape, text) and parse(text) is not None)
        return False

    return test


def _address(text: str) -> object:
    from ipaddress import ip_address

    return ip_address(text)


def _country_code(form: str) -> Callable[[str], bool]:
    return lambda text: text.isupper() and COUNTRIES.form_of(text) == form


_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_LABEL, _OCTET = "[A-Za-z0-9][A-Za-z0-9-]{0,62}", "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
# For polars: values that are sure to be in a format. Any other is tested by itself.
_SURE = {
    "uuid": f"^{_UUID}$",
    "hostname": rf"^{_LABEL}(\.{_LABEL})*$",
    "ipv4": rf"^{_OCTET}(\.{_OCTET}){{3}}$",
    **dict.fromkeys(("email", "idn-email"), PLAIN_EMAIL),
    **dict.fromkeys(("uri", "url", "iri"), "^[A-Za-z][A-Za-z0-9+.-]*:[!-~]+$"),
}
_CLOCK = r"\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
# Each format that is checked: the normalizer whose values meet it already, and the test for any other's.
_FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "date": ("date", _parses(r"\d{4}-\d\d-\d\d", date.fromisoformat)),
    "date-time": ("datetime", _parses(rf"\d{{4}}-\d\d-\d\dT{_CLOCK}", datetime.fromisoformat)),
    "time": ("time", _parses(rf"{_CLOCK}?", time.fromisoformat)),
    **dict.fromkeys(("email", "idn-email"), ("email", EMAIL.fullmatch)),
    **dict.fromkeys(("uri", "url", "iri"), ("url", _URI)),
    "uuid": ("", re.compile(_UUID).fullmatch),
    "hostname": ("", re.compile(r"(?!-)[A-Za-z0-9-]{1,63}(\.(?!-)[A-Za-z0-9-]{1,63})*\.?").fullmatch),
    "ipv4": ("", _parses(r"[0-9.]+", _address)),
    "ipv6": ("", _parses(r".*:.*", _address)),
    "iso3166-alpha-2": ("country", _country_code("alpha_2")),
    "iso3166-alpha-3": ("country", _country_code("alpha_3")),
}


class Constraints:
    """The demands of one spec on values of one type. The type itself is the engine's to check."""

    def __init__(self, spec: Spec, dtype: pl.DataType, normalizer: str) -> None:
        # Each demand as a test of one value, a test of a column where there is one, and what a failure is called.
        self._demands: list[tuple[Callable[[Any], object], Callable[[pl.Series], pl.Series] | None, str]] = []
        self._temporal = dtype.is_temporal()
        if dtype.is_numeric():
            self._limit(spec, _BOUNDS, lambda value: value, lambda column: column)
        elif isinstance(dtype, pl.List):
            self._limit(spec, _SIZES, len, lambda column: column.list.len())
        elif dtype != pl.Boolean:
            self._limit(spec, _LENGTHS, len, lambda column: column.str.len_chars())
            self._shape(spec, normalizer)
        if "enum" in spec:
            self._members(spec["enum"], dtype)
        # The list normalizer checks each item, and so can say which demand an item broke.
        direct = _DIRECT if "prefixItems" in spec else {*_DIRECT, "items"}
        rest = {keyword: spec[keyword] for keyword in spec if keyword in ASSERTIONS and keyword not in direct}
        self._rest = _validator(spec) if rest else None
        self.vectorised = not rest and all(column_test for _, column_test, _ in self._demands)
        self.none = not (rest or self._demands)

    def broken(self, value: Any) -> str:
        """The first demand that the value breaks, or an empty string."""
        if self._temporal:
            value = to_json(value)
        for test, _, why in self._demands:
            if not test(value):
                return why
        return self._rest(to_json(value)) if self._rest else ""

    def tests(self, values: pl.Series) -> list[pl.Series]:
        """For each demand, values that are sure to meet it. Only for constraints that are `vectorised`."""
        if self._temporal and self._demands:
            whole = isinstance(values.dtype, pl.Date)
            values = values.dt.to_string("%Y-%m-%d" if whole else "%Y-%m-%dT%H:%M:%S%.6fZ").str.replace(r"\.0+Z", "Z")
        return [test(values) for _, test, _ in self._demands if test]

    def _limit(
        self,
        spec: Spec,
        keywords: dict[str, tuple[Any, str]],
        measure: Callable[[Any], Any],
        measure_all: Callable[[pl.Series], pl.Series],
    ) -> None:
        def add(compare: Callable[[Any, Any], Any], limit: float, why: str) -> None:
            # Beyond 2**53 polars would compare integers and floats as floats.
            exact = abs(limit) < 2**53

            def test_all(column: pl.Series) -> pl.Series:
                return pl.select(compare(pl.lit(measure_all(column)), limit)).to_series()

            self._demands.append((lambda value: compare(measure(value), limit), test_all if exact else None, why))

        for keyword, (compare, why) in keywords.items():
            if keyword in spec:
                add(compare, spec[keyword], why.format(spec[keyword]))

    def _shape(self, spec: Spec, normalizer: str) -> None:
        if pattern := spec.get("pattern"):
            test, native = matcher(pattern)
            test_all = (lambda column: column.str.contains(pattern)) if native else None
            self._demands.append((test, test_all, f"does not match the pattern {pattern}"))
        if (written := spec.get("format")) in _FORMATS and _FORMATS[written][0] != normalizer:
            sure = (lambda column: column.str.contains(_SURE[written])) if written in _SURE else None
            self._demands.append((_FORMATS[written][1], sure, f"is not in the format {written}"))

    def _members(self, enum: list[Any], dtype: pl.DataType) -> None:
        why = "is not one of the schema's values"
        if dtype == pl.String:
            texts = [member for member in enum if isinstance(member, str)]
            self._demands.append((set(texts).__contains__, lambda column: column.is_in(texts), why))
        else:
            # In Python true equals 1; in JSON it does not.
            members = [member for member in enum if isinstance(member, bool) == (dtype == pl.Boolean)]
            self._demands.append((lambda value: to_json(value) in members, None, why))


def _validator(spec: Spec) -> Callable[[JsonValue], str]:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def keyword(kinds: tuple[type, ...], holds: Callable[[Any, Any], object]) -> Callable[..., Iterator[Any]]:
        def check(_: object, demand: Any, value: Any, __: object) -> Iterator[ValidationError]:
            if type(value) in kinds and not holds(demand, value):
                yield ValidationError("")

        return check

    ours = {
        # As the decimals that they were written as: in floats, 0.07 is no multiple of 0.01.
        "multipleOf": keyword((int, float), lambda step, value: _exact(value) % _exact(step) == 0),
        "pattern": keyword((str,), lambda pattern, value: matcher(pattern)[0](value)),
        "format": keyword((str,), lambda name, value: name not in _FORMATS or _FORMATS[name][1](value)),
    }
    validator = validators.extend(Draft202012Validator, ours)(spec)  # type: ignore[no-untyped-call]

    def broken(value: JsonValue) -> str:
        error = next(validator.iter_errors(value), None)
        return f'breaks the schema\'s "{error.validator}"' if error else ""

    return broken


def _exact(number: float) -> Fraction:
    return Fraction(Decimal(repr(number)))
