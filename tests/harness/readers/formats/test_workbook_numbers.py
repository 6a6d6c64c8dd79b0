import pytest

from ratchet.readers.formats.workbook_numbers import formats_that_matter, parse_format


@pytest.mark.parametrize(
    ("code", "stored", "shown"),
    [
        ("0%", "0.07", "7%"),
        ("0.00\\ %;[Red]\\-0.00\\ %", "-0.123456", "-12.3456%"),
        ("0.0%", "1e-07", "0.00001%"),
        ('0.0"%"', "15", "15%"),
        ("00000", "501", "00501"),
        ("00000", "1234567", "1234567"),
        ("00000", "1.5", "1.5"),
        ("000\\-00\\-0000", "12345678", "012-34-5678"),
        ("000\\.000\\.000\\-00", "1234567890", "012.345.678-90"),
        ('0#" "##" "##" "##" "##', "612345678", "06 12 34 56 78"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "2025550143", "(202) 555-0143"),
        ("[<=99999]00000;00000\\-0000", "501", "00501"),
        ('"INV-"0000', "42", "INV-0042"),
        ("#,##0,", "1234567", "1234.5670 thousand"),
        ('0.0,,"M"', "2500000", "2.5 million"),
        ('0.0" kg"', "2.25", "2.25 kg"),
    ],
)
def test_a_number_is_shown_with_every_digit(code, stored, shown):
    assert parse_format(code).show(stored) == shown


@pytest.mark.parametrize(
    "code",
    [
        "General",
        "@",
        "0",
        "#,##0.00;[Red]#,##0.00",
        "#,##0_);(#,##0)",
        "#\\ ###\\ ##0",
        '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
        '0" pcs"',
        "0.00E+00",
        "# ?/?",
        "mm:ss.00",
        "yyyy-mm-dd",
    ],
)
def test_a_format_that_only_adorns_a_number_is_not_applied(code):
    assert formats_that_matter({0: code}) == {}
