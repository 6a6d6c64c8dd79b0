"""How sure the matcher is of a column, and what it says of one that it cannot read."""

import numpy as np
import pytest

from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.rivals import share_out
from ratchet.adapters.matcher.weights import Signal

TEXT = {"type": "string"}
NUMBER = {"type": "number"}


def test_rivals_share_a_field_and_a_column_by_their_odds():
    one_field = share_out(np.array([0, 0]), np.array([0, 1]), np.log([6.0, 3.0]))
    one_column = share_out(np.array([0, 1]), np.array([0, 0]), np.log([6.0, 3.0]))
    assert one_field == pytest.approx([0.6, 0.3])
    assert one_column == pytest.approx([0.6, 0.3])


@pytest.mark.parametrize(
    ("signal", "probability", "is_guess"),
    [
        ("own_name", 0.92, False),
        ("own_name", 0.6, True),
        ("name_meaning", 0.97, False),
        ("name_meaning", 0.92, True),
        ("linked_agreement", 0.97, False),
        ("example_form", 0.97, True),
        ("example_form", 0.995, False),
    ],
)
def test_the_less_direct_the_evidence_the_likelier_a_pick_has_to_be(signal, probability, is_guess):
    assert ScoredPair("part", "a", [Signal(signal, 1)], probability=probability).is_guess is is_guess


def test_a_pick_between_equals_is_warned_of_until_a_person_settles_it(partners):
    partners.use_schema({"city": TEXT, "part": TEXT | {"examples": ["AB-1234"]}})
    partners.write("shop", ["City", "a", "b"], ["Leeds", "XY-5678", "QR-9012"], ["Porto", "XY-1278", "QR-3412"])
    partners.propose("shop")
    assert partners.warnings("shop", "guess").keys() == {"part"}
    assert 0.3 < partners.source("shop").adapter.guesses[0].probability < 0.7
    partners.propose("shop", pins={"b": ["part"]})
    assert not partners.warnings("shop", "guess")


def test_codes_that_nothing_explains_are_named_with_the_lookup_that_they_need(partners):
    partners.use_schema({"city": TEXT, "condition": {"enum": ["new", "used"]}})
    partners.write("shop", ["City", "Zustand"], ["Leeds", "Z1"], ["Porto", "Z7"])
    summary = partners.propose("shop").summary
    assert "column Zustand seems to hold it, but needs a lookup" in summary
    assert "--map Zustand=condition, and --set condition.lookup.CELL=VALUE" in summary


def test_a_column_in_another_unit_is_judged_by_its_converted_values(partners):
    partners.use_schema({"span_km": NUMBER | {"description": "Length in kilometres.", "examples": [1.2, 0.4]}})
    partners.write_columns("shop", {"Bodama": [3, 9, 4], "Kerlin (mm)": [1_100_000, 450_000, 1_300_000]})
    partners.propose("shop")
    assert partners.source("shop").values["span_km"].to_list() == pytest.approx([1.1, 0.45, 1.3])


def test_a_short_description_counts_as_a_name(partners):
    partners.use_schema({"family": TEXT | {"description": "Family name."}})
    partners.write("shop", ["Type", "Last name", "Age"], ["Retail", "Okafor", 31], ["Trade", "Novak", 58])
    partners.propose("shop")
    assert partners.source("shop").mapping == {"family": "Last name"}


@pytest.mark.parametrize(
    ("header", "field", "is_inverted"),
    [
        ("Inactive", "active", True),
        ("Not active", "is_active", True),
        ("Subscribed", "unsubscribed", True),
        ("In stock", "stock", False),
        ("Inactive", "inactive", False),
        ("No show", "no_show", False),
    ],
)
def test_a_flag_under_the_opposite_name_is_inverted(partners, header, field, is_inverted):
    partners.use_schema({"city": TEXT, field: {"type": "boolean"}})
    partners.write("shop", ["City", header], ["Leeds", "yes"], ["Porto", "no"], ["Oslo", ""])
    partners.propose("shop", pins={header: [field]})
    assert partners.source("shop").values[field].to_list() == [not is_inverted, is_inverted, None]
    assert bool(partners.warnings("shop", "guess")) is is_inverted


@pytest.mark.parametrize(("header", "is_doubted"), [("Monthly salary", True), ("Yearly salary", False)])
def test_another_variety_of_the_field_is_a_guess(partners, header, is_doubted):
    partners.use_schema({"city": TEXT, "salary": NUMBER | {"description": "Annual gross salary."}})
    partners.write("shop", ["City", header], ["Leeds", "3100.50"], ["Porto", "2800.25"])
    partners.propose("shop")
    assert any(guess.about == "reading" for guess in partners.source("shop").adapter.guesses) is is_doubted
