"""Source row numbers reach every example, batch and chunk, whether the cache is cold or warm."""

import pytest

from ratchet.adapters.sources import chunks
from ratchet.adapters.sources.chunks import RECORD
from ratchet.readers import ROW
from ratchet.readers.formats.delimited import pieces


def delivery(count, odd):
    """Return a file in which record N is on line 2N + 2, and has the cell that `odd` gives it or else a number."""
    records = [f"r{number},{odd.get(number, number % 7)}\n\n" for number in range(1, count + 1)]
    return "Stock report\n\nid,units\n" + "".join(records)


@pytest.mark.parametrize(("count", "max_distinct"), [(40, 1000), (60_000, 1000), (60_000, 2)])
def test_examples_name_their_file_and_row(save, source_at, monkeypatch, count, max_distinct):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 150_000)
    monkeypatch.setattr(chunks, "MAX_DISTINCT", max_distinct)
    save(delivery(3, {1: "", 2: "", 3: "?"}), "a.csv")
    save(delivery(count, {count // 2: "many", count - 1: "many", count: "?"}), "b.csv")
    for _ in ("cold", "warm"):
        counted = source_at("*.csv").count()["units"]
        examples = [counted.first, *(example for failure in counted.failures for example in failure.examples)]
        assert [(found.value, found.file, found.row, found.record, found.records) for found in examples] == [
            ("1", "b.csv", 4, 4, 1),
            ("?", "a.csv", 8, 3, 2),
            ("many", "b.csv", count + 2, count // 2 + 3, 2),
        ]


def test_the_same_bytes_under_another_name_are_reported_under_that_name(save, source_at):
    for name in ("may.csv", "june.csv"):
        save(delivery(3, {}), name)
        assert source_at(name).count()["units"].first.file == name


@pytest.mark.parametrize("count", [40, 60_000])
def test_chunks_samples_and_batches_carry_row_numbers(save, source_at, monkeypatch, count):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 150_000)
    save(delivery(count, {count - 5: "many"}), "a.csv")
    for _ in ("cold", "warm"):
        source = source_at("a.csv")
        frames = [source.parts[0].sample]
        for field in ("id", "units"):
            frames += source.scan(field, lambda _, chunk: chunk)
        frames += [batch.rows for batch in source.batches(source.parts[0])]
        for frame in frames:
            assert frame[ROW].to_list() == (frame[RECORD] * 2 + 2).to_list()
        assert source.sample.columns == ["id", "units"]
