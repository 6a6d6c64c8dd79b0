import pytest
from rich.cells import cell_len

from driver import rule
from ratchet.adapters.answers import Answers

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
STATUS = {"enum": ["open", "closed"]}
COLUMNS = {
    "id": ["A1", "A2", "A3", "A4"],
    "one": ["Ada", "Bo", "Cy", "Di"],
    "two": ["Rome", "Oslo", "Bern", "Riga"],
    "sum": ["10", "20", "30", "40"],
    "kind": ["P", "Q", "P", "open"],
}


def guess(field, about, probability=0.5):
    return f'[[guesses]]\nfield = "{field}"\nabout = "{about}"\nprobability = {probability}\n\n'


@pytest.fixture
def shop(partners):
    """Gives `shop` an adapter. The result's attribute `now` reads the source as it then is."""

    def shop(fields, adapter, columns=COLUMNS, **keywords):
        partners.use_schema({"id": TEXT, **fields}, **keywords)
        partners.write_columns("shop", columns)
        partners.adapter_file("shop").write_text(rule("id", "id") + adapter)

    shop.now = lambda: partners.source("shop")
    return shop


@pytest.mark.parametrize(
    ("given", "column", "answers", "may_lose"),
    [
        ('"one"', "one", Answers(confirmed={"city": ["column"]}), []),
        ('"two"', "two", Answers(confirmed={"city": ["column"]}), ["shop.city"]),
        (("another", "KIN"), "kind", Answers(confirmed={"city": ["column"]}), ["shop.city"]),
        ("no column", None, Answers(no_column=["city"]), ["shop.city"]),
    ],
)
def test_a_guessed_column_is_settled_and_not_asked_about_again(shop, answer, given, column, answers, may_lose):
    shop({"city": TEXT}, rule("city", "one") + guess("city", "column"))
    person = answer(given)
    assert '"Rome", "Oslo", "Bern"' in person.screens[0]
    assert person.outcome.may_lose == may_lose
    source = shop.now()
    assert (source.mapping.get("city"), source.adapter.answers, source.adapter.guesses) == (column, answers, [])
    again = answer()
    assert (again.screens, again.outcome.proposal.edits) == ([], [])


def test_the_most_doubtful_come_first_and_skipped_ones_stay_guesses(shop, answer):
    rules = rule("name", "one") + rule("city", "two") + rule("note", "kind")
    guesses = guess("name", "column", 0.8) + guess("city", "column", 0.4) + guess("note", "column", 0.85)
    shop({"name": TEXT, "city": TEXT, "note": TEXT}, rules + guesses)
    person = answer(None, "(the guess)")
    assert [screen.split()[3] for screen in person.screens] == ["city?", "name?", "note?"]
    assert [one.field for one in shop.now().adapter.guesses] == ["city", "note"]
    assert [screen.split()[3] for screen in answer(only="note").screens] == ["note?"]


def test_a_field_that_loses_its_guessed_column_is_asked_about_next(shop, answer):
    guesses = guess("city", "column", 0.3) + guess("name", "column")
    shop({"name": TEXT, "city": TEXT}, rule("name", "two") + rule("city", "one") + guesses, required=["name"])
    person = answer(("another", "nowhere"), ("another", "d"), "now the guess for name", '"one"')
    assert 'No header has "nowhere"' in person.told[0] and '"id" or "kind"' in person.told[1]
    assert shop.now().mapping == {"id": "id", "name": "one", "city": "two"}


def test_a_chosen_column_that_nobody_explains_is_not_proposed(shop, answer):
    shop({"born": {"type": "string", "format": "date"}}, "", required=["born"])
    person = answer(("another", "one"), None)
    assert '"Ada"' in person.screens[1]
    assert person.outcome.proposal.edits == []


def test_a_guessed_constant_can_be_confirmed(shop, answer):
    shop({"city": TEXT}, '[fields.city]\nconstant = "Rome"\nnormalizer = "text"\n' + guess("city", "constant"))
    answer('"Rome" in every record')
    assert shop.now().adapter.answers.confirmed == {"city": ["constant"]}


@pytest.mark.parametrize(
    ("spec", "normalizer", "answers", "values"),
    [
        (STATUS, "enum", ["closed", "no value"], ["closed", None, "closed", "open"]),
        (STATUS, "enum", ["invalid", "open"], [None, "open", None, "open"]),
        ({"type": "boolean"}, "boolean", ["true", "false", "no value"], [True, False, True, None]),
        (
            {"enum": ["open", *(f"kind {number}" for number in range(20))]},
            "enum",
            [("another", "kind 99"), ("another", "kind 19"), "no value"],
            ["kind 19", None, "kind 19", "open"],
        ),
    ],
)
def test_each_unknown_code_is_asked_about_once(shop, answer, spec, normalizer, answers, values):
    shop({"status": spec}, rule("status", "kind", normalizer))
    person = answer(*answers)
    assert person.screens[0].startswith('What does "P" mean for status? It is in 2 rows.')
    assert (shop.now().values["status"].to_list(), person.outcome.may_lose) == (values, [])
    assert answer().screens == []


