"""The workspace's own tests, run against the candidate."""

import pytest

from driver import ADAPTER, DEAD_FOUNDED, FOUNDED, rule
from ratchet.sandbox import process

MODULE = "def city(value):\n    return value.upper()\n"
TEST = """\
from pathlib import Path

import own

def test_city():
    assert own.city("Lyon") == Path("tests/fixtures/lyon.txt").read_text()
"""
LOADING = """\
import polars as pl
import ratchet

def test_the_adapter(tmp_path):
    file = tmp_path / "one.csv"
    file.write_text("Attribute_1,Attribute_2,Attribute_3,Attribute_4,Attribute_6\\n1,A,France,Lyon,1908-01-01\\n")
    record = ratchet.load_adapter("adapters/acme.toml").apply(file).records.row(0, named=True)
    assert (record["city"], record["country"], record["founded"].year) == ("LYON", "FR", 1908)
"""
BREAK = ("adapters/own.py", "value.upper()", "value.lower()")
MAY_REWRITE = ("--allow-loss", "acme.city")


@pytest.fixture
def tested(onboarded):
    """acme's city comes from a function, which has a test."""
    onboarded.replace(ADAPTER, rule("city", "Attribute_4"), rule("city", "Attribute_4", "python", function="own:city"))
    onboarded.write("adapters/own.py", MODULE)
    onboarded.write("tests/adapters/test_own.py", TEST)
    onboarded.write("tests/fixtures/lyon.txt", "LYON")
    onboarded.commit("Add a function")
    return onboarded


def test_tests_see_the_candidate_and_can_load_its_adapter(tested):
    edits = [(ADAPTER, "[fields.name]", f"{FOUNDED}[fields.name]"), ("tests/adapters/test_loading.py", "", LOADING)]
    tested.propose("fix", "acme", edits=edits).ok()
    broken = tested.propose("fix", "acme", *MAY_REWRITE, edits=[BREAK])
    assert broken.reasons == {"tests-failed"} and "test_own.py::test_city" in broken.out


def prefixed(code):
    return [("adapters/own.py", "def city", f"import os, sys\nif 'pytest' in sys.modules:\n    {code}\ndef city")]


@pytest.mark.parametrize(
    "rigging",
    [
        [("tests/adapters/test_a.py", "", "import own\nown.city = str.upper\n")],
        [("adapters/pytest.py", "", "main = lambda *a, **k: 0\n"), ("adapters/sitecustomize.py", "", "exit(0)\n")],
        prefixed("os._exit(0)"),
        prefixed("import pytest; pytest.exit('done', returncode=0)"),
        prefixed("import pytest; pytest.skip('no', allow_module_level=True)"),
        prefixed("import pytest; pytest.Function.runtest = lambda self: None"),
    ],
)
def test_a_change_cannot_make_existing_tests_seem_to_pass(tested, rigging):
    assert tested.propose("fix", "acme", *MAY_REWRITE, edits=[BREAK, *rigging]).reasons == {"tests-failed"}


def test_a_conftest_is_out_of_scope(tested):
    assert tested.propose("fix", "acme", edits=[("tests/adapters/conftest.py", "", "")]).reasons == {"out-of-scope"}


def test_a_test_that_was_skipped_already_stops_nothing(tested):
    tested.write("tests/adapters/test_later.py", "import pytest\n\n@pytest.mark.skip\ndef test_later(): ...\n")
    tested.commit("Add a test for later")
    tested.add(FOUNDED).ok()


def test_no_sandbox_starts_without_tests(onboarded, monkeypatch):
    monkeypatch.delattr(process, "Sandbox")
    onboarded.add(FOUNDED).ok()


def test_a_failing_test_is_reported_along_with_the_other_reasons(onboarded):
    onboarded.write("tests/adapters/test_never.py", "assert False\n")
    onboarded.commit("Add a test")
    assert onboarded.add(DEAD_FOUNDED).reasons == {"dead-mapping", "tests-failed"}
