"""A long list is read in pieces and by templates, and gives what the whole tree would."""

import pytest

from ratchet.readers import ReadOptions, detect_tables, limits, open_table, opening
from ratchet.readers.formats import xml
from ratchet.readers.formats.xml import outline, tables, templates
from ratchet.workspace.errors import InputError, RatchetError

PLAIN = "<i id=\"#\"><a>v#</a><b u='k#'>#</b></i>\r\n"
ORDER = '<i id="#"><t>"#"\\\n</t><l n="1"><s>a\t#</s></l><l n="2"><s>"b\\#</s><q/></l></i>'


def items(record: str, count: int = 20) -> str:
    return "".join(record.replace("#", str(number)).replace("~", "#") for number in range(count))


def among_plain(odd: str) -> str:
    return f"<r>{items(PLAIN)}{items(odd, 4)}{items(PLAIN, 5)}</r>"


@pytest.fixture(autouse=True)
def short_lists_count_as_long(monkeypatch):
    monkeypatch.setattr(outline, "BLOCK_BYTES", 60)
    monkeypatch.setattr(outline, "MIN_LIST_BYTES", 60)
    monkeypatch.setattr(outline, "PIECE_BYTES", 900)
    for module in (outline, tables):
        monkeypatch.setattr(module, "MAX_SEARCHED_ELEMENTS", 4)


@pytest.fixture
def compare(save, monkeypatch):
    """Return a function that reads each table of a document in both ways, and returns the outcome if they agree."""

    def outcome(path):
        monkeypatch.setattr(opening, "_last_loaded", opening._LastLoaded())
        found = []
        for choice, read, _ in detect_tables(path):
            if isinstance(read, RatchetError):
                found.append(read.cause)
            else:
                table = open_table(path, read)
                found.append((choice, read, table.columns, [batch.rows() for batch in table.numbered_batches()]))
        return found

    def compare(content, *, max_tree_bytes=limits.MAX_XML_BYTES):
        path = save(content, "p.xml")
        with monkeypatch.context() as patch:
            patch.setattr(outline, "MIN_LIST_BYTES", 10**9)
            whole = outcome(path)
        monkeypatch.setattr(limits, "MAX_XML_BYTES", max_tree_bytes)
        assert outcome(path) == whole
        return whole

    return compare


DOCUMENTS = {
    "references": among_plain('<i id="&lt;&~10;#"><a>&amp;lt;&~xe9; #</a><b><![CDATA[&amp;<b>]#]]></b></i>'),
    "blanks": among_plain('<i id=""><a> </a><b/><c></c></i>'),
    "lines in an attribute": among_plain('<i id="a\r\n\t#"><a>b\r#\r\n</a></i>'),
    "markup in text": among_plain("<i><a>x# <b>y#</b> z#</a></i>"),
    "what looks like a value": among_plain('<i><a>p>k="#"</a><!-- >#</ --><b u=\'v="#"\'/></i>'),
    "one column twice": among_plain('<i a="1"><a>#</a></i>'),
    "marks": among_plain("<i><a>\ufdd01\ufdd0<?x?></a><b>&~xFDD0;#</b></i>"),
    "the parent's tag inside": f"<d>{among_plain('<i><r>#</r></i>')}</d >",
    "its own tag inside": f"<r>{items('<i><i>#</i><a>x</a></i>', 60)}</r>",
    "its tag in a comment": among_plain("<!-- <i/><i/> -->"),
    "a late list": among_plain("<i><a>#</a><a>x</a></i>"),
    "nested records": f"<r>{items(ORDER)}</r>",
    "two tables": f"<r><x:m>{items(PLAIN)}</x:m><n>{items('<x:o><x:p>#</x:p></x:o>', 50)}</n></r>",
    "named fields": "<r>" + items('<i><f name="a">#</f><f name="b">x#</f></i>') + "</r>",
    "names in text": "<r>" + items("<i><f><key>a</key><val>#</val></f><f><key>b</key><val>x</val></f></i>") + "</r>",
    "a wrong count": f"<r><count>19</count>{items(PLAIN)}</r>",
    "Latin-1": f'<?xml version="1.0" encoding="ISO-8859-1"?>{among_plain("<i><a>é#</a></i>")}'.encode("latin-1"),
    "UTF-16": f'<?xml version="1.0" encoding="UTF-16"?>{among_plain("<i><a>é#</a></i>")}'.encode("utf-16"),
}