@pytest.mark.parametrize(
    ("answers", "lookup", "guesses"),
    [
        (["yes"], {"P": "open", "Q": "closed"}, 0),
        (["no:", "closed", "open"], {"P": "closed", "Q": "open"}, 0),
        (["no:", "closed"], {"P": "closed", "Q": "closed"}, 1),
    ],
)
def test_a_guessed_lookup_is_settled_once_every_code_is(shop, answer, answers, lookup, guesses):
    guessed = rule("status", "kind", "enum") + 'lookup = { P = "open", Q = "closed" }\n' + guess("status", "lookup")
    shop({"status": STATUS}, guessed)
    answer(*answers)
    adapter = shop.now().adapter
    assert (adapter.fields["status"].lookup, len(adapter.guesses)) == (lookup, guesses)


@pytest.mark.parametrize(
    ("options", "given", "values"),
    [
        ('cases = [{ when = { kind = "P" }, sign = "negative" }, {}]', "as guessed", [-10, 20, -30, 40]),
        ('cases = [{ when = { kind = "P" }, sign = "negative" }, {}]', "other way", [10, -20, 30, -40]),
        ('sign = "flip"', "other way", [10, 20, 30, 40]),
    ],
)
def test_a_guessed_sign_is_shown_both_ways(shop, answer, options, given, values):
    shop({"total": NUMBER}, f"{rule('total', 'sum', 'number')}{options}\n{guess('total', 'sign')}")
    screen = answer(given).screens[0]
    assert "-> -10" in screen and "-> 10" in screen
    assert (shop.now().values["total"].to_list(), shop.now().adapter.guesses) == (values, [])


@pytest.mark.parametrize(("given", "records"), [("yes: 4 rows are 3 records", 3), ("no:", 4)])
def test_a_guessed_key(shop, answer, given, records):
    columns = {"part": ["w", "x", "y", "z"], "id": ["A1", "A2", "A3", "A2"]}
    shop({}, '[record]\nkey = ["id"]\n' + guess("id", "key"), columns)
    assert '"A2" | "x"\n    "A2" | "z"' in answer(given).screens[0]
    assert (shop.now().records, shop.now().adapter.guesses) == (records, [])


@pytest.mark.parametrize(("given", "rows", "column"), [("yes", 4, "figure"), ("no:", 2, "total")])
def test_a_guessed_reshaping(shop, answer, given, rows, column):
    step = '[[steps]]\ndo = "unpivot"\ncolumns = ["total", "tax"]\nnames_to = "what"\nvalues_to = "figure"\n\n'
    adapter = step + rule("total", "figure", "number") + guess("total", "rows") + guess("id", "rows")
    shop({"total": NUMBER}, adapter, {"id": ["A1", "A2"], "total": ["1", "2"], "tax": ["3", "4"]})
    assert len(answer(given).screens) == 1
    source = shop.now()
    assert (source.rows, source.mapping["total"], source.adapter.guesses) == (rows, column, [])


def test_a_doubted_default_offers_the_column_that_may_hold_the_field(shop, answer):
    columns = {"id": COLUMNS["id"], "stage": ["P", "Q", "P", "P"]}
    shop({"status": STATUS | {"default": "open"}}, guess("status", "default"), columns)
    answer('"stage"', "closed", "open")
    assert shop.now().values["status"].to_list() == ["closed", "open", "closed", "closed"]
    assert shop.now().adapter.guesses == []


@pytest.mark.parametrize("topic", ["cases", "reading"])
def test_a_guessed_rule_shows_its_values_to_be_confirmed(shop, answer, topic):
    cases = 'cases = [{ when = { kind = "P" }, scale = 10 }, {}]\n'
    shop({"total": NUMBER}, rule("total", "sum", "number") + cases + guess("total", topic))
    assert 'sum "10", kind "P" -> 100' in answer("yes").screens[0]
    assert (shop.now().adapter.answers.confirmed, answer().screens) == ({"total": [topic]}, [])


def test_a_typed_value_finds_the_column_and_the_rule_and_is_an_example(shop, answer):
    columns = COLUMNS | {"when": ["03/04/2024", "05/06/2024", "07/08/2024", "09/10/2024"]}
    columns["paid"] = ["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-04"]
    shop(
        {"born": {"type": "string", "format": "date"}}, rule("born", "paid", "date") + guess("born", "column"), columns
    )
    typed = [("right value", text) for text in ("soon", "1999-01-01", "2024-03-04")]
    person = answer(*typed, "yes")
    assert "write dates as 2024-01-31" in person.told[0] and "finds no rule" in person.told[1]
    assert (str(shop.now().values["born"][1]), shop.now().adapter.guesses) == ("2024-05-06", [])
    assert [one.values for one in person.outcome.overrides.examples.records] == [{"id": "A1", "born": "2024-03-04"}]


