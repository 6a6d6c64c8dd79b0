"""Speaks the protocol over standard input and output. This is the only module that imports the `mcp` library."""

import asyncio
from concurrent.futures import Executor, ThreadPoolExecutor
from threading import Thread
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ratchet import __version__
from ratchet.agents.guard import SERVER
from ratchet.core.views.text import inline, printable
from ratchet.mcp.desk import Caller
from ratchet.mcp.errors import AgreementNeededError, ToolError
from ratchet.mcp.tools import SUBMIT, Tools, input_schema

INSTRUCTIONS = "Propose changes to Ratchet's adapters: call brief, then try, then submit. A person decides on them."
MAX_CLIENT_LENGTH = 60
SIGNAL_CHECK_SECONDS = 0.5
"""Once polars is imported, a signal does not end a wait that has no limit."""
CLAUDE_CODE_HINTS = {"anthropic/alwaysLoad": True, "anthropic/maxResultSizeChars": 500_000}
"""Without these, Claude Code may hide a tool behind a search, and put a long brief where the guard denies it."""
ASKS_BY_RESULT_SINCE = "2026-07-28"
"""From this version of the protocol on, a server asks in its result, and the client calls again with the answer."""
QUESTION = "scope"
FORM = {
    "type": "object",
    "properties": {"agree": {"type": "boolean", "title": "Agree to this scope?", "default": False}},
    "required": ["agree"],
}
DECLINED = "The person did not agree to the scope, so nothing was sent."

Context = ServerRequestContext[Any]
Result = types.CallToolResult | types.InputRequiredResult


class Handlers:
    def __init__(self, tools: Tools, worker: Executor) -> None:
        self._tools = tools
        self._worker = worker

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=spec.name,
                description=spec.description,
                input_schema=input_schema(spec),
                annotations=types.ToolAnnotations(read_only_hint=spec != SUBMIT, open_world_hint=False),
                _meta=CLAUDE_CODE_HINTS,
            )
            for spec in self._tools.specs.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> Result:
        answer = (params.input_responses or {}).get(QUESTION)
        if answer and not _agrees(answer):
            return _reply(DECLINED, is_error=True)
        return await self._call(context, params, params.request_state if answer else None)

    async def _call(self, context: Context, params: types.CallToolRequestParams, agreed_scope: str | None) -> Result:
        call = (params.name, params.arguments or {}, Caller(_client_name(context), agreed_scope))
        try:
            return _reply(await asyncio.wrap_future(self._worker.submit(self._tools.call, *call)))
        except ToolError as error:
            if isinstance(error, AgreementNeededError) and _can_ask(context) and agreed_scope is None:
                return await self._ask(context, params, error)
            return _reply(str(error), is_error=True)

    async def _ask(self, context: Context, params: types.CallToolRequestParams, needed: AgreementNeededError) -> Result:
        message = printable(needed.scope)
        if context.protocol_version >= ASKS_BY_RESULT_SINCE:
            request = types.ElicitRequest(params=types.ElicitRequestFormParams(message=message, requested_schema=FORM))
            return types.InputRequiredResult(input_requests={QUESTION: request}, request_state=needed.scope)
        try:
            answer = await context.session.elicit_form(message, FORM, context.request_id)
        except MCPError:
            return _reply(str(needed), is_error=True)
        return await self._call(context, params, needed.scope) if _agrees(answer) else _reply(DECLINED, is_error=True)


def build_server(tools: Tools, worker: Executor) -> Server[Any]:
    """Calls run in the `worker`, which must take one at a time, so that the server still answers a ping."""
    handlers = Handlers(tools, worker)
    return Server(
        SERVER,
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )


def serve(tools: Tools) -> None:
    """Serve until the client closes standard input, or a signal comes. A call that has begun is finished first."""
    with ThreadPoolExecutor(max_workers=1) as worker:
        # Nothing can interrupt the library's read of standard input, so it gets a thread that can be left behind.
        thread = Thread(target=asyncio.run, args=[_speak(build_server(tools, worker))], daemon=True)
        thread.start()
        while thread.is_alive():
            thread.join(SIGNAL_CHECK_SECONDS)


async def _speak(server: Server[Any]) -> None:
    """Meanwhile the library sends all other output to standard error."""
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _reply(text: str, *, is_error: bool = False) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text.encode(errors="replace").decode())
    return types.CallToolResult(content=[content], is_error=is_error)


def _client_name(context: Context) -> str:
    params = context.session.client_params
    name = f"{params.client_info.name} {params.client_info.version}" if params else ""
    return printable(inline(name)).strip()[:MAX_CLIENT_LENGTH] or "an unnamed client"


def _can_ask(context: Context) -> bool:
    """A client that names no way to ask a person can show a form."""
    capabilities = context.session.client_capabilities
    asking = capabilities.elicitation if capabilities else None
    return asking is not None and (asking.form is not None or asking.url is None)


def _agrees(answer: object) -> bool:
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    return (answer.content or {}).get("agree") is True
