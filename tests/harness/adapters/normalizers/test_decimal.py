"""Exact decimals, from the schema that asks for one to the text that is written, and the sign of any number."""

from decimal import Decimal
from typing import Annotated

import polars as pl
import pytest
from jsonschema import Draft202012Validator
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from ratchet.adapters.rules.converter import Converter, to_json
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.keywords import simplify
from ratchet.adapters.values import cells as cell_parsing
from ratchet.adapters.values.decimals import decimal_text, decimal_type, exact_decimal
from ratchet.workspace.errors import InputError

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
DECIMAL = {"anyOf": [NUMBER, TEXT]}
START = r"^(?!^[-+.]*$)[+-]?0*"
# What pydantic writes for these values of max_digits and decimal_places: 2.12, then 2.14 in each mode.
PATTERNS = {
    (None, None): [
        START + r"\d*\.?\d*$",
        r"^[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)$",
    ],
    (None, 2): [
        START + r"\d*\.?\d{0,2}0*$",
        r"^-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]{1,2}0*)?|0E[+-][1-9][0-9]*|[1-9](?:\.[0-9]+)?E\+[1-9][0-9]*)$",
    ],
    (5, None): [START + r"(?:\d{0,5}|(?=[\d.]{1,6}0*$)\d*\.\d*0*$)"],
    (7, 2): [
        START + r"(?:\d{0,5}|(?=[\d.]{1,8}0*$)\d{0,5}\.\d{0,2}0*$)",
        r"^-?(?:(?:0|[1-9][0-9]{0,4})(?:\.[0-9]{1,2}0*)?|0E[+-][1-9][0-9]*|[1-9](?:\.[0-9]+)?E\+[1-4])$",
    ],
}


@pytest.fixture(autouse=True)
def every_step_in_polars(monkeypatch):
    monkeypatch.setattr(cell_parsing, "MAX_CELLS_TO_REWRITE", 0)


def limited(**limits):
    return {"anyOf": [NUMBER | limits, TEXT]}


def written(cells, spec=DECIMAL, normalizer="decimal", **options):
    """Return what JSON gets for each cell, which is the same from a column as from the cell alone."""
    converter = Converter(Rule(column="c", normalizer=normalizer, **options), FieldSpec("amount", spec), None)
    values = converter.convert(pl.Series(cells))["value"]
    result = [to_json(outcome.value) for outcome in converter.outcomes(cells)]
    assert repr(to_json(values)) == repr(result)
    if normalizer == "decimal":
        assert decimal_text(values, values.dtype).to_list() == result
    return result


@pytest.mark.parametrize(
    ("name", "spec", "kind"),
    [
        ("reading", TEXT | {"pattern": r"^-?\d+(\.\d{1,2})?$"}, "decimal"),
        ("unit_price", TEXT | {"pattern": r"^\d+\.\d\d$"}, "decimal"),
        ("diagnosis", TEXT | {"pattern": r"^\d+(\.\d{1,2})?$"}, "text"),
        ("amount", DECIMAL, "decimal"),
        ("amount", {"anyOf": [NUMBER, TEXT, {"type": "null"}]}, "decimal"),
        ("amount", TEXT | {"format": "decimal"}, "decimal"),
        ("amount", {"type": ["string", "number"], "minimum": 0}, "decimal"),
        ("amount", NUMBER | {"format": "decimal"}, "number"),
        ("amount", {"type": ["number", "string"]}, "text"),
        ("amount", {"anyOf": [TEXT, NUMBER]}, "text"),
        ("amount", {"anyOf": [{"type": "integer"}, TEXT]}, "text"),
        ("amount", {"anyOf": [NUMBER, TEXT | {"enum": ["auto"]}]}, "text"),
        ("result", DECIMAL | {"examples": [4.5, "<0.1"]}, "text"),
        ("order_id", DECIMAL, "text"),
        ("release", TEXT | {"pattern": r"^\d+\.\d+$"}, "text"),
    ],
)
def test_a_decimal_is_told_from_a_number_or_a_text(name, spec, kind):
    assert FieldSpec(name, simplify(spec)).kind == kind


@pytest.mark.parametrize(
    ("spec", "options", "expected"),
    [
        (DECIMAL, {"currency": "$"}, {"$12345678901234567.89": "12345678901234567.89", "(1,234.5)": "-1234.50"}),
        (DECIMAL, {}, {"-0.0": "0.00", "100": "100.00", "1e-7": "0.0000001", "1e-19": None, "1e20": None, "x": None}),
        (DECIMAL, {"scale": 0.1}, {"3": "0.30", "123456789012345678901": "12345678901234567890.10"}),
        (DECIMAL, {"unit": "lb", "to_unit": "kg"}, {"2.5": "1.133980925"}),
        (DECIMAL, {"unit": "m", "to_unit": "ft"}, {"1": None, "0.3048": "1.00"}),
        (limited(multipleOf=0.05), {}, {"1.1": "1.10", "1.100": "1.10", "1.12": None, "1.105": None}),
        (limited(multipleOf=0.01), {"decimals": 2}, {"1.005": "1.01", "-0.001": "0.00"}),
        (limited(multipleOf=5), {}, {"15.0": "15", "16": None}),
        (limited(minimum=0.1, exclusiveMaximum=1e300), {}, {"0.1": "0.10", "0.099999999999999999": None}),
        (limited(exclusiveMinimum=0.0, maximum=0.3), {}, {"0": None, "0.3": "0.30", "0.300000000000000001": None}),
        (TEXT, {}, {"7.125": "7.125"}),
        (TEXT | {"pattern": r"^\d+\.\d{3}$"}, {}, {"7.5": "7.500", "-7.5": None}),
        (TEXT | {"pattern": r"^\d+(\.\d{1,30})?$"}, {"currency": "$"}, {"$7.5": "7.5" + "0" * 29, "$999999999": None}),
    ],
)
def test_a_decimal_is_exact_and_held_to_its_schema(spec, options, expected):
    assert written(list(expected), spec, **options) == list(expected.values())


