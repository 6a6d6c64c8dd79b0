"""Times `run` and `onboard` on sources of awkward shapes, and with each step."""

import shutil
from collections.abc import Callable
from pathlib import Path

import polars as pl
import reshaping
from stage import Stage, Timing, require
from tables import Table, Timings, counts, growths, memory

import orders
from sections import Bench

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
COLUMNS = 200
APPROVED_ROWS = 30_000
Shape = tuple[dict[str, object], pl.DataFrame]
"""The properties of a schema, and a table for it."""


def wide(records: int, seed: int) -> Shape:
    row = pl.int_range(records) + seed * records
    table = pl.select((row.hash(column) % 10 ** (1 + column % 6)).alias(f"m{column}") for column in range(COLUMNS))
    return dict.fromkeys(table.columns, NUMBER), table


def distinct(records: int, seed: int) -> Shape:
    """No value repeats, so none is converted once for many records."""
    row = 2 * pl.int_range(records) + seed
    table = pl.select(
        id=pl.format("R{}", row),
        at=pl.from_epoch(row * 61 + 10**9).dt.to_string("%Y-%m-%d %H:%M:%S+01:00"),
        price=pl.format("{},{}", row * 7919 % 9_999_991, row % 90 + 10),
    )
    return {"id": TEXT, "at": {"type": "string", "format": "date-time"}, "price": NUMBER}, table


def long_text(records: int, seed: int) -> Shape:
    note = pl.col("customer").repeat_by(200).list.join(', "so"\n')
    return {"order_id": TEXT, "note": TEXT}, orders.frame(records, seed).select("order_id", note=note)


def nested(records: int, seed: int) -> Shape:
    """Each record has an object and a list of two objects, in the file and in the schema."""
    row = pl.int_range(pl.len())
    lines = [
        pl.struct(sku=pl.format("SKU-{}", row.hash(line) % 9000), quantity=row.hash(line + 2) % 9 + 1)
        for line in range(2)
    ]
    customer = pl.struct(name="customer", status="status")
    table = orders.frame(records, seed).select("order_id", customer=customer, lines=pl.concat_list(lines))
    line = {"type": "object", "properties": {"sku": TEXT, "quantity": {"type": "integer"}}}
    properties = {
        "order_id": TEXT,
        "customer": {"type": "object", "properties": {"name": TEXT, "status": TEXT}},
        "lines": {"type": "array", "items": line},
    }
    return properties, table


SHAPES = {
    f"{COLUMNS} columns": (wide, "csv", 50_000),
    "all values distinct": (distinct, "csv", 1_000_000),
    "4 KB of quoted text in each": (long_text, "csv", 20_000),
    "nested JSON Lines, to nested records": (nested, "jsonl", 30_000),
}


def shapes(bench: Bench) -> Table:
    rows = []
    for name, (make, suffix, most) in SHAPES.items():
        sizes = bench.sizes(most)
        small, large = (_in_shape(bench, make, suffix, records) for records in sizes)
        rows.append({"shape": name, "records": counts(sizes)} | _cells(small, large))
    return Table(rows)


def _in_shape(bench: Bench, make: Callable[[int, int], Shape], suffix: str, records: int) -> Timings:
    properties, table = make(records, 0)
    stage = Stage(bench.folder, properties)
    first = orders.write(table, stage.home / f"first.{suffix}")
    new = orders.write(make(records, 1)[1], stage.home / f"new.{suffix}")
    timings = {"`onboard`": stage.onboard(first)} | _run_and_apply(stage, new)
    filled = pl.read_parquet(stage.output).count().row(0)
    require(set(filled) == {records}, f"The matcher's adapter fills {filled} of {records} records of {make.__name__}.")
    shutil.rmtree(stage.home)
    return timings


def steps(bench: Bench) -> Table:
    sizes = bench.sizes(1_000_000)
    approved = reshaping.write(bench.size(APPROVED_ROWS), bench.folder / "approved.csv")
    files = [reshaping.write(rows, bench.folder / f"{rows}.csv", seed=1) for rows in sizes]
    rows = []
    for name, adapter in reshaping.ADAPTERS.items():
        stage = Stage(bench.folder, reshaping.SCHEMA)
        stage.commit(reshaping.FILES)
        stage.onboard(approved, adapter)
        small, large = (_run_and_apply(stage, file) for file in files)
        rows.append({f"{counts(sizes)} rows of CSV": name} | _cells(small, large))
    return Table(rows)


def _run_and_apply(stage: Stage, file: Path) -> dict[str, Timing]:
    return {"`run`": stage.run(file), "`apply`": stage.apply(file)}


def _cells(small: Timings, large: Timings) -> dict[str, str]:
    return growths(small, large) | {"memory of `run`": memory(small["`run`"], large["`run`"])}
