"""A delivery in another code page decodes without an error, so only its words can show it."""

import pytest

from ratchet.readers import ReadOptions, detect, widen_options
from ratchet.workspace.errors import DriftError

WESTERN = ReadOptions(encoding="cp1252")


def table(names, encoding):
    return ("id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names))).encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Jiří Dvořák", "Věra Němcová"]),
        ("cp1250", ["Anna Müller", "Ewa Wałęsa"]),
        ("cp1250", ["Ivana Babić", "Luka Perić"]),
        ("cp1251", ["Ольга Петрова", "Москва"]),
        ("cp1253", ["Γιώργος Παπαδόπουλος", "Αθήνα"]),
        ("cp1257", ["Jānis Bērziņš", "Kęstutis Šiaulių"]),
    ],
)
def test_another_code_page_is_drift_until_the_options_are_widened(save, read, encoding, names):
    path = save(table(names, encoding))
    with pytest.raises(DriftError, match="not in the encoding cp1252"):
        read(path, WESTERN)
    assert [name for _, name in read(path, widen_options(WESTERN, path, []))[1:]] == names


@pytest.mark.parametrize(
    "names",
    [
        ["Søren Ågren", "Begoña Núñez", "João Conceição", "Þórður Guðmundsson", "Hélène Cœur", "Škoda"],
        ["12 m² flat", "£5 – “ok”", "Nº 5", "20°C", "Müller’s Café®", "3m³/h", "¿Qué?"],
    ],
)
def test_western_text_passes(save, read, names):
    assert [name for _, name in read(save(table(names, "cp1252")), WESTERN)[1:]] == names


def test_whoever_names_the_encoding_of_a_file_is_believed(save, read):
    path = save(table(["Ольга Петрова"], "cp1251"))
    assert read(path, detect(path, {"encoding": "cp1252"}))[1] == ["0", "Îëüãà Ïåòðîâà"]
    assert read(path, widen_options(WESTERN, path, [], {"unchecked": "encoding"}))[1] == ["0", "Îëüãà Ïåòðîâà"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("iso8859-2", ["Świętokrzyska", "Śląska spółka węglowa", "Książki i źródła"]),
        ("cp1254", ["Işık Çağlayan", "Şişli Belediyesi", "Doğan Yıldırım"]),
        ("cp1255", ["ירושלים", "תל אביב", "באר שבע"]),
        ("cp949", ["서울특별시", "부산광역시", "대구광역시"]),
    ],
)
def test_a_legacy_encoding_is_pinned_as_a_guess(save, read, encoding, names):
    path = save(table(names, encoding) + b"\x1a")
    assert detect(path).guessed
    assert [name for _, name in read(path)[1:]] == names
