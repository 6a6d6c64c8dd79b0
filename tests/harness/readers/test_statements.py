"""A file is held to its own counts and totals."""

import json

import pytest

from ratchet.readers import ReadOptions, detect, widen_options
from ratchet.readers.formats.delimited import pieces
from ratchet.workspace.errors import DriftError

TABLE = "ref,name,units,price,amount\nP-1,Ann,1,10.50,10.50\nP-2,Bo,2,10.00,20.00\nP-3,Cy,6,5.00,30.00\n"
COUNTS = [
    "({} rows)",
    "({} row(s) affected)",
    "{} rows selected.",
    "Records: {}",
    "Records:,{},,,",
    "Total records,{},,,",
    "Row count = {},,,,",
    "# record_count={}",
    "Number of records: {}",
    "Exported {} records on 2024-06-30",
    "Payments of June ({} records)",
    "Generated 2024-06-30; {} rows",
    "Showing 1-3 of {}",
    "Total,{} records,,,60.50",
    "TRAILER,{},60.50",
]


@pytest.mark.parametrize("place", ["{0}{1}\n", "{1}\n{0}"], ids=["below", "above"])
@pytest.mark.parametrize("count", COUNTS)
def test_a_stated_count_must_be_true(save, read, count, place):
    assert len(read(save(place.format(TABLE, count.format(3))), ReadOptions(), ["ref"])) == 4
    with pytest.raises(DriftError, match=r"as 90, but the file has 3\..*unchecked=count"):
        read(save(place.format(TABLE, count.format(90))), ReadOptions(), ["ref"])


def test_a_count_may_have_a_thousands_separator(save, read):
    with pytest.raises(DriftError, match="as 25,000"):
        read(save(TABLE + "(25,000 rows)\n"))


def test_an_export_of_nothing_but_its_count_is_empty(save, read):
    assert read(save("ref,name\n(0 rows)\n"), ReadOptions()) == [["ref", "name"]]


@pytest.mark.parametrize(
    "note",
    [
        "Note: export truncated after 3 of 25000 rows",
        "*** Results truncated ***",
        "[output truncated]",
        "WARNING: row limit reached,,,,",
        "... 997 more rows",
        "Only the first 3 rows are shown",
        "Exported data exceeded the allowed volume. Some data may have been omitted.",
        "Page 1 of 4",
        "ERROR: query timed out",
        "ERROR: connection lost",
        "ORA-01555: snapshot too old",
        "Warning: export failed at row 4",
    ],
)
def test_a_note_that_the_export_was_cut_stops_the_read(save, read, note):
    path = save(f"{TABLE}{note}\n")
    with pytest.raises(DriftError, match=r"Line 5 .* was cut.*unchecked=cut"):
        read(path, ReadOptions())
    assert len(read(path, unchecked="cut,count")) == 4


@pytest.mark.parametrize(
    "note",
    [
        "Top 100 records",
        "2024 transactions",
        "Excluded: 12 rows",
        "Note: 12 rows were rejected",
        "Note: exports are limited to 1000 rows",
        "Note: amounts are truncated to 2 decimal places",
        "Truncated: no",
        "Cut-off date: 2024-06-30",
        "Page 1 of 1",
    ],
)
def test_other_figures_and_limits_say_nothing_of_the_count(save, read, note):
    assert len(read(save(f"{note}\n{TABLE}"), ReadOptions(), ["ref"])) == 4


@pytest.mark.parametrize(
    "total",
    [
        "Total,,9,,60.50",
        "Total,,,,60.51",
        "Total,,,,$61",
        'Total,,,,"60,50 €"',
        "Total,3,9,8.50,60.50",
        "Total,,9,6.72,60.50",
        "Total,60.50",
        "Total: 60.50",
        "Total amount,3 records,,,60.50",
        ",,,,60.50",
        "Total,,,,60.50\nAverage,,,,20.17",
        "Total,,,,",
        "Subtotal,,,,30.00\nTotal,,,,60.50",
        "Total (EUR),,,,30.50\nTotal (USD),,,,30.00",
    ],
)
def test_a_true_total_passes(save, read, total):
    assert len(read(save(f"{TABLE}{total}\n"))) == 4


