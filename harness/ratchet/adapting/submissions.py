"""Edits that a person brings: a file of them, or what they have typed into the working tree."""

import sys
from pathlib import Path

from ratchet.adapters.adapter import adapter_path
from ratchet.adapting.bench import grant
from ratchet.applier import granted, rewrite
from ratchet.core.proposal import Proposal
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, read_text
from ratchet.workspace.models import load_json, parse
from ratchet.workspace.workspace import Workspace


def from_file(path: Path) -> Proposal:
    name = "standard input" if str(path) == "-" else str(path)
    text = decode(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes(), name)
    return parse(Proposal, load_json(text, name), name)


def from_worktree(workspace: Workspace, name: str) -> Proposal:
    head, scope = workspace.repo.head(), grant(name)
    changed = workspace.repo.uncommitted(["adapters", "tests/adapters"], ignored=True)
    mine = [
        path
        for path in changed
        if granted(path, scope.change) or (granted(path, scope.create) and path not in head.entries)
    ]
    texts = {path: text for path in mine if (text := read_text(workspace.disk, path)) is not None}
    if not texts:
        raise InputError(f"{adapter_path(name)} has no uncommitted edits.", "edit it first, or leave --worktree out")
    return Proposal(edits=[rewrite(path, head, text) for path, text in texts.items()])
