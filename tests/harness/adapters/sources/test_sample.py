"""Long records make a smaller sample, and change no count."""

import pytest

from ratchet.adapters.sources import part
from ratchet.adapters.sources.chunks import RECORD, Job, weights
from ratchet.adapters.sources.data import File
from ratchet.readers import ReadOptions
from ratchet.workspace.cache import Cache


@pytest.mark.parametrize(("length", "whole"), [(10, True), (300, False)])
def test_a_sample_is_bounded_in_bytes_and_every_record_is_still_counted(save, tmp_path, monkeypatch, length, whole):
    monkeypatch.setattr(part, "SAMPLE_BYTES", 1 << 20)
    path, cache = save("id,note\n" + "".join(f"{n},{'x' * length}\n" for n in range(9000))), Cache(tmp_path / "cache")
    for _ in ("cold", "warm"):
        one = part.Part(File(path, cache), ReadOptions(), [], cache)
        [counts] = one.sweep([Job(("id",), lambda chunk: weights(chunk).sum())])
        assert sum(counts) == 9000
        assert (one.sample.height == 9000) == whole
        assert one.sample["note"].str.len_bytes().sum() <= 1 << 20
        assert one.sample[RECORD][-1] > 8990