@pytest.mark.parametrize(
    "total",
    ["Total,,,,60.60", "Total,,9,,6050", "Total,3,,,25.00", "Total,,,,-60.50", "Total,90", "Total: 90", ",,,,90.00"],
)
def test_a_false_total_stops_the_read(save, read, total):
    path = save(f"{TABLE}{total}\n")
    with pytest.raises(DriftError, match=r"Line 5 .* do not add up.*unchecked=total"):
        read(path, ReadOptions(total="skip"))
    options = widen_options(ReadOptions(), path, [], {"unchecked": "total"})
    assert (len(read(path, options)), options.also) == (4, [])


@pytest.mark.parametrize("label", ["Total EUR", "Totals for March", "Sum of amount"])
def test_a_false_total_with_a_longer_label_is_no_record(save, read, label):
    with pytest.raises(DriftError, match="do not add up"):
        read(save(f"{TABLE}{label},,,,900.00\n"), total="skip")


def test_a_total_above_the_foot_is_never_written_unasked(save, read):
    path = save(f"{TABLE}Total,,,,60.50\n" * 2 + "P-4,Di,1,1.00,1.00\n")
    with pytest.raises(DriftError, match=r"Line 5 .* total of a section"):
        read(path, ReadOptions())
    assert len(read(path)) == 8
    assert len(read(path, ReadOptions(unchecked=["total"]))) == 8
    assert len(read(path, unchecked="total")) == 8
    assert len(read(path, total="keep")) == 10


def test_amounts_are_added_as_they_are_written(save, read):
    content = "name;amount\nAnn;1.200,50 €\nBo;(200,25)\nCy;n/a\nDi;100,00-\nSumme;{}\n"
    assert len(read(save(content.format("900,25")))) == 5
    with pytest.raises(DriftError):
        read(save(content.format("1.500,75")))


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_large_file_is_held_to_its_total(save, read, monkeypatch, label):
    for name, value in {"PIECE_BYTES": 2000, "HEAD_BYTES": 160, "FOOT_LINES": 8}.items():
        monkeypatch.setattr(pieces, name, value)
    lines = [f"P-{number},Ann,2.50\n" for number in range(1000)]
    options = detect(save(f"ref,name,amount\n{''.join(lines[:4])}{label},,10.00\n"))
    assert len(read(save(f"ref,name,amount\n{''.join(lines)}{label},,2500.00\n"), options)) == 1001
    with pytest.raises(DriftError, match="do not add up"):
        read(save(f"ref,name,amount\n{''.join(lines[1:])}{label},,2500.00\n"), options)


@pytest.mark.parametrize("wrapper", [{"count": 9}, {"meta": {"recordCount": 9}}, {"truncated": True}])
def test_a_document_is_held_to_its_wrapper(save, read, wrapper):
    with pytest.raises(DriftError, match="unchecked="):
        read(save(json.dumps(wrapper | {"items": [{"a": 1}, {"a": 2}]}), "p.json"))


@pytest.mark.parametrize("wrapper", [{"count": 2}, {"total": 9}, {"count": 9, "page": 1}, {"shop": {"count": 9}}])
def test_a_figure_that_may_mean_something_else_is_no_count(save, read, wrapper):
    assert len(read(save(json.dumps(wrapper | {"items": [{"a": 1}, {"a": 2}]}), "p.json"))) == 3


def test_xml_is_held_to_the_count_on_its_root(save, read):
    with pytest.raises(DriftError, match="as 9, but the file has 2"):
        read(save('<items count="9"><item a="1"/><item a="2"/></items>', "p.xml"))
