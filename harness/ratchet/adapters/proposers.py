"""Who can propose a change to an adapter: the matcher, the agent, or a person who brings their own edits."""

import sys
from pathlib import Path

from ratchet.adapters.brief import Brief
from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.governance import CODE_LIST_PATH, TEST_FOLDER, named_by
from ratchet.adapters.subject import file_scope
from ratchet.agents.implementer import Implementer
from ratchet.core.applier import matches_any, rewrite
from ratchet.core.briefing import Briefing
from ratchet.core.change import Scope
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Proposer
from ratchet.workspace.config import AgentConfig, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, read_text
from ratchet.workspace.models import load_json, parse
from ratchet.workspace.workspace import Workspace


def prepare_briefing(
    brief: Brief, scope: Scope, config: AgentConfig, draft: Proposal | None = None
) -> Briefing[AdapterEvidence]:
    from ratchet.adapters.briefing import briefing  # noqa: PLC0415 - it loads the matcher

    return briefing.prepare(brief, scope, config, draft)


def named_proposer(workspace: Workspace, name: str | None) -> Proposer[Brief]:
    """Return the proposer with this name, or else the one that the config names."""
    config = load_config(workspace.repo.head())
    if (name or config.section(AdapterConfig).proposer) == "matcher":
        from ratchet.adapters.matcher import Matcher  # noqa: PLC0415 - ready edits do not need its libraries

        return Matcher()
    return Implementer(config.agent, prepare_briefing)


def read_edits(path: Path) -> Proposal:
    if str(path) == "-":
        name = "standard input"
        data = sys.stdin.buffer.read()
    else:
        name = str(path)
        data = path.read_bytes()
    return parse(Proposal, load_json(decode(data, name), name), name)


def worktree_edits(workspace: Workspace, name: str) -> Proposal:
    """Return the user's uncommitted edits to the files in the source's scope."""
    head = workspace.repo.head()
    scope = file_scope(name)
    named = named_by(workspace.disk.read(adapter_path(name)) or b"")
    edits = []
    for path in workspace.repo.uncommitted(["adapters", TEST_FOLDER], ignored=True):
        # Any other CSV there may be a partner's file, which must not be committed.
        if CODE_LIST_PATH.fullmatch(path) and path not in named:
            continue
        in_scope = matches_any(path, scope.change) or (matches_any(path, scope.create) and path not in head.entries)
        if in_scope and (text := read_text(workspace.disk, path)) is not None:
            if CODE_LIST_PATH.fullmatch(path):
                # Excel starts a CSV with a byte order mark. The commit must be the file as it is on disk.
                text = (workspace.disk.read(path) or b"").decode()
            edits.append(rewrite(path, head, text))
    if not edits:
        raise InputError(f"{adapter_path(name)} has no uncommitted edits.", "edit it first, or leave --worktree out")
    return Proposal(edits=edits)
