"""What the SDK reports of one conversation: its cost, its answers, and why it has none."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from claude_agent_sdk import AssistantMessage, ResultMessage, TextBlock, ToolUseBlock
from pydantic import ValidationError

from ratchet.agents.usage import AgentError, RequestError, ServiceError, Usage
from ratchet.agents.walls import ANSWER_TOOL
from ratchet.workspace.models import Model

HTTP_ERRORS = {
    401: ("The model's API refused the credentials", "check ANTHROPIC_API_KEY"),
    403: ("The model's API refused access", "check what the credentials may use"),
    404: ("The model's API knows no such model", "check model under [agent] in ratchet.toml"),
    429: ("The model's API is limiting your rate", "wait, then run this again"),
    529: ("The model's API is overloaded", "wait, then run this again"),
}
BAD_REQUESTS = (400, 413, 422)
INPUT_TOKENS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
OBJECT_START = re.compile(r'\{\s*"')


class Replies:
    """The CLI gives the whole conversation's cost at the end of each exchange, and before that only tokens."""

    def __init__(self) -> None:
        self.result: ResultMessage | None = None
        """The end of the present exchange."""
        self._reported = Usage()
        self._unreported: dict[str | None, AssistantMessage] = {}
        self._blocks: list[object] = []

    def begin_exchange(self) -> None:
        self.result = None
        self._blocks = []

    def add(self, message: object) -> None:
        if isinstance(message, AssistantMessage) and not message.error:
            self._unreported[message.message_id] = message
            self._blocks += message.content
        elif isinstance(message, ResultMessage):
            self.result = message
            self._reported = _reported_usage(message, self.usage)
            self._unreported = {}

    @property
    def usage(self) -> Usage:
        usage = self._reported
        for reply in self._unreported.values():
            tokens = reply.usage or {}
            read, written = tokens.get("input_tokens", 0), tokens.get("output_tokens", 0)
            new = read + written + (tokens.get("cache_creation_input_tokens") or 0)
            usage += Usage(reply.model, 1, read, written, priced=False, unreported_tokens=new)
        return usage

    def answer(self, output: type[Model]) -> Model | None:
        """Return the exchange's last valid answer. The CLI drops one that crosses the budget, or that is in text."""
        for value in self._possible_answers():
            with suppress(ValidationError):
                return output.model_validate(value)
        return None

    def _possible_answers(self) -> Iterator[object]:
        for block in reversed(self._blocks):
            if isinstance(block, ToolUseBlock) and block.name == ANSWER_TOOL:
                yield block.input
            elif isinstance(block, ToolUseBlock):
                return  # The agent went on working, so what it wrote before this was no answer.
            elif isinstance(block, TextBlock):
                yield from reversed(list(_objects_in(block.text)))

    def fault(self) -> AgentError:
        """Return why an exchange that reached no limit has no answer."""
        result = self.result
        if result is None:
            return AgentError("The agent's process ended without an answer", "ratchet doctor")
        if result.is_error and result.subtype == "success":
            return _api_error(result)
        gave_one = any(isinstance(block, ToolUseBlock) and block.name == ANSWER_TOOL for block in self._blocks)
        how = "did not answer in the format asked for" if gave_one else "answered in prose, with no edits"
        return AgentError(f"The agent {how}", "run this again, or name another model under [agent] in ratchet.toml")


def _objects_in(text: str) -> Iterator[object]:
    """Yield the outermost JSON objects, whatever words or fences stand around them."""
    end = 0
    for start in OBJECT_START.finditer(text):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start.start())
                yield value


def _reported_usage(result: ResultMessage, counted: Usage) -> Usage:
    by_model: list[Mapping[str, Any]] = list((result.model_usage or {}).values())
    return Usage(
        model=counted.model,
        turns=counted.turns,
        input_tokens=sum(usage.get(key, 0) for usage in by_model for key in INPUT_TOKENS),
        output_tokens=sum(usage.get("outputTokens", 0) for usage in by_model),
        dollars=result.total_cost_usd or 0,
        priced=all(usage.get("costBasis") != "unknown" for usage in by_model),
    )


def _api_error(result: ResultMessage) -> AgentError:
    message = one_line(result.result or "no reason was given")
    status = result.api_error_status
    if status in HTTP_ERRORS:
        cause, next_step = HTTP_ERRORS[status]
        return ServiceError(f"{cause} (HTTP {status})", next_step, may_pass=status in (429, 529))
    if "not logged in" in message.lower():
        return ServiceError(
            "There are no credentials for Claude", "set ANTHROPIC_API_KEY, or leave --proposer claude out"
        )
    if status in BAD_REQUESTS:
        return RequestError(f"The model's API refused the request (HTTP {status})", "act on that reason", message)
    return ServiceError(
        "The call to the model failed", "check the connection, then run this again", message, may_pass=True
    )


def one_line(text: str) -> str:
    return " ".join(text.split())[:300].rstrip(".") + "."
