"""Which of `adapters/*.csv` are governed, and who may change them."""

import pytest

from driver import ADAPTER, CITY
from ratchet.adapters.governance import AdapterGovernance, may_load
from ratchet.workspace.files import InMemory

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
