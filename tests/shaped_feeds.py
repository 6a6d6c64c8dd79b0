"""Invented feeds whose rows are not their records, with honest and damaged deliveries of any size."""

import copy
import csv
import datetime as dt
import io
import json
import random
from collections.abc import Callable
from dataclasses import dataclass

from driver import Space
from orders import DECIMAL, KEY, TEXT, Orders, field, step
from ratchet.adapters.delivery.checks import DeliveryCheck
from ratchet.adapters.standard.history import Standard

COUNT = {"type": "integer"}
SCHEMA = {
    "type": "object",
    "properties": {
        "id": TEXT,
        "day": {"type": "string", "format": "date"},
        "place": TEXT,
        "amount": DECIMAL,
        "visits": COUNT,
        "customer": {"type": "object", "properties": {"id": TEXT, "name": TEXT}},
        "images": {"type": "array", "items": TEXT},
        "attributes": {"type": "object", "additionalProperties": TEXT},
        "lines": {
            "type": "array",
            "items": {"type": "object", "properties": {"id": TEXT, "qty": COUNT, "price": DECIMAL, "note": TEXT}},
        },
    },
}
NAMES = ["Ash", "Birch & Daughters", "Cedarwood", "Dogwood Trading Company", "Elm", "Firth Ltd", "Greenhalgh", "Hazel"]
CODES = "code,name\n" + "".join(f"C{number:03},{NAMES[number % 8]} {number}\n" for number in range(400))
DAY = field("day", "Day", "date", 'formats = ["%d/%m/%Y"]')


def day(offset):
    return f"{dt.date(2024, 3, 1) + dt.timedelta(offset):%d/%m/%Y}"


def money(chance, middle, spread):
    return f"{chance.lognormvariate(middle, spread):.2f}"


def orders(chance, size):
    """The lines of one order are alike in price, and have notes or lack them together."""
    for number in chance.sample(range(100_000, 999_999), size):
        head = {"Order": f"SO-{number}", "Day": day(chance.randrange(60)), "Customer": f"C{chance.randrange(400):03}"}
        level, has_notes = chance.gauss(3, 1.2), chance.random() < 0.6
        for line in range(chance.choice([1, 1, 2, 3, 5, 20])):
            note = chance.choice(NAMES) if has_notes else ""
            yield head | {"Line": line + 1, "Qty": chance.randint(1, 6), "Amount": money(chance, level, 0.3), "N": note}


def statement(chance, size):
    for number in range(size):
        kind = chance.choices(["Debit", "Credit", "Notice"], [6, 3, 1])[0]
        amount = "" if kind == "Notice" else money(chance, 3.5, 1)
        yield {"Ref": f"T{number:06}", "Day": day(chance.randrange(60)), "Kind": kind, "Amount": amount}


def days_across(chance, size):
    """Each delivery has its own number of days, and a place that does not report is blank throughout."""
    days = chance.randrange(30, 50)
    for number in range(size):
        level, reports = chance.gauss(4, 1.5), chance.random() < 0.9
        cells = {day(offset): money(chance, level, 0.2) if reports else "" for offset in range(days)}
        yield {"Ref": f"P{number:04}", "Place": chance.choice(NAMES)} | cells


def measures(chance, size):
    for number in range(size):
        head = {"Ref": f"P{number:04}", "Day": day(chance.randrange(60))}
        yield head | {"Kind": "Sales", "Amount": money(chance, 5, 1)}
        if not number or chance.random() < 0.9:
            yield head | {"Kind": "Visits", "Amount": chance.randrange(1, 90)}


def payments(chance, size):
    for number in range(size):
        head = {"Ref": f"T{number:06}", "Day": day(chance.randrange(60))}
        yield head | {"Customer": f"C{chance.randrange(420):03}", "Amount": money(chance, 4, 1)}


def edited(column, change):
    return lambda rows: [row | {column: change(row[column])} for row in rows]


def renamed(old, new):
    return edited("Kind", lambda kind: new if kind == old else kind)


def doubled(rows):
    return [row for row in rows for _ in range(2)]


def in_cents(cell):
    return str(cell).replace(".", "")


def month_first(date):
    return date[3:6] + date[:3] + date[6:]


