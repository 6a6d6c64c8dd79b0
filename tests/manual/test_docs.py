"""The manual is held to the product."""

import json
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import polars as pl
import pytest

from driver import DEAD_FOUNDED, FOUNDED, PROJECT, Space
from ratchet.links.evidence import LinkReceipt
from ratchet.links.matching.rules import Comparison
from ratchet.links.matching.signs import SIGNS
from ratchet.links.rules import LinkRules, MergeRule, parse_rules
from ratchet.tracks import TRACKS, import_part
from ratchet.workspace.config import SharedConfig, parse_config

GENERATOR = runpy.run_path(str(PROJECT / "docs/generate.py"))
HELPS = dict(GENERATOR["helps"]())
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


def test_the_readmes_commands_reach_an_approved_adapter(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path.home() / ".gitconfig"))
    monkeypatch.setenv("HOME", str(home))
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    for name, target in {
        ".venv": sys.prefix,
        "schema.json": PROJECT / "schema.json",
        "sources": PROJECT / "sources",
    }.items():
        (checkout / name).symlink_to(target)
    make, own = blocks("README.md", "sh")
    assert [line.split()[:2] for line in make.splitlines()] == [["make", "demo"], ["make", "test"]]
    done = subprocess.run(["bash", "-e", "-c", own], cwd=checkout, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert pl.read_parquet(home / "feeds/acme.parquet")["founded"].count() == 348


def test_the_python_examples_run(onboarded):
    example = "".join(blocks("docs/running.md", "python"))
    done = subprocess.run(
        [sys.executable, "-c", example], cwd=onboarded.root, capture_output=True, text=True, check=True
    )
    assert done.stdout == "600 0 {}\n600 2 Other\n"


@pytest.mark.parametrize("name", GENERATOR["pages"]())
def test_a_generated_page_is_current(name):
    assert (PROJECT / "docs" / name).read_text() == GENERATOR["pages"]()[name], "run make docs"


@pytest.mark.parametrize("command", HELPS)
def test_every_command_has_an_example(command):
    assert command in HELPS[command].partition("Example:")[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_commands_options_and_files_that_exist(page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for line in re.findall(r"(?:^|`)(ratchet [a-z][^`\n#|]*)", text, re.MULTILINE):
        [command] = [command for command in HELPS if f"{line} ".startswith(f"{command} ")] or [None]
        assert command or line.strip() == "ratchet prompt", line
        for option in (word for word in shlex.split(line.rstrip("\\ ")) if word.startswith("--")):
            assert option.rstrip("]") in HELPS[command], line


def test_the_config_reference_is_valid_and_names_every_key():
    parse_config(tomllib.loads(blocks("docs/config.md", "toml")[0]))
    with_keys = [track for track in TRACKS if import_part(track, "policy").POLICY.keys]
    for model in [SharedConfig, *(import_part(track, "config").CONFIG_MODEL for track in with_keys)]:
        for name, field in model.model_fields.items():
            assert f"| `{field.alias or name}" in (PROJECT / "docs/config.md").read_text()


def test_the_reference_of_link_rules_is_valid_and_names_every_key_and_sign():
    parse_rules(blocks("docs/link-rules.md", "toml")[0])
    page = (PROJECT / "docs/link-rules.md").read_text()
    for name in (*LinkRules.model_fields, *Comparison.model_fields, *MergeRule.model_fields, *SIGNS):
        assert re.search(rf"`\[*{name}\b", page), name
    for key in LinkReceipt.model_fields:
        assert f"`{key}`" in (PROJECT / "docs/receipts.md").read_text()


def test_receipts_meet_the_published_schema(onboarded):
    onboarded.add(DEAD_FOUNDED)
    onboarded.add(FOUNDED).ok()
    onboarded.approve()
    validator = jsonschema.Draft202012Validator(json.loads((PROJECT / "docs/receipt.schema.json").read_text()))
    receipts = [
        json.loads(path.read_text()) for root in (onboarded.root, PROJECT) for path in (root / "receipts").iterdir()
    ]
    assert len(receipts) > 3
    for receipt in receipts:
        validator.validate(receipt)
        for key in receipt["predicate"]:
            assert f"`{key}`" in (PROJECT / "docs/receipts.md").read_text()
    assert not validator.is_valid({**receipts[0], "predicate": {}})


def test_this_repositorys_own_receipts_are_true(tmp_path):
    if not (PROJECT / ".git").exists():
        pytest.skip("this copy has no history")
    Space(tmp_path).git("clone", "--quiet", PROJECT, "clone")
    for command in ("audit", "verify", "check"):
        Space(tmp_path / "clone").ratchet(command).ok()
