"""A value that is produced is in its field's format."""

import polars as pl
import pytest

from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder


def field(format_name):
    return FieldSpec("x", {"type": "string", "format": format_name})


@pytest.fixture
def convert(tmp_path):
    def convert(format_name, cells, normalizer="text", **options):
        converter = Converter(Rule(column="x", normalizer=normalizer, **options), field(format_name), Folder(tmp_path))
        values = converter.convert(pl.Series(list(cells)))["value"].to_list()
        assert values == [outcome.value for outcome in converter.outcomes(list(cells))]
        return values

    return convert


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("time", ["10:30:00Z", "23:59:59.5-05:30"], ["10:30:00", "10:00:00+01:99", "24:00:00Z"]),
        ("time-local", ["10:30:00"], ["10:30:00Z"]),
        ("date-time", ["2024-02-29T10:00:00+01:00"], ["2024-02-29T10:00:00", "2024-02-29T10:00:00+01:75"]),
        ("duration", ["P1Y2M3DT4H5M6.5S", "P2W", "-PT1M"], ["P", "P1DT", "PT1D", "1 day"]),
        ("uri", ["urn:a:b", "http://u@[::1]:80/a%20b?c#d"], ["/a", "http://a/5%", "http://a:x/", "http://a/é"]),
        ("uri-reference", ["../a?b", "#c", "//a/b"], ["a b", "1:a", "a#b#c", "//[::g]/"]),
        ("iri", ["http://bücher.example/é"], ["é", "http://a/<b>"]),
        ("iri-reference", ["é/ü"], ["é ü"]),
        ("uri-template", ["/a/{b}{?c,d*}"], ["/a/{b", "{}"]),
        ("hostname", ["a-b.example.", "a" * 63], ["a-.example", "a" * 64, "a." * 127 + "a"]),
        ("idn-hostname", ["bücher.example"], ["a_b.example", "a..b"]),
        ("ipv6", ["::1"], ["fe80::1%eth0", "1.2.3.4"]),
        ("regex", ["^[a-z]+$"], ["(a", "a{99999999999999999999}"]),
        ("json-pointer", ["/a~0/b"], ["a", "/a~2"]),
        ("relative-json-pointer", ["0#", "12/a"], ["/a", "01/a"]),
    ],
)
def test_text_is_held_to_its_format(convert, name, good, bad):
    assert convert(name, good + bad) == good + [None] * len(bad)


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("uri", "https://a.example/50%?b=%20%", "https://a.example/50%25?b=%20%25"),
        ("uri", "https://a.example/?b[]=1#c#d", "https://a.example/?b%5B%5D=1#c%23d"),
        ("uri", "https://bücher.example:81/é x", "https://xn--bcher-kva.example:81/%C3%A9%20x"),
        ("uri", "mailto:zoë@a.example", "mailto:zo%C3%AB@a.example"),
        ("uri", "https://a.example:port/", None),
        ("iri", "https://bücher.example/é%", "https://bücher.example/é%25"),
        ("url", "https://a.example/é%", "https://a.example/é%"),
    ],
)
def test_a_url_is_escaped_as_far_as_its_format_demands(convert, name, cell, value):
    assert convert(name, [cell], "url") == [value]


@pytest.mark.parametrize(
    ("zone", "value"),
    [(None, None), ("UTC", "10:30:00Z"), ("-03:30", "10:30:00-03:30"), ("Asia/Kolkata", "10:30:00+05:30")],
)
def test_a_time_takes_a_fixed_offset_from_its_rule(convert, zone, value):
    cells = ["10:30", "9:00+02:00", "10:00+99:99"]
    assert convert("time", cells, "time", timezone=zone) == [value, "09:00:00+02:00", None]


def test_a_zone_with_summer_time_gives_a_time_no_offset(convert):
    with pytest.raises(InputError, match="depends on the date"):
        convert("time", ["10:30"], "time", timezone="Europe/Lisbon")


def test_times_without_an_offset_are_a_question_unless_they_are_local(tmp_path):
    cells = pl.Series(["10:30", "2 pm"])
    question = str(fit("At", cells, field("time"), Folder(tmp_path)).problem)
    assert "--set x.timezone=UTC" in question
    assert '"time-local"' in question
    for name, settings in (("time", {"timezone": "+01:00"}), ("time-local", {})):
        answered = fit("At", cells, field(name), Folder(tmp_path), settings)
        assert (answered.rule.normalizer, answered.produced, answered.problem) == ("time", 2, None)


@pytest.mark.parametrize("pattern", [r"\d (\p{L}+)", r"\p{L}+", r"\d (?<name>\pL+)"])
def test_extract_knows_the_letters_of_every_script(convert, pattern):
    assert convert("", ["1 Zoë", "2 Łódź"], extract=pattern) == ["Zoë", "Łódź"]