def test_a_rule_for_a_typed_value_is_a_guess_until_its_values_are_confirmed(shop, answer):
    shop({"city": TEXT}, rule("city", "one") + guess("city", "column"))
    answer(("right value", "Rome"), None)
    assert (shop.now().mapping["city"], [one.about for one in shop.now().adapter.guesses]) == ("two", ["reading"])


def test_the_values_typed_for_one_record_are_one_example(shop, answer):
    shop({"name": TEXT, "city": TEXT}, "", required=["name", "city"])
    person = answer(("right value", "Rome"), "yes", ("right value", "Ada"), "yes")
    [example] = person.outcome.overrides.examples.records
    # Which of the two fields is asked about first depends on the fitted weights.
    assert (example.values["id"], {example.values["name"], example.values["city"]}) == ("A1", {"Ada", "Rome"})


def test_a_further_typed_value_corrects_the_rule_of_an_item(shop, answer):
    lines = {"type": "array", "items": {"type": "object", "properties": {"city": TEXT}}}
    columns = COLUMNS | {
        "id": ["A1", "A1", "A2", "A3"],
        "one": ["Rome", "Bo", "Cy", "Di"],
        "two": ["Rome", "Oslo", "Bern", "Riga"],
    }
    adapter = rule('"lines[].city"', "sum") + '[record]\nkey = ["id"]\n' + guess("lines[].city", "column")
    shop({"lines": lines}, adapter, columns)
    answer(("right value", "Rome"), ("correct A", "Oslo"), "yes")
    assert (shop.now().mapping["lines[].city"], shop.now().records) == ("two", 3)


def test_onboarding_offers_the_fields_for_which_nothing_was_found(partners, answer):
    partners.use_schema({"id": TEXT, "currency": {"enum": ["EUR", "USD"]}, "rate": NUMBER})
    partners.write_columns("shop", {"id": COLUMNS["id"]})
    person = answer("currency", ("every record", "pesos"), ("every record", "USD"), "no")
    assert "Nothing was found for 1 field" in person.screens[-1] and "cannot be used" in person.told[0]
    assert (partners.source("shop").values["currency"].to_list(), answer().screens) == (["USD"] * 4, [])


def test_a_screen_fits_and_keeps_cells_as_text(shop, answer):
    header = "[bold]" + "漢" * 60
    shop({"city": TEXT}, rule("city", header) + guess("city", "column"), {"id": ["A1"], header: ["\x1b[2J\u202e"]})
    screen = answer().screens[0]
    assert "[bold]" in screen and r"\u001b[2J\u202e" in screen
    assert max(map(cell_len, screen.splitlines())) <= 80


def test_the_rows_that_guessed_steps_drop_are_shown(partners, answer):
    partners.use_schema({"item": TEXT, "total": NUMBER})
    rows = [[f"2024-01-1{day}", f"Item {day}", "Shop", str(day)] for day in range(1, 7)]
    partners.write("shop", ["day", "item", "place", "total"], *rows, ["Transactions Total", "", "", "99.50"])
    assert 'They drop 1 row:\n    "Transactions Total"' in answer("yes").screens[0]


def test_a_value_that_no_rule_gives_is_refused_beside_a_blank_column(shop, answer):
    shop({"city": TEXT}, "", COLUMNS | {"spare": [""] * 4}, required=["city"])
    assert 'no rule that gives "Paris"' in answer(("right value", "Paris")).told[0]


def test_to_refuse_the_steps_keeps_a_key_that_needs_none(shop, answer):
    step = '[[steps]]\ndo = "fill-down"\ncolumns = ["one"]\n\n'
    columns = {"id": ["A1", "A1", "A2"], "one": ["Ada", "", "Bo"]}
    adapter = step + rule("name", "one") + '[record]\nkey = ["id"]\n' + guess("name", "rows")
    shop({"name": TEXT}, adapter, columns)
    answer("no:")
    assert (shop.now().adapter.steps, shop.now().records) == ([], 2)


def test_a_member_that_is_typed_for_one_record_is_looked_up_in_the_only_column_of_codes(shop, answer):
    shop({"status": STATUS}, "", {"id": COLUMNS["id"], "x": ["P", "Q", "P", "Q"]}, required=["status"])
    answer(("right value", "closed"), "open", "yes")
    assert shop.now().values["status"].to_list() == ["closed", "open", "closed", "open"]
