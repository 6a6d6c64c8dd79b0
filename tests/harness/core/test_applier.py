from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver import ADAPTER, FOUNDED
from ratchet.adapters.subject import file_scope
from ratchet.core.applier import apply
from ratchet.core.change import FileScope
from ratchet.core.proposal import Edit
from ratchet.workspace.files import Folder, Overlay
from ratchet.workspace.protection import Protection

TEXTS = {ADAPTER: "one two two aaa", "adapters/legacy.py": "old", "tests/adapters/test_old.py": "old"}
BASE = Overlay(Folder(Path("/nonexistent")), {path: text.encode() for path, text in TEXTS.items()})
PROTECTION = Protection.of({"schema": "schema.json", "protect": {"read": ["!gold/"], "write": ["adapters/legacy.py"]}})


def applied(*edits, files=None):
    rows = [Edit(file=file, old_string=old, new_string=new) for file, old, new in edits]
    return apply(rows, BASE, files or file_scope("acme"), PROTECTION, lambda path: False)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ((ADAPTER, "three", "x"), "bad-edit"),
        ((ADAPTER, "two", "x"), "bad-edit"),
        ((ADAPTER, "aa", "x"), "bad-edit"),
        ((ADAPTER, "", "x"), "bad-edit"),
        (("adapters/new.py", "x", "y"), "bad-edit"),
        (("adapters/new.py", "", "\0"), "bad-edit"),
        (("adapters/other.toml", "", "x"), "out-of-scope"),
        (("adapters/legacy.py", "old", "x"), "out-of-scope"),
        (("adapters/LEGACY.py", "", "x"), "out-of-scope"),
        (("adapters/../gold/acme.json", "", "x"), "out-of-scope"),
        (("adapters/deep/x.py", "", "x"), "out-of-scope"),
        (("nested/adapters/x.py", "", "x"), "out-of-scope"),
        (("/adapters/x.py", "", "x"), "out-of-scope"),
        (("adapters\\x.py", "", "x"), "out-of-scope"),
        (("tests/adapters/test_old.py", "old", "x"), "out-of-scope"),
        (("tests/adapters/test_OLD.py", "", "x"), "out-of-scope"),
        (("tests/adapters/conftest.py", "", "x"), "out-of-scope"),
    ],
)
def test_one_bad_edit_refuses_all(edit, code):
    result = applied(("adapters/fine.py", "", "x"), edit)
    assert (result.files, [reason.code for reason in result.reasons]) == ({}, [code])


@pytest.mark.parametrize(
    "path", ["gold/x", "GOLD/x", "Receipts/x", "ratchet.toml", "Schema.JSON", ".git/config", ".env"]
)
def test_protection_outranks_the_scope_in_any_letter_case(path):
    assert "protected" in applied((path, "", "x"), files=FileScope(change=[path])).reasons[0].message


def test_a_write_protected_file_can_still_be_read():
    assert PROTECTION.write.match("adapters/legacy.py")
    assert not PROTECTION.read.match("adapters/legacy.py")


@given(
    st.lists(
        st.tuples(
            st.sampled_from([ADAPTER, ADAPTER, "adapters/new.py", "gold/acme.json", "../x"]),
            st.sampled_from(["", "one", "two", "aaa", "x"]),
            st.sampled_from(["", "x", "one", "y"]),
        ),
        max_size=4,
    )
)
def test_the_applier_gives_every_edit_or_none(edits):
    texts, valid = dict(TEXTS), True
    for file, old, new in edits:
        text = texts.get(file, "")
        valid &= file.startswith("adapters/") and (text.count(old) == 1 if old else not text)
        texts[file] = text.replace(old, new) if old else new
    result = applied(*edits)
    assert bool(result.reasons) != valid
    assert result.files == ({file: text for file, text in texts.items() if TEXTS.get(file) != text} if valid else {})


@pytest.mark.parametrize("committed", [True, False])
def test_a_symlink_leads_no_edit_into_gold(onboarded, committed):
    (onboarded.root / "adapters/link.py").symlink_to("../gold/acme.json")
    if committed:
        onboarded.commit("Add a link")
    edits = [("adapters/link.py", "", "x"), (ADAPTER, "[fields.name]", f"{FOUNDED}[fields.name]")]
    assert onboarded.propose("fix", "acme", edits=edits).reasons == {"out-of-scope"}


def test_an_adapter_cannot_load_gold_as_its_vocabulary(onboarded):
    onboarded.write("gold/cities.txt", "Halifax\n")
    onboarded.commit("Add gold")
    edit = (
        ADAPTER,
        '"Attribute_4"\nnormalizer = "text"',
        '"Attribute_4"\nnormalizer = "enum"\nvocabulary = "gold/cities.txt"',
    )
    assert onboarded.propose("fix", "acme", edits=[edit]).reasons == {"bad-edit"}
