import pytest

from ratchet.workspace.errors import AmbiguityError, InputError

FIELDS = ["id", "name", "country", "opened", "span", "cost", "upkeep"]
HIDDEN = {f"col{number}": field for number, field in enumerate(reversed(FIELDS), 1)}
ANONYMOUS = dict.fromkeys(FIELDS) | HIDDEN
RIGHT = {field: column for column, field in HIDDEN.items()}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def test_a_first_partner_with_anonymous_headers_is_matched_by_the_schema_alone(partners):
    partners.onboard("first", **ANONYMOUS)
    mapping = partners.source("first").mapping
    assert {field: mapping[field] for field in FIELDS[:5]} == {field: RIGHT[field] for field in FIELDS[:5]}


def test_linked_records_tell_apart_two_columns_that_look_the_same(partners):
    partners.onboard("first")
    proposal = partners.onboard("second", slice(60, 180), **ANONYMOUS)
    assert partners.source("second").mapping == RIGHT
    line = next(line for line in proposal.summary.splitlines() if line.startswith("cost <- col2"))
    assert "agrees with first on 100% of 60 linked records" in line
    assert "runner-up col1" in line


@pytest.mark.parametrize(
    ("header", "field"),
    [("ORDER DATE", "orderDate"), ("qty", "quantity"), ("cust_name", "customer_name"), ("DOB", "date_of_birth")],
)
def test_a_header_may_be_spelt_otherwise_or_cut_short(partners, header, field):
    partners.use_schema({field: TEXT, "colour": TEXT})
    partners.write("shop", ["weather", header], ["x", "y"])
    partners.propose("shop")
    assert partners.source("shop").mapping == {field: header}


def test_a_header_that_was_approved_for_a_peer_is_known(partners):
    partners.use_schema({"stock": WHOLE})
    for name in ("first", "second"):
        partners.write(name, ["shelf", "Bestand"], [4, 5], [5, 4])
    partners.propose("first", pins={"Bestand": ["stock"]})
    partners.propose("second")
    assert partners.source("second").mapping == {"stock": "Bestand"}


def test_a_field_that_no_column_suits_is_left_out_and_named(partners):
    proposal = partners.onboard("first", opened=None, remarks=lambda record: f"seen by {record['name'][:3]}")
    assert "opened" not in partners.source("first").mapping
    assert "opened is left unmapped" in proposal.summary


def test_a_file_that_matches_nothing_names_the_way_out(partners):
    partners.use_schema({"stock": WHOLE})
    partners.write("shop", ["weather"], *[["fine"]] * 5)
    with pytest.raises(InputError, match=r"No column of shop\.csv .* --map"):
        partners.propose("shop")


def test_the_unit_that_linked_records_reveal_is_converted(partners):
    partners.onboard("first")
    partners.onboard("second", span=lambda record: round(record["span"] / 0.3048))
    rule = partners.source("second").adapter.fields["span"]
    assert (rule.unit, rule.to_unit) == ("ft", "m")


@pytest.mark.parametrize(
    "wrong", [{"span": lambda record: record["span"] / 0.3048}, {"cost": lambda record: record["cost"] // 1000}]
)
def test_a_right_column_is_not_converted_to_fit_a_wrong_peer(partners, wrong):
    partners.onboard("first", **wrong)
    partners.onboard("second")
    rule = partners.source("second").adapter.fields[next(iter(wrong))]
    assert (rule.unit, rule.scale) == (None, None)


def test_pins_win_even_where_they_yield_nothing(partners):
    partners.deliver("first")
    partners.propose("first", pins={"name": ["opened"], "cost": []}, settings={"span": {"unit": "ft"}})
    rules = partners.source("first").adapter.fields
    assert (rules["opened"].column, rules["span"].to_unit) == ("name", "m")
    assert "cost" not in [rule.column for rule in rules.values()]
    assert list(rules) == [field for field in FIELDS if field in rules]


def test_one_field_can_be_asked_for_and_another_be_a_constant(partners):
    partners.deliver("first", country=None)
    partners.propose("first", only="name", settings={"country": {"constant": "Kenya"}})
    assert partners.source("first").values.row(0) == (partners.bridges[0]["name"], "Kenya")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"pins": {"opend": ["opened"]}}, "no column 'opend'.* closest is 'opened'"),
        ({"pins": {"cost": ["upkep"]}}, "no field 'upkep'.* closest is 'upkeep'"),
        ({"settings": {"spam": {"unit": "ft"}}}, "no field 'spam'.* closest is 'span'"),
        ({"pins": {"cost": ["cost"], "upkeep": ["cost"]}}, "two columns"),
    ],
)
def test_an_override_that_cannot_be_applied_says_why(partners, overrides, message):
    partners.deliver("first")
    with pytest.raises(InputError, match=message):
        partners.propose("first", **overrides)


