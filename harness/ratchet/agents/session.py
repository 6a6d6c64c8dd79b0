"""Runs a read-only agent through claude-agent-sdk, in a folder that holds only what it may see."""

import asyncio
import os
import signal
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ClaudeSDKError,
    HookMatcher,
    ResultMessage,
)
from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport
from pydantic import ValidationError

from ratchet.agents import bundled, guard
from ratchet.agents.usage import AgentError, AgentInterruptedError, Usage
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.files import Files, write_all
from ratchet.workspace.models import Model, describe_problems
from ratchet.workspace.processes import KillWithParent

# Each of these, if inherited or left to its default, skips the guard or shows the model something that we did not.
ENVIRONMENT = {
    "CLAUDE_CODE_SIMPLE": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}
RETRIES = "2"
GRACE_SECONDS = 2
LIMITS = {"error_max_turns": "turns", "error_max_budget_usd": "dollars"}
HTTP_ERRORS = {
    401: ("The model's API refused the credentials", "check ANTHROPIC_API_KEY"),
    403: ("The model's API refused access", "check what the credentials may use"),
    404: ("The model's API knows no such model", "check model under [agent] in ratchet.toml"),
    429: ("The model's API is limiting your rate", "wait, then run this again"),
    529: ("The model's API is overloaded", "wait, then run this again"),
}


def ask_agent(
    agent: str,
    files: Mapping[str, str],
    brief: str,
    output: type[Model],
    budget: AgentConfig,
    usage: Usage = Usage(),  # noqa: B008 - frozen
    workspace: Files | None = None,
) -> tuple[Model, Usage]:
    """Ask the agent of `agents/<agent>.md`, in a new folder that holds `files` and nothing else.

    The definition is the `workspace`'s if it has one, and otherwise Ratchet's own.
    `usage` is what earlier calls took of the same budget. The result, and any AgentError, carry the new total.
    """
    conversation = _Conversation()
    started = time.monotonic()

    def total() -> Usage:
        return usage + replace(conversation.usage, seconds=time.monotonic() - started)

    try:
        if limit := usage.reached_limit(budget):
            raise _budget_error(limit, budget)
        with tempfile.TemporaryDirectory(prefix="ratchet-") as name:
            folder = Path(name).resolve()
            write_all(folder, {path: text.encode(errors="replace") for path, text in files.items()})
            options = _options(bundled.instructions(agent, workspace), folder, output, budget, usage)
            conversation.finish(brief, options, budget.seconds - usage.seconds)
        return _answer(conversation, output, budget), total()
    except AgentError as error:
        error.usage = total()
        raise


def _options(system: str, folder: Path, output: type[Model], budget: AgentConfig, usage: Usage) -> ClaudeAgentOptions:
    """Several of the SDK's defaults fail open, so nothing here is to be left out."""
    folder_guard = guard.for_folder(folder)

    async def hook(event: Any, tool_use_id: str | None, context: Any) -> Any:
        denial = None if event["tool_name"] == "StructuredOutput" else folder_guard.denial(event)
        verdict = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": denial}
        # An explicit "allow" would lift the CLI's own limit to the folder.
        return {"hookSpecificOutput": verdict} if denial else {}

    return ClaudeAgentOptions(
        cwd=folder,
        system_prompt=system,
        tools=list(guard.TOOLS),
        permission_mode="dontAsk",
        setting_sources=[],
        strict_mcp_config=True,
        verbatim_prompts=True,  # or "@path" in a partner's cell is read past every hook
        hooks={"PreToolUse": [HookMatcher(None, [hook], on_failure="block")]},
        output_format={"type": "json_schema", "schema": output.model_json_schema()},
        model=budget.model,
        max_turns=budget.turns - usage.turns,
        max_budget_usd=budget.dollars - usage.dollars,
        extra_args={"no-session-persistence": None},
        env={**ENVIRONMENT, "CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", RETRIES)},
        stderr=lambda line: None,
    )


class _KillableTransport(SubprocessCLITransport):
    """Left to the SDK, the CLI calls the API for five seconds after it is closed, and on and on if we are killed."""

    _watchdog: KillWithParent | None = None

    async def connect(self) -> None:
        await super().connect()
        assert self._process
        self._watchdog = KillWithParent(self._process.pid)

    def kill(self) -> None:
        if self._process and self._process.returncode is None:
            # Not Process.kill, which may reap the child behind the event loop's back.
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, signal.SIGKILL)
        if self._watchdog:
            self._watchdog.release()
            self._watchdog = None


