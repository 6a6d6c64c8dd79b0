import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from ratchet.adapters.delivery.parquet_stream import MAX_WAITING_FRAMES, ParquetStream
from ratchet.adapters.delivery.writing import open_writer

RECORDS = pl.DataFrame({"id": ["a", "b"], "units": [1, None]})


def test_batches_arrive_in_order(tmp_path):
    batches = [RECORDS.with_columns(units=pl.lit(number, pl.Int64)) for number in range(50)]
    with open_writer(tmp_path / "out.parquet", RECORDS.clear()) as writer:
        for batch in batches:
            writer.write(batch)
        writer.finish()
    assert pl.read_parquet(tmp_path / "out.parquet").equals(pl.concat(batches))


def test_a_stopped_run_leaves_the_earlier_output_and_nothing_else(tmp_path):
    (output := tmp_path / "out.parquet").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), open_writer(output, RECORDS.clear()) as writer:
        writer.write(RECORDS)
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.parquet", "earlier")]


def test_a_failure_in_the_writing_is_raised_and_blocks_nothing(tmp_path):
    with pytest.raises(pl.exceptions.PolarsError), open_writer(tmp_path / "out.parquet", RECORDS.clear()) as writer:
        for _ in range(100):
            writer.write(RECORDS.cast({"units": pl.String}))
        writer.finish()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no device that is always full")
def test_a_full_disk_is_the_systems_error():
    stream = ParquetStream(Path("/dev/full"), RECORDS.schema)
    with pytest.raises(OSError, match="No space left"):
        stream.write(pl.select(id=pl.int_range(100_000).cast(pl.String), units=pl.int_range(100_000)))
        stream.finish()
    stream.stop()


INTERRUPTED_IN_THE_BACKGROUND = """
import os, pathlib, signal, sys, time
from ratchet.cli.process import stopping_cleanly

signal.signal(signal.SIGINT, signal.SIG_IGN)
with stopping_cleanly():
    import polars as pl
    from ratchet.adapters.delivery.parquet_stream import MAX_WAITING_FRAMES, ParquetStream

    stream = ParquetStream(pathlib.Path(sys.argv[1]), pl.Schema({"id": pl.Int64}))
    for number in range(MAX_WAITING_FRAMES + 1):
        stream.write(pl.DataFrame({"id": [number]}))
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.1)
    stream.finish()
"""


def test_ctrl_c_that_the_process_ignores_does_not_stop_the_writing(tmp_path):
    output = tmp_path / "out.parquet"
    subprocess.run([sys.executable, "-c", INTERRUPTED_IN_THE_BACKGROUND, output], check=True, timeout=60)
    assert pl.read_parquet(output).height == MAX_WAITING_FRAMES + 1
