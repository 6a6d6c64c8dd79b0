"""What holds for any cells under any rule."""

import random
from datetime import datetime, timedelta
from functools import cache

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter, to_json
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values import cells as cell_parsing
from ratchet.workspace.errors import InputError

DAY = {"type": "string", "format": "date"}
DECIMAL = {"anyOf": [{"type": "number"}, {"type": "string"}]}
CENTS = {"anyOf": [{"type": "number", "multipleOf": 0.05, "maximum": 1234.001}, {"type": "string", "maxLength": 6}]}
RULES = [
    ({"normalizer": "text"}, {"type": "string"}),
    ({"normalizer": "text", "nulls": ["NA"]}, {"type": "string"}),
    ({"normalizer": "text", "lookup": {"1": "x"}}, {"type": "string", "minLength": 2, "pattern": "^[0-9a-z]"}),
    ({"normalizer": "text", "case": "upper", "pad": 4, "prefix": "+", "scientific": False}, {"type": "string"}),
    ({"normalizer": "integer"}, {"type": "integer", "maximum": 5000.5}),
    ({"normalizer": "integer", "decimal": ","}, {"type": "integer"}),
    ({"normalizer": "integer", "magnitudes": True}, {"type": "integer", "multipleOf": 2}),
    ({"normalizer": "number"}, {"type": "number"}),
    ({"normalizer": "number", "currency": ["$"], "nulls": ["0"]}, {"type": "number", "exclusiveMinimum": -10}),
    ({"normalizer": "number", "decimal": ",", "currency": ["€"], "percent": "fraction"}, {"type": "number"}),
    ({"normalizer": "number", "scale": 1000}, {"type": "number", "anyOf": [{"maximum": 0}, {"minimum": 9}]}),
    ({"normalizer": "boolean"}, {"type": "boolean", "enum": [True]}),
    ({"normalizer": "date"}, DAY | {"pattern": "^20"}),
    ({"normalizer": "date", "formats": ["%d.%m.%Y", "%Y-%m-%d", "excel"]}, DAY),
    ({"normalizer": "datetime"}, {"type": "string", "format": "date-time", "maxLength": 20}),
    ({"normalizer": "datetime", "timezone": "Asia/Tokyo", "formats": ["iso", "epoch"]}, {"type": "string"}),
    ({"normalizer": "datetime", "formats": ["%Y-%m-%d %H:%M:%S"]}, {"type": "string"}),
    ({"normalizer": "year"}, {"type": "integer", "minimum": 1900}),
    ({"normalizer": "country"}, {"type": "string", "pattern": "^[A-Z]{2}$"}),
    ({"normalizer": "enum"}, {"enum": ["a", "NA", "1"]}),
    ({"normalizer": "url", "scheme": "https"}, {"type": "string", "format": "uri"}),
    ({"normalizer": "email"}, {"type": "string", "format": "email"}),
    ({"normalizer": "list"}, {"type": "array", "items": {"type": "integer", "minimum": 1}, "uniqueItems": True}),
    ({"normalizer": "list", "nulls": ["NA"], "lookup": {"a": "1"}}, {"type": "array", "maxItems": 2}),
    ({"normalizer": "list", "separator": ""}, {"type": "array", "items": {"type": "number"}}),
    ({"normalizer": "integer", "extract": "([0-9,]+)|a", "remove": ",,", "lookup": {"12": "5"}}, {"type": "integer"}),
    ({"normalizer": "number", "unit": "degF", "to_unit": "degC", "decimals": 1}, {"type": "number"}),
    ({"normalizer": "decimal", "currency": ["$"], "sign": "flip"}, DECIMAL),
    ({"normalizer": "decimal", "decimal": ",", "sign": "negative"}, CENTS),
    ({"normalizer": "list"}, {"type": "array", "items": DECIMAL | {"max_digits": 3}}),
]
PIECES = ["0", "1", "12", "234", "000", "9" * 19, ".", ",", " ", "'", "-", "+", "e", "E+12", "$", "€", "%", "k", "("]
PIECES += [")", ";", "[", "]", "NA", "nan", "inf", "_", "a", "ß", "٣", "\u00a0", "\x1c", "\n", "@b.io", "http://", "/"]


def built(*parts):
    return st.tuples(*map(st.sampled_from, parts)).map("".join)


