"""For each weight, a small file in which its signal favours the right column. None depends on the fitted weights."""

import random
from dataclasses import dataclass, field

import pytest

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.matcher.pairs import PairScorer
from ratchet.adapters.matcher.weights import FITTED, WEIGHTS
from ratchet.adapters.sources.source import Source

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
    """The wrong column and then the right one. A single letter is a meaningless header."""
    peer: dict[str, list] = field(default_factory=dict)
    """The columns of an approved source. Its last one fills the field."""


FEW = [3, 5]
LINKS = [f"https://example.org/{name}" for name in NAMES[:5]]
METRES = {"type": "number", "description": "Reach in metres."}
STOCK_LIKE = INTEGER | {"examples": [5000]}
CASES = {
    "has_header": Case("name", TEXT, {"Supplier": NAMES, "b": NAMES}),
    "later_column": Case("stock", INTEGER, {"Floor": FEW, "Shelf": FEW}),
    "field_name": Case("quantity", INTEGER, {"floor": FEW, "qty": FEW}),
    "own_name": Case("stock", INTEGER, {"Stocks": FEW, "Stock": FEW}),
    "field_description": Case("stock", INTEGER | {"description": "In the cellar."}, {"Floor": FEW, "Cellar": FEW}),
    "name_meaning": Case("stock", INTEGER, {"Regal": FEW, "Bestand": FEW}),
    "description_meaning": Case("spare", INTEGER | {"description": "The stock."}, {"Regal": FEW, "Bestand": FEW}),
    "approved_header": Case("stock", INTEGER, {"Kerlin": FEW, "Bodama": FEW}, peer={"Bodama": FEW}),
    "other_meaning": Case("stock", INTEGER, {"Floor": FEW, "Bodama": FEW}),
    "other_field": Case("stock", INTEGER, {"Origin": FEW, "Bodama": FEW}),
    "others_are_named": Case("stock", INTEGER, {"Bodama": FEW, "Stock": FEW}),
    "bare_id": Case("order_id", TEXT, {"Bodama": FEW, "ID": FEW}),
    "names_a_code": Case("owner", TEXT, {"Owner ID": FEW, "Owner name": FEW}),
    "same_quantity": Case("span", METRES, {"Bodama": FEW, "Kerlin (ft)": FEW}),
    "other_quantity": Case("span", METRES, {"Kerlin (kg)": FEW, "Bodama": FEW}),
    "same_position": Case("stock", INTEGER, {"a": FEW, "b": FEW}),
    "yield": Case("stock", INTEGER, {"a": STOCK[:14] + NAMES[:6], "b": STOCK[:14] + [""] * 6}),
    "strict_field": Case("due", DATE, {"a": ["2024-03-17", "soon"], "b": ["2024-03-17", "2023-11-25"]}),
    "rewritten": Case("due", DATE, {"a": [2024, 2023], "b": ["2024-03-17", "2023-11-25"]}),
    "bounds": Case("score", INTEGER | {"minimum": 0, "maximum": 100}, {"a": [1, 2, 4], "b": [3, 55, 98]}),
    "unreadable": Case("stock", INTEGER, {"Stock": NAMES[:2], "b": FEW}),
    "example_form": Case("part", TEXT | {"examples": ["AB-1234"]}, {"a": NAMES[:2], "b": ["XY-5678", "QR-9012"]}),
    "example_size": Case("stock", STOCK_LIKE, {"a": amounts(1, 30, 20), "b": STOCK[:20]}),
    "example_density": Case("stock", STOCK_LIKE, {"a": [10, 5000, 90000], "b": [4900, 5000, 5100]}),
    "example_distance": Case("stock", STOCK_LIKE, {"a": FEW, "b": [300, 500]}),
    "example_fractions": Case("span", METRES | {"examples": [4.5]}, {"a": FEW, "b": [3.1, 5.2]}),
    "example_precision": Case("span", METRES | {"examples": [4.5671]}, {"a": FEW, "b": [3.1416, 5.2013]}),
    "example_length": Case("part", TEXT | {"examples": ["K12"]}, {"a": ["K123456789"], "b": ["M34"]}),
    "example_digits": Case("home", TEXT | {"examples": ["12 Mill Lane"]}, {"a": ["Old Town"], "b": ["Kade 7"]}),
    "example_letters": Case("part", TEXT | {"examples": ["AB-12"]}, {"a": ["XY-56", "XY-78"], "b": ["AB-56", "AB-78"]}),
    "example_values": Case("grade", TEXT | {"examples": ["K1", "K2"]}, {"a": ["M1", "M2"], "b": ["K1", "K2"]}),
    "example_words": Case(
        "structure",
        TEXT | {"examples": ["Kerlinas Bridge"]},
        {"a": [f"{name} Tunnel" for name in NAMES[:5]], "b": [f"{name} Bridge" for name in NAMES[:5]]},
    ),
    "gazetteer": Case("currency", TEXT, {"a": OTHER_CODES, "b": CURRENCIES}),
    "other_gazetteer": Case("depot", TEXT | {"examples": ["QZZ"]}, {"a": CURRENCIES, "b": OTHER_CODES}),
    "identifier": Case("id", TEXT, {"a": ["K-1", "K-2", "K-1", "K-2"], "b": ["K-1", "K-2", "K-3", "K-4"]}),
    "small_numbers": Case("owner_id", TEXT, {"a": FEW * 2, "b": STOCK[:2] * 2}),
    "calendar_part": Case("lanes", INTEGER, {"a": list(range(1, 13)) * 3, "b": list(range(2, 14)) * 3}),
    "padded": Case("lanes", INTEGER, {"a": ["03", "15"], "b": [3, 15]}),
    "few_values": Case("owner", TEXT | {"examples": ["Kerlinas"]}, {"a": NAMES[:2] * 20, "b": NAMES}),
    "many_values": Case("owner_type", TEXT, {"a": NAMES, "b": NAMES[:2] * 20}),
    "serial_number": Case("lanes", INTEGER, {"a": list(range(1, 41)), "b": [*range(4, 43), 42]}),
    "blanks": Case("stock", INTEGER, {"a": [3, ""], "b": FEW}),
    "one_value": Case("owner", TEXT, {"a": NAMES[:1] * 5, "b": NAMES[:5]}),
    "same_look": Case("image", TEXT, {"a": NAMES[:5], "b": LINKS}),
    "other_look": Case("owner", TEXT, {"a": LINKS, "b": NAMES[:5]}),
    "peer_distribution": Case("stock", INTEGER, {"a": amounts(10, 900), "b": amounts(1000, 9000)}, peer={"z": STOCK}),
    "peer_form": Case("part", TEXT, {"a": NAMES[:2], "b": ["XY-56", "QR-90"]}, peer={"z": ["AB-12", "CD-34"]}),
    "peer_distance": Case("stock", INTEGER, {"a": FEW, "b": [300, 500]}, peer={"z": STOCK}),
    "peer_distinctness": Case("stock", INTEGER, {"a": STOCK[:10] * 4, "b": STOCK}, peer={"z": STOCK}),
    "linked_agreement": Case("stock", INTEGER, {"n": NAMES, "a": STOCK[::-1], "b": STOCK}, {"n": NAMES, "z": STOCK}),
}
ALIKE_FOR_ALL_COLUMNS = {"prior", "spare_columns", "required", "often_filled"}
LEADS = {"field_lead", "column_lead"}


