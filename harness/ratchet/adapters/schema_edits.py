"""A person's own edit of a schema, which a `--worktree` cycle carries along with their edits of its adapters."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.schema import Node, Schema, load_schema
from ratchet.core.applier import matches_any, rewrite
from ratchet.core.change import Scope
from ratchet.core.proposal import Edit
from ratchet.core.proposer import ReadyEdits
from ratchet.workspace.config import load_config
from ratchet.workspace.files import read_text
from ratchet.workspace.workspace import Workspace


@dataclass
class OwnEdits(ReadyEdits):
    """A person's uncommitted edits. The scope names each file that lies outside the usual one, for them to agree to."""

    kind: str = "person"

    def extend_scope(self, brief: object, scope: Scope) -> Scope:
        return widened(scope, [edit.file for edit in self.proposal.edits])


def widened(scope: Scope, paths: Iterable[str]) -> Scope:
    """Return a scope that covers these files too."""
    files = scope.files
    further = [path for path in paths if not matches_any(path, files.change + files.create)]
    return scope.model_copy(update={"files": files.model_copy(update={"change": files.change + further})})


def schema_edits(workspace: Workspace, name: str) -> list[Edit]:
    """Return the uncommitted edits of a source's schema, and with them those of the other adapters that fill it."""
    head = workspace.repo.head()
    config = load_config(head).section(AdapterConfig)
    if name not in config.sources:
        return []

    def edits_of(paths: Iterable[str]) -> list[Edit]:
        texts = {path: read_text(workspace.disk, path) for path in paths}
        return [rewrite(path, head, text) for path, text in texts.items() if text and text != read_text(head, path)]

    edits = edits_of(load_schema(workspace.disk, config.schema_of(name)).files)
    if not edits:
        return []
    edited = {edit.file for edit in edits}
    others = [other for other in config.sources if other != name and adapter_path(other) in head.entries]
    sharing = [other for other in others if edited.intersection(load_schema(head, config.schema_of(other)).files)]
    return edits + edits_of(map(adapter_path, sharing))


def rename_advice(old: Schema, new: Schema) -> list[str]:
    """Point to `rename` where one property has left an object, and another of the same type has come to it."""
    advice = []
    for gone, added in _likely_renames(old.record, new.record):
        command = shlex.join(["ratchet", "rename", gone, added])
        advice.append(f"If {added} is only a new name for {gone}, take your edits back and use: {command}")
    return advice


def _likely_renames(old: Node, new: Node) -> Iterator[tuple[str, str]]:
    before = (old.item or old).children
    after = (new.item or new).children
    for key, node in before.items():
        if key in after:
            yield from _likely_renames(node, after[key])
        elif added := [other for name, other in after.items() if name not in before and _is_alike(node, other)]:
            yield node.path, next((other for other in added if other.spec == node.spec), added[0]).path


def _is_alike(first: Node, second: Node) -> bool:
    same_keys = (first.item or first).children.keys() == (second.item or second).children.keys()
    return same_keys and first.shape == second.shape and first.field.types == second.field.types
