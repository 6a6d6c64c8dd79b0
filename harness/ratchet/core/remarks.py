"""What a cycle that nobody watched has to tell a person, and that no pending change carries.

A remark can quote the user's data, so it is in a file under `.git/ratchet/`. It goes when a person has decided.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from ratchet.core.change import Target
from ratchet.core.proposal import Proposal, Words
from ratchet.workspace.files import decode, replacing, sha256
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace

ASKS = "The proposer asks:"


class Remarks(Frozen):
    track: str
    name: str
    lines: list[Words]


def add(workspace: Workspace, target: Target, lines: Sequence[str]) -> None:
    _set(workspace, target, [*about(workspace, target), *lines])


def drop(workspace: Workspace, target: Target, words: Sequence[str]) -> None:
    """Remove the remarks that only quote some of these words of an agent's."""
    endings = tuple(f": {text}" for text in words)
    _set(workspace, target, [line for line in about(workspace, target) if not line.endswith(endings)])


def keep(workspace: Workspace, target: Target, proposal: Proposal, what: str) -> None:
    """Keep a proposal that was paid for and is not pending: its questions, and its edits in the form of `--edits`."""
    if proposal.edits:
        file = _file(workspace, target, f".{proposal.digest[:8]}.edits")
        _write(file, proposal)
        add(workspace, target, [f"{what} are kept for --edits in {file}"])
    add(workspace, target, [f"{ASKS} {question}" for question in proposal.questions])


def has_edits(workspace: Workspace, target: Target) -> bool:
    return any(file.suffix == ".edits" for file in _all_files(workspace, target))


def about(workspace: Workspace, target: Target) -> list[str]:
    file = _file(workspace, target, ".json")
    return _read(file).lines if file.exists() else []


def load_all(workspace: Workspace) -> list[Remarks]:
    return sorted(map(_read, workspace.own_folder("remarks").glob("*.json")), key=lambda remarks: remarks.name)


def clear(workspace: Workspace, subject: Target | Remarks) -> None:
    for file in _all_files(workspace, subject):
        file.unlink(missing_ok=True)


def _set(workspace: Workspace, target: Target, lines: list[str]) -> None:
    file = _file(workspace, target, ".json")
    if lines:
        _write(file, Remarks(track=target.track, name=target.name, lines=list(dict.fromkeys(lines))))
    else:
        file.unlink(missing_ok=True)


def _all_files(workspace: Workspace, subject: Target | Remarks) -> list[Path]:
    pattern = _file(workspace, subject, ".*")
    return list(pattern.parent.glob(pattern.name))


def _file(workspace: Workspace, subject: Target | Remarks, suffix: str) -> Path:
    return workspace.own_folder("remarks") / f"{sha256(f'{subject.track}/{subject.name}'.encode())[:12]}{suffix}"


def _read(file: Path) -> Remarks:
    return parse(Remarks, load_json(decode(file.read_bytes(), str(file)), str(file)), str(file))


def _write(file: Path, content: Frozen) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(file) as scratch:
        # Refused edits may have text that only an escape can spell.
        scratch.write_bytes(json.dumps(content.model_dump()).encode())
