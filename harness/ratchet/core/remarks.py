"""What a cycle that nobody watched has to tell a person, and that no pending change carries.

A remark can quote the user's data, so it is in a file under `.git/ratchet/`. It goes when a person has decided.
"""

from collections.abc import Sequence
from pathlib import Path

from ratchet.core.change import Target
from ratchet.core.proposal import Proposal
from ratchet.workspace.files import decode, replacing, sha256
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace


class Remarks(Frozen):
    track: str
    name: str
    lines: list[str]


def add(workspace: Workspace, target: Target, lines: Sequence[str]) -> None:
    file = _file(workspace, target, ".json")
    lines = [line.encode(errors="replace").decode() for line in (*about(workspace, target), *lines)]
    if lines:
        _write(file, Remarks(track=target.track, name=target.name, lines=list(dict.fromkeys(lines))))


def keep_edits(workspace: Workspace, target: Target, proposal: Proposal) -> Path:
    """Keep edits that were paid for and are not pending, in the form that `--edits` takes. Return their file."""
    file = _file(workspace, target, ".edits")
    _write(file, proposal)
    return file


def about(workspace: Workspace, target: Target) -> list[str]:
    file = _file(workspace, target, ".json")
    return _read(file).lines if file.exists() else []


def load_all(workspace: Workspace) -> list[Remarks]:
    return sorted(map(_read, workspace.own_folder("remarks").glob("*.json")), key=lambda remarks: remarks.name)


def clear(workspace: Workspace, subject: Target | Remarks) -> None:
    for suffix in (".json", ".edits"):
        _file(workspace, subject, suffix).unlink(missing_ok=True)


def _file(workspace: Workspace, subject: Target | Remarks, suffix: str) -> Path:
    return workspace.own_folder("remarks") / f"{sha256(f'{subject.track}/{subject.name}'.encode())[:12]}{suffix}"


def _read(file: Path) -> Remarks:
    return parse(Remarks, load_json(decode(file.read_bytes(), str(file)), str(file)), str(file))


def _write(file: Path, content: Frozen) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(file) as scratch:
        scratch.write_bytes(content.model_dump_json().encode())
