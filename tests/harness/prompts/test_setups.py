"""Whatever decides a prompt's replies needs a receipt."""

import pytest

from ratchet.prompts.setups import read_setups
from ratchet.workspace.files import InMemory

FILES = {
    "ratchet.toml": '[prompts.a]\nrunner = "app.run:ask"\nconfig = "settings:of"\ndepends = ["./index/"]\n',
    "app/run.py": "import json, shared.words\nfrom . import near\ndef ask(text):\n    from .deep import late\n",
    "app/near.py": "this is not Python",
    "app/deep/late.py": "from ..far import *",
    "app/far.py": "",
    "app/unused.py": "",
    "shared/__init__.py": "",
    "shared/words.py": "",
    "settings.py": "def of(name):\n    return {'base': 'wrap:text'}\n",
    "wrap.py": "",
    "index/one.txt": "",
}


def test_a_setup_has_every_module_that_its_functions_import_and_every_file_that_it_depends_on():
    setup = read_setups(InMemory({path: text.encode() for path, text in FILES.items()}))["a"]
    assert setup.files.keys() == FILES.keys() - {"ratchet.toml", "app/unused.py"}


@pytest.mark.parametrize("config", ["prompts = 1", "prompts.a = 1", "prompts.a.model = 1", "[", "prompts.a.data = 'x'"])
def test_a_broken_config_has_no_setup(config):
    assert read_setups(InMemory({"ratchet.toml": config.encode()})) == {}


def codes(space, base):
    return [space.ratchet(*command.split()).code for command in ("audit", "check", f"check --base {base}")]


def test_a_change_of_model_fails_the_audit_and_the_check_until_it_is_adopted(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.replace("ratchet.toml", '"small"', '"cheap"')
    assert codes(intent, base) == [0, 1, 1]
    intent.commit("Save money")
    assert codes(intent, base) == [1, 1, 1]
    assert "ratchet.toml#prompts.intent" in intent.ratchet("audit").text
    intent.ratchet("adopt", "intent", "--reason", "The old one is retired").ok()
    intent.assert_history_holds(base)


def test_a_climb_does_not_excuse_an_earlier_change_of_model(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.configure(model='system = "Be kind."')
    intent.climb("skill=85").ok()
    intent.approve()
    assert [intent.ratchet(*command.split()).code for command in ("audit", f"check --base {base}")] == [1, 1]
    intent.ratchet("adopt", "--reason", "On purpose").ok()
    assert codes(intent, base) == [0, 0, 0]


def test_a_squash_of_a_hand_edit_a_climb_and_an_adoption_is_covered(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.write("prompts/intent.md", "skill=61\n{input}\n")
    intent.commit("Edit by hand")
    intent.ratchet("adopt", "--reason", "A typo").ok()
    intent.climb("skill=85").ok()
    intent.approve()
    intent.git("reset", "--soft", base)
    intent.commit("Squash")
    assert codes(intent, base) == [0, 0, 0]


def test_a_link_or_a_submodule_counts_by_where_it_points(intent):
    intent.write("v1/one.txt", "")
    intent.write("v2/one.txt", "")
    (intent.root / "index").symlink_to("v1")
    (intent.root / "docs").mkdir()
    intent.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},docs")
    intent.configure('depends = ["index", "docs"]')
    intent.ratchet("adopt", "--reason", "Set up").ok()
    base = intent.git("rev-parse", "HEAD")
    assert codes(intent, base) == [0, 0, 0]
    (intent.root / "index").unlink()
    (intent.root / "index").symlink_to("v2")
    intent.commit("Use another index")
    assert codes(intent, base) == [1, 1, 1]


def test_limits_and_prices_need_no_receipt(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.configure("budget.calls = 9000", model="retries = 1, price = { input = 1, output = 2 }")
    assert codes(intent, base) == [0, 0, 0]


def test_a_module_that_the_base_function_imports_needs_a_receipt_and_an_ignored_file_does_not(intent):
    intent.write("wrap.py", "from words import HEADER\ndef text(prompt):\n    return HEADER + prompt\n")
    intent.write("words.py", "HEADER = 'Hello. '\n")
    intent.write(".gitignore", "index.bin\n")
    intent.write("index.bin", "one")
    intent.configure('base = "wrap:text"', 'depends = ["index.bin"]')
    intent.ratchet("adopt", "--reason", "Set up").ok()
    base = intent.git("rev-parse", "HEAD")
    intent.write("index.bin", "two")
    intent.write("other.py", "")
    intent.commit("Add other code")
    assert codes(intent, base) == [0, 0, 0]
    intent.write("words.py", "HEADER = 'Goodbye. '\n")
    intent.commit("Edit by hand")
    assert codes(intent, base) == [1, 1, 1]


def test_naming_the_first_model_needs_no_receipt(intent):
    intent.ratchet("prompt", "new", "other", "--data", "gold/intent.jsonl").ok()
    base = intent.git("rev-parse", "HEAD")
    intent.configure('runner = "scripted_model:run"')
    assert codes(intent, base) == [0, 0, 0]
    intent.configure('base = "textwrap:dedent"')
    assert codes(intent, base)[:2] == [1, 1]


def test_a_prompt_that_a_branch_adds_is_held_to_its_first_model(intent):
    base = intent.git("rev-parse", "HEAD")
    intent.ratchet("prompt", "new", "other", "--data", "gold/intent.jsonl", "--runner", "scripted_model:run").ok()
    intent.configure('base = "textwrap:dedent"')
    assert codes(intent, base) == [1, 1, 1]


def test_replies_are_cached_only_as_long_as_the_files_that_they_depend_on_stay(intent, model):
    intent.write("index/one.txt", "one")
    intent.configure('depends = ["index"]')
    rows = intent.measure().ok().json["rows"]
    intent.measure().ok()
    assert len(model.requests) == rows
    intent.write("index/two.txt", "two")
    assert "index/two.txt is not as it was committed" in intent.measure().text
    intent.commit("Grow the index")
    intent.measure().ok()
    assert len(model.requests) == 2 * rows
