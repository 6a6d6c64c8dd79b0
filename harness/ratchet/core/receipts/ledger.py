"""The ledger: entries that a track adds beside its receipts, and that nobody can take back.

An entry goes under `refs/ratchet/` at once, and into `receipts/ledger/` with the next commit. The refs stay after
that commit and all of history is read, so neither a reset nor a deleted file removes an entry.
"""

import re

from ratchet.workspace.workspace import Workspace

FOLDER = "receipts/ledger"
ENTRY_NAME = re.compile(r"/[0-9a-f]{12}\.json$")


def add(workspace: Workspace, entry_id: str, data: bytes) -> None:
    workspace.repo.update_refs({f"{workspace.refs('ledger')}/{entry_id}": workspace.repo.store(data)})


def local_entries(workspace: Workspace) -> dict[str, bytes]:
    """Return the entries that were made in this clone, by path."""
    refs = workspace.repo.refs(workspace.refs("ledger"))
    return {f"{FOLDER}/{entry_id}.json": workspace.repo.read(oid) for entry_id, oid in refs.items()}


def all_versions(workspace: Workspace) -> list[tuple[str, bytes]]:
    """Return the path and the content of every version of every entry."""
    repo = workspace.repo
    objects = repo.run("-c", "core.quotePath=false", "rev-list", "--all", "--full-history", "--objects", "--", FOLDER)
    committed = []
    for line in objects.split("\n"):
        oid, _, path = line.partition(" ")
        if path.startswith(f"{repo.prefix}{FOLDER}/") and ENTRY_NAME.search(path):
            path = path.removeprefix(repo.prefix)
            committed.append((path, repo.read(oid, path)))
    return list(dict.fromkeys([*committed, *local_entries(workspace).items()]))
