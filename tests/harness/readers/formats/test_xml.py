import pytest

from ratchet.readers import detect


def test_xml_children_that_repeat_are_lists_in_every_record(save, read):
    content = '<r><i><p unit="kg">1</p><t>x</t><t>y</t></i><i><p>A <b>big</b> one</p><t>z</t></i></r>'
    table = read(save(content, "p.xml"))
    assert table == [["p", "p.unit", "t", "p.b"], ["1", "kg", '["x", "y"]', ""], ["A big one", "", '["z"]', "big"]]


@pytest.mark.parametrize(
    ("content", "path", "table"),
    [
        ("<r><l><sku>a</sku><sku>b</sku></l></r>", "r/l/sku", [["sku"], ["a"], ["b"]]),
        ("<r><i><sku>a</sku><stock>1</stock></i></r>", "r/i", [["sku", "stock"], ["a", "1"]]),
    ],
)
def test_bare_values_and_a_single_record_are_found_inside_their_wrappers(save, read, content, path, table):
    assert detect(save(content, "p.xml")).records == path
    assert read(save(content, "p.xml")) == table


def test_a_list_item_keeps_its_text_beside_its_attributes(save, read):
    content = '<r><i><t lang="en">x</t><t>y</t></i><i><t>z</t></i></r>'
    assert read(save(content, "p.xml"))[1] == ['[{"lang": "en", "text": "x"}, "y"]']
