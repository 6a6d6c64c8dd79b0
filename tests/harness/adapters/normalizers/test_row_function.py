"""Python normalizers that get several columns of a row, and those that return a Decimal."""

import json
from decimal import Decimal

import pytest

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory

CODE = b"""from decimal import Decimal

def each(row):
    if not row["Qty"]:
        raise ValueError("no quantity")
    return Decimal(row["Total"]) / Decimal(row["Qty"])

def evaluated(value):
    return eval(value)
"""
FILES = InMemory({"adapters/own.py": CODE})
EACH = {"columns": ["Total", "Qty"], "normalizer": "python", "row_function": "own:each"}


def outcomes(*rows, **options):
    converter = Converter(Rule(**EACH, **options), FieldSpec("each", {"type": "string"}), FILES)
    return converter.outcomes([row and json.dumps(dict(zip(EACH["columns"], row, strict=True))) for row in rows])


def test_it_gets_its_columns_by_header_and_a_null_token_as_a_blank():
    assert outcomes(("20000000000000000.02", "2"), ("1", ""), ("1", "n/a"), ("n/a", ""), "", nulls="n/a") == [
        (PRODUCED, "10000000000000000.01", ""),
        *[(FAILED, None, "is refused by own:each (no quantity)")] * 2,
        (DROPPED, None, ""),
        (EMPTY, None, ""),
    ]


@pytest.mark.parametrize(("row", "cause"), [(("junk", "1"), "not a plain number"), (("1", "0"), "division by zero")])
def test_an_error_of_arithmetic_is_a_crash_that_says_what_to_do(row, cause):
    with pytest.raises(InputError, match=f"adapters/own.py:6: .*{cause}.*catch it and raise ValueError"):
        outcomes(row)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"function": "own:each"}, "not both"),
        ({"row_function": None}, "needs function"),
        ({"join": ""}, "does not take join"),
        ({"extract": "a"}, "does not take extract"),
        ({"remove": "$"}, "does not take remove"),
        ({"lookup": {"a": "b"}}, "does not take lookup"),
        ({"columns": [], "constant": "a"}, "does not take constant"),
    ],
)
def test_options_for_one_cell_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        Rule(**EACH | options)


def returned(spec, *expressions):
    rule = Rule(column="c", normalizer="python", function="own:evaluated")
    return [outcome.value for outcome in Converter(rule, FieldSpec("field", spec), FILES).outcomes(expressions)]


def test_a_decimal_fills_a_number_if_it_is_one():
    decimals = [f"Decimal('{text}')" for text in ("1.25", "1E+2", "sNaN", "Infinity", "1E+999999999")]
    assert returned({"type": "number"}, *decimals) == [1.25, 100.0, None, None, None]


def test_a_decimal_field_takes_any_exact_number_and_never_rounds():
    money = {"type": ["number", "string"], "format": "decimal", "multipleOf": 0.01}
    good = ["Decimal('20000000000000000.01')", "7", "' -1.50'", "0.1", "1e16"]
    assert returned(money, *good) == list(map(Decimal, ["20000000000000000.01", "7", "-1.5", "0.1", "1e16"]))
    bad = ["Decimal(1) / 3", "0.1 + 0.2", "'1,5'", "'1_0'", "True", "float('nan')", "Decimal('NaN')", "10**40"]
    assert returned(money, *bad) == [None] * len(bad)
