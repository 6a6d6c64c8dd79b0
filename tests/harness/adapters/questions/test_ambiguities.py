import pickle

import pytest

from ratchet.workspace.errors import AmbiguityError

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
DATE, TIME = {"type": "string", "format": "date"}, {"type": "string", "format": "date-time"}


def first_value(partners):
    return str(partners.source("shop").values["due"][0])


@pytest.mark.parametrize(
    ("spec", "text", "answers", "shown", "value"),
    [
        (DATE, "id,due\na,03/04/2024\nb,05/05/2024", ["month-first"], '"03/04/2024" -> "2024-04-03"', "2024-03-04"),
        (NUMBER, 'id,due\na,"1,250"\nb,"2,500"', ["decimal comma"], '"1,250" -> 1250', "1.25"),
        (DATE, "id,due\na,14 March\nb,20 April", [("year", "2021")], "give the year", "2021-03-14"),
        (TEXT, "id,due,due\na,x,y\nb,z,w", ["due#2"], '"x" -> "x"', "y"),
        (TEXT, "id,due,note\na,x,1\nb,y\nc,z,3", ["blank"], '"b" | "y"', "x"),
        (TEXT, "id;note|due\na;x|y\nb;z|w", ["pipe"], '"a" | "x|y"', "y"),
    ],
)
def test_an_ambiguity_shows_real_values_and_takes_an_answer(partners, answer, spec, text, answers, shown, value):
    partners.use_schema({"due": spec})
    (partners.root / "shop.csv").write_text(f"{text}\n")
    assert shown in answer(*answers).screens[0]
    assert first_value(partners) == value


def test_each_ambiguity_is_shown_although_another_is_still_open(partners, answer):
    partners.use_schema({"due": DATE, "total": NUMBER})
    partners.write("shop", ["due", "total"], ["03/04/2024", "1,250"], ["05/06/2024", "2,500"])
    person = answer("day-first", "decimal point")
    assert ["->" in screen for screen in person.screens] == [True, True]
    assert person.outcome.overrides.settings == {"due": {"formats": "%d/%m/%Y"}, "total": {"decimal": "."}}
    assert answer().screens == []


def test_an_answer_that_does_not_work_is_asked_for_again(partners, answer):
    partners.use_schema({"due": TIME})
    partners.write("shop", ["due"], ["2024-01-15 12:00 XQT"], ["2024-01-16 13:00 XQT"])
    person = answer(("time zone", "Mars/Olympus"), ("time zone", "+02:00"))
    assert "cannot be used" in person.told[0]
    assert first_value(partners).startswith("2024-01-15 10:00")


def test_an_ambiguity_that_is_left_open_stops_as_it_does_without_a_terminal(partners, answer):
    partners.use_schema({"due": DATE})
    partners.write("shop", ["due"], ["03/04/2024"])
    with pytest.raises(AmbiguityError, match=r"--set due\.formats") as stopped:
        answer(None)
    assert pickle.loads(pickle.dumps(stopped.value)).choices == stopped.value.choices


def test_an_answer_takes_the_place_of_a_pin(partners, answer):
    partners.use_schema({"due": TEXT})
    partners.write("shop", ["note", "x", "x"], ["a", "b", "c"])
    person = answer("x#2", pins={"note": [], "x": ["due"]})
    assert person.outcome.overrides.pins == {"note": [], "x#2": ["due"]}


@pytest.mark.parametrize(("answers", "name", "guessed"), [(["cp1250"], "Sřren", False), ([], "Søren", True)])
def test_a_guessed_encoding_is_shown_in_each_spelling(partners, answer, answers, name, guessed):
    partners.use_schema({"due": TEXT})
    (partners.root / "shop.csv").write_bytes("id,due\n1,Søren\n2,Müller og Bæk\n3,på Ærø\n".encode("cp1252"))
    assert '"Søren"' in answer(*answers).screens[0]
    assert (first_value(partners), partners.source("shop").adapter.read.guessed) == (name, guessed)


def test_a_row_that_may_be_no_record_is_shown(partners, answer):
    partners.use_schema({"item": TEXT, "total": NUMBER})
    rows = [[f"2024-01-1{day}", f"Item {day}", "Shop", str(day)] for day in range(1, 7)]
    partners.write("shop", ["day", "item", "place", "total"], *rows, ["Transactions Total", "", "", "99.50"])
    assert '"Transactions Total"' in answer("skip such rows", read={"odd_rows": "ask"}).screens[0]
    assert partners.source("shop").records == 6
