"""Ways of writing a number or a text that are found in a column and pinned in its rule."""

import polars as pl
import pytest

from ratchet.adapters.rules.converter import FAILED, Converter
from ratchet.adapters.rules.fitting import fit, repair
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import unit_in

FAILS = "(failed)"


def field(name, description="", kind="number", **keywords):
    return FieldSpec(name, {"type": kind, "description": description, **keywords})


SIGNED = field("amount", "Credits are positive.")
MINUTES = field("duration", "Length in minutes")
QUANTITY = field("quantity")
POUNDS = field("price", "Price in GBP")
KILOS = field("weight_kg")


def fitted(spec, cells, **settings):
    return fit(spec.name, pl.Series(list(cells)), spec, None, settings)


def values(rule, spec, cells):
    rows = Converter(rule, spec, None).convert(pl.Series(list(cells))).rows()
    numbers = [(value, state) if spec.kind != "decimal" else (float(value), state) for value, state in rows]
    return [FAILS if state == FAILED else value for value, state in numbers]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (field("amount"), {"7.40 DR": -7.4, "1,830.00CR": 1830, "0.00": 0, "-2 DR": FAILS}),
        (field("amount", kind="integer"), {"Dr. 7": -7, "cr 12": 12}),
        (field("amount", kind="string", format="decimal"), {"$7.40 Dr": -7.4, "CR $2.00": 2}),
        (SIGNED, {"7.40": -7.4, "12.00 CR": 12}),
        (field("balance"), {"7.40": 7.4, "12.00 (DR)": -12}),
        (field("amount", "Debits positive, credits negative"), {"7.40": 7.4, "12.00 CR": -12}),
        (SIGNED, {"1.207,40 S": -1207.4, "12,00 H": 12}),
        (QUANTITY, {"1/2": 0.5, "1 1/4": 1.25, "½": 0.5, "2 ¾": 2.75, "1-1/2": 1.5, "-1 1/2": -1.5, "3/4/24": FAILS}),
        (field("length_mm"), {'1 1/2"': 38.1, "3/4 in": 19.05, "5 mm": 5}),
        (field("quantity", kind="string", format="decimal"), {"1/3": 0.333333333, "1⁄2": 0.5}),
        (field("rating"), {"3/4": FAILS, "4": 4}),
        (field("latitude"), {"33.9 S": -33.9, "N 51.5": 51.5, "12.5° s": -12.5, "-4.5": -4.5, "3 W": FAILS}),
        (field("lon"), {"W 70.6": -70.6, "70°30'36\"W": -70.51, "2° 15′ E": 2.25, "10 30 00 W": -10.5}),
        (field("lat"), {"-33°30'": -33.5, "10°15.6'": 10.26, "10°75'": FAILS}),
        (field("lat"), {"33,912 S": -33.912, "5,5 N": 5.5}),
        (field("power", "Power in watts"), {"70 W": 70}),
        (MINUTES, {"1h 30m": 90, "90 min": 90, "45m": 45, "1:30:00": 90, "26:30:00": 1590, "PT1H30M": 90, "12": 12}),
        (MINUTES, {"1 day, 2:00:00": 1560, "0 days 01:30:00": 90, "1.02:00:00": 1560, "-1 day, 23:00:00": -60}),
        (MINUTES, {"1h30": 90, "2 hours and 5 minutes": 125, "1 Std. 5 Min.": 65, "P1M": FAILS, "1h - 2h": FAILS}),
        (field("hours_worked"), {"7h 30m": 7.5, "8h": 8}),
        (field("time_s", "Time in seconds"), {"1:30.5": 90.5, "59.1": 59.1}),
        (field("height_cm"), {"5 ft 11 in": 180.34, "6'0\"": 182.88, "5'11": 180.34, "170 cm": 170}),
        (field("weight_lb"), {"7 lb 8 oz": 7.5, "10 st 2 lb": 142}),
        (KILOS, {"5 t": 5000, "2 t": 2000}),
        (POUNDS, {"412.5p": 4.125, "£27.80": 27.8, "80 GBX": 0.8}),
        (field("price"), {"99¢": 0.99, "$1.20": 1.2}),
        (field("price_pence"), {"412.5p": 412.5, "80": 80}),
        (QUANTITY, {"'-5": -5, "'12": 12, "1'200": 1200}),
        (field("note", kind="string"), {"'=1+1": "=1+1", "'@ann": "@ann", "'007": "007", "'t Zandt": "'t Zandt"}),
        (field("note", kind="string"), {"'+44": "+44", "'90s hits": "'90s hits", "'12'": "'12'"}),
        (field("id", kind="integer"), {"https://example.com/items/123/": 123, "gid://shop/Product/7": 7, "9": 9}),
        (
            field("user_id", kind="integer"),
            {"https://a.example/users/5/posts/7": 5, "https://a.example/users/6/posts/8": 6},
        ),
        (
            field("id", kind="string", examples=["44"]),
            {"https://a.example/p?id=12&x=y": "12", "https://a.example/p?id=3": "3"},
        ),
        (field("item", kind="string", pattern="^Q[0-9]+$"), {"http://a.example/entity/Q42#top": "Q42"}),
        (field("id", kind="string"), {"https://example.com/items/123": "https://example.com/items/123"}),
    ],
)
def test_a_spelling_is_read(spec, expected):
    found = fitted(spec, expected)
    assert found.problem is None
    assert values(found.rule, spec, expected) == list(expected.values())
    # A long column goes through polars.
    assert values(found.rule, spec, list(expected) * 250) == list(expected.values()) * 250


