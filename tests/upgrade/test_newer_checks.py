"""The files of a receipt of format version 1 are read without the checks that came later."""

import openpyxl
import pytest

from ratchet.readers import ReadOptions, open_table
from ratchet.readers.table import ContentError

HEADER = "name,id,amount\n"
RECORDS = "Alder,a-1,10.50\nBirch,a-2,20.50\nCedar,a-3,30.50\nElm,a-4,40.50\n"
FILES = {
    "false total": HEADER + RECORDS + "Total,,999.00\n",
    "false count": HEADER + RECORDS + "(12 rows)\n",
    "cut": HEADER + RECORDS + "Results truncated\n",
    "record above the header": "Ash,a-0,\n" + HEADER + RECORDS,
    "doubtful last row": HEADER + RECORDS + "Dune: Part Three,,\n",
}


def count_records(path, options):
    return sum(batch.height for batch in open_table(path, options, [["name"], ["id"], ["amount"]]).batches())


def assert_stops_only_today(path, options):
    with pytest.raises(ContentError):
        count_records(path, options)
    assert count_records(path, options.without_stops()) == 4


@pytest.mark.parametrize("case", FILES)
def test_a_newer_check_is_switched_off(tmp_path, case):
    path = tmp_path / "partner.csv"
    path.write_text(FILES[case])
    assert_stops_only_today(path, ReadOptions(format="csv"))


def test_a_second_sheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("More")):
        for line in (HEADER + RECORDS).splitlines():
            sheet.append(line.split(","))
    book.save(tmp_path / "partner.xlsx")
    assert_stops_only_today(tmp_path / "partner.xlsx", ReadOptions(format="excel", sheet="Sheet"))
