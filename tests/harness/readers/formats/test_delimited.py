import bz2
import gzip
import io
import lzma
import sys
import zipfile

import pytest

from ratchet.readers import ReadOptions, Skipped, detect, find_columns, limits, merge_duplicates, open_table
from ratchet.workspace.errors import AmbiguityError, InputError, RatchetError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEADER = "sku,name,stock\n"
BODY = '007,"Hinge, brass",40\n008,Total Tools,15\n009,Café stool,9\n'
PLAIN = HEADER + BODY
TABLE = [
    ["sku", "name", "stock"],
    ["007", "Hinge, brass", "40"],
    ["008", "Total Tools", "15"],
    ["009", "Café stool", "9"],
]


def written(delimiter, quote="", end="\n"):
    return "".join(delimiter.join(quote + cell + quote for cell in row) + end for row in TABLE)


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": written(";"),
    "tabs": written("\t"),
    "pipes": written("|"),
    "sep line": "sep=;\r\n" + written(";"),
    "all quoted": written(",", '"'),
    "single quotes": written(",", "'"),
    "spaces after delimiters": written(", ", '"'),
    "a space before a quoted cell": PLAIN.replace(',"Hinge', ', "Hinge'),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "doubled cr": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN.rstrip(),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": written("\t").encode("utf-16"),
    "utf-16 without bom": PLAIN.encode("utf-16-be"),
    "windows-1252": PLAIN.encode("cp1252"),
    "ctrl-z": PLAIN + "\x1a",
    "nul padding": PLAIN + "\0" * 500,
    "trailing delimiters": PLAIN.replace("\n", ",,\n"),
    "trailing delimiter on records": HEADER + BODY.replace("\n", ",\n"),
    "trailing delimiter on header": "sku,name,stock,\n" + BODY,
    "title": "Stock report\nPrinted 2024-06-30, all depots\n\n" + PLAIN,
    "padded title": "Stock report,,\n,,\n" + PLAIN,
    "title with commas over semicolons": "Stock, by depot, in June\n" + written(";"),
    "comments": "# Exported by the shop, nightly, at two\n" + HEADER + "# in stock\n" + BODY,
    "export details": "Exported,2024-06-30,\nDepot,North,\n,,\n" + PLAIN,
    "export details as wide as the table": "Depot:,North,Quay\nShift:,Late,Crew\n" + PLAIN,
    "export details above a blank row": "Depot,North,12\n\n" + PLAIN,
    "group names": "Item,,Count\n" + PLAIN,
    "units": HEADER + ",,(pieces)\n" + BODY,
    "blank rows": HEADER + "\n" + BODY.replace("\n", "\n,,\n  \n"),
    "repeated header": PLAIN.replace("009", "\ufeff" + HEADER + "009"),
    "total": PLAIN + "Total,,64\n",
    "total in the second column": PLAIN + ",Grand total:,64\n",
    "unlabelled total": PLAIN + ",,64\n",
    "total and notes": PLAIN + "Summe,,64\n\nCounts are as of Friday\nSource: the till,,\n",
    "total with a unit": PLAIN + "TOTAL,-,64 pcs\n",
    "subtotal": PLAIN.replace("009", "Subtotal,,55\n009") + "Total,,64\n",
    "row count": PLAIN + "(3 rows)\n",
    "excel formulas": PLAIN.replace("007", '="007"').replace("008", '"=""008"""'),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "zstd": zstd.compress(PLAIN.encode()),
    "zip": zipped(**{"stock.csv": PLAIN, "__MACOSX/._stock.csv": "x", "README.txt": "Hello"}),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(save, read, name):
    assert read(save(SAME_TABLE[name])) == TABLE


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ('a,b\nx,Pipe 12"\ny,Brush 2"\n', ["y", 'Brush 2"']),
        ('a,b\nx,"Say \\"hi\\", C:\\data"\n', ["x", 'Say "hi", C:\\data']),
        ('a,b\nx,"C:\\data\\"\n', ["x", "C:\\data\\"]),
        ('a,b\nx,"Gate locked\r\n\r\nRing"\n', ["x", "Gate locked\r\n\r\nRing"]),
        ('a,b\nx,"Say, ""hi"""\ny, z\n', ["y", " z"]),
        ("a,b\nx,y\nz, padded \n", ["z", " padded "]),
        ("a,b\nx,'t Hoekje\ny,Smiths'\n", ["y", "Smiths'"]),
        ("name;price, net\nx;1,5\ny;2,5\n", ["y", "2,5"]),
        ("name,tags\nx,a;b;c\ny,d;e;f\n", ["y", "d;e;f"]),
        ("price\n12,5\n1.300,25\n", ["1.300,25"]),
        ("name\nAnn\nBo Li\n", ["Bo Li"]),
        ("country,2019,2020\nPeru,3.5,4\nChad,2,1\n", ["Chad", "2", "1"]),
        (",name\n0,Ann\n1,Bo\n", ["1", "Bo"]),
        ("name,staff\nAcme,10\nBolt,20\nTotal Tools,30\n", ["Total Tools", "30"]),
        ("name,staff\nAcme,10\nBolt,20\nTotal,15\n", ["Total", "15"]),
        ("name,city,staff\nAcme,Oslo,10\nBolt,Rome,20\nTotal,Paris,30\n", ["Total", "Paris", "30"]),
        ("name,city,staff\nAcme,Oslo,10\nBolt,Rome,20\nTotal Tools,,90\n", ["Total Tools", "", "90"]),
        ("name,city,staff\nAcme Ltd,Oslo,10\n\nBolt and Sons,,\n", ["Bolt and Sons", "", ""]),
        ("id,city,staff\n#1,Oslo,10\n#2,,\n", ["#2", "", ""]),
    ],
)
def test_an_odd_record_is_kept_as_it_is(save, read, content, last):
    assert read(save(content))[-1] == last


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + 'a,"Lamp,1\nb,Bulb,2\n', "Line 2 .* quote that is never closed"),
        ('sku,"name\na,b\n', "Line 1 .* quote"),
        (PLAIN + 'a,"Say "hi" now",1\n', "Line 5 .* text after a closing quote"),
        (PLAIN + "a,Lamp, brass,1\n", "Line 5 .* more values than headers"),
        ("a,b,c\nx,y,\nx,y,z\nx,Lamp, brass,\n", "Line 4 .* more values than headers"),
        ("a,b\nx,1,2\ny,3,4\n", "Line 2 .* more values than headers"),
        (PLAIN + "010,La", "Line 5 .* cut off"),
        (gzip.compress(PLAIN.encode())[:-12], "damaged or cut-off"),
        (zstd.compress(PLAIN.encode())[:8] + b"\xff" * 40, "damaged or cut-off"),
        (zipped(a=PLAIN, b=PLAIN), "2 data files"),
        (" \n", "is empty"),
        ("<!DOCTYPE html><html>", "not a table"),
        (",".join(f"c{n}" for n in range(limits.MAX_COLUMNS + 1)), "20,000 columns"),
        ((PLAIN * 3).encode() + b"010,\xe9,1\n", "UTF-8|utf-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_damaged_file_is_refused_with_its_cause(save, read, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


@pytest.mark.parametrize(
    ("content", "option", "last"),
    [
        (PLAIN + "010,Lamp\n", "short_rows=pad", ["010", "Lamp", ""]),
        (HEADER + 'a,"Lamp,1\nb,Pipe 2",3\n', "multiline=name", ["a", "Lamp,1\nb,Pipe 2", "3"]),
        ('a,b\nx,"Lamp, brass\ny,Pipe 2"\n', "multiline=b", ["x", "Lamp, brass\ny,Pipe 2"]),
        ('a,b\nx,"Big" Joe\n', "quote=none", ["x", '"Big" Joe']),
        ("name\nAnn\nLi, Bo\nCy\nDee\n", "delimiter=none", ["Dee"]),
        ("a;b|c\nd;e|f\n", "delimiter=semicolon", ["d", "e|f"]),
        ("name,1,2\nx,3,4\ny,5,6\n", "header_line=1", ["y", "5", "6"]),
        ("name,staff\nAcme,10\nBolt,20\nTotal,90\n", "total=keep", ["Total", "90"]),
        ("name,staff\nAcme,10\nBolt,20\nTotal,90\n", "unchecked=total", ["Bolt", "20"]),
        ("name,city,staff\nAcme,Oslo,10\nBolt,Rome,20\nTotal Tools,,30\n", "total=keep", ["Total Tools", "", "30"]),
        ("name,city,staff\nAcme,Oslo,10\nBolt,Rome,20\nTotal,,90\n", "total=keep", ["Total", "", "90"]),
        ("depot,North\nshift,Late\n\nsku,stock\na,1\nb,2\nc,3\n", "header_line=4", ["c", "3"]),
    ],
)
def test_a_doubt_is_settled_by_the_option_that_its_message_names(save, read, content, option, last):
    with pytest.raises(RatchetError, match=f"--read {option}"):
        read(save(content))
    assert read(save(content), **dict([option.split("=")]))[-1] == last


def test_a_file_without_a_header_needs_its_columns_named(save, read):
    with pytest.raises(AmbiguityError, match=r"no header row.*--read columns="):
        read(save(BODY))
    assert read(save(BODY), columns="sku,name,stock") == TABLE


def test_padding_short_rows_does_not_hide_a_file_that_was_cut_off(save, read):
    with pytest.raises(InputError, match="cut off"):
        read(save(PLAIN + "010,La"), short_rows="pad")


def test_a_cell_or_line_over_the_limit_is_refused(save, read, monkeypatch):
    path = save(PLAIN + "a," + "x" * 200_000 + ",1\n")
    assert len(read(path)[-1][1]) == 200_000
    monkeypatch.setattr(limits, "MAX_CELL_CHARACTERS", 1000)
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        read(path)
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1000)
    with pytest.raises(InputError, match="line of more than 1,000 bytes"):
        read(path)


