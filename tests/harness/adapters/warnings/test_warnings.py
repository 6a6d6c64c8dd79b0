from datetime import timedelta

import pytest

from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.checking import warn
from ratchet.workspace.cache import Cache

SWAPPED = {"cost": "upkeep", "upkeep": "cost"}


def kinds(partners):
    """Return every warning as its source, field and kind."""
    triples = set()
    for name, warnings in warn(partners.sources()).items():
        triples.update((name, warning.field, warning.kind) for warning in warnings)
    return triples


def sometimes(field, value, one_in=8):
    return {field: lambda record: value if record["upkeep"] % one_in == 0 else record[field]}


def test_clean_sources_get_no_warning_but_for_a_unit_that_nothing_confirms(partners):
    partners.onboard("first")
    assert kinds(partners) == {("first", "span", "unconfirmed")}
    partners.onboard("second", slice(60, 180))
    partners.onboard("third", slice(400, 600))
    assert kinds(partners) == {(name, "span", "unconfirmed") for name in ("first", "second", "third")}


def test_a_unit_is_confirmed_by_a_person_or_by_agreeing_with_a_source_that_states_it(partners):
    partners.onboard("first")
    partners.onboard("apart", slice(400, 600))
    partners.propose("apart", settings={"span": {"unit": "m"}})
    assert kinds(partners) == {("first", "span", "unconfirmed")}
    partners.onboard("second", span=None, **{"Span (m)": "span"})
    assert kinds(partners) == set()


def test_a_swap_is_shown_with_its_evidence_and_neither_source_is_presumed_right(partners):
    partners.onboard("first")
    partners.onboard("second", slice(60, 180), pins=SWAPPED)
    message = partners.warnings("second", "wrong-column")["cost"].message
    assert message.startswith("cost in second agrees with first on ")
    assert "of 60 linked records, but column cost would agree on 100%." in message
    assert message.endswith("use --map COLUMN=cost.")
    assert partners.warnings("first", "wrong-column").keys() == {"cost", "upkeep"}


def test_a_source_that_another_agrees_with_is_not_blamed(partners):
    partners.onboard("first")
    partners.onboard("second")
    partners.onboard("third", pins=SWAPPED)
    assert {name for name, _, kind in kinds(partners) if kind == "wrong-column"} == {"third"}


def test_a_wrong_column_is_seen_where_the_right_one_is_not_in_the_file(partners):
    partners.onboard("first")
    partners.onboard("second", pins={"x": "cost"}, cost=None, upkeep=None, x="upkeep")
    assert "x agrees with first's upkeep on 100%" in partners.warnings("second", "wrong-column")["cost"].message
    partners.onboard("third", cost=lambda record: record["upkeep"] * 7919 % 10**8)
    assert "although other fields agree" in partners.warnings("third", "wrong-column")["cost"].message


def test_a_swap_is_seen_where_no_records_link(partners):
    partners.onboard("first")
    partners.onboard("second", slice(400, 520), pins={"a": "name", "b": "id"}, id=None, name=None, a="id", b="name")
    assert "similar to those in first, but column b is" in partners.warnings("second", "wrong-column")["name"].message


def test_amounts_of_another_size_are_blamed_only_if_two_columns_would_both_do_better_swapped(partners):
    partners.use_schema({"stock": {"type": "integer", "examples": [120]}, "sold": {"type": "integer"}})
    hundreds, thousands = range(100, 180, 2), range(5000, 9000, 100)
    partners.write_columns("first", {"stock": hundreds, "sold": thousands})
    partners.propose("first")
    partners.write_columns("larger", {"a": range(5001, 9001, 100), "b": range(101, 181, 2)})
    partners.propose("larger", pins={"a": ["stock"], "b": []})
    assert not partners.warnings("larger", "wrong-column")
    partners.propose("larger", pins={"b": ["sold"]})
    assert partners.warnings("larger", "wrong-column").keys() == {"stock", "sold"}


def test_a_swap_is_seen_by_the_schema_alone(partners):
    partners.onboard("first", pins={"a": "span", "b": "cost"}, span=None, cost=None, upkeep=None, a="cost", b="span")
    assert "the schema's examples" in partners.warnings("first", "wrong-column")["span"].message