NUMBERS = built(
    ["", "", "-", "+", "$", "€", "$-", " "],
    ["0", "7", "012", "1,234", "1.234", "1 234", "12,34,567", "9007199254740993", ""],
    ["", "", ".", ",", ".0", ",0", ".50", ",50", "e3", "e-400", "e0002"],
    ["", "", "$", " €", "-", " "],
)
MOMENTS = built(
    ["2024-02-29", "2023-02-29", "0001-01-01", "9999-12-31", "1999-1-05", "+999-01-05", "31.01.2024", "00.01.2024"],
    ["", "", "T10:00:00", " 23:59:59", " 23:59:60", "T24:00:00", " 01:02:03.5", "T01:02:03.1234567"],
    ["", "", "Z", "+02:00", "-14:30", "+25:00", " "],
)
JUNK = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
CELLS = st.lists(
    st.one_of(NUMBERS, MOMENTS, JUNK, st.none(), st.text(st.characters(exclude_categories=["Cs"]), max_size=4)),
    max_size=40,
)


@pytest.fixture(autouse=True, scope="module")
def every_step_in_polars():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cell_parsing, "MAX_CELLS_TO_REWRITE", 0)
        yield


@cache
def converter(position):
    options, spec = RULES[position]
    return Converter(Rule(column="c", **options), FieldSpec("f", spec), None)


@pytest.mark.parametrize("position", range(len(RULES)))
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(cells=CELLS)
def test_each_cell_has_one_state_of_its_own_and_only_valid_values_are_produced(position, cells):
    convert = converter(position)
    validator = Draft202012Validator(RULES[position][1], format_checker=Draft202012Validator.FORMAT_CHECKER)
    frame = convert.convert(pl.Series(cells, dtype=pl.String))
    assert frame.schema == {"value": convert.dtype, "state": pl.UInt8}
    assert convert.states(pl.Series(cells, dtype=pl.String)).to_list() == frame["state"].to_list()
    for cell, (value, state) in zip(cells, frame.rows(), strict=True):
        assert state in (PRODUCED, EMPTY, DROPPED, FAILED)
        assert (value is not None) == (state == PRODUCED)
        assert bool(convert.explain(cell or "")) == (state == FAILED)
        # `outcome` has the cell by itself, so its neighbours had no say.
        assert (state, value) == convert.outcome(cell or "")[:2], cell
        if state == PRODUCED:
            validator.validate(to_json(value))


def agree(options, spec, usual, odd):
    """A column gives what its cells give one by one, and polars takes most of the usual cells unaided."""
    convert = Converter(Rule(column="c", **options), FieldSpec("f", spec), None)
    for cells in (usual + odd, usual[:1], odd[:1], [usual[1]] * 3):
        rows = convert.convert(pl.Series(cells)).rows()
        for cell, (value, state) in zip(cells, rows, strict=True):
            assert (state, value) == convert.outcome(cell)[:2], cell
    produced = convert.convert(pl.Series(usual))["value"].count()
    assert convert._convert_in_polars(pl.Series(usual)).count() >= 0.8 * produced > 0


def mangled(chance, cells):
    def mangle(cell):
        position = chance.randrange(len(cell) + 1)
        return (
            cell[:position]
            + chance.choice(["", "", *'0139.,- e("[;１ſ\u00a0'])
            + cell[position + chance.randrange(2) :]
        )

    return [mangle(cell) for cell in cells * 2]


@pytest.mark.parametrize("normalizer", ["number", "integer", "decimal"])
@pytest.mark.parametrize(
    ("options", "forms"),
    [
        ({"currency": ["$", "Rs."]}, ["${}", "(${})", "{}-", "-$ {}", "Rs. {}", "−{}", "{}"]),
        ({"percent": "fraction", "decimal": ","}, ["{}%", "{} %", "-{}"]),
        ({"magnitudes": True, "scientific": False}, ["{}k", "{} million", "+{}"]),
        ({"unit": "lb", "to_unit": "kg"}, ["{}", "{} kg", "-{}g"]),
        ({"unit": "degF", "to_unit": "degC", "decimals": 0}, ["{}", "-{}"]),
        ({"scale": 0.1, "decimals": 2, "decimal": ","}, ["{}", "({})"]),
        ({"scale": -1000}, ["{}"]),
        ({"sign": "flip", "currency": ["$"]}, ["{}", "-{}", "(${})"]),
        ({"sign": "negative", "unit": "degF", "to_unit": "degC", "decimals": 0}, ["{}", "-{}"]),
        ({"extract": r"net (\S+)", "remove": "~"}, ["gross 1, net ~{}"]),
    ],
)
def test_marked_and_scaled_numbers(normalizer, options, forms):
    chance = random.Random(0)
    marks = str.maketrans(".,", ",.") if "decimal" in options else {}

    def cells(largest):
        for _ in range(200):
            digits = format(chance.randrange(largest) / 8, chance.choice([".0f", ",.0f", ".1f", ",.3f"]))
            yield chance.choice(forms).format(digits.translate(marks))

    usual = list(cells(20_000))
    odd = [*mangled(chance, usual), *cells(10**13), *cells(10**19), "1E+00", "-0"]
    spec = DECIMAL if normalizer == "decimal" else {"type": normalizer}
    agree({"normalizer": normalizer, **options}, spec, usual, odd)


