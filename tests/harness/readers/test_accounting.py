"""Every row of a file is a record, the header, or skipped for a named reason. No record is skipped."""

import json

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ratchet.readers import ReadOptions, detect, open_table, widen_options
from ratchet.readers.formats import json_lines
from ratchet.readers.formats.delimited import pieces
from ratchet.workspace.errors import AmbiguityError, DriftError

HEADER = ["ref", "name", "city", "amount"]
PAYMENTS = "ref,name,amount\nP-1,Ann,10\nP-2,Bo,20\nP-3,Cy,30\n"
FILMS = "title,year,studio\nJaws,1975,Universal\nRocky,1976,UA\nBig,1988,Fox\n"
QUICK = settings(
    max_examples=15, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@st.composite
def files(draw):
    """Draw rows, each with the kind that it is."""
    above = [("title", ["Payments of June"]), ("blank", []), ("comment", ["# Made nightly"])]
    between = [("blank", []), ("blank", ["", ""]), ("repeated header", HEADER), ("subtotal", ["Subtotal", "", "", "1"])]
    rows = [*draw(st.lists(st.sampled_from(above), max_size=3)), ("header", HEADER)]
    names = st.sampled_from(["Ann", "Dune: Part Three", "Total Tools", "Li, Bo", ""])
    amounts = draw(st.lists(st.integers(100, 999), min_size=4, max_size=25))
    for number, amount in enumerate(amounts):
        rows.append(("record", [f"P-{number}", draw(names), "Oslo", str(amount)]))
        if number > 2:
            rows += draw(st.lists(st.sampled_from(between), max_size=1))
    below = [
        ("total", ["Total", "", "", str(sum(amounts))]),
        ("note", [f"({len(amounts)} rows)"]),
        ("note", ["Source: the till"]),
    ]
    return rows + [row for row in below if draw(st.booleans())]


def save_rows(folder, rows, suffix):
    path = folder / f"partner{suffix}"
    if suffix == ".csv":
        lines = (",".join(f'"{cell}"' if "," in cell else cell for cell in cells) for cells in rows)
        path.write_text("".join(f"{line}\n" for line in lines))
    elif suffix == ".json":
        path.write_text(json.dumps(rows))
    else:
        book = openpyxl.Workbook()
        for cells in rows:
            book.active.append(cells)
        book.save(path)
    return path


def account(path, wanted=()):
    table = open_table(path, ReadOptions(), [[name] for name in wanted])
    records = sum(batch.height for batch in table.batches())
    return {"record": records} | {skipped.what: skipped.rows for skipped in table.skipped}


@pytest.mark.parametrize(("suffix", "piece_bytes"), [(".csv", 0), (".csv", 200), (".json", 0), (".xlsx", 0)])
@QUICK
@given(rows=files())
def test_the_rows_of_a_file_add_up(tmp_path, monkeypatch, suffix, piece_bytes, rows):
    if piece_bytes:
        for name, value in {"PIECE_BYTES": piece_bytes, "HEAD_BYTES": 16, "FOOT_LINES": 8}.items():
            monkeypatch.setattr(pieces, name, value)
    while rows[-1][0] == "blank" and suffix == ".xlsx":
        rows = rows[:-1]  # A sheet ends with its last value.
    kinds = [kind for kind, _ in rows]
    counts = account(save_rows(tmp_path, [cells for _, cells in rows], suffix), HEADER)
    assert sum(counts.values()) + 1 == len(rows)
    assert counts == {kind: kinds.count(kind) for kind in kinds if kind != "header"}


@QUICK
@given(lines=st.lists(st.sampled_from(['{"a": 1}', '{"b": "x"}', "", " "])), end=st.sampled_from(["\n", "\r\n"]))
def test_the_lines_of_json_lines_add_up(save, monkeypatch, lines, end):
    monkeypatch.setattr(json_lines, "PIECE_BYTES", 64)
    lines = ['{"a": 0}', *lines]
    counts = account(save(end.join(lines) + end, "partner.jsonl"))
    assert sum(counts.values()) == len(lines)
    assert counts["record"] == sum("{" in line for line in lines)


def test_the_totals_of_groups_are_skipped_but_a_record_named_like_one_is_not(save):
    rows = "region,shop,units\nEast,Elm,1\nEast,Oak,2\nEast Total,,3\nAcme Total,,4\nWest,Ash,5\nWest Total,,5\n"
    assert account(save(rows + "Grand Total,,12\n")) == {"record": 4, "subtotal": 2, "total": 1}


def test_a_line_that_names_the_delimiter_is_counted(save):
    assert account(save("sep=,\n" + PAYMENTS)) == {"record": 3, "title": 1}


@pytest.mark.parametrize(
    "content",
    [
        "P-0,Al,5\n" + PAYMENTS,
        "P-0,Al,5\n\n" + PAYMENTS,
        "Payments\nP-0,Al,n/a\n" + PAYMENTS,
        "P-0,,\n" + PAYMENTS,
        "Al,Oslo\nname,city\nPia,Rome\nRay,Bern\n",
        "Al,Oslo\nBo,Rome\nname,city\n",
        "Al\nname\nPia\nRay\n",
    ],
)
def test_a_record_above_the_header_stops_the_read(save, content):
    with pytest.raises(DriftError, match=r"Line \d .* above the header.*header_line="):
        account(save(content), ["name"])


@pytest.mark.parametrize(
    "title", ["Payments,,", "2024-06-30,,", "Account,4471,", "Period:,June,2024", "Total,,60", "Paid, by name, in June"]
)
def test_a_title_is_no_record(save, title):
    assert account(save(f"{title}\n{PAYMENTS}"), ["name"]) == {"record": 3, "title": 1}


def test_rows_above_a_stated_header_line_are_titles(save, read):
    path = save("P-0,Al,5\n" + PAYMENTS)
    options = widen_options(ReadOptions(), path, [["name"]], {"header_line": "2"})
    assert len(read(path, options, ["name"])) == 4


@pytest.mark.parametrize(
    "title", ["Dune: Part Three", "End of Days", "*batteries not included", "The Man Who Knew Too Much"]
)
def test_a_last_row_that_may_be_a_record_is_asked_about(save, read, title):
    path = save(f"{FILMS}{title},,\n")
    with pytest.raises(DriftError, match=r"Line 5 .*notes=skip or --read notes=keep"):
        read(path, ReadOptions())
    assert read(path, widen_options(ReadOptions(), path, [], {"notes": "keep"}))[-1] == [title, "", ""]
    assert read(path, notes="skip")[-1][0] == "Big"


@pytest.mark.parametrize(
    "content",
    [
        FILMS + "Source: the archive,,\n",
        FILMS + "\nCompiled for you: with care,,\n",
        FILMS.replace("Rocky", "# sequels left out\nRocky") + "Checked: Monday\n",
        FILMS.replace("Rocky", "Rocky: The Fight") + "Source: the archive,,\n",
        PAYMENTS + "Checked: Monday,,\n",
    ],
)
def test_a_plain_note_is_skipped(save, content):
    counts = account(save(content))
    assert (counts["record"], counts["note"]) == (3, 1)


def test_a_short_last_record_is_no_note(save, read):
    path = save(FILMS + "Dune: Part Three,2026\n")
    with pytest.raises(AmbiguityError, match="short_rows=pad"):
        read(path)
    assert read(path, short_rows="pad")[-1] == ["Dune: Part Three", "2026", ""]


def test_a_first_record_of_placeholders_is_no_units_row(save, read):
    assert read(save("name,amount\n,n/a\nAnn,1\nBo,2\n"))[1] == ["", "n/a"]


@pytest.mark.parametrize("row", ["P-4,Di,oops", "P-4,Di,n/a"])
def test_a_bad_cell_after_a_blank_row_is_no_header(save, read, row):
    assert len(read(save(f"{PAYMENTS}\n{row}\nP-5,Ed,50\nP-6,Flo,60\n"))) == 7


def test_a_list_of_single_values_can_be_widened(save, read):
    options = detect(save("name\nAnn\nBo\n", "first.csv"))
    path = save("name\nAnn\n\nLi, Bo\nCy\n\n")
    assert read(path, widen_options(options, path, [["name"]], {"delimiter": "none"}), ["name"])[2] == ["Li, Bo"]


@pytest.mark.parametrize("header", ["ref,amount,name", "amount,ref,name", "\ufeffNAME,REF,AMOUNT", "name,ref,sum"])
def test_a_second_export_with_its_columns_moved_stops_the_read(save, header):
    with pytest.raises(DriftError, match=r"Line 5 .* another order"):
        account(save(f"{PAYMENTS}{header}\nP-4,40,Di\n"), ["name"])


def test_a_second_export_in_the_same_order_is_read(save):
    assert account(save(f"{PAYMENTS}REF,NAME,AMOUNT\nP-4,Di,40\n")) == {"record": 4, "repeated header": 1}