class _Conversation:
    """One conversation, and as much of its cost as has been reported."""

    def __init__(self) -> None:
        self.result: ResultMessage | None = None
        self.timed_out = False
        self._replies: dict[str | None, AssistantMessage] = {}

    def finish(self, brief: str, options: ClaudeAgentOptions, seconds: float) -> None:
        try:
            asyncio.run(self._converse(brief, options, seconds))
        except KeyboardInterrupt:
            raise AgentInterruptedError from None
        except (ClaudeSDKError, OSError) as error:
            raise AgentError("The agent's process failed", "ratchet doctor", _one_line(str(error))) from None

    async def _converse(self, brief: str, options: ClaudeAgentOptions, seconds: float) -> None:
        process = _KillableTransport(brief, options)
        client = ClaudeSDKClient(options, process)
        try:
            async with asyncio.timeout(seconds):
                await client.connect()
                await client.query(brief)
                await self._listen(client)
        except TimeoutError:
            self.timed_out = True
            # Asked to stop, the CLI says what it has spent.
            with suppress(TimeoutError, ClaudeSDKError):
                async with asyncio.timeout(GRACE_SECONDS):
                    await client.interrupt()
                    await self._listen(client)
        finally:
            process.kill()
            await client.disconnect()

    async def _listen(self, client: ClaudeSDKClient) -> None:
        async for message in client.receive_response():
            if isinstance(message, ResultMessage):
                self.result = message
            elif isinstance(message, AssistantMessage) and not message.error:
                self._replies[message.message_id] = message

    @property
    def usage(self) -> Usage:
        replies = list(self._replies.values())
        model = replies[-1].model if replies else None
        if self.result is None:
            input_tokens = sum((reply.usage or {}).get("input_tokens", 0) for reply in replies)
            output_tokens = sum((reply.usage or {}).get("output_tokens", 0) for reply in replies)
            return Usage(model, len(replies), input_tokens, output_tokens, priced=not replies)
        by_model: list[Mapping[str, Any]] = list((self.result.model_usage or {}).values())
        inputs = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        return Usage(
            model=model,
            turns=len(replies),
            input_tokens=sum(usage.get(key, 0) for usage in by_model for key in inputs),
            output_tokens=sum(usage.get("outputTokens", 0) for usage in by_model),
            dollars=self.result.total_cost_usd or 0,
            priced=all(usage.get("costBasis") != "unknown" for usage in by_model),
        )


def _answer(conversation: _Conversation, output: type[Model], budget: AgentConfig) -> Model:
    result = conversation.result
    if conversation.timed_out:
        raise _budget_error("seconds", budget)
    if result is None:
        raise AgentError("The agent's process ended without an answer", "ratchet doctor")
    if result.subtype in LIMITS:
        raise _budget_error(LIMITS[result.subtype], budget)
    if result.is_error and result.subtype == "success":
        raise _api_error(result)
    if result.is_error or result.structured_output is None:
        how = "did not answer in the format asked for" if result.is_error else "answered in prose, with no edits"
        raise AgentError(f"The agent {how}", "run this again, or name another model under [agent] in ratchet.toml")
    try:
        return output.model_validate(result.structured_output)
    except ValidationError as error:
        raise AgentError("The agent's answer is not valid", "run this again", describe_problems(error)) from None


def _api_error(result: ResultMessage) -> AgentError:
    message = _one_line(result.result or "no reason was given")
    status = result.api_error_status
    if status in HTTP_ERRORS:
        cause, next_step = HTTP_ERRORS[status]
        return AgentError(f"{cause} (HTTP {status})", next_step)
    if "not logged in" in message.lower():
        return AgentError(
            "There are no credentials for Claude", "set ANTHROPIC_API_KEY, or leave --proposer claude out"
        )
    return AgentError("The call to the model failed", "check the connection, then run this again", message)


def _budget_error(limit: str, budget: AgentConfig) -> AgentError:
    cause = f"The agent's budget was spent before it had an answer ({limit} = {getattr(budget, limit):g})"
    return AgentError(cause, f"raise {limit} under [agent] in ratchet.toml, and commit that")


def _one_line(text: str) -> str:
    return " ".join(text.split())[:300].rstrip(".") + "."
