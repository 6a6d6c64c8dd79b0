"""git's clean and smudge filters, such as git-crypt's. Digests name a file as the user sees it, and not as stored.

Line ends are no part of this: content goes in and comes out with those that it has.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ratchet.workspace.errors import SetupError

if TYPE_CHECKING:
    from ratchet.workspace.git import Repo

NO_VALUE = ("unspecified", "unset", "set")
KEEP_LINE_ENDS = ("-c", "core.autocrlf=false", "-c", "core.eol=lf")


@dataclass(frozen=True)
class Filter:
    name: str
    crlf: bool
    """Whether the file's attributes also give it Windows line ends in a checkout."""


class Filters:
    def __init__(self, repo: "Repo") -> None:
        self._repo = repo
        self._by_path: dict[str, Filter | None] = {}
        self._smudged: dict[tuple[str, str], bytes] = {}

    def applies_to(self, path: str, *, among: Iterable[str] = ()) -> bool:
        """Tell whether a filter that is set up applies to the path. `among` are paths to look up in the same call."""
        if not self._configured:
            return False
        if path not in self._by_path:
            self.look_up([path, *among])
        found = self._by_path[path]
        return found is not None and found.name in self._configured

    def look_up(self, paths: Iterable[str]) -> None:
        """Ask git for the attributes of many paths at once."""
        unknown = "".join(f"{path}\0" for path in paths if path not in self._by_path)
        if not unknown:
            return
        words = self._repo.run("check-attr", "--stdin", "-z", "filter", "eol", stdin=os.fsencode(unknown)).split("\0")
        # Each path comes back twice, with the name and the value of one attribute.
        for path, name, eol in zip(words[:-1:6], words[2::6], words[5::6], strict=True):
            self._by_path[path] = None if name in NO_VALUE else Filter(name, eol == "crlf")

    def smudge(self, oid: str, path: str) -> bytes:
        """Return the content of a blob at a path to which a filter applies."""
        if (oid, path) not in self._smudged:
            content = self._repo.raw(*KEEP_LINE_ENDS, "cat-file", "--filters", f"--path={self._repo.prefix}{path}", oid)
            found = self._by_path[path]
            self._smudged[oid, path] = content.replace(b"\r\n", b"\n") if found and found.crlf else content
        return self._smudged[oid, path]

    def store(self, content: bytes, path: str) -> str:
        """Store a file through its clean filter, if it has one, and return the blob's id."""
        self.look_up([path])
        found = self._by_path[path]
        if found is None:
            return self._repo.store(content)
        if found.name not in self._configured:
            raise SetupError(
                f"{path} has the git filter {found.name}, which is not set up here, so it would be committed as it is.",
                "set the filter up, for example with git-crypt unlock or git lfs install",
            )
        # git would otherwise store the plain text if the filter failed.
        required = ("-c", f"filter.{found.name}.required=true") if self._cleans(found.name) else ()
        oid = self._repo.run(
            *KEEP_LINE_ENDS, *required, "hash-object", "-w", "--stdin", f"--path={path}", stdin=content
        )
        if self.smudge(oid, path) != content:
            raise SetupError(
                f"The git filter {found.name} does not give {path} back as it was reviewed.",
                "exempt the file from that filter in .gitattributes",
            )
        return oid

    def _cleans(self, name: str) -> bool:
        return any(f"filter.{name}.{key}" in self._repo.config_keys for key in ("clean", "process"))

    @cached_property
    def _configured(self) -> set[str]:
        keys = (key for key in self._repo.config_keys if key.startswith("filter."))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}
