"""A file is parsed as seldom as can be, and gives the same counts and records however it is reached."""

import threading

import polars as pl
import pytest

from ratchet.adapters import pipeline
from ratchet.adapters.adapter import Adapter
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions
from ratchet.adapters.delivery.quarantine import QuarantineRule
from ratchet.adapters.sources import kept_tables, small_files, source_file
from ratchet.adapters.sources.variety import varied_values

DAYS = {
    "1.csv": "id,units\na,1\nb,many\n\nc,\n",
    "2.csv": "Stock\n\nid,units\nd,4\ne,few\nf,6\n",
    "3.csv": "id,units\n",
    "4.csv": "units,id\n7,g\nsome,h\n",
    "5.csv": "id,units\ni,9\n",
    "6.csv": "id,units\nj,many\n",
}


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are opened, in order."""
    names, open_table = [], pipeline.open_table
    monkeypatch.setattr(pipeline, "open_table", lambda path, *more: names.append(path.name) or open_table(path, *more))
    monkeypatch.setattr(kept_tables.kept_tables, "_tables", {})
    monkeypatch.setattr(kept_tables.kept_tables, "_bytes", 0)
    return names


def converted(source):
    options = ConversionOptions(with_reasons=True, with_source_rows=True, quarantine=QuarantineRule(strict=True))
    conversion = Conversion(source.pipeline, options)
    batches = [
        (one.file, one.records.rows(), one.source_rows.to_list(), one.rejects.rows(), one.quarantined)
        for one in conversion.convert_source(source)
    ]
    return batches, conversion.files


@pytest.mark.parametrize(("room", "times"), [(1 << 30, 1), (1 << 10, 3)])
def test_onboarding_parses_a_file_once_if_it_fits_in_memory(save, source_at, opened, monkeypatch, room, times):
    monkeypatch.setattr(kept_tables, "MAX_BYTES", room)
    save("id,units\n" + "".join(f"r{number},{number}\n" for number in range(20_000)) + "last,none\n", "a.csv")
    source = source_at("a.csv")
    source.data.expect_many_reads()
    without_rules = source.with_adapter(Adapter())
    assert "none" in without_rules.varied_cells(["units"])["units"]
    assert (source.tallies["units"].produced, source.tallies["units"].failed) == (20_000, 1)
    assert opened == ["a.csv"] * times


def test_a_table_is_kept_until_a_new_one_needs_room_or_its_owner_is_gone(monkeypatch):
    monkeypatch.setattr(kept_tables, "MAX_BYTES", 5000)
    kept = kept_tables.KeptTables()
    owners = {key: Adapter() for key in "abc"}
    for key in owners:
        kept.put(key, pl.DataFrame({"id": ["text"] * 100}), owners[key])
    assert [key for key in "abc" if kept.get(key) is not None] == ["b", "c"]
    del owners["b"]
    assert [key for key in "abc" if kept.get(key) is not None] == ["c"]


def test_a_header_that_rules_look_for_elsewhere_is_not_taken_from_the_first_opening(save, source_at):
    save("left,right\nid,units\na,1\nb,2\n", "a.csv")
    source = source_at("a.csv")
    assert [column.key for column in source.with_adapter(Adapter()).columns] == ["left", "right"]
    assert [column.key for column in source.columns] == ["id", "units"]


@pytest.mark.parametrize("rows_in_a_group", [1, 4, 1000])
def test_small_files_give_together_what_they_give_one_by_one(save, source_at, monkeypatch, rows_in_a_group):
    monkeypatch.setattr(small_files, "BATCH_ROWS", rows_in_a_group)
    for name, text in DAYS.items():
        save(text, name)
    together = source_at("*.csv")
    outcome = converted(together), together.tallies, together.score, together.file_scores()
    assert (together.records, together.tallies["units"].failed) == (10, 4)
    together.cache.clear()
    monkeypatch.setattr(source_file.SourceFile, "whole_table", lambda _: None)
    alone = source_at("*.csv")
    assert outcome == (converted(alone), alone.tallies, alone.score, [source_at(name).score for name in DAYS])


def test_only_a_new_or_changed_file_of_a_glob_is_parsed(save, source_at, opened):
    for name in ("1.csv", "2.csv", "5.csv"):
        save(DAYS[name], name)
    converted(source_at("*.csv"))
    opened.clear()
    save(DAYS["6.csv"], "6.csv")
    save("id,units\ni,8\n", "5.csv")
    batches, _ = converted(source_at("*.csv"))
    assert sorted(opened) == ["5.csv", "6.csv"]
    assert batches[2][1] == [("i", 8)]


def test_a_small_file_with_more_rows_than_its_sample_is_parsed_once(save, source_at, opened):
    for name in ("1.csv", "2.csv"):
        save("id,units\n" + "a,1\n" * 13_000, name)
    _, files = converted(source_at("*.csv"))
    assert ([counts.records for counts in files], sorted(opened)) == ([13_000] * 2, ["1.csv", "2.csv"])


def test_a_lone_delivery_leaves_no_rows_in_the_cache(save, source_at):
    save(DAYS["1.csv"], "1.csv")
    source = source_at("1.csv")
    converted(source)
    assert not source.cache.folder.exists()


@pytest.mark.parametrize("common", [[f"{number}.5" for number in range(1000, 9000)], ["north", "south"] * 4000])
def test_a_rare_value_is_among_the_varied_ones(common):
    rare = ["n/a", "1.234,5", "Zürich", "zzz"]
    values = varied_values(pl.Series("cells", [*common[:4001], *rare, None, "", *common[4001:]]))
    assert {*rare, min(common)} <= set(values)
    assert len(values) < 500


def test_every_value_of_a_sorted_column_of_few_values_is_among_the_varied_ones():
    days = [str(1000 + day) for day in range(430) for _ in range(1 if day == 200 else 45)]
    assert set(varied_values(pl.Series(days))) == set(days)


def test_no_shape_is_lost_among_many_rare_ones():
    cells = [f"{'-' * (number % 30)}{number}{'.' * (number % 7)}é" for number in range(10_000, 16_000)]
    values = varied_values(pl.Series(cells))
    assert values.str.replace_all(r"\d", "9").n_unique() == 210


@pytest.mark.parametrize("is_local", [True, False])
def test_only_local_files_are_read_in_threads_since_a_stores_client_may_not_bear_them(save, source_at, is_local):
    for name in ("1.csv", "2.csv"):
        save(DAYS[name], name)
    source = source_at("*.csv")
    for file in source.data.files:
        file.is_local = is_local
    threads = set(small_files.for_each_file(lambda _: threading.current_thread(), source.parts))
    assert (threads == {threading.current_thread()}) != is_local
