"""A file of a kind that is not read is refused by name."""

import io
import random
import zipfile

import pytest

from ratchet.workspace.errors import InputError


def zipped(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return data.getvalue()


KINDS = {
    "PDF": "%PDF-1.4\n",
    "Word": zipped("[Content_Types].xml", "word/document.xml"),
    "Numbers": zipped("Index/Document.iwa", "preview.jpg"),
    "Avro": b"Obj\1\4\x14avro.codec",
    "Stata": "<stata_dta><header>",
    "binary": random.Random(1).randbytes(900),
    "OFX": "OFXHEADER:100\nDATA:OFXSGML\n",
    "QIF": "!Type:Bank\nT-5.00\n^\n",
    "MT940": ":20:START\r\n:25:1/2\r\n",
    "HL7": "MSH|^~\\&|A|B\rPID|1",
    "vCard": "BEGIN:VCARD\nFN:A\n".encode("utf-16"),
    "YAML": "---\nitems:\n  - sku: a\n    stock: 1\n",
    "settings": "[a]\nname=Al\nage=3\n[b]\nname=Bo\n",
    "SQL": "-- A dump\n/* of stock */\nINSERT INTO t (a,b) VALUES (1,2);\n",
    "web page": "<!DOCTYPE html><h1>Forbidden</h1>",
    "error message": "404: Not Found",
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_is_named(save, read, kind):
    with pytest.raises(InputError, match=f"{kind}.* not a table"):
        read(save(KINDS[kind]))


@pytest.mark.parametrize("header", ["BM", "ORC", "ISA", "From", "Use", "Object"])
def test_a_header_is_not_taken_for_a_signature(save, read, header):
    assert read(save(f"{header},é\na,1\n"))[0] == [header, "é"]


def test_whoever_names_the_format_of_text_is_believed(save, read):
    assert read(save(KINDS["QIF"]), format="csv", delimiter="none", columns="line")[1] == ["!Type:Bank"]
