"""Dates and times as partners write them, onboarded with no option or with the one that the question names."""

import json
import re
import shlex

import polars as pl
import pytest

from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.rules.fitting import fit
from ratchet.workspace.errors import AmbiguityError, InputError

INSTANT = {"type": "string", "format": "date-time"}
DAY = {"type": "string", "format": "date"}


def read(partners, table, fields, **overrides):
    """Onboards a table whose rows are parted by `|` and cells by `;`, and returns each field's values as text."""
    partners.use_schema(fields, required=[name for name in fields if fields[name] is INSTANT])
    if ";" not in table and not overrides.get("pins"):
        return read_one_column(partners, table, **overrides)
    partners.write("shop", *(row.split(";") for row in table.split("|")))
    partners.propose("shop", **overrides)
    return values(partners)


def read_one_column(partners, table, settings=None, pins=None):
    """Fits the rule without the matcher, which is far quicker."""
    header, *cells = table.split("|")
    [field] = partners.schema.fields.values()
    fitted = fit(header, pl.Series(cells), field, partners.files, (settings or {}).get(field.name, {}))
    if fitted.problem:
        raise fitted.problem
    assert not fitted.failed
    return as_text(Converter(fitted.rule, field, partners.files).convert(pl.Series(cells))["value"])


def as_text(column):
    return ", ".join(str(value).removesuffix(":00+00:00") for value in column)


