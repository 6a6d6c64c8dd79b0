"""A rule's decimal comma is about text. A typed number has a point."""

import json

import polars as pl
import pytest
import xlsxwriter

from ratchet.adapters.rules.cases import FieldConverter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.sources.binding import Binding
from ratchet.readers import ReadOptions, from_frame, open_table
from ratchet.readers.formats import json_lines
from ratchet.workspace.errors import AmbiguityError


def amounts(table, normalizer="number"):
    rule = Rule(column="c", normalizer=normalizer, decimal=",", nulls=["-9.9"])
    spec = {"type": "array", "items": {"type": "number"}} if normalizer == "list" else {"type": "number"}
    binding = Binding(FieldConverter(rule, FieldSpec("f", spec), None), table.columns)
    return binding.convert(pl.concat(table.batches()))["value"].to_list()


@pytest.fixture
def delivered(tmp_path):
    def delivered(suffix, cells):
        path = tmp_path / f"partner.{suffix}"
        if suffix == "xlsx":
            with xlsxwriter.Workbook(path) as book:
                book.add_worksheet().write_column(0, 0, ["c", *cells])
        elif suffix in ("json", "jsonl"):
            lines = [json.dumps({"c": cell}) for cell in cells]
            path.write_text(f"[{','.join(lines)}]" if suffix == "json" else "\n".join(lines) + "\n")
        elif suffix == "parquet":
            pl.DataFrame({"c": cells}).write_parquet(path)
        else:
            return from_frame(pl.DataFrame({"c": cells}))
        return open_table(path, ReadOptions())

    return delivered


@pytest.mark.parametrize("suffix", ["xlsx", "json", "jsonl", "parquet", "frame"])
def test_numbers_keep_their_point_and_text_its_groups(delivered, suffix):
    assert amounts(delivered(suffix, [1.125, -2.5, 3.0, 1.5e-9, -9.9])) == [1.125, -2.5, 3, 1.5e-9, None]
    assert amounts(delivered(suffix, ["1.125", "1.234,5"])) == [1125, 1234.5]


@pytest.mark.parametrize("suffix", ["xlsx", "json"])
def test_a_column_may_mix_them(delivered, suffix):
    assert amounts(delivered(suffix, [1.125, "1.234,5", 7])) == [1.125, 1234.5, 7]


@pytest.mark.parametrize("suffix", ["xlsx", "json", "jsonl"])
def test_text_that_looks_like_the_numbers_beside_it_is_refused(delivered, suffix, monkeypatch):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 200)
    with pytest.raises(AmbiguityError, match="both numbers and text"):
        amounts(delivered(suffix, [1.125] * 200 + ["2.250"]))


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_numbers_in_a_list_keep_their_point(delivered, suffix):
    assert amounts(delivered(suffix, [[1.125, 2.5]]), "list") == [[1.125, 2.5]]
