"""`ratchet guard`, as Claude Code calls it."""

import json
import os
import subprocess
import sys

import pytest

from driver import PROJECT, Space
from ratchet.tracks import TRACKS, import_part
from ratchet.workspace.config import SharedConfig
from ratchet.workspace.protection import SHARED_KEYS

CONFIG = '[protect]\nread = ["private/"]\n[prompts.intent]\nprompt = "intent.md"\ndata = "labels/*.jsonl"\n'
FILES = ("gold/a.json", "receipts/r.json", "tests/fixtures/f.csv", "tests/adapters/test_a.py", "private/p.txt", ".env")
FILES += (
    ".git/HEAD",
    "adapters/a.toml",
    "labels/intent.jsonl",
    "docs/guide.md",
    "store/answers.json",
    "../outside.txt",
)


@pytest.fixture
def place(tmp_path):
    place = Space(tmp_path / "workspace")
    for name in ("gold/a.json", *FILES):
        place.write(name, "text\n")
    place.write("ratchet.toml", CONFIG)
    (place.root / "linked").mkdir()
    (place.root / "linked/soft.json").symlink_to("../gold/a.json")
    (place.root / "shortcut").symlink_to("gold")
    (place.root / "deep").symlink_to("tests/adapters")
    (place.root / "gold/b.json").symlink_to("../store/answers.json")
    (place.root / "docs/itself").symlink_to(".")
    (place.root / "hard").mkdir()
    (place.root / "hard/copy.json").hardlink_to(place.root / "receipts/r.json")
    return place


def call(place, tool, agent="implementer", cwd="", **given):
    given = {key: value.replace("ROOT", str(place.root)) if value else value for key, value in given.items()}
    event = {"tool_name": tool, "tool_input": given, "cwd": str(place.root / cwd)}
    return place.ratchet("guard", stdin=json.dumps(event | ({"agent_type": agent} if agent else {})))


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        *(
            ("Read", {"file_path": path})
            for path in ("ROOT/gold/a.json", "GOLD/a.json", "gold/absent", "receipts/r.json")
        ),
        *(("Read", {"file_path": path}) for path in (".envrc", "a/.envrc.local", ".env_prod", ".direnv/x", ".netrc")),
        *(("Read", {"file_path": path}) for path in ("tests/fixtures/f.csv", "private/p.txt", ".env", ".git/HEAD")),
        *(
            ("Read", {"file_path": path})
            for path in ("labels/intent.jsonl", "adapters/../gold/a.json", "../outside.txt")
        ),
        *(("Read", {"file_path": path}) for path in ("linked/soft.json", "shortcut/a.json", "hard/copy.json", "~/x")),
        *(("Read", {"file_path": path}) for path in ("store/answers.json", "deep/../fixtures/f.csv", "a\0b", None)),
        ("Read", {"file_path": "a.json", "cwd": "gold"}),
        ("Read", {}),
        ("Grep", {"pattern": "x"}),
        *(("Grep", {"pattern": "x", "path": path}) for path in ("", ".", "..", " gold ", "\ufeffgold", "tests")),
        *(("Grep", {"pattern": "x", "path": path}) for path in ("linked", "hard", "shortcut", "labels")),
        *(("Glob", {"pattern": pattern}) for pattern in ("**/*", "*.json", "gold/*", "{gold,adapters}/*", "adapters/")),
        *(("Glob", {"pattern": pattern, "path": "adapters"}) for pattern in ("ROOT/gold/*", "ROOT/**", "../gold/*")),
        ("Bash", {"command": "ls"}),
        ("Write", {"file_path": "adapters/a.toml"}),
    ],
)
def test_the_implementer_is_denied(place, tool, given):
    assert call(place, tool, **given).code == 2


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        *(("Read", {"file_path": path}) for path in ("ROOT/adapters/a.toml", "ratchet.toml", "adapters/absent.toml")),
        ("Read", {"file_path": "../adapters/a.toml", "cwd": "gold"}),
        *(("Grep", {"pattern": "gold", "path": path}) for path in ("adapters", "tests/adapters", "docs")),
        ("Grep", {"pattern": "x", "cwd": "adapters"}),
        *(("Glob", {"pattern": pattern}) for pattern in ("adapters/*.toml", "ROOT/adapters/**/*")),
        ("Glob", {"pattern": "**/*", "path": "adapters"}),
    ],
)
def test_the_implementer_may_read_the_rest(place, tool, given):
    assert call(place, tool, **given).code == 0


def test_it_binds_the_implementer_alone_and_says_where_to_look(place):
    denied = call(place, "Read", "ratchet:implementer", file_path="gold/a.json")
    assert denied.code == 2 and "adapters/" in denied.err and "receipts" not in denied.err
    assert [call(place, "Read", agent, file_path="receipts/r.json").code for agent in (None, "Explore")] == [0, 0]


@pytest.mark.parametrize(
    "config",
    [
        None,
        "[protect\n",
        '[protcet]\nread = ["adapters/"]\n',
        '[protect]\nreed = ["adapters/"]\n',
        '[protect]\nread = "adapters/"\n',
        "[protect]\nread = [1]\n",
        'protect = ["adapters/"]\n',
        '[prompts.a]\nprompt = "a.md"\ndat = "a.jsonl"\n',
        '[sources.a]\npath = "a.csv"\nprotect.read = ["adapters/"]\n',
    ],
)
def test_without_a_sound_config_the_guard_denies_everything_and_the_hook_lets_the_orchestrator_mend_it(place, config):
    place.write("ratchet.toml", config) if config else (place.root / "ratchet.toml").unlink()
    assert call(place, "Read", file_path="adapters/a.toml").code == 2
    assert call(place, "Edit", None, file_path="ratchet.toml").code == 2
    mending = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "ratchet.toml"}})
    assert subprocess.run(["sh", PROJECT / "hooks/guard.sh"], input=mending, text=True, check=False).returncode == 0


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", "null", '{"tool_name": "Read", "agent_type": ["implementer"]}'])
def test_a_call_that_cannot_be_read_is_denied_whoever_made_it(place, text):
    assert place.ratchet("guard", stdin=text).code == 2


@pytest.mark.parametrize("track", [None, *(name for name in TRACKS if import_part(name, "policy").POLICY.keys)])
def test_the_guard_knows_the_keys_of_the_config(track):
    keys = import_part(track, "policy").POLICY.keys if track else SHARED_KEYS
    model = import_part(track, "config").CONFIG_MODEL if track else SharedConfig
    assert set(keys) == {field.alias or name for name, field in model.model_fields.items()}


def test_the_hook_loads_nothing_heavy(place):
    event = json.dumps({"agent_type": "implementer", "tool_name": "Read", "tool_input": {"file_path": "gold/a.json"}})
    command = [sys.executable, "-X", "importtime", "-m", "ratchet", "guard"]
    done = subprocess.run(command, cwd=place.root, input=event, env=os.environ, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 2 and "pathspec" in loaded
    assert not loaded & {"pydantic", "typer", "git", "polars"}