def values(partners):
    source = partners.source("shop")
    assert not any(tally.failed for tally in source.tallies.values())
    return " / ".join(map(as_text, source.values))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Paid (UTC+8)|2024-01-15 09:30", "2024-01-15 01:30"),
        ("Paid [CET]|2024-01-15 09:30", "2024-01-15 08:30"),
        ("Paid (CET/CEST)|2024-07-15 09:30", "2024-07-15 07:30"),
        ("Paid Europe/Berlin|2024-07-15 09:30", "2024-07-15 07:30"),
        ("paid_pst|2024-01-15 09:30", "2024-01-15 17:30"),
        ("Paid ET|2024-07-15 09:30", "2024-07-15 13:30"),
        ("Paid (Pacific Time)|2024-07-15 09:30", "2024-07-15 16:30"),
        ("Paid (GMT-03:00)|2024-07-15 09:30", "2024-07-15 12:30"),
        ("paid_jst|2024-07-15 09:30", "2024-07-15 00:30"),
        ("Paid (London time)|2024-07-15 09:30", "2024-07-15 08:30"),
        ("PAID AT|2024-07-15 09:30", "2024-07-15 09:30"),
        ("Paid (est.)|2024-07-15 09:30", "2024-07-15 09:30"),
        ("Paid (UTC+8)|2024-07-15T09:30:00Z", "2024-07-15 09:30"),
        (
            "All times in UTC+2||Ref;Paid;Sum|a;2024-07-15 09:30;1|b;2024-07-15 10:30;2",
            "2024-07-15 07:30, 2024-07-15 08:30",
        ),
        (
            'Ref;Paid;Sum|Ref no;Paid on;How much?|{id};{"timeZone":"America/Denver"};{q}|a;2024-07-15 09:30;1',
            "2024-07-15 15:30",
        ),
        ("Paid|2024-01-15 09:30 CET|2024-07-15 09:30 CEST", "2024-01-15 08:30, 2024-07-15 07:30"),
        ("Paid|Jul 15, 2024 9:30:00 PM PDT", "2024-07-16 04:30"),
        ("Paid|Mon Jan 15 09:30:00 AEST 2024", "2024-01-14 23:30"),
        ("Paid|Mon Jan 15 2024 09:30:00 GMT+0100 (Mitteleuropäische Normalzeit)", "2024-01-15 08:30"),
        ("Paid|2024-01-15 09:30 UTC+5:30", "2024-01-15 04:00"),
        ("Paid|2024-07-15 09:30:00 America/New_York", "2024-07-15 13:30"),
        ("Paid|2024-01-15T09:30:00+01:00[Europe/Paris]", "2024-01-15 08:30"),
        ("Paid|2024-01-15 09:30:00 +0000 UTC", "2024-01-15 09:30"),
        ("Paid|15.07.2024 09:30 MESZ", "2024-07-15 07:30"),
        ("Paid|2024-01-15 09:30 CST|2024-07-15 09:30 CDT", "2024-01-15 15:30, 2024-07-15 14:30"),
        ("Paid|2024-01-15 09:30 GMT|2024-07-15 09:30 BST", "2024-01-15 09:30, 2024-07-15 08:30"),
        ("Paid;TZ|2024-07-15T09:30:00;Asia/Tokyo|;Asia/Tokyo", "2024-07-15 00:30, None"),
        ("Paid;UTC offset|2024-07-15 09:30;-5|2024-07-15 09:30;5.5", "2024-07-15 14:30, 2024-07-15 04:00"),
        ("Paid;Zeitzone|2024-07-15 09:30;W. Europe Standard Time", "2024-07-15 07:30"),
        ("Paid;Timezone|2024-07-15 09:30;(GMT-05:00) Eastern Time (US & Canada)", "2024-07-15 13:30"),
        ("paid_utc;timezone|2024-07-15 09:30;Asia/Tokyo", "2024-07-15 09:30"),
        ("Paid;State;Zone|2024-07-15 09:30;CT;North", "2024-07-15 09:30"),
        ("Paid Date;Paid Time (UTC+1)|2024-01-15;09:30:00", "2024-01-15 08:30"),
        ("Datum;Uhrzeit|15.01.2024;9:30|16.01.2024;", "2024-01-15 09:30, 2024-01-16 00:00"),
        ("Päivä;Kellonaika|15.1.2024;09:30", "2024-01-15 09:30"),
        ("Date;Time;TimeZone|01/15/2024;9:30 PM;PST", "2024-01-16 05:30"),
        ("Date;Time|20240115;930|20240115;1745|20240116;5", "2024-01-15 09:30, 2024-01-15 17:45, 2024-01-16 00:05"),
        ("Date;Time|2024-01-15;93000|2024-01-15;174500", "2024-01-15 09:30, 2024-01-15 17:45"),
        ("Date;Heure|15/01/2024;9h30", "2024-01-15 09:30"),
        ("Date;Time|2024-01-15 00:00:00;1899-12-30 09:30:00", "2024-01-15 09:30"),
        ("Date;Hour|2024-01-15;9|2024-01-15;24", "2024-01-15 09:00, 2024-01-16 00:00"),
        ("Date;Time|2024-01-15;N/A|2024-01-15;09:30", "2024-01-15 00:00, 2024-01-15 09:30"),
        ("Year;Month;Day;Hour;Minute|2024;1;15;9;5", "2024-01-15 09:05"),
        ("YYYY;MM;DD;hh;mm|2024;01;15;09;30", "2024-01-15 09:30"),
        ("Date;Time;AM/PM|01/15/2024;9:30;PM", "2024-01-15 21:30"),
        ("Paid|15JAN2024:09:30:00", "2024-01-15 09:30"),
        ("Paid;Queue Time|2024-01-15;120", "2024-01-15 00:00"),
        ("Paid;runtime|2024-01-15;1:42", "2024-01-15 00:00"),
        ("Paid;Duration|2024-01-15;01:30:00", "2024-01-15 00:00"),
        ("Paid;Due Date;Due Time|2024-01-15;2024-02-15;10:00", "2024-01-15 00:00"),
        ("Paid|/Date(1700000040000+0100)/", "2023-11-14 22:14"),
        ("Paid|2024-01-15 24:00", "2024-01-16 00:00"),
        ("Paid|15/01/2024 9:30\u202fp.\xa0m.", "2024-01-15 21:30"),
        ("Paid|15-JAN-24 09.30.00.000000 PM", "2024-01-15 21:30"),
        ("Paid|2024-01-15-09.30.00.000000", "2024-01-15 09:30"),
        ("Paid|2024. 1. 15. 오후 9:30:00", "2024-01-15 21:30"),
        ("Paid|January 15, 2024 at 9pm", "2024-01-15 21:00"),
    ],
)
def test_an_instant_is_read_with_all_that_the_file_states(partners, table, expected):
    assert read(partners, table, {"paid": INSTANT}) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Paid|5-Mrz-24|17-Okt-24", "2024-03-05, 2024-10-17"),
        ("Paid|5-janv.-24|7-févr.-24|9-juil.-24", "2024-01-05, 2024-02-07, 2024-07-09"),
        ("Paid|5 Sept 2024|6 Sep. 2024|7 MAR 2024", "2024-09-05, 2024-09-06, 2024-03-07"),
        ("Paid|5-mrt-24|5-mei-24", "2024-03-05, 2024-05-05"),
        ("Paid|Montag, 15. Januar 2024", "2024-01-15"),
        ("Paid|2024-W03-2|2020-W53-7", "2024-01-16, 2021-01-03"),
        ("Paid|/Date(1705273200000+0100)/|/Date(-62135596800000)/", "2024-01-15, None"),
        ("Paid|2024-01-15 23:30 CST", "2024-01-15"),
        ("Jahr;Monat;Tag|2024;März;5", "2024-03-05"),
        ("Paid Year;Paid Month;Paid Day|2024;3;5|2023;12;31", "2024-03-05, 2023-12-31"),
        ("Paid|01.01.1753|23.04.2024|00.00.0000", "None, 2024-04-23, None"),
        ("Paid|0001-01-01T00:00:00|2024-04-23T00:00:00|9999-12-31T23:59:59", "None, 2024-04-23, None"),
        ("Paid|12/30/1899|4/23/2024|1/0/1900|12/30/1899", "None, 2024-04-23, None, None"),
        ("Paid|1970-01-01|2024-04-23|1970-01-01", "None, 2024-04-23, None"),
        ("Paid|1969-12-31|2024-04-23", "1969-12-31, 2024-04-23"),
        ("Paid|1901-01-01|1950-01-26|1957-03-06", "1901-01-01, 1950-01-26, 1957-03-06"),
        ("Paid|1900-01-01|1970-01-01|1899-12-30", "1900-01-01, 1970-01-01, 1899-12-30"),
        ("Paid|1970-01-01|1970-01-01", "1970-01-01, 1970-01-01"),
        ("Paid|00000000|20240423|99991231", "None, 2024-04-23, None"),
        ("Paid|1900-01-01|1987-01-01|2004-01-01", "1900-01-01, 1987-01-01, 2004-01-01"),
        ("Paid|1970-01-01|1975-06-03", "1970-01-01, 1975-06-03"),
    ],
)
def test_a_day_is_read_as_it_is_spelt(partners, table, expected):
    assert read(partners, table, {"paid": DAY}) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Start Date;End Date;Start Time;End Time|2024-01-15;2024-01-16;09:30;10:45", "2024-01-16 10:45"),
        ("Startdatum;Startzeit;Enddatum;Endzeit|15.01.2024;09:30;16.01.2024;10:45", "2024-01-16 10:45"),
        ("Start;Time;End;Time 2|2024-01-15;09:30;2024-01-16;10:45", "2024-01-16 10:45"),
        ("Date;Start Time;End Time|2024-01-15;09:30;10:45", "2024-01-15 10:45"),
        ("Start;Start TZ;End;End TZ|2024-01-15 10:30;CET;2024-01-15 10:45;EST", "2024-01-15 15:45"),
    ],
)
def test_each_date_of_a_row_gets_its_own_time(partners, table, expected):
    assert read(partners, table, {"start": INSTANT, "end": INSTANT}) == f"2024-01-15 09:30 / {expected}"


