"""The polars script, with its records held to a pandera schema: `python with_pandera.py FILE OUTPUT`."""

import sys

import pandera.polars as pa
import polars as pl
from with_polars import COUNTRIES, STATUSES, convert

SCHEMA = pa.DataFrameSchema(
    {
        "order_id": pa.Column(pl.String, unique=True),
        "customer": pa.Column(pl.String),
        "country": pa.Column(pl.String, pa.Check.isin(list(COUNTRIES.values())), nullable=True),
        "status": pa.Column(pl.String, pa.Check.isin(STATUSES)),
        "units": pa.Column(pl.Int64, pa.Check.ge(1), nullable=True),
        "amount": pa.Column(pl.Float64, pa.Check.ge(0)),
        "ordered_on": pa.Column(pl.Date),
    }
)

# Of a LazyFrame, pandera checks only the names and the types.
SCHEMA.validate(convert(sys.argv[1]).collect(engine="streaming")).write_parquet(sys.argv[2])
