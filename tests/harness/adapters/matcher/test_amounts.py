"""What a file states about its amounts in another column or in a header, and the rules that come of it."""

import shlex

import pytest

from ratchet.adapters.rules.converter import FAILED
from ratchet.workspace.errors import AmbiguityError

FAILS = "(failed)"
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def about(description, **keywords):
    return NUMBER | {"description": description, **keywords}


AMOUNT = {"amount": NUMBER}
SIGNED = {"amount": about("Signed amount: credits are positive, debits are negative.")}
POUNDS = {"price": about("Price of one share in GBP.")}
KILOS = {"weight_kg": NUMBER}


def write(partners, name, text):
    """Rows are divided by a bar, and cells by a semicolon. Two bars end a title. Each row gets a reference."""
    title, _, table = text.rpartition("||")
    above = [[title], []] if title else []
    header, *rows = (row.split(";") for row in table.split("|"))
    partners.write(name, *above, ["Ref", *header], *([f"R{number}", *row] for number, row in enumerate(rows)))


def onboard(partners, fields, text, **overrides):
    partners.use_schema({"ref": TEXT, **fields})
    write(partners, "bank", text)
    partners.propose("bank", **overrides)


def values(partners, field, delivery="bank"):
    source = partners.source("bank").with_data(partners.data(delivery))
    return [FAILS if state == FAILED else value for value, state in source.converted(field).rows()]


