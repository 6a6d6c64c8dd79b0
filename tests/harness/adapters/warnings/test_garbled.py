"""Text in the wrong encoding is known in many scripts, and sound text is left alone."""

import polars as pl
import pytest

from ratchet.adapters.warnings.bad_values import GARBLED


def is_garbled(text):
    return pl.Series([text]).str.contains(GARBLED).item()


@pytest.mark.parametrize("text", ["Úbeda", "Gdańsk", "Şile", "Huế", "Αθήνα", "Київ", "القاهرة", "大阪", "ok 😀"])
def test_utf8_that_was_read_as_windows_1252(text):
    assert not is_garbled(text)
    assert is_garbled(text.encode().decode("cp1252", "ignore"))


@pytest.mark.parametrize("text", ["SÃO PAULO", "«\xa0café\xa0»", "”PÅ”", "A–Å–Ö", "VÄŠ", "Ø½"])
def test_sound_text_that_comes_close(text):
    assert not is_garbled(text)
