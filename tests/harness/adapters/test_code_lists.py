"""Which of `adapters/*.csv` are governed, and who may change them."""

import pytest

from driver import ADAPTER, CITY, FOUNDED
from ratchet.adapters.adapter import parse_adapter
from ratchet.adapters.brief import Overrides
from ratchet.adapters.briefing.disclosure import SHARED, Disclosure, disclosed_files
from ratchet.adapters.governance import AdapterGovernance, may_load
from ratchet.adapters.subject import open_source
from ratchet.core.change import Target
from ratchet.workspace.files import InMemory
from ratchet.workspace.workspace import Workspace

LIST = "adapters/cities.csv"
JOINING = f'[tables.cities]\nfile = "{LIST}"\n'


@pytest.mark.parametrize(
    ("adapter", "path", "expected"),
    [
        (JOINING, LIST, True),
        (JOINING, "adapters/other.csv", False),
        (JOINING, "adapters/own.py", False),
        ('[[steps]]\nfunction = "own:f"', "adapters/own.py", True),
        ('[fields."a.b"]\nrow_function = "own:f"', "adapters/own.py", True),
        ('[fields.a]\ncases = [{}, { function = "own:f" }]', "adapters/own.py", True),
        ('[fields.a]\ncases = [{ vocabulary = "./words.txt" }]', "words.txt", True),
        ('[fields.a.lookup]\nvocabulary = "words.txt"', "words.txt", False),
        ("steps = 1\ntables = [2]\nfields = { a = { cases = 3 } }", "adapters/own.py", False),
    ],
)
def test_what_an_adapter_may_load(adapter, path, expected):
    assert may_load(InMemory({ADAPTER: adapter.encode()}), "acme", path) is expected


@pytest.mark.parametrize(
    ("base", "changed", "by_person", "cause"),
    [
        ({}, {ADAPTER: JOINING, LIST: "a"}, False, ""),
        ({ADAPTER: JOINING, LIST: "a"}, {LIST: "b"}, False, ""),
        ({ADAPTER: JOINING, LIST: "a"}, {ADAPTER: "", LIST: "b"}, False, ""),
        ({LIST: "a"}, {ADAPTER: JOINING, LIST: "b"}, True, ""),
        ({LIST: "a"}, {ADAPTER: JOINING, LIST: "b"}, False, "only a person"),
        ({LIST: "a"}, {LIST: "b"}, True, "No adapter names"),
        ({}, {LIST: "a"}, False, "No adapter names"),
    ],
)
def test_only_a_code_list_is_in_scope(base, changed, by_person, cause):
    files = InMemory({path: text.encode() for path, text in base.items()})
    problems = AdapterGovernance().out_of_scope(files, changed, by_person=by_person)
    assert len(problems) == bool(cause) and cause in "".join(problems)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *[(line, True) for line in ("[[steps]]", 'do = "drop"', '[fields."lines[].sku"]', 'sign = "flip"', "[record]")],
        *[(line, False) for line in ('when = { a = "b" }', 'reason = "b"', 'on = "true"', 'do = "b"', "[steps.when]")],
        ('column = "a" # b', False),
    ],
)
def test_a_receipt_keeps_only_lines_that_quote_no_value(line, expected):
    assert AdapterGovernance().holds_no_data(ADAPTER, [line]) is expected


def test_a_csv_that_no_adapter_names_is_left_alone(onboarded):
    onboarded.write("adapters/notes.csv", "a\n")
    onboarded.commit("Keep notes")
    onboarded.ratchet("audit").ok()
    edits = [("adapters/notes.csv", "a", "b"), (ADAPTER, CITY, f"{CITY}# edited\n")]
    refused = onboarded.propose("fix", "acme", edits=edits)
    assert refused.code == 1 and "not a code list" in refused.text
    onboarded.write("adapters/partner.csv", "a\n")
    assert "no uncommitted edits" in onboarded.propose("fix", "acme", "--worktree").text


STEPS = f"""[tables.cities]
file = "{LIST}"

[[steps]]
do = "python"
function = "own:named"

[[steps]]
do = "join"
table = "cities"
on = {{ Attribute_4 = "City" }}

"""
SCRIPT = "def named(table):\n    return table.rename({'Attribute_6': 'Founded'})\n"
OWN_TEST = """import polars as pl
import ratchet

def test_the_steps_run():
    row = {f"Attribute_{number}": ["Halifax"] for number in range(1, 7)}
    assert ratchet.load_adapter("adapters/acme.toml").apply(pl.DataFrame(row)).records["city"][0] == "Halifax"
"""


def test_a_code_list_and_a_script_go_through_the_gate_and_stay_under_it(onboarded):
    onboarded.git("rm", "-r", "gold")  # It names the columns as the file has them.
    onboarded.commit("Do without gold")
    cities = sorted({line.split(",")[3] for line in onboarded.read("sources/acme.csv").splitlines()[1:]} - {""})
    onboarded.write(LIST, "\ufeffCity,Name\r\n" + "".join(f"{city},{city}\r\n" for city in cities))
    onboarded.write("adapters/own.py", SCRIPT)
    onboarded.write("tests/adapters/test_own.py", OWN_TEST)
    onboarded.replace(ADAPTER, "[fields.id]", f"{STEPS}[fields.id]")
    onboarded.replace(
        ADAPTER, CITY, CITY.replace("Attribute_4", "cities.Name") + FOUNDED.replace("Attribute_6", "Founded")
    )
    onboarded.propose("fix", "acme", "--worktree").ok()
    onboarded.approve()
    assert not onboarded.git("status", "--porcelain")

    onboarded.replace(LIST, "Halifax,Halifax", "Halifax,")
    assert f"{LIST} differs" in onboarded.ratchet("run", "acme", "--output", onboarded.outside / "out.jsonl").text
    onboarded.commit("Edit the code list by hand")
    assert onboarded.ratchet("audit").code == 1
    onboarded.ratchet("adopt", "--reason", "Halifax is closed").ok()
    onboarded.ratchet("audit").ok()


def test_an_agent_sees_its_own_code_list_and_hears_nothing_from_another(onboarded):
    onboarded.write(LIST, "City\nHalifax\n")
    onboarded.write("adapters/theirs.csv", "City\nLyon\n")
    onboarded.replace(ADAPTER, "[fields.id]", f"{JOINING}[fields.id]")
    onboarded.commit("Add code lists")
    target = Target(track="adapter", action="fix", name="acme")
    brief = open_source(Workspace.find(onboarded.root), target, Overrides(), []).brief
    assert disclosed_files(brief) == [ADAPTER, LIST]
    disclosure = Disclosure(brief, [], [], [])
    for path, why in ((LIST, None), ("adapters/theirs.csv", SHARED)):
        adapter = parse_adapter(onboarded.read(ADAPTER).replace(LIST, path), ADAPTER, brief.schema)
        assert disclosure.withheld(adapter, brief.files).why("city") == why
