"""Which of the adapter track's files need a receipt: adapters, their Python, and the files that they name."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.core.track import Governance
from ratchet.workspace.config import load_config, paths_in_table
from ratchet.workspace.files import Files, Overlay, encoded
from ratchet.workspace.git import Tree
from ratchet.workspace.models import toml_or_empty
from ratchet.workspace.protection import Document

ADAPTER_PATH = re.compile(r"adapters/([^/]+)\.toml")
CODE_PATH = re.compile(r"adapters/([^/]+\.toml|.+\.py)")
"""These are governed for their path alone."""
CODE_LIST_PATH = re.compile(r"adapters/[^/]+\.csv")
"""Such a file is a code list, and governed, while an adapter names it. Any other may be a partner's file or a note."""
GOVERNED_PATH = re.compile(f"{CODE_PATH.pattern}|{CODE_LIST_PATH.pattern}")
"""The files that a cycle on a source can change, other than tests."""
TEST_FOLDER = "tests/adapters"
NO_SOURCE = "adapters"
"""The name in the receipt that adopts a file which no source loads."""
# These lines name only columns, formats and settings. Lookups, null tokens, patterns, conditions, reasons and comments
# can quote values. So can a line that starts with a word such as `on` or `key`, since a lookup may have that entry.
LINE_WITHOUT_VALUES = re.compile(
    r"""\s*(?: \[ (?: read | record | (?:fields|tables) \. (?: [\w-]+ | "[^"]*" ) ) \] | \[\[steps\]\]
    | (?: column | normalizer | formats | decimal | scale | unit | to_unit | separator | timezone | function
        | delimiter | encoding | row_function | names_to | values_to | names_from | values_from ) \s*= [^#]*
    | do \s*=\s* "(?: fill-down | drop | keep | unpivot | pivot | split | join | python )"
    | sign \s*=\s* "(?: negative | positive | flip )"
    | file \s*=\s* "adapters/[^"]+"
    )?\s*""",
    re.VERBOSE,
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
        return CODE_PATH.fullmatch(path) is not None

    def can_name_files(self, path: str) -> bool:
        return ADAPTER_PATH.fullmatch(path) is not None

    def named_files(self, content: bytes) -> set[str]:
        # An audit asks about every version of every adapter. A backslash could spell the key as an escape.
        if not any(word in content for word in (b"vocabulary", b"tables", b"\\")):
            return set()
        return named_by(content)

    def out_of_scope(self, base: Files, changed: Mapping[str, str | None], *, by_person: bool) -> list[str]:
        edited = [path for path, text in changed.items() if text is not None and CODE_LIST_PATH.fullmatch(path)]
        if not edited:
            return []
        before = _named_by_any(base)
        after = _named_by_any(Overlay(base, encoded(changed)))
        problems = []
        for path in sorted(set(edited) - before):
            if path not in after:
                problems.append(f"No adapter names {path}, so it is not a code list. Name it as the file of a table.")
            elif not by_person and base.read(path) is not None:
                problems.append(f"{path} exists and is not yet a code list, so only a person may change it.")
        return problems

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
        document = toml_or_empty(adapter)
        tables = [*_rules(document), *_tables_in(document.get("steps"))]
        return any("function" in table or "row_function" in table for table in tables)
    return path in named_by(adapter)


def named_by(adapter: bytes) -> set[str]:
    """Return the vocabularies and code lists that an adapter names. It need not be valid."""
    document = toml_or_empty(adapter)
    paths = [rule.get("vocabulary") for rule in _rules(document)]
    paths += [table.get("file") for table in _tables_in(document.get("tables"))]
    return {posixpath.normpath(path) for path in paths if isinstance(path, str)}


def _named_by_any(files: Files) -> set[str]:
    adapters = filter(ADAPTER_PATH.fullmatch, files.under("adapters"))
    return {named for path in adapters for named in named_by(files.read(path) or b"")}


def _rules(adapter: Document) -> Iterator[Mapping[str, Any]]:
    """Yield each rule, and each of its cases."""
    for rule in _tables_in(adapter.get("fields")):
        yield rule
        yield from _tables_in(rule.get("cases"))


def _tables_in(value: object) -> list[Mapping[str, Any]]:
    """Return the tables in a TOML table or array. Whatever is malformed is left out."""
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [entry for entry in entries if isinstance(entry, dict)]
