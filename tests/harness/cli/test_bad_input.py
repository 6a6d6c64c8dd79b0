"""Each gets one line with the cause and the next step."""

import json

import pytest

from driver import ADAPTER, Space


def assert_one_line(result, cause):
    line = result.err.splitlines()[-1]
    assert (result.code, line.startswith("ratchet: "), cause in line, "Next: " in line) == (2, True, True, True), line


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("schema.json", "{", "schema.json is not valid JSON"),
        ("schema.json", '{"type": "string"}', "schema.json"),
        ("ratchet.toml", "schema = ", "ratchet.toml is not valid TOML"),
        ("ratchet.toml", 'shema = "schema.json"', "unknown key shema"),
        ("ratchet.toml", 'schema = "schema.json"\n[sources.acme]\npath = "${FEEDS}/a.csv"', "${FEEDS}"),
        ("ratchet.toml", 'schema = "schema.json"\n[sources.acme]\npath = "gone.csv"', "There is no file"),
        (ADAPTER, "[fields.id", "acme.toml is not valid TOML"),
        (ADAPTER, '[fields.id]\ncolum = "x"\nnormalizer = "text"', "unknown key fields.id.colum"),
        (ADAPTER, '[fields.id]\ncolumn = "Atribute_1"\nnormalizer = "text"', "--map Attribute_1=id"),
        ("gold/acme.json", '{"mapping": {"a": "b"}}', "the schema does not have"),
        ("gold/acme.records.jsonl", "[]", "line 1 is not an object"),
    ],
)
def test_a_broken_file(onboarded, file, text, cause):
    onboarded.write(file, text)
    assert_one_line(onboarded.ratchet("eval"), cause)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["onboard", "gone.csv", "--yes"], "There is no file"),
        (["onboard", "sources", "--yes"], "is a folder"),
        (["onboard", "sources/acme.csv", "--yes"], "has an adapter already"),
        (["onboard", "sources/acme.csv", "--name", "../x"], "cannot name a source"),
        (["fix", "acne", "--yes"], "The sources are acme"),
        (["fix", "acme", "--field", "age", "--yes"], "no field 'age'"),
        (["fix", "acme", "--map", "Attribute_6"], "COLUMN=FIELD"),
        (["fix", "acme", "--edits", "gone.json"], "gone.json"),
        (["fix", "acme", "--edits", "schema.json"], "edits is missing"),
        (["fix", "acme", "--worktree"], "no uncommitted edits"),
        (["show", "xyz"], "no receipt"),
        (["init", "--schema", "schema.json"], "a workspace already"),
    ],
)
def test_a_mistyped_command(onboarded, args, cause):
    assert_one_line(onboarded.ratchet(*args), cause)


def test_an_error_under_json_is_still_one_object(onboarded):
    assert "acne" in onboarded.ratchet("eval", "acne", "--json").json["error"]["cause"]


def test_no_workspace(tmp_path):
    assert_one_line(Space(tmp_path).ratchet("eval"), "no ratchet.toml")


def test_no_git_identity(space, monkeypatch):
    monkeypatch.setenv("HOME", str(space.outside))
    assert_one_line(space.ratchet("onboard", "sources/acme.csv", "--yes"), "no identity")


def test_no_commit(tmp_path):
    space = Space(tmp_path)
    space.git("init")
    space.write("ratchet.toml", "")
    assert_one_line(space.ratchet("onboard", "a.csv", "--yes"), "no commit")


def test_init_commits_only_its_own_files_and_checks_the_schema_first(tmp_path):
    space = Space(tmp_path / "new")
    space.write("mine.txt", "Mine.\n")
    (schema := tmp_path / "theirs.json").write_text("{")
    assert_one_line(space.ratchet("init", "--schema", schema), "not valid JSON")
    assert [path.name for path in space.root.iterdir()] == ["mine.txt"]
    schema.write_text(json.dumps({"properties": {"id": {"type": "string"}}}))
    space.ratchet("init", "--schema", schema).ok()
    assert space.git("status", "--porcelain") == "?? mine.txt"
    assert space.read("schema.json") == schema.read_text()
