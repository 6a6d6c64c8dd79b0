"""Brings the index and the working tree up to a new commit, and keeps the user's uncommitted edits in them."""

from dataclasses import dataclass, field
from pathlib import Path

from ratchet.workspace.errors import RatchetError, SetupError
from ratchet.workspace.files import replacing
from ratchet.workspace.git import EXECUTABLE_MODE, Repo, Tree, TreeEntry
from ratchet.workspace.scratch import scratch_folder
from ratchet.workspace.workspace import WorkingTree


@dataclass(frozen=True)
class CheckoutPlan:
    """What the index and the working tree must hold to match a new commit. None removes a file."""

    index: dict[str, TreeEntry | None] = field(default_factory=dict)
    disk: dict[str, TreeEntry | bytes | None] = field(default_factory=dict)
    """A file with unstaged edits is given as bytes, because those edits must not enter git's objects."""


def plan_checkout(repo: Repo, base: Tree | None, target: Tree) -> CheckoutPlan:
    """Raise SetupError if the user's uncommitted work is in the way."""
    base_entries = base.entries if base else {}
    all_paths = base_entries.keys() | target.entries.keys()
    paths = sorted(path for path in all_paths if base_entries.get(path) != target.entries.get(path))
    staged = repo.staged(paths) if paths else {}
    plan = CheckoutPlan()
    for path in paths:
        if target.is_link(path) or (repo.root / path).is_dir():
            raise SetupError(f"{path} is a folder or lies behind a symbolic link.", "move it out of the way")
        old = base_entries.get(path)
        new = target.entries.get(path)
        if (entry := _next_in_index(repo, path, staged.get(path), old, new)) != staged.get(path):
            plan.index[path] = entry
        _plan_file(repo, plan, path, old, new)
    return plan


def check_out(repo: Repo, plan: CheckoutPlan, commit: str) -> None:
    try:
        for path, content in plan.disk.items():
            _write_file(repo, path, content)
        repo.stage(plan.index)
    except (OSError, RatchetError) as error:
        cause = error.cause if isinstance(error, RatchetError) else str(error)
        raise SetupError(
            f"The change has landed as {commit[:12]}, but your files do not match it yet: {cause}",
            "fix that; the next ratchet command finishes the job",
        ) from None


def _next_in_index(
    repo: Repo, path: str, staged: TreeEntry | None, old: TreeEntry | None, new: TreeEntry | None
) -> TreeEntry | None:
    current, before, after = (_content(repo, path, entry) for entry in (staged, old, new))
    if current in (before, after):
        return new
    merged = _merge(repo, path, current, before, after)
    assert staged
    return TreeEntry(staged.mode, repo.filters.store(merged, path))


def _plan_file(repo: Repo, plan: CheckoutPlan, path: str, old: TreeEntry | None, new: TreeEntry | None) -> None:
    current = WorkingTree(repo.root, repo).read(path)
    before, after = _content(repo, path, old), _content(repo, path, new)
    if current == after:
        return
    if current == before:
        plan.disk[path] = new
        return
    merged = _merge(repo, path, current, before, after)
    has_converted_line_ends = current != (repo.root / path).read_bytes()
    plan.disk[path] = merged.replace(b"\n", b"\r\n") if has_converted_line_ends else merged


def _content(repo: Repo, path: str, entry: TreeEntry | None) -> bytes | None:
    return repo.read(entry.oid, path) if entry else None


def _merge(repo: Repo, path: str, current: bytes | None, old: bytes | None, new: bytes | None) -> bytes:
    """Return the user's current version of a file, with the change from `old` to `new` in it."""
    if current is not None and old is not None and new is not None:
        with scratch_folder() as folder:
            copies = [Path(folder, name) for name in ("current", "old", "new")]
            for copy, content in zip(copies, (current, old, new), strict=True):
                copy.write_bytes(content)
            if repo.try_run("merge-file", *map(str, copies)) is not None:
                return copies[0].read_bytes()
    raise SetupError(
        f"{path} has uncommitted changes that this commit would overwrite.", "commit them, or set them aside"
    )


def _write_file(repo: Repo, path: str, content: TreeEntry | bytes | None) -> None:
    file = repo.root / path
    if content is None:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as scratch:
        if isinstance(content, bytes):
            scratch.write_bytes(content)
            return
        scratch.write_bytes(repo.raw("cat-file", "--filters", f"--path={repo.prefix}{path}", content.oid))
        if content.mode == EXECUTABLE_MODE:
            scratch.chmod(0o755)
