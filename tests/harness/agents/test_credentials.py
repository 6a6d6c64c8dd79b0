"""The scope and `doctor` name where a brief really goes. Every credential here is made up."""

import json
import os
from pathlib import Path

import pytest

from ratchet.agents.credentials import find_connection
from ratchet.workspace.errors import SetupError
from scripted_api import ScriptedAPI, answer

LOGIN = {".credentials.json": {"claudeAiOauth": {"accessToken": "made-up"}}}
DEFAULT = "https://api.anthropic.com, with"


def configure(folder, files):
    Path(folder).mkdir(exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("variables", "files", "expected"),
    [
        ({}, {}, f"{DEFAULT} no credential"),
        ({}, LOGIN, f"{DEFAULT} your stored Claude login"),
        ({"CLAUDE_CODE_OAUTH_TOKEN": "x"}, LOGIN, f"{DEFAULT} CLAUDE_CODE_OAUTH_TOKEN"),
        ({"ANTHROPIC_API_KEY": "x", "CLAUDE_CODE_USE_BEDROCK": "0"}, LOGIN, f"{DEFAULT} ANTHROPIC_API_KEY"),
        ({"ANTHROPIC_BASE_URL": "http://me:x@a.test:81/x?x"}, {}, "http://a.test:81, with no credential"),
        (
            {"ANTHROPIC_BASE_URL": "http://a.test"},
            {".claude.json": {"env": {"ANTHROPIC_BASE_URL": "http://b.test", "ANTHROPIC_AUTH_TOKEN": "x"}}},
            "http://b.test, with ANTHROPIC_AUTH_TOKEN",
        ),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, LOGIN, "Google Vertex AI, with your credentials for that cloud"),
        ({"ANTHROPIC_BASE_URL": "me:x@"}, {}, "not a valid URL"),
        ({}, LOGIN | {"settings.json": {"env": {"ANTHROPIC_BASE_URL": "http://a.test"}}}, "past your gateway"),
        ({}, LOGIN | {"settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}}, "sets CLAUDE_CODE_USE_BEDROCK"),
    ],
)
def test_the_connection(tmp_path, monkeypatch, variables, files, expected):
    configure(tmp_path, files)
    for name, value in {**variables, "CLAUDE_CONFIG_DIR": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    try:
        found = str(find_connection())
    except SetupError as error:
        found = error.cause
    assert expected in found


def test_the_scope_and_doctor_agree_and_a_gateway_stops_the_cycle_before_its_scope(onboarded):
    with ScriptedAPI(answer(edits=[])) as api:
        # Without --yes these stop at the scope gate, so nothing can be sent whatever goes wrong.
        outputs = [onboarded.ratchet("fix", "acme", "--proposer", "claude").text, onboarded.ratchet("doctor").text]
        assert all(f"{api.url}, with ANTHROPIC_API_KEY" in text and "made-up-key" not in text for text in outputs)
        gateway = {"env": {"ANTHROPIC_BASE_URL": os.environ.pop("ANTHROPIC_BASE_URL")}}
        del os.environ["ANTHROPIC_API_KEY"]
        configure(os.environ["CLAUDE_CONFIG_DIR"], LOGIN | {"settings.json": gateway})
        outputs = [onboarded.ratchet("fix", "acme", "--proposer", "claude").text, onboarded.ratchet("doctor").text]
    assert all("past your gateway" in text for text in outputs) and "Scope for" not in outputs[0]
