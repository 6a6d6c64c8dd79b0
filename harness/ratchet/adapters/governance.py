"""Which of the adapter track's files need a receipt: adapters, their Python, and their vocabularies."""

import re
from collections.abc import Sequence

from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.core.track import Governance
from ratchet.workspace.config import load_config, paths_in_table
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.models import toml_or_empty
from ratchet.workspace.protection import Document

ADAPTER_PATH = re.compile(r"adapters/([^/]+)\.toml")
GOVERNED_PATH = re.compile(r"adapters/([^/]+\.toml|.+\.py)")
TEST_FOLDER = "tests/adapters"
NO_SOURCE = "adapters"
"""The name in the receipt that adopts a file which no source loads."""
# These lines name only columns, formats and settings. Lookups, null tokens, patterns and comments can quote values.
LINE_WITHOUT_VALUES = re.compile(
    r"\s*(\[(read|fields\.[\w\"-]+)\]"
    r"|(column|normalizer|formats|decimal|scale|unit|to_unit|separator|timezone|function|delimiter|encoding)"
    r"\s*=[^#]*)?\s*"
)
# These lines of a schema hold only names, types, bounds and prose. Enums, examples and patterns can quote values.
SCHEMA_LINE_WITHOUT_VALUES = re.compile(
    r"""(?: [\s{}\],] | "[^"\\]*"\s*:\s*(?=\{)
    | "(?:required|type)"\s*:\s*\[[^\]]*
    | "(?:\$\w+|type|format|title|description)"\s*:\s*"(?:[^"\\]|\\.)*"
    | "(?:min|max|exclusive|multiple|additional|unique)\w+"\s*:\s*[\w.+-]+
    | "(?:examples|enum|allOf|anyOf|oneOf)"\s*:\s*\[
    )*+""",
    re.VERBOSE,
)


class AdapterGovernance(Governance):
    managed_table: str | None = "sources"
    test_folder: str | None = TEST_FOLDER

    def owner(self, head: Tree, path: str) -> str:
        if adapter := ADAPTER_PATH.fullmatch(path):
            return adapter[1]
        for name in load_config(head).section(AdapterConfig).sources:
            if may_load(head, name, path):
                return name
        return NO_SOURCE

    def governs(self, path: str) -> bool:
        return GOVERNED_PATH.fullmatch(path) is not None

    def can_name_files(self, path: str) -> bool:
        return ADAPTER_PATH.fullmatch(path) is not None

    def named_files(self, content: bytes) -> set[str]:
        # An audit asks about every version of every adapter. A backslash could spell the key as an escape.
        if b"vocabulary" not in content and b"\\" not in content:
            return set()
        return _paths_in_rules(content, "vocabulary")

    def policy_files(self, config: Document) -> set[str]:
        top_level = paths_in_table({"": config}, "schema")
        of_sources = paths_in_table(config.get("sources"), "schema")
        return {*top_level.values(), *of_sources.values()}

    def holds_no_data(self, path: str, lines: Sequence[str]) -> bool:
        if path.endswith(".json") and not path.startswith("gold/"):
            return all(map(SCHEMA_LINE_WITHOUT_VALUES.fullmatch, lines))
        return path.endswith(".toml") and all(map(LINE_WITHOUT_VALUES.fullmatch, lines))


def may_load(files: Files, source: str, path: str) -> bool:
    """Tell whether a source's adapter can load a file. Any function can import any module."""
    adapter = files.read(adapter_path(source)) or b""
    if path.endswith(".py"):
        return bool(_paths_in_rules(adapter, "function"))
    return path in _paths_in_rules(adapter, "vocabulary")


def _paths_in_rules(adapter: bytes, key: str) -> set[str]:
    return set(paths_in_table(toml_or_empty(adapter).get("fields"), key).values())