@pytest.mark.parametrize(
    ("normalizer", "timezone"), [("date", "Asia/Tokyo"), ("datetime", None), ("datetime", "America/Sao_Paulo")]
)
@pytest.mark.parametrize(
    ("formats", "written"),
    [
        (["iso"], ["%F", "%FT%TZ", "%F %T.%f", "%FT%T.%f789+05:30", "%F %T-0800"]),
        (["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"], ["%d/%m/%Y %H:%M", "%-d/%-m/%Y %-H:%M"]),
        (["%Y", "excel", "%Y-%j", "%d %b %Y", "%B %d, %Y %I:%M:%S %p"], ["%-d %b %Y", "%B %-d, %Y %-I:%M:%S %p"]),
        (["%d-%b-%y", "%d%b%Y", "%y.%m.%d"], ["%d-%b-%y", "%d%^b%Y", "%y.%-m.%-d"]),
        (["%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%MZ"], ["%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%MZ"]),
        (["%d.%m.%Y %H:%M:%S %z", "epoch_ms", "iso"], ["%d.%m.%Y %T +0100"] * 9 + ["%s000", "%F"]),
    ],
)
def test_dates_in_several_formats_and_zones(normalizer, timezone, formats, written):
    chance = random.Random(0)

    def cells(start, days):
        moments = (start + timedelta(days * chance.random()) for _ in range(150))
        return [moment.strftime(chance.choice(written)) for moment in moments]

    usual = cells(datetime(1971, 1, 1), 25_000)
    clock_changes = cells(datetime(2017, 10, 14, 20), 0.4) + cells(datetime(2018, 2, 17, 20), 0.4)
    odd = [*mangled(chance, usual), *clock_changes, *cells(datetime(1880, 1, 1), 100_000)]
    options = {"normalizer": normalizer, "formats": formats, "timezone": timezone, "pivot": 1950, "locales": ["fr"]}
    agree(options, {"type": "string"}, usual, odd)


@pytest.mark.parametrize(
    ("options", "spec", "usual"),
    [
        ({}, {"format": "uuid"}, ["123e4567-e89b-12d3-a456-426614174000"]),
        ({}, {"format": "hostname"}, ["a-1.example.org", "x" * 63]),
        ({}, {"format": "ipv4"}, ["10.0.255.19", "1.2.3.4"]),
        ({}, {"format": "email"}, ["a.b@example.org"]),
        ({}, {"format": "uri"}, ["a:b", "https://example.org/a"]),
        ({"nulls": ["-"]}, {"type": "array", "minItems": 2}, ["a; b;;-", '["a;", " b",""]', "c"]),
        ({"separator": ", "}, {"type": "array", "items": {"type": "integer", "minimum": 2}}, ["12, 3", '["4"]', "1"]),
        ({"separator": " "}, {"type": "array", "items": {"enum": ["a", "b"]}}, ["A  b", "b c"]),
    ],
)
def test_formats_and_lists(options, spec, usual):
    options = {"normalizer": "list" if "type" in spec else "text", **options}
    agree(options, {"type": "string"} | spec, usual * 2, mangled(random.Random(0), usual * 60))


@pytest.mark.parametrize("name", ["^a.$", "*"])
def test_the_name_of_a_column_is_no_pattern(name):
    rule = Rule(column=name, normalizer="integer", nulls=["x"])
    convert = Converter(rule, FieldSpec(name, {"type": "integer", "minimum": 0}), None)
    cells = pl.Series(name, ["1", " x", "-1"])
    assert convert.convert(cells).rows() == [(1, PRODUCED), (None, DROPPED), (None, FAILED)]
    assert convert.reasons(cells).to_list() == ["", "", "is under the minimum of 0"]


def test_no_extract_pattern_backtracks():
    def extracting(pattern):
        return Converter(Rule(column="c", normalizer="text", extract=pattern), FieldSpec("f", {"type": "string"}), None)

    cell = "a" * 5000 + "!"
    assert extracting("(a+)+$").convert(pl.Series([cell, "baa"]))["value"].to_list() == [None, "aa"]
    assert extracting("(a+)+$").explain(cell) == "does not match the extract pattern"
    with pytest.raises(InputError, match=r"extract pattern of f .*look-around"):
        extracting("(?<=#)[0-9]+")
