import pytest

from ratchet.workspace.errors import AmbiguityError, InputError


def failures(partners, name, delivery=None):
    source = partners.source(name).with_data(partners.data(delivery or name))
    return sum(tally.failed for tally in source.count().values())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_second_date_format_is_added_and_the_comments_stay(partners, newline):
    partners.onboard("acme")
    file = partners.adapter_file("acme")
    text = "# Agreed with Acme.\n" + file.read_text().replace('"date"', '"date"  # not the day it was finished')
    file.write_bytes(text.replace("\n", newline).encode())
    partners.deliver("acme", opened=lambda r: r["opened"].strftime("%d.%m.%Y" if r["cost"] % 3 else "%Y-%m-%d"))
    assert failures(partners, "acme") > 0
    (edit,) = partners.propose("acme").edits
    assert failures(partners, "acme") == 0
    assert edit.old_string.count("\n") <= 2
    assert f"# Agreed with Acme.{newline}" in file.read_bytes().decode()
    assert "# not the day it was finished" in file.read_text()


def test_all_that_a_further_delivery_needs_is_done_at_once(partners):
    partners.onboard("acme")
    renamed = {"cost": None, "upkeep": None, "x1": "cost", "x2": "upkeep"}
    partners.deliver("next", slice(60, 180), span=lambda r: "n/a" if r["cost"] % 5 == 0 else r["span"], **renamed)
    partners.propose("acme", sample="next")
    rules = partners.source("acme").adapter.fields
    assert (rules["cost"].column, rules["upkeep"].column) == (["cost", "x1"], ["upkeep", "x2"])
    assert rules["span"].nulls == ["n/a"]
    assert failures(partners, "acme") == failures(partners, "acme", "next") == 0


def test_a_changed_delimiter_is_read_beside_the_old_one(partners):
    partners.onboard("acme")
    (partners.root / "next.csv").write_text((partners.root / "acme.csv").read_text().replace(",", ";"))
    partners.propose("acme", sample="next")
    assert failures(partners, "acme") == failures(partners, "acme", "next") == 0


def test_a_column_renamed_in_place_is_found_by_its_header(partners):
    partners.onboard("acme")
    partners.deliver("acme", cost=None, total_cost="cost")
    partners.propose("acme")
    assert partners.source("acme").adapter.fields["cost"].column == ["cost", "total_cost"]


def test_a_new_column_is_not_taken_for_an_unrelated_one_that_is_gone(partners):
    partners.onboard("acme")
    partners.deliver("next", upkeep=None, lanes=lambda record: record["cost"] % 6 + 1)
    proposal = partners.propose("acme", sample="next")
    assert partners.source("acme").adapter.fields["upkeep"].column == "upkeep"
    assert "--map COLUMN=upkeep" in proposal.summary


def test_a_column_that_comes_back_in_another_unit_is_not_read_as_the_old_one(partners):
    partners.onboard("acme", span=None, span_m="span")
    partners.deliver("next", span=None, span_ft=lambda record: record["span"] / 0.3048)
    assert "another unit" in partners.propose("acme", sample="next").summary
    rule = partners.source("acme").adapter.fields["span"]
    assert [(case.rule.column, case.rule.unit) for case in rule.all_cases] == [("span_ft", "ft"), ("span_m", None)]


def test_an_unused_column_fills_an_unmapped_field(partners):
    partners.onboard("acme", opened=None)
    partners.deliver("acme", opened=None, inaugurated="opened")
    partners.propose("acme")
    assert partners.source("acme").mapping["opened"] == "inaugurated"


def test_swapped_columns_are_put_back_together(partners):
    partners.onboard("first")
    partners.onboard("second", pins={"x1": "upkeep", "x2": "cost"}, cost=None, upkeep=None, x1="cost", x2="upkeep")
    partners.propose("second")
    assert partners.source("second").mapping.items() >= {"cost": "x1", "upkeep": "x2"}.items()
    assert partners.warnings("second", "wrong-column") == {}


def test_the_first_partner_is_converted_once_a_second_shows_its_unit(partners):
    partners.onboard("first", span=lambda record: round(record["span"] / 0.3048))
    partners.onboard("second")
    partners.propose("first")
    assert partners.source("first").adapter.fields["span"].unit == "ft"
    assert partners.warnings("first", "wrong-unit") == partners.warnings("second", "wrong-unit") == {}


