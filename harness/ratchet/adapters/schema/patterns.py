"""A schema's `pattern`, which is written for ECMA-262, on engines that cannot hang a command."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator, core_schema

from ratchet.workspace.errors import InputError

_MAX_SECONDS = 2  # of processor time for one value, where an honest pattern takes microseconds
_ESCAPE = (
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\[pPuxN]\{[^}]*\}|\\u[0-9a-fA-F]{4}"
    r"|\\x[0-9a-fA-F]{2}|\\k<\w+>|\\c[A-Za-z]|\\0(?![0-9])|\\."
)
# `[]` and `[^]` are whole classes in ECMA-262. Where a stray `]` follows, as in `[^]]`, the writer meant Python's.
_EMPTY_CLASS = r"\[\^?\](?!(?:\\.|[^\[\]\\])*\])"
_POSIX_CLASS = r"\[:[a-z]+:\]"
_CLASS = rf"\[\^?\]?(?:\\.|{_POSIX_CLASS}|[^\]\\])*+\]"
_TOKEN = re.compile(rf"{_ESCAPE}|{_EMPTY_CLASS}|{_CLASS}|\(\?<?[=!]|\{{[0-9]*,?[0-9]*\}}|.", re.DOTALL)
_CLASS_MEMBER = re.compile(rf"{_ESCAPE}|{_POSIX_CLASS}|.", re.DOTALL)
_SET_OF_CHARACTERS = re.compile(r"\\[dDwWsSpP]|\[:")
_LOOK_AROUND = ("(?=", "(?!", "(?<=", "(?<!")
# `\w` and `\D` keep the wider sense of "letter" and "digit" that jsonschema and pydantic give them.
_OUTSIDE_CLASS = {"\\d": "[0-9]", "[^]": r"[\s\S]", "[]": r"[^\s\S]", "{": r"\{", "{}": r"\{\}"}
_INSIDE_CLASS = {"\\b": r"\x08", **{mark: f"\\{mark}" for mark in "[]&~-^"}}

Matcher = Callable[[str], object]


class SchemaPattern(NamedTuple):
    matches: Matcher
    for_polars: str | None
    """The same pattern as polars spells it, or None if polars cannot run it."""


@cache
def compile_pattern(pattern: str) -> SchemaPattern:
    """Compile on the engine that polars uses if it can run the pattern. A ValueError says that none can."""
    tokens = [_translate(token) for token in _TOKEN.findall(pattern)]
    translated = "".join(tokens)
    if matches := _linear_matcher(translated):
        return SchemaPattern(matches, translated)
    return SchemaPattern(_backtracking_matcher(pattern, tokens), None)


def _translate(token: str) -> str:
    """Return a part of an ECMA-262 pattern in a spelling that means the same to both engines."""
    if token in _OUTSIDE_CLASS:
        return _OUTSIDE_CLASS[token]
    return _translate_class(token) if token.startswith("[") and len(token) > 1 else _translate_escape(token)


def _translate_escape(token: str) -> str:
    if token in ("\\<", "\\>"):
        return token[1]
    if token == "\\0":
        return r"\x00"
    if re.fullmatch(r"\\c[A-Za-z]", token):
        return f"\\x{ord(token[2]) % 32:02x}"
    if named := re.fullmatch(r"\\k<(\w+)>", token):
        return f"(?P={named[1]})"
    if code_point := re.fullmatch(r"\\u\{([0-9a-fA-F]{1,6})\}", token):
        return f"\\U{code_point[1]:0>8}"
    if pair := re.fullmatch(r"\\u(\w{4})\\u(\w{4})", token):
        return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
    return token


def _translate_class(token: str) -> str:
    """Escape what is a plain character to ECMA-262, but a nested class, an operator or an error to the engines."""
    opening = "[^" if token.startswith("[^") else "["
    members = _CLASS_MEMBER.findall(token[len(opening) : -1])
    parts: list[str] = []
    while members:
        is_range = members[1:2] == ["-"] and len(members) > 2 and not any(map(_SET_OF_CHARACTERS.match, members[:3]))
        ends = members[:3:2] if is_range else members[:1]
        if ends == ["-"] and len(members) == 1 and parts and not parts[-1].endswith("-"):
            parts.append("-")
        elif ends == ["\\d"] and opening == "[":
            parts.append("0-9")
        else:
            parts.append("-".join(_INSIDE_CLASS.get(end) or _translate_escape(end) for end in ends))
        del members[: 3 if is_range else 1]
    return f"{opening}{''.join(parts)}]"


def _linear_matcher(pattern: str) -> Matcher | None:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except (SchemaError, UnicodeError):
        return None


def _backtracking_matcher(pattern: str, tokens: list[str]) -> Matcher:
    """Return a matcher for a pattern that looks around or refers back, which may take for ever on some value."""
    import regex  # noqa: PLC0415  Few schemas need it.

    try:
        # To this engine, `$` would also match before a final line break.
        compiled = regex.compile("".join(r"\Z" if token == "$" else token for token in tokens))
    except regex.error as error:
        cause = str(error).partition(" at position")[0]  # The position is one in the translated pattern.
        raise ValueError(f"has a pattern that is not a regular expression ({cause})") from None
    # The values that take for ever are those that do not match, and most of them fail this looser pattern at once.
    may_match = _linear_matcher(_without_look_around(tokens))

    def matches(text: str) -> object:
        if may_match and not may_match(text):
            return False
        try:
            return compiled.search(text, concurrent=False, timeout=_MAX_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The schema's pattern {pattern} takes more than {_MAX_SECONDS} seconds on one value.",
                "write it without a repeat inside a repeat, or without look-around and backreferences",
            ) from None

    return matches


def _without_look_around(tokens: list[str]) -> str:
    kept = []
    depth = 0
    for token in tokens:
        if depth:
            depth += token.startswith("(") - (token == ")")
        elif token in _LOOK_AROUND:
            kept.append("(?:)")
            depth = 1
        else:
            kept.append(token)
    return "".join(kept)
