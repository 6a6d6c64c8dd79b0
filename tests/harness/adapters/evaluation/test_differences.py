"""Values are gained, lost and changed record by record, under any type and however the file is read."""

import json
from datetime import date

import polars as pl
import pytest

from driver import rule
from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.evaluation.differences import compare_records, differs
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.judge import judge
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Folder

SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "size": {"type": "number"}}}
ROWS = "name,net,gross,spare\nAsh,1.25,2,\nElm,2,3,2\nOak,,1,7\nTotal,3.25,6,9\n"
NET = rule("size", "net", "number")
KEEP_TOTAL = '[read]\ntotal = "keep"\n'


@pytest.fixture
def read(tmp_path):
    """Return a function that reads two files with the same rows under an adapter."""
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(ROWS)
    files, cache = Folder(tmp_path), Cache()
    schema = load_schema(files, "schema.json")
    data = SourceData.at(tmp_path / "*.csv", cache)
    return lambda rules: Source("trees", data, parse_adapter(rules, "trees.toml", schema), schema, files, cache)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([1.25, 2.0], [1, 2], [True, False]),
        ([2**53 + 1], [float(2**53)], [True]),
        ([2], ["2"], [True]),
        ([1], [True], [True]),
        ([date(2024, 1, 31)] * 2, ["2024-01-31", "31/01/2024"], [False, True]),
        ([[1.5], [2.0]], [[1], [2]], [True, False]),
    ],
)
def test_values_of_two_types_are_compared_as_they_are_written(before, after, expected):
    assert differs(pl.Series(before), pl.Series(after)).to_list() == expected


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        (NET, rule("size", "net", "integer", decimals=0), (0, 0, 2)),
        (NET, rule("size", "spare", "number"), (2, 2, 0)),
        (NET, KEEP_TOTAL + rule("size", "gross", "number"), (4, 0, 4)),
        (NET, KEEP_TOTAL + NET, (2, 0, 0)),
        (KEEP_TOTAL + NET, rule("size", "gross", "number"), (2, 2, 4)),
        (NET, KEEP_TOTAL + '[fields.size]\nconstant = "2"\nnormalizer = "number"\n', (4, 0, 2)),
    ],
)
def test_the_counts_are_true(read, old, new, counts):
    difference = compare_records(read(old), read(new), ["size"])["size"]
    assert (difference.gained, difference.lost, difference.changed) == counts


def test_a_record_that_is_gone_is_shown_at_its_source_row(read):
    examples = compare_records(read(KEEP_TOTAL + NET), read(NET), ["size"])["size"].examples
    assert [(one.file, one.row, one.input, one.after) for one in examples] == [
        ("a.csv", 5, "3.25", None),
        ("b.csv", 5, "3.25", None),
    ]


def test_a_value_lost_is_not_paid_for_by_one_gained_even_in_a_field_that_was_named(read):
    before, after = (SourceSet({"trees": read(rules)}) for rules in (NET, rule("size", "spare", "number")))
    evidence = evaluate(before, None), evaluate(after, None), field_changes(before, after)
    refused = judge(*evidence, [], must_improve=True, rewritable=["trees.size"])
    assert [reason.message for reason in refused.reasons] == [
        "trees: size loses 2 of its 4 values, whatever other records gain."
    ]
    assert [loss.measure for loss in judge(*evidence, ["trees.size"], must_improve=True).losses] == ["lost"]
