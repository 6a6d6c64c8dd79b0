"""Invented orders, in any size, shape and format."""

import json
import random
from datetime import date, timedelta
from pathlib import Path

import polars as pl

FIELDS = {
    "order_id": ({"type": "string"}, "text"),
    "customer": ({"type": "string"}, "text"),
    "country": ({"type": "string", "format": "iso3166-alpha-2"}, "country"),
    "status": ({"type": "string", "enum": ["open", "paid", "returned"]}, "enum"),
    "units": ({"type": "integer", "minimum": 1}, "integer"),
    "amount": ({"type": "number", "minimum": 0}, "number"),
    "ordered_on": ({"type": "string", "format": "date"}, "date"),
}
COUNTRIES = {"Kenya": "KE", "Norway": "NO", "Chile": "CL", "India": "IN", "Poland": "PL", "Mexico": "MX"}


def rule(field: str, normalizer: str, column: str | None = None, **options: object) -> str:
    keys = {"column": column or field, "normalizer": normalizer, **options}
    return f"[fields.{field}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()) + "\n"


SCHEMA = {field: spec for field, (spec, _) in FIELDS.items()}
ADAPTER = "".join(
    rule(field, normalizer, **({"formats": ["%Y-%m-%d"]} if normalizer == "date" else {}))
    for field, (_, normalizer) in FIELDS.items()
)
SECOND_FORMAT = '["%Y-%m-%d"]', '["%Y-%m-%d", "%d %b %Y"]'


def frame(rows: int, seed: int = 0) -> pl.DataFrame:
    """Every cell is text. One date in twenty is in a second format, which the adapter does not know yet."""
    chance, row = random.Random(seed), pl.int_range(rows, dtype=pl.UInt64)

    def draw(values: list[str | None]) -> pl.Expr:
        return pl.lit(pl.Series(values)).gather(row.hash(chance.getrandbits(32)) % len(values))

    words = ["".join(chance.choices("abcdefghiklmnoprstuv", k=chance.randint(4, 10))).title() for _ in range(3000)]
    days = [date(2015, 1, 1) + timedelta(days=day) for day in range(3650)]
    return pl.select(
        order_id=pl.format("SO-{}-{}", pl.lit(seed), row + 100_000),
        customer=pl.format("{} {}", draw([*words]), draw([*words])),
        country=draw([*COUNTRIES] * 10 + ["Elsewhere", None]),
        status=draw(["open", "Paid", "PAID", "paid", "returned"]),
        units=(row.hash(seed) % 40).cast(pl.String),
        amount=pl.format("{}.{}", row.hash(seed + 1) % 90_000, row.hash(seed + 2) % 90 + 10),
        ordered_on=draw([f"{day:%Y-%m-%d}" for day in days] + [f"{day:%d %b %Y}" for day in days[::20]]),
    )


def write(table: pl.DataFrame, path: Path) -> Path:
    match path.name.partition(".")[2]:
        case "csv":
            table.write_csv(path)
        case "csv.gz":
            table.write_csv(path, compression="gzip")
        case "jsonl":
            table.write_ndjson(path)
        case "json":
            table.write_json(path)
        case "parquet":
            table.write_parquet(path)
        case "xlsx":
            table.write_excel(path)
        case "xml":
            cells = (pl.format(f"<{name}>{{}}</{name}>", name).fill_null("") for name in table.columns)
            records = table.select(pl.concat_str(pl.lit("<order>"), *cells, pl.lit("</order>\n")).str.join())
            path.write_text(f"<orders>\n{records.item()}</orders>\n")
    return path
