"""What the matcher proposes with no examples, beyond one column for one field. It is judged on the records."""

import json

import pytest

from orders import TEXT
from ratchet import load_adapter
from ratchet.adapters.records import as_json

INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
DAY = {"type": "string", "format": "date"}
TEXTS = {"type": "array", "items": TEXT}
CURRENCY = {"type": "string", "pattern": "^[A-Z]{3}$"}
SIZES = {"type": "object", "additionalProperties": TEXT, "examples": [{"shirt": "M"}]}
SIGNED = NUMBER | {"description": "Signed: negative is money out, positive is money in."}


def an_object(required="", **properties):
    return {"type": "object", "required": required.split(), "properties": properties}


class Onboarded:
    def __init__(self, partners, schema, text, **overrides):
        partners.use_schema(schema["properties"], required=schema["required"])
        path = partners.root / "acme.csv"
        path.write_text(text if isinstance(text, str) else json.dumps(text))
        self.summary = partners.propose("acme", **overrides).summary
        self._partners = partners
        self.adapter = partners.source("acme").adapter
        self.guesses = {(guess.field, guess.about) for guess in self.adapter.guesses}
        self.steps = [step.do for step in self.adapter.steps]
        applied = load_adapter(partners.adapter_file("acme"), partners.root / "schema.json").apply(path)
        self.records = as_json(applied.records, partners.source("acme").schema.record)

    def values(self, *fields):
        """Return each record's value of one field, or a tuple for several."""
        rows = [tuple(record.get(field) for field in fields) for record in self.records]
        return rows if len(fields) > 1 else [value for (value,) in rows]

    def warnings(self, kind):
        return self._partners.warnings("acme", kind)


@pytest.fixture
def onboard(partners):
    return lambda schema, text, **overrides: Onboarded(partners, schema, text, **overrides)


def lines(*rows):
    return "\n".join(rows) + "\n"


READING = an_object("site day", site=TEXT, day=DAY, used=INTEGER, generated=INTEGER)
DAYS = ["2024-03-01", "2024-03-02", "2024-03-03"]
USED = {"Harbour": [810, 920, 730], "Mill": [1450, 1360, 1570], "Quarry": [2210, 2120, 2430]}
READINGS = [(site, day, used) for site, row in USED.items() for day, used in zip(DAYS, row, strict=True)]


def by_day(*more):
    return lines(f"Site,{','.join(DAYS)}", *(f"{site},{a},{b},{c}" for site, (a, b, c) in USED.items()), *more)


def test_days_across_the_table_become_rows_and_a_blank_cell_does_not(onboard):
    found = onboard(READING, by_day("Wharf,,640,"))
    assert found.values("site", "day", "used") == [*READINGS, ("Wharf", DAYS[1], 640)]
    assert "used" in found.warnings("guess")