@pytest.mark.parametrize(
    ("table", "cause", "expected"),
    [
        ("Paid (local time)|2024-01-15 09:30", "'local time'", "2024-01-15 08:30"),
        ("Paid (store time)|2024-01-15 09:30", "cannot place", "2024-01-15 08:30"),
        ("Paid;utc_offset|2024-01-15 09:30;-300", "cannot place", "2024-01-15 14:30"),
        ("paid_est|2024-01-15 09:30", "ordinary word", "2024-01-15 14:30"),
        ("Date;Pickup Time|2024-01-15;09:30", "may hold its times", "2024-01-15 09:30"),
        ("Paid (IST)|2024-01-15 09:30", "several meanings", None),
        ("Paid (CET)|2024-07-15 09:30", "show CEST", "2024-07-15 07:30"),
        ("Paid|2024-01-15 09:30 CST", "several meanings", "2024-01-15 15:30"),
        ("Paid|2024-01-15 09:30 XYZ", "cannot place", "2024-01-15 08:30"),
        ("Paid;Time zone|2024-01-15 09:30;HQ", "cannot place", "2024-01-15 08:30"),
        ("Paid;TZ|2024-01-15 09:30;EST|2024-01-15 09:30;", "some times", "2024-01-15 14:30, 2024-01-15 08:30"),
        ("Paid Date;Pickup Time|2024-01-15;09:30", "may hold its times", "2024-01-15 09:30"),
        ("Paid Date;Paid Time|01/02/2024;09:30", "ambiguous", "2024-02-01 09:30"),
        ("Paid|03/14|04/02", "no year", None),
        ("Paid;Time|14 Mar;09:30", "no year", None),
    ],
)
def test_a_doubt_is_a_question_that_its_first_option_answers(partners, table, cause, expected):
    with pytest.raises(AmbiguityError, match=cause) as question:
        read(partners, table, {"paid": INSTANT})
    arguments = shlex.split(re.split(" for | to read", question.value.next_step)[0])
    answers = dict(zip(arguments[1::2], arguments[2::2], strict=True))
    option, value = answers["--set"].removeprefix("paid.").split("=", 1)
    pins = {answers["--map"].split("=")[0]: ["paid"]} if "--map" in answers else {}
    answered = read(partners, table, {"paid": INSTANT}, settings={"paid": {option: value}}, pins=pins)
    assert answered == expected or (expected is None and "None" not in answered)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ('{"timezone": "W. Europe Standard Time", "items": [{"paid": "2024-07-15T09:30"}]}', "2024-07-15 07:30"),
        ('<?xml version="1.0"?><a tz="Asia/Tokyo"><b paid="2024-07-15T09:30"/><b/></a>', "2024-07-15 00:30, None"),
        ('{"user": {"timezone": "Asia/Tokyo"}, "items": [{"paid": "2024-07-15T09:30"}]}', None),
    ],
)
def test_a_zone_beside_the_records_is_used_or_asked_about(partners, document, expected):
    partners.use_schema({"paid": INSTANT})
    (partners.root / "shop.csv").write_text(document)
    overrides = {"read": {"format": "json" if document.startswith("{") else "xml"}}
    if expected:
        partners.propose("shop", **overrides)
        assert values(partners) == expected
    else:
        with pytest.raises(AmbiguityError, match="Asia/Tokyo"):
            partners.propose("shop", **overrides)


