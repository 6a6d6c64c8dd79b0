"""The options under which the SDK runs an agent. Several of its defaults fail open, so none is to be left out."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, SdkMcpTool, ToolAnnotations, create_sdk_mcp_server

from ratchet.agents import guard
from ratchet.agents.guard import SERVER
from ratchet.core.briefing import Tool

# Each of these, if inherited or left to its default, skips the guard or shows the model something that we did not.
ENVIRONMENT = {
    "CLAUDE_CODE_SIMPLE": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}
RETRIES = "2"
ANSWER_TOOL = "StructuredOutput"
MAX_RESULT_LENGTH = 100_000
"""Past its limit, the CLI would put a tool's result in a file outside the agent's folder."""
HOOK_SECONDS = 3600
"""A hook waits while Ratchet judges some agent's edits. The budget of time is held elsewhere."""

RunTool = Callable[[Tool, dict[str, Any]], str]


def walled_options(folder: Path, tools: Sequence[Tool], run_tool: RunTool) -> ClaudeAgentOptions:
    """Return options under which an agent can read this folder, call these tools, and do nothing else."""
    folder_guard = guard.for_folder(folder)
    own_tools = [f"mcp__{SERVER}__{tool.name}" for tool in tools]

    async def hook(event: Any, tool_use_id: str | None, context: Any) -> Any:
        denial = None if event["tool_name"] in (ANSWER_TOOL, *own_tools) else folder_guard.denial(event)
        verdict = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": denial}
        # An explicit "allow" would lift the CLI's own limit to the folder.
        return {"hookSpecificOutput": verdict} if denial else {}

    server = create_sdk_mcp_server(SERVER, tools=[_served(tool, run_tool) for tool in tools])
    return ClaudeAgentOptions(
        cwd=folder,
        tools=list(guard.TOOLS),
        mcp_servers={SERVER: server} if tools else {},
        allowed_tools=own_tools,  # Naming Read here would open reads outside the folder.
        permission_mode="dontAsk",
        setting_sources=[],
        strict_mcp_config=True,
        verbatim_prompts=True,  # or "@path" in a partner's cell is read past every hook
        hooks={"PreToolUse": [HookMatcher(None, [hook], timeout=HOOK_SECONDS, on_failure="block")]},
        extra_args={"no-session-persistence": None},
        env={**ENVIRONMENT, "CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", RETRIES)},
        stderr=lambda line: None,
    )


def _served(tool: Tool, run_tool: RunTool) -> SdkMcpTool[Any]:
    async def handler(arguments: dict[str, Any]) -> dict[str, Any]:
        text = run_tool(tool, arguments)[:MAX_RESULT_LENGTH].encode(errors="replace").decode()
        return {"content": [{"type": "text", "text": text}]}

    annotations = ToolAnnotations.model_validate({"readOnlyHint": True, "maxResultSizeChars": MAX_RESULT_LENGTH})
    return SdkMcpTool(tool.name, tool.description, tool.arguments.model_json_schema(), handler, annotations)
