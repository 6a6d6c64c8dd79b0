"""What a team would write by hand to count the yield of the orders: `python peers.py polars|duckdb|floor FILE...`."""

import json
import sys

COUNTRIES = {"Kenya": "KE", "Norway": "NO", "Chile": "CL", "India": "IN", "Poland": "PL", "Mexico": "MX"}


def scan(path: str):
    import polars as pl

    if path.endswith(".parquet"):
        return pl.scan_parquet(path)
    return pl.scan_ndjson(path) if path.endswith(".jsonl") else pl.scan_csv(path, infer_schema=False)


def with_polars(path: str) -> list[int]:
    import polars as pl

    def text(name):
        return pl.col(name).str.strip_chars()

    produced = [
        text("order_id") != "",
        text("customer") != "",
        text("country").is_in(list(COUNTRIES)),
        text("status").str.to_lowercase().is_in(["open", "paid", "returned"]),
        text("units").cast(pl.Int64, strict=False) >= 1,
        text("amount").cast(pl.Float64, strict=False) >= 0,
        text("ordered_on").str.to_date("%Y-%m-%d", strict=False).is_not_null(),
    ]
    return list(scan(path).select(test.sum() for test in produced).collect(engine="streaming").row(0))


def with_duckdb(path: str) -> list[int]:
    import duckdb

    produced = [
        "trim(order_id) <> ''",
        "trim(customer) <> ''",
        f"trim(country) in {tuple(COUNTRIES)}",
        "lower(trim(status)) in ('open', 'paid', 'returned')",
        "try_cast(units as bigint) >= 1",
        "try_cast(amount as double) >= 0",
        "try_strptime(trim(ordered_on), '%Y-%m-%d') is not null",
    ]
    reader = {"parquet": "read_parquet(?)", "jsonl": "read_json(?)"}.get(path.rpartition(".")[2])
    query = (
        f"select {', '.join(f'count_if({test})' for test in produced)} from {reader or 'read_csv(?, all_varchar=true)'}"
    )
    return list(duckdb.execute(query, [path]).fetchone())


def floor(path: str) -> list[int]:
    import polars as pl

    return list(scan(path).select(pl.all().str.len_bytes().sum()).collect(engine="streaming").row(0))


if __name__ == "__main__":
    script = {"polars": with_polars, "duckdb": with_duckdb, "floor": floor}[sys.argv[1]]
    print(json.dumps([script(path) for path in sys.argv[2:]]))
