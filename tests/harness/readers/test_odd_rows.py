"""Headings, totals and balances are told from records by how they fit the columns and add up.

In the tables, " / " ends a row, "!" marks one that is no record, and "^" marks a title.
"""

import pytest

from ratchet.readers import ROW, ReadOptions, detect, open_table, widen_options
from ratchet.readers.formats.delimited import pieces
from ratchet.workspace.errors import DriftError

PLAIN = {
    "a balance set apart": (
        "Date,Text,Amount / 2024-03-04,Bakery,-7.40 / 2024-03-15,Wages,1830.00 / "
        "2024-03-18,Power,-215.60 / ! / !,Closing balance,2169.10"
    ),
    "balances that differ by the records": (
        "Pvm,Selite,Summa / !,Alussa,500.00 / 2024-03-04,Bakery,-7.40 / 2024-03-15,Wages,1830.00 / "
        "2024-03-18,Power,-215.60 / !,Lopussa,2107.00"
    ),
    "dated balances": (
        "Tag;Text;Betrag / !01.03.2024;Anfangssaldo;1.500,00 / 04.03.2024;Bäcker;-7,40 / "
        "15.03.2024;Lohn;1.830,00 / 18.03.2024;Strom;-215,60 / !31.03.2024;Endsaldo;3.107,00"
    ),
    "a running balance": (
        "Date,Text,Amount,Balance / !2024-03-01,Nyitó egyenleg,,500.00 / "
        "2024-03-04,Bakery,-7.40,492.60 / 2024-03-15,Wages,1830.00,2322.60 / "
        "2024-03-18,Power,-215.60,2107.00 / !2024-03-31,Záró egyenleg,,2107.00"
    ),
    "a balance carried forward": (
        "Date,Text,Amount,Balance / 2024-03-04,Bakery,-7.40,492.60 / 2024-03-15,Wages,1830.00,2322.60 / "
        "2024-03-18,Power,-215.60,2107.00 / !,A reporter,,2107.00 / !,Report,,2107.00 / "
        "2024-03-20,Tea,-7.00,2100.00"
    ),
    "balances named alike": (
        "Date,Text,Amount / !2024-03-01,Nyitó egyenleg,500.00 / 2024-03-04,Bakery,-7.40 / "
        "2024-03-15,Wages,1830.00 / 2024-03-18,Power,-215.60 / !2024-03-31,Záró egyenleg,2107.00"
    ),
    "debits and credits": (
        "Date;Libellé;Débit;Crédit / !;Ancien solde;;1 200,00 / 02/03/2024;Boulangerie;7,40; / "
        "05/03/2024;Salaire;;1 830,00 / 09/03/2024;EDF;215,60; / !;Nouveau solde;;2 807,00"
    ),
    "group totals": (
        "Region,Shop,Units,Amount / North,Alder,12,120.50 / North,Birch,7,75.25 / "
        "!North Ergebnis,,19,195.75 / South,Dune,9,310.00 / South,Elm,21,44.26 / "
        "!South Ergebnis,,30,354.26 / !Gesamtergebnis,,49,550.01"
    ),
    "totals with no label": (
        "Region,Shop,Units,Amount / North,Alder,12,120.50 / North,Birch,7,75.25 / !,,19,195.75 / "
        "South,Dune,9,310.00 / South,Elm,21,44.26 / !,,30,354.26 / !,,49,550.01"
    ),
    "totals above their groups": (
        "Region,Shop,Units,Amount / !North,,19,195.75 / North,Alder,12,120.50 / North,Birch,7,75.25 / "
        "!South,,30,354.26 / South,Dune,9,310.00 / South,Elm,21,44.26"
    ),
    "a group of one": (
        "Region,Shop,Units,Amount / North,Alder,12,120.50 / North,Birch,7,75.25 / !小計,,19,195.75 / "
        "West,Fir,3,9.99 / !小計,,3,9.99 / South,Dune,9,310.00 / South,Elm,21,44.26 / !小計,,30,354.26 / "
        "!合計,,52,560.00"
    ),
    "a grand total": (
        "Region,Shop,Units,Amount / North,Alder,12,120.50 / North,Birch,7,75.25 / South,Dune,9,310.00 / "
        "South,Elm,21,44.26 / !Kokku,,49,550.01"
    ),
    "a total with no gap": (
        "Country,Men,Women,All / Norway,120,131,251 / Sweden,240,255,495 / Denmark,133,140,273 / "
        "!Scandinavia,493,526,1019"
    ),
    "a rate beside the sums": (
        "Id,Name,Hours,Rate,Pay / 1,Ann,10,20.00,200.00 / 2,Bo,5,30.00,150.00 / "
        "!,Team A,15,23.33,350.00 / 3,Cy,8,10.00,80.00 / 4,Di,2,15.00,30.00 / "
        "!,Team B,10,11.00,110.00"
    ),
    "headings and totals": (
        "Item,Qty,Amount / !Fruit,, / Apple,3,1.20 / Pear,4,1.10 / !Total Fruit,7,2.30 / !Veg,, / "
        "Leek,5,0.90 / Kale,2,2.00 / !Total Veg,7,2.90 / !Total,14,5.20"
    ),
    "short headings": (
        "SKU,Name,Stock,Price / !Kitchen / K1,Tray,4,14.50 / K2,Mug,9,3.25 / ! / !Living room / "
        "K3,Rug,1,89.00 / K4,Pot,6,6.80"
    ),
    "headings over names": (
        "SKU,Name,Stock,Price / !,Küche,, / K1,Tray,4,14.50 / K2,Mug,9,3.25 / !,Wohnen,, / "
        "K3,Rug,1,89.00 / K4,Pot,6,6.80"
    ),
    "the top of a page": (
        "^Stock list,,,Page 1 / SKU,Name,Stock,Price / K1,Tray,4,14.50 / K2,Mug,9,3.25 / "
        "!Stock list,,,Page 2 / !SKU,Name,Stock,Price / K3,Rug,1,89.00 / K4,Pot,6,6.80"
    ),
    "the foot of a page": (
        "SKU,Name,Stock,Price / K1,Tray,4,14.50 / K2,Mug,9,3.25 / !Seite 1 von 2,,, / "
        "!SKU,Name,Stock,Price / K3,Rug,1,89.00 / K4,Pot,6,6.80 / !Seite 2 von 2,,,"
    ),
    "counts": (
        "SKU,Name,Stock,Price / K1,Tray,4,14.50 / K2,Mug,9,3.25 / !(2 rows),,, / K3,Rug,1,89.00 / "
        "K4,Pot,6,6.80 / !(2 rows),,,"
    ),
    "a rule": (
        "SKU,Name,Stock,Price / !---,----,-----,----- / K1,Tray,4,14.50 / K2,Mug,9,3.25 / "
        "K3,Rug,1,89.00 / K4,Pot,6,6.80"
    ),
    "questions and machine names": (
        "StartDate,Progress,Q1,Q2 / !Start Date,Progress,How old are you?,Your town / "
        '!"{""Id"":""startDate""}","{""Id"":""progress""}","{""Id"":""QID1""}","{""Id"":""QID2""}" / '
        ""
        "2024-01-02 10:00:00,100,34,Oslo / 2024-01-03 11:00:00,100,51,Rome"
    ),
    "machine names over text": (
        "First Name,Last Name,Town / !first_name,last_name,town / Ann,Lee,Oslo / Bo,Ek,Rome / Cy,Orr,Bern"
    ),
    "units and statistics": (
        "TIMESTAMP,RECORD,AirT,Wind / !TS,RN,Deg C,m/s / !,,Avg,Max / 2024-01-01 00:00,0,3.1,4.2 / "
        "2024-01-01 01:00,1,2.9,5.0 / 2024-01-01 02:00,2,2.5,5.5"
    ),
    "an empty report": "Name,Amount / !Total,0.00",
}
HONEST = {
    "sparse records": "Name,Town,Age / Ann,Oslo,31 / Bo,, / Cy,Rome,40 / Di,,22 / Ed,Bern, / Flo,Oslo,19",
    "a sum with an id": ("Ref,Name,Town,Amount / P-1,Ann,Oslo,10 / P-2,Bo,Rome,20 / P-3,Cy,,30 / P-4,Di,Bern,60"),
    "a small sum": "Name,Town,Amount / Ann,Oslo,10 / Bo,Rome,20 / Cy,,30 / Di,Bern,45",
    "a dated sum": (
        "Date,Text,Amount / 2024-03-01,Shop,-10.25 / 2024-03-02,Cafe,-4.10 / 2024-03-03,Fuel,-50.00 / "
        "2024-03-04,Flight,-64.35"
    ),
    "a firm called Total": "Firm,Town,Amount / Shell,Hague,100 / Total,Paris,50 / Eni,Rome,70",
    "a record with no date": (
        "Date,Text,Amount / 2024-03-04,Bakery,-7.40 / 2024-03-15,Wages,1830.00 / "
        "2024-03-18,Power,-215.60 / ,Pending coffee,-3.00"
    ),
    "words of balances": (
        "Date,Text,Amount / 2024-03-01,New Balance,-80.00 / 2024-03-04,Bakery,-7.40 / "
        "2024-03-15,Wages,1830.00 / 2024-03-18,Power,-215.60 / 2024-03-30,Balance transfer,-50.00"
    ),
    "words for numbers": "Name,Maths,Art / Ann,absent,absent / Bo,71,60 / Cy,55,80 / Di,90,41",
    "nothing but an id": (
        "SKU,Name,Stock,Price / K0,,, / K1,Tray,4,14.50 / K2,Mug,9,3.25 / K9,,, / K3,Rug,1,89.00 / K4,Pot,6,6.80"
    ),
    "nothing but a name": (
        "Name,Email,Phone / Ann Lee,, / Bo Ek,bo@x.org,555 0101 / Cy Orr,, / Di Wu,di@x.org,555 0102 / "
        "Ed Ng,ed@x.org, / Flo Ra,flo@x.org,555 0104"
    ),
    "a sale": "Product,Price / Chemise,20.50 / Pantalon,31.00 / Veste,80.00 / Robe solde,15.00",
    "a long run of dashes": f"Name,Amount / Ann,1.5 / Bo,2.5 / {'-' * 30_000}x,3",
    "a name given once": ("Region,Shop,Units / North,Alder,12 / ,Birch,7 / ,Cedar,19 / South,Dune,9 / ,Elm,121"),
}
UNCLEAR = {
    "a balance": (
        "Date,Text,Amount / 2024-03-04,Bakery,-7.40 / 2024-03-15,Wages,1830.00 / "
        "2024-03-18,Power,-215.60 / !,Bakiye,9107.00"
    ),
    "a heading": ("Name,Stock,Price / !Fruit,, / Apple,3,1.20 / Pear,4,1.10 / !Veg,, / Leek,5,0.90 / Kale,2,2.00"),
    "a description": (
        "name,town,age / !Name des Kunden,Wohnort des Kunden,Alter in Jahren / Ann,Oslo,31 / Bo,Rome,44 / Cy,Bern,27"
    ),
    "a total": "Name,Amount / Ann,120.50 / Bo,75.25 / Cy,9.99 / !Kokku,205.74",
}
LOOKALIKES = [
    "Date,Text,Amount / 2024-01-02,Fee,200.00 / 2024-02-02,Stage,450.00 / 2024-04-02,Final balance,900.00",
    "Donor,Amount / Ann,10 / Bob,15 / ,25 / Di,40 / Ed,12",
    "Id,Name,Phone / admin,Site Admin,ask reception / 1001,Bo,5551234 / 1002,Cy,5552345 / 1003,Di,5553456",
    "Firm,Town,Trade / IBM,, / Acme,Rome,Tools / Bolt,Pisa,Parts / HSBC,, / Crane,Bari,Build / Delta,Oslo,Air",
]