def test_the_table_says_what_it_skipped(save):
    table = open_table(save("Stock report\n\n" + PLAIN + "\nTotal,,64\n"), ReadOptions())
    assert sum(batch.height for batch in table.batches([])) == 3
    assert table.progress == 1
    assert table.skipped == [
        Skipped(what="title", rows=1, line=1),
        Skipped(what="blank", rows=2, line=2),
        Skipped(what="total", rows=1, line=8),
    ]


def test_a_duplicated_header_matters_only_where_its_columns_differ(save):
    table = open_table(save(",Price,^.*$,Price,Tag,Tag\n0,1,x,2,a,a\n"), ReadOptions())
    assert [column.key for column in table.columns] == ["#1", "Price#1", "^.*$#", "Price#2", "Tag#1", "Tag#2"]
    [batch] = table.batches()
    assert merge_duplicates(batch, find_columns(table.columns, ["Tag"])).to_list() == ["a"]
    assert merge_duplicates(batch, find_columns(table.columns, ["Price#2"])).to_list() == ["2"]
    with pytest.raises(AmbiguityError, match=r"'Price' is duplicated.*--map"):
        merge_duplicates(batch, find_columns(table.columns, ["Price"]))


def test_a_legacy_encoding_is_found_far_down_and_called_a_guess(save, read):
    path = save(("id,city\n" + "a,Oslo\n" * 50_000 + "b,Москва\nc,Новосибирск\n").encode("cp1251"))
    assert "CP1251 (a guess" in detect(path).describe()
    assert "guess" not in detect(path, {"encoding": "cp1251"}).describe()
    assert read(path)[-1] == ["c", "Новосибирск"]


