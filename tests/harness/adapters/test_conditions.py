import polars as pl
import pytest

from ratchet.adapters.conditions import Condition
from ratchet.readers import Column

ROWS = pl.DataFrame({"Type": [" Buy", "Sell", "", None], "Qty": ["1", "0", "0", "2"]})
COLUMNS = [Column(name, name) for name in ROWS.columns]


@pytest.mark.parametrize(
    ("when", "rows"),
    [
        ({"Type": "Buy"}, [0]),
        ({"type": ["Buy", "Sell"]}, [0, 1]),
        ({"Type": ""}, [2, 3]),
        ({"Type": {"not": ""}, "Qty": 0}, [1]),
        ([{"Type": {"matches": "^B"}}, {"Qty": "2"}], [0, 3]),
        ({"Type": {"not": {"matches": "l+"}}}, [0, 2, 3]),
        ({"Type": {"present": True}}, [0, 1, 2, 3]),
        ({"Old": {"present": False}, "Qty": "0"}, [1, 2]),
        ({"Old": {"not": {"present": True}}}, [0, 1, 2, 3]),
        ({"Old": {"present": True}, "Older": "x"}, []),
        ([{"Gone": "x"}, {"Type": {"present": True}}], [0, 1, 2, 3]),
    ],
)
def test_a_condition_holds_for_these_rows(when, rows):
    bound = Condition.parse(when).bind(COLUMNS)
    assert not bound.missing
    assert bound.holds(ROWS).arg_true().to_list() == rows


def test_a_column_that_the_header_does_not_rule_out_is_missing():
    assert Condition.parse([{"Type": "Buy"}, {"Gone": {"not": ""}}]).bind(COLUMNS).missing == ["Gone"]


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("Qty > 1", "give a table from column to test"),
        ({}, "give a table from column to test"),
        ({"items": {"sku": "A"}}, "A header with a dot in it needs quotes"),
        ({"Qty": 1.10}, "put the number for 'Qty' in quotes"),
        ({"Type": []}, "must hold one text or more"),
        ({"Type": {"matches": "(?=x)"}}, "the pattern for 'Type' cannot be used"),
    ],
)
def test_a_condition_that_cannot_be_read_says_why(when, message):
    with pytest.raises(ValueError, match=message):
        Condition.parse(when)