def write(save, table):
    """Return the file, and the lines of its records."""
    rows = table.split(" / ")
    lines = [line for line, row in enumerate(rows, 1) if row[0] not in "!^"]
    return save("".join(f"{row.lstrip('!^')}\n" for row in rows)), lines[1:]


def lines_read(path, options, **how):
    return [line for batch in open_table(path, options).numbered_batches((), **how) for line in batch[ROW]]


@pytest.mark.parametrize("kind", PLAIN)
def test_rows_that_are_plainly_no_records_are_skipped_and_counted(save, kind):
    path, lines = write(save, PLAIN[kind])
    table = open_table(path, detect(path))
    assert [line for batch in table.numbered_batches() for line in batch[ROW]] == lines
    assert sum(skipped.rows for skipped in table.skipped) + len(lines) == PLAIN[kind].count(" / ")


@pytest.mark.parametrize("kind", HONEST)
def test_records_are_read_with_no_question_and_no_pin(save, kind):
    path, lines = write(save, HONEST[kind])
    assert detect(path).odd_rows is None
    assert lines_read(path, ReadOptions(odd_rows="ask")) == lines


@pytest.mark.parametrize("kind", UNCLEAR)
def test_an_unclear_row_is_asked_about_at_onboarding(save, kind):
    path, lines = write(save, UNCLEAR[kind])
    with pytest.raises(DriftError, match=f"may be {kind}.*odd_rows=skip"):
        detect(path)
    assert lines_read(path, detect(path, {"odd_rows": "skip"})) == lines
    assert len(lines_read(path, ReadOptions())) == UNCLEAR[kind].count(" / ")