def test_an_ambiguous_column_stops_only_a_proposal_that_uses_it(partners):
    partners.use_schema({"sku": TEXT, "due": {"type": "string", "format": "date"}})
    partners.write("shop", ["sku", "due"], ["a", "03/04/2024"], ["b", "05/06/2024"])
    with pytest.raises(InputError, match="due"):
        partners.propose("shop")
    partners.propose("shop", pins={"due": []})
    assert partners.source("shop").mapping == {"sku": "sku"}


def test_only_a_person_chooses_between_two_columns_with_one_header(partners):
    partners.use_schema({"stock": WHOLE})
    partners.write("shop", ["Stock", "Stock"], [1, 2], [3, 4])
    with pytest.raises(InputError, match="Stock"):
        partners.propose("shop")
    partners.propose("shop", pins={"Stock#2": ["stock"]})
    assert partners.source("shop").values["stock"].to_list() == [2, 4]


def test_a_header_that_looks_like_toml_stays_text(partners):
    header = 'a"\n[fields.x]\\'
    partners.use_schema({"note": TEXT})
    partners.write("shop", [header, "other"], ["x", "y"])
    partners.propose("shop", pins={header: ["note"]})
    assert partners.source("shop").values["note"].to_list() == ["x"]


def test_another_column_of_dates_settles_their_order(partners):
    partners.use_schema(dict.fromkeys(["ordered", "shipped"], TEXT | {"format": "date"}))
    partners.write("shop", ["Ordered", "Shipped"], ["03/04/2024", "03/15/2024"])
    assert "is read like Shipped" in partners.propose("shop").summary
    assert partners.source("shop").adapter.fields["ordered"].formats == ["%m/%d/%Y"]


@pytest.mark.parametrize(("day", "amount"), [("03/04/2024", "12,5"), ("03.04.2024", "12.5")])
def test_only_dotted_dates_beside_decimal_commas_are_taken_as_day_first(partners, day, amount):
    partners.use_schema({"day": TEXT | {"format": "date"}, "amount": {"type": "number"}})
    partners.write("berlin", ["Day", "Amount"], ["03.04.2024", "12,5"])
    assert "is read day-first" in partners.propose("berlin").summary
    assert partners.source("berlin").adapter.fields["day"].formats == ["%d.%m.%Y"]
    partners.write("shop", ["Day", "Amount"], [day, amount])
    with pytest.raises(AmbiguityError):
        partners.propose("shop")


def test_numbers_with_leading_zeros_are_not_taken_for_an_amount(partners):
    partners.use_schema({"visitors": WHOLE | {"examples": [40, 310]}})
    partners.write("shop", ["col1", "col2"], *([f"{n * 9:03}", n * 9 + 2] for n in range(1, 50)))
    partners.propose("shop")
    assert partners.source("shop").mapping == {"visitors": "col2"}


def test_a_position_is_known_by_its_precision_and_not_by_its_size(partners):
    latitude = {"type": "number", "minimum": -90, "maximum": 90, "examples": [52.0907, 47.7603]}
    partners.use_schema({"latitude": latitude})
    partners.write("south", ["col1", "col2"], *([40 + n % 20, f"-{n}.{n + 1000}"] for n in range(1, 50)))
    partners.propose("south")
    assert partners.source("south").mapping == {"latitude": "col2"}


def test_a_wide_file_is_matched_by_name_and_a_matching_name_that_is_left_out_is_explained(partners):
    names = [first + second for first in "bcdfghjk" for second in "aeiouy"]
    partners.use_schema(dict.fromkeys(names, WHOLE))
    partners.write("wide", [name.upper() for name in names], ["", "many", *range(len(names) - 2)])
    summary = partners.propose("wide").summary
    assert partners.source("wide").mapping == {name: name.upper() for name in names[2:]}
    assert "BA is blank throughout" in summary
    assert "BE seems to hold it, but needs a rule that can read it" in summary


def test_a_header_alone_is_not_blamed_on_the_columns(partners):
    partners.write("shop", FIELDS)
    with pytest.raises(InputError, match="no records"):
        partners.propose("shop")


def test_one_odd_cell_deep_in_a_large_file_is_evidence(partners):
    moments = [f"2020-01-{1 + n // 86400:02}T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}" for n in range(60_000)]
    moments[41_234] = "N/A"
    partners.write("large", ["id", "opened"], *enumerate(moments))
    partners.propose("large")
    assert partners.source("large").adapter.fields["opened"].nulls == ["N/A"]


