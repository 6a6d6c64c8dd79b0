"""The search for the shortest adapter that gives some examples. It is judged on the records that it was not shown."""

import json
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from orders import DECIMAL, TEXT, field
from ratchet.adapters.examples.misses import find_misses
from ratchet.adapters.examples.reading import read_examples
from ratchet.adapters.matcher.by_example import limit
from ratchet.adapters.sources import sampling
from ratchet.workspace.errors import AmbiguityError

INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
DAY = {"type": "string", "format": "date"}
INSTANT = {"type": "string", "format": "date-time"}
TEXTS = {"type": "array", "items": TEXT}
STATE = {"enum": ["open", "paid", "void"]}
TOWNS = ["Oslo", "Lima", "Kyoto", "Porto", "Accra", "Quito", "Perth"]
TREES = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan"]
SHOWN = (0, 7, 14, 21, 28)


def town(n):
    return TOWNS[n * 3 % 8 % 7]


def tree(n):
    return TREES[n * 5 % 11]


def size(n):
    return 113 + n * 379 % 887


def day(n):
    return date(2024, 1, 1) + timedelta(days=n * 11)


def noon(n):
    return datetime(2024, 1, 3, 12, n % 60, tzinfo=ZoneInfo("America/Chicago")) + timedelta(days=n * 9)


def early_day(n):
    """Only the examples' dates could have their day and month the other way round."""
    return date(2024, n % 12 + 1, (n + 4) % 12 + 1)