@pytest.mark.parametrize("table", LOOKALIKES)
def test_a_word_or_a_short_sum_only_raises_a_question(save, table):
    path, lines = write(save, table)
    with pytest.raises(DriftError, match="may be"):
        detect(path)
    assert lines_read(path, ReadOptions()) == lines


def test_an_adapter_without_the_pin_reads_a_row_that_no_sum_gives_away(save):
    path, lines = write(save, PLAIN["headings over names"])
    assert len(lines_read(path, ReadOptions())) == len(lines) + 2


def test_an_adapter_without_the_pin_stops_at_a_proven_odd_row(save):
    path, lines = write(save, PLAIN["group totals"])
    with pytest.raises(DriftError, match=r"Line 4 .* is the total of a group.*odd_rows=ask"):
        lines_read(path, ReadOptions())
    assert lines_read(path, widen_options(ReadOptions(), path, [], {"odd_rows": "ask"})) == lines
    assert len(lines_read(path, ReadOptions(odd_rows="keep", total="keep"))) == 7
    assert len(lines_read(path, ReadOptions().without_stops())) == 6


def test_the_charges_of_an_invoice_are_asked_about(save):
    items = "Item,Qty,Sum / Bolt,4,10.00 / Nut,10,3.00 / Gear,2,28.00"
    path, lines = write(save, f"{items} / !Subtotal,,41.00 / !Discount,,1.00 / !VAT,,8.00 / !Total,,48.00")
    with pytest.raises(DriftError, match=r"Line 6 .* may be a tax or charge"):
        detect(path)
    assert lines_read(path, detect(path, {"odd_rows": "skip"})) == lines


