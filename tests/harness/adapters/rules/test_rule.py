"""A rule as a person writes it, and the page that says how."""

import pytest

from driver import PROJECT
from ratchet.adapters.rules.rule import Rule, apply_settings, with_reference
from ratchet.workspace.errors import InputError
from ratchet.workspace.models import parse


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"normalizer": "nonesuch"}, "no normalizer 'nonesuch'"),
        ({"formats": ["%Y"]}, "text normalizer does not take formats"),
        ({"colour": 1}, "unknown key colour"),
        ({"constant": "x"}, "exactly one of"),
        ({"column": []}, "exactly one of"),
        ({"normalizer": "python"}, "needs function"),
        ({"normalizer": "list", "unit": "ft"}, "unit needs to_unit"),
        ({"normalizer": "list", "function": "a:b"}, "does not take function"),
        ({"join": " "}, "join needs columns"),
        ({"extract": "("}, "not a regular expression"),
        ({"normalizer": "number", "unit": "ft"}, "unit needs to_unit"),
        ({"normalizer": "number", "scale": 0}, "erase every value"),
        ({"normalizer": "enum", "vocabulary_column": "a"}, "needs vocabulary"),
        ({"normalizer": "date", "formats": ["%Y-%Q"]}, "unknown directive"),
        ({"normalizer": "date", "formats": ["dd/mm/yyyy"]}, "needs a year"),
        ({"normalizer": "datetime", "timezone": "Mars/Base"}, "not an IANA time zone"),
    ],
)
def test_a_wrong_rule_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        parse(Rule, {"column": "c", "normalizer": "text"} | options, "a.toml")


def test_a_rule_says_what_it_reads_and_holds():
    rule = Rule(columns=["a", ["b", "B"]], normalizer="enum", vocabulary="v.txt", nulls=["N/A", "x"], lookup={"y": "z"})
    assert (rule.inputs, rule.files, rule.quoted) == ([["a"], ["b", "B"]], ["v.txt"], ["y", "x"])


def test_options_are_read_as_they_were_typed():
    settled = {"pad": "5", "prefix": "007", "nulls": '["a", "b"]', "extract": "[0-9]", "lookup.x": "1"}
    rule = apply_settings(Rule(column="c", normalizer="text"), "f", settled)
    assert (rule.pad, rule.prefix, rule.nulls, rule.extract, rule.lookup) == (5, "007", ["a", "b"], "[0-9]", {"x": "1"})


def test_options_are_written_in_the_order_of_the_table_with_lookup_last():
    options = {"lookup": {"a": "b"}, "separator": ",", "scale": 2, "scientific": False, "pad": 3, "nulls": ["-"]}
    written = Rule(normalizer="list", column="c", **options).model_dump(exclude_defaults=True)
    assert list(written) == ["column", "normalizer", "nulls", "pad", "scientific", "scale", "separator", "lookup"]


def test_a_constant_that_is_set_replaces_the_column():
    assert apply_settings(Rule(column="c", normalizer="text"), "f", {"constant": "x"}).inputs == []


def test_the_page_on_adapters_is_current():
    page = (PROJECT / "docs" / "adapters.md").read_text(encoding="utf-8")
    assert page == with_reference(page), "run make docs"
