import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl

from ratchet.readers import columnar, from_frame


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
