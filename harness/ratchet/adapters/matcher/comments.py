"""Keeps each comment above the TOML table that it introduces.

tomlkit counts such a comment as the end of the table before it. It would put that table's new options below the
comment, and remove the comment along with that table.
"""

import re
from collections import Counter
from collections.abc import Callable

from ratchet.workspace.models import toml_or_empty

INTRODUCED_TABLE = re.compile(r"^(?P<comment>(?:[ \t]*#.*\n)*)(?P<header>[ \t]*\[.*\].*)$", re.MULTILINE)


def keeping_comments(text: str, rewrite: Callable[[str], str]) -> str:
    """Return `rewrite(text)`, with these comments set aside meanwhile. That of a table which is removed goes too."""
    comments: dict[tuple[str, int], str] = {}
    seen: Counter[str] = Counter()

    def take(match: re.Match[str]) -> str:
        header = match["header"]
        seen[header] += 1
        if match.start() == 0:
            return match[0]  # This one may be about the whole file.
        comments[header, seen[header]] = match["comment"]
        return header

    def restore(match: re.Match[str]) -> str:
        header = match["header"]
        seen[header] += 1
        return match["comment"] + comments.get((header, seen[header]), "") + header

    bare = INTRODUCED_TABLE.sub(take, text)
    if toml_or_empty(bare.encode()) != toml_or_empty(text.encode()):
        return rewrite(text)  # What looked like a comment is a line of a string.
    seen.clear()
    return INTRODUCED_TABLE.sub(restore, rewrite(bare))
