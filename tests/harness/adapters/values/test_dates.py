"""Dates that Python rewrites for polars, above all those that polars would take and must not."""

import pytest

from ratchet.adapters.values.date_guesses import guess_formats
from ratchet.adapters.values.dates import parse_dates


@pytest.mark.parametrize(
    ("date_format", "cell", "expected"),
    [
        ("iso", "0001-01-01", "0001-01-01T00:00:00"),
        ("iso", "9999-12-31 23:59:59,9999999", "9999-12-31T23:59:59.999999"),
        ("iso", "2024-03-05 10:00 GMT-3", "2024-03-05T10:00:00-03:00"),
        ("iso", "0000-01-01", None),
        ("iso", "2023-02-29", None),
        ("iso", "2016-12-31T23:59:60Z", None),
        ("iso", "2024-03-05T10:00+01:60", None),
        ("iso", "2024-03-05T10:00+24:00", None),
        ("%d/%m/%Y", "٥/٣/٢٠٢٤", "2024-03-05T00:00:00"),
        ("%Y %I %p", "2024 12 a.m.", "2024-01-01T00:00:00"),
        ("%Y %I %p", "2024 13 pm", None),
        ("%b %Y", "Gate 1204", None),
        ("%Y-%j", "2024-366", "2024-12-31T00:00:00"),
        ("%Y-%j", "2023-366", None),
        ("%Y-%j", "9999-999", None),
        ("epoch", "-0.000001", "1969-12-31T23:59:59.999999+00:00"),
    ],
)
def test_a_cell_is_a_real_date_or_none(date_format, cell, expected):
    moment = parse_dates([cell], [date_format]).get(cell)
    assert (moment and moment.isoformat()) == expected


@pytest.mark.parametrize(
    "cell", ["12.50", "12#03#2024", "Before 5 Apr 2024", "-2000-01-01", "1990-", "1/12/3", "no digits"]
)
def test_other_shapes_suggest_no_format(cell):
    assert guess_formats(cell) is None
