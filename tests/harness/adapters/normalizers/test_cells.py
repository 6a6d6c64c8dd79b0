"""Each normalizer on the cells that partners write."""

import polars as pl
import pytest

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter, to_json
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.iso_codes import COUNTRIES, LANGUAGES
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder

TEXT, NUMBER, INTEGER = ({"type": name} for name in ("string", "number", "integer"))
CODE = TEXT | {"format": "iso3166-alpha-2"}
WORDS = {"type": "array", "items": TEXT}


def converter(normalizer, spec=TEXT, files=None, **options):
    return Converter(Rule(column="c", normalizer=normalizer, **options), FieldSpec("f", spec), files)


def results(convert, cells):
    """Each cell's value as `run` writes it, or None where it failed."""
    rows = convert.convert(pl.Series(list(cells), dtype=pl.String)).rows()
    assert all(state == (FAILED if value is None else PRODUCED) for value, state in rows)
    return {cell: to_json(value) for cell, (value, _) in zip(cells, rows, strict=True)}


CASES = [
    ("text", TEXT, {}, {" a b\u00a0": "a b", "007": "007", "NA": "NA", "null": "null", "=1+1": "=1+1"}),
    ("text", TEXT, {"pad": 5, "prefix": "K-"}, {"42": "K-00042", "K-42": "K-00042", "4a": "K-4a"}),
    ("text", TEXT, {"case": "upper", "remove": " -"}, {"ab-12 c": "AB12C", "-": None}),
    ("text", TEXT, {"extract": r"#(\d+)"}, {"order #0012 (late)": "0012", "order": None}),
    ("text", TEXT, {"scientific": False}, {"4.00638E+12": None, "4006381333931": "4006381333931"}),
    ("text", TEXT | {"format": "date"}, {}, {"2024-02-29": "2024-02-29", "2023-02-29": None}),
    ("text", TEXT | {"pattern": r"^\p{Lu}+$", "maxLength": 3}, {}, {"ÉA": "ÉA", "éa": None, "ABCD": None}),
    ("text", TEXT | {"pattern": "^(?!x)"}, {}, {"ax": "ax", "xa": None}),
    ("text", TEXT | {"not": {"enum": ["x"]}}, {}, {"y": "y", "x": None}),
    ("integer", INTEGER, {}, {"97.0": 97, "97.5": None, "1,204": 1204, "9007199254740993": 9007199254740993}),
    ("integer", INTEGER, {}, {"9007199254740993.0": 9007199254740993, "9223372036854775808": None, "1e3": 1000}),
    ("integer", INTEGER, {"decimals": 0}, {"2.5": 3, "-2.5": -3}),
    ("number", INTEGER, {}, {"3.0": 3, "3.2": None}),
    ("number", NUMBER, {}, {"nan": None, "inf": None, "-Infinity": None, "1e999": None, "1e-999": None, "0": 0}),
    ("number", NUMBER, {}, {"(1,204.50)": -1204.5, "45.10-": -45.1, "−3": -3, "(-3)": None, "3-4": None}),
    ("number", NUMBER, {}, {"1 234.5": 1234.5, "1’234": 1234, "12,34,567": 1234567, "1,23": None, "0,125": None}),
    ("number", NUMBER, {}, {"$5": None, "5%": None, "5k": None, "5 kg": None, "<5": None, "1.2.3": None}),
    ("number", NUMBER, {"decimal": ","}, {"1.234,56": 1234.56, "1\u202f234,5": 1234.5, "1.234": 1234, "12.5": None}),
    ("number", NUMBER, {"currency": ["$", "USD"]}, {"-$5": -5, "$(5)": -5, "5 USD": 5, "5": 5, "€5": None}),
    ("number", NUMBER, {"percent": "fraction"}, {"7%": 0.07, "12.3 %": 0.123, "0.5": 0.5}),
    ("number", NUMBER, {"magnitudes": True, "currency": "$"}, {"$1.2bn": 1.2e9, "4.1 million": 4100000, "5x": None}),
    ("number", NUMBER, {"scale": 0.1}, {"3": 0.3}),
    ("number", NUMBER, {"unit": "ft", "to_unit": "m"}, {"3": 0.9144, "2 km": 2000, "1 kg": None, "1 zork": None}),
    ("number", NUMBER, {"unit": "degF", "to_unit": "degC"}, {"212": 100, "98.6": 37, "5 °C": 5}),
    ("number", NUMBER | {"multipleOf": 0.01, "exclusiveMinimum": 0}, {}, {"0.07": 0.07, "0.075": None, "0": None}),
    ("boolean", {"type": "boolean"}, {"lookup": {"x": True}}, {"YES": True, "falsch": False, "x": True, "2": None}),
    ("date", TEXT, {}, {"2024-03-05": "2024-03-05", "2024-03-05T23:00:00-08:00": "2024-03-05", "05/03/2024": None}),
    ("date", TEXT, {"formats": ["%Y"]}, {"1908": "1908-01-01", "1908-01-01": None, "08": None}),
    ("date", TEXT, {"formats": ["%Y-%m-%d"]}, {"2024-03-05x": None, "24-03-05": None, "2023-02-29": None}),
    ("date", TEXT, {"formats": ["%d.%m.%y"], "pivot": 1930}, {"1.2.30": "1930-02-01", "01.02.29": "2029-02-01"}),
    ("date", TEXT, {"formats": ["%B %d, %Y"]}, {"Sept. 3rd, 2021": "2021-09-03", "MAY 1, 2020": "2020-05-01"}),
    ("date", TEXT, {"formats": ["%d. %B %Y"], "locales": ["de"]}, {"3. März 2021": "2021-03-03"}),
    ("date", TEXT, {"formats": ["%Y%m%d"]}, {"20241101": "2024-11-01", "2024111": None}),
    ("date", TEXT, {"formats": ["excel"]}, {"45356": "2024-03-05", "60": None, "9" * 19: None}),
    (
        "datetime",
        TEXT,
        {},
        {
            "2024-03-05T10:00:00.25+05:30": "2024-03-05T04:30:00.250000Z",
            "2024-03-05 24:00": "2024-03-06T00:00:00Z",
            "2024-03-05 24:01": None,
        },
    ),
    ("datetime", TEXT, {"formats": ["epoch_ms"]}, {"1700000000000": "2023-11-14T22:13:20Z"}),
    ("datetime", TEXT, {"formats": ["excel"]}, {"45356.395833333336": "2024-03-05T09:30:00Z"}),
    ("datetime", TEXT, {"formats": ["%m/%d/%Y %I:%M %p"]}, {"1/2/2024 12:05 AM": "2024-01-02T00:05:00Z"}),
    (
        "datetime",
        TEXT,
        {"timezone": "Europe/Berlin"},
        {"2024-07-01 12:00:00": "2024-07-01T10:00:00Z", "2024-03-31 02:30:00": None, "2024-10-27 02:30:00": None},
    ),
    ("time", TEXT, {}, {"9:05": "09:05:00", "12 am": "00:00:00", "25:00": None, "9": None}),
    ("year", INTEGER, {}, {"1908": 1908, "1908.0": 1908, "1908-01-01": 1908, "08": None}),
    ("country", CODE, {}, {"Congo": "CG", "DR Congo": "CD", "Niger": "NE", "NA": "NA", "N/A": None, "Nigera": None}),
    ("country", CODE, {}, {"u.s.a.": "US", "deu": "DE", "Allemagne": "DE", "Korea": None, "No": None, "276": None}),
    ("country", CODE, {}, {"Cote d’Ivoire": "CI", "The Gambia": "GM", "St. Lucia": "LC", "Peru[2]": "PE"}),
    ("country", CODE, {"locales": ["de"], "numeric": True}, {"Russland": "RU", "4": "AF"}),
    ("country", TEXT, {}, {"USA": "United States", "Korea, Republic of": "South Korea"}),
    ("country", TEXT | {"enum": ["UK", "USA"]}, {}, {"Great Britain": "UK", "US": "USA", "France": None}),
    ("language", TEXT | {"examples": ["en"]}, {}, {"German": "de", "ger": "de", "pt-BR": "pt", "Elvish": None}),
    ("country", TEXT | {"examples": ["DEU"]}, {}, {"peru": "PER"}),
    ("country", TEXT | {"enum": ["UK", "GB"]}, {}, {"GB": "GB", "Britain": "UK"}),
    ("country", TEXT | {"examples": ["276"]}, {}, {"Peru": "604", "Kosovo": None}),
    ("year", TEXT, {"formats": ["%d.%m.%Y"]}, {"1908": "1908", "01.02.0987": "0987", "x": None}),
    ("enum", {"enum": [1, 2.5]}, {}, {"2.5": 2.5, "3": None}),
    ("url", TEXT, {}, {"urn:isbn:1": "urn:isbn:1", "tel:": None}),
    ("language", TEXT, {}, {"fra": "French", "Deutsch": "German"}),
    ("enum", {"enum": ["new", "mb", "MB"]}, {"lookup": {"N": "new"}}, {"NEW": "new", "N": "new", "Mb": None}),
    ("url", TEXT, {}, {"HTTP://a.example/x y": "http://a.example/x%20y", "a.example": None, "http://": None}),
    ("url", TEXT, {"scheme": "https"}, {"a.example/x": "https://a.example/x", "http://a.io/ http://b.io": None}),
    ("email", TEXT, {}, {"Al <Al@Example.COM>": "Al@example.com", "a@b": None, "a@b.io, c@d.io": None}),
    ("list", WORDS, {}, {"a; b;": ["a", "b"], "['a', \"o'b\"]": ["a", "o'b"], '["a;b", 1.10]': ["a;b", "1.10"]}),
    ("list", WORDS, {}, {"['a'": None, '[["a"]]': None, ";": None, "[]": [], r'["\ud800"]': None}),
    ("list", WORDS, {"separator": ","}, {'a, "b, c"': ["a", "b, c"]}),
    ("list", WORDS | {"uniqueItems": True, "maxItems": 2}, {}, {"a;b": ["a", "b"], "a;a": None, "a;b;c": None}),
    ("list", {"type": "array", "items": INTEGER | {"minimum": 0}}, {}, {"1;2": [1, 2], "1;-2": None, "1;x": None}),
    ("list", {"type": "array", "items": CODE}, {"lookup": {"Eire": "IE"}}, {"Peru;Eire": ["PE", "IE"]}),
]


