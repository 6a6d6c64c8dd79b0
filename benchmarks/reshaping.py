"""Invented order lines, and an adapter for each way to reshape them."""

from pathlib import Path

import polars as pl

TEXT = {"type": "string"}
MONEY = {"anyOf": [{"type": "number"}, {"type": "string"}]}
LINE = {"type": "object", "properties": {"sku": TEXT, "price": MONEY}}
SCHEMA = {"order": TEXT, "buyer": TEXT, "amount": MONEY, "lines": {"type": "array", "items": LINE}}
FUNCTIONS = """import polars as pl


def fill_buyers(table):
    return table.with_columns(pl.col("Buyer").replace("", None).forward_fill())


def in_capitals(value):
    return value.upper()
"""
FILES = {
    "adapters/zones.csv": "Zone,Name\n" + "".join(f"Z{zone},Zone {zone}\n" for zone in range(500)),
    "adapters/own.py": FUNCTIONS,
}
PIECE_ROWS = 1_000_000


def rule(path: str, column: str, normalizer: str = "text", more: str = "") -> str:
    return f'[fields."{path}"]\ncolumn = "{column}"\nnormalizer = "{normalizer}"\n{more}\n'


def step(do: str, options: str) -> str:
    return f'[[steps]]\ndo = "{do}"\n{options}\n'


ORDER = rule("order", "Order")
AMOUNT = rule("amount", "Net", "decimal")
PLAIN = ORDER + rule("buyer", "Buyer") + AMOUNT
SIGNS = 'cases = [{ when = { Kind = "refund" }, sign = "negative" }, {}]'
ADAPTERS = {
    "no step": PLAIN,
    "`cases`": ORDER + rule("buyer", "Buyer") + rule("amount", "Net", "decimal", SIGNS),
    "`drop`": step("drop", 'when = { Kind = "refund" }\nreason = "Refunds"') + PLAIN,
    "`keep`": step("keep", 'when = { Kind = "sale" }\nreason = "Only sales"') + PLAIN,
    "`fill-down`": step("fill-down", 'columns = ["Buyer"]') + PLAIN,
    "`join`": '[tables.zones]\nfile = "adapters/zones.csv"\n'
    + step("join", 'table = "zones"\non = { Zone = "Zone" }')
    + ORDER
    + rule("buyer", "zones.Name")
    + AMOUNT,
    "`unpivot`, to twice the rows": step("unpivot", 'columns = ["Net", "Tax"]\nvalues_to = "Sum"')
    + ORDER
    + rule("amount", "Sum", "decimal"),
    "`split`, to twice the rows": step("split", 'column = "Skus"\nseparator = "|"') + ORDER + rule("buyer", "Skus"),
    "`pivot`": step("pivot", 'key = ["Order"]\nnames_from = "Kind"\nvalues_from = "Net"')
    + ORDER
    + rule("amount", "sale", "decimal"),
    "`python`": step("python", 'function = "own:fill_buyers"') + PLAIN,
    "a Python normalizer": ORDER + rule("buyer", "Buyer", "python", 'function = "own:in_capitals"') + AMOUNT,
    "a record's key, to nested records": '[record]\nkey = ["order"]\n'
    + ORDER
    + rule("buyer", "Buyer")
    + rule("lines[].sku", "Skus")
    + rule("lines[].price", "Net", "decimal"),
}


def write(rows: int, path: Path, seed: int = 0) -> Path:
    """Each order has three rows, which lie a third of the file apart. Only the first names the buyer."""
    orders = rows // 3 + 1
    with path.open("wb") as file:
        for start in range(0, rows, PIECE_ROWS):
            row = pl.int_range(start, min(start + PIECE_ROWS, rows))
            pl.select(
                Order=pl.format("ORDER-{}", row % orders + 1_000_000),
                Kind=(row // orders).replace_strict({0: "sale", 1: "fee", 2: "refund"}),
                Buyer=pl.when(row < orders).then(pl.format("Customer {}", row.hash(seed + 1) % 50_000)),
                Zone=pl.format("Z{}", row.hash(seed + 2) % 500),
                Skus=pl.format("SKU-{}|SKU-{}", row.hash(seed + 3) % 9000, row.hash(seed + 4) % 9000),
                Net=pl.format("{}.{}", row.hash(seed + 5) % 900, row.hash(seed + 6) % 90 + 10),
                Tax=pl.format("{}.{}", row.hash(seed + 7) % 90, row.hash(seed + 8) % 90 + 10),
            ).write_csv(file, include_header=start == 0)
    return path
