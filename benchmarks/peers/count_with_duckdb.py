"""Counts the values that each field of the orders produces: `python count_with_duckdb.py FILE...`."""

import json
import sys

import duckdb

PRODUCED = [
    "trim(order_id) <> ''",
    "trim(customer) <> ''",
    "trim(country) in ('Kenya', 'Norway', 'Chile', 'India', 'Poland', 'Mexico')",
    "lower(trim(status)) in ('open', 'paid', 'returned')",
    "try_cast(units as bigint) >= 1",
    "try_cast(amount as double) >= 0",
    "try_strptime(trim(ordered_on), '%Y-%m-%d') is not null",
]
QUERY = f"select {', '.join(f'count_if({test})' for test in PRODUCED)} from read_csv(?, all_varchar=true)"

print(json.dumps([duckdb.execute(QUERY, [path]).fetchone() for path in sys.argv[1:]]))