def test_row_numbers_do_not_link_unrelated_records(partners):
    numbers = {record["id"]: number % 400 for number, record in enumerate(partners.bridges)}
    for name, rows in (("first", slice(120)), ("second", slice(400, 520))):
        partners.onboard(name, rows, id=lambda record: numbers[record["id"]])
    assert partners.warnings("second", "wrong-column") == {}


@pytest.mark.parametrize("rows", [slice(400), slice(400, 800)], ids=["linked", "by distribution"])
def test_feet_for_metres_names_both_sources_and_the_fix(partners, rows):
    partners.onboard("first", slice(400), span=lambda record: round(record["span"] / 0.3048))
    partners.onboard("second", rows)
    for name in ("first", "second"):
        assert "--set span.unit=ft on first" in partners.warnings(name, "wrong-unit")["span"].message


def test_scales_with_different_zeros_are_reconciled(partners):
    partners.use_schema({"name": {"type": "string"}, "span": {"type": "number", "description": "Heat in Celsius."}})
    partners.onboard("first", span=lambda record: round(record["span"] / 10 * 1.8 + 32, 1))
    partners.onboard("second", span=lambda record: record["span"] / 10)
    assert "unit=degF on first" in partners.warnings("first", "wrong-unit")["span"].message


@pytest.mark.parametrize(
    ("kind", "field", "change", "shown"),
    [
        ("wrong-unit", "cost", {"cost": lambda record: record["cost"] // 10**6}, None),
        ("mixed-scale", "cost", {"cost": lambda r: r["cost"] // (10**6 if r["upkeep"] % 3 == 0 else 1)}, None),
        ("placeholder", "cost", sometimes("cost", 0), "0"),
        ("placeholder", "cost", sometimes("cost", -999), "-999"),
        ("placeholder", "opened", sometimes("opened", "1970-01-01"), "1970-01-01"),
        ("placeholder", "name", {"name": lambda record: "Some Bridge"}, "Some Bridge"),
        ("duplicate-key", "id", sometimes("id", "B-77"), "B-77"),
        ("garbled-text", "name", sometimes("name", "Pont d'IÃ©na", 30), "Pont d'IÃ©na"),
        ("garbled-text", "name", sometimes("name", "Pont d'I\ufffdna", 30), "Pont d'I\ufffdna"),
    ],
)
def test_a_fault_that_one_source_shows_by_itself(partners, kind, field, change, shown):
    partners.onboard("first", **change)
    warning = partners.warnings("first", kind)[field]
    if shown:
        assert shown in warning.values
        assert shown not in warning.message.split()


def test_a_placeholder_date_that_comes_after_onboarding_is_warned_of(partners):
    partners.onboard("first")
    partners.deliver("first", **sometimes("opened", "0001-01-01"))
    assert "0001-01-01" in partners.warnings("first", "placeholder")["opened"].values


@pytest.mark.parametrize(
    "change",
    [sometimes("name", "Ponte de SÃO JOÃO, Âncora"), {"cost": lambda record: record["cost"] % 40 * 10**6}],
    ids=["accents", "a count that runs down to zero"],
)
def test_what_only_resembles_a_fault_passes(partners, change):
    partners.onboard("first", **change)
    assert kinds(partners) == {("first", "span", "unconfirmed")}


def test_look_alike_country_codes_are_unconfirmed_and_a_peer_shows_the_disagreement(partners):
    other_codes = {"France": "FR", "Japan": "JM", "Brazil": "BR", "Norway": "NR", "Kenya": "KN", "Canada": "CA"}
    partners.onboard("first", country=lambda record: other_codes[record["country"]])
    assert "asks for ISO codes" in partners.warnings("first", "unconfirmed")["country"].message
    partners.onboard("second")
    assert "agrees with second on" in partners.warnings("first", "unconfirmed")["country"].message
    assert "country" not in partners.warnings("second", "unconfirmed")


def test_one_source_gets_the_warnings_that_it_has_among_all(partners):
    partners.onboard("first", **sometimes("cost", 0))
    partners.onboard("second", slice(60, 180), pins=SWAPPED)
    assert warn(partners.sources(), only="second") == {"second": warn(partners.sources())["second"]}


def test_the_cache_changes_no_warning(partners):
    partners.onboard("first", **sometimes("cost", 0))
    partners.onboard("second", slice(60, 180), pins=SWAPPED)
    cached = [warn(partners.sources()) for _ in range(2)]
    fresh = [Source(s.name, s.data, s.adapter, s.schema, s.files, Cache()) for s in partners.sources()]
    assert cached == [warn(fresh)] * 2


@pytest.mark.parametrize("rows", [slice(0), slice(1)])
def test_a_delivery_with_next_to_no_records_is_no_trouble(partners, rows):
    partners.onboard("first")
    partners.onboard("second")
    partners.deliver("second", rows)
    assert {kind for _, _, kind in kinds(partners)} == {"unconfirmed"}


def test_the_column_that_links_the_records_does_not_replace_one_that_mostly_agrees(partners):
    partners.onboard("first", name=lambda record: record["name"].split()[0])
    partners.onboard("second", pins={"name": "name"}, town=lambda record: record["name"].split()[0])
    assert partners.warnings("second", "wrong-column") == {}


def test_one_source_that_states_its_unit_outweighs_several_that_only_agree(partners):
    feet = {"span": lambda record: round(record["span"] / 0.3048)}
    for name in ("first", "second", "third"):
        partners.onboard(name, **feet)
    partners.propose("first", settings={"span": {"unit": "ft"}})
    assert all("span" in partners.warnings(name, "wrong-unit") for name in ("second", "third"))


def test_two_sources_on_one_wrong_scale_do_not_clear_each_other(partners):
    for name in ("first", "second"):
        partners.onboard(name, cost=lambda record: record["cost"] // 10**6)
    assert all("cost" in partners.warnings(name, "wrong-unit") for name in ("first", "second"))


def test_the_advised_scale_takes_in_the_one_that_the_rule_has(partners):
    partners.onboard("first")
    partners.onboard("second", cost=lambda record: record["cost"] // 10**6)
    partners.propose("second", settings={"cost": {"scale": "1000"}})
    assert "--set cost.scale=1000000 on second" in partners.warnings("second", "wrong-unit")["cost"].message


def test_linked_records_show_a_few_amounts_on_another_scale(partners):
    partners.onboard("first")
    partners.onboard("second", cost=lambda record: record["cost"] // (1000 if record["upkeep"] % 8 == 0 else 1))
    assert "differ by a power of a thousand" in partners.warnings("second", "mixed-scale")["cost"].message


def test_a_column_that_only_rises_and_falls_with_the_peer_is_still_named(partners):
    partners.onboard("first")
    columns = {"cost": None, "upkeep": None, "x": lambda record: record["cost"] * 3, "y": "upkeep"}
    partners.onboard("second", pins={"y": "cost", "x": "upkeep"}, **columns)
    assert "column x rises and falls with first's" in partners.warnings("second", "wrong-column")["cost"].message


def test_an_unused_column_of_dates_is_read_as_dates_to_compare_it(partners):
    partners.onboard("first")
    columns = {
        "opened": None,
        "x": lambda record: record["opened"] + timedelta(days=record["cost"] % 9000),
        "y": lambda record: record["opened"].strftime("%Y-%m-%d"),
    }
    partners.onboard("second", pins={"x": "opened"}, **columns)
    assert "column y would agree on 100%" in partners.warnings("second", "wrong-column")["opened"].message


def test_counting_a_source_reads_it_and_changes_no_warning(partners):
    partners.onboard("first", **sometimes("cost", 0))
    partners.onboard("second")
    first, second = sources = [
        Source(source.name, source.data, source.adapter, source.schema, source.files, Cache(partners.root / "empty"))
        for source in partners.sources()
    ]
    assert warn(sources, count=["first"]) == warn(partners.sources())
    assert first.is_scored(first.parts[0])
    assert not second.is_scored(second.parts[0])