@pytest.mark.parametrize(
    "overrides", [{"colour": "red"}, {"format": "pdf"}, {"encoding": "hex"}, {"delimiter": "ab"}, {"delimiter": '"'}]
)
def test_a_wrong_option_is_refused(save, overrides):
    with pytest.raises(InputError, match="--read"):
        detect(save(PLAIN), overrides)


def test_a_header_may_be_mostly_blank(save, read):
    assert read(save(",,,units\n1,2,3,4\n5,6,7,8\n9,1,2,3\n"))[:2] == [["#1", "#2", "#3", "units"], list("1234")]


def test_a_column_may_have_values_and_no_header(save, read):
    assert read(save("sku,stock,\na,1,x\nb,2,y\n"))[0] == ["sku", "stock", "#3"]


def test_a_header_line_that_is_blank_is_refused(save, read):
    with pytest.raises(InputError, match=r"Line 1 .* not a row of headers"):
        read(save("\n" + PLAIN), header_line="1")


def test_a_total_with_no_record_above_it_is_asked_about(save, read):
    with pytest.raises(RatchetError, match="total=keep"):
        read(save(HEADER + "Subtotal,,5\nTotal,,5\n"), header_line="1")


def test_a_byte_outside_a_pinned_legacy_encoding_is_named_by_its_line(save, read):
    with pytest.raises(InputError, match=r"Line 5 .* not in the encoding cp1252"):
        read(save(PLAIN.encode("cp1252") + b"010,\x81,1\n"), encoding="cp1252")


@pytest.mark.parametrize("delimiter", ["^", "~", "::", "||", "~|~", "¦", "\x1f", " "])
def test_an_unusual_delimiter_is_found(save, read, delimiter):
    rows = [["sku", "name", "cost"], ["a", "Nut,M4", "1.5"], ["b", "Bolt", "12.25"]]
    assert read(save("".join(delimiter.join(row) + "\n" for row in rows))) == rows


def test_spaces_that_may_be_delimiters_are_asked_about(save, read):
    with pytest.raises(AmbiguityError, match="delimiter=space"):
        read(save("sku name stock\na Nut 1\nbc Bolt 12\n"))
