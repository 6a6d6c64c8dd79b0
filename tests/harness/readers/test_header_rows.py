"""A header of several rows is joined into one. In the tables, " / " ends a row."""

import pytest

from ratchet.readers import ReadOptions, detect

PRICES = "K1,Tray,14.5,15.5\nK2,Mug,3.25,4.25\nK3,Rug,89,90\n"
HEADERS = [
    (
        "SKU,Name,Price, / ,,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Price Net, Price Gross",
    ),
    (
        "SKU,Name,Price,Price / SKU,Name,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Price Net, Price Gross",
    ),
    (
        ",Alder Ltd, / name,amount,tax / a,1.5,1 / b,2.5,1 / c,4.5,2",
        "name, amount, tax",
    ),
    (
        "Price list,,, / SKU,Name,Price, / ,,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Price Net, Price Gross",
    ),
    (
        ",Price,Price,Stock / ,Net,Gross,Units / sku,,, / K1,1.5,2.5,3 / K2,3.5,4.5,7 / K3,1,2,9",
        "sku, Price Net, Price Gross, Stock Units",
    ),
    (
        "Price,Close,High,Volume / Ticker,ACME,ACME,ACME / Date,,, / 2024-01-02,1.5,2.5,300 / "
        "2024-01-03,3.5,4.5,400 / 2024-01-04,1,2,500",
        "Date, Close ACME, High ACME, Volume ACME",
    ),
    (
        "Shop,Sales,,Cost, / ,2023,2024,2023,2024 / Elm,10,20,5,6 / Oak,11,25,7,8 / Ash,9,14,3,2",
        "Shop, Sales 2023, Sales 2024, Cost 2023, Cost 2024",
    ),
    (
        "Shop,2024,,, / ,Q1,,Q2, / ,Plan,Real,Plan,Real / Elm,10,20,5,6 / Oak,11,25,7,8 / Ash,9,14,3,2",
        "Shop, 2024 Q1 Plan, 2024 Q1 Real, 2024 Q2 Plan, 2024 Q2 Real",
    ),
    (
        "Id,Name,,Address, / ,First,Last,Street,Town / A1,Ann,Lee,Elm Row,Oslo / "
        "A2,Bo,Ek,Oak Way,Rome / A3,Cy,Orr,Ash Lane,Bern",
        "Id, Name First, Name Last, Address Street, Address Town",
    ),
    (
        "Respondent ID,Colour?,,Age / ,Red,Blue,Response / 1001,Red,,31 / 1002,,Blue,44 / 1003,Red,Blue,27",
        "Respondent ID, Colour? Red, Colour? Blue, Age Response",
    ),
    (
        "Price list,,, / SKU,Name,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Net, Gross",
    ),
    (
        ",Price list,, / SKU,Name,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Net, Gross",
    ),
    (
        "Acme Ltd,,Price list, / SKU,Name,Net,Gross / K1,Tray,14.5,15.5 / K2,Mug,3.25,4.25 / K3,Rug,89,90",
        "SKU, Name, Net, Gross",
    ),
    ("name,,town / Ann,x,Oslo / Bo,y,Rome / Cy,z,Bern", "name, #2, town"),
]


@pytest.mark.parametrize(("table", "names"), HEADERS)
def test_a_column_is_named_by_its_groups_but_not_by_a_title(save, read, table, names):
    header, *records = read(save(table.replace(" / ", "\n") + "\n"))
    assert (", ".join(header), len(records)) == (names, 3)


def test_the_height_is_pinned_and_holds_under_new_titles(save, read):
    first = save(f"SKU,Name,Price,\n,,Net,Gross\n{PRICES}", "first.csv")
    options = detect(first)
    assert options.header_rows == 2
    later = save(f"Price list of June,,,\n\nSKU,Name,Price,\n,,Net,Gross\n{PRICES}")
    assert read(later, options, ["SKU", "Price Net"]) == read(first, options)


def test_an_adapter_without_the_pin_keeps_its_columns(save, read):
    assert read(save(f"SKU,Name,Price,\n,,Net,Gross\n{PRICES}"), ReadOptions())[0] == ["SKU", "Name", "Price", "#4"]
