"""Damaged deliveries are found and honest ones are not, on an invented feed of ferry bookings."""

import csv
import datetime as dt
import json
import random
import subprocess
import sys
from itertools import count

import pytest

from ratchet.adapters.adapter import RecordOptions, parse_adapter
from ratchet.adapters.config import Expectations, SourceConfig, with_source
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions
from ratchet.adapters.schema import load_schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.inspection import Approved, Inspection
from ratchet.adapters.standard.profile import DeliveryProfile
from ratchet.adapters.standard.profiling import profile_of
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Folder
from ratchet.workspace.models import parse

TEXT, NUMBER, DATE = {"type": "string"}, {"type": "number"}, {"type": "string", "format": "date"}
FIELDS = {
    "id": TEXT,
    "name": TEXT,
    "port": TEXT,
    "zip": TEXT,
    "fare": NUMBER,
    "kilos": NUMBER,
    "out": DATE,
    "back": DATE,
}
RULES = {
    "string": 'normalizer = "text"',
    "number": 'normalizer = "number"',
    "date": 'normalizer = "date"\nformats = ["%d/%m/%Y"]',
}
GIVEN = ["Al", "Bea", "Łucja", "Dmitri", "Eleanor", "Francesca", "Gus", "Hélène", "Ian", "Josephine", "Kit", "Leopold"]
FAMILY = ["Ash", "Birch", "Cedarwood", "Dogwood", "Elm", "Firth", "Greenhalgh", "Hazel", "Ironside", "Juniper"]


def bookings(size, seed=1, month=3, days=range(1, 29)):
    chance = random.Random(seed)
    rows = []
    for serial in range(size):
        out = dt.date(2024, month, chance.choice(days))
        rows.append(
            {
                "id": str(7304000000000 + seed * 100_000 + serial),
                "name": f"{chance.choice(GIVEN)} {chance.choice(FAMILY)}",
                "port": chance.choice(["Oban", "Uig", "Wick", "Ayr", "Leith"]),
                "zip": f"{chance.randrange(1000, 40000):05}",
                "fare": round(chance.lognormvariate(4, 0.7), 2),
                "kilos": round(chance.uniform(5, 25), 1),
                "out": f"{out:%d/%m/%Y}",
                "back": f"{out + dt.timedelta(chance.randrange(4)):%d/%m/%Y}",
            }
        )
    return rows


def changed(rows, field, change, every=1):
    return [row if index % every else row | {field: change(row[field])} for index, row in enumerate(rows)]


def swapped(rows, one, other):
    return [row | {one: row[other], other: row[one]} for row in rows]


def month_first(date):
    return date[3:6] + date[:3] + date[6:]


