"""What holds for any cells under any rule."""

from functools import cache

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ratchet.adapters.engine import DROPPED, EMPTY, FAILED, PRODUCED, Converter, to_json
from ratchet.adapters.rules import Rule
from ratchet.adapters.schema import FieldSpec

DAY = {"type": "string", "format": "date"}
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
CELLS = st.lists(st.one_of(NUMBERS, MOMENTS, JUNK, st.none(), st.text(max_size=4)), max_size=40)


@cache
def converter(at):
    options, spec = RULES[at]
    return Converter(Rule(column="c", **options), FieldSpec("f", spec), None)


@pytest.mark.parametrize("at", range(len(RULES)))
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(cells=CELLS)
def test_each_cell_has_one_state_of_its_own_and_only_valid_values_are_produced(at, cells):
    convert = converter(at)
    validator = Draft202012Validator(RULES[at][1], format_checker=Draft202012Validator.FORMAT_CHECKER)
    frame = convert.convert(pl.Series(cells, dtype=pl.String))
    assert frame.schema == {"value": convert.dtype, "state": pl.UInt8}
    assert convert.states(pl.Series(cells, dtype=pl.String)).to_list() == frame["state"].to_list()
    for cell, (value, state) in zip(cells, frame.rows(), strict=True):
        assert state in (PRODUCED, EMPTY, DROPPED, FAILED)
        assert (value is not None) == (state == PRODUCED)
        assert bool(convert.explain(cell or "")) == (state == FAILED)
        # The cell by itself, and without polars: so neither its neighbours nor the quick path had a say.
        assert (state, value) == convert.outcome(cell or "")[:2], cell
        if state == PRODUCED:
            validator.validate(to_json(value))
