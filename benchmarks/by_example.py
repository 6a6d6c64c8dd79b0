"""Invented files under headers that say nothing, each with the right records."""

import random
from datetime import date, timedelta

import polars as pl

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
DAY = {"type": "string", "format": "date"}
LINE = {"type": "object", "properties": {"sku": TEXT, "quantity": {"type": "integer"}, "price": NUMBER}}
STATES = {"B": "booked", "P": "pending", "R": "reversed"}
Feed = tuple[dict[str, object], pl.DataFrame, list[dict[str, object]]]


def statement(rows: int) -> Feed:
    """It needs a date format, a decimal comma, a sign by a code, a lookup, a part of a cell and a constant."""
    chance = random.Random(rows)
    table, records = [], []
    for n in range(rows):
        day, cents = date(2020, 1, 1) + timedelta(chance.randrange(1500)), chance.randrange(1, 10**6)
        kind, state, payee = "KL"[n % 2], "BPR"[n % 3], f"Shop {chance.randrange(3000)}"
        cells = [f"T{n}", f"{day:%d/%m/%Y}", f"{cents // 100},{cents % 100:02}", kind, state, f"{payee} (card {n % 7})"]
        table.append([*cells, *(str(chance.randrange(10**size)) for size in range(1, 7))])
        amount = cents / (100 if kind == "K" else -100)
        records.append(
            {
                "id": f"T{n}",
                "day": f"{day}",
                "amount": amount,
                "currency": "EUR",
                "state": STATES[state],
                "payee": payee,
            }
        )
    state_spec = {"enum": list(STATES.values())}
    schema = {"id": TEXT, "day": DAY, "amount": NUMBER, "currency": TEXT, "state": state_spec, "payee": TEXT}
    return schema, _frame(table), records


def order_lines(rows: int) -> Feed:
    """It needs a fill-down, a record's key and a scale."""
    chance = random.Random(rows)
    table, records = [], []
    while len(table) < rows:
        day, lines = date(2020, 1, 1) + timedelta(chance.randrange(1500)), []
        order = [f"O{len(records)}", f"{day:%d.%m.%Y}", f"Shop {chance.randrange(3000)}"]
        for at in range(len(records) % 3 + 1):
            sku, quantity, cents = f"S{chance.randrange(500)}", chance.randrange(1, 9), chance.randrange(1, 10**4)
            table.append([*([""] * 3 if at else order), sku, str(quantity), str(cents), str(chance.randrange(99))])
            lines.append({"sku": sku, "quantity": quantity, "price": cents / 100})
        records.append({"id": order[0], "day": f"{day}", "customer": order[2], "lines": lines})
    return {"id": TEXT, "day": DAY, "customer": TEXT, "lines": {"type": "array", "items": LINE}}, _frame(table), records


def _frame(table: list[list[str]]) -> pl.DataFrame:
    return pl.DataFrame(table, schema=[f"Field {n + 1}" for n in range(len(table[0]))], orient="row")