@pytest.mark.parametrize(
    ("fields", "text", "expected"),
    [
        (AMOUNT, "Paid out;Paid in;Balance|7.40;;92.60|;1,200.00;1292.60|3;;1289.60", [-7.4, 1200, -3]),
        (SIGNED, "Withdrawals;Deposits|$7.40;$0.00|$0.00;$12.00|$0.00;$0.00", [-7.4, 12, 0]),
        (SIGNED, "Soll;Haben|-7,40;|;1.200|-3,00;", [-7.4, 1200, -3]),
        (AMOUNT, "Debit;Credit|7.40;|-2.00;|3.00;|;5.00|1.00;2.00|;", [-7.4, 2, -3, 5, FAILS, None]),
        (AMOUNT, "Meno;Tulo;Saldo|;20;120|7.5;;112.5|2;;110.5|;1;111.5", [20, -7.5, -2, 1]),
        ({"amount": about("", minimum=0)}, "Debit;Credit|7;|;5", [7, 5]),
        ({"debit": NUMBER, "credit": NUMBER}, "Debit;Credit|7;|;5", [7, None]),
        (AMOUNT, "Amount;Soll/Haben|7,40;S|12,00;H", [-7.4, 12]),
        (SIGNED | {"type": TEXT}, "Type;Amount|debit;7.40|credit;12", [-7.4, 12]),
        (AMOUNT | {"type": TEXT}, "Type;Amount|debit;7.40|credit;12", [7.4, 12]),
        (AMOUNT, "Code;Amount;Balance|1;5;103|2;2;98|2;4;100|1;9;104", [5, -2, -4, 9]),
        ({"amount": about("Refunds are negative.")}, "Kind;Amount|Sale;7|Refund;2", [7, -2]),
        (SIGNED, "Amount;CR|7;|5;CR", [-7, 5]),
        (SIGNED, "Amount;D/C|7;D|-5;C", [-7, 5]),
        ({"amount": about("Debit minus credit")}, "Debit;Credit|7;|;5", [7, -5]),
        ({"latitude": NUMBER}, "Latitude;N/S|33.9;S|51.5;N", [-33.9, 51.5]),
        ({"value": NUMBER}, "Value;Zone|7;C|5;D", [7, 5]),
        ({"temp": about("Negative below freezing")}, "Temp (c);Sex|7;M|5;F", [7, 5]),
        (AMOUNT, "Card type;Amount|Debit;7|Credit;2", [7, 2]),
        ({"balance": about("Negative if overdrawn")} | SIGNED, "Amount;D/C;Balance|7;D;93|2;C;95", [93, 95]),
        (POUNDS, "Price;Currency|412.5;GBp|27.8;GBP|3;USD", [4.125, 27.8, FAILS]),
        ({"price": about("Price in pence")}, "Price;Currency|412;GBX|2.5;GBP", [412, 250]),
        ({"quantity": NUMBER} | POUNDS, "Quantity;Price;Currency|10;412.5;GBX|3;2;GBP", [10, 3]),
        (POUNDS, "Price (p)|412.5|80", [4.125, 0.8]),
        ({"price_cents": {"type": "integer"}}, "Price (EUR)|12.50|3", [1250, 300]),
        (KILOS, "Weight;Unit|500;g|2;KG|1;lb|3;box|;", [0.5, 2, 0.45359237, FAILS, None]),
        ({"width_cm": NUMBER}, "Height;Height unit;Width;Width unit|1;m;20;mm|2;m;3;cm", [2, 3]),
        (AMOUNT, "Amount;Store credit|7;0|5;0", [7, 5]),
        (AMOUNT, "Amount;Deposit|7;|;2|5;", [7, None, 5]),
        (AMOUNT, "Amount;Received|7;yes|5;no", [7, 5]),
        (SIGNED, "Amount;Received|7;yes|5;no", [7, 5]),
        (AMOUNT, "Amount;Block|7;C|5;D", [7, 5]),
        (AMOUNT, "Amount;Stock;Trend|7;in;+|5;out;-", [7, 5]),
        (AMOUNT, "Amount;Is debit|7;yes|5;no", [-7, 5]),
        (AMOUNT, "Amount;+/-|7;-|5;+", [-7, 5]),
        (AMOUNT, "Amount;Entry|7;DBIT|5;CRDT", [-7, 5]),
        ({"revenue": NUMBER}, "Figures in EUR thousands||Revenue;Note|1.5;a|2;b", [1500, 2000]),
        ({"revenue": about("In thousands")}, "(in millions)||Revenue;Note|1.5;a|2;b", [1500, 2000]),
        ({"revenue": NUMBER}, "Firms over EUR 5 million||Revenue;Note|1.5;a|2;b", [1.5, 2]),
        (
            {"title": TEXT},
            "Title|'Til Tuesday|'74-'75|'1979",
            ["'Til Tuesday", "'74-'75", "'1979"],
        ),
        ({"price": {"type": "integer"}}, "Price|1,200円|300円", [1200, 300]),
        ({"price": NUMBER}, "Price|1200원|300원", [1200, 300]),
        ({"price": NUMBER}, "Price|7,-|1.200,-|2,50", [7, 1200, 2.5]),
        (AMOUNT, "Soll;Haben|7,-;|;5,50|2,-;", [-7, 5.5, -2]),
        ({"sales": NUMBER}, "Sales (M)|1.5|2", [1_500_000, 2_000_000]),
    ],
)
def test_what_the_file_states_is_used(partners, fields, text, expected):
    onboard(partners, fields, text)
    assert values(partners, next(iter(fields))) == expected


