"""The doctor's checks of the set-up for Claude Code. Each yields a sentence for every problem that it finds."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ratchet.agents import claude_code, guard
from ratchet.agents.claude_code import RETIRED_RULES, SERVERS, SETTINGS, SKILL, read_settings
from ratchet.agents.guard import BRIEFING_FOLDER, MCP_TOOLS, SERVER
from ratchet.workspace.config import CONFIG
from ratchet.workspace.workspace import Workspace

SKIP_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
REPAIR = "ratchet doctor --repair"
SECONDS = 30


def hook(workspace: Workspace) -> Iterator[str]:
    root = workspace.root
    [entry] = claude_code.required_settings()["hooks"]["PreToolUse"]
    if entry not in _list_setting(read_settings(root / SETTINGS), "hooks", "PreToolUse"):
        yield f"{SETTINGS} lacks the hook. Next: {REPAIR}"
        return
    for path in _settings_files(root):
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
    open_file = f"{BRIEFING_FOLDER}/any/BRIEF.md" if (root / BRIEFING_FOLDER).is_dir() else CONFIG
    implementer = {"agent_type": guard.implementer_name(root)}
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


def subagent(workspace: Workspace) -> Iterator[str]:
    name = claude_code.free_name(workspace.root)
    path = guard.subagent_file(name)
    if not (workspace.root / path).is_file():
        yield f"There is no {path}. Next: {REPAIR}"
        return
    keys = _frontmatter(workspace.root / path)
    if keys.get("name") != [name]:
        yield f"{path} gives the agent another name, so the guard does not know it."
    if not keys.get("tools") or not set(keys["tools"]) <= {*guard.TOOLS, *MCP_TOOLS}:
        yield f"{path} does not hold the agent to {', '.join(guard.TOOLS)} and Ratchet's own tools."


def skill_needs_server(root: Path) -> bool:
    return (root / SKILL).is_file() and f"mcp__{SERVER}".encode() in (root / SKILL).read_bytes()


def server(workspace: Workspace) -> Iterator[str]:
    root = workspace.root
    path = guard.subagent_file(claude_code.free_name(root))
    tools = _frontmatter(root / path).get("tools", [])
    if missing := [tool for tool in MCP_TOOLS if tool not in tools]:
        yield f"Add {', '.join(missing)} to the tools in {path}, or delete it and run {REPAIR}."
    for file in _settings_files(root):
        if SERVER in (read_settings(file).get("disabledMcpjsonServers") or []):
            yield f"{file} disables the server {SERVER}."
    servers = read_settings(root / SERVERS).get("mcpServers")
    entry = servers.get(SERVER) if isinstance(servers, dict) else None
    if entry is None:
        yield f"{SERVERS} lacks the server {SERVER}. Next: {REPAIR}"
    elif entry == claude_code.required_settings(SERVERS)["mcpServers"][SERVER]:
        yield from _try_server(root, [entry["command"], *entry["args"]])


def _try_server(root: Path, command: list[str]) -> Iterator[str]:
    """The command that Claude Code would find may be of an older Ratchet, which has no server."""
    result = subprocess.run([*command, "--help"], cwd=root, capture_output=True, text=True, timeout=SECONDS)
    if result.returncode:
        yield f"{' '.join(command)} does not start. {result.stderr.strip()}"


def approval(workspace: Workspace) -> Iterator[str]:
    denied = _denied(workspace.root)
    missing = [rule for rule in claude_code.required_settings()["permissions"]["deny"] if rule not in denied]
    if missing and not all(rule in denied for rule in RETIRED_RULES):
        yield f"{SETTINGS} does not deny {missing[0]}. Next: {REPAIR}"


def has_retired_rules(root: Path) -> bool:
    return any(rule in RETIRED_RULES for rule in _denied(root))


def _denied(root: Path) -> list[Any]:
    return _list_setting(read_settings(root / SETTINGS), "permissions", "deny")


def _frontmatter(path: Path) -> dict[str, list[str]]:
    return claude_code.frontmatter(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}


def _settings_files(root: Path) -> list[Path]:
    return [root / SETTINGS, root / ".claude/settings.local.json", claude_code.user_folder() / "settings.json"]


def _list_setting(settings: dict[str, Any], section: str, key: str) -> list[Any]:
    table = settings.get(section)
    return table[key] if isinstance(table, dict) and isinstance(table.get(key), list) else []
