import pytest

PRICE = {"type": "number", "description": "Price in US dollars."}
AIRPORT = {"type": "string", "description": "The IATA airport code.", "examples": ["LIS"]}
COUNTRY = {"type": "string", "description": "Country.", "examples": ["Portugal"]}


@pytest.mark.parametrize(
    ("field", "spec", "header", "cells", "message"),
    [
        ("price", PRICE, "Amount", [12.5, 30], "is in dollars, and nothing confirms the currency"),
        ("price", PRICE, "Amount (USD)", [12.5, 30], None),
        ("airport", AIRPORT, "Code", ["OPO", "FAO"], "asks for IATA codes"),
        ("airport", AIRPORT, "IATA", ["OPO", "FAO"], None),
        ("airport", AIRPORT, "Airport", ["OPO", "FAO"], None),
        ("airport", AIRPORT, "Code", ["OPO", "LIS"], None),
        ("country", COUNTRY, "Land", ["FR", "JP"], "asks for ISO codes"),
        ("country", COUNTRY, "Land (ISO)", ["FR", "JP"], None),
        ("country", COUNTRY, "Land", ["France", "Japan"], None),
    ],
)
def test_a_currency_or_a_code_system_needs_a_header_or_a_cell_to_confirm_it(
    partners, field, spec, header, cells, message
):
    partners.use_schema({field: spec})
    partners.write_columns("shop", {header: cells})
    partners.propose("shop", pins={header: [field]})
    warnings = partners.warnings("shop", "unconfirmed")
    if message:
        assert message in warnings[field].message
    else:
        assert warnings == {}