def test_with_overrides_nothing_else_is_repaired(partners):
    partners.onboard("acme")
    partners.deliver("acme", span=lambda record: "n/a" if record["cost"] % 5 == 0 else record["span"])
    before = partners.source("acme").adapter.fields
    partners.propose("acme", pins={"cost": []})
    assert partners.source("acme").adapter.fields == {field: before[field] for field in before if field != "cost"}


def test_a_sound_adapter_is_left_alone(partners):
    partners.onboard("acme")
    assert partners.propose("acme").edits == []


def test_a_gap_that_needs_an_answer_does_not_hold_up_the_next(partners):
    partners.onboard("acme", opened=None)
    unclear = {"opened": lambda r: f"0{r['cost'] % 9 + 1}/0{r['upkeep'] % 9 + 1}/1966"}
    partners.deliver("acme", span=lambda r: "n/a" if r["cost"] % 5 == 0 else r["span"], **unclear)
    partners.propose("acme")
    assert partners.source("acme").adapter.fields["span"].nulls == ["n/a"]
    with pytest.raises(AmbiguityError, match="opened"):
        partners.propose("acme")


@pytest.mark.parametrize(
    "text",
    [
        '[fields]\nspan = { column = "span", normalizer = "number" }  # kept\n',
        'fields = { span = { column = "span", normalizer = "number" } }  # kept\n',
        'fields.span.column = "span"  # kept\nfields.span.normalizer = "number"',
        '[fields.span]\ncolumn = "span"\nnormalizer = "number"\nnulls = [\n  "?",  # kept\n]\n',
    ],
)
def test_an_adapter_in_any_style_of_toml_can_be_edited(partners, text):
    partners.deliver("acme", span=lambda record: "n/a" if record["cost"] % 5 == 0 else record["span"])
    partners.adapter_file("acme").write_text(text)
    partners.propose("acme", only="span")
    partners.propose("acme", pins={"name": ["name"]})
    assert partners.source("acme").mapping == {"name": "name", "span": "span"}
    assert failures(partners, "acme") == 0
    assert "# kept" in partners.adapter_file("acme").read_text()


def test_one_stated_unit_outweighs_sources_that_only_agree(partners):
    for name in ("first", "second", "third"):
        partners.onboard(name, span=lambda record: round(record["span"] / 0.3048))
    partners.propose("first", settings={"span": {"unit": "ft"}})
    partners.propose("second", only="span")
    assert partners.source("second").adapter.fields["span"].unit == "ft"


def test_a_null_token_joins_the_others_and_a_list_replaces_them(partners):
    partners.deliver("acme", span=lambda record: "n/a" if record["cost"] % 5 == 0 else record["span"])
    for typed, nulls in [("0", ["n/a", "0"]), ("-1", ["n/a", "0", "-1"]), ('["?"]', ["?"])]:
        partners.propose("acme", settings={"span": {"nulls": typed}})
        assert partners.source("acme").adapter.fields["span"].nulls == nulls


def test_a_renamed_column_can_be_named_and_keeps_its_old_header(partners):
    partners.onboard("acme")
    partners.deliver("next", cost=None, x="cost")
    partners.propose("acme", sample="next", pins={"x": ["cost"]})
    assert partners.source("acme").adapter.fields["cost"].column == ["cost", "x"]


def test_pinning_a_field_to_its_own_column_extends_its_rule(partners):
    partners.onboard("acme")
    partners.deliver("acme", span=lambda record: "n/a" if record["cost"] % 5 == 0 else record["span"])
    partners.propose("acme", pins={"span": ["span"]})
    assert partners.source("acme").adapter.fields["span"].nulls == ["n/a"]


def test_a_column_that_is_gone_can_be_left_out(partners):
    partners.onboard("acme")
    partners.deliver("acme", cost=None)
    assert "cost is no longer filled" in partners.propose("acme", pins={"cost": []}).summary
    assert "cost" not in partners.source("acme").adapter.fields


def test_a_column_that_only_the_sample_has_cannot_fill_a_new_field(partners):
    partners.onboard("acme", opened=None)
    partners.deliver("next")
    with pytest.raises(InputError, match="Only the sample has the column 'opened'"):
        partners.propose("acme", sample="next", pins={"opened": ["opened"]})


def test_a_required_field_is_mapped_unless_another_field_is_asked_for(partners):
    properties = {"name": {"type": "string"}, "cost": {"type": "integer"}}
    partners.use_schema(properties, required=["cost"])
    partners.deliver("acme")
    partners.propose("acme", only="name")
    assert partners.propose("acme", only="name").edits == []
    partners.propose("acme")
    assert partners.source("acme").mapping == {"name": "name", "cost": "cost"}