@pytest.mark.parametrize(
    ("spec", "cells", "cause", "answer", "expected"),
    [
        (MINUTES, ["1:30", "1h"], "hours and minutes", {"notation": "m:ss"}, [1.5, 60]),
        (field("duration"), ["1h 30m"], "unit", {"to_unit": "hour"}, [1.5]),
        (QUANTITY, ["7/10", "3/10"], "a date or a score", {"notation": "fraction"}, [0.7, 0.3]),
        (field("amount"), ["5", "2 CR"], "credits only", {"minus": "CR", "plus": '["DR", ""]'}, [5, -2]),
        (SIGNED, ["5", "2 CR", "1 DR"], "no DR or CR", {"minus": "DR", "plus": '["CR", ""]'}, [5, 2, -1]),
        (field("price"), ["80p", "5p"], "pence", {"subunits": "p"}, [0.8, 0.05]),
        (KILOS, ["500 gr", "2 kg"], "several meanings", {"units": '{gr = "g"}'}, [0.5, 2]),
        (field("volume_ml"), ["1 gal"], "several meanings", {"units": '{gal = "imperial_gallon"}'}, [4546.09]),
    ],
)
def test_a_doubtful_spelling_is_a_question(spec, cells, cause, answer, expected):
    assert cause in fitted(spec, cells).problem.cause
    answered = fitted(spec, cells, **answer)
    assert answered.problem is None
    assert values(answered.rule, spec, cells) == expected


@pytest.mark.parametrize(
    ("spec", "first", "later"),
    [(KILOS, ["2 kg"], ["12 mt", "3 tons"]), (SIGNED, ["1 DR", "2 CR"], ["3", "4 XR"]), (QUANTITY, ["1"], ["1/2"])],
)
def test_what_the_rule_does_not_name_fails_in_a_later_delivery(spec, first, later):
    assert set(values(fitted(spec, first).rule, spec, later * 250)) == {FAILS}


def test_a_repair_adds_a_spelling():
    cells = ["2", "1/2", "'-3"]
    repaired = repair(Rule(column="q", normalizer="number"), pl.Series(cells), QUANTITY, None)
    assert values(repaired.rule, QUANTITY, cells) == [2, 0.5, -3]


@pytest.mark.parametrize(("beside", "expected"), [("-10,84", FAILS), ("1,200.50", 10799)])
def test_a_comma_groups_thousands_only_where_none_is_a_decimal_comma(beside, expected):
    rule = fitted(QUANTITY, ["10,799", beside, "2.5"], decimal=".").rule
    assert set(values(rule, QUANTITY, ["10,799"] * 250)) == {expected}


def test_a_capital_or_a_currency_tells_millions_from_metres():
    names = {"Sales (M)": None, "Sales ($m)": None, "HEIGHT_M": "m", "Power (mW)": "mW", "power_mw": "MW"}
    assert {name: unit_in(name) for name in names} == names
