"""Counts the values that each field of the orders produces: `python count_with_polars.py FILE...`."""

import json
import sys

import polars as pl
from with_polars import convert

counts = [convert(path, formats=("%Y-%m-%d",)).select(pl.all().count()) for path in sys.argv[1:]]
print(json.dumps([one.collect(engine="streaming").row(0) for one in counts]))
