"""From a column's evidence to a pinned rule, or to a question."""

import shlex

import polars as pl
import pytest

from ratchet.adapters.rules.converter import FAILED, PRODUCED, Converter, to_json
from ratchet.adapters.rules.fitting import fit, repair
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.files import InMemory

TEXT, NUMBER, INTEGER = ({"type": name} for name in ("string", "number", "integer"))
DATE, INSTANT, URL, CODE = (TEXT | {"format": name} for name in ("date", "date-time", "uri", "iso3166-alpha-2"))
WORDS = {"type": "array", "items": TEXT}
STATUS = {"enum": ["in stock", "sold out", "on order", "None"]}
SECONDS = {"1700000000": "2023-11-14T22:13:20Z"}
JUNK, NULL = "(failed)", None


def outcomes(fitted, cells, field):
    rows = Converter(fitted.rule, field, None).convert(pl.Series(cells)).rows()
    states = [state for _, state in rows]
    assert (fitted.produced, fitted.failed) == (states.count(PRODUCED), states.count(FAILED))
    return [JUNK if state == FAILED else to_json(value) for value, state in rows]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (DATE, {"03/04/2024": "2024-04-03", "23/04/2024": "2024-04-23", "n/a": NULL, "soon": JUNK}),
        (DATE, {"3/4/2024": "2024-03-04", "4/23/2024 9:30 PM": "2024-04-23", "2024-05-06": "2024-05-06"}),
        (DATE, {"04/05/06": "2006-05-04", "23/11/98": "1998-11-23"}),
        (DATE, {"5-Mar-24": "2024-03-05", "Tue, March 5th, 2024": "2024-03-05", "2024年3月5日": "2024-03-05"}),
        (DATE, {"5 février 2024": "2024-02-05", "1er août 2023": "2023-08-01"}),
        (DATE, {"5 de marzo de 2024": "2024-03-05"}),
        (DATE, {"45356": "2024-03-05", "2024-03-06": "2024-03-06"}),
        (DATE, {"20240305": "2024-03-05", "20111012": "2011-10-12"}),
        (DATE, {"1908": "1908-01-01"}),
        (DATE, {"12": JUNK, "45356": JUNK, "7.5": JUNK, "Gate 1204": JUNK}),
        (INSTANT, {"1700000000": "2023-11-14T22:13:20Z"}),
        (INSTANT, {"Tue, 05 Mar 2024 10:00:00 +0100": "2024-03-05T09:00:00Z"}),
        (INSTANT, {"13.03.2024 10:00": "2024-03-13T10:00:00Z", "2024-03-05 10:00:00 UTC": "2024-03-05T10:00:00Z"}),
        (INSTANT, {"10/Oct/2023:13:55:36 -0700": "2023-10-10T20:55:36Z"}),
        (INSTANT, {"Tue Mar 05 2024 10:00:00 GMT+0100 (Central European Standard Time)": "2024-03-05T09:00:00Z"}),
        (INSTANT, {f"17000000{second}000": f"2023-11-14T22:13:{second + 20}Z" for second in range(10, 30)} | SECONDS),
        (NUMBER, {"1.234": 1234, "12,5": 12.5, "-": NULL, "#DIV/0!": JUNK}),
        (NUMBER, {"1,234": 1234, "12.5": 12.5, "NA": NULL}),
        (NUMBER, {"1.234": 1.234, "0.125": 0.125}),
        (NUMBER, {"1.234": 1.234, "25000": 25000}),
        (NUMBER | {"maximum": 90}, {"38.774": 38.774}),
        (INTEGER, {"1,234": 1234, "50,000": 50000, "60,000": 60000, "12": 12}),
        (INTEGER, {"1.234": 1234, "12": 12}),
        (NUMBER, {"$1,250": 1250, "USD 3": 3}),
        (NUMBER, {"1.234,50 €": 1234.5, "-3,00 €": -3}),
        (NUMBER, {"１２３４．５": 1234.5}),
        (DATE, {"２０２４年３月５日": "2024-03-05"}),
        (NUMBER, {"01MI": JUNK, "KSEA": JUNK, "LPPT": JUNK, "EGLL": JUNK}),
        (NUMBER, {"1.2bn": 1.2e9, "300m": 3e8}),
        (NUMBER, {"12": 12, "12B": JUNK}),
        (NUMBER | {"maximum": 1}, {"12%": 0.12}),
        (NUMBER | {"maximum": 100}, {"12%": 12}),
        (NUMBER | {"description": "Length in metres."}, {"5m": 5, "30 cm": 0.3, "2": 2}),
        (TEXT, {"Lyon": "Lyon", "Saint-Malo": "Saint-Malo", "null": NULL, "-": NULL, "Null": "Null"}),
        (TEXT, {"EU": "EU", "NA": "NA", "N/A": NULL}),
        (TEXT, {"Mild": "Mild", "None": "None", "Unknown": "Unknown"}),
        (TEXT, {"+": "+", "-": "-"}),
        (TEXT, {"0E0": "0E0", "1E8": "1E8"}),
        (TEXT | {"pattern": "^[0-9]{5}$", "examples": ["02134"]}, {"2134": "02134", "90210": "90210"}),
        (TEXT | {"pattern": r"^\+\d+$", "examples": ["+44"]}, {"1-684": "+1684", "+49": "+49"}),
        (TEXT | {"pattern": "^[A-Z]{3}$"}, {"eur": "EUR", "USD": "USD"}),
        (TEXT | {"pattern": r"^\d{5}$"}, {"2134.0": "02134", "90210.0": "90210"}),
        (CODE, {"NA": "NA", "ZA": "ZA", "N/A": NULL}),
        (CODE, {"NA": NULL, "Peru": "PE", "Other": JUNK}),
        (CODE, {"NA": "NA"}),
        (CODE, {"276": "DE", "250": "FR", "4": "AF"}),
        (TEXT | {"title": "Language code"}, {"pt-BR": "pt", "de-AT": "de"}),
        (TEXT | {"pattern": "^[a-z]+$", "examples": ["red"]}, {"BLUE": "blue"}),
        (URL, {"no link": JUNK}),
        (NUMBER, {"3 kg": 3, "4 kg": 4}),
        (NUMBER, {f"{whole}.5": whole + 0.5 for whole in range(1000)} | {"2,5": JUNK}),
        (CODE, {"Frankreich": "FR", "Spanien": "ES", "Russland": "RU"}),
        (STATUS, {"IN_STOCK": "in stock", "None": "None", "unknown": JUNK, "sold": JUNK, "N/A": NULL}),
        ({"enum": ["A", "B"]}, {"A-": JUNK, "b.": "B"}),
        ({"type": "boolean"}, {"Y": True, "N": False, "NA": NULL}),
        (URL, {"a.example": "https://a.example", "http://b.example": "http://b.example"}),
        (WORDS, {"a|b, c": ["a", "b, c"], "d": ["d"]}),
        (WORDS, {"['a', 'b']": ["a", "b"], "Lo, Jr.": ["Lo, Jr."]}),
        (WORDS, {"{a,b}": ["a", "b"], '{"c, d"}': ["c, d"], "{}": []}),
        (WORDS, {"[a, b]": ["a", "b"], "[]": []}),
        (WORDS, {"[draft] a": ["[draft] a"], "[b]": ["[b]"]}),
        (
            {"type": "array", "items": {"enum": [*"abcdefghijkl"]}},
            {c: [c] for c in "abcdefghijkl"} | {"a,b": ["a", "b"]},
        ),
        ({"type": "array", "items": NUMBER}, {"1,5;2": [1.5, 2]}),
    ],
)
def test_the_column_shows_how_to_read_it(spec, expected):
    field = FieldSpec("f", spec)
    fitted = fit("Col", pl.Series(list(expected)), field, None)
    assert fitted.problem is None
    assert outcomes(fitted, list(expected), field) == list(expected.values())


