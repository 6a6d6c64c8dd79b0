"""Counts the values that each field of the orders produces: `python count_with_polars.py FILE...`."""

import json
import sys

import polars as pl
from with_polars import COUNTRIES, STATUSES, scan, text

PRODUCED = [
    text("order_id") != "",
    text("customer") != "",
    text("country").is_in(list(COUNTRIES)),
    text("status").str.to_lowercase().is_in(STATUSES),
    text("units").cast(pl.Int64, strict=False) >= 1,
    text("amount").cast(pl.Float64, strict=False) >= 0,
    text("ordered_on").str.to_date("%Y-%m-%d", strict=False).is_not_null(),
]

counts = [scan(path).select(test.sum() for test in PRODUCED) for path in sys.argv[1:]]
print(json.dumps([one.collect(engine="streaming").row(0) for one in counts]))