def test_a_time_of_something_else_that_fills_its_own_field_is_left_to_it(partners):
    fields = {"date": INSTANT, "oven_time": {"type": "string"}}
    assert read(partners, "date;oven_time|2024-01-15;00:45", fields) == "2024-01-15 00:00 / 00:45"


def test_an_end_that_may_be_on_the_next_day_is_a_question(partners):
    with pytest.raises(AmbiguityError, match="next day"):
        read(partners, "Date;Start Time;End Time|2024-01-15;22:00;06:00", {"start": INSTANT, "end": INSTANT})


def test_a_mapped_date_gets_its_time_and_a_later_delivery_may_bring_other_zones(partners):
    read(partners, "A;B;C|2024-01-15;09:30;CET", {"paid": INSTANT}, pins={"A": ["paid"]})
    partners.write("shop", "ABC", ["2024-07-15", "09:30", "Asia/Tokyo"], ["2024-07-15", "09:30", "IST"])
    assert json.dumps(partners.source("shop").values["paid"].dt.hour().to_list()) == "[0, null]"


def test_a_column_is_not_followed_to_a_header_in_another_zone(partners):
    read(partners, "Paid (UTC+8);Sum|2024-01-15 09:30;1", {"paid": INSTANT})
    partners.write("later", ["Paid (UTC+9)", "Sum"], ["2024-01-15 09:30", "1"])
    with pytest.raises(InputError, match="states the time zone"):
        partners.propose("shop", sample="later")


def test_the_end_of_a_period_keeps_its_last_day(partners):
    assert read(partners, "Valid To|9999-12-31|2024-04-23", {"valid_to": DAY}) == "9999-12-31, 2024-04-23"


def test_the_review_hears_of_placeholders_and_not_of_their_cells(partners):
    partners.use_schema({"paid": DAY})
    partners.write("shop", ["Paid"], ["1753-01-01"], ["2024-04-23"])
    summary = partners.propose("shop").summary
    assert "placeholder dates are read as no date" in summary
    assert "1753" not in summary


def test_a_year_keeps_its_sign(partners):
    assert read(partners, "Year|-2000|-1365|1755", {"year": {"type": "integer"}}) == "-2000, -1365, 1755"