@pytest.mark.parametrize(
    ("fields", "text", "cause", "expected"),
    [
        (SIGNED, "Meno;Tulo|7;|;5", "which holds the debits", [-7, 5]),
        (SIGNED, "Amount;Flag|7;A|5;B", "whether 'A' is negative", [-7, 5]),
        (AMOUNT, "Type;Amount|DEBIT;7|CREDIT;5|FEE;1", "whether 'FEE' is negative", [-7, 5, -1]),
        ({"price": NUMBER}, "Price;Currency|412.5;GBX|80;GBX", "GBX", [4.125, 0.8]),
        (POUNDS, "Price;Currency|4;EUR|80;GBP", "EUR", [FAILS, 80]),
        (SIGNED, "Amount;D/C|-7;D|5;C|2;D", "a minus as well", [-7, 5, -2]),
        (KILOS, "Weight;Unit|500;gr|2;kg", "several meanings", [0.5, 2]),
        (AMOUNT, "Type;Amount|D;7|C;5", "whether 'D' is negative", [-7, 5]),
        (AMOUNT, "Total;Deposit|7;|;5", "which holds the debits", [-7, 5]),
        (KILOS, "Weight (tons)|2|3", "several meanings", [2000, 3000]),
        ({"staff": NUMBER}, "Budget, £000||Staff;Note|7;a|5;b", "in thousands", [7000, 5000]),
        ({"weight": NUMBER}, "Weight;Unit|2;kg|500;g", "several units", [2, 0.5]),
    ],
)
def test_what_nothing_settles_is_asked_and_the_first_answer_works(partners, fields, text, cause, expected):
    with pytest.raises(AmbiguityError, match=cause) as asked:
        onboard(partners, fields, text)
    setting, _, value = shlex.split(asked.value.next_step.split(", or --")[0])[2].partition("=")
    field, option = setting.split(".")
    partners.propose("bank", settings={field: {option: value}})
    assert values(partners, field) == expected


def test_a_unit_with_several_meanings_cannot_be_set(partners):
    with pytest.raises(AmbiguityError, match="several meanings"):
        onboard(partners, KILOS, "Weight|2|3", settings={"weight_kg": {"unit": "tons"}})


def test_pence_that_first_come_in_a_later_delivery_are_converted(partners):
    onboard(partners, POUNDS | {"currency": TEXT}, "Price;Currency|4.5;GBP|3;GBP")
    write(partners, "next", "Price;Currency|412.5;GBX|3;GBP")
    assert values(partners, "price", "next") == [4.125, 3]
    assert values(partners, "currency", "next") == ["GBP", "GBP"]


def test_a_new_code_or_a_minus_in_a_later_delivery_fails(partners):
    onboard(partners, AMOUNT, "Sum;D/C|7;D|5;C", pins={"Sum": ["amount"]})
    write(partners, "next", "Sum;D/C|1;D|2;RC|3;|-4;D|0.00;|;")
    assert values(partners, "amount", "next") == [-1, FAILS, FAILS, FAILS, 0, None]


@pytest.mark.parametrize(("pins", "expected"), [({}, [-7, 5]), ({"In": []}, [7, None])])
def test_a_mapped_column_finds_its_other_side_unless_that_is_left_out(partners, pins, expected):
    onboard(partners, AMOUNT, "Out;In|7;|;5", pins={"Out": ["amount"], **pins})
    assert values(partners, "amount") == expected


@pytest.mark.parametrize(
    ("currency", "expected"),
    [(TEXT, [(4.125, "GBP"), (3, "USD")]), ({"enum": ["GBX", "USD"]}, [(412.5, "GBX"), (3, "USD")])],
)
def test_a_price_and_its_currency_agree(partners, currency, expected):
    onboard(partners, {"price": NUMBER, "currency": currency}, "Price;Currency|412.5;GBX|3;USD")
    assert list(zip(values(partners, "price"), values(partners, "currency"), strict=True)) == expected


@pytest.mark.parametrize(
    ("fields", "old", "new"),
    [
        ({"capacity_mw": about("Capacity in MW")}, "capacity|2.5|11", "capacity_kw|2500|11000"),
        ({"weight": NUMBER}, "Weight (kg)|2.5|11", "Weight (g)|2500|11000"),
        ({"sales": about("Sales in millions")}, "Sales (millions)|2.5|11", "Sales ($000)|2500|11000"),
    ],
)
def test_a_renamed_column_in_another_unit_is_right_in_old_and_new_files(partners, fields, old, new):
    onboard(partners, fields, old)
    write(partners, "next", new)
    partners.propose("bank", sample="next")
    (field,) = fields
    assert values(partners, field) == values(partners, field, "next") == [2.5, 11]