@pytest.mark.parametrize(
    ("header", "name", "spec", "cell", "value"),
    [
        ("Weight (lb)", "weight_kg", NUMBER, "10", 4.5359237),
        ("price_per_lb", "price_per_kg", NUMBER, "10", 10),
        ("height_in", "height_cm", INTEGER, "70", 178),
        ("Height", "height_cm", INTEGER, "70 in", 178),
        ("Temp (°F)", "temp_c", NUMBER, "212", 100),
        ("wait_min", "wait_min_s", NUMBER, "3", 3),
        ("Sales (USD millions)", "sales", INTEGER, "12.5", 12_500_000),
        ("Sales ($000)", "sales", NUMBER, "12.5", 12_500),
        ("Sales, €m", "sales", NUMBER | {"description": "In thousands of euros."}, "2", 2000),
        ("Sales (millions)", "sales_m", NUMBER, "12.5", 12.5),
        ("Sales (millions)", "sales", NUMBER | {"examples": [30]}, "12.5", 12.5),
        ("Sales", "sales_millions", NUMBER, "1.2bn", 1200),
        ("Cases per million", "cases", NUMBER, "12.5", 12.5),
        ("Plan B (USD)", "price", NUMBER, "12.5", 12.5),
        ("Height", "height_cm", NUMBER, "70 cm", 70),
        ("Sales ($000)", "sales_millions", NUMBER, "2500", 2.5),
        ("Sales (millions)", "sales", NUMBER | {"examples": [3e7]}, "12.5", 12_500_000),
        ("Width (mm)", "width", NUMBER, "12.5", 12.5),
        ("Discount (%)", "discount", NUMBER | {"maximum": 1}, "12", 0.12),
        ("Discount (%)", "discount", NUMBER | {"maximum": 1}, "0.12", 0.12),
        ("State", "is_active", {"type": "boolean"}, "Inactive", False),
        ("Due (MM/DD/YYYY)", "due", DATE, "01/02/2020", "2020-01-02"),
        ("Built", "year_built", INTEGER, "1908-01-01", 1908),
        ("Sales", "sales_last_year", INTEGER, "12", 12),
    ],
)
def test_names_are_evidence_too(header, name, spec, cell, value):
    field = FieldSpec(name, spec)
    fitted = fit(header, pl.Series([cell]), field, None)
    assert (fitted.problem, outcomes(fitted, [cell], field)) == (None, [value])


