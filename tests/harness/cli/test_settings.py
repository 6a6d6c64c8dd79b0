"""`--set` tells a field with dots from its option."""

import pytest

from ratchet.cli.source_cycle import parse_overrides


@pytest.mark.parametrize(
    ("text", "field", "key", "value"),
    [
        ("order.date.formats=%d.%m.%Y", "order.date", "formats", "%d.%m.%Y"),
        ("variants[].price.amount.decimal=,", "variants[].price.amount", "decimal", ","),
        ("x.lookup.a.b=c=d", "x", "lookup.a.b", "c=d"),
        ("a.b.lookup.St.=Saint", "a.b", "lookup.St.", "Saint"),
        ('a.b.lookup={ c = "d" }', "a.b", "lookup", '{ c = "d" }'),
        ('"dns.lookup".case=lower', "dns.lookup", "case", "lower"),
    ],
)
def test_a_setting_is_split(text, field, key, value):
    assert parse_overrides(None, [text], None, None, "").settings == {field: {key: value}}
