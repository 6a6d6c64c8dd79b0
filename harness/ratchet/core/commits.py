"""Puts one commit on the user's branch, and leaves their staged, unstaged and untracked work as it was.

Moving the branch is the one step that lands a change. A journal ref is written before it and deleted after all
else, so the next command can finish the job, or tell that it never happened.
"""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ratchet.workspace.errors import RatchetError, SetupError
from ratchet.workspace.files import replacing
from ratchet.workspace.git import EXECUTABLE_MODE, GitError, Repo, Tree, TreeEntry, own_environment

UNFINISHED_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
MAX_HOOK_OUTPUT = 500


@dataclass(frozen=True)
class CheckoutPlan:
    """What the index and the working tree must hold to match a new commit. None removes a file."""

    index: dict[str, TreeEntry | None]
    disk: dict[str, TreeEntry | None]


def journal_ref(repo: Repo) -> str:
    return f"refs/worktree/ratchet/{repo.prefix.encode().hex() or 'root'}/landing"


def commit_files(repo: Repo, base: Tree | None, changed: Mapping[str, bytes | None], message: str) -> str:
    """Commit `changed` on top of `base`, which must still be HEAD. The caller ends with `close_journal`."""
    _require_idle(repo)
    with repo.index_of(base, changed) as index:
        tree = repo.run("write-tree", index=index)
        # This raises if the user's uncommitted work is in the way, before any hook has run.
        _plan_checkout(repo, base, Tree(repo, tree))
        message = _run_commit_hooks(repo, index, message)
        if repo.run("write-tree", index=index) != tree:
            raise SetupError("A commit hook changed the files that were reviewed.", "exempt them from that hook")
    commit = repo.commit(tree, base, message, sign=repo.try_run("config", "--bool", "commit.gpgsign") == "true")
    plan = _plan_checkout(repo, base, Tree(repo, commit))
    repo.update_refs({journal_ref(repo): commit})
    try:
        repo.run("update-ref", "-m", f"ratchet: {message.splitlines()[0]}", "HEAD", commit, base.commit if base else "")
    except GitError:
        close_journal(repo)
        raise
    _check_out(repo, plan, commit)
    _run_hook(repo, "post-commit", repo.git_dir / "index")
    return commit


def resume(repo: Repo, commit: str) -> bool:
    """Tell whether the journal's commit landed. If it did, bring the index and the working tree up to it."""
    if repo.try_run("merge-base", "--is-ancestor", commit, "HEAD") is None:
        return False
    if repo.resolve("HEAD") == commit:
        parent = repo.resolve(f"{commit}^")
        _check_out(repo, _plan_checkout(repo, Tree(repo, parent) if parent else None, Tree(repo, commit)), commit)
    return True


def close_journal(repo: Repo) -> None:
    repo.update_refs({journal_ref(repo): None})


def _require_idle(repo: Repo) -> None:
    if any((repo.git_dir / name).exists() for name in UNFINISHED_OPERATIONS):
        raise SetupError("git is in the middle of a merge, rebase or cherry-pick.", "finish or abort it first")
    if (repo.git_dir / "index.lock").exists():
        raise SetupError("Another git command holds the index (index.lock).", "wait for it, then run this again")


def _plan_checkout(repo: Repo, base: Tree | None, target: Tree) -> CheckoutPlan:
    base_entries = base.entries if base else {}
    all_paths = base_entries.keys() | target.entries.keys()
    paths = sorted(path for path in all_paths if base_entries.get(path) != target.entries.get(path))
    staged = repo.staged(paths) if paths else {}
    plan = CheckoutPlan({}, {})
    for path in paths:
        if target.is_link(path) or (repo.root / path).is_dir():
            raise SetupError(f"{path} is a folder or lies behind a symbolic link.", "move it out of the way")
        old = base_entries.get(path)
        new = target.entries.get(path)
        on_disk = None
        if (repo.root / path).is_file():
            on_disk = TreeEntry((old or new or staged[path]).mode, repo.run("hash-object", "-w", "--", path))
        for current, updates in ((staged.get(path), plan.index), (on_disk, plan.disk)):
            merged = _merge(repo, path, current, old, new)
            if merged != current:
                updates[path] = merged
    return plan


def _merge(
    repo: Repo, path: str, current: TreeEntry | None, old: TreeEntry | None, new: TreeEntry | None
) -> TreeEntry | None:
    """Return the user's current version of a file, with the change from `old` to `new` in it."""
    if _oid(current) in (_oid(old), _oid(new)):
        return new
    if current and old and new:
        with tempfile.TemporaryDirectory(prefix="ratchet-") as folder:
            copies = [Path(folder, name) for name in ("current", "old", "new")]
            for copy, entry in zip(copies, (current, old, new), strict=True):
                copy.write_bytes(repo.read(entry.oid))
            if repo.try_run("merge-file", *map(str, copies)) is not None:
                return TreeEntry(current.mode, repo.store(copies[0].read_bytes()))
    raise SetupError(
        f"{path} has uncommitted changes that this commit would overwrite.", "commit them, or set them aside"
    )


def _oid(entry: TreeEntry | None) -> str | None:
    return entry.oid if entry else None


def _check_out(repo: Repo, plan: CheckoutPlan, commit: str) -> None:
    try:
        for path, entry in plan.disk.items():
            _write_file(repo, path, entry)
        repo.stage(plan.index)
    except (OSError, RatchetError) as error:
        cause = error.cause if isinstance(error, RatchetError) else str(error)
        raise SetupError(
            f"The change has landed as {commit[:12]}, but your files do not match it yet: {cause}",
            "fix that; the next ratchet command finishes the job",
        ) from None


def _write_file(repo: Repo, path: str, entry: TreeEntry | None) -> None:
    file = repo.root / path
    if entry is None:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as scratch:
        scratch.write_bytes(repo.raw("cat-file", "--filters", f"--path={repo.prefix}{path}", entry.oid))
        if entry.mode == EXECUTABLE_MODE:
            scratch.chmod(0o755)


def _run_commit_hooks(repo: Repo, index: Path, message: str) -> str:
    """Run the hooks that `git commit` would run and plumbing skips. Return the message as they leave it."""
    file = index.with_name("message")
    file.write_text(message, encoding="utf-8")
    for name, *args in (["pre-commit"], ["prepare-commit-msg", str(file), "message"], ["commit-msg", str(file)]):
        if output := _run_hook(repo, name, index, *args):
            raise SetupError(f"The {name} hook refused the commit, so nothing has landed: {output}", "satisfy the hook")
    return file.read_text(encoding="utf-8")


def _run_hook(repo: Repo, name: str, index: Path, *args: str) -> str | None:
    """Return the output of a hook that fails, or None if it passes or there is none."""
    hook = (repo.root / repo.run("rev-parse", "--git-path", f"hooks/{name}")).absolute()
    if not os.access(hook, os.X_OK):
        return None
    result = subprocess.run(
        # git runs a hook through the shell, so that a script with no #! line runs too.
        ["/bin/sh", "-c", '"$0" "$@"', hook, *args],
        cwd=repo.run("rev-parse", "--show-toplevel"),
        env={**own_environment(), "GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if result.returncode == 0:
        return None
    output = " ".join(result.stdout.decode(errors="replace").split())
    return output[-MAX_HOOK_OUTPUT:] or f"exit status {result.returncode}."
