"""Tests the set-up, and says what is not protected. Claude Code skips a hook without a word in several situations."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.schema import load_schema
from ratchet.agents import claude_code, guard
from ratchet.agents.claude_code import SETTINGS, SUBAGENT, read_settings
from ratchet.agents.credentials import find_connection
from ratchet.agents.guard import BRIEFING_FOLDER
from ratchet.sandbox.process import Sandbox, Stopped
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

SKIP_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
REPAIR = "ratchet doctor --repair"
SECONDS = 30
PROBE = b"""
import os, socket

def attempt(action):
    try:
        eval(action)
    except OSError:
        return None
    return action
"""


class Diagnosis(Frozen):
    name: str
    status: Literal["ok", "failed", "absent", "partial"]
    message: str
    unprotected: str | None = None


def diagnose(workspace: Workspace) -> list[Diagnosis]:
    gold_exposed = (
        "In Claude Code, the implementer may be able to read gold and receipts. --proposer claude is not affected."
    )
    return [
        _check("git", _git, workspace, "a commit and an identity", "No cycle can run."),
        _check("config", _config, workspace, f"{CONFIG} is valid", "What it protects is in doubt."),
        *_schemas(workspace),
        _check("hook", _hook, workspace, "it denied the implementer gold, and let others through", gold_exposed),
        _check("implementer", _subagent, workspace, "Read, Grep and Glob alone", gold_exposed),
        _check("approval", _approval, workspace, "denied to Claude Code", "Claude Code may try to approve a change."),
        _check("sandbox", _sandbox, workspace, "no files, writes, sockets or children", "Python is refused."),
        _credentials(),
    ]


def _check(
    name: str, find_problems: Callable[[Workspace], Iterator[str]], workspace: Workspace, ok: str, consequence: str
) -> Diagnosis:
    try:
        problems = " ".join(find_problems(workspace))
    except (RatchetError, OSError, ValueError, Stopped, subprocess.TimeoutExpired) as error:
        problems = str(error)
    return Diagnosis(
        name=name,
        status="failed" if problems else "ok",
        message=problems or ok,
        unprotected=consequence if problems else None,
    )


def _git(workspace: Workspace) -> Iterator[str]:
    workspace.repo.identity()
    if workspace.repo.head().read(CONFIG) is None:
        yield f"{CONFIG} is not committed."


def _config(workspace: Workspace) -> Iterator[str]:
    load_config(workspace.disk)
    if CONFIG in workspace.repo.uncommitted([CONFIG]):
        yield f"{CONFIG} has uncommitted changes: the guard goes by the file, and a cycle by the commit."


def _schemas(workspace: Workspace) -> Iterator[Diagnosis]:
    try:
        paths = load_config(workspace.disk).section(AdapterConfig).schemas
    except RatchetError:
        return  # The check of the config says what is wrong.
    for path in dict.fromkeys(paths):
        try:
            unfillable = load_schema(workspace.disk, path).describe_unfillable()
        except RatchetError as error:
            yield Diagnosis(name="schema", status="failed", message=str(error), unprotected="No source can use it.")
            continue
        if unfillable:
            yield Diagnosis(name="schema", status="partial", message=f"{path}: {' '.join(unfillable)}")
        else:
            yield Diagnosis(name="schema", status="ok", message=f"an adapter can fill every part of {path}")


def _list_setting(settings: dict[str, Any], section: str, key: str) -> list[Any]:
    table = settings.get(section)
    return table[key] if isinstance(table, dict) and isinstance(table.get(key), list) else []


def _hook(workspace: Workspace) -> Iterator[str]:
    root = workspace.root
    [entry] = claude_code.required_settings()["hooks"]["PreToolUse"]
    if entry not in _list_setting(read_settings(root / SETTINGS), "hooks", "PreToolUse"):
        yield f"{SETTINGS} lacks the hook. Next: {REPAIR}"
        return
    user = claude_code.user_folder() / "settings.json"
    for path in (root / SETTINGS, root / ".claude/settings.local.json", user):
        if read_settings(path).get("disableAllHooks"):
            yield f"{path} sets disableAllHooks."
    for name in SKIP_HOOKS:
        if os.environ.get(name, "").lower() not in ("", "0", "false", "no", "off"):
            yield f"{name} is set, so Claude Code skips hooks."
    if Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()).resolve() != root.resolve():
        yield f"Started in this folder, Claude Code loads no hook: start it in {root}."
    yield from _try_hook(root, entry["hooks"][0]["command"])


def _try_hook(root: Path, command: str) -> Iterator[str]:
    """Run the hook as Claude Code would."""
    open_file = f"{BRIEFING_FOLDER}/BRIEF.md" if (root / BRIEFING_FOLDER).is_dir() else CONFIG
    implementer = {"agent_type": guard.IMPLEMENTERS[0]}
    for who, path, wanted in (
        (implementer, "gold/any.json", guard.DENY),
        (implementer, open_file, guard.ALLOW),
        ({}, "receipts/any.json", guard.ALLOW),
    ):
        event = json.dumps({**who, "cwd": str(root), "tool_name": "Read", "tool_input": {"file_path": path}})
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(root)}
        result = subprocess.run(
            ["/bin/sh", "-c", command], input=event, env=env, capture_output=True, text=True, timeout=SECONDS
        )
        if result.returncode != wanted:
            did = "let" if wanted == guard.DENY else "did not let"
            agent = "implementer" if who else "orchestrator"
            yield f"It {did} the {agent} read {path}. {result.stderr.strip()}".strip()
            return


def _subagent(workspace: Workspace) -> Iterator[str]:
    path = workspace.root / SUBAGENT
    if not path.is_file():
        yield f"There is no {SUBAGENT}. Next: {REPAIR}"
        return
    frontmatter = path.read_text(encoding="utf-8-sig").partition("\n---")[0]
    keys = {key: value.split() for key, value in re.findall(r"^(\w+):(.*)", frontmatter, re.MULTILINE)}
    if keys.get("name") != [guard.IMPLEMENTERS[0]]:
        yield f"{SUBAGENT} gives the agent another name, so the guard does not know it."
    if not keys.get("tools") or not {tool.strip(",") for tool in keys["tools"]} <= set(guard.TOOLS):
        yield f"{SUBAGENT} does not hold the agent to {', '.join(guard.TOOLS)}."


def _approval(workspace: Workspace) -> Iterator[str]:
    denied = _list_setting(read_settings(workspace.root / SETTINGS), "permissions", "deny")
    if missing := [rule for rule in claude_code.required_settings()["permissions"]["deny"] if rule not in denied]:
        yield f"{SETTINGS} does not deny {missing[0]}. Next: {REPAIR}"


def _sandbox(workspace: Workspace) -> Iterator[str]:
    actions = [
        f"open({str(workspace.root / CONFIG)!r})",
        f"os.listdir({str(workspace.root)!r})",
        "open('written', 'w')",
        "socket.socket(socket.AF_INET, socket.SOCK_DGRAM).bind(('127.0.0.1', 0))",
        "os.fork() or os._exit(0)",
    ]
    sandbox = Sandbox("ratchet.sandbox.calling", {"adapters/probe.py": PROBE})
    reply = sandbox.ask({"function": "probe:attempt", "cells": actions}, SECONDS)
    sandbox.close()
    if "values" not in reply:
        yield f"The probe did not run: {reply}."
    yield from (f"Confined code could run {action}." for action in reply.get("values", []) if action)


def _credentials() -> Diagnosis:
    """Only an agent that Ratchet itself runs needs these, so nothing here fails the set-up."""
    try:
        connection = find_connection()
    except RatchetError as error:
        return Diagnosis(name="credentials", status="partial", message=f"--proposer claude will stop: {error}")
    if connection.credential:
        return Diagnosis(name="credentials", status="ok", message=f"{connection}; no call was made to try it")
    message = f"{connection}; only --proposer claude and work need one. Next: set ANTHROPIC_API_KEY"
    return Diagnosis(name="credentials", status="absent", message=message)