def test_headers_with_a_label_and_a_measure_give_a_row_for_each_label(onboard):
    header = ",".join(f"{measure}_{site}" for site in USED for measure in ("used", "generated"))
    rows = [",".join([day, *(f"{row[n]},{row[n] // 10}" for row in USED.values())]) for n, day in enumerate(DAYS)]
    found = onboard(READING, lines(f"Day,{header}", *rows))
    expected = [(*reading, reading[2] // 10) for reading in READINGS]
    assert sorted(found.values("site", "day", "used", "generated")) == expected


def test_headers_that_are_names_fill_a_required_field(onboard):
    rows = [",".join([day, *(str(row[n]) for row in USED.values())]) for n, day in enumerate(DAYS)]
    found = onboard(READING, lines(f"Day,{','.join(USED)}", *rows))
    assert sorted(found.values("site", "day", "used")) == READINGS
    assert {"site", "used"} <= found.warnings("guess").keys()


def test_a_person_can_name_a_column_that_a_step_makes(onboard):
    found = onboard(READING, by_day(), pins={"value": ["generated"]})
    assert found.values("site", "day", "generated") == READINGS


def test_rows_of_headings_are_filled_down_and_dropped(onboard):
    rows = [f"{site},,\n" * (day == DAYS[0]) + f",{day},{used}" for site, day, used in READINGS]
    assert onboard(READING, lines("Site,Day,Used", *rows)).values("site", "day", "used") == READINGS


def test_a_column_of_measures_is_pivoted(onboard):
    rows = [f"{site},{day},Used,kWh,{used}\n{site},{day},Generated,kWh,{used // 10}" for site, day, used in READINGS]
    found = onboard(READING, lines("Site,Day,Metric,Unit,Value", *rows))
    assert found.values("site", "day", "used", "generated") == [(*one, one[2] // 10) for one in READINGS]


def test_a_label_that_heads_its_rows_is_filled_down_as_a_guess(onboard):
    rows = [f"{site if day == DAYS[0] else ''},{day},{used}" for site, day, used in READINGS]
    found = onboard(READING, lines("Site,Day,Used", *rows))
    assert found.values("site", "day", "used") == READINGS
    assert ("site", "rows") in found.guesses


def test_an_optional_label_of_an_outline_is_filled_down(onboard):
    schema = an_object("site", region=TEXT, site=TEXT, used=INTEGER)
    found = onboard(schema, lines("Region,Site,Used", "North,Harbour,8", ",Mill,9", "South,Quarry,7", ",Wharf,5"))
    assert found.values("region") == ["North", "North", "South", "South"]


@pytest.mark.parametrize(
    "text",
    [
        lines("Site,Day,Used", "Mill,2024-03-01,1", ",2024-03-02,2", "Mill,2024-03-03,9", ",2024-03-04,5"),
        lines("Day,Site,Used", "2024-03-01,Mill,1", "2024-03-02,,2", "2024-03-03,Wharf,3", "2024-03-04,,4"),
    ],
    ids=["the label repeats", "each row has its own label on the left"],
)
def test_a_column_that_some_records_lack_is_not_filled_down(onboard, text):
    found = onboard(READING, text)
    assert (found.steps, found.values("site")[1::2]) == ([], [None, None])
    assert found.warnings("missing-required")["site"].records == 2


def test_rows_that_add_up_the_others_are_dropped(onboard):
    rows = []
    for n, day in enumerate(DAYS):
        rows += [f"{day},{site},{row[n]}" for site, row in USED.items()]
        rows.append(f"{day},All sites,{sum(row[n] for row in USED.values())}")
    found = onboard(READING, lines("Day,Site,Used", *rows))
    assert sorted(found.values("site", "day", "used")) == READINGS


def statement(last):
    rows = [f"2024-03-{n:02},Site {n % 3},Meter {n},{n * 7}" for n in range(1, 25)]
    return lines("Day,Site,Meter,Used", *rows, last)


def test_a_named_total_among_dates_is_dropped_as_a_guess(onboard):
    found = onboard(READING, statement("Readings Total,,,9000"))
    assert len(found.records) == 24
    assert ("day", "rows") in found.guesses


def test_a_plain_table_with_like_columns_is_left_as_it_is(onboard):
    rows = [f"{site},{day},{used},{used % 7},{used % 11},{used % 13}" for site, day, used in READINGS]
    found = onboard(READING, lines("Site,Day,Used,Tariff 1,Tariff 2,Tariff 3", *rows))
    assert (found.steps, found.values("site", "day", "used")) == ([], READINGS)


def test_to_name_a_column_that_a_step_would_take_away_forbids_the_step(onboard):
    found = onboard(READING, by_day(), pins={DAYS[0]: ["used"]})
    assert (found.steps, found.values("used")) == ([], [810, 1450, 2210])
    assert "no rule fills it" in found.warnings("missing-required")["day"].message


SERVICE = an_object("code", code=TEXT | {"examples": ["P17"]}, units=INTEGER)
CLAIM = an_object(
    "claim_id filed",
    claim_id=TEXT | {"examples": ["C204"]},
    filed=DAY,
    patient=an_object(name=TEXT | {"examples": ["Eva Lund"]}),
    services={"type": "array", "items": SERVICE},
)
CLAIMS = [
    ("C101", "2024-05-13", "Ann Berg", [("P11", 2), ("P23", 1)]),
    ("C102", "2024-05-14", "Bo Khan", [("P35", 4)]),
    ("C103", "2024-05-15", "Cy Rossi", [("P11", 1), ("P47", 3), ("P35", 2)]),
    ("C104", "2024-05-15", "Di Silva", [("P23", 5)]),
]


def row_for_each_service(header, write):
    rows = [write(claim[:3], *service, n) for claim in CLAIMS for n, service in enumerate(claim[3])]
    return lines(header, *(",".join(map(str, row)) for row in rows))


def row_for_each_claim(header, write):
    return lines(f"Claim ID,Filed,Patient name,{header}", *(",".join([*one[:3], write(one[3])]) for one in CLAIMS))


def services(pairs):
    return [{"code": code, "units": units} for code, units in pairs]


CLAIM_FILES = {
    "a row for each item": row_for_each_service(
        "Claim ID,Filed,Patient name,Code,Units", lambda claim, code, units, n: [*claim, code, units]
    ),
    "the record's cells in its first row only": row_for_each_service(
        "Claim ID,Filed,Patient name,Code,Units",
        lambda claim, code, units, n: [*([""] * 3 if n else claim), code, units],
    ),
    "a key under another field's header": row_for_each_service(
        "Name,Filed,Billing name,Code,Units", lambda claim, code, units, n: [*claim, code, units]
    ),
    "numbered groups of columns": row_for_each_claim(
        ",".join(f"Service {n} Code,Service {n} Units" for n in (1, 2, 3)),
        lambda pairs: ",".join(f"{code},{units}" for code, units in [*pairs, ("", ""), ("", "")][:3]),
    ),
    "counted items in one cell": row_for_each_claim(
        "Service codes", lambda pairs: "; ".join(f"{units} x {code}" for code, units in pairs)
    ),
    "a nested list": [
        {"claim_id": claim, "filed": day, "patient": {"name": name}, "lines": services(pairs)}
        for claim, day, name, pairs in CLAIMS
    ],
    "tables that refer to each other": {
        "claims": [{"claim_id": claim, "filed": day, "patient_name": name} for claim, day, name, _ in CLAIMS],
        "services": [{"claim_id": claim[0], **service} for claim in CLAIMS for service in services(claim[3])],
    },
}


@pytest.mark.parametrize("text", CLAIM_FILES.values(), ids=CLAIM_FILES)
def test_a_record_gathers_its_items(onboard, text):
    found = onboard(CLAIM, text)
    assert found.adapter.key == ["claim_id"]
    expected = [(claim, day, {"name": name}, services(pairs)) for claim, day, name, pairs in CLAIMS]
    assert found.values("claim_id", "filed", "patient", "services") == expected


def test_a_cell_of_several_items_is_split(onboard):
    found = onboard(CLAIM, row_for_each_claim("Service codes", lambda pairs: "|".join(code for code, _ in pairs)))
    assert [item["code"] for item in found.records[2]["services"]] == ["P11", "P47", "P35"]


def test_lists_side_by_side_are_left_whole_and_doubted(onboard):
    text = row_for_each_claim(
        "Code,Units", lambda pairs: ",".join("|".join(map(str, cells)) for cells in zip(*pairs, strict=True))
    )
    assert "services[].code" in onboard(CLAIM, text).warnings("guess")


def test_rows_that_name_a_parent_are_its_items(onboard):
    part = an_object("sku price", sku=TEXT, price=NUMBER)
    schema = an_object("id title", id=TEXT, title=TEXT, parts={"type": "array", "items": part})
    text = lines(
        "Kind,SKU,Title,Price,Parent",
        *("kit,K1,Desk,,", "part,K1-A,Desk top,40.5,K1", "part,K1-B,Desk legs,20.5,K1"),
        *("single,S7,Lamp,15.5,", "kit,K2,Shelf,,", "part,K2-A,Shelf board,9.5,K2"),
    )
    found = onboard(schema, text)
    skus = [[part["sku"] for part in parts] for parts in found.values("parts")]
    assert found.values("id", "title") == [("K1", "Desk"), ("S7", "Lamp"), ("K2", "Shelf")]
    assert skus == [["K1-A", "K1-B"], ["S7"], ["K2-A"]]
    assert ("id", "key") in found.guesses


def test_a_key_of_a_map_that_only_the_first_row_names_holds_for_all_the_items(onboard):
    variants = {"type": "array", "items": an_object("sku", sku=TEXT, sizes=SIZES)}
    text = lines("id,SKU,Size 1 name,Size 1 value", "K1,A-1,Shirt,M", "K1,A-2,,L", "K2,B-1,Cap,S")
    first, second = onboard(an_object("id", id=TEXT, variants=variants), text).values("variants")
    assert [variant["sizes"] for variant in [*first, *second]] == [{"shirt": "M"}, {"shirt": "L"}, {"cap": "S"}]


def test_one_column_identifies_a_record_and_its_only_item(onboard):
    items = {"type": "array", "minItems": 1, "items": an_object("sku", sku=TEXT)}
    found = onboard(an_object("id variants", id=TEXT, variants=items), lines("SKU", "A-1", "A-2", "B-7"))
    assert found.records[2] == {"id": "B-7", "variants": [{"sku": "B-7"}]}
    assert ("id", "column") in found.guesses


# For each case: the field's name and schema, the headers, two rows of cells, their values, and the guess, if any.
ONE_FIELD = {
    "numbered columns": (
        *("skills", TEXTS, "Skill 1,Skill 2", ["welding,a;b", "rigging,"]),
        *([["welding", "a;b"], ["rigging"]], None),
    ),
    "a first and a last name": (
        *("name", TEXT, "First name,Last name", ["Ann,Berg", "Bo,Khan"]),
        *(["Ann Berg", "Bo Khan"], "column"),
    ),
    "columns that take turns": (
        *("phone", TEXT, "Mobile phone,Home phone", ["555 0101,", ",555 0102"]),
        *(["555 0101", "555 0102"], "column"),
    ),
    "a labelled part of a cell": (
        *("team", TEXT, "Extras", ["floor: 2; team: Red", "team: Blue; desk: 7"]),
        *(["Red", "Blue"], None),
    ),
    "a map's keys in headers": (
        *("sizes", SIZES, "Shirt,Size: shoe", ["M,42", "L,44"]),
        *([{"shirt": "M", "shoe": "42"}, {"shirt": "L", "shoe": "44"}], None),
    ),
    "a map's keys in cells": (
        *("sizes", SIZES, "Size 1 name,Size 1 value", ["Shirt,M", "Shirt,L"]),
        *([{"shirt": "M"}, {"shirt": "L"}], None),
    ),
    "members as whole words": (
        *("state", {"enum": ["paid", "open"]}, "State", ["Paid in full", "Still open"]),
        *(["paid", "open"], None),
    ),
    "a member that is denied": (
        *("state", {"enum": ["paid", "open"]}, "State", ["Paid in full", "Not paid"]),
        *(["paid", None], None),
    ),
    "a member that is denied in a contraction": (
        *("state", {"enum": ["paid", "open"]}, "State", ["Paid in full", "Hasn't paid"]),
        *(["paid", None], None),
    ),
    "a member beside a word that may change it": (
        *("state", {"enum": ["paid", "open"]}, "State", ["Paid in full", "Allegedly paid"]),
        *(["paid", "paid"], "lookup"),
    ),
    "members in other words": (
        *("state", {"enum": ["cancelled", "discontinued"]}, "State", ["Storniert", "Obsolete (2019)"]),
        *(["cancelled", "discontinued"], "lookup"),
    ),
    "shortened members": (
        *("state", {"enum": ["booked", "pending"]}, "State", ["BOOK", "PDNG"]),
        *(["booked", "pending"], "lookup"),
    ),
    "a member that a flag names": (
        *("state", {"enum": ["active", "retired"]}, "Active", ["yes", "no"]),
        *(["active", "retired"], "lookup"),
    ),
    "a default beside a column that may hold the field": (
        *("state", {"enum": ["new", "old"], "default": "new"}, "Stage", ["Q7", "Z9"]),
        *(["new", "new"], "default"),
    ),
    "a member that only an unread column names": (
        *("state", {"enum": ["hired", "retired", "left"]}, "State,Retired on", ["hired,", "left,2024-01-31"]),
        *(["hired", "left"], "cases"),
    ),
    "a sign by the kind of row": (
        *("amount", SIGNED, "Amount,Action", ["12.5,Buy", "7.5,Dividend"]),
        *([-12.5, 7.5], "sign"),
    ),
    "a signed amount with no minus": ("amount", SIGNED, "Amount", ["12.5", "7.5"], [12.5, 7.5], "sign"),
    "a signed amount that is mostly negative": ("amount", SIGNED, "Amount", ["-12.5", "7.5"], [-12.5, 7.5], None),
}


@pytest.mark.parametrize("case", ONE_FIELD.values(), ids=ONE_FIELD)
def test_a_field_is_filled_and_only_a_doubt_is_a_guess(onboard, case):
    field, spec, header, rows, expected, topic = case
    text = lines(f"id,{header}", *(f"E-{n},{row}" for n, row in enumerate(rows)))
    found = onboard(an_object("id", id=TEXT, **{field: spec}), text)
    assert found.values(field) == expected
    if topic:
        assert (field, topic) in found.guesses
    else:
        assert not found.guesses


def test_a_list_takes_a_value_from_each_row_of_its_record(onboard):
    text = lines("id,Name,Skill", "E-1,Ann,welding", "E-1,Ann,rigging", "E-2,Bo,wiring")
    found = onboard(an_object("id", id=TEXT, name=TEXT, skills=TEXTS), text)
    assert found.values("skills") == [["welding", "rigging"], ["wiring"]]


PRICED = an_object(price=NUMBER | {"examples": [12.5]}, currency=CURRENCY)


@pytest.mark.parametrize(
    ("text", "currencies", "topic"),
    [
        (lines("Price", "€12.50", "£7.25"), ["EUR", "GBP"], None),
        (lines("Price", "$12.50", "$7.25"), ["USD", "USD"], "lookup"),
        (lines("Price (SEK)", "12.50", "7.25"), ["SEK", "SEK"], None),
        (lines("Price ($)", "12.50", "7.25"), ["USD", "USD"], "constant"),
    ],
)
def test_a_currency_comes_from_the_cells_or_the_header_of_its_amount(onboard, text, currencies, topic):
    found = onboard(PRICED, text)
    assert found.values("price", "currency") == list(zip([12.5, 7.25], currencies, strict=True))
    assert {about for field, about in found.guesses if field == "currency"} == {topic} - {None}


def test_one_column_of_currencies_serves_each_sum_of_money(onboard):
    money = an_object(amount=NUMBER, currency=CURRENCY)
    found = onboard(an_object(price=money, fee=money), lines("Price,Fee,Price currency", "12.5,1.5,EUR", "7.5,0.5,SEK"))
    assert found.records[1] == {"price": {"amount": 7.5, "currency": "SEK"}, "fee": {"amount": 0.5, "currency": "SEK"}}
    assert ("fee.currency", "column") in found.guesses


@pytest.mark.parametrize(("last", "is_doubted"), [("999", True), ("999.50", False)])
def test_money_in_whole_numbers_may_be_in_cents(onboard, last, is_doubted):
    found = onboard(PRICED, lines("Price", "1250", "725", "1999", "450", last))
    assert found.values("price")[0] == 1250
    assert (("price", "reading") in found.guesses) is is_doubted


def test_a_column_whose_twin_has_other_values_is_a_guess(onboard):
    schema = an_object(booked_on=DAY | {"description": "Date of the transaction."})
    rows = [f"2024-03-{n},2024-03-{n + 1}" for n in range(13, 25)]
    found = onboard(schema, lines("Transaction Date,Posted Date", *rows))
    assert found.guesses == {("booked_on", "column")}


def test_a_scale_settles_the_doubt_about_cents(onboard, partners):
    found = onboard(PRICED, lines("Price", "1250", "725", "1999", "450", "999"))
    assert "--set" in found.warnings("guess")["price"].message
    partners.propose("acme", settings={"price": {"scale": "0.01"}})
    assert not found.warnings("guess")
