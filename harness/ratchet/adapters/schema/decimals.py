"""Exact decimals in a schema. JSON Schema has no such type, so pydantic writes a number or a string."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from ratchet.adapters.schema.keywords import Spec, compile_pattern, intersect, types_of
from ratchet.adapters.values.words import MONEY_WORDS, words

PRECISION = 38
NUMBER_KEYWORDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
# For a field that has a validator, pydantic writes the limits under its own names.
_PYDANTIC_KEYWORDS = dict(zip(("ge", "le", "gt", "lt", "multiple_of"), NUMBER_KEYWORDS, strict=True))
_PYDANTIC_2_12_START = "^(?!^[-+.]*$)"
PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_ID_WORDS = {
    *("id", "ids", "identifier", "identifiers", "uid", "code", "codes", "key", "keys", "sku", "skus", "barcode"),
    *("ean", "gtin", "upc", "isbn", "ref", "reference", "number", "no", "nr", "account", "phone", "zip", "postcode"),
    *("zipcode", "version", "name", "label"),
}


class DigitLimits(NamedTuple):
    """The most digits that a value may have, where the schema says. Zeros that only pad it do not count."""

    whole: int | None = None
    places: int | None = None
    total: int | None = None


def is_decimal(name: str, spec: Spec, examples: list[object]) -> bool:
    """Return whether the schema means an exact decimal, and not merely a value that may be a number or a text."""
    if "string" not in types_of(spec):
        return False
    text = _as_type(spec, "string")
    if "enum" in text or text.get("format", "decimal") != "decimal":
        return False
    if "format" in text or _is_pydantic_pattern(text.get("pattern", "")):
        return True
    branches = [branch.get("type") for branch in _branches(spec)] or spec.get("type", [])
    if not all(PLAIN_NUMBER.fullmatch(str(example)) for example in examples):
        return False
    is_id = bool(_ID_WORDS.intersection(words(name)[-1:]))
    if branches not in (["number", "string"], ["string", "number"]):
        return not is_id and "pattern" in text and _is_pattern_of_amounts(name, text["pattern"])
    if "pattern" in text:
        return _is_pattern_of_numbers(text["pattern"])
    # pydantic puts the number first, and limits only that. It writes `float | str` alike, so the name has a say.
    has_pydantic_form = bool(_branches(spec)) and branches[0] == "number"
    return not is_id and (has_pydantic_form or bool(number_limits(spec)))


def number_limits(spec: Spec) -> dict[str, Decimal]:
    """Return the bounds and the step of a decimal by their keywords, each with the digits that the schema wrote."""
    number = _as_type(spec, "number")
    limits = {keyword: number.get(name) for name, keyword in _PYDANTIC_KEYWORDS.items()}
    limits |= {keyword: number[keyword] for keyword in NUMBER_KEYWORDS if keyword in number}
    exact = {keyword: Decimal(str(limit)) for keyword, limit in limits.items() if PLAIN_NUMBER.fullmatch(str(limit))}
    return {keyword: limit for keyword, limit in exact.items() if keyword != "multipleOf" or limit > 0}


def digit_limits(spec: Spec) -> DigitLimits:
    """Return what pydantic's `max_digits` and `decimal_places`, or a pattern to that effect, allow."""
    total, places = (spec.get(name) for name in ("max_digits", "decimal_places"))
    total, places = (count if type(count) is int and count >= 0 else None for count in (total, places))
    if total is not None and places is not None:
        return DigitLimits(max(0, total - places), places)
    if total is not None or places is not None:
        return DigitLimits(None, places, total)
    pattern = _as_type(spec, "string").get("pattern")
    return _limits_in_pattern(pattern) if pattern else DigitLimits()


def stated_places(spec: Spec) -> int | None:
    """Return how many decimal places the schema gives a value, or None if it does not say."""
    places = digit_limits(spec).places
    if places is None and (step := number_limits(spec).get("multipleOf")):
        places = len(format(step, "f").partition(".")[2].rstrip("0"))
    return places if places is not None and places < PRECISION else None


def text_spec(spec: Spec) -> Spec:
    """Return what the text of a decimal must satisfy, beyond the limits on its value and its digits."""
    text = _as_type(spec, "string")
    # Such a pattern says no more than `digit_limits` does, and polars cannot run every one of them.
    implied = ("pattern",) if _is_pydantic_pattern(text.get("pattern", "")) else ()
    return {keyword: value for keyword, value in text.items() if keyword not in (*NUMBER_KEYWORDS, *implied)}


def _branches(spec: Spec) -> list[Spec]:
    return list(spec.get("anyOf") or spec.get("oneOf") or [])


def _as_type(spec: Spec, json_type: str) -> Spec:
    """Return the schema with its alternatives replaced by the one for this type, if there is just one."""
    fitting = [branch for branch in _branches(spec) if json_type in types_of(branch)]
    if len(fitting) != 1:
        return spec
    replaced = ("type", "anyOf" if "anyOf" in spec else "oneOf")
    return intersect({keyword: value for keyword, value in spec.items() if keyword not in replaced}, fitting[0])


def _is_pydantic_pattern(pattern: str) -> bool:
    """From 2.14, pydantic's patterns have no fixed start, but each spells out the exponent as no person would."""
    has_exponent = "|0E[+-][1-9][0-9]*" in pattern or r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)" in pattern
    is_later_form = has_exponent and pattern.startswith(("^-?(?:", "^[+-]?(?:")) and _is_pattern_of_numbers(pattern)
    return is_later_form or pattern.startswith(_PYDANTIC_2_12_START)


def _is_pattern_of_amounts(name: str, pattern: str) -> bool:
    """A code such as 250.01 has the pattern of a number too, but has no sign, and is not named like money."""
    is_signed = any(map(compile_pattern(pattern).matches, ("-1.0", "-1.00")))
    return _is_pattern_of_numbers(pattern) and (is_signed or not MONEY_WORDS.isdisjoint(words(name)))


def _is_pattern_of_numbers(pattern: str) -> bool:
    matches = compile_pattern(pattern).matches
    allows_numbers = any(map(matches, ("0.0", "0.00", "0.000", "0.0000")))
    return allows_numbers and not any(map(matches, ("a", "A1", "1a", "1.1.1", "1-1")))


@cache
def _limits_in_pattern(pattern: str) -> DigitLimits:
    """Find the limits by trying numbers of every length, since each version of pydantic words them differently."""
    # pydantic 2.12 leaves one alternative open at its end, which lets any text through.
    matches = compile_pattern(f"(?:{pattern})$" if pattern.startswith(_PYDANTIC_2_12_START) else pattern).matches

    def allows(whole: int, places: int) -> bool:
        return bool(matches(("9" * whole or "0") + ("." + "9" * places if places else "")))

    lengths = range(PRECISION + 1)
    allowed = [(whole, places) for whole in lengths for places in lengths if allows(whole, places)]
    if not allowed:
        return DigitLimits()
    whole, places = map(max, zip(*allowed, strict=True))
    if (whole, places) not in allowed:
        return DigitLimits(total=max(map(sum, allowed)))
    return DigitLimits(whole if whole < PRECISION else None, places if places < PRECISION else None)