def across(change):
    return lambda rows: [dict(change(*cell) if "/" in cell[0] else cell for cell in row.items()) for row in rows]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


@dataclass(frozen=True)
class Feed:
    generate: Callable
    adapter: str
    damage: dict

    def rows(self, size, seed=0):
        return list(self.generate(random.Random(seed), size))

    def source(self, root, *files):
        root.mkdir()
        folder = Orders(root, schema=SCHEMA)
        (root / "adapters/codes.csv").write_text(CODES)
        for number, rows in enumerate(files):
            folder.deliver(as_csv(rows), f"orders{number or ''}.csv")
        return folder.source(self.adapter)


def standard_from(source):
    standard = Standard(points=5)
    standard.stand_in(source)
    return standard


def findings(source, standard, expect=None):
    check = DeliveryCheck(source, standard, expect)
    list(check.batches())
    return check.findings()


USUAL = {"doubled": doubled, "cents": edited("Amount", in_cents), "month first": edited("Day", month_first)}
JOIN = '[tables.codes]\nfile = "adapters/codes.csv"\n' + step("join", 'table = "codes"\non = { Customer = "code" }')
SIGNS = 'cases = [{ when = { Kind = "Debit" }, sign = "negative" }, {}]'
FEEDS = {
    "orders": Feed(
        orders,
        KEY
        + field("id", "Order")
        + DAY
        + field("customer.id", "Customer")
        + field("lines[].id", "Line")
        + field("lines[].qty", "Qty", "integer")
        + field("lines[].price", "Amount", "decimal")
        + field("lines[].note", "N"),
        USUAL | {"blank prices": edited("Amount", lambda _: "")},
    ),
    "statement": Feed(
        statement,
        step("keep", 'when = { Kind = ["Debit", "Credit", "DR"] }\nreason = "Notices move no cash"')
        + field("id", "Ref")
        + DAY
        + field("amount", "Amount", "decimal", SIGNS),
        USUAL | {"dropped": renamed("Debit", "Payment"), "other sign": renamed("Debit", "DR")},
    ),
    "unpivot": Feed(
        days_across,
        step("unpivot", 'except = ["Ref", "Place"]\nnames_to = "Day"\nvalues_to = "Amount"')
        + field("id", "Ref")
        + DAY
        + field("place", "Place")
        + field("amount", "Amount", "decimal"),
        {
            "doubled": doubled,
            "cents": across(lambda header, cell: (header, in_cents(cell))),
            "month first": across(lambda header, cell: (month_first(header), cell)),
            "blank": across(lambda header, _: (header, "")),
        },
    ),
    "pivot": Feed(
        measures,
        step("pivot", 'key = ["Ref", "Day"]\nnames_from = "Kind"\nvalues_from = "Amount"')
        + field("id", "Ref")
        + DAY
        + field("amount", "Sales", "decimal")
        + field("visits", "Visits", "integer"),
        {"cents": USUAL["cents"], "month first": USUAL["month first"], "blank": edited("Amount", lambda _: "")},
    ),
    "join": Feed(
        payments,
        JOIN + field("id", "Ref") + DAY + field("amount", "Amount", "decimal") + field("customer.name", "codes.name"),
        USUAL | {"other keys": edited("Customer", lambda code: code[1:])},
    ),
}


def in_workspace(root, feed, *files):
    """Return a workspace in which the feed's adapter is approved for a glob of these files."""
    space = Space(root)
    space.write("schema.json", json.dumps(STRICT_SCHEMA))
    for number, rows in enumerate(files):
        space.write(f"in/{number}.csv", as_csv(rows))
    space.ratchet("init", "--schema", "schema.json").ok()
    space.write("adapters/codes.csv", CODES)
    space.commit("Add data")
    space.onboard(feed.adapter, "shop", "in/*.csv")
    return space


STRICT_SCHEMA = copy.deepcopy(SCHEMA) | {"required": ["id", "day"]}
STRICT_SCHEMA["properties"]["lines"]["items"]["required"] = ["qty"]
NO_TESTS = step("drop", 'when = { Customer = "TEST" }\nreason = "Tests are not orders"')
STEPPED_ORDERS = Feed(orders, JOIN + NO_TESTS + FEEDS["orders"].adapter + field("customer.name", "codes.name"), {})
