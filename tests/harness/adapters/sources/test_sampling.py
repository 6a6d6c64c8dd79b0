"""A sample is bounded, is the same however the file is cut into batches, and changes no count."""

import polars as pl
import pytest

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources import sampling
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, weights
from ratchet.adapters.sources.data import DataFile
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.tickets import TICKETS, tickets_of
from ratchet.readers import ROW
from ratchet.workspace.cache import Cache


@pytest.mark.parametrize(("length", "is_whole"), [(10, True), (300, False)])
def test_a_sample_is_bounded_in_bytes_and_every_record_is_still_counted(save, tmp_path, monkeypatch, length, is_whole):
    monkeypatch.setattr(sampling, "MAX_SAMPLE_BYTES", 1 << 20)
    path = save("id,note\n" + "".join(f"{number},{'x' * length}\n" for number in range(9000)))
    cache = Cache(tmp_path / "cache")
    for _ in ("cold", "warm"):
        part = SourceFile(DataFile(path, cache), Pipeline(Adapter(), Schema.of({}), None, ""), cache)
        [counts] = part.run_jobs([ChunkJob(("id",), lambda chunk: weights(chunk).sum())])
        assert sum(counts) == 9000
        assert (part.sample.height == 9000) == is_whole
        assert part.sample["note"].str.len_bytes().sum() <= 1 << 20
        assert part.sample[RECORD][-1] > 8990


@pytest.mark.parametrize("batch_rows", [999, 7001, 50_000])
def test_a_sample_is_the_head_and_an_even_spread(batch_rows):
    numbers = pl.int_range(1, 50_001, eager=True)
    sampler = sampling.Sampler(["id"])
    for batch in pl.DataFrame({"id": numbers.cast(pl.String), ROW: numbers, RECORD: numbers}).iter_slices(batch_rows):
        sampler.add(batch)
    drawn = sampler.sample()[RECORD]
    assert drawn[:4096].to_list() == list(range(1, 4097))
    assert drawn[4096:].equals(numbers.filter((numbers > 4096) & (tickets_of(numbers - 1) < TICKETS // 8)))
    assert drawn.diff().max() <= 13
    for period in (2, 3, 7):
        assert (drawn[4096:] % period == 0).mean() == pytest.approx(1 / period, abs=0.01)