def test_kept_group_totals_are_left_out_of_the_grand_total(save):
    report = PLAIN["headings and totals"]
    assert len(lines_read(write(save, report)[0], ReadOptions(odd_rows="keep"))) == 8
    with pytest.raises(DriftError, match="do not add up"):
        lines_read(write(save, report.replace("5.20", "6.20"))[0], ReadOptions(odd_rows="keep"))


@pytest.mark.parametrize("piece_bytes", [2500, 9000])
def test_it_does_not_matter_where_a_file_is_cut(save, monkeypatch, piece_bytes):
    for name, value in {"PIECE_BYTES": piece_bytes, "HEAD_BYTES": 160, "FOOT_LINES": 8}.items():
        monkeypatch.setattr(pieces, name, value)
    group = "".join(f"2024-01-02,Shop {number},1.25 / " for number in range(301))
    path, lines = write(save, f"day,shop,amount / {group}!,Kokku,376.25 / {group}!,Kokku,376.25")
    assert lines_read(path, ReadOptions(odd_rows="ask")) == lines
    assert lines_read(path, ReadOptions(odd_rows="ask"), checked=True) == lines


def test_many_sparse_records_that_add_up_by_chance_stay_records(save):
    rows = [f"{'Oslo' if number < 400 or number % 3 else ''},Ann,{number % 7}" for number in range(1200)]
    path, lines = write(save, " / ".join(["town,name,units", *rows]))
    assert lines_read(path, ReadOptions(odd_rows="ask")) == lines


def test_a_total_whose_label_has_an_at_sign_is_no_address(save):
    payments = {"North": [1.5, 6.0, 10.25], "South": [22.5, 3.25, 14.0], "West": [7.75, 8.5, 30.25]}
    lines = ["id,amount"]
    for region, amounts in payments.items():
        lines += [f"{region.lower()}{number}@example.com,{amount}" for number, amount in enumerate(amounts)]
        lines.append(f"Total @ {region},{sum(amounts)}")
    table = open_table(save("\n".join(lines) + "\n"), ReadOptions(odd_rows="ask"))
    assert sum(batch.height for batch in table.batches()) == 9
