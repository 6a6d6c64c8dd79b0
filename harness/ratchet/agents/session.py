"""Runs a read-only agent through claude-agent-sdk, in a folder that holds only what it may see."""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Self

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ClaudeSDKError
from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport
from pydantic import ValidationError

from ratchet.agents import bundled
from ratchet.agents.replies import Replies, one_line
from ratchet.agents.usage import Account, AgentError, AgentInterruptedError, BudgetError, ServiceError, Usage
from ratchet.agents.walls import walled_options
from ratchet.core.briefing import Tool
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.files import Files, write_all
from ratchet.workspace.models import Model, describe_problems
from ratchet.workspace.processes import KillWithParent

GRACE_SECONDS = 2
LIMITS = {"error_max_turns": "turns", "error_max_budget_usd": "dollars"}


class Session(Generic[Model]):
    """A conversation with the agent of `agents/<agent>.md`, which keeps its context from one question to the next.

    The definition is the `workspace`'s if it has one. The agent may spend this `share` of the account's dollars.
    """

    def __init__(
        self,
        agent: str,
        files: Mapping[str, str],
        output: type[Model],
        account: Account,
        workspace: Files | None = None,
        tools: Sequence[Tool] = (),
        share: float = 1.0,
    ) -> None:
        self._instructions = bundled.instructions(agent, workspace)
        self._files = files
        self._output = output
        self._account = account
        self._tools = tools
        self._share = share
        self._replies = Replies()
        self._client: ClaudeSDKClient | None = None
        self._stack = AsyncExitStack()
        self._tool_failure: BaseException | None = None
        account.meters.append(lambda: self._replies.usage)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    async def ask(self, text: str) -> Model:
        """Return the agent's answer, or raise an `AgentError`."""
        account, replies = self._account, self._replies
        account.require_some_left()
        replies.begin_exchange()
        limit = None
        try:
            async with _time_limit(account):
                self._client = self._client or await self._start()
                await self._client.query(text)
                limit = await self._listen()
        except TimeoutError:
            limit = "seconds"
        except (ClaudeSDKError, OSError) as error:
            raise ServiceError("The agent's process failed", "ratchet doctor", one_line(str(error))) from None
        finally:
            await self._stop_exchange()
        if self._tool_failure:
            raise self._tool_failure
        if answer := replies.answer(self._output):
            return answer
        if replies.result and not limit:
            limit = LIMITS.get(replies.result.subtype)
        raise BudgetError(limit, account.config) if limit else replies.fault()

    async def _start(self) -> ClaudeSDKClient:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="ratchet-"))).resolve()
        write_all(folder, {path: text.encode(errors="replace") for path, text in self._files.items()})
        config, used = self._account.config, self._account.usage
        options: ClaudeAgentOptions = replace(
            walled_options(folder, self._tools, self._run_tool),
            system_prompt=self._instructions,
            output_format={"type": "json_schema", "schema": self._output.model_json_schema()},
            model=config.model,
            max_turns=config.turns - used.turns,
            max_budget_usd=min(config.dollars * self._share, config.dollars - used.dollars),
        )
        process = _KillableTransport("", options)
        client = ClaudeSDKClient(options, process)
        self._stack.push_async_callback(client.disconnect)
        self._stack.callback(process.kill)
        await client.connect()
        return client

    async def _listen(self) -> str | None:
        """Take messages until the exchange ends or must be stopped. Return the limit that stops it, if one does."""
        assert self._client
        async for message in self._client.receive_response():
            self._replies.add(message)
            if self._tool_failure:
                break
            # The CLI counts turns afresh in each exchange.
            if self._account.usage.turns > self._account.config.turns:
                return "turns"
        return None

    async def _stop_exchange(self) -> None:
        """Asked to stop, the CLI says what it has spent."""
        if self._client is None or self._replies.result:
            return
        with suppress(TimeoutError, ClaudeSDKError, OSError):
            async with asyncio.timeout(GRACE_SECONDS):
                await self._client.interrupt()
                async for message in self._client.receive_response():
                    self._replies.add(message)

    def _run_tool(self, tool: Tool, arguments: dict[str, Any]) -> str:
        try:
            parsed = tool.arguments.model_validate(arguments)
        except ValidationError as error:
            return f"Those arguments are not valid: {describe_problems(error)}"
        try:
            with self._account.working():
                return tool.run(parsed)
        except Exception as error:
            # The SDK would show the model this error, which may quote what it must not see.
            self._tool_failure = error
            return "The tool failed."


@asynccontextmanager
async def _time_limit(account: Account) -> AsyncIterator[None]:
    """Raise a `TimeoutError` when the account's seconds are spent, which is later if other cycles hold it up."""

    async def watch(timeout: asyncio.Timeout) -> None:
        while True:
            left = account.config.seconds - account.usage.seconds
            if left <= 0:
                return timeout.reschedule(0)
            await asyncio.sleep(left)

    async with asyncio.timeout(None) as timeout:
        watcher = asyncio.create_task(watch(timeout))
        try:
            yield
        finally:
            watcher.cancel()


def ask_agent(
    agent: str,
    files: Mapping[str, str],
    brief: str,
    output: type[Model],
    budget: AgentConfig,
    usage: Usage = Usage(),  # noqa: B008 - frozen
    workspace: Files | None = None,
) -> tuple[Model, Usage]:
    """Ask one question. `usage` is what earlier ones took of the budget. The result, or error, has the new total."""
    account = Account(budget, usage)

    async def converse() -> Model:
        async with Session(agent, files, output, account, workspace) as session:
            return await session.ask(brief)

    try:
        return asyncio.run(converse()), account.usage
    except (AgentError, KeyboardInterrupt) as error:
        failure = error if isinstance(error, AgentError) else AgentInterruptedError()
        failure.usage = account.usage
        raise failure from None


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