# For each case: the field, and from a row's number to its cells and the right value.
ONE_FIELD = {
    "a column that no header gives away": (TEXT, lambda n: ({"A": tree(n + 1), "B": tree(n)}, tree(n))),
    "title case": (TEXT, lambda n: ({"A": tree(n).upper()}, tree(n))),
    "a prefix and padding": (TEXT, lambda n: ({"A": size(n)}, f"P-{size(n):05}")),
    "marks to remove": (TEXT, lambda n: ({"A": f"({size(n)}) 55-{n:03}"}, f"{size(n)}55{n:03}")),
    "joined columns": (TEXT, lambda n: ({"B": town(n), "A": tree(n)}, f"{tree(n)}, {town(n)}")),
    "a labelled part": (TEXT, lambda n: ({"A": f"{'new:y|' * (n % 2)}town:{town(n)}|kind:{tree(n)}"}, town(n))),
    "a part in brackets": (TEXT, lambda n: ({"A": f"{tree(n)} {'Wood ' * (n % 3)}({town(n)})"}, town(n))),
    "the last word": (TEXT, lambda n: ({"A": f"{tree(n)} {'van ' * (n % 2)}{town(n)}"}, town(n))),
    "the first column with a value": (
        TEXT,
        lambda n: ({"A": town(n) if n % 2 else "", "B": tree(n)}, town(n) if n % 2 else tree(n)),
    ),
    "a column for one kind of row": (
        TEXT,
        lambda n: ({"Type": ["Town", "Tree"][n % 2], "A": tree(n)}, tree(n) if n % 2 else None),
    ),
    "a null token": (TEXT, lambda n: ({"A": tree(n) if n % 3 else "Walk-in"}, tree(n) if n % 3 else None)),
    "a constant": (TEXT, lambda n: ({"Account": "Main"}, "EUR")),
    "a code in a price": (
        TEXT,
        lambda n: ({"A": f"{size(n)} {'EUR' if n < 30 else 'GBP'}"}, "EUR" if n < 30 else "GBP"),
    ),
    "a lookup": (STATE, lambda n: ({"A": "XYZ"[n % 3]}, STATE["enum"][n % 3])),
    "a flag from a blank": (
        {"type": "boolean"},
        lambda n: ({"Closed on": day(n) if n % 2 else ""}, bool(n % 2)),
    ),
    "a country": (
        {"type": "string", "description": "Country.", "pattern": "^[A-Z]{2}$", "examples": ["DE"]},
        lambda n: ({"A": ["Norway", "Peru", "Japan", "Ghana"][n // 10]}, ["NO", "PE", "JP", "GH"][n // 10]),
    ),
    "cents": (DECIMAL, lambda n: ({"A": size(n)}, f"{size(n) / 100:.2f}")),
    "negative cents": (DECIMAL, lambda n: ({"A": size(n)}, f"-{size(n) / 100:.2f}")),
    "rounding": (NUMBER, lambda n: ({"A": f"{size(n)}.4172"}, size(n) + 0.42)),
    "a decimal mark that only the examples show": (NUMBER, lambda n: ({"A": f"1,{size(n)}"}, float(f"1.{size(n)}"))),
    "a unit that nothing states": (
        {"type": "integer", "description": "Length in centimetres."},
        lambda n: ({"A": size(n) * 50}, size(n) * 127),
    ),
    "a number in a text": (INTEGER, lambda n: ({"A": f"{tree(n)} x {size(n)}"}, size(n))),
    "a sign by kind": (
        DECIMAL,
        lambda n: ({"A": size(n), "Type": ["Sale", "Refund", "Fee"][n % 3]}, size(n) * (-1 if n % 3 else 1)),
    ),
    "two columns with zeros": (
        DECIMAL,
        lambda n: ({"A": n % 2 and size(n), "B": 0 if n % 2 else size(n)}, size(n) * (-1 if n % 2 else 1)),
    ),
    "a day order that only the examples show": (DAY, lambda n: ({"A": f"{early_day(n):%d/%m/%Y}"}, f"{early_day(n)}")),
    "a date in a text": (DAY, lambda n: ({"A": f"{tree(n)} paid {day(n):%d.%m.%Y} late"}, f"{day(n)}")),
    "a date in three columns": (
        DAY,
        lambda n: ({"Year": day(n).year, "Month": day(n).month, "Day": day(n).day}, f"{day(n)}"),
    ),
    "a date without its year": (DAY, lambda n: ({"A": f"{day(n % 30):%d %b}"}, f"{day(n % 30)}")),
    "a time zone with summer time": (
        INSTANT,
        lambda n: ({"Date": f"{noon(n):%Y-%m-%d}", "Time": f"{noon(n):%H:%M}"}, noon(n).astimezone(UTC).isoformat()),
    ),
    "a separator": (TEXTS, lambda n: ({"A": f"{tree(n)}/{town(n)}"}, [tree(n), town(n)])),
    "a list from two columns": (
        TEXTS,
        lambda n: ({"A": tree(n), "B": town(n) if n % 2 else ""}, [tree(n), town(n)][: 1 + n % 2]),
    ),
}


class Feed:
    """A partner's file, and all the records that it should give."""

    def __init__(self, partners):
        self.partners = partners

    def deliver(self, fields, rows, records, **keywords):
        self.partners.use_schema(fields, **keywords)
        self.partners.write("acme", list(rows[0]), *(row.values() for row in rows))
        self.records = records

    def one_field(self, spec, make, count=40):
        made = list(map(make, range(count)))
        rows = [{"Ref": f"R{n + 1000}", "Depot": town(n + 3), **cells} for n, (cells, _) in enumerate(made)]
        records = [{"id": f"R{n + 1000}", "value": value} for n, (_, value) in enumerate(made)]
        self.deliver({"id": TEXT, "value": spec}, rows, records)

    def examples(self, records):
        path = self.partners.root / "examples.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return read_examples(path, self.partners.schema)

    def learn(self, shown=SHOWN, **overrides):
        records = [self.records[one] if isinstance(one, int) else one for one in shown]
        return self.partners.propose("acme", examples=self.examples(records), **overrides)

    @property
    def adapter(self):
        return self.partners.source("acme").adapter

    @property
    def guesses(self):
        return [(guess.field, guess.about) for guess in self.adapter.guesses]

    def missed(self):
        """Returns the numbers, from 0, of the right records that the adapter does not give."""
        misses = find_misses(self.examples(self.records), self.partners.source("acme"))
        return [example.number - 1 for example in misses.missed]


@pytest.fixture
def feed(partners):
    return Feed(partners)


@pytest.mark.parametrize("case", ONE_FIELD)
def test_five_examples_give_the_rule_for_all_the_rows(feed, case):
    feed.one_field(*ONE_FIELD[case])
    feed.learn()
    assert feed.missed() == [], feed.partners.adapter_file("acme").read_text()


LINE = {"type": "object", "properties": {"sku": TEXT, "qty": INTEGER, "unit": TEXT}}
ORDER = {"id": TEXT, "town": TEXT, "photos": TEXTS, "lines": {"type": "array", "items": LINE}}


def orders(count=12):
    for n in range(count):
        lines = [{"sku": tree(n + at), "qty": (n + at) % 4 + 1, "unit": "box"} for at in range(n % 3 + 1)]
        yield {"id": f"N{n + 100}", "town": town(n), "lines": lines}


def rows_of_lines(order):
    return [{"No": order["id"], "To": order["town"], "Item": one["sku"], "N": one["qty"]} for one in order["lines"]]


def only_on_first_row(order):
    return [row | {"No": "", "To": ""} if at else row for at, row in enumerate(rows_of_lines(order))]


def under_a_row_of_its_own(order):
    head = {"Type": "H", "No": order["id"], "Text": order["town"], "N": len(order["lines"])}
    return [head, *({"Type": "L", "No": order["id"], "Text": one["sku"], "N": one["qty"]} for one in order["lines"])]


def with_a_row_for_postage(order):
    return [*rows_of_lines(order), {"No": order["id"], "To": order["town"], "Item": "Postage", "N": 1}]


@pytest.mark.parametrize("rows_of", [rows_of_lines, only_on_first_row, under_a_row_of_its_own, with_a_row_for_postage])
def test_examples_with_items_give_the_key_and_the_steps(feed, rows_of):
    feed.deliver(ORDER, [row for order in orders() for row in rows_of(order)], list(orders()))
    feed.learn([0, 4, 8])
    assert (feed.missed(), feed.adapter.key) == ([], ["id"]), feed.partners.adapter_file("acme").read_text()
    assert feed.partners.source("acme").records == 12


def test_a_number_that_starts_again_is_a_key_only_with_its_town(feed):
    records = [order | {"id": f"N{n // 2}", "town": TOWNS[n % 2]} for n, order in enumerate(orders())]
    feed.deliver(ORDER, [row for order in records for row in rows_of_lines(order)], records)
    feed.learn([1, 4, 8])
    assert (feed.missed(), feed.adapter.key) == ([], ["id", "town"])


def test_a_plain_list_is_gathered_from_the_rows_of_a_record(feed):
    records = [{"id": f"N{n + 10}", "photos": [f"{tree(n)}{at}.png" for at in range(n % 3 + 1)]} for n in range(9)]
    feed.deliver(ORDER, [{"No": one["id"], "File": photo} for one in records for photo in one["photos"]], records)
    feed.learn([0, 4, 8])
    assert (feed.missed(), list(feed.adapter.fields)) == ([], ["id", "photos[]"])


def test_examples_choose_to_unpivot(feed):
    rows = [{"Town": name, **{str(2015 + at): size(n * 6 + at) for at in range(6)}} for n, name in enumerate(TOWNS)]
    records = [{"town": row["Town"], "year": int(year), "births": row[year]} for row in rows for year in list(row)[1:]]
    feed.deliver({"town": TEXT, "year": INTEGER, "births": INTEGER}, rows, records)
    feed.learn()
    assert (feed.missed(), [step.do for step in feed.adapter.steps][:1]) == ([], ["unpivot"])


def test_an_old_scripts_whole_output_fills_a_lookup_that_few_examples_would_not(feed):
    feed.one_field(TEXT, lambda n: ({"Code": f"C{n * 7 % 90}"}, f"Branch {n * 7 % 90 * 13}"), count=400)
    feed.learn(range(400))
    assert (feed.missed(), len(feed.adapter.fields["value"].lookup)) == ([], 90)


@pytest.mark.parametrize("shown", [SHOWN, range(100)])
@pytest.mark.parametrize(
    ("spec", "cell", "mistake"), [(DECIMAL, size, 7), (TEXT, tree, "Yew"), (DAY, day, "1999-01-01")]
)
def test_a_mistake_in_an_example_is_missed_and_not_learned(feed, shown, spec, cell, mistake):
    feed.one_field(spec, lambda n: ({"A": cell(n)}, str(cell(n))), count=100)
    right = feed.records[14]
    proposal = feed.learn([right | {"value": mistake} if n == 14 else n for n in shown])
    assert feed.missed() == []
    assert "value <- A: " in proposal.summary


def test_signs_that_follow_nothing_in_the_file_are_not_learned(feed):
    feed.one_field(DECIMAL, lambda n: ({"A": size(n), "Payee": f"P{n % 70}"}, size(n)), count=300)
    chance = random.Random(1)
    feed.learn([one | {"value": one["value"] * chance.choice([1, 1, -1])} for one in feed.records])
    assert feed.missed() == []


def test_a_lone_value_that_another_column_has_by_chance_changes_no_rule(feed):
    feed.one_field(INTEGER, lambda n: ({"A": size(n), "B": n}, size(n)))
    feed.partners.adapter_file("acme").write_text(field("value", "A", "integer"))
    assert feed.learn([{"value": 5}]).edits == []


def test_one_example_does_not_make_a_constant_of_a_value_that_is_nowhere(feed):
    feed.one_field(DECIMAL, lambda n: ({"A": size(n)}, "7"))
    assert "value is left unmapped: no rule gives its values." in feed.learn([3]).summary


def test_examples_from_another_file_teach_nothing(feed):
    feed.one_field(TEXT, lambda n: ({"value": tree(n)}, tree(n)))
    proposal = feed.learn([0, 7, {"id": "Q-1", "value": "Yew"}])
    assert "like no row of the file" in proposal.summary
    assert feed.missed() == []


def test_a_question_that_the_examples_leave_open_is_asked(feed):
    feed.one_field(
        DAY, lambda n: ({"A": f"{n % 3 + 1}/{1 if n % 2 else n % 3 + 1}/2024"}, f"2024-0{n % 3 + 1}-0{n % 3 + 1}")
    )
    with pytest.raises(AmbiguityError, match="The examples fit more than one reading") as raised:
        feed.learn([0, 2, 4])
    assert len(raised.value.choices) == 2


@pytest.mark.parametrize(
    ("spec", "make", "shown", "topic"),
    [
        (TEXT, lambda n: ({"A": tree(n), "B": tree(n + (n > 30))}, tree(n)), SHOWN, "column"),
        (TEXT, lambda n: ({}, "EUR"), [0], "constant"),
        (TEXT, lambda n: ({"Market": "Home" if n < 36 else "Abroad"}, "EUR"), SHOWN, "constant"),
        (
            DECIMAL,
            lambda n: ({"A": size(n), "Type": "Debit" if n < 36 else "Other"}, -size(n)),
            SHOWN,
            "sign",
        ),
        (
            DECIMAL,
            lambda n: ({"A": size(n), "Type": "XY"[n % 2] if n < 38 else "Z"}, size(n) * (-1) ** n),
            SHOWN,
            "sign",
        ),
        (
            INSTANT,
            lambda n: ({"A": f"{noon(n):%Y-%m-%d %H:%M}"}, noon(n).astimezone(UTC).isoformat()),
            [0, 1],
            "reading",
        ),
    ],
)
def test_what_the_examples_do_not_settle_is_a_guess(feed, spec, make, shown, topic):
    feed.one_field(spec, make)
    feed.learn(shown)
    assert feed.guesses == [("value", topic)]


@pytest.mark.parametrize(
    ("spec", "header", "meanings"), [(TEXT, "A", ["North", "South"]), (STATE, "Value", ["paid", "paid"])]
)
def test_a_code_that_no_example_shows_fails(feed, spec, header, meanings):
    codes = "XY" if len(set(meanings)) > 1 else "XX"
    feed.one_field(spec, lambda n: ({header: codes[n % 2] if n < 38 else "Z"}, meanings[n % 2]))
    feed.learn()
    assert feed.partners.source("acme").tallies["value"].failed == 2


def test_fields_that_the_examples_do_not_show_are_matched_as_without_them(feed):
    rows = [{"Ref": f"R{n + 10}", "Town": town(n), "Note": tree(n) if n > 1 else ""} for n in range(9)]
    records = [{"id": row["Ref"], "town": row["Town"], "note": row["Note"] or None} for row in rows]
    feed.deliver({"id": TEXT, "town": TEXT, "note": TEXT}, rows, records)
    feed.learn([{"id": "R10", "note": None}, {"id": "R11", "note": None}])
    assert feed.missed() == []


def test_examples_that_show_no_list_leave_its_key_to_the_matcher(feed):
    rows = [
        {"No": order["id"], "To": order["town"], "SKU": line["sku"], "Qty": line["qty"], "Unit": line["unit"]}
        for order in orders()
        for line in order["lines"]
    ]
    feed.deliver(ORDER, rows, list(orders()))
    feed.learn([{"id": order["id"], "town": order["town"]} for order in orders(5)])
    assert (feed.missed(), feed.adapter.key) == ([], ["id"])


def test_a_code_that_no_example_shows_is_looked_up_if_it_holds_a_member(feed):
    cells = {"open": "O", "paid": "P", "void": "Void by the clerk"}
    states = [["open", "paid"][n % 2] if n in SHOWN else list(cells)[n % 3] for n in range(40)]
    feed.one_field(STATE, lambda n: ({"A": cells[states[n]]}, states[n]))
    feed.learn()
    assert feed.missed() == []


def test_a_map_gets_no_key_that_the_examples_show_it_without(feed):
    rows = [
        {"Ref": f"R{n + 10}", "Attribute: Wood": tree(n), "Attribute: Town": town(n), "Listed": "YN"[n % 2]}
        for n in range(12)
    ]
    records = [{"id": row["Ref"], "attributes": {} if n % 2 else {"wood": tree(n)}} for n, row in enumerate(rows)]
    feed.deliver({"id": TEXT, "attributes": {"type": "object", "additionalProperties": TEXT}}, rows, records)
    feed.learn([0, 1, 2, 3, 5])
    assert (feed.missed(), list(feed.adapter.fields)) == ([], ["id", "attributes.wood"])


def test_examples_are_looked_for_in_a_further_delivery_too(feed):
    feed.one_field(DECIMAL, lambda n: ({"A": size(n), "Type": "XY"[n % 2]}, size(n) * (-1) ** n))
    later = feed.partners.root / "later.csv"
    later.write_text("Ref,Depot,A,Type\nL1,Oslo,71,X\nL2,Lima,82,Y\nL3,Lima,93,X\nL4,Oslo,64,Y\n")
    feed.partners.adapter_file("acme").write_text(field("id", "Ref") + field("value", "A", "decimal"))
    feed.learn([{"id": f"L{n}", "value": value} for n, value in enumerate([71, -82, 93, -64], 1)], sample="later")
    assert feed.missed() == []


def test_a_pinned_column_is_kept_and_the_examples_give_its_options(feed):
    feed.one_field(DECIMAL, lambda n: ({"A": size(n), "B": -size(n)}, -size(n)))
    feed.learn(pins={"A": ["value"]})
    assert (feed.missed(), feed.adapter.fields["value"].column) == ([], "A")


def test_a_column_that_is_left_out_is_not_read(feed):
    feed.one_field(DECIMAL, lambda n: ({"value": size(n), "B": -size(n)}, size(n)))
    feed.learn(pins={"value": []})
    assert (feed.missed(), feed.adapter.fields["value"].column) == ([], "B")


def test_a_fix_changes_only_the_rule_that_misses_and_keeps_its_options(feed):
    feed.one_field(DECIMAL, lambda n: ({"A": size(n), "Type": "XY"[n % 2]}, size(n) * (-1) ** n))
    before = "# Agreed with the partner.\n" + field("id", "Ref") + field("value", "A", "decimal", 'nulls = ["tbc"]')
    feed.partners.adapter_file("acme").write_text(before)
    feed.learn()
    assert feed.missed() == []
    assert feed.partners.adapter_file("acme").read_text().startswith(before.strip())
    assert feed.learn().edits == []


def test_a_column_that_is_named_for_a_member_beats_a_lookup_that_only_remembers(feed):
    def make(n):
        state = "void" if n % 9 == 7 else "open" if n % 4 == 2 else "paid"
        return {f"{one} at": day(n) if state == one else "" for one in ("void", "paid")}, state

    feed.one_field(STATE, make)
    feed.learn()
    assert feed.missed() == []


def test_figures_that_repeat_by_chance_are_not_looked_up(feed):
    feed.one_field(TEXT, lambda n: ({"A": size(n), "Kind": "VWXYZ"[n % 5]}, "17.50" if n % 35 == 0 else f"{n}.25"))
    assert "value is left unmapped" in feed.learn([0, 35, 1, 2, 3]).summary


def test_a_row_that_is_dropped_as_a_total_is_a_guess_since_no_example_can_show_it(feed):
    rows = [{"Day": day(n), "Item": tree(n), "Place": town(n), "Sum": n + 1} for n in range(8)]
    records = [{"item": row["Item"], "sum": row["Sum"]} for row in rows]
    total = {"Day": day(9), "Item": "Total", "Place": "Oslo", "Sum": 5}
    feed.deliver({"item": TEXT, "sum": NUMBER}, [*rows, total], records)
    feed.learn([0, 3, 5])
    assert (feed.partners.source("acme").records, [about for _, about in feed.guesses]) == (8, ["rows"])


@pytest.mark.parametrize(("shown", "guesses"), [([0, 7, 14], [("value", "column")]), ([0, 7, 35], [])])
def test_a_fix_settles_a_guess_only_if_the_examples_decide_it(feed, shown, guesses):
    feed.one_field(TEXT, lambda n: ({"A": tree(n), "B": tree(n + (n > 30))}, tree(n)))
    guess = '[[guesses]]\nfield = "value"\nabout = "column"\n'
    feed.partners.adapter_file("acme").write_text(field("id", "Ref") + field("value", "A") + guess)
    feed.learn(shown)
    assert feed.guesses == guesses


def test_a_confirmation_of_one_column_hides_no_doubt_about_the_next(feed):
    feed.one_field(TEXT, lambda n: ({"A": tree(n), "B": tree(n + (n > 30))}, tree(n)))
    confirmed = '[answers]\nconfirmed = { value = ["column"] }\n'
    feed.partners.adapter_file("acme").write_text(field("id", "Ref") + field("value", "Depot") + confirmed)
    feed.learn()
    assert (feed.guesses, feed.adapter.answers.confirmed) == ([("value", "column")], {})


def test_examples_are_found_beyond_the_sample_of_a_large_file(feed, monkeypatch):
    monkeypatch.setattr(sampling, "HEAD_RECORDS", 8)
    monkeypatch.setattr(sampling, "SPREAD_RECORDS", 8)
    feed.deliver(ORDER, [row for order in orders(60) for row in rows_of_lines(order)], list(orders(60)))
    feed.learn([31, 44, 57])
    assert feed.partners.source("acme").sample.height < 20
    assert feed.missed() == []


def test_a_search_that_runs_out_of_time_says_so_and_keeps_what_it_has(feed, monkeypatch):
    monkeypatch.setattr(limit, "MAX_SECONDS", 0)
    feed.one_field(*ONE_FIELD["joined columns"])
    assert "The search was stopped" in feed.learn().summary
    assert list(feed.adapter.fields) == ["id"]