YEAR = {"type": "integer", "description": "Year of opening.", "examples": [1966, 1998]}


def test_four_digit_amounts_are_not_taken_for_years(partners):
    partners.use_schema({"name": TEXT, "year": YEAR})
    partners.deliver("first", **dict.fromkeys(FIELDS[2:]), id=None, c=lambda record: 1700 + record["cost"] % 2000)
    partners.propose("first")
    assert partners.source("first").mapping == {"name": "name"}


def test_years_of_a_calendar_that_runs_ahead_are_years_if_the_examples_say_so(partners):
    partners.use_schema({"year": YEAR | {"examples": [2509, 2541]}})
    partners.onboard("first", **dict.fromkeys(FIELDS), c=lambda record: record["opened"].year + 543)
    assert partners.source("first").mapping == {"year": "c"}


@pytest.mark.parametrize(("year", "day"), [("col1", "col2"), ("col2", "col1")])
@pytest.mark.parametrize("field", ["year", "opened"])
def test_between_a_year_and_a_date_a_field_takes_the_one_that_needs_no_rewriting(partners, field, year, day):
    partners.use_schema({field: YEAR if field == "year" else TEXT | {"format": "date", "examples": ["1966-08-06"]}})
    columns = {year: lambda record: record["opened"].year, day: "opened"}
    partners.onboard("first", **dict.fromkeys(FIELDS), **dict(sorted(columns.items())))
    assert partners.source("first").mapping == {field: year if field == "year" else day}


def test_a_short_list_of_categories_that_holds_the_examples_is_no_flag(partners):
    partners.use_schema({"design": TEXT | {"examples": ["arch", "truss"]}})
    designs = ["arch", "truss", "beam"]
    columns = {"col1": lambda record: designs[record["cost"] % 3], "col2": "span", "col3": "cost", "col4": "opened"}
    partners.onboard("first", **dict.fromkeys(FIELDS), **columns, col5="id", col6="upkeep")
    assert partners.source("first").mapping == {"design": "col1"}


def test_a_serial_number_fills_a_field_that_an_approved_source_fills_with_one(partners):
    partners.use_schema({"rank": WHOLE})
    partners.write("first", ["rank"], *([number] for number in range(1, 101)))
    partners.propose("first")
    partners.write("second", ["c"], *([number] for number in range(1, 91)))
    partners.propose("second")
    assert partners.source("second").mapping == {"rank": "c"}


def test_a_field_that_loses_its_best_column_takes_its_second_best(partners):
    partners.use_schema({"stock": WHOLE | {"examples": [4000]}, "capacity": WHOLE | {"examples": [6000]}})
    partners.write_columns("shop", {"a": range(3000, 7000, 200), "b": range(5900, 45900, 2000)})
    partners.propose("shop")
    assert partners.source("shop").mapping == {"stock": "a", "capacity": "b"}


def test_a_very_wide_file_is_matched_from_a_shortlist(partners, monkeypatch):
    monkeypatch.setattr("ratchet.adapters.matcher.assignment.MAX_PAIRS", 1)
    partners.onboard("first", **ANONYMOUS)
    mapping = partners.source("first").mapping
    assert (mapping["name"], mapping["span"]) == (RIGHT["name"], RIGHT["span"])


def test_a_field_of_nested_records_cannot_be_pinned(partners):
    partners.use_schema({"name": TEXT, "piers": {"type": "array", "items": {"type": "object", "properties": {}}}})
    partners.deliver("first")
    with pytest.raises(InputError, match="Nothing can fill piers"):
        partners.propose("first", pins={"cost": ["piers"]})


def test_a_scale_that_linked_records_reveal_is_applied_and_explained(partners):
    partners.onboard("first")
    proposal = partners.onboard("second", cost=lambda record: record["cost"] // 1000)
    assert partners.source("second").adapter.fields["cost"].scale == 1000
    assert "cost is multiplied by 1,000: in linked records, first's values are" in proposal.summary


@pytest.mark.parametrize(
    ("peer_divisor", "own_divisor", "bounds", "scale"),
    [(1, 1000, {}, 1000), (1000, 1, {}, None), (1, 1000, {"maximum": 10**7}, None)],
    ids=["up", "never down", "not out of bounds"],
)
def test_without_examples_only_the_smaller_figures_are_scaled(partners, peer_divisor, own_divisor, bounds, scale):
    partners.use_schema({"name": TEXT, "cost": WHOLE | bounds})
    partners.onboard("first", slice(400), cost=lambda record: record["cost"] // peer_divisor)
    partners.onboard("second", slice(400), cost=lambda record: record["cost"] // own_divisor)
    assert partners.source("second").adapter.fields["cost"].scale == scale