@pytest.mark.parametrize("case", DOCUMENTS)
def test_a_long_list_needs_no_whole_tree(compare, case):
    content = DOCUMENTS[case]
    assert compare(content, max_tree_bytes=len(content) * 2 // 3)


@pytest.mark.parametrize(
    "content",
    [
        among_plain("<j><a>#</a></j>"),
        f'<!DOCTYPE r [<!ATTLIST i z CDATA "d">]><r>{items(PLAIN)}</r>',
        "<r>" + items('<t name="a"><c name="x">#</c><c name="y">#</c></t>') + "</r>",
    ],
    ids=["another tag", "defaults", "a dump"],
)
def test_what_is_no_plain_list_is_read_as_a_tree_up_to_the_limit(compare, save, read, monkeypatch, content):
    compare(content)
    monkeypatch.setattr(opening, "_last_loaded", opening._LastLoaded())
    monkeypatch.setattr(limits, "MAX_XML_BYTES", len(content) - 1)
    with pytest.raises(InputError, match="unchecked=size"):
        read(save(content, "p.xml"))


@pytest.mark.parametrize(
    "fault",
    [
        b"&",
        b"&e;",
        b"&#0;",
        b"]]>",
        b"\0",
        b"\1",
        b"\xff",
        b"\xef\xbf\xbf",
        b"</b>",
        b"<!-- >--</ -->",
        b"<d>" * 70 + b"</d>" * 70,
    ],
    ids=range(11),
)
def test_a_fault_in_a_long_list_is_named_as_in_a_short_one(compare, fault):
    (refusal,) = compare(among_plain("<i><a>x@</a></i>").encode().replace(b"@", fault))
    assert "not valid XML" in refusal or "nested" in refusal


@pytest.mark.parametrize("key", ["1", "\ufdd00\ufdd0"])
def test_a_long_list_may_be_inside_an_outer_record(compare, key):
    assert len(compare(f'<r><g k="{key}">{items(PLAIN)}</g><g k="2">{items(PLAIN, 1)}</g></r>')) == 2


def test_a_fault_in_a_list_that_is_not_read_refuses_the_file(save):
    content = f"<r><m>{items(PLAIN)}</m><n>{items(PLAIN).replace('v15', '&')}</n></r>"
    with pytest.raises(InputError, match="not valid XML"):
        open_table(save(content, "p.xml"), ReadOptions(records="r/m/i"))


def test_like_records_are_parsed_once_for_each_piece(save, read, monkeypatch):
    parsed = []
    monkeypatch.setattr(outline, "PIECE_BYTES", 10**6)
    monkeypatch.setattr(templates, "remove_namespaces", lambda name, elements, depth: parsed.extend(elements))
    assert read(save(f"<r>{items(PLAIN, 50)}</r>", "p.xml"))[-2] == ["48", "v48", "48", "k48"]
    assert len(parsed) == 1


def test_a_declaration_inside_a_value_does_not_say_how_the_document_is_encoded(save):
    payload = '<![CDATA[<?xml encoding="ISO-8859-1"?><x/>]]>'
    path = save(f"<r><i><b>{payload}</b><a>Müller</a></i><i><a>Zoë</a><b/></i></r>", "p.xml")
    (batch,) = open_table(path, ReadOptions(format="xml", records="r/i")).batches(["a"])
    assert batch["a"].to_list() == ["Müller", "Zoë"]


def test_a_piece_whose_records_have_no_cells_keeps_its_rows(save):
    path = save("<d>" + '<r a="1"/>' * 100 + "<r/>" * 900 + "</d>", "p.xml")
    table = open_table(path, ReadOptions(format="xml", records="d/r"))
    assert sum(batch.height for batch in table.numbered_batches()) == 1000


def test_ctrl_c_is_not_put_off_until_the_lists_are_checked(save, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(xml, "_open", interrupt)
    monkeypatch.setattr(xml, "check_lists", lambda *_: pytest.fail("the lists were checked"))
    with pytest.raises(KeyboardInterrupt):
        open_table(save(among_plain(PLAIN), "p.xml"), ReadOptions(format="xml"))