class Feed:
    def __init__(self, root, fields=FIELDS, rules=RULES):
        self.root = root
        self.folders = count()
        (root / "schema.json").write_text(json.dumps({"type": "object", "properties": fields}))
        self.schema = load_schema(Folder(root), "schema.json")
        text = "".join(
            f'[fields.{field}]\ncolumn = "{field}"\n{rules[spec.get("format", spec["type"])]}\n'
            for field, spec in fields.items()
        )
        self.adapter = parse_adapter(text, "ferry.toml", self.schema)

    def source(self, *files):
        folder = self.root / str(next(self.folders))
        folder.mkdir()
        for index, rows in enumerate(files):
            with (folder / f"{index}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        data = SourceData.at(folder / "*.csv", Cache())
        return Source("ferry", data, self.adapter, self.schema, Folder(self.root), Cache())

    def profile(self, *files):
        """Returns the profile as a receipt gives it back."""
        return DeliveryProfile.model_validate_json(profile_of(self.source(*files)).model_dump_json())

    def findings(self, profiles, *files, expect=None):
        fields = {field: [one.fields[field] for one in profiles if field in one.fields] for field in self.schema.fields}
        source = self.source(*files)
        inspection = Inspection(source, Approved(fields, profiles), expect)
        for batch in Conversion(source.pipeline, ConversionOptions()).convert_source(source):
            inspection.add(batch)
        return inspection.findings()

    def found(self, profiles, *files, expect=None):
        return [(one.kind, one.field, one.file) for one in self.findings(profiles, *files, expect=expect)]


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    return Feed(tmp_path_factory.mktemp("ferry"))


@pytest.fixture(scope="module")
def approved(feed):
    return [feed.profile(bookings(300, seed=0))]


ROWS = bookings(120, month=5)
EARLY = bookings(60, month=5, days=range(2, 9))
DAMAGED = {
    "cents": (changed(ROWS, "fare", lambda fare: fare * 100), "scale", "fare"),
    "half in cents": (changed(ROWS, "fare", lambda fare: fare * 100, every=2), "scale", "fare"),
    "a tenth": (changed(ROWS, "kilos", lambda kilos: kilos / 10), "scale", "kilos"),
    "signs": (changed(ROWS, "fare", lambda fare: -fare), "sign", "fare"),
    "zeros": (changed(ROWS, "fare", lambda _: 0), "zeros", "fare"),
    "rounded": (changed(ROWS, "fare", round), "rounded", "fare"),
    "constant": (changed(ROWS, "port", lambda _: "Oban"), "constant", "port"),
    "null words": (changed(ROWS, "name", lambda _: "undefined", every=4), "placeholder", "name"),
    "minus 999": (changed(ROWS, "kilos", lambda _: -999, every=4), "placeholder", "kilos"),
    "epoch": (changed(ROWS, "out", lambda _: "01/01/1970", every=3), "placeholder", "out"),
    "mojibake": (changed(ROWS, "name", lambda name: name.encode().decode("latin-1")), "garbled-text", "name"),
    "lost letters": (
        changed(ROWS, "name", lambda name: name.encode("ascii", "replace").decode()),
        "garbled-text",
        "name",
    ),
    "scientific": (changed(ROWS, "zip", lambda code: f"{int(code):.4E}"), "scientific", "zip"),
    "leading zeros": (changed(ROWS, "zip", int), "leading-zeros", "zip"),
    "cut": (changed(ROWS, "name", lambda name: name[:10]), "cut-text", "name"),
    "numbers for names": (changed(ROWS, "port", lambda port: ord(port[0])), "other-text", "port"),
    "long text": (changed(ROWS, "name", lambda name: f"{name} " * 5), "length", "name"),
    "swapped texts": (swapped(ROWS, "name", "port"), "swapped", "name"),
    "swapped numbers": (swapped(ROWS, "fare", "kilos"), "swapped", "fare"),
    "swapped dates": (swapped(ROWS, "out", "back"), "swapped", "back"),
    "month first": (changed(ROWS, "out", month_first), "day-and-month", "out"),
    "month first, and no cell fails": (changed(EARLY, "out", month_first), "day-and-month", "out"),
    "no century": (changed(ROWS, "out", lambda date: date[:6] + "0024"), "years", "out"),
    "the wrong epoch": (changed(ROWS, "out", lambda date: date[:3] + "01/1900"), "years", "out"),
    "the next century": (changed(ROWS, "back", lambda date: date[:6] + "2124", every=2), "years", "back"),
    "rounded codes": (changed(ROWS, "id", lambda code: code[-3:] + "4170000000"), "lost-digits", "id"),
    "doubled": (ROWS + ROWS, "duplicates", None),
    "a page twice": (ROWS + ROWS[:30], "duplicates", None),
    "keys": (changed(ROWS, "id", lambda _: "7304000000001", every=10), "duplicate-key", "id"),
}
HONEST = {
    "another month": ROWS,
    "three records": ROWS[:3],
    "twelve records": ROWS[:12],
    "ten times as many": bookings(3000),
    "one day": bookings(25, days=[7]),
    "one busy day": bookings(900, days=[7]),
    "the next decade": changed(ROWS, "back", lambda date: date[:6] + "2031"),
    "the first days of a month": EARLY,
    "sorted": sorted(ROWS, key=lambda row: row["fare"]),
    "a dear season": changed(ROWS, "fare", lambda fare: fare * 2.5),
    "refunds": changed(ROWS, "fare", lambda fare: -fare, every=5),
    "outliers": changed(ROWS, "fare", lambda fare: fare * 5000, every=40),
    "a new port": changed(ROWS, "port", lambda _: "Kirkwall Harbour", every=3),
    "a few null words": changed(ROWS, "name", lambda _: "n/a", every=25),
    "a few garbled names": changed(ROWS, "name", lambda _: "RenÃ©", every=60),
    "a mistyped date": changed(ROWS, "out", lambda _: "05/23/2024", every=200),
    "one record twice": ROWS + ROWS[:1],
    "a blank field": changed(ROWS, "out", lambda _: ""),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_found(feed, approved, name):
    rows, kind, field = DAMAGED[name]
    assert (kind, field, None) in feed.found(approved, rows)


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_delivery_passes(feed, approved, name):
    assert feed.found(approved, HONEST[name]) == []


def test_a_finding_gives_its_evidence(feed, approved):
    [finding] = feed.findings(approved, DAMAGED["signs"][0])
    assert finding.message == "120 of 120 checked values of fare are negative, against 0% approved."


def test_each_file_of_a_glob_is_checked(feed, approved):
    files = [bookings(40, seed) for seed in range(1, 9)]
    assert feed.found(approved, *files) == []
    cents = changed(ROWS[60:], "fare", lambda fare: fare * 100)
    assert feed.found(approved, *files, cents) == [("scale", "fare", "8.csv")]
    assert feed.found(approved, *files, files[2][::-1]) == [("duplicate-file", None, "8.csv")]
    assert feed.found(approved, *files, files[2] + ROWS[-5:]) == [("overlap", None, "8.csv")]


def test_an_approved_file_twice_is_still_twice(feed, approved):
    assert feed.found(approved, bookings(300, seed=0), bookings(300, seed=0)) == [("duplicate-file", None, "1.csv")]


def by_port(rows):
    return [[row for row in rows if row["port"] == port] for port in sorted({row["port"] for row in rows})]


def test_a_glob_may_be_split_by_a_field(feed, approved):
    assert feed.found(approved, *by_port(bookings(200))) == []


def test_one_group_passes_if_the_approved_delivery_was_grouped(feed):
    groups = by_port(bookings(300, seed=0))
    later = by_port(bookings(200))[0]
    assert feed.found([feed.profile(*groups)], later) == []
    assert feed.found([feed.profile([row for group in groups for row in group])], later) == []


def test_a_delivery_like_any_approved_one_passes_and_a_small_sample_weakens_nothing(feed, approved):
    cents = feed.profile(changed(bookings(50, seed=2), "fare", lambda fare: fare * 100))
    assert feed.found([*approved, cents], DAMAGED["cents"][0]) == []
    assert feed.found([*approved, feed.profile(bookings(4, seed=2))], DAMAGED["cents"][0]) == [("scale", "fare", None)]


@pytest.mark.parametrize("name", ["doubled", "keys", "month first", "mojibake"])
def test_what_was_approved_passes_in_other_bytes_too(feed, name):
    rows = DAMAGED[name][0]
    assert feed.found([feed.profile(rows)], rows[::-1]) == []


def test_a_file_larger_than_the_sample_passes_its_own_profile_and_is_still_checked(tmp_path):
    feed = Feed(tmp_path, {"fare": NUMBER})
    fares = [{"fare": serial + 0.5} for serial in range(13_000)]
    profile = feed.profile(fares)
    assert profile.sampled < profile.records
    assert feed.found([profile], fares[::-1]) == []
    assert feed.found([profile], fares * 2) == [("duplicates", None, None)]
    # The sample takes only some of the later records, so it sees few of these repeats.
    hidden = [row if serial < 4200 or serial % 2 == 0 else {"fare": 0} for serial, row in enumerate(fares)]
    assert feed.found([feed.profile(hidden)], hidden) == []


def test_more_records_may_be_equal_by_chance(tmp_path):
    feed = Feed(tmp_path, {"name": TEXT, "port": TEXT, "out": DATE})
    assert feed.found([feed.profile(bookings(60, seed=0))], bookings(6000)) == []


def test_a_busy_day_passes_in_a_glob_of_days(feed):
    days = [bookings(40, seed=day, days=[day]) for day in range(1, 8)]
    assert feed.found([feed.profile(*days)], *days, bookings(900, seed=8, days=[8])) == []


def test_one_date_is_damage_where_dates_spanned_decades(tmp_path):
    feed = Feed(tmp_path, {"born": DATE, "fare": NUMBER})
    rows = [{"born": f"{1 + n % 28:02}/03/{1960 + n % 45}", "fare": n + 0.5} for n in range(200)]
    assert feed.found([feed.profile(rows)], changed(rows, "born", lambda _: "07/03/1984")) == [
        ("constant", "born", None)
    ]


@pytest.mark.parametrize(("spec", "prefix"), [(TEXT, "T-"), (NUMBER, "")])
def test_a_few_whole_records_may_not_repeat_a_unique_code_of_any_name(tmp_path, spec, prefix):
    feed = Feed(tmp_path, {"ticket": spec, "port": TEXT})
    rows = [{"ticket": f"{prefix}{1000 + n}", "port": row["port"]} for n, row in enumerate(bookings(600))]
    first, later = rows[:300], rows[300:]
    assert feed.found([feed.profile(first)], later + later[:10]) == [("duplicates", None, None)]
    assert feed.found([feed.profile(first)], later + later[:2]) == []
    assert feed.found([feed.profile(first + first[:5])], later + later[:10]) == []


def test_long_numbers_may_not_lose_their_last_digits(tmp_path):
    feed = Feed(tmp_path, {"barcode": NUMBER})
    rows = [{"barcode": 4_000_000_000_001 + n * 987_654_321} for n in range(90)]
    rounded = changed(rows, "barcode", lambda code: round(code, -7))
    assert feed.found([feed.profile(rows)], rounded) == [("lost-digits", "barcode", None)]


def test_a_season_is_honest_and_tenths_of_a_degree_are_not(tmp_path):
    feed = Feed(tmp_path, {"air_temp": NUMBER})
    chance = random.Random(0)
    winter, summer = ([{"air_temp": round(chance.gauss(mean, 3), 3)} for _ in range(90)] for mean in (-3, 22))
    assert feed.found([feed.profile(winter)], summer) == []
    profiles = [feed.profile(summer)]
    assert feed.found(profiles, winter) == []
    assert feed.found(profiles, changed(summer, "air_temp", lambda value: value * 10)) == [("scale", "air_temp", None)]
    assert feed.found(profiles, changed(summer, "air_temp", lambda value: -value)) == [("sign", "air_temp", None)]


def test_every_type_of_field_can_be_checked(tmp_path):
    kinds = {"boolean": "true", "integer": "7", "date-time": "2024-05-01T10:00:00Z", "array": "1"}
    fields = {kind: {"type": kind} for kind in kinds}
    fields["date-time"] = {"type": "string", "format": "date-time"}
    fields["array"]["items"] = {"type": "integer"}
    names = {"date-time": "datetime", "array": "list"}
    feed = Feed(tmp_path, fields, {kind: f'normalizer = "{names.get(kind, kind)}"' for kind in kinds})
    rows = [kinds | {"integer": serial} for serial in range(90)]
    profile = feed.profile(rows[:40])
    assert {field.values for field in profile.fields.values()} == {40}
    assert feed.found([profile], rows[40:], [dict.fromkeys(kinds, "") | {"integer": 99}]) == []


def test_a_profile_holds_no_value_and_no_outlier(feed):
    rows = bookings(300)
    text = feed.profile(rows).model_dump_json()
    assert not any(str(row[field]) in text for row in rows for field in ("id", "name", "port", "out"))
    dearest = max(rows, key=lambda row: row["fare"])
    with_outlier = [row | {"fare": 987654321.25} if row is dearest else row for row in rows]
    assert feed.profile(with_outlier).fields["fare"].sizes == feed.profile(rows).fields["fare"].sizes


def test_receipts_can_load_a_profile_without_polars():
    code = "import sys, ratchet.adapters.standard.profile; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_expectations_need_no_profile(feed):
    assert feed.found([], DAMAGED["doubled"][0]) == []
    assert feed.found([], ROWS, expect=Expectations(min_records=120, max_records=120, unique=["id"])) == []
    assert feed.found([], ROWS, expect=Expectations(min_records=121)) == [("records", None, None)]
    assert feed.found([], ROWS, expect=Expectations(max_records=119)) == [("records", None, None)]
    assert feed.found([], ROWS, ROWS[:1], expect=Expectations(unique=["id"])) == [("duplicate-key", "id", None)]


def test_a_field_that_may_vary_is_not_compared(feed, approved):
    assert feed.found(approved, DAMAGED["cents"][0], expect=Expectations(may_vary=["fare"])) == []


def test_wrong_expectations_are_refused(feed):
    with pytest.raises(InputError, match=r"sources\.ferry\.expect\.unique names 'ref', which is not in the schema"):
        feed.found([], ROWS, expect=Expectations(unique=["ref"]))
    with pytest.raises(InputError, match="min_records is above max_records"):
        parse(Expectations, {"min_records": 2, "max_records": 1}, "ratchet.toml")


def test_a_source_that_moves_keeps_its_expectations_as_typed():
    text = '[sources.ferry]\npath = "old.csv"\n\n[sources.ferry.expect]\nunique = ["id"]  # says the contract\n'
    moved = with_source(text, "ferry", SourceConfig(path="new.csv", expect=Expectations(unique=["id"])), "moved")
    assert moved == text.replace('"old.csv"', '"new.csv" # moved')


@pytest.mark.parametrize("key", [[], ["id"]])
@pytest.mark.parametrize("order", ["small ones first", "in turns"])
def test_the_order_of_a_large_approved_file_does_not_make_its_like_look_damaged(tmp_path, order, key):
    def rows(seed, factor=1):
        is_small = {"small ones first": lambda number: number < 4000, "in turns": lambda number: number % 2 == 0}[order]
        amounts = (number % 9 + 1 if is_small(number) else 5000 + number % 999 for number in range(40_000))
        return [{"id": f"{seed}-{number}", "amount": amount * factor} for number, amount in enumerate(amounts)]

    feed = Feed(tmp_path, {"id": TEXT, "amount": NUMBER})
    feed.adapter = feed.adapter.model_copy(update={"record": RecordOptions(key=key) if key else None})
    approved = [feed.profile(rows(1))]
    small = sum(count for size, count in approved[0].fields["amount"].sizes.items() if size < 4)
    assert small / approved[0].fields["amount"].values == pytest.approx(0.5 if order == "in turns" else 0.1, abs=0.02)
    assert feed.found(approved, rows(2)) == []
    assert feed.found(approved, rows(2, factor=100)) == [("scale", "amount", None)]
