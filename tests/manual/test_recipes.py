"""Each recipe of the manual gives the records that it shows, and they are valid under its schema."""

import json
import re

import pytest

import ratchet
from driver import PROJECT, Space

INTRODUCTION, *SECTIONS = (PROJECT / "docs/recipes.md").read_text().split("\n## ")
RECIPES = {section.partition("\n")[0]: section for section in SECTIONS}
BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
DEFAULT_NAMES = {"csv": "partner.csv", "json": "partner.json", "toml": "adapters/partner.toml", "jsonl": "shown.jsonl"}


@pytest.fixture(scope="module")
def model():
    names = {"__name__": "recipes"}
    exec(BLOCK.search(INTRODUCTION)[3], names)
    return names["Entry"]


def without_blanks(value):
    if isinstance(value, dict):
        return {key: without_blanks(part) for key, part in value.items() if part not in (None, [], {})}
    return list(map(without_blanks, value)) if isinstance(value, list) else value


def lay_out(space, recipe, model):
    """Write the recipe's files and the schema, and return the partner's file."""
    for name, language, text in BLOCK.findall(recipe):
        space.write(name or DEFAULT_NAMES[language], text)
    space.write("schema.json", json.dumps(model.model_json_schema()))
    return next(space.root.glob("partner.*"))


def require_shown_records(space, model):
    written = space.read("out.jsonl").splitlines()
    for line in written:
        model.model_validate_json(line)
    shown = space.read("shown.jsonl").splitlines()
    assert [without_blanks(json.loads(line)) for line in written] == list(map(json.loads, shown))


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_gives_its_records(tmp_path, model, title):
    space = Space(tmp_path)
    file = lay_out(space, RECIPES[title], model)
    space.write("ratchet.toml", f'schema = "schema.json"\n[sources.partner]\npath = "{file.name}"\n')
    ratchet.run("partner", output=tmp_path / "out.jsonl", workspace=tmp_path, strict=True, unapproved=True)
    require_shown_records(space, model)


def test_a_recipe_goes_through_the_gate_as_the_page_says(tmp_path, model):
    space = Space(tmp_path)
    file = lay_out(space, RECIPES["A code list, or another sheet"], model)
    space.ratchet("init", "--schema", "schema.json").ok()
    space.propose("onboard", file, "--name", "partner", "--worktree").ok()
    space.approve()
    space.ratchet("run", "partner", "--output", "out.jsonl").ok()
    require_shown_records(space, model)
    space.ratchet("audit").ok()
    space.ratchet("verify").ok()
