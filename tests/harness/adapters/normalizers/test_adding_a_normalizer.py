"""A normalizer is added with one file and one line, here to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ratchet
from driver import Space

SLUG = '''"""The `trial_slug` normalizer."""

import polars as pl

from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import CellError, cell_by_cell
from ratchet.workspace.files import Files


class SlugOptions(BaseRule):
    word_break: str = option("What stands between the words of a cell", " ")


def build(rule: SlugOptions, field: FieldSpec, files: Files) -> CellParser:
    def parse(cell: str) -> str:
        if not cell.isascii():
            raise CellError("is not in ASCII")
        return cell.lower().replace(rule.word_break, "-")

    return CellParser(pl.String(), cell_by_cell(parse))


def fit(column: ColumnSample[SlugOptions]) -> Suggestion:
    return Suggestion({"word_break": "_"} if all("_" in cell for cell in column.counts) else {})


SLUG = Normalizer(
    description="Words in lower case, joined by hyphens",
    options=SlugOptions,
    build=build,
    fit=fit,
    suits=lambda field: field.spec.get("format") == "trial_slug",
)
'''
SLUG_SPEC = {"type": "string", "format": "trial_slug"}
FIELDS = {"handle": SLUG_SPEC, "tags": {"type": "array", "items": SLUG_SPEC}, "brand": {"type": "string"}}
SOURCE = "handle,tags,brand\nRed_Hat,For_Him|On_Sale,Acme+Co\nBlue_Cap,For_Her|New_In,Hat+Hut\n"


def package_with(folder, module):
    """Return the environment in which Python imports a copy of Ratchet that also has this normalizer."""
    package = shutil.copytree(Path(ratchet.__file__).parent, folder / "ratchet")
    (package / "adapters/normalizers/trial_slug.py").write_text(module)
    table = package / "adapters/normalizers/__init__.py"
    table.write_text(table.read_text().replace('\n    "list":', '\n    "trial_slug": "trial_slug:SLUG",\n    "list":'))
    return {"PYTHONPATH": str(folder)}


def print_reference(env):
    code = "from ratchet.adapters.rules.rule import reference; print(reference())"
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def with_slug(tmp_path_factory):
    return package_with(tmp_path_factory.mktemp("package"), SLUG)


def test_it_is_matched_fitted_set_and_run(with_slug, tmp_path):
    space = Space(tmp_path / "workspace")
    space.root.mkdir()
    space.write("schema.json", json.dumps({"type": "object", "properties": FIELDS}))
    space.write("sources/shop.csv", SOURCE)
    space.ratchet("init", "--schema", "schema.json").ok()
    space.commit("Add data")

    settings = ["--set", "brand.normalizer=trial_slug", "--set", "brand.word_break=+"]
    space.spawn("onboard", "sources/shop.csv", "--yes", *settings, env=with_slug).ok()
    space.spawn("approve", env=with_slug).ok()
    assert tomllib.loads(space.read("adapters/shop.toml"))["fields"] == {
        "handle": {"column": "handle", "normalizer": "trial_slug", "word_break": "_"},
        "tags": {"column": "tags", "normalizer": "list", "word_break": "_", "separator": "|"},
        "brand": {"column": "brand", "normalizer": "trial_slug", "word_break": "+"},
    }

    output = tmp_path / "shop.jsonl"
    space.spawn("run", "shop", "--output", output, env=with_slug).ok()
    first = json.loads(output.read_text().splitlines()[0])
    assert first == {"handle": "red-hat", "tags": ["for-him", "on-sale"], "brand": "acme-co"}


def test_it_is_in_the_reference(with_slug):
    reference = print_reference(with_slug).stdout
    assert "| `trial_slug` | Words in lower case, joined by hyphens | `word_break` |" in reference
    assert "| `word_break` | What stands between the words of a cell |" in reference


def test_it_cannot_give_an_option_a_second_meaning(tmp_path):
    env = package_with(tmp_path, SLUG.replace("word_break", "prefix"))
    assert "The trial_slug normalizer gives the option prefix a second meaning" in print_reference(env).stderr
