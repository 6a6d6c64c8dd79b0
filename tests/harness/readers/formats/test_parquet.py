import base64
import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from ratchet.readers import ReadOptions, columnar, from_frame
from ratchet.workspace.errors import InputError

SPARK = base64.b64decode(
    "H4sIAAAAAAACAwtwDDIUZRNVEVWJEWURZQJiBhAWkmFgYGBm/M+AAhiBKk1ETWJgquAqWRgZzLaETvFjYND5FwhXHuQixQDUISMqg83s5l2B75OY"
    "GRiudaky4DSXCae5LJI5pgwSbMXJGam5iaIcDKJ8ogqiTBJMmSk5b4BqRNlUgZySfCgjsYTBFCSZJ8qEkBJjkZSR9FFjkBHlk1RlY5AEaRYFioqF"
    "iIWocXjKAB3CAFRvo8kmqcbEBDQUpJQNqrQkH6w0RSxFLQZVKQMLmtLEErBSHzEftQOMeI3VALoQ2eQeJhTlZgxgs8VeMImxqHEAKQYNhYLEosLS"
    "1BLd5IIC3cSiovxyhbLUouLM/DwFI3M9Az0DSR9gQMIRgwUjA0MAMM4BaddzHPgBAAA="
)
"""polars writes neither INT96 nor UUID, so pyarrow wrote this with `use_deprecated_int96_timestamps`. It is gzipped."""


def test_parquet_and_data_frames_become_the_same_exact_text(tmp_path, read):
    columns = {
        "id": (2**63 - 1, "9223372036854775807"),
        "whole": (12.0, "12"),
        "ratio": (0.1 + 0.2, "0.30000000000000004"),
        "price": (Decimal("19.90"), "19.90"),
        "paid": (True, "true"),
        "due": (date(2024, 3, 5), "2024-03-05"),
        "at": (datetime(2024, 3, 5, 9, 30, 0, 500, UTC), "2024-03-05T09:30:00.000500+00:00"),
        "tags": (["a", "b, c"], '["a","b, c"]'),
        "raw": (b"\xff\x00", "ff00"),
        "^place$": ({"city": "Oslo"}, "Oslo"),
    }
    frame = pl.DataFrame({name: [value, None] for name, (value, _) in columns.items()})
    frame.write_parquet(tmp_path / "p[1].parquet")
    texts = [text for _, text in columns.values()]
    assert read(tmp_path / "p[1].parquet") == [[*list(columns)[:-1], "^place$.city"], texts, [""] * len(texts)]
    assert [batch.rows() for batch in from_frame(frame).batches()] == [[tuple(texts), (None,) * len(texts)]]


def test_parquet_windows_cut_across_row_groups(tmp_path, read, monkeypatch):
    monkeypatch.setattr(columnar, "WINDOW_ROWS", 7)
    pl.DataFrame({"a": range(50)}).write_parquet(tmp_path / "p.parquet", row_group_size=10)
    assert read(tmp_path / "p.parquet") == [["a"], *([str(n)] for n in range(50))]


def test_times_durations_arrays_and_objects_become_text():
    frame = pl.DataFrame(
        [
            pl.Series("opens", [time(9, 30)]),
            pl.Series("took", [timedelta(hours=2)]),
            pl.Series("size", [[1, 2]], pl.Array(pl.Int64, 2)),
            pl.Series("days", [[date(2024, 3, 5)]]),
            pl.Series("price", [Decimal("1.50")], pl.Object),
        ]
    )
    [batch] = from_frame(frame).batches()
    assert batch.row(0) == ("09:30:00", "PT2H", "[1,2]", '["2024-03-05"]', "1.50")


def test_a_compressed_parquet_file_is_read(save, read):
    data = io.BytesIO()
    pl.DataFrame({"sku": ["a"]}).write_parquet(data)
    assert read(save(gzip.compress(data.getvalue()), "p.parquet.gz")) == [["sku"], ["a"]]


def test_int96_times_keep_their_far_dates_and_their_nanoseconds(save, read):
    assert [row[1:] for row in read(save(SPARK, "p.parquet.gz"))] == [
        ["to", "at", "in.to"],
        ["9999-12-31T23:59:59", "2024-03-04T01:02:03.456789123", "9999-12-31T23:59:59"],
        ["0001-01-01T00:00:00", "", "0001-01-01T00:00:00"],
    ]


def test_a_uuid_has_its_hyphens_unless_the_adapter_reads_what_is_stored(save, read):
    path = save(SPARK, "p.parquet.gz")
    assert read(path)[1][0] == "ff000000-0000-0000-0000-000000000001"
    assert read(path, ReadOptions(format="parquet"))[1][0] == "ff000000000000000000000000000001"


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (pl.Series([{"a": 1}], dtype=pl.Map(pl.String, pl.Int8)), '{"a":1}'),
        (pl.Series([{1: b"a"}], dtype=pl.Map(pl.Int8, pl.Binary)), '[{"key":1,"value":"a"}]'),
        (pl.Series([[{"raw": b"\xff"}, None]]), '[{"raw":"ff"},null]'),
        (pl.Series([2**31 - 1], dtype=pl.Int32).cast(pl.Date), "infinity"),
        (pl.Series([648]).ext.to(pl.Extension("pandas.period", pl.Int64, '{"freq": "M"}')), "2024-01"),
        (pl.Series([None]), ""),
    ],
)
def test_an_odd_column_is_read(tmp_path, read, cells, text):
    pl.DataFrame({"sku": ["a"], "odd": cells}).write_parquet(tmp_path / "p.parquet")
    assert read(tmp_path / "p.parquet")[1] == ["a", text]


def test_only_a_file_that_cannot_be_loaded_is_called_damaged(save, read, monkeypatch):
    whole = gzip.decompress(SPARK)
    for broken in (whole[:-20], whole[:4] + bytes(40) + whole[44:]):
        with pytest.raises(InputError, match="damaged"):
            read(save(broken, "p.parquet"))
    monkeypatch.setattr(columnar, "as_text", lambda cells, _: cells.cast(pl.Int8))
    with pytest.raises(InputError, match="a column that Ratchet cannot read"):
        read(save(whole, "p.parquet"))