@pytest.mark.parametrize(
    ("spec", "cells", "cause", "first"),
    [
        (DATE, ["01/02/2020", "03/04/2020", "2020-05-06"], "2020-01-02 .month-first", "2020-02-01"),
        (DATE, ["13/01/2020", "01/13/2020"], "mixes day-first and month-first", "2020-01-13"),
        (DATE, ["24-01-15", "24-02-28", "24-03-09"], "year-first", "2015-01-24"),
        (NUMBER, ["1,250", "2500"], "groups thousands", 1250),
        (NUMBER, ["1.250", "3.125"], "groups thousands", 1.25),
        (NUMBER, ["1.5", "2,5"], "mixes decimal points and decimal commas", 1.5),
        (NUMBER, ["1.250", "3,125"], "groups thousands", 1.25),
        (NUMBER, ["$5", "€6"], "mixes currencies", 5),
        (NUMBER | {"description": "Price in USD."}, ["€6"], "currency EUR, but f is in USD", 6),
        (NUMBER, ["12%"], "points or a fraction", 12),
        (NUMBER | {"maximum": 100}, ["12%", "0.3"], "a bare 0.3 may be on the other scale", 12),
        (NUMBER | {"description": "In millions."}, ["1.2bn", "300"], "some cells name their magnitude", 1200),
        (NUMBER, ["1 kg", "2 g"], "mixes units", 1),
        (NUMBER, ["5m"], "metres or millions", 5e6),
        (TEXT, ["4006381333931", "4.00638E+12"], "scientific notation", "4006381333931"),
    ],
)
def test_a_doubt_is_a_question_whose_own_answer_settles_it(spec, cells, cause, first):
    field = FieldSpec("f", spec)
    problem = fit("Col", pl.Series(cells), field, None).problem
    with pytest.raises(type(problem), match=f"Column 'Col' .*{cause}"):
        raise problem
    arguments = shlex.split(problem.next_step)
    key, _, value = arguments[arguments.index("--set") + 1].removeprefix("f.").partition("=")
    fitted = fit("Col", pl.Series(cells), field, None, {key: value})
    assert (fitted.problem, outcomes(fitted, cells, field)[0]) == (None, first)


def test_a_header_in_another_currency_is_a_question():
    field, cells = FieldSpec("price_usd", NUMBER), pl.Series(["12.5"])
    assert "--set price_usd.currency=EUR" in fit("Price (EUR)", cells, field, None).problem.next_step
    assert fit("Price (EUR)", cells, field, None, {"currency": "EUR"}).problem is None
    assert fit("Price (USD)", cells, field, None).problem is None


