"""Where the ledger of looks is kept: under `refs/ratchet/` at once, and in `receipts/ledger/` with the next commit.

The refs stay after that commit and all of history is read, so neither a reset nor a deleted file gives a look back.
"""

import re

from ratchet.workspace.workspace import Workspace

FOLDER = "receipts/ledger"
ENTRY = re.compile(r"/[0-9a-f]{12}\.json$")


def add(workspace: Workspace, entry_id: str, data: bytes) -> None:
    workspace.repo.update_refs({f"{workspace.refs('ledger')}/{entry_id}": workspace.repo.store(data)})


def held(workspace: Workspace) -> dict[str, bytes]:
    """By path, the entries that were made in this clone."""
    refs = workspace.repo.refs(workspace.refs("ledger"))
    return {f"{FOLDER}/{entry_id}.json": workspace.repo.read(oid) for entry_id, oid in refs.items()}


def every(workspace: Workspace) -> list[tuple[str, bytes]]:
    """The path and the content of every version of every entry."""
    repo, folder = workspace.repo, f"{workspace.repo.prefix}{FOLDER}/"
    objects = repo.run("-c", "core.quotePath=false", "rev-list", "--all", "--full-history", "--objects", "--", FOLDER)
    named = (line.partition(" ") for line in objects.split("\n"))
    committed = ((path, oid) for oid, _, path in named if path.startswith(folder) and ENTRY.search(path))
    found = [(path.removeprefix(repo.prefix), repo.read(oid)) for path, oid in committed]
    return list(dict.fromkeys([*found, *held(workspace).items()]))