@pytest.mark.parametrize("signal", sorted(WEIGHTS.keys() - ALIKE_FOR_ALL_COLUMNS - LEADS))
def test_the_signal_favours_the_right_column(partners, signal):
    case = CASES[signal]
    partners.use_schema({case.field_name: case.spec, "origin": TEXT})
    if case.peer:
        partners.write_columns("peer", case.peer)
        pins = {list(case.peer)[-1]: [case.field_name]}
        partners.propose("peer", pins=pins, settings={"origin": {"constant": "test"}})
    wrong, right = list(case.columns)[-2:]
    columns = dict(reversed(case.columns.items())) if signal == "later_column" else case.columns
    partners.write_columns("shop", columns)
    source = Source("shop", partners.data("shop"), Adapter(), partners.schema, partners.files, partners.cache)
    peers = [SampledSource(peer) for peer in partners.sources()]
    scorer = PairScorer(SampledSource(source), peers, replacements={case.field_name: right})

    def score(key):
        pair = scorer.measure_unreadable(case.field_name, key) if signal == "unreadable" else None
        pair = pair or scorer.measure(case.field_name, key)
        return sum(one.score for one in pair.signals if one.kind == signal)

    assert score(right) > score(wrong)


def test_every_signal_has_a_fitted_weight_that_does_not_reverse_it():
    assert FITTED.keys() == WEIGHTS.keys(), "Run make fit-matcher."
    assert all(FITTED[signal] * weight >= 0 for signal, weight in WEIGHTS.items())
