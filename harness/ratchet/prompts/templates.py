"""The text of a prompt: its chat messages, and the placeholders in them."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from ratchet.workspace.errors import InputError
from ratchet.workspace.models import load_json

Role = Literal["system", "user", "assistant"]
ROLES: Mapping[str, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
CHAT_FORM = 'write it as [{"role": "system", "content": "..."}, {"role": "user", "content": "{input}"}]'
PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")
BRACES = re.compile(
    r"""
      (?P<latex>\\[A-Za-z]+(?:\{[^{}\n]*\})+)
    | \{\{[-\#/]?\s*(?P<doubled>[^\W\d]\w*)[^{}\n]*\}\}
    | \{%-?\s*(?P<statement>\w+)[^\n]*?%\}
    | \{(?P<single>[^{}\n]+)\}
    """,
    re.VERBOSE,
)
ONE_WORD = re.compile(r"\s*[^\W\d][\w.-]*(\[[^\]]+\])*(![rsa])?(:[<>^.]\S*)?\s*")
MIN_LIKENESS = 0.8


class ChatMessage(NamedTuple):
    role: Role
    content: str


def is_chat_file(path: str) -> bool:
    return path.lower().endswith(".json")


def parse_chat(text: str, name: str) -> list[ChatMessage]:
    """Return the messages of a chat prompt. `name` is what errors call it."""
    turns = load_json(text, name)
    if not isinstance(turns, list):
        raise InputError(f"{name} is not a list of chat messages.", CHAT_FORM)
    messages: list[ChatMessage] = []
    for number, turn in enumerate(turns, 1):
        is_plain = isinstance(turn, dict) and turn.keys() == {"role", "content"} and isinstance(turn["content"], str)
        if not is_plain or str(turn["role"]) not in ROLES:
            raise InputError(f"Message {number} of {name} must have a known role, a text, and no more.", CHAT_FORM)
        message = ChatMessage(ROLES[turn["role"]], turn["content"])
        if message.role == "system" and messages and messages[-1].role != "system":
            raise InputError(f"Message {number} of {name} is system text in the middle of the chat.", "put it first")
        messages.append(message)
    if all(message.role != "user" for message in messages):
        raise InputError(f"{name} has no message of the user.", CHAT_FORM)
    return messages


def last_user_turn(messages: Sequence[ChatMessage]) -> int:
    return max(index for index, message in enumerate(messages) if message.role == "user")


def instruction_turn(messages: Sequence[ChatMessage]) -> int:
    """Return the message that a climb rewrites: the system text, or if there is none, the user's last message."""
    return 0 if messages[0].role == "system" else last_user_turn(messages)


def with_instruction(chat: str, name: str, instruction: str) -> str:
    """Return a chat prompt with another instruction. The layout of the file stays, so that its diff is short."""
    turns = json.loads(chat)
    turn = turns[instruction_turn(parse_chat(chat, name))]
    old = json.dumps(turn["content"], ensure_ascii=False)
    if chat.count(old) == 1:
        return chat.replace(old, json.dumps(instruction, ensure_ascii=False))
    turn["content"] = instruction
    return json.dumps(turns, indent=2, ensure_ascii=False) + "\n"


def render(text: str, columns: Mapping[str, str]) -> str:
    """Fill in the placeholders in one pass. Braces in an input, or round anything but a column, stay as they are."""
    return PLACEHOLDER.sub(lambda match: columns.get(match[1], match[0]), text)


def placeholders(text: str, columns: Collection[str]) -> set[str]:
    """Return the columns that the text uses."""
    return {name for name in PLACEHOLDER.findall(text) if name in columns}


def find_stray_placeholder(text: str, columns: Collection[str], literal: Collection[str]) -> str | None:
    """Return the first thing that looks like a placeholder, and would be sent as it is. JSON and LaTeX are text."""
    for match in BRACES.finditer(text):
        name = match["doubled"] or match["statement"] or match["single"]
        if match["latex"] or name.strip() in literal:
            continue
        if not match["single"]:
            return match[0]
        if name not in columns and (ONE_WORD.fullmatch(name) or _is_like_a_column(name, columns)):
            return match[0]
    return None


def _is_like_a_column(name: str, columns: Collection[str]) -> bool:
    folded = [column.casefold() for column in columns]
    return '"' not in name and bool(get_close_matches(name.casefold(), folded, 1, MIN_LIKENESS))