@pytest.mark.parametrize(("normalizer", "spec", "options", "expected"), CASES)
def test_cells_give_their_values_or_fail(normalizer, spec, options, expected):
    assert results(converter(normalizer, spec, **options), expected) == expected


@pytest.mark.parametrize(("kind", "register"), [("country", COUNTRIES), ("language", LANGUAGES)])
def test_every_name_that_is_written_reads_back_as_itself(kind, register):
    names = [register.write(key, "name") for key in register.entries if len(key) == 2]
    assert results(converter(kind), names) == {name: name for name in names}


def test_blank_null_and_failed_cells_are_told_apart():
    convert = converter("number", NUMBER | {"minimum": 0}, nulls=["-999", "0"])
    cells = pl.Series(["1", None, "", " ", " -999", "0", "-1", "x"])
    assert convert.convert(cells)["state"].to_list() == [
        PRODUCED,
        EMPTY,
        EMPTY,
        EMPTY,
        DROPPED,
        DROPPED,
        FAILED,
        FAILED,
    ]
    assert [convert.explain(cell) for cell in ("-1", "x")] == ["is under the minimum of 0", "is not a number"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"columns": ["a", "b"], "join": " "}, ["Ada Lo", "Bo", "Cy", "-", None]),
        ({"columns": ["a", "b"]}, ["Ada", "Bo", "Cy", "-", None]),
        ({"constant": 7}, ["7"] * 5),
    ],
)
def test_a_field_reads_several_columns_or_none(options, expected):
    rule = Rule(normalizer="text", nulls=["-"], **options)
    columns = [pl.Series(["Ada ", "", "-", "-", None]), pl.Series(["Lo", "Bo", "Cy", None, " "])]
    assert Converter(rule, FieldSpec("f", TEXT), None).cells(columns[: len(rule.inputs)], 5).to_list() == expected


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("kinds.txt", "Oak\r\nAsh, white\r\n", {}),
        ("kinds.json", '["Oak", "Ash, white"]', {}),
        ("kinds.csv", '\ufeffid,name\n1,Oak\n2,"Ash, white"\n', {"vocabulary_column": "name"}),
    ],
)
def test_a_vocabulary_file_gives_the_members(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    convert = converter("enum", TEXT, Folder(tmp_path), vocabulary=name, **options)
    assert results(convert, ["oak", "Ash, white", "Elm"]) == {"oak": "Oak", "Ash, white": "Ash, white", "Elm": None}


@pytest.mark.parametrize(
    ("normalizer", "spec", "options", "cause"),
    [
        ("text", INTEGER, {}, "cannot fill f, which is"),
        ("number", TEXT, {}, "cannot fill f, which is string"),
        ("list", {"type": "array", "items": {"type": "object"}}, {}, "the items of f"),
        ("enum", TEXT, {}, "no values to choose from"),
        ("enum", TEXT, {"vocabulary": "gone.txt"}, "does not exist"),
        ("enum", TEXT, {"vocabulary": "../kinds.txt"}, "outside the workspace"),
        ("enum", TEXT, {"vocabulary": "two.csv"}, "has the columns a, b"),
        ("enum", TEXT, {"vocabulary": "numbers.json"}, "not a list of strings"),
        ("enum", TEXT, {"vocabulary": "open.csv"}, "not valid CSV"),
        ("python", TEXT, {"function": "gone:f"}, "needs adapters/gone.py"),
        ("date", TEXT, {"locales": ["xx"]}, "not a known locale"),
        ("number", NUMBER, {"unit": "kg", "to_unit": "m"}, "cannot be converted"),
        ("country", TEXT, {"locales": ["xx"]}, "not a known locale"),
    ],
)
def test_a_rule_that_cannot_fill_its_field_is_refused(tmp_path, normalizer, spec, options, cause):
    (tmp_path / "two.csv").write_text("a,b\n1,2\n")
    (tmp_path / "numbers.json").write_text("[1]")
    (tmp_path / "open.csv").write_text('a\n"b')
    with pytest.raises(InputError, match=cause):
        converter(normalizer, spec, Folder(tmp_path), **options)


def test_a_vocabulary_gives_the_items_of_a_list(tmp_path):
    (tmp_path / "kinds.txt").write_text("Oak\nAsh\n")
    convert = converter("list", WORDS, Folder(tmp_path), vocabulary="kinds.txt")
    assert convert.rule.files == ["kinds.txt"]
    assert results(convert, ["oak;ASH", "oak;elm"]) == {"oak;ASH": ["Oak", "Ash"], "oak;elm": None}


def test_seconds_do_not_pass_for_milliseconds():
    rule = Rule(column="c", normalizer="datetime", formats=["epoch_ms"])
    states = Converter(rule, FieldSpec("f", {"type": "string"}), None).convert(
        pl.Series(["1700000000", "1700000000000"])
    )
    assert states["value"].dt.year().to_list() == [None, 2023]


@pytest.mark.parametrize("first", ["", ".5", ".250", ".000001", ".123456000"])
def test_a_long_column_of_times_gives_what_its_cells_give_whatever_their_fractions(first):
    fractions = [first, "", ".5", ".25", ".250", ".2501", ".000001", ".123456000"]
    cells = [f"{day}.02.2021 9:05:0{second}{end}" for day in range(1, 31) for second in range(3) for end in fractions]
    cells += [f"{day:02}.02.2021 10:05:00{end}" for day in range(1, 31) for end in fractions]
    options = {"formats": ["%d.%m.%Y %H:%M:%S"]}
    one_by_one = [outcome.value for outcome in converter("datetime", **options).outcomes(cells)]
    assert converter("datetime", **options).convert(pl.Series(cells))["value"].to_list() == one_by_one
    assert one_by_one.count(None) == 2 * 4 * len(fractions)


@pytest.mark.parametrize(("last", "value"), [("2,5", 2.5), ("1.234,5", 1234.5), ("1.5", None), ("", None)])
def test_a_decimal_comma_is_read_alike_whether_or_not_another_cell_is_grouped(last, value):
    values = converter("number", NUMBER, decimal=",").convert(pl.Series(["-1,25", "7"] * 1000 + [last]))["value"]
    assert values.to_list() == [-1.25, 7.0] * 1000 + [value]
