"""A source reads its files only as far as the cache lacks them."""

import shutil

import polars as pl
import pytest

from ratchet.adapters import pipeline
from ratchet.adapters.sources.sampling import MAX_SAMPLE_RECORDS
from ratchet.workspace.errors import InputError

STOCK = "id,units\na,1\nb,2\n"


def long_file(units):
    return "id,units\n" + "".join(f"r{number},{cell}\n" for number, cell in enumerate(units))


def test_a_warm_load_opens_neither_the_file_nor_its_sample(save, source_at, monkeypatch):
    save(STOCK, "a.csv")
    source_at("a.csv").load()
    monkeypatch.setattr(pipeline, "open_table", lambda *_: pytest.fail("the file was opened"))
    monkeypatch.setattr(pl.DataFrame, "deserialize", lambda *_: pytest.fail("the sample was loaded"))
    source = source_at("a.csv")
    source.load()
    assert (source.records, source.tallies["units"].produced) == (2, 2)


def test_a_sample_that_the_cache_has_lost_is_taken_again(save, source_at, tmp_path):
    save(STOCK, "a.csv")
    source_at("a.csv").load()
    source = source_at("a.csv")
    source.load()
    shutil.rmtree(tmp_path / "cache")
    assert source.values.rows() == [("a", 1), ("b", 2)]


def test_a_column_that_one_file_lacks_fails_in_each_of_its_records(save, source_at):
    save(STOCK, "a.csv")
    save("id,count\nc,3\n", "b.csv")
    source = source_at("*.csv")
    assert source.missing == {"units": "units"}
    assert source.mapping == {"id": "id", "units": "units"}
    assert (source.tallies["units"].produced, source.tallies["units"].failed) == (2, 1)
    assert source.cells("units").to_list() == ["1", "2", None]


def test_the_samples_of_several_files_are_thinned_to_the_size_of_one(save, source_at):
    for name in ("a.csv", "b.csv", "c.csv"):
        save(long_file(range(6000)), name)
    assert MAX_SAMPLE_RECORDS / 2 < source_at("*.csv").sample.height <= MAX_SAMPLE_RECORDS


def test_a_rare_shape_outside_the_sample_is_among_the_values_to_fit_to(save, source_at):
    units = list(range(100_000, 160_000))
    units[50_001] = "12 pcs"
    save(long_file(units), "a.csv")
    source = source_at("a.csv")
    values = source.varied_cells(["units"])["units"]
    assert "12 pcs" not in source.sample["units"]
    assert {"12 pcs", "159999"} <= set(values)
    assert len(values) < source.sample.height + 1000


def test_a_file_that_changes_before_it_is_read_is_refused(save, source_at):
    save(STOCK, "a.csv")
    source = source_at("a.csv")
    save(STOCK + "c,3\n", "a.csv")
    with pytest.raises(InputError, match="changed while it was being read"):
        source.load()
