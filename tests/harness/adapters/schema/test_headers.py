import pytest

from ratchet.adapters.schema.headers import SchemaWords, meaningful_headers


@pytest.mark.parametrize(
    ("header", "name"),
    [("prices", "price"), ("unitprice", "price"), ("amt", "amount"), ("gdp total", "gross domestic product")],
)
def test_a_variant_of_a_name_scores_between_the_name_and_an_unrelated_header(partners, header, name):
    similarity = SchemaWords(partners.schema).similarity
    assert similarity("weather", name) == 0
    assert 0.4 < similarity(header, name) < 1
    assert similarity(name.upper(), name) == 1


def test_headers_that_only_number_their_columns_are_meaningless():
    assert meaningful_headers(["Attribute_1", "Attribute_2", "Attribute_3", "x", "city"]) == {"city"}
    assert meaningful_headers(["address1", "address2", "city", "zip"]) == {"address1", "address2", "city", "zip"}
