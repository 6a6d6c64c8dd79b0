"""What `init` sets up for Claude Code, the steps of its skill, and `doctor`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import claude_agent_sdk
import pytest

from driver import ADAPTER, DEAD_FOUNDED, FOUNDED, PROJECT, Space
from ratchet.agents import claude_code
from ratchet.agents.bundled import FILES
from ratchet.sandbox import process
from scripted_api import ScriptedAPI, say, together, use

CLAUDE = Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude"
SETTINGS = ".claude/settings.json"
SUBAGENT = ".claude/agents/implementer.md"
THEIRS = {
    "model": "theirs",
    "permissions": {"deny": ["Bash(rm *)"], "allow": ["Bash(ls)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}], "Stop": []},
}
TRACE = [{"field": "founded", "input": "1933-01-01", "output": "1933-01-01"}]


@pytest.fixture
def folder(tmp_path):
    folder = Space(tmp_path)
    folder.git("init")
    return folder


def claude(space, *steps, prompt="Go.", is_trusted=False):
    """Runs the real CLI in the workspace, as an orchestrator that may read, dispatch and use the shell."""
    with ScriptedAPI(*steps, say("Done.")) as api:
        trust = {"projects": {str(space.root): {"hasTrustDialogAccepted": is_trusted}}}
        Space(Path(os.environ["CLAUDE_CONFIG_DIR"])).write(".claude.json", json.dumps(trust))
        command = [CLAUDE, "--print", prompt, "--permission-mode", "dontAsk", "--allowedTools", "Read,Agent,Bash"]
        subprocess.run(command, cwd=space.root, env=os.environ, stdin=subprocess.DEVNULL, check=True, timeout=120)
    return api


def implementer(prompt="Work."):
    return use("Agent", subagent_type="implementer", description="Propose", prompt=prompt, run_in_background=False)


def step(space, name, rules=None, **more):
    return space.add(rules, "--subagent", name, **more) if rules else space.propose("fix", "acme", "--subagent", name)


def hook_status(space, event):
    options = {"input": event, "text": True, "env": {"PATH": "/bin:/usr/bin"}, "capture_output": True}
    return subprocess.run(["sh", space.root / "hooks/guard.sh"], check=False, **options).returncode


def failing(space):
    done = space.ratchet("doctor", "--json")
    failed = {check["name"] for check in done.json["checks"] if check["status"] == "failed" and check["unprotected"]}
    assert done.code == bool(failed)
    return failed


def test_this_repository_has_what_init_writes():
    assert {path: (PROJECT / path).read_bytes() for path in claude_code.files()} == claude_code.files()
    assert not any((FILES.root / name).is_symlink() for name in FILES.under("."))  # an sdist would leave it dangling


def test_the_hook_fires_for_the_implementer_and_only_for_it(onboarded):
    gold, receipt = onboarded.write("gold/notes.txt", "gold-canary"), onboarded.write("receipts/a.txt", "a-receipt")
    reads = [use("Read", file_path=str(path)) for path in (gold, receipt, onboarded.root / "adapters/acme.toml")]
    denied = ["ratchet approve", "python -m ratchet adopt", "sh -c 'ratchet approve'", '"/bin/ratchet" approve 7c']
    commands = ["ratchet fix acme --field approved_at --goal 'approve or adopt' --help", *denied]
    api = claude(
        onboarded,
        implementer(),
        together(*reads, use("Grep", pattern="canary", output_mode="content")),
        say("No edits."),
        together(reads[1], *(use("Bash", command=command) for command in commands)),
        prompt="/ratchet acme",
    )
    theirs, (read, fix, *approvals) = api.tool_results[1:5], api.tool_results[5:]
    assert [failed for failed, _ in theirs] == [True, True, False, True] and "is protected" in theirs[0][1]
    assert "gold-canary" not in api.heard and "a-receipt" in read[1]
    assert all(failed and "denied" in text for failed, text in approvals) and "Usage: ratchet fix" in fix[1]
    assert "Orchestrate one Ratchet cycle for: acme" in api.heard


def test_a_briefed_implementer_calls_the_server_itself_and_sees_no_gold_or_partner_s_file(onboarded):
    onboarded.write("gold/notes.txt", "gold-canary")
    untouched = onboarded.state()
    brief = Path(step(onboarded, "brief").ok().json["brief"])
    inside = use("Read", file_path=str(brief)), use("Grep", pattern="co-0001", path=str(brief.parent))
    outside = use("Read", file_path="sources/acme.csv"), use("Read", file_path="gold/notes.txt")
    edit = {"file": ADAPTER, "old_string": "[fields.name]", "new_string": f"{FOUNDED}[fields.name]"}
    api = claude(
        onboarded,
        implementer("Your subject is acme."),
        together(*inside, *outside, use("mcp__ratchet__brief", subject="acme", instructions=False)),
        use("mcp__ratchet__try", edits=[edit], trace=TRACE),
        use("mcp__ratchet__submit", edits=[edit], trace=TRACE),
        is_trusted=True,
    )
    _, read, search, source, gold, served, tried, submitted = api.tool_results
    assert "founded is required" in read[1] and "records.jsonl" in search[1]
    assert source[0] and gold[0] and str(brief.parent.parent) in source[1] and "gold-canary" not in api.heard
    assert "co-0001" in served[1] and "These edits pass" in tried[1] and "with the person" in submitted[1]
    assert onboarded.state() == untouched and not brief.exists()
    assert onboarded.ratchet("review", "--json").ok().json["status"] == "pending"
    assert "claude-code" in onboarded.ratchet("review").text


def test_each_source_has_a_briefing_of_its_own(onboarded):
    other = ("onboard", "sources/acme.csv", "--name", "globex", "--subagent")
    first = Path(step(onboarded, "brief").ok().json["brief"])
    step(onboarded, "check", FOUNDED)
    second = Path(onboarded.propose(*other, "brief").ok().json["brief"])
    assert "source acme" in first.read_text() and "source globex" in second.read_text()
    onboarded.propose(*other, "cancel").ok()
    assert not second.exists() and step(onboarded, "check", FOUNDED).json["attempts_left"] == 1


def test_the_skill_s_steps_hold_edits_to_an_agent_s_rules_and_score_gold_last(onboarded):
    assert "No briefing is open" in step(onboarded, "check", FOUNDED).text
    brief = Path(step(onboarded, "brief").ok().json["brief"])
    dead, untraced = step(onboarded, "check", DEAD_FOUNDED, trace=TRACE), step(onboarded, "check", FOUNDED)
    assert (dead.code, dead.json["attempts_left"], untraced.reasons) == (1, 2, {"bad-trace"})
    assert "0 of acme's 600 records" in brief.read_text()
    assert step(onboarded, "check", FOUNDED, trace=TRACE).ok().json == {"reasons": []}
    assert "schema_f1" not in dead.text + brief.read_text()
    assert step(onboarded, "submit", FOUNDED, trace=TRACE).ok().json["after"]["sources"]["acme"]["schema_f1"]
    effort = onboarded.receipt(onboarded.approve())["proposer"]
    assert (effort["kind"], effort["attempts"], brief.exists()) == ("claude", 3, False)


def test_the_skill_s_attempts_are_capped(onboarded):
    step(onboarded, "brief").ok()
    checks = [step(onboarded, "check", FOUNDED) for _ in range(4)]
    assert checks[2].json["attempts_left"] == 0 and "All 3 attempts" in checks[3].text
    assert step(onboarded, "submit", FOUNDED).reasons == {"bad-trace"}


@pytest.mark.parametrize("state", ["committed", "edited", "untracked", "ignored"])
def test_init_merges_settings_and_commits_none_that_were_not_committed(folder, state):
    folder.write(".gitignore", ".claude/\n" * (state == "ignored"))
    if state in ("committed", "edited"):
        folder.write(SETTINGS, json.dumps(THEIRS if state == "committed" else {}))
    folder.commit("Start")
    folder.write(SETTINGS, json.dumps(THEIRS))
    written = folder.ratchet("init", "--json").ok().json
    merged = json.loads(folder.read(SETTINGS))
    assert merged["model"] == "theirs" and merged["permissions"]["allow"] == ["Bash(ls)", "mcp__ratchet"]
    assert merged["permissions"]["deny"][0] == "Bash(rm *)" and merged["hooks"]["Stop"] == []
    assert merged["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert folder.git("show", "--name-only", "--format=").split() == written["committed"]
    assert SETTINGS in written["committed" if state == "committed" else "uncommitted"]
    assert folder.git("rev-list", "--count", "HEAD") == "2" and failing(folder) == set()


def test_init_overwrites_nothing_and_stops_at_broken_settings(folder):
    folder.write(SETTINGS, "{")
    assert folder.ratchet("init").code == 2 and not (folder.root / "ratchet.toml").exists()
    folder.write(SETTINGS, "{}")
    folder.write("hooks/guard.sh", "exit 0\n")
    assert folder.ratchet("init", "--json").ok().json["kept"] == ["hooks/guard.sh"]


def test_the_user_s_own_implementer_and_servers_stay_theirs(folder):
    folder.write(SUBAGENT, "---\nname: implementer\n---\nTheirs, with every tool.\n")
    folder.write(".mcp.json", '{"mcpServers": {"theirs": {"command": "true"}}}')
    folder.ratchet("init").ok()
    assert "Theirs" in folder.read(SUBAGENT) and failing(folder) == set()
    assert list(json.loads(folder.read(".mcp.json"))["mcpServers"]) == ["theirs", "ratchet"]
    calls = [
        ("implementer", "Bash"),
        ("ratchet-implementer", "Bash"),
        ("ratchet-implementer", "mcp__theirs__brief"),
        ("ratchet-implementer", "mcp__ratchet__brief"),
    ]
    events = [
        {"agent_type": agent, "tool_name": tool, "tool_input": {}, "cwd": str(folder.root)} for agent, tool in calls
    ]
    assert [hook_status(folder, json.dumps(event)) for event in events] == [0, 2, 2, 0]


def test_repair_updates_what_a_release_wrote_and_leaves_an_edited_file(tmp_path):
    Space(tmp_path).git("clone", PROJECT / "tests/upgrade/0.1.0/workspace.bundle", "old")
    old = Space(tmp_path / "old")
    old.write("agents/prompt-mutator.md", "Mine.")
    old.commit("Edit an agent")
    statuses = {check["name"]: check["status"] for check in old.ratchet("doctor", "--json").ok().json["checks"]}
    assert (statuses["mcp"], statuses["approval"]) == ("absent", "partial")
    old.ratchet("doctor", "--repair").ok()
    differing = [path for path, content in claude_code.files().items() if (old.root / path).read_bytes() != content]
    assert differing == ["agents/prompt-mutator.md", SETTINGS] and old.git("status", "--porcelain") == ""
    assert json.loads(old.read(SETTINGS)) == claude_code.required_settings()


@pytest.mark.parametrize(
    ("path", "text", "failed"),
    [
        (SETTINGS, "{", {"hook", "approval", "mcp"}),
        (".mcp.json", "{}", {"mcp"}),
        (SUBAGENT, "---\nname: implementer\n---\nYou are Ratchet's implementer.", {"implementer", "mcp"}),
        (
            ".claude/settings.local.json",
            '{"disableAllHooks": true, "disabledMcpjsonServers": ["ratchet"]}',
            {"hook", "mcp"},
        ),
        ("hooks/guard.sh", "exit 0\n", {"hook"}),
        ("ratchet.toml", "[protcet]\n", {"config", "hook"}),
    ],
)
def test_doctor_finds_a_broken_file(space, path, text, failed):
    space.write(path, text)
    assert failing(space) == failed


def test_doctor_finds_what_makes_claude_code_skip_the_hook(space, monkeypatch):
    assert failing(Space(space.root / "sources")) == {"hook"}
    monkeypatch.setenv("CLAUDE_CODE_SIMPLE", "1")
    assert failing(space) == {"hook"}


def test_doctor_finds_a_platform_with_no_sandbox(space, monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(**vars(sys) | {"platform": "sunos5"}))
    assert failing(space) == {"sandbox"}


def test_doctor_repairs_a_workspace_that_was_written_by_hand(folder):
    folder.write("ratchet.toml", "")
    folder.commit("Start")
    assert failing(folder) == {"hook", "implementer", "approval"}
    folder.ratchet("doctor", "--repair").ok()
    assert folder.git("status", "--porcelain") == ""


def test_the_hook_finds_ratchet_off_the_path_or_else_stops_the_implementer_alone(space):
    read = {"tool_name": "Read", "tool_input": {"file_path": "schema.json"}, "cwd": str(space.root)}
    events = [json.dumps(read | who) for who in ({}, {"agent_type": "implementer"})]
    assert [hook_status(space, event) for event in events] == [0, 0]
    (space.root / ".git/ratchet/command").unlink()
    assert [hook_status(space, event) for event in (*events, "")] == [0, 2, 2]
