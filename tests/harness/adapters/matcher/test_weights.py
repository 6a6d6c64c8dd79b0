"""For each weight, a small file in which its signal alone leads to the right pick."""

import random
from dataclasses import dataclass, field

import pytest

from ratchet.adapters.matcher.weights import WEIGHTS

rng = random.Random(3)
TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
DATE = {"type": "string", "format": "date"}
CURRENCIES = ["USD", "EUR", "GBP", "JPY", "CHF", "SEK", "NOK", "PLN"]
OTHER_CODES = ["QXA", "QXB", "QXC", "QXD", "QXE", "QXF", "QXG", "QXH"]


def names(count):
    """Return distinct invented words of one length."""
    words = {}
    while len(words) < count:
        words["".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(4)).title()] = None
    return list(words)


def amounts(low, high, count=40):
    return rng.sample(range(low, high), count)


NAMES = names(40)
STOCK = amounts(1000, 9000)


@dataclass(frozen=True)
class Case:
    field_name: str
    spec: dict
    columns: dict[str, list]
    """The wrong column comes first, so that a tie goes to it. A single letter is a meaningless header."""
    right: str | None
    """The column that the field should get, or None if it should stay unmapped."""
    peer: dict[str, list] = field(default_factory=dict)
    """The columns of an approved source. Its last one fills the field."""
    earlier: dict[str, list] = field(default_factory=dict)
    """The columns of an earlier delivery, in which the field's column had the field's name."""


CASES = {
    # Barely more than half of the values are distinct, which is too little to make them names.
    "prior": Case("name", TEXT, {"a": NAMES[:11] + NAMES[:9]}, right=None),
    # Any of ten columns could be the name.
    "spare_columns": Case("name", TEXT, {header: names(10) for header in "abcdefghij"}, right=None),
    "has_header": Case("name", TEXT, {"Supplier": names(10), "b": names(10)}, right="b"),
    "field_name": Case("quantity", INTEGER, {"floor": [3, 5], "qty": [5, 3]}, right="qty"),
    "field_description": Case(
        "stock",
        INTEGER | {"description": "Units in the warehouse."},
        {"Floor": [3, 5], "Warehouse": [5, 3]},
        right="Warehouse",
    ),
    "approved_header": Case(
        "stock", INTEGER, {"Regal": [3, 5], "Bestand": [5, 3]}, right="Bestand", peer={"Bestand": [3, 5]}
    ),
    "same_position": Case(
        "stock", INTEGER, {"a": [3, 5], "b": [5, 3]}, right="b", earlier={"floor": [3, 5], "stock": [3, 5]}
    ),
    "yield": Case(
        "stock",
        INTEGER | {"examples": [5000]},
        {"a": STOCK[:14] + NAMES[:6], "b": STOCK[:14] + [""] * 6},
        right="b",
    ),
    "strict_field": Case("due", DATE, {"Booked": ["2024-03-17", "2023-11-25"]}, right="Booked"),
    "rewritten": Case("due", DATE, {"a": [2024, 2023], "b": ["2024-03-17", "2023-11-25"]}, right="b"),
    "bounds": Case("score", INTEGER | {"minimum": 0, "maximum": 100}, {"a": [1, 2, 4], "b": [3, 55, 98]}, right="b"),
    "example_form": Case("part", TEXT | {"examples": ["AB-1234"]}, {"a": NAMES[:2], "b": ["XY-5678", "QR-9012"]}, "b"),
    "example_size": Case("stock", INTEGER | {"examples": [5000]}, {"a": amounts(1, 30, 20), "b": STOCK[:20]}, "b"),
    "example_values": Case(
        "grade", TEXT | {"examples": ["K1", "K2"]}, {"a": ["M1", "M2", "M3"], "b": ["K1", "K2", "K3"]}, right="b"
    ),
    "example_words": Case(
        "structure",
        TEXT | {"examples": ["Kerlinas Bridge"]},
        {"a": [f"{name} Tunnel" for name in NAMES[:5]], "b": [f"{name} Bridge" for name in NAMES[:5]]},
        right="b",
    ),
    "gazetteer": Case("currency", TEXT, {"a": OTHER_CODES, "b": CURRENCIES}, right="b"),
    "other_gazetteer": Case("depot", TEXT | {"examples": ["QZZ"]}, {"a": CURRENCIES, "b": OTHER_CODES}, right="b"),
    "identifier": Case("id", TEXT, {"a": ["K-1", "K-2", "K-1", "K-2"], "b": ["K-1", "K-2", "K-3", "K-4"]}, right="b"),
    "few_values": Case("owner", TEXT | {"examples": ["Kerlinas"]}, {"a": NAMES[:2] * 20, "b": NAMES}, right="b"),
    "serial_number": Case(
        "lanes", INTEGER | {"examples": [20]}, {"a": list(range(1, 41)), "b": [*range(4, 43), 42]}, right="b"
    ),
    "peer_distribution": Case(
        "stock", INTEGER, {"a": amounts(10, 900), "b": amounts(1000, 9000)}, right="b", peer={"z": STOCK}
    ),
    # Column a is spread more like the peer's, but repeats each of its values.
    "peer_distinctness": Case(
        "stock",
        INTEGER,
        {"a": [amount + 1 for amount in sorted(STOCK)[2::4]] * 4, "b": [amount + 900 for amount in STOCK]},
        right="b",
        peer={"z": STOCK},
    ),
    "linked_agreement": Case(
        "stock",
        INTEGER,
        {"n": NAMES, "a": STOCK[::-1], "b": STOCK},
        right="b",
        peer={"n": NAMES, "z": STOCK},
    ),
}


def pick(partners, case):
    """Return the column that the matcher gives the case's field."""
    # With a second field, the source has an adapter even where the first stays unmapped.
    partners.use_schema({case.field_name: case.spec, "origin": TEXT})
    origin = {"origin": {"constant": "test"}}
    partners.adapter_file("shop").unlink(missing_ok=True)
    if case.peer and not partners.adapter_file("peer").exists():
        partners.write_columns("peer", case.peer)
        partners.propose("peer", pins={list(case.peer)[-1]: [case.field_name]}, settings=origin)
    partners.write_columns("shop", case.earlier or case.columns)
    partners.propose("shop", settings=origin)
    if not case.earlier:
        return partners.source("shop").mapping.get(case.field_name)
    partners.write_columns("next", case.columns)
    partners.propose("shop", sample="next")
    return partners.source("shop").with_data(partners.data("next")).mapping.get(case.field_name)


@pytest.mark.parametrize("signal", WEIGHTS)
def test_the_signal_decides_the_pick(partners, monkeypatch, signal):
    case = CASES[signal]
    assert pick(partners, case) == case.right
    monkeypatch.setitem(WEIGHTS, signal, 0.0)
    assert pick(partners, case) != case.right, "The case no longer depends on this signal."