@pytest.mark.parametrize(
    ("spec", "cell", "beside", "value"),
    [
        (DATE, "03/04/2024", ["04/15/2024"], "2024-03-04"),
        (DATE, "03/04/2024", ["15.04.2024"], None),
        (DATE, "03/04/2024", ["04/15/2024", "15/04/2024"], None),
        (NUMBER, "1,250", ["12,50"], 1.25),
        (NUMBER, "1,250", ["12.50"], 1250),
        (NUMBER, "1.250", ["48.85"], None),
    ],
)
def test_other_columns_settle_a_doubt_only_if_they_leave_none(spec, cell, beside, value):
    field = FieldSpec("f", spec)
    fitted = fit("Col", pl.Series([cell]), field, None, other_columns=beside)
    assert (None if fitted.problem else outcomes(fitted, [cell], field)[0]) == value


def test_a_typed_number_has_a_decimal_point():
    field = FieldSpec("f", NUMBER)
    assert fit("Col", pl.Series(["1.125"]), field, None, typed=True).problem is None


@pytest.mark.parametrize(("cells", "values"), [(["1.200", "45"], [1200, 45]), (["1.125", "45"], [JUNK, 45])])
def test_a_grouped_count_in_a_workbook_is_told_from_a_typed_fraction(cells, values):
    field = FieldSpec("f", INTEGER)
    assert outcomes(fit("Col", pl.Series(cells), field, None, typed=True), cells, field) == values


def test_long_ids_are_guarded_against_a_later_spreadsheet():
    assert fit("Col", pl.Series(["4006381333931"]), FieldSpec("f", TEXT), None).rule.scientific is False


def test_a_numeric_id_is_guarded_too():
    assert fit("Barcode", pl.Series(["4006381333931"]), FieldSpec("f", INTEGER), None).rule.scientific is False


def test_a_vocabulary_that_is_set_makes_an_enum():
    files = InMemory({"kinds.txt": b"Oak"})
    fitted = fit("Col", pl.Series(["oak", "elm"]), FieldSpec("f", TEXT), files, {"vocabulary": "kinds.txt"})
    assert (fitted.rule.normalizer, fitted.produced, fitted.failed) == ("enum", 1, 1)


@pytest.mark.parametrize(("setting", "nulls"), [("x", ["N/A", "x"]), ('["x"]', ["x"])])
def test_one_null_token_that_is_set_is_added_and_a_list_replaces(setting, nulls):
    assert fit("Col", pl.Series(["1", "N/A"]), FieldSpec("f", NUMBER), None, {"nulls": setting}).rule.nulls == nulls


def test_no_normalizer_serves_an_object():
    assert fit("Col", pl.Series(["x"]), FieldSpec("f", {"type": "object"}), None) is None


@pytest.mark.parametrize(
    ("spec", "options", "expected"),
    [
        (DATE, {}, {"2024-03-05": "2024-03-05", "13.03.2024": "2024-03-13", "tbd": NULL, "soon": JUNK}),
        (DATE, {"formats": ["%d/%m/%Y"]}, {"01/02/2024": "2024-02-01", "03/04/24": "2024-04-03"}),
        (DATE, {"formats": ["%d/%m/%Y"]}, {"01/02/2024": "2024-02-01", "01/13/2024": JUNK}),
        (NUMBER, {"currency": ["$"]}, {"$1": 1, "2 USD": 2, "€3": JUNK}),
        (NUMBER, {}, {"1": 1}),
        (NUMBER, {}, {"1,234": 1234, "1,5": JUNK}),
        (STATUS, {}, {"Sold-Out": "sold out", "sold": "sold out", "OO": "on order", "x": JUNK, "n/a": NULL}),
        ({"enum": ["Asia", "Africa"]}, {}, {"AF": "Africa", "A": JUNK}),
        ({"type": "array", "items": STATUS}, {}, {"sold;in stock": ["sold out", "in stock"]}),
    ],
)
def test_a_repair_adds_values_and_changes_none(spec, options, expected):
    field = FieldSpec("f", spec)
    fitted = repair(Rule(column="Col", normalizer=field.kind, **options), pl.Series(list(expected)), field, None)
    assert outcomes(fitted, list(expected), field) == list(expected.values())
