"""What holds for several formats, and what it takes to add one."""

import gzip
import subprocess
import sys
import tarfile
from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest
from pydantic import ValidationError

from ratchet.readers import ROW, ReadOptions, detect, formats, limits, open_table, text, widen_options
from ratchet.readers.compression import read_all
from ratchet.readers.file_format import FileFormat, FormatEntry
from ratchet.readers.formats import json as json_format
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.loaded_grid import load_grid
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

READ = [["sku", "stock"], ["a", "1"], ["b", "2"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", '[{"sku": "a", "stock": 1}, {"stock": 2, "sku": "b"}]'),
        ("p.json", '{"errors": [], "page": {"items": [{"sku": "a", "stock": 1}, {"sku": "b", "stock": 2}]}}'),
        ("p.json", '[["sku", "stock"], ["a", 1], ["b", 2]]'),
        ("p.json", '[{"sku": "a", "stock": 1}, {"sku": "b", "stock": 2}]'.encode("utf-16")),
        ("p.json", '{"sku": "a", "stock": 1}\n{"sku": "b", "stock": 2}'),
        ("p.jsonl.gz", gzip.compress(b'\xef\xbb\xbf{"sku": "a", "stock": 1}\r\n\r\n{"sku": "b", "stock": 2}\r\n')),
        ("p.xml", '<r><made>today</made><i sku="a"><stock>1</stock></i><i sku="b"><stock>2</stock></i></r>'),
        ("p.xml", '<n:r xmlns:n="u"><n:l><n:i sku="a" stock="1"/><n:i n:sku="b" stock="2"/></n:l></n:r>'),
        ("p.xls", "sku\tstock\na\t1\nb\t2\n"),
    ],
)
def test_documents_give_the_same_table(save, read, name, content):
    assert read(save(content, name)) == READ


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("p.json", '{"old": [{"n": 1}], "new": [{"n": 2}, {"n": 3}]}', "new"),
        ("p.xml", '<r><old n="0"/><old n="1"/><new n="2"/><new n="3"/></r>', "r/new"),
    ],
)
def test_two_lists_of_records_are_ambiguous(save, read, name, content, place):
    with pytest.raises(AmbiguityError, match="--read records="):
        detect(save(content, name))
    options = detect(save(content, name), {"records": place})
    assert read(save(content, name), options) == [["n"], ["2"], ["3"]]
    with pytest.raises(DriftError, match=place):
        open_table(save(content.replace("new", "next"), name), options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.json", '[\n{"a": 1},\n]', "Line [23] .* trailing comma"),
        ("p.json", '[{"a": 1}, 2]', "Item 2"),
        ("p.json", "12", "no records"),
        ("p.json", '[{"a": "\\ud83d"}]', "half of a character"),
        ("p.json", "[" * 100_000, "nested more than 64"),
        ("p.json", "[" + '{"a":' * 70 + "1" + "}" * 70 + "]", "nested more than 64"),
        ("p.jsonl", '{"a": 1}\n' * 200 + '{"a": ', "Line 201 "),
        ("p.jsonl", '{"a": 1, "b": 2}\n' * 200 + '{"a": 1 "b": 2}\n', "Line 201 "),
        ("p.jsonl", '{"a": 1}\n[1]\n', "Line 2 .* not an object"),
        ("p.xml", '<!DOCTYPE r [<!ENTITY e "text">]><r><i>&e;</i></r>', "entities are not expanded"),
        ("p.xml", "<r><i></r>", "not valid XML"),
        ("p.xml", "<a>" * 70 + "</a>" * 70, "nested more than 64"),
        ("p.xlsx", b"\xd0\xcf\x11\xe0" + b"\0" * 600, "damaged"),
        ("p.xlsx", b"PK\3\4 cut off", "damaged"),
        ("p.parquet", b"PAR1 cut off here", "damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_document_is_refused_with_its_cause(save, read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content, name))


@pytest.mark.parametrize("limit", ["MAX_LOADED_BYTES", "MAX_CELL_CHARACTERS"])
def test_a_document_over_a_limit_is_refused(save, read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="1,000"):
        read(save(gzip.compress(b'[{"a": "' + b"x" * 2000 + b'"}]'), "p.json.gz"))


def test_a_document_is_loaded_again_only_if_its_bytes_or_what_is_asked_of_them_changed(save, read, monkeypatch):
    loads = []

    def open_and_count(*args):
        loads.append(args)
        return json_format.open_json(*args)

    monkeypatch.setattr(json_format, "FORMAT", replace(json_format.FORMAT, open=open_and_count))
    assert read(save('{"items": [{"a": 1}]}', "p.json"), wanted=["a"]) == [["a"], ["1"]]
    assert len(loads) == 1
    assert read(save('{"items": [{"a": 2}]}', "p.json")) == [["a"], ["2"]]
    rows = save('[["x:", "y"], ["a", "b"], ["c", "d"]]', "p.json")
    assert read(rows)[0] == ["x:", "y"]
    assert read(rows, wanted=["a", "b"])[0] == ["a", "b"]


def open_bars(path, layout, wanted):
    """Open a trial format: a signature line, and then rows with a broken bar between their cells."""
    lines = text.decode(path.name, read_all(path), 1, layout.encoding).splitlines()
    rows = [[] if line == "%BARS" else line.split("¦") for line in lines]
    return load_grid(path.name, rows, layout, wanted)


BARS = FileFormat(
    name="bars",
    title="a bar file",
    open=open_bars,
    options=GRID_OPTIONS,
    needs_encoding=True,
    loads_whole=True,
)


def test_a_format_is_added_by_one_definition_and_one_entry(save, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "bars", SimpleNamespace(FORMAT=BARS))
    entry = FormatEntry("bars", lambda start: start.text.startswith(b"%BARS"), (".bars",))
    monkeypatch.setitem(formats.FORMATS, "bars", entry)
    path = save(gzip.compress("%BARS\nsku¦stock\na¦1\nb¦2\nTotal¦3\n".encode("utf-16")), "p.dat.gz")
    options = ReadOptions.model_validate(detect(path).model_dump())
    assert options.describe() == "a bar file, UTF-16, a last row named Total is skipped"
    assert read(path, options) == READ
    assert pl.concat(open_table(path, options).numbered_batches())[ROW].to_list() == [3, 4]
    assert read(save("sku¦stock\na¦1\nb¦2\n", "unsigned.bars")) == READ

    later = save("sku,stock\na,1\nb,2\n")
    with pytest.raises(DriftError, match="is CSV, but the adapter expects a bar file"):
        open_table(later, options)
    assert read(later, widen_options(options, later, [["sku"]])) == READ


@pytest.mark.parametrize("table", [{"format": "bars"}, {"also": [{"format": "bars"}]}])
def test_an_unknown_format_is_refused_with_the_names_of_the_known_ones(table):
    with pytest.raises(ValidationError, match=r"'bars' is not a format .* csv, excel, .*, parquet, xml"):
        ReadOptions.model_validate(table)


def test_reading_a_small_csv_file_imports_no_slow_library(save):
    script = (
        "import pathlib, sys; from ratchet import readers; "
        "list(readers.open_table(pathlib.Path(sys.argv[1]), readers.ReadOptions()).batches()); print(*sys.modules)"
    )
    path = save("sku,stock\na,1\n")
    imported = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "polars" in imported
    # From Python 3.14 on, zstd is a part of the standard library, which imports it itself.
    assert {"python_calamine", "chardet", "numpy", "backports.zstd", "xlrd", "selectolax"}.isdisjoint(imported)


def test_a_tar_archive_is_refused_and_a_table_that_happens_to_spell_its_signature_is_not(save, read, tmp_path):
    path = save("sku,note\n".ljust(253, "x") + ",a mustard\nb,salt\n")
    assert path.read_bytes().index(b"ustar") == 257
    assert read(path)[-1] == ["b", "salt"]
    with tarfile.open(tmp_path / "partner.tar", "w") as archive:
        archive.add(path, "partner.csv")
    with pytest.raises(InputError, match="not a table"):
        read(tmp_path / "partner.tar")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sales.csv.gz", gzip.compress(b"Figures in thousands\n\nshop,sales\nNorth,1\nSouth,2\n")),
        (
            "sales.xls",
            b"<html><table><tr><td colspan=2>Figures in thousands<tr><th>shop<th>sales<tr><td>North<td>1"
            b"<tr><td>South<td>2</table></html>",
        ),
    ],
)
def test_a_table_keeps_the_text_of_its_titles(save, name, content):
    path = save(content, name)
    table = open_table(path, detect(path))
    assert sum(batch.height for batch in table.batches()) == 2
    assert table.titles == ["Figures in thousands"]