@pytest.mark.parametrize(("digits", "places"), PATTERNS)
def test_a_value_is_produced_just_if_pydantic_takes_it(digits, places):
    limits = Field(max_digits=digits, decimal_places=places)
    model = TypeAdapter(Annotated[Decimal, limits])
    cells = ["0", "-0.5", "0.12345", "0.012345", "12.500", "123.456", "99999", "-99999.99", "100000", "1000.1"]

    def is_valid(cell):
        try:
            return model.validate_python(cell) is not None
        except ValidationError:
            return False

    strings = [TEXT | {"pattern": pattern} for pattern in PATTERNS[digits, places]]
    behind_validator = TypeAdapter(Annotated[Decimal, AfterValidator(abs), limits]).json_schema()
    specs = [*strings, *({"anyOf": [NUMBER, string]} for string in strings)]
    if "max_digits" in behind_validator:
        specs.append(behind_validator)
    for spec in specs:
        assert FieldSpec("amount", spec).kind == "decimal"
        assert decimal_type(FieldSpec("amount", spec)) == pl.Decimal(38, places or 18)
        texts = written(cells, spec)
        assert [text is not None for text in texts] == list(map(is_valid, cells))
        assert all(Draft202012Validator(spec).is_valid(text) and is_valid(text) for text in texts if text)


@pytest.mark.parametrize("value", ["NaN", "-Infinity", "1E+999999999", "1E-999999999", "0.001"])
def test_a_value_that_does_not_fit_is_never_rounded(value):
    with pytest.raises(cell_parsing.CellError):
        exact_decimal(Decimal(value), pl.Decimal(38, 2))


def test_a_field_of_json_numbers_takes_no_decimal():
    with pytest.raises(InputError, match="writes a string in JSON"):
        written(["1"], NUMBER)


def test_other_normalizers_still_fill_a_decimal_in_their_own_way():
    assert written(["1.5", "banana"], normalizer="text") == ["1.5", "banana"]
    assert written(["1.5", "banana"], normalizer="number") == [1.5, None]


def test_the_items_of_a_list_are_decimals():
    spec = {"type": "array", "items": limited(minimum=0)}
    assert written(["1.5; 2", "[0.1]", "1;-1"], spec, "list") == [["1.50", "2.00"], ["0.10"], None]


@pytest.mark.parametrize(
    ("normalizer", "spec", "make"),
    [("integer", {"type": "integer"}, int), ("number", NUMBER, float), ("decimal", DECIMAL, "{}.00".format)],
)
@pytest.mark.parametrize(
    ("sign", "expected"), [("negative", [-5, -5, -1000]), ("positive", [5, 5, 1000]), ("flip", [-5, 5, 1000])]
)
def test_a_sign_is_given_to_all_but_zero(normalizer, spec, make, sign, expected):
    values = written(["5", "-5", "(1,000)", "0", "-0", "(0)"], spec, normalizer, sign=sign)
    assert repr(values) == repr([make(number) for number in (*expected, 0, 0, 0)])


def test_a_sign_comes_before_the_limits_of_the_schema_and_of_the_type():
    assert written(["-5", "5"], limited(minimum=0), sign="flip") == ["5.00", None]
    assert written([str(-(2**63)), str(2**63)], {"type": "integer"}, "integer", sign="flip") == [None, -(2**63)]
    long = "12345678901234567890.123456789012345678"
    assert written([long, f"({long})"], sign="flip") == [f"-{long}", long]


@pytest.mark.parametrize(
    ("name", "spec", "header", "cell", "expected"),
    [
        ("amount", DECIMAL, "Betrag", "1.234,5 €", "1234.50"),
        ("rate", limited(maximum=1.0), "Rate", "12%", "0.12"),
        ("rate", DECIMAL | {"examples": ["7.5"]}, "Rate", "12%", "12.00"),
        ("weight_kg", DECIMAL, "Weight (oz)", "1", "0.028349523125"),
        ("weight_kg", limited(multipleOf=0.01), "Weight (lb)", "1", "0.45"),
        ("height_ft", DECIMAL, "Height (m)", "1", "3.280839895"),
    ],
)
def test_a_decimal_is_fitted_as_a_number_is(name, spec, header, cell, expected):
    field = FieldSpec(name, spec)
    fitted = fit(header, pl.Series([cell]), field, None)
    assert not fitted.problem
    assert to_json(Converter(fitted.rule, field, None).outcome(cell).value) == expected


def test_decimals_are_matched_rescaled_and_warned_of_as_numbers_are(partners):
    cost = DECIMAL | {"description": "Cost of building it.", "examples": ["42000000.00"]}
    partners.use_schema({"id": TEXT, "name": TEXT, "cost": cost})
    partners.onboard("first", upkeep=None)
    partners.onboard("second", upkeep=None, cost=lambda bridge: f"{bridge['cost'] / 1e6:.6f}")
    rule = partners.source("second").adapter.fields["cost"]
    assert (rule.normalizer, rule.scale) == ("decimal", 10**6)
    partners.onboard("third", upkeep=None, cost=lambda bridge: bridge["cost"] if bridge["span"] > 150 else "-999.99")
    assert partners.warnings("third", "placeholder")["cost"]
