"""The script that a team would write for the orders: `python with_polars.py FILE OUTPUT`."""

import sys
from xml.etree import ElementTree

import polars as pl

COUNTRIES = {"Kenya": "KE", "Norway": "NO", "Chile": "CL", "India": "IN", "Poland": "PL", "Mexico": "MX"}
STATUSES = ["open", "paid", "returned"]
DATE_FORMATS = ["%Y-%m-%d", "%d %b %Y"]


def scan(path: str) -> pl.LazyFrame:
    match path.rpartition(".")[2]:
        case "parquet":
            return pl.scan_parquet(path)
        case "jsonl":
            return pl.scan_ndjson(path)
        case "json":
            return pl.read_json(path).lazy()
        case "xlsx":
            return pl.read_excel(path, infer_schema_length=0).lazy()
        case "xml":
            return pl.LazyFrame([{cell.tag: cell.text for cell in row} for row in ElementTree.parse(path).getroot()])
    return pl.scan_csv(path, infer_schema=False)


def text(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars()


def convert(path: str) -> pl.LazyFrame:
    """Return the canonical records, in which a value that breaks the schema is null."""
    status = text("status").str.to_lowercase()
    units = text("units").cast(pl.Int64, strict=False)
    amount = text("amount").cast(pl.Float64, strict=False)
    return scan(path).select(
        order_id=text("order_id"),
        customer=text("customer"),
        country=text("country").replace_strict(COUNTRIES, default=None),
        status=pl.when(status.is_in(STATUSES)).then(status),
        units=pl.when(units >= 1).then(units),
        amount=pl.when(amount >= 0).then(amount),
        ordered_on=pl.coalesce(text("ordered_on").str.to_date(one, strict=False) for one in DATE_FORMATS),
    )


if __name__ == "__main__":
    convert(sys.argv[1]).sink_parquet(sys.argv[2])
