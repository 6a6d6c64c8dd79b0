"""What the matcher leaves undone to save time, and the cases in which it may not."""

from operator import attrgetter

import polars as pl
import pytest

from ratchet.adapters.matcher.by_example.likeness import loose_keys, sieve_for
from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.rivals import best_assignment
from ratchet.adapters.matcher.shapes import candidate_shapes
from ratchet.readers import ReadOptions

INTEGER = {"type": "integer"}
CELLS = ["Acme Ltd.", " 007-b", "İzmir", "K", "000", "-1.250,50 €", "0.05", "12", "٣", "(45)", "x" * 70 + "1"]
CELLS += ["5 Mar 2024", "20240305", "2024-03-05T10:00", "05.03.24", "5 märz 2024", "Sept 1, 99"]


@pytest.mark.parametrize(("fields", "is_tried"), [(8, False), (2, True)])
def test_numbered_columns_are_unpivoted_unless_each_has_a_field(partners, fields, is_tried):
    partners.use_schema({"probe": {"type": "string"}} | {f"depth_{n}": INTEGER for n in range(fields)})
    partners.write_columns("logs", {"probe": ["a", "b"]} | {f"depth_{n}": [n, n + 5] for n in range(8)})
    shapes = candidate_shapes(partners.brief("logs"), ReadOptions(format="csv", delimiter=","))
    assert any("unpivot" in shape.kinds for shape in shapes) is is_tried


@pytest.mark.parametrize(
    ("gains", "chosen"),
    [
        ({"ax": 0.9, "ay": 0.8, "bx": 0.1, "by": 0.2}, {"ax", "by"}),
        ({"ax": 0.9, "ay": 0.8, "bx": 0.7, "by": 0.2}, {"ay", "bx"}),
        ({"ax": 0.5, "ay": 0.5, "bx": 0.7}, {"ay", "bx"}),
    ],
)
def test_a_field_gets_its_best_column_unless_another_needs_it_more(gains, chosen):
    pairs = [ScoredPair(field, column, [], probability=gain) for (field, column), gain in gains.items()]
    assert {pair.field + pair.column for pair in best_assignment(pairs, attrgetter("probability"))} == chosen


def test_a_named_column_of_a_wide_file_is_mapped_if_any_of_its_cells_can_be_read(partners, monkeypatch):
    monkeypatch.setattr("ratchet.adapters.matcher.assignment.MAX_PAIRS", 1)
    partners.use_schema(dict.fromkeys(["early", "late", "never"], INTEGER))
    columns = {"early": range(9), "late": ["", *["soon"] * 7, 5], "never": ["soon"] * 9}
    partners.write_columns("logs", columns | {"one": ["a"] * 9, "other": ["b"] * 9})
    partners.propose("logs")
    assert partners.source("logs").mapping == {"early": "early", "late": "late"}


@pytest.mark.parametrize("form", ["text", "amount", "date"])
def test_the_sieve_passes_every_cell_that_has_a_wanted_key_and_stops_others(form):
    cells = pl.Series(CELLS)
    for cell, key in zip(cells, loose_keys(cells, form), strict=True):
        if key:
            assert pl.Series([cell, "9999,99"]).str.contains(sieve_for([key], form)).to_list() == [True, False]
