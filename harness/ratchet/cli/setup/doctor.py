"""Tests the set-up, and says what is not protected. Claude Code skips a hook without a word in several situations."""

import subprocess
from collections.abc import Callable, Iterator
from typing import Literal

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.schema import load_schema
from ratchet.agents.credentials import find_connection
from ratchet.cli.setup import claude_checks
from ratchet.cli.setup.claude_checks import REPAIR, SECONDS
from ratchet.sandbox.process import Sandbox, Stopped
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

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
        _check(
            "hook",
            claude_checks.hook,
            workspace,
            "it denied the implementer gold, and let others through",
            gold_exposed,
        ),
        _check("implementer", claude_checks.subagent, workspace, "it can read, and call Ratchet", gold_exposed),
        _server(workspace),
        _approval(workspace),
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


def _server(workspace: Workspace) -> Diagnosis:
    if not claude_checks.skill_needs_server(workspace.root):
        message = f"the /ratchet skill does not use it, as it is missing, old or your own. Next: {REPAIR}"
        return Diagnosis(name="mcp", status="absent", message=message)
    return _check("mcp", claude_checks.server, workspace, "the implementer has it", "/ratchet cannot run a cycle.")


def _approval(workspace: Workspace) -> Diagnosis:
    consequence = "Claude Code may try to approve a change."
    diagnosis = _check("approval", claude_checks.approval, workspace, "denied to Claude Code", consequence)
    if diagnosis.status == "ok" and claude_checks.has_retired_rules(workspace.root):
        message = f"denied by old rules, which also deny such commands as fix --field approved_at. Next: {REPAIR}"
        return Diagnosis(name="approval", status="partial", message=message)
    return diagnosis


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
